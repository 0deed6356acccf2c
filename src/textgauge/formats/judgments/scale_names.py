"""A scale as text: `esa`, `1..5` or `likert 1..5`."""

import math
import re
from dataclasses import replace

from textgauge.core.errors import InputError
from textgauge.core.judgments import Scale
from textgauge.formats.judgments import appraise, mqm

NAMED = {
    scale.name: scale for scale in (Scale("evaltrans", 0, 10), Scale("da", 0, 100), appraise.ESA, mqm.SCALE)
}
_NUMBER = r"[-+]?(?:inf|\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_RANGE = re.compile(rf"(?:(.*\S)\s+)?(({_NUMBER})\s*\.\.\s*({_NUMBER}))", re.DOTALL)


def parse_scale(text: str) -> Scale | None:
    """None for a name that says nothing of its range."""
    if not (found := _RANGE.fullmatch(text.strip())):
        return NAMED.get(text.strip().lower())
    if not (low := float(found[3])) < (high := float(found[4])):
        raise InputError(f"the scale '{text}' is empty. Write its lower end first, as in 1..5.")
    return Scale(found[1] or found[2], low, high)


def spell_scale(scale: Scale) -> str:
    """Without its direction, which has a column of its own."""
    plain = replace(scale, higher_is_better=True)
    if plain == (parse_scale(scale.name) or Scale(scale.name)):
        return scale.name
    return f"{scale.name} {spell_range(scale)}"


def spell_range(scale: Scale) -> str:
    ends = (float(scale.low), float(scale.high))
    return "..".join(str(int(end) if math.isfinite(end) and end == int(end) else end) for end in ends)
