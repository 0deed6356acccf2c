"""CSV or TSV with the columns system, segment and score. The TSV of `textgauge score` is such a table."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from textgauge.core.errors import InputError, listing, plural
from textgauge.core.key import Key
from textgauge.core.language import is_pair, normal_pair
from textgauge.formats.ratings.spellings import NameForms
from textgauge.formats.scores.old_summary import without_summary_scores
from textgauge.formats.scores.other_columns import with_other_columns_applied
from textgauge.formats.scores.sheet import BREAKDOWN, PAIR_COLUMN, PairFilter, Sheet
from textgauge.io.numbers import NumberReader, segment_id, truth, whole_number
from textgauge.io.table import DelimitedTable, Preview, base_name, find_column, read_columns, select_cells
from textgauge.io.text import TextFile

# Each column's normalised names. The first that a table has counts.
COLUMNS = {
    "system": "system systemname systemid sys sysid model",
    "segment": "segment segmentid segid seg segmentnumber sentenceid sentid itemid item line id",
    "score": "score value rating",
    "test_set": "testset",
    "pair": PAIR_COLUMN,
    "direction": "higherisbetter",
    "signature": "signature",
    "scope": "scope",
}
# What `textgauge` writes before text that a spreadsheet would run as a formula.
_GUARDED = tuple(f"'{start}" for start in "=+-@\t\r")


class Entry(NamedTuple):
    line: int
    key: Key
    value: float | None
    higher_is_better: bool | None
    cells: Mapping[str, str]  # by column; '' where the table has none


def fits(head: Preview) -> bool:
    return head.has(COLUMNS["score"], f"{COLUMNS['system']} {COLUMNS['segment']}")


def named_after(file: TextFile) -> str:
    """The name of a metric that its file does not name."""
    stem, suffix = os.path.splitext(base_name(file))
    return stem if suffix.lower() in (".csv", ".tsv", ".tab", ".txt", ".score", ".scores") else stem + suffix


def read(file: TextFile, sheet: Sheet) -> None:
    unnamed = named_after(file)
    more = {"metric": "metric metricname", "references": "referenceset refset", "position": "line"}
    names = NameForms()
    for line, key, value, higher_is_better, cells in entries(file, sheet.pairs, more, filled="metric"):
        column = sheet.column(
            cells["metric"] or unnamed, higher_is_better, reference_set=cells["references"] or None
        )
        column.add(names.key(key), value, file.name, line)
        column.sign(key, cells["signature"])
        if key.segment and cells["position"] and cells["position"] != cells["segment"]:
            position = whole_number(cells["position"], "line", least=1, file=file.name, line=line)
            column.positions.add((key.segment, position))
    names.warn_of_merged(file.name, file.warn)


def entries(file: TextFile, pairs: PairFilter, more: Mapping[str, str], *, filled: str) -> Iterator[Entry]:
    """The rows of the wanted pair. The system, and the column `filled`, must be in all rows or none."""
    columns = {**COLUMNS, **more}
    table = read_columns(file, " ".join(columns.values()).split(), summaries=True)
    if find_column(table, columns["score"], file) is None:
        raise InputError("the header has no column 'score'. Add it.", file=file.name, line=table.header_line)
    is_ours = find_column(table, columns["signature"], file) is not None
    if not is_ours:
        table = _without_summaries(with_other_columns_applied(table, columns, file), columns, file)
    first: dict[str, str] = {}
    unsegmented: list[int] = []
    segmented = False
    with NumberReader(file) as numbers:
        for line, row in select_cells(table, file, *columns.values()):
            row = [cell[1:] if cell.startswith(_GUARDED) else cell for cell in row]
            cells = dict(zip(columns, row, strict=True))
            first = first or cells
            for name in ("system", filled):
                if bool(cells[name]) != bool(first[name]):
                    raise InputError(
                        f"some rows have a {name} and others have none. Fill it in on every row.",
                        file=file.name,
                        line=line,
                    )
            # `textgauge score -l de` names the target language alone.
            pair = normal_pair(cells["pair"]) if not is_ours or is_pair(cells["pair"]) else None
            if not pairs.keeps(pair) or (is_ours and cells["scope"] in BREAKDOWN):
                continue
            key = Key(
                cells["test_set"] or None,
                pair or None,
                cells["system"] or None,
                segment_id(cells["segment"]) or None,
            )
            if key.segment:
                segmented = True
            else:
                unsegmented.append(line)
            direction = truth(cells["direction"], "higher_is_better", file=file.name, line=line)
            yield Entry(line, key, numbers.read(cells["score"], line), direction, cells)
    if segmented and unsegmented and not is_ours:
        file.warn(
            f"{file.name}: read {plural(len(unsegmented), 'row')} without a segment as scores of whole "
            f"systems (line {listing(unsegmented)})."
        )


def _without_summaries(table: DelimitedTable, columns: Mapping[str, str], file: TextFile) -> DelimitedTable:
    places = {name: find_column(table, names, file) for name, names in columns.items()}
    grouping = ("test_set", "pair", "metric", "references", "dimension", "campaign")
    rows = without_summary_scores(
        table.rows,
        file,
        system=places["system"],
        segment=places["segment"],
        judge=places.get("judge"),
        groups=[at for name in grouping if (at := places.get(name)) is not None],
        score=places["score"] or 0,
    )
    # Each row is freed as it is read.
    rows.reverse()
    return replace(table, rows=(rows.pop() for _ in range(len(rows))))
