"""Each kind of table, as spreadsheets, pandas and R save it, gives the values that were put into it."""

import csv
import io

import pytest

from textgauge.core.errors import InputError
from textgauge.formats.corpus import documents
from textgauge.formats.corpus.stream import DOCUMENTS, DOMAINS
from textgauge.formats.edit_costs import read_costs
from textgauge.formats.evaltrans import read_aachen
from textgauge.formats.ratings import read_judgments, read_scores
from textgauge.formats.ratings.examples import read_examples
from textgauge.io.text import BLOCK_SIZE, TextFile


def saved(rows, delimiter=",", *, comma=False, end="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end, **dialect).writerows(
        [str(cell).replace(".", ",") if comma and isinstance(cell, float) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def pandas(header, rows):
    names = header[0] if header else range(len(rows[0]))
    return saved([["", *names], *([index, *row] for index, row in enumerate(rows))])


def r_csv(header, rows):
    names = header[0] if header else [f"V{index + 1}" for index in range(len(rows[0]))]
    named = ([str(number), *row] for number, row in enumerate(rows, 1))
    return saved([["", *names], *named], quoting=csv.QUOTE_NONNUMERIC)


FORMS = {
    "German Excel": lambda top, rows: "\ufeff" + saved(top + rows, ";", comma=True, end="\r\n"),
    "sep line": lambda top, rows: "sep=;\r\n" + saved(top + rows, ";", comma=True, end="\r\n"),
    "Unicode text": lambda top, rows: saved(top + rows, "\t", comma=True, end="\r\n").encode("utf-16"),
    "French LibreOffice": lambda top, rows: saved(top + rows, comma=True),
    "all quoted": lambda top, rows: saved(top + rows, "\t", quoting=csv.QUOTE_ALL),
    "used range": lambda top, rows: saved([[*row, "", ""] for row in top + rows] + [[""] * 3], ";"),
    "comments": lambda top, rows: "# Exported on Monday\n" + saved(top + rows, "\t"),
    "Macintosh": lambda top, rows: saved([*top, *rows, []], end="\r"),
    "pandas": pandas,
    "R": r_csv,
}
SAID = 'Er sagt "ja", gut; <v>sehr</v>'


def scores(path, warn):
    loaded = read_scores(path, warn=warn)
    return [(key.system, key.segment, value) for metric in loaded for key, value in metric.values.items()]


def judgments(path, warn):
    return [
        (rating.key.system, rating.key.segment, rating.value)
        for rating in read_judgments([path], warn=warn).values
    ]


def mqm(path, warn):
    loaded = read_judgments([path], warn=warn)
    return [(rating.value, rating.spans[0][:2], loaded.texts[rating.key].output) for rating in loaded.values]


def labels(path, warn):
    with TextFile(path, warn=warn) as file:
        batch = next(documents.read_documents(file).batches)
    return batch[DOCUMENTS], batch.get(DOMAINS)


def examples(path, warn):
    return [(example.hypothesis, example.scores) for example in read_examples(path, warn=warn)]


def costs(path, warn):
    return read_costs(path, warn=warn)


BOTH = [("Bär", "1", 0.5), ("Bär", "2", 0.25)]
NAMELESS = [(None, "1", 0.5), (None, "2", 0.25)]
HUME = [[0.5, *[0.1] * 9], [0.25, *[0.1] * 9]]
# The reader, the header, the rows, and what they hold.
TABLES = {
    "plain": (scores, "system segment score", [["Bär", 1, 0.5], ["Bär", 2, 0.25]], BOTH),
    "bare": (scores, "", [[0.5], [0.25]], NAMELESS),
    "WMT": (scores, "", [["m", "de-en", "t", "Bär", 1, 0.5], ["m", "de-en", "t", "Bär", 2, 0.25]], BOTH),
    "wide": (scores, "LP SYSTEM HUMAN BEER", [["de-en", "Bär", 0.1, 0.5]], [("Bär", None, 0.5)]),
    "HUME": (judgments, "", HUME, NAMELESS),
    "named HUME": (judgments, "all atomic struct P S C H E A L", HUME, NAMELESS),
    "ESA": (
        judgments,
        "",
        [["j", "Bär", 0, "TGT", "eng", "deu", 80, "d", "False", "[]", 1.5, 2.5]],
        [("Bär", "1", 80)],
    ),
    "MQM": (
        mqm,
        "system seg_id rater source target category severity",
        [["A", 1, "r", "He says", SAID, "Style", "Major"]],
        [(-5, (len('Er sagt "ja", gut; '), len('Er sagt "ja", gut; sehr')), 'Er sagt "ja", gut; sehr')],
    ),
    "sheet": (judgments, "segment source output score system", [[1, "He", SAID, 0.5, "Bär"]], BOTH[:1]),
    "examples": (examples, "hypothesis fluency", [[SAID, 0.5]], [(SAID, {"fluency": 0.5})]),
    "documents": (labels, "", [["a", "news"], ["ä", "talk"]], (["a", "ä"], ["news", "talk"])),
    "documents alone": (labels, "", [["a"], ["ä"]], (["a", "ä"], None)),
    "costs": (costs, "", [["ins", "ä", 0.5], ["del", ",", 0.25]], {("", "ä"): 500_000, (",", ""): 250_000}),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.slow
def test_a_saved_table_keeps_its_values(write, warnings, table, form):
    reader, header, rows, expected = TABLES[table]
    content = FORMS[form]([header.split()] if header else [], rows)
    assert reader(write("file", content), warnings.append) == expected


@pytest.mark.parametrize("table", ["WMT", "HUME", "ESA", "costs", "plain"])
def test_a_title_and_an_empty_first_column_are_left_out(write, warnings, table):
    reader, header, rows, expected = TABLES[table]
    sheet = [["Spring results"], [""], *([header.split()] if header else []), *rows]
    assert reader(write("file", saved([["", *row] for row in sheet], ";")), warnings.append) == expected
    assert "skipped 1 line above" in warnings[0]


def test_a_damaged_first_row_is_no_title(write):
    with pytest.raises(InputError, match="no format of scores"):
        scores(write("file", "m\tde-en\tt\nm\tde-en\tt\tA\t0.5\n"), pytest.fail)


@pytest.mark.parametrize("heading", [",0", ",score"])
def test_an_index_beside_whole_numbers_is_no_decimal_comma(write, heading):
    loaded = scores(write("file", f"{heading}\n0,70\n1,85\n"), pytest.fail)
    assert loaded == [(None, "1", 70), (None, "2", 85)]


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (scores, ",0\n0,0.5\n2,0.7\n", "line 3: the row is numbered 2, not 1"),
        (labels, ",0\n3,a\n1,b\n", "line 2: the row is numbered 3, not 1"),
        (scores, ",a,b\n0,1,5\n1,2,5\n", "no format of scores"),
        (scores, "system\tscore\n1\tA\t0.5\n", "row.names=FALSE"),
        (scores, '"system"\t"score"\n"A \\"b\\" c"\t0.5\n', 'qmethod="double"'),
        (scores, "# system score\n7 A 0.5\n", "line 2: the row has 3 fields"),
        (scores, "system\tscore\nA 0.5\n", "line 2: the row has 1 field"),
        (
            scores,
            'system,score\nA,1\n5" disk,0.5\nB,2\n',
            "line 3: a field has a quote, but is not in quotes",
        ),
        (scores, 'system,score\nA,1\n"B "new" C",0.5\n', "line 3: .*text follows the closing quote"),
        (scores, "system,score\nA,1\n,,,\n", "line 3: an empty row .* has more fields"),
        (scores, 'system\tscore\n"A"\t0.5\n', "line 2: the quotes here may be text.*Save the table as CSV"),
        (scores, 'system,score\n"A,0.5"\n', "the whole row is in quotes"),
        (scores, "segment,score\n1,0,5\n2,0,7\n", "line 2: the row has 3 fields"),
        (scores, '"segment","system","score"\n"1","A",0,5\n', "row.names=FALSE.*decimal comma"),
        (judgments, "system,score,main_dimension\nA,1,maybe\n", "line 2: main_dimension is 'maybe'"),
    ],
)
def test_what_stays_ambiguous_is_named(write, reader, content, message):
    with pytest.raises(InputError, match=message):
        reader(write("file", content), pytest.fail)


@pytest.mark.parametrize("delimiter", " \t")
def test_write_table_is_read_only_without_its_row_names(write, delimiter):
    rows = [["system", "segment", "score"], ["7", "new run", 1, 0.5]]
    content = saved(rows, delimiter, quoting=csv.QUOTE_NONNUMERIC)
    with pytest.raises(InputError, match=r"line 2: .*row\.names=FALSE"):
        scores(write("file", content), pytest.fail)
    content = saved([rows[0], rows[1][1:]], delimiter, quoting=csv.QUOTE_NONNUMERIC)
    assert scores(write("file", content), pytest.fail) == [("new run", "1", 0.5)]


@pytest.mark.parametrize("name", ["Unnamed: 0", "...1"])
def test_an_index_that_was_saved_twice_is_no_metric_and_no_dimension(write, name):
    wide = write("wide", f"{name},LP,SYSTEM,HUMAN,BEER\n0,de-en,A,0.1,0.5\n")
    assert scores(wide, pytest.fail) == [("A", None, 0.5)]
    assert examples(write("own", f"{name},hypothesis,fluency\n0,a,3\n"), pytest.fail) == [
        ("a", {"fluency": 3})
    ]


def test_a_column_without_a_name_can_still_be_chosen(write, read):
    assert read(write("a.csv", "Unnamed: 0,output\n7,a\n"), id_field="Unnamed: 0").ids == ["7"]


def test_spaces_may_follow_each_delimiter(write):
    content = 'system, segment, score\nBär, 1, "0,5"\n\nBär, 2, "0,25"\n'
    assert scores(write("file", content), pytest.fail) == BOTH


def test_quotes_are_no_part_of_a_systems_name(write):
    assert scores(write("file", '"Bär"\t0.5\n"Bär"\t"0.25"\n'), pytest.fail) == BOTH


def test_published_mqm_keeps_its_quotes_beside_comments(write):
    content = (
        "system\tseg_id\trater\tsource\ttarget\tcategory\tseverity\tcomment\n"
        'A\t1\tr\ts\t"<v>Ja</v>"\tStyle\tMinor\ttoo short\n'
        'A\t2\tr\ts\t"<v>Ja</v>", sagt er\tStyle\tMinor\n'
    )
    assert mqm(write("file", content), pytest.fail) == [(-1, (1, 3), '"Ja"'), (-1, (1, 3), '"Ja", sagt er')]


def test_mqm_that_pandas_saved_again_loses_its_quoting(write):
    reader, header, rows, expected = TABLES["MQM"]
    assert reader(write("file", saved([header.split(), *rows], "\t")), pytest.fail) == expected


@pytest.mark.parametrize(("yes", "no"), [("WAHR", "FALSCH"), ("VRAI", "FAUX"), ("1.0", "0.0")])
def test_truth_values_may_be_in_the_spreadsheets_language(write, yes, no):
    header = "system;dimension;score;higher_is_better;main_dimension"
    loaded = read_judgments(
        [write("file", f"{header}\nA;x;1;{no};{yes}\nA;y;1;{yes};{no}\n")], warn=pytest.fail
    )
    assert [loaded.scales[name].higher_is_better for name in "xy"] == [False, True]
    assert loaded.main_dimensions == ("x",)


def test_powershells_type_line_is_skipped_above_one_column(write, read):
    corpus = read(write("a.csv", '#TYPE System.Object\n"output"\n"a, b"\n'))
    assert list(corpus.outputs.values()) == [["a, b"]]


@pytest.mark.parametrize("table", TABLES)
def test_bars_may_separate(write, warnings, table):
    reader, header, rows, expected = TABLES[table]
    content = saved([header.split(), *rows] if header else rows, "|")
    assert reader(write("file", content), warnings.append) == expected


@pytest.mark.parametrize("rule", ["|---|:--:|", "| --- | --- |", "------+------"])
def test_a_drawn_table_is_refused_since_its_rule_would_be_a_segment(write, read, rule):
    with pytest.raises(InputError, match="line 2: this table is drawn"):
        read(write("a.csv", f"| output | reference |\n{rule}\n| a | b |\n"))


@pytest.mark.parametrize("delimiter", ",\t ")
@pytest.mark.parametrize("mark", ["#", "# "])
@pytest.mark.parametrize("table", ["plain", "wide", "named HUME"])
@pytest.mark.slow
def test_the_header_may_be_a_comment_as_numpy_writes_it(write, table, mark, delimiter):
    reader, header, rows, expected = TABLES[table]
    assert reader(write("file", mark + saved([header.split(), *rows], delimiter)), pytest.fail) == expected


def test_rankings_keep_their_language_pair_under_a_commented_header(write):
    header = "#srclang,trglang,srcIndex,system1Id,system1rank,system2Id,system2rank"
    (ranking,) = read_judgments([write("file", f"{header}\ndeu,eng,1,A,1,B,2\n")], warn=pytest.fail).rankings
    assert ranking.key.language_pair == "de-en"


@pytest.mark.parametrize(
    "content",
    [
        "# system, score\nsystem\tscore\nA\t0.5\n",
        "# system score\nscore system\n0.5 A\n",
        "# segments,system,score\n7,A,0.5\n",
    ],
)
def test_other_hashes_change_no_column(write, warnings, content):
    assert scores(write("file", content), warnings.append) == [("A", None, 0.5)]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("table", ["plain", "bare", "WMT", "HUME", "documents", "costs"])
def test_joined_files_may_each_have_a_byte_order_mark(write, warnings, table, quoting):
    reader, header, rows, expected = TABLES[table]
    parts = ("\ufeff" + saved([header.split(), row] if header else [row], quoting=quoting) for row in rows)
    if table == "documents":
        parts = ("\ufeff" + saved([row], "\t") for row in rows)
    assert reader(write("file", "".join(parts)), warnings.append) == expected


@pytest.mark.parametrize("delimiter", ",\t ")
def test_the_header_of_joined_hume_scores_takes_no_segments_place(write, warnings, delimiter):
    header = TABLES["named HUME"][1].split()
    content = saved([header, HUME[0], header, HUME[1], [], HUME[0]], delimiter)
    assert judgments(write("file", content), warnings.append) == [*NAMELESS, (None, "4", 0.5)]


@pytest.mark.parametrize("numbers", [(0, 2), (1, 0), (1, 3)])
def test_hume_scores_under_a_header_must_have_all_rows_in_order(write, numbers):
    header = ["", *TABLES["named HUME"][1].split()]
    content = saved([header, *([number, *row] for number, row in zip(numbers, HUME, strict=True))])
    with pytest.raises(InputError, match=f"line 3: the row is numbered {numbers[1]}, not {numbers[0] + 1}"):
        judgments(write("file", content), pytest.fail)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [["output"], ["output", "reference"]])
