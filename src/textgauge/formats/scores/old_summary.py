"""Rows such as Total, Average and Std, which spreadsheets and pandas add to a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from math import fsum, isfinite, sqrt

from textgauge.core.errors import InputError, listing, plural
from textgauge.io.numbers import is_value, plain_number
from textgauge.io.quoting import TableRow
from textgauge.io.text import TextFile


class _Kind(Enum):
    TOTAL = auto()  # a word that names no system, whatever it computes
    MEAN = auto()
    SUM = auto()
    MEDIAN = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    COUNT = auto()


_WORDS = {
    _Kind.TOTAL: "total totals subtotal overall gesamt gesamtergebnis ergebnis totalgénéral totalgeneral "
    "totale totaal итого 合计 总计 合計 総計 std stdev stddev sd standarddeviation stderr "
    "standarderror variance standardabweichung écarttype 25% 50% 75%",
    _Kind.MEAN: "mean average avg all mittelwert durchschnitt moyenne promedio media média "
    "среднее 平均 平均值",
    _Kind.SUM: "sum summe somme suma",
    _Kind.MEDIAN: "median",
    _Kind.MINIMUM: "min minimum",
    _Kind.MAXIMUM: "max maximum",
    _Kind.COUNT: "count anzahl",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_DECORATION = re.compile(r"^(?:grand|macro|micro|weighted|overall)(?=\w)|(?<=\w)(?:scores?|\(.*\))$")


def without_summary_rows(
    rows: Iterator[TableRow], fields: Sequence[str], file: TextFile
) -> Iterator[TableRow]:
    """Streams a table of texts without the rows at either end that have only such a word and numbers."""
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
        if len(first) < 40 and _kind(first) and _has_only_numbers_besides(row.cells):
            held.append(row)
            continue
        if held:
            yield from held if ordinary else settled(row)
            held.clear()
        yield (ordinary := row)
    yield from settled(ordinary)
    _say_dropped({row.line: next(filter(None, row.cells)).strip() for row in dropped}, file)


def _has_only_numbers_besides(cells: Sequence[str]) -> bool:
    others = [cell for cell in cells if cell][1:]
    return all(map(is_value, others)) and any(plain_number(cell) is not None for cell in others)


def _differs_in_shape(cells: Sequence[str], ordinary: Sequence[str], fields: Sequence[str]) -> bool:
    """Whether the word stands in for an id, or a text is lacking. An output may itself be 'Total'."""
    at = next(at for at, cell in enumerate(cells) if cell)
    if cells[at].strip() == ordinary[at].strip():
        return False
    heading = re.sub(r"[\W_]", "", fields[at]).casefold()
    is_id = heading in ("", "index", "key", "seg", "segment", "line", "no") or heading.endswith("id")
    lacks_text = any(not is_value(ordinary[other]) for other in range(len(cells)) if other != at)
    return is_id or lacks_text


def without_summary_scores(
    table_rows: Iterable[TableRow],
    file: TextFile,
    *,
    system: int | None,
    segment: int | None = None,
    judge: int | None = None,
    groups: Sequence[int] = (),
    score: int,
) -> list[TableRow]:
    """The rows of a table of scores that do not merely sum up others. The numbers are those of columns.

    A system may be called Mean, so such a name is held against the values that it would sum up: those that
    agree with its row in the other columns named here.
    """
    rows = list(table_rows)
    names = [at for at in (system, segment) if at is not None]
    labels = [at for at in (*names, judge, *groups) if at is not None]
    segmented = {
        "" if system is None else row.cells[system]
        for row in rows
        if segment is not None and row.cells[segment]
    }
    has_systems = system is not None and any(row.cells[system] for row in rows)
    dropped: dict[int, str] = {}
    for row in rows:
        if not row.cells[score] or all(row.cells[at] for at in names):
            continue
        if not any(row.cells[at] for at in names):
            # The word is in the first column, whichever that is.
            word = row.cells[0] if _kind(row.cells[0]) else ""
        elif segmented and system is not None and row.cells[system]:
            # Excel's subtotals are called 'A Total'.
            word = row.cells[system] if _kind(row.cells[system].strip().rpartition(" ")[2]) else ""
        else:
            word = (
                row.cells[segment]
                if has_systems and segment is not None and _kind(row.cells[segment])
                else ""
            )
        if word and word not in segmented:
            dropped[row.line] = word
    if system is not None and (words := {name for name in segmented if _kind(name)}):
        # A spreadsheet sums up the segments' numbers too, in one row for the whole table.
        sizes = Counter((row.cells[system], *(row.cells[at] for at in groups)) for row in rows)
        several = {name for (name, *_), size in sizes.items() if size > 1}
        if several and (words := words - several):
            dropped |= _summaries(rows, words, system, groups, score, file, of_judges=False)
    for column in (at for at in (segment, system, judge) if at is not None):
        remaining = [row for row in rows if row.line not in dropped] if dropped else rows
        if words := {cell for cell in {row.cells[column] for row in remaining} if _kind(cell)}:
            others = [at for at in labels if at != column]
            dropped |= _summaries(remaining, words, column, others, score, file, of_judges=column == judge)
    if system is not None and not segmented:
        tables: dict[tuple[str, ...], list[TableRow]] = defaultdict(list)
        for row in rows:
            if row.line not in dropped and row.cells[score]:
                tables[tuple(row.cells[at] for at in labels if at != system)].append(row)
        for table in tables.values():
            _refuse_unlisted_summary(table, system, score, file)
    _say_dropped(dropped, file)
    return [row for row in rows if row.line not in dropped] if dropped else rows


def _refuse_unlisted_summary(rows: Sequence[TableRow], system: int, score: int, file: TextFile) -> None:
    """Raise InputError if a row at an end sums up the others, whatever it is called."""
    if len(rows) < 4 or len({row.cells[system] for row in rows}) < len(rows):
        return
    values = [plain_number(row.cells[score]) for row in rows]
    # A sum and a mean may follow each other.
    for index, others in ((0, values[1:]), (-1, values[:-1]), (-2, values[:-2])):
        value, name = values[index], rows[index].cells[system]
        if not value or not (statistic := _statistic(value, [each for each in others if each is not None])):
            continue
        # A name from a series, such as run4 after run3, is a system's.
        stems = [re.sub(r"\d+|^[A-Z]$", "0", row.cells[system]) for row in rows]
        if name and stems.count(stems[index]) == 1:
            raise InputError(
                f"the value of '{name}' is the {statistic} of the other rows. Remove the row if it sums them "
                "up, or move it to the middle of the table if it is a system.",
                file=file.name,
                line=rows[index].line,
            )


def _statistic(value: float, others: Sequence[float]) -> str | None:
    """Return 'sum' or 'mean' if the value is that of the others, with more digits than chance would match."""
    if len(others) < 3 or not isfinite(total := sum(others)) or not isfinite(value):
        return None
    coarse_step = min(map(_step, others))
    step = min(_step(value), coarse_step)
    spread = max(others) - min(others)
    rounding = step / 2 + 1e-12 * abs(value)
    is_precise = spread >= 10_000 * step
    has_one_sign = min(others) >= 0 or max(others) <= 0
    is_large = has_one_sign and sum(map(bool, others)) >= 3 and abs(total) >= 20 * step
    if abs(value - total) <= rounding and (is_large or is_precise):
        return "sum"
    has_more_decimals = step < coarse_step and spread >= 10 * coarse_step
    if abs(value - total / len(others)) <= rounding and (has_more_decimals or is_precise):
        return "mean"
    return None


def _step(value: float) -> float:
    """Return the place value of the number's last decimal, or 1 if it has none."""
    return 10.0 ** min(int(Decimal(repr(value).removesuffix(".0")).as_tuple().exponent), 0)


