"""Rows such as Total, Average and Std, which spreadsheets and pandas add to a table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache

from textgauge.core.errors import WarningRecord, listing, plural
from textgauge.io.numbers import is_value, plain_number
from textgauge.io.quoting import TableRow
from textgauge.io.text import TextFile


class SummaryKind(Enum):
    """What the name of a summary row says that it computes."""

    TOTAL = auto()  # a word that names no system, whatever it computes
    MEAN = auto()
    SUM = auto()
    MEDIAN = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    COUNT = auto()


_WORDS = {
    SummaryKind.TOTAL: "total totals subtotal overall gesamt gesamtergebnis ergebnis totalgénéral "
    "totalgeneral totale totaal итого 合计 总计 合計 総計 std stdev stddev sd standarddeviation "
    "stderr standarderror variance standardabweichung écarttype 25% 50% 75%",
    SummaryKind.MEAN: "mean average avg all mittelwert durchschnitt moyenne promedio media média "
    "среднее 平均 平均值",
    SummaryKind.SUM: "sum summe somme suma",
    SummaryKind.MEDIAN: "median",
    SummaryKind.MINIMUM: "min minimum",
    SummaryKind.MAXIMUM: "max maximum",
    SummaryKind.COUNT: "count anzahl",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_DECORATION = re.compile(r"^(?:grand|macro|micro|weighted|overall)(?=\w)|(?<=\w)(?:scores?|\(.*\))$")


def without_summary_rows(
    rows: Iterator[TableRow], fields: Sequence[str], file: TextFile
) -> Iterator[TableRow]:
    """Yield a table of texts without the rows at either end that have only such a word and numbers."""
    held: list[TableRow] = []
    dropped: list[TableRow] = []
    ordinary: TableRow | None = None

    def settled(neighbour: TableRow | None) -> Iterator[TableRow]:
        for row in held:
            if neighbour and _differs_in_shape(row.cells, neighbour.cells, fields):
                dropped.append(row)
            else:
                yield row

    for row in rows:
        first = row.cells[0] or next(filter(None, row.cells), "")
        if len(first) < 40 and summary_kind(first) and _has_only_numbers_besides(row.cells):
            held.append(row)
            continue
        if held:
            yield from held if ordinary else settled(row)
            held.clear()
        yield (ordinary := row)
    yield from settled(ordinary)
    warn_of_summaries({row.line: next(filter(None, row.cells)).strip() for row in dropped}, file)


def _has_only_numbers_besides(cells: Sequence[str]) -> bool:
    others = [cell for cell in cells if cell][1:]
    return all(map(is_value, others)) and any(plain_number(cell) is not None for cell in others)


def _differs_in_shape(cells: Sequence[str], ordinary: Sequence[str], fields: Sequence[str]) -> bool:
    """Tell whether the word stands in for an id, or a text is lacking. An output may itself be 'Total'."""
    column = next(column for column, cell in enumerate(cells) if cell)
    if cells[column].strip() == ordinary[column].strip():
        return False
    heading = re.sub(r"[\W_]", "", fields[column]).casefold()
    is_id = heading in ("", "index", "key", "seg", "segment", "line", "no") or heading.endswith("id")
    lacks_text = any(not is_value(ordinary[other]) for other in range(len(cells)) if other != column)
    return is_id or lacks_text


@lru_cache(maxsize=1024)
def summary_kind(cell: str) -> SummaryKind | None:
    """Return what a row of this name would compute, or None if the name is no such word."""
    if len(cell) >= 40:
        return None
    word = re.sub(r"[\s_.:*\-]+", "", cell).casefold()
    return _KINDS.get(word) or _KINDS.get(_DECORATION.sub("", word))


def warn_of_summaries(words: Mapping[int, str], file: TextFile) -> None:
    """Say which rows were left out, given their names by line."""
    if words:
        names = listing([f"'{word}'" for word in dict.fromkeys(words.values())])
        message = (
            f"{file.name}: left out {plural(len(words), 'summary row')} ({names}; line "
            f"{listing(sorted(words))}). To keep one, give it another name."
        )
        file.warn(WarningRecord(message, "summary-rows"))
