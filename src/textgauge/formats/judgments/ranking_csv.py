"""WMT's relative rankings as CSV, with two systems in a row (2015-16) or five (2012-15)."""

from functools import cache

from textgauge.core.errors import InputError
from textgauge.core.language import normal_pair
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.judgments.system_names import ranking_of
from textgauge.formats.ratings.wmt_rankings import split_group
from textgauge.io.numbers import whole_number
from textgauge.io.table import Preview, find_column, read_columns, select_cells
from textgauge.io.text import TextFile

_NEEDED = ("srcindex", "system1id", "system1rank", "system2id", "system2rank")


def fits(head: Preview) -> bool:
    return head.has(*_NEEDED)


def read(file: TextFile, collector: Collector) -> None:
    table = read_columns(file, (*_NEEDED, "srclang", "trglang", "judgeid"))
    shown = [n for n in range(1, len(table.fields)) if find_column(table, f"system{n}id", file) is not None]
    columns = [f"system{n}{part}" for n in shown for part in ("id", "rank")]

    @cache
    def entry_of(names: str, cell: str) -> tuple[int, tuple[str, ...]]:
        rank = whole_number(cell, "rank", least=-1, file=file.name, line=line) if names or cell else -1
        if rank == 0 or (rank > 0 and not names):
            raise InputError(
                "a rank needs a system, and runs from 1 for the best. Write -1 for none.",
                file=file.name,
                line=line,
            )
        return rank, split_group(names, "+")

    for line, cells in select_cells(
        table, file, "srclang", "trglang", "srcindex", "judgeid", "documentid", *columns
    ):
        source, target, index, judge, document, *ranks = cells
        pair = normal_pair(f"{source}-{target}") if source and target else None
        if not collector.pairs.keeps(pair):
            continue
        segment = whole_number(index, "srcIndex", least=1, file=file.name, line=line)
        if ranking := ranking_of(pair, segment, list(map(entry_of, ranks[::2], ranks[1::2])), judge):
            collector.add_ranking(ranking)
            collector.label(ranking.key, file.name, line, document="" if document == "-1" else document)