def _summaries(
    rows: Sequence[TableRow],
    words: set[str],
    column: int,
    others: Sequence[int],
    score: int,
    file: TextFile,
    *,
    of_judges: bool,
) -> dict[int, str]:
    """By line, those of the words in a column that are no names."""

    def group(row: TableRow) -> tuple[str, ...]:
        return tuple(row.cells[at].strip() for at in others)

    values: dict[tuple[str, ...], list[float]] = defaultdict(list)
    lines: dict[tuple[str, ...], list[int]] = defaultdict(list)
    by_word: dict[str, list[TableRow]] = defaultdict(list)
    for row in rows:
        if row.cells[column] in words:
            by_word[row.cells[column]].append(row)
        elif (value := plain_number(row.cells[score])) is not None:
            values[group(row)].append(value)
            lines[group(row)].append(row.line)
    summaries: dict[int, str] = {}
    for word, named in by_word.items():
        kind = _kind(word)
        scored = [row for row in named if plain_number(row.cells[score]) is not None and values[group(row)]]
        # Max and Min are people's names too.
        if not scored or (of_judges and kind in (_Kind.MINIMUM, _Kind.MAXIMUM) and len(words) == 1):
            continue
        at_an_end = not any(lines[group(row)][0] < row.line < lines[group(row)][-1] for row in scored)
        if all(_sums_up(kind, row.cells[score], values[group(row)]) for row in scored) or (
            kind is _Kind.TOTAL and at_an_end
        ):
            summaries |= dict.fromkeys((row.line for row in named), word)
        elif (
            kind is _Kind.MEAN
            and at_an_end
            and all(_is_within(r.cells[score], values[group(r)]) for r in scored)
        ):
            raise InputError(
                f"'{word}' is not the plain mean of the other rows, so it may be a weighted mean or a name. "
                "Remove its rows if they sum up others, or else rename it.",
                file=file.name,
                line=scored[0].line,
            )
    return summaries


