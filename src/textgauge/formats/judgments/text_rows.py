"""The rows of a plain table that has texts. Those are kept as written, since spans count their characters."""

from collections.abc import Iterator, Mapping

from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.language import normal_pair
from textgauge.formats.scores.other_columns import with_other_columns_applied
from textgauge.formats.scores.plain_table import COLUMNS, Entry
from textgauge.formats.scores.sheet import PairFilter
from textgauge.io.numbers import NumberReader, segment_id, truth
from textgauge.io.output import unescape_formula
from textgauge.io.table import find_column, header_names, read_table
from textgauge.io.text import TextFile

TEXTS = {"source": "source src", "output": "output target translation"}


def has_texts(head: str) -> bool:
    needed = [set(names.split()) for names in (COLUMNS["score"], *TEXTS.values())]
    headers = (names for line in head.lstrip().split("\n")[:20] for names in header_names(line))
    return any(all(each.intersection(names) for each in needed) for names in headers)


def text_rows(file: TextFile, pairs: PairFilter, more: Mapping[str, str]) -> Iterator[Entry]:
    """A row needs no system and no segment: its texts say what was judged."""
    columns = {**COLUMNS, **TEXTS, **more}
    table = read_table(file, known=set(" ".join(columns.values()).split()).__contains__)
    table = with_other_columns_applied(table, columns, file)
    places = {name: find_column(table, names, file) for name, names in columns.items()}
    blank = dict.fromkeys(columns, "")
    present = [(name, at, name in TEXTS) for name, at in places.items() if at is not None]
    filled: dict[str, bool] = {}
    if any(places[name] is None for name in ("score", *TEXTS)):
        message = "the header needs the columns source, output and score. Add them."
        raise InputError(message, file=file.name, line=table.header_line)
    with NumberReader(file) as numbers:
        for line, row in table.rows:
            cells = blank | {
                name: unescape_formula(row[at] if raw else row[at].strip()) for name, at, raw in present
            }
            value = numbers.read(cells["score"], line)
            # A row that states its scale was exported, perhaps from a database of several kinds of keys.
            uniform = ("dimension",) if cells["scale"] else ("system", "segment", "dimension")
            for name in () if value is None else uniform:
                if filled.setdefault(name, bool(cells[name])) != bool(cells[name]):
                    raise InputError(
                        f"some rows have a {name} and others have none. Fill it in on every row.",
                        file=file.name,
                        line=line,
                    )
            if pairs.keeps(pair := normal_pair(cells["pair"]) if cells["pair"] else None):
                segment = segment_id(cells["segment"])
                key = Key(cells["test_set"] or None, pair, cells["system"] or None, segment or None)
                direction = truth(cells["direction"], "higher_is_better", file=file.name, line=line)
                yield Entry(line, key, value, direction, cells)
