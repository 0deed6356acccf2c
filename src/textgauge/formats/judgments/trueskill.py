"""WMT's official system ranking: lines of SYSTEM SCORE (LOW, HIGH), with rows of + between clusters."""

import re

from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgment, Scale
from textgauge.core.key import Key
from textgauge.core.language import pair_in_name
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.judgments.system_names import place_of
from textgauge.io.numbers import NumberReader
from textgauge.io.table import Preview, base_name
from textgauge.io.text import TextFile

_ROW = re.compile(r"\s*(\S+)\s+(\S+)\s+\(\s*[\d.]+\s*,\s*[\d.]+\s*\)\s*")


def fits(head: Preview) -> bool:
    return any(_ROW.fullmatch(line) for line in head.lines[:2])


def read(file: TextFile, collector: Collector) -> None:
    collector.declare("trueskill", Scale("trueskill"))
    named_pair = pair_in_name(base_name(file))
    with NumberReader(file) as numbers:
        for number, line in enumerate(file.lines(), 1):
            if not line.strip().strip("+"):
                continue
            if not (row := _ROW.fullmatch(line)):
                raise InputError(
                    "the row is not SYSTEM SCORE (LOW, HIGH). Correct or remove it.",
                    file=file.name,
                    line=number,
                )
            place = place_of(row[1])
            key = Key(place.test_set, place.language_pair or named_pair, row[1])
            if (
                collector.pairs.keeps(key.language_pair)
                and (value := numbers.read(row[2], number)) is not None
            ):
                collector.add(Judgment(key, value, "trueskill"), file.name, number)
