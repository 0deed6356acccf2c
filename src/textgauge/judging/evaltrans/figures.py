"""Named figures, each of which may be undefined for a reason, as records and as a table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from textgauge.report.report import Record
from textgauge.report.table import Table


class Figure(NamedTuple):
    name: str
    label: str
    value: float | int | None
    reason: str | None = None  # why there would be no value


def figure_records(figures: Iterable[Figure]) -> Iterator[Record]:
    for name, _, value, reason in figures:
        yield {"metric": name, "score": value, "reason": reason if value is None else None}


def figure_table(
    figures: Sequence[Figure], decimals: int, notes: Sequence[str] = (), title: str = ""
) -> Table:
    undefined: dict[str | None, list[str]] = {}
    for figure in figures:
        if figure.value is None:
            undefined.setdefault(figure.reason, []).append(figure.label)
    reasons = [f"No {', '.join(labels)}: {reason}." for reason, labels in undefined.items()]
    rows = [(figure.label, figure.value) for figure in figures]
    return Table(["measure", "value"], rows, [*reasons, *notes], decimals, title)