@pytest.mark.parametrize(
    "text",
    ['A "table":\n| Source | Target | Model |\n|---|---|---|', 'The "fields":\nid, source, target\nend'],
)
def test_a_table_inside_a_text_is_not_the_header(write, read, text, header, delimiter):
    rows = [header, [text] * len(header), ["b"] * len(header)]
    path = write("a.tsv" if delimiter == "\t" else "a.csv", saved(rows, delimiter, quoting=csv.QUOTE_ALL))
    assert list(read(path).outputs.values()) == [[text, "b"]]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("note", ["the model score for this item is off", "| Model | ID | Score |"])
def test_a_note_with_the_names_of_columns_is_not_the_header(write, note, delimiter):
    content = saved([["system", "score", "note"], ["A", 0.5, note], ["B", 0.25, ""]], delimiter)
    assert judgments(write("file", content), pytest.fail) == [("A", None, 0.5), ("B", None, 0.25)]


def test_the_header_of_a_joined_corpus_is_no_segment(write, read):
    corpus = read(write("a.csv", "\ufeffoutput,reference\na,b\n\ufeffoutput,reference\nc,d\n"))
    assert list(corpus.outputs.values()) == [["a", "c"]]


@pytest.mark.parametrize("joint", ["\r", "\r\n", "\r\ufeff"])
@pytest.mark.parametrize("shift", range(-4, 2))
def test_a_row_may_end_between_two_blocks(write, joint, shift):
    content = "1\r" + "2".rjust(BLOCK_SIZE - 2 + shift) + joint + "3\r"
    assert scores(write("file", content), pytest.fail) == [(None, str(n), n) for n in (1, 2, 3)]


