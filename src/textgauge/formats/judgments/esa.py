"""Error span annotation as Appraise exported it for WMT24: CSV without a header."""

import json
import re
from collections import Counter

from textgauge.formats.columns import Head
from textgauge.formats.headless import Frame, find_frame
from textgauge.formats.judgments.collector import Collector, Repeat
from textgauge.formats.numbers import Numbers, whole_number
from textgauge.formats.quoting import Dialect, quoted_rows
from textgauge.formats.table import fields_in
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError, plural
from textgauge.model.judgments import Judgment, Scale, Span
from textgauge.model.key import Key
from textgauge.model.language import normal_pair

SCALE = Scale("esa", 0, 100)

_FIELDS = "annotator system segment type source target score document flag spans start end".split()
_TYPE_AND_LANGUAGES = re.compile(r"(?:TGT|BAD|REF|CHK)(?: [a-z]{2,3}){2}")
_DOMAIN = re.compile(r"test-[a-z]+-([a-z]+)_")


def fits(head: Head) -> bool:
    return find_frame(head.text, _is_row) is not None


def read(file: TextFile, collector: Collector) -> None:
    collector.declare("esa", SCALE)
    frame = find_frame(file.head(), _is_row) or Frame()
    dropped: Counter[str] = Counter()
    with Numbers(file) as numbers:
        for line, written in quoted_rows(frame.lines(file), frame.dialect or Dialect(","), file.name):
            if not (cells := frame.trim(written)):
                continue
            if len(cells) < len(_FIELDS) or any(cells[len(_FIELDS) :]):
                raise InputError(
                    f"the row has {fields_in(cells)}, but ESA has {len(_FIELDS)}: "
                    f"{', '.join(_FIELDS)}. Check that the file is whole.",
                    file=file.name,
                    line=line,
                )
            judge, system, index, kind, source, target, score, document, _, spans, _, end, *_ = cells
            if not collector.pairs.keeps(pair := normal_pair(f"{source}-{target}")):
                continue
            if reason := _reason_to_drop(system, kind, document):
                dropped[reason] += 1
                continue
            if (value := numbers.read(score, line)) is None:
                continue
            time = numbers.read(end, line)
            if time is None or not SCALE.low <= value <= SCALE.high:
                raise InputError(
                    "a rating needs a score from 0 to 100 and an end time. Correct the row.",
                    file=file.name,
                    line=line,
                )
            segment = whole_number(index, "segment", least=0, file=file.name, line=line) + 1
            key = Key(None, pair, system, str(segment))
            judgment = Judgment(key, value, "esa", judge, _spans(spans, file.name, line))
            collector.add(judgment, file.name, line, Repeat.REVISION, time)
            domain = _DOMAIN.match(document)
            collector.label(key, file.name, line, document=document, domain=domain[1] if domain else "")
    if dropped:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in dropped.most_common())
        file.warn(f"{file.name}: left out {plural(dropped.total(), 'row')}, as WMT does: {counts}.")


def _is_row(cells: list[str]) -> bool:
    return _TYPE_AND_LANGUAGES.fullmatch(" ".join(cells[3:6])) is not None


def _reason_to_drop(system: str, kind: str, document: str) -> str | None:
    if kind != "TGT":
        return "of quality control"
    if "tutorial" in system:
        return "of tutorials"
    if document.partition("#")[0] == "canary":
        return "of the canary"
    return next((f"marked {mark}" for mark in ("#dup", "#incomplete") if mark in document), None)


def _spans(cell: str, file: str, line: int) -> tuple[Span, ...]:
    try:
        return tuple(map(_span, json.loads(cell or "[]")))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            'the spans are not a JSON list like [{"start_i": 0, "end_i": 4, "severity": "minor"}]. '
            "Correct them, or write [].",
            file=file,
            line=line,
        ) from None


def _span(error: dict[str, str | int | None]) -> Span:
    start, last = error["start_i"], error["end_i"]
    category, severity = (
        str(text) if (text := error.get(name)) else None for name in ("error_type", "severity")
    )
    if start == "missing":
        return Span(None, None, category, severity)
    if not isinstance(start, int) or not isinstance(last, int):
        raise TypeError
    # end_i is the last character, not the one after it.
    return Span(start, last + 1, category, severity)