def _sums_up(kind: _Kind | None, cell: str, values: Sequence[float]) -> bool:
    """Whether the number is that statistic of the values, which may all have been rounded like it."""
    count, ordered = len(values), sorted(values)
    total = fsum(value / count for value in values) * count
    mean = total / count
    squares = sum((value - mean) * (value - mean) for value in values)
    value = plain_number(cell) or 0.0
    step = _step(value)
    # A whole number among whole numbers may be a system's own score, if it is only near the mean.
    rounding = (step if step < 1 else 0.5 * (max(map(abs, values)) > 10)) + 1e-9 * abs(value)
    expected = {
        _Kind.TOTAL: [total, mean, sqrt(squares / count), sqrt(squares / max(count - 1, 1))],
        _Kind.MEAN: [mean],
        _Kind.SUM: [total],
        _Kind.MEDIAN: [(ordered[(count - 1) // 2] + ordered[count // 2]) / 2],
    }
    exact = {_Kind.MINIMUM: ordered[0], _Kind.MAXIMUM: ordered[-1], _Kind.COUNT: count}
    if kind in exact:
        return value == exact[kind]
    return kind is not None and any(abs(value - each) <= rounding for each in expected[kind])


def _is_within(cell: str, values: Sequence[float]) -> bool:
    return min(values) < (plain_number(cell) or 0.0) < max(values)


@lru_cache(maxsize=1024)
def _kind(cell: str) -> _Kind | None:
    if len(cell) >= 40:
        return None
    word = re.sub(r"[\s_.:*\-]+", "", cell).casefold()
    return _KINDS.get(word) or _KINDS.get(_DECORATION.sub("", word))


def _say_dropped(words: dict[int, str], file: TextFile) -> None:
    if words:
        names = listing([f"'{word}'" for word in dict.fromkeys(words.values())])
        file.warn(
            f"{file.name}: left out {plural(len(words), 'summary row')} ({names}; line "
            f"{listing(sorted(words))}). To keep one, give it another name."
        )
