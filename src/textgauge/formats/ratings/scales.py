"""The scales of the published judgments, and a scale as text: `esa`, `1..5` or `likert 1..5`."""

import math
import re
from dataclasses import replace

from textgauge.core.errors import InputError
from textgauge.core.judgments import EVALTRANS, Scale

DA = Scale("da", 0, 100)
ESA = Scale("esa", 0, 100)
MQM = Scale("mqm", high=0)
# Of a campaign that reused judgments, and corrected them for their judges.
CORRECTED = Scale("corrected")
NAMED = {scale.name: scale for scale in (EVALTRANS, DA, ESA, MQM)}

_NUMBER = r"[-+]?(?:inf|\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_RANGE = re.compile(rf"(?:(.*\S)\s+)?(({_NUMBER})\s*\.\.\s*({_NUMBER}))", re.DOTALL)


def parse_scale(text: str) -> Scale | None:
    """Return the scale that a text spells, or None for a name that says nothing of its range."""
    if not (match := _RANGE.fullmatch(text.strip())):
        return NAMED.get(text.strip().lower())
    name, written_range, low, high = match.groups()
    if not float(low) < float(high):
        raise InputError(f"the scale '{text}' is empty. Write its lower end first, as in 1..5.")
    return Scale(name or written_range, float(low), float(high))


def spell_scale(scale: Scale) -> str:
    """Return a scale as text, without its direction, which has a column of its own."""
    if replace(scale, higher_is_better=True) == (parse_scale(scale.name) or Scale(scale.name)):
        return scale.name
    return f"{scale.name} {spell_range(scale)}"


def spell_range(scale: Scale) -> str:
    """Return a scale's ends, as in '1..5'."""
    ends = (float(scale.low), float(scale.high))
    return "..".join(str(int(end) if math.isfinite(end) and end == int(end) else end) for end in ends)
