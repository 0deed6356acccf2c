"""HUME's uccascores: a row for each segment, with the score and then nine partial scores."""

import re

from textgauge.formats.columns import Head, base_name
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.numbers import Numbers, is_value
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError
from textgauge.model.judgments import Judgment, Scale
from textgauge.model.key import Key
from textgauge.model.language import pair_in_name

_WIDTH = 10


def fits(head: Head) -> bool:
    cells = _cells(head.first)
    return head.has("all", "atomic", "struct") or (len(cells) == _WIDTH and all(map(is_value, cells)))


def read(file: TextFile, collector: Collector) -> None:
    if not collector.pairs.keeps(pair := pair_in_name(base_name(file))):
        return
    collector.declare("hume", Scale("hume", 0, 1))
    rows = list(enumerate(map(_cells, file.lines()), 1))
    while rows[-1][1] == [""]:
        rows.pop()
    start = next((line for line, cells in rows if _is_header(cells)), 0)
    with Numbers(file) as numbers:
        for segment, (line, cells) in enumerate(rows[start:], 1):
            if (value := numbers.read(cells[0], line)) is None:
                continue
            if len(cells) != _WIDTH or not 0 <= value <= 1:
                raise InputError(
                    f"this is not a row of HUME scores: {_WIDTH} numbers from 0 to 1. Any other table needs "
                    "a header with system, segment and score.",
                    file=file.name,
                    line=line,
                )
            collector.add(Judgment(Key(None, pair, None, str(segment)), value, "hume"), file.name, line)


def _cells(line: str) -> list[str]:
    cells = re.split("[;\t]" if re.search("[;\t]", line.strip()) else ",", line.strip().rstrip(",;"))
    return [cell.strip(' "') for cell in cells]


def _is_header(cells: list[str]) -> bool:
    return [cell.lower() for cell in cells[:3]] == ["all", "atomic", "struct"]
