"""WMT19's table of system scores: LP, SYSTEM, HUMAN and a column for each metric, with errors negated."""

from collections.abc import Iterator

from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.language import normal_pair
from textgauge.formats.scores.old_summary import without_summary_scores
from textgauge.formats.scores.sheet import PairFilter, Sheet
from textgauge.io.numbers import NumberReader
from textgauge.io.table import Preview, normalise, read_columns
from textgauge.io.text import TextFile

_FIXED = ("lp", "system", "human")


def fits(head: Preview) -> bool:
    return head.has(*_FIXED)


def read(file: TextFile, sheet: Sheet) -> None:
    for line, key, metric, value in cells(file, sheet.pairs, human=False):
        sheet.column(metric, True).add(key, value, file.name, line)


def cells(file: TextFile, pairs: PairFilter, *, human: bool) -> Iterator[tuple[int, Key, str, float | None]]:
    """The line, key, heading and value of each cell of the HUMAN column, or else of the metrics' columns."""
    table = read_columns(file, _FIXED, mixed=True, summaries=True)
    # The first of each name: there is also a metric called LP.
    pair_at, system_at, human_at = fixed = [list(map(normalise, table.fields)).index(name) for name in _FIXED]
    wanted = [human_at] if human else [at for at, name in enumerate(table.fields) if name and at not in fixed]
    if not wanted:
        raise InputError("the table has only human scores. Give it as --human.", file=file.name)
    rows = without_summary_scores(table.rows, file, system=system_at, groups=[pair_at], score=wanted[0])
    with NumberReader(file, has_gaps=True) as numbers:
        for line, row in rows:
            if pairs.keeps(pair := normal_pair(row[pair_at]) or None):
                key = Key(None, pair, row[system_at].strip())
                if not key.system and any(map(str.isdigit, "".join(row[at] for at in wanted))):
                    message = "the row has no SYSTEM. Fill it in, or remove the row."
                    raise InputError(message, file=file.name, line=line)
                yield from ((line, key, table.fields[at], numbers.read(row[at], line)) for at in wanted)
