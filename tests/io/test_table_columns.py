"""Polars must give exactly the rows and lines that the csv module gives, or refuse the table."""

from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from textgauge.core.errors import InputError
from textgauge.io import columns, text
from textgauge.io.columns import number_column, read_frame, segment_id_column
from textgauge.io.numbers import NumberReader
from textgauge.io.table import read_table
from textgauge.io.table_spool import TextSpool
from textgauge.io.text import TextFile

NAMES = ["id", "output", "reference"]
PLAIN = ["a", "é b", "1", ""]
UNUSUAL = [" a ", '"a"', '"a,b;\tc"', '"a""b"', '""', '5" x', '"a" "b"', '"a\nb"', '"', "\ufeffa"]
ROWS = st.one_of(
    *[st.lists(st.sampled_from(PLAIN), min_size=3, max_size=3)] * 3,
    st.lists(st.sampled_from(PLAIN + UNUSUAL), min_size=3, max_size=3),
    st.sampled_from([NAMES, [], ["a"], ["a", "b"], ["a", "b", "c", ""], ["a", "b", "c", "d"]]),
)


def by_rows(table, file):
    return [(line, *(cell.strip() or None for cell in cells)) for line, cells in table.rows]


def by_frame(table, file):
    return read_frame(table, file, {name: position for position, name in enumerate(NAMES)}).rows()


def outcome(read, lines, block_length):
    warnings = []
    file = TextFile("table", warn=warnings.append, chunks=[f"{line}\n".encode() for line in lines])
    file.is_normalized_later = True
    with (
        patch.multiple(text, _HEAD_LENGTH=20, _HEAD_BYTES=1),
        patch.object(columns, "_BATCH_LENGTH", block_length),
    ):
        try:
            return read(read_table(file, known=NAMES.__contains__), file), warnings
        except InputError as error:
            return str(error)


@seed(0)
@settings(max_examples=120, deadline=None)
@given(st.lists(ROWS, max_size=8), st.sampled_from(",;\t"), st.integers(1, 30))
def test_a_frame_has_the_rows_warnings_and_errors_of_the_row_reader(rows, delimiter, block_length):
    lines = [delimiter.join(row) for row in [NAMES, ["1", "a", "b"], *rows]]
    framed, streamed = (outcome(read, lines, block_length) for read in (by_frame, by_rows))
    if isinstance(framed, str) and framed != streamed:
        assert "is not in quotes" in framed or "an empty row" in framed or isinstance(streamed, str)
    else:
        assert framed == streamed


@pytest.mark.parametrize("block_length", [1, 12, 1000])
def test_rows_keep_their_lines_below_blank_lines_and_line_breaks(block_length):
    lines = ["id,output,reference", '1,"a', "", 'b",c', "", "2,d,e"]
    rows = [(2, "1", "a\n\nb", "c"), (6, "2", "d", "e")]
    assert outcome(by_frame, lines, block_length) == (rows, [])


def test_a_short_row_is_refused_though_a_long_one_makes_up_for_it():
    lines = ["id,output,reference", "1,a,b", "2,a", "3,a,b,c"]
    assert outcome(by_frame, lines, 1000).startswith("table, line 3: the row has 2 fields")


def test_numbers_are_those_of_python_to_the_last_bit():
    cells = ["0.1", "-0.0", "+5", "1.", ".5e-3", "0.30000000000000004", "2.2250738585072011e-308", "9" * 40]
    frame = pl.DataFrame({"score": cells}).with_row_index("line")
    with NumberReader(TextFile("table", warn=pytest.fail)) as numbers:
        values = number_column(frame, "score", numbers)
    assert [value.hex() for value in values] == [float(cell).hex() for cell in cells]


@pytest.mark.parametrize(
    ("cell", "expected"), [("012", "12"), ("12.0", "12"), ("12,00", "12"), ("d::03", "d::3"), ("1.5", "1.5")]
)
def test_segment_ids_lose_their_spare_zeros(cell, expected):
    frame = pl.DataFrame({"segment": [cell, None]}, {"segment": pl.Categorical})
    assert segment_id_column(frame).to_list() == [expected, None]


def test_spooled_texts_come_back_by_their_numbers():
    with TextSpool() as spool:
        first = spool.add(pl.DataFrame({"source": ["a", "b"], "output": ["A", None]}))
        second = spool.add(pl.DataFrame({"source": ["c"], "output": ["C"]}))
        wanted = pl.DataFrame({"id": [3, 2], "text": pl.concat([second, first.tail(1)])})
        assert pl.concat(spool.with_texts(wanted)).rows() == [(2, "b", ""), (3, "c", "C")]