def test_a_corpus_table_may_end_its_rows_in_carriage_returns(write, read):
    corpus = read(write("a.csv", 'output,reference\r"a\rb",c\rd,e'))
    assert list(corpus.outputs.values()) == [["a\nb", "d"]]


def test_an_aachen_file_may_too(write):
    with TextFile(write("file", "SOURCE ja\rTARGET 9 yes\r"), warn=pytest.fail) as file:
        (entry,) = read_aachen(file)
    assert (entry.source, [(target.text, target.score) for target in entry.targets]) == ("ja", [("yes", 9)])


@pytest.mark.parametrize("table", ["WMT", "HUME", "ESA", "costs"])
def test_a_label_and_its_value_are_a_title(write, warnings, table):
    reader, _, rows, expected = TABLES[table]
    assert reader(write("file", saved([["Exported:", "3 May"], *rows], ";")), warnings.append) == expected


@pytest.mark.parametrize("content", [";0,5\n;0,25\n", ",0.5\n,0.25\n", ',"0,5"\n,"0,25"\n'])
def test_a_bare_column_may_be_the_sheets_second(write, warnings, content):
    assert scores(write("file", content), warnings.append) == NAMELESS


@pytest.mark.parametrize("last", ["```", "\x1a", "Source: our study"])
@pytest.mark.parametrize("table", ["plain", "ESA", "MQM"])
def test_a_last_line_that_is_no_row_is_shown(write, table, last):
    reader, header, rows, _ = TABLES[table]
    content = saved([header.split(), *rows] if header else rows, "\t") + last
    with pytest.raises(InputError) as caught:
        reader(write("file", content), lambda _: None)
    assert f"1 field ({last!r})" in str(caught.value)


