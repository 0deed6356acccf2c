import csv
import io
import sys
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textgauge.core.errors import InputError
from textgauge.io import quoting
from textgauge.io.table import normalise, read_table
from textgauge.io.text import TextFile


@pytest.fixture
def warnings():
    return []


def table_of(content, warn=pytest.fail, delimiter=",", **options):
    with patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode()))):
        file = TextFile("-", warn=warn)
        table = read_table(
            file, known={"id", "output", "reference"}.__contains__, delimiter=delimiter, **options
        )
        return [list(table.fields), *(row.cells for row in table.rows)]


def numbered(alphabet):
    texts = st.lists(st.tuples(st.text(alphabet, max_size=6), st.text(alphabet, max_size=6)), max_size=5)
    return texts.map(
        lambda rows: [["id", "output", "reference"], *([str(n), *row] for n, row in enumerate(rows))]
    )


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@given(
    numbered('a ",;\t\n\u2028'), st.sampled_from(",;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
)
def test_what_the_csv_module_writes_is_read_back(rows, delimiter, style):
    assert table_of(written(rows, delimiter=delimiter, quoting=style)) == rows


@given(numbered('a ",\n'), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_quoted_tsv_is_read_back(rows, style):
    assert table_of(written(rows, delimiter="\t", quoting=style)) == rows


@given(numbered('a ",'))
def test_raw_tsv_is_read_back_unless_a_quoting_writer_could_have_written_it(rows):
    content = "".join("\t".join(row) + "\n" for row in rows)
    as_quoted = list(csv.reader(io.StringIO(content), delimiter="\t"))
    warnings = []
    try:
        table = table_of(content, warnings.append)
    except InputError:
        assert {len(row) for row in as_quoted} == {3}
    else:
        assert table == rows or ('""' in content and table == as_quoted)


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\nid;output\n1;a b\n",
        "id, output\n1, a b\n",
        'id, output\n1, "a b"\n',
        "\n\nid,output\r\r\n\n1,a b\r\r\n\n",
        " id \toutput\n1\ta b",
    ],
)
def test_layout_does_not_change_the_cells(content):
    assert table_of(content) == [["id", "output"], ["1", "a b"]]


def test_every_row_may_end_with_a_delimiter():
    assert table_of("id,output\n1,a b,\n") == [["id", "output", ""], ["1", "a b", ""]]


def test_titles_empty_rows_and_repeated_headers_are_skipped_with_warnings(warnings):
    content = "Output, run 3;\n;\nid;output\n1;a\n;\nid;output\n2;b\n"
    assert table_of(content, warnings.append) == [["id", "output"], ["1", "a"], ["2", "b"]]
    assert "above the header on line 3" in warnings[0]
    assert "line 5, 6" in warnings[1]


def test_a_segment_that_is_a_field_name_is_not_taken_for_the_header():
    assert table_of("a,b\nc,output\n")[0] == ["a", "b"]


def test_a_blank_line_in_a_single_column_is_an_empty_value():
    assert table_of("output\na\n\noutput\n") == [["output"], ["a"], [""], ["output"]]


def test_a_field_may_be_longer_than_the_csv_module_allows():
    assert table_of(f'id,output\n1,"{"a" * 200_000}"\n')[1][1] == "a" * 200_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,output\n1,"a\nb"\n2,c,d\n', "line 4: the row has 3 fields, but the header on line 1 has 2"),
        ("id,output,reference\n1,a,b\n2,c, d,\n", "line 3: the row has 4 fields"),
        ("id\toutput\n1\n", "line 2: the row has 1 field"),
        ('id,output\n1,"a\n2,b\n', "line 2: a quote opens a field and is never closed"),
        ('id,output\n1,"a" b\n', "line 2: .*text follows"),
        ("id,output\n1,a,\n2,b,c\n", "line 3: the row has 3 fields"),
        ("id,output\n1,a,\n2,b\n", "line 3: .*so every row must"),
        ("id\toutput\n1\ta\rb\n", "line 2: a carriage return"),
        ('output\n"a\nb"\n', "line 2: the quotes here may be text"),
        ('id\toutput\n1\t"Go now.\n\n2\tOr never."\n', "line 2: the quotes here may be text"),
        ('id\toutput\n1\t"Now"\n', "line 2: the quotes here may be text"),
        ('id\toutput\n1\tb\n2\t"Now, go"\n', "line 3: the quotes here may be text"),
    ],
)
def test_broken_rows_are_refused_with_their_line(content, message):
    with pytest.raises(InputError, match=message):
        table_of(content, delimiter="\t")


@pytest.mark.parametrize(
    ("cells", "expected", "warned"),
    [
        (['"Go," he said.', '"Now"'], None, False),
        (['He said "go".', '"Now"'], None, False),
        (['"Never closed', "b"], None, False),
        (['"Go now.', 'Or never."', 'A 5" disk'], None, False),
        (['"Go" now', '"a ""b"""'], None, True),
        (['"a\tb"', '"Now, go"'], ["a\tb", "Now, go"], False),
        (['"Now"', '"a ""b"""'], ["Now", 'a "b"'], False),
    ],
)
def test_quotes_in_tsv_are_settled_by_the_whole_file(cells, expected, warned, warnings):
    content = "id\toutput\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells))
    assert [row[1] for row in table_of(content, warnings.append)[1:]] == (expected or cells)
    assert bool(warnings) == warned


@pytest.mark.parametrize("look_ahead", range(12, 40))
def test_the_look_ahead_may_end_inside_a_quoted_field(look_ahead):
    rows = [["id", "output"], ["0", 'a "b"'], *([str(n), "one\ntwo\nthree"] for n in range(1, 5))]
    with patch.object(quoting, "_LOOK_AHEAD", look_ahead):
        assert table_of(written(rows, delimiter="\t")) == rows


def test_names_ignore_case_and_separators():
    assert {normalise(name) for name in (" Doc ID", "doc_id", "docId", "doc-id", "DOC\xa0ID")} == {"docid"}


@pytest.mark.parametrize(("quoted", "cell"), [(True, "Yes, sir."), (False, '"Yes, sir."')])
def test_stated_quoting_settles_a_tsv_that_reads_both_ways(quoted, cell):
    content = 'id\toutput\n1\t"Yes, sir."\n'
    with pytest.raises(InputError, match=r"line 2: .* Or use --option"):
        table_of(content, quoting_option=" Or use --option.")
    assert table_of(content, quoted=quoted)[1] == ["1", cell]


def test_a_delimiter_may_end_every_row_also_if_the_first_has_several_lines():
    assert table_of('id,output\n1,"a\nb",\n2,c,\n') == [
        ["id", "output", ""],
        ["1", "a\nb", ""],
        ["2", "c", ""],
    ]
