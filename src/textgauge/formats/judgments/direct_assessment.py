"""Mean direct assessment scores: WMT20's metrics-ad-* of both levels, and HUME's ad-stnd-*."""

from textgauge.formats.columns import Head, base_name, find_column, read_columns, select
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.numbers import Numbers, segment_id, whole_number
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError
from textgauge.model.judgments import Judgment, Scale
from textgauge.model.key import Key
from textgauge.model.language import pair_in_name

STANDARDISED = Scale("z")
_DIMENSIONS = {"z": "zscr scr", "raw": "rawscr"}


def fits(head: Head) -> bool:
    return head.has("sys", "zscr rawscr") or head.has("sys", "sid", "scr")


def read(file: TextFile, collector: Collector) -> None:
    if not collector.pairs.keeps(pair := pair_in_name(base_name(file))):
        return
    collector.declare("z", STANDARDISED)
    collector.declare("raw", Scale("da", 0, 100), main=False)
    table = read_columns(file, ["sys", "segid", "sid", "scr", "zscr", "rawscr"], mixed=True)
    has_ids, has_rows, is_hume = (
        find_column(table, name, file) is not None for name in ("segid", "sid", "scr")
    )
    if has_rows and not has_ids and not is_hume:
        raise InputError(
            "nothing says whether SID counts from 0 or from 1. If it is the line number from 1, rename it "
            "SEGID.",
            file=file.name,
            line=table.header_line,
        )
    dimensions = {name: at for name, at in _DIMENSIONS.items() if find_column(table, at, file) is not None}
    with Numbers(file) as numbers:
        for line, (system, written, *cells) in select(table, file, "sys", "segid sid", *dimensions.values()):
            if not system or (has_ids and not written):
                raise InputError("SYS or SEGID is empty. Fill it in.", file=file.name, line=line)
            segment = segment_id(written) or None
            if has_rows and not has_ids:
                segment = str(whole_number(written, "SID", least=0, file=file.name, line=line) + 1)
            key = Key(None, pair, system, segment)
            collector.label(key, file.name, line, document=written.rpartition("::")[0])
            for dimension, cell in zip(dimensions, cells, strict=True):
                if (value := numbers.read(cell, line)) is not None:
                    collector.add(Judgment(key, value, dimension), file.name, line)