def test_totals_below_wmts_tables_are_left_out(write, warnings):
    assert len(judgments(write("file", "SYS Z.SCR\nA 1\nB 2\nMean 1.5\n"), warnings.append)) == 2
    assert "left out 1 summary row ('Mean'; line 4)" in warnings[0]
    assert len(scores(write("file", "LP,SYSTEM,HUMAN,BEER\nde-en,A,1,2\nTotal,,1,2\n"), warnings.append)) == 1
    units = write("file", "LP,SYSTEM,HUMAN,BEER\n,,-,-\nde-en,A,1,2\n")
    assert scores(units, warnings.append) == [("A", None, 2)]
    with pytest.raises(InputError, match="line 3: the row has no SYSTEM"):
        scores(write("file", "LP,SYSTEM,HUMAN,BEER\nde-en,A,1,2\nde-en,,1,2\n"), pytest.fail)


@pytest.mark.parametrize("twin", ["BÄR", "Bär.", "\uff22är"])
@pytest.mark.parametrize("reader", [scores, judgments])
def test_two_spellings_of_a_system_are_refused(write, reader, twin):
    with pytest.raises(InputError, match=f"'Bär' and '{twin}' may be one system or two"):
        reader(write("file", f"system,segment,score\nBär,1,1\n{twin},2,1\n"), pytest.fail)


