"""WMT's direct assessment by crowds: means for systems or segments, HUME's too, and the workers' ratings."""

import re
from collections.abc import Collection

from textgauge.core.errors import InputError
from textgauge.core.judgments import STANDARDISED, Judgment, Scale
from textgauge.core.key import Key
from textgauge.core.language import normal_pair, pair_in_name
from textgauge.formats.judgments.collector import Collector, Repeat
from textgauge.formats.scores.old_summary import without_summary_scores
from textgauge.formats.scores.sheet import PAIR_COLUMN
from textgauge.io.numbers import NumberReader, segment_id, whole_number
from textgauge.io.quoting import TableRow
from textgauge.io.table import Preview, base_name, find_column, read_columns, select_cells
from textgauge.io.text import TextFile

RAW = Scale("da", 0, 100)
_DIMENSIONS = {"z": "zscr scr", "raw": "rawscr"}
_OF_RATINGS = ("sysid", "sid", "score", "workerid", "type", "inputsrc", "inputtrg")
_NUMBERED = re.compile(r"(.+)\.(1?\d)")


def fits(head: Preview) -> bool:
    return head.has("sys", "zscr rawscr") or head.has("sys", "sid", "scr") or head.has(*_OF_RATINGS)


def read(file: TextFile, collector: Collector) -> None:
    (_read_ratings if Preview(file).has(*_OF_RATINGS) else _read_means)(file, collector)


def _read_means(file: TextFile, collector: Collector) -> None:
    collector.declare("z", STANDARDISED)
    collector.declare("raw", RAW, main=False)
    table = read_columns(file, ["sys", "segid", "sid", "scr", "zscr", "rawscr"], mixed=True, summaries=True)
    has_ids, has_lines, is_hume = (
        find_column(table, name, file) is not None for name in ("segid", "sid", "scr")
    )
    dimensions = {name: at for name, at in _DIMENSIONS.items() if find_column(table, at, file) is not None}
    selected = select_cells(table, file, "sys", "segid sid", PAIR_COLUMN, *dimensions.values())
    rows = without_summary_scores(selected, file, system=0, segment=1, groups=[2], score=3)
    names = _without_numbers({cells[0] for _, cells in rows})
    first = 0 if is_hume else _first_line(rows)
    named_pair = pair_in_name(base_name(file))
    with NumberReader(file) as numbers:
        for line, (system, written, language_pair, *cells) in rows:
            if not system or (has_ids and not written):
                raise InputError("SYS or SEGID is empty. Fill it in.", file=file.name, line=line)
            pair = _corrected(normal_pair(language_pair) or named_pair, names.values(), collector)
            if not collector.pairs.keeps(pair):
                continue
            segment = segment_id(written) or None
            if has_lines and not has_ids:
                segment = str(whole_number(written, "SID", least=0, file=file.name, line=line) + 1 - first)
            key = Key(None, pair, names[system], segment)
            collector.label(key, file.name, line, document=written.rpartition("::")[0])
            for dimension, cell in zip(dimensions, cells, strict=True):
                if (value := numbers.read(cell, line)) is not None:
                    collector.add(Judgment(key, value, dimension), file.name, line)


def _read_ratings(file: TextFile, collector: Collector) -> None:
    """WMT averages all ratings of outputs, including those that a worker was asked for a second time."""
    rows = list(select_cells(read_columns(file, _OF_RATINGS, mixed=True), file, *_OF_RATINGS))
    rows = [row for row in rows if row.cells[4] not in ("REF", "BAD_REF")]
    names, first = _without_numbers({cells[0] for _, cells in rows}), _first_line(rows)
    is_standardised = "stnd" in base_name(file) or any(cells[2].startswith(("-", "−")) for _, cells in rows)
    dimension = "z" if is_standardised else "raw"
    collector.declare(dimension, STANDARDISED if is_standardised else RAW)
    rated: set[tuple[Key, str]] = set()
    with NumberReader(file) as numbers:
        for line, (system, written, score, worker, kind, source, target) in rows:
            if kind not in ("SYSTEM", "REPEAT") or not system:
                message = "a row needs a sys_id, and the type SYSTEM, REPEAT, REF or BAD_REF. Correct it."
                raise InputError(message, file=file.name, line=line)
            pair = _corrected(normal_pair(f"{source}-{target}"), names.values(), collector)
            if not collector.pairs.keeps(pair) or (value := numbers.read(score, line)) is None:
                continue
            segment = whole_number(written, "sid", least=0, file=file.name, line=line) + 1 - first
            key = Key(None, pair, names[system], str(segment))
            # Under the worker's name, a second rating would replace the first in a database.
            judge = None if (key, worker) in rated else worker
            rated.add((key, worker))
            collector.add(Judgment(key, value, dimension, judge or None), file.name, line, Repeat.SETTLED)


def _first_line(rows: Collection[TableRow]) -> int:
    """WMT's SID is the line number from 1, so only a 0 shows another count."""
    return 0 if any(segment_id(cells[1]) == "0" for _, cells in rows) else 1


def _without_numbers(systems: Collection[str]) -> dict[str, str]:
    """WMT22 numbers each pair's systems from 0, as in Online-A.6, and its other files do not."""
    machines = [name for name in systems if name and not name.upper().startswith("HUMAN")]
    numbered = [match for name in machines if (match := _NUMBERED.fullmatch(name))]
    # Versions, as in GPT-4.1 and Claude-3.5, have a digit before the period.
    is_numbering = len(machines) == len({match[1] for match in numbered}) > 1 and any(
        match[1][-1].isalpha() for match in numbered
    )
    return {name: name for name in systems} | {match[0]: match[1] for match in numbered if is_numbering}


def _corrected(pair: str | None, systems: Collection[str], collector: Collector) -> str | None:
    """WMT22's files call Livonian lv, which is Latvian. Only a participant's name tells them apart."""
    return "liv-en" if pair == "lv-en" != collector.pairs.wanted and "Liv4ever" in systems else pair