@pytest.mark.parametrize("twin", ["Ba\u0308r", "Bär\u200b"])
@pytest.mark.parametrize("reader", [scores, judgments])
def test_names_that_look_the_same_are_one(write, warnings, reader, twin):
    path = write("file", f"system,segment,score\nBär,1,1\n{twin},2,1\n")
    assert reader(path, warnings.append) == [("Bär", "1", 1), ("Bär", "2", 1)]
    assert warnings == ["file: 'Bär' is written in several Unicode forms, which count as one."]


@pytest.mark.parametrize(
    ("reader", "content", "noun"),
    [
        (scores, "metric,system,score\nbleu,A,1\nBLEU,B,1\n", "metrics"),
        (scores, "m de-en news A 1\nm de-en News B 1\n", "test sets"),
        (scores, "lp,system,score\nQA,A,1\nqa,B,1\n", "language pairs"),
        (judgments, "judge,system,score\njudge a,A,1\nJudge_A,B,1\n", "judges"),
        (judgments, "dimension,system,score\nfluency,A,1\nFluency,B,1\n", "dimensions"),
        (
            judgments,
            "srcIndex,system1Id,system1rank,system2Id,system2rank\n1,A,1,B,2\n2,a,1,B,2\n",
            "systems",
        ),
    ],
)
def test_so_are_those_of_other_names(write, reader, content, noun):
    with pytest.raises(InputError, match=f"may be one {noun.removesuffix('s')} or two"):
        reader(write("file", content), pytest.fail)


def test_versions_and_systems_of_other_pairs_are_no_twins(write):
    rows = "de-en,m-1.5,1\nde-en,m-15,1\nde-en,m-1-5,1\nde-en,Online,1\nen-de,ONLINE,1\n"
    assert len(scores(write("file", f"lp,system,score\n{rows}"), pytest.fail)) == 5


@pytest.mark.parametrize("content", ["news\tdä 1\nnews\tdä 2\n", '"news";"dä 1"\r"news";"dä 2"\r'])
def test_the_documents_of_mt_metrics_eval_are_read_like_any_others(tmp_path, content):
    for name, text in ("human-scores/de-en.esa.seg.score", "A 1\nA 2\n"), ("documents/de-en.docs", content):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(text.encode("cp1252"))
    loaded = read_judgments([str(tmp_path)], encoding="cp1252", warn=pytest.fail)
    assert (list(loaded.documents.values()), set(loaded.domains.values())) == (["dä 1", "dä 2"], {"news"})
