"""Rows that need a second look: summaries, other questions, other language pairs and control items."""

import pytest

from textgauge.core.errors import InputError
from textgauge.formats.ratings import read_judgments, read_scores

SYSTEMS = "A,10\nB,20\nC,30\nD,25\n"


def scores(path, warn, **options):
    return {
        key: value
        for metric in read_scores(path, warn=warn, **options)
        for key, value in metric.values.items()
    }


def judgments(path, warn, **options):
    return {rating.key: rating.value for rating in read_judgments([path], warn=warn, **options).values}


READERS = pytest.mark.parametrize("reader", [scores, judgments])


@READERS
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("", "Total,85\n"),
        ("", "Grand Total:,21.25\n"),
        ("", "Total,85\nStd,8.54\n"),
        ("Average,21.3\n", ""),
        ("Avg.,21\n", "Summe,85\n"),
        ("", "count,4\nmean,21.25\nstd,8.539\nmin,10\n25%,17.5\n50%,22.5\n75%,26.25\nmax,30\n"),
        ("", "Overall,24.1\n"),
    ],
)
@pytest.mark.slow
def test_summaries_of_systems_are_left_out_in_one_line(write, warnings, reader, above, below):
    values = reader(write("a.csv", f"system,score\n{above}{SYSTEMS}{below}"), warnings.append)
    assert {key.system: value for key, value in values.items()} == {"A": 10, "B": 20, "C": 30, "D": 25}
    (line,) = warnings
    assert "summary row" in line


@READERS
@pytest.mark.parametrize(
    "summaries",
    [
        "Total,,10\n",
        ",Total,10\n",
        "Total,6,10\n",
        "Average,1.5,2.5\nStd,0.58,1.29\n",
        "A,Average,1.5\nB,Average,3.5\n",
        "Mean,1,2\nMean,2,3\n",
        "A Total,,3\nB Total,,7\nGrand Total,,10\n",
    ],
)
@pytest.mark.slow
def test_summaries_of_segments_are_left_out(write, warnings, reader, summaries):
    path = write("a.csv", f"system,segment,score\nA,1,1\nA,2,2\nB,1,3\nB,2,4\n{summaries}")
    assert list(reader(path, warnings.append).values()) == [1, 2, 3, 4]


@READERS
def test_a_mean_is_found_for_each_pair_and_in_a_sorted_table(write, warnings, reader):
    rows = "de-en,A,1\nde-en,Average,2\nde-en,B,3\nen-fr,A,5\nen-fr,B,9\nen-fr,Average,7\n"
    assert list(reader(write("a.csv", f"lp,system,score\n{rows}"), warnings.append).values()) == [1, 3, 5, 9]


@READERS
@pytest.mark.parametrize(
    "table",
    [
        f"system,score\n{SYSTEMS}Mean,40\nMax,12\nSum,3\n",
        "system,score\nA,10\nMean,12\nTotal,17\nB,20\n",
        "system,segment,score\nA,1,1\nA,2,2\nB,1,3\nB,2,4\nMean,1,2\nMean,2,9\n",
    ],
)
def test_a_system_called_mean_is_kept(write, reader, table):
    assert len(reader(write("a.csv", table), pytest.fail)) == table.count("\n") - 1


@READERS
def test_what_may_be_a_weighted_mean_or_a_system_is_refused(write, reader):
    with pytest.raises(InputError, match="line 6: 'Mean' is not the plain mean"):
        reader(write("a.csv", f"system,score\n{SYSTEMS}Mean,23.5\n"), pytest.fail)


@READERS
@pytest.mark.parametrize(
    ("above", "below", "statistic"),
    [
        ("", "All systems,85\n", "sum"),
        ("Σ,85\n", "", "sum"),
        ("", "Průměr,21.25\n", "mean"),
        ("", "Celkem,85\nPrůměr,21.25\n", "sum"),
    ],
)
def test_a_summary_under_any_name_is_refused(write, reader, above, below, statistic):
    with pytest.raises(InputError, match=f"is the {statistic} of the other rows"):
        reader(write("a.csv", f"system,score\n{above}{SYSTEMS}{below}"), print)


@READERS
@pytest.mark.parametrize("values", [(1, 2, 3, 6), (3, 1, 2, 4, 5), (0, 0, 40, 40), (20.1, 20.3, 20.8, 20.4)])
def test_a_sum_or_mean_that_chance_explains_is_a_system(write, reader, values):
    rows = [
        f"{name},{value}" for name, value in zip(["ash", "elm", "fir", "oak", "yew"], values, strict=False)
    ]
    assert tuple(reader(write("a.csv", "\n".join(["system,score", *rows])), print).values()) == values


def test_a_total_does_not_turn_a_correlation_round(write, results):
    write("m.csv", f"system,score\n{SYSTEMS}Total,85\n")
    write("h.csv", "system,score\nA,3\nB,2\nC,1\nD,2\nTotal,8\n")
    (row,) = results("meta", "m.csv", "--human", "h.csv", "--statistic", "pearson")
    # The products of the deviations sum to -20, and their squares to 218.75 and 2.
    assert row["value"] == pytest.approx(-20 / (218.75 * 2) ** 0.5)


@pytest.mark.parametrize(
    ("rows", "outputs"),
    [
        ("1,a,b,1\n2,c,d,3\nTotal,,,4\nAverage,,,2\n", ["a", "c"]),
        ("Mean,,,2\n1,a,b,1\n2,c,d,3\n", ["a", "c"]),
        ("1,a,b,1\n2,c,d,3\n,Total,,4\n", ["a", "c"]),
        ("1,a,b,1\n2,Total,85,3\n", ["a", "Total"]),
        ("1,a,b,1\nmean,Total,Sum,3\n", ["a", "Total"]),
    ],
)
def test_a_table_of_texts_loses_its_summaries_and_no_text(write, read, rows, outputs):
    assert list(read(write("a.csv", f"id,output,reference,words\n{rows}")).outputs.values()) == [outputs]


@READERS
@pytest.mark.parametrize("judge", ["", "judge"])
@pytest.mark.parametrize("segments", [1, 3])
def test_an_unknown_column_that_tells_rows_apart_is_named(write, reader, judge, segments):
    rows = "".join(f"A,{n},j,fluency,1\nA,{n},j,adequacy,2\n" for n in range(1, segments + 1))
    with pytest.raises(InputError, match=r"line 3: .*unknown column 'question'"):
        reader(write("a.csv", f"system,segment,{judge},question,score\n{rows}"), pytest.fail)


def test_the_revision_with_the_latest_time_counts(write, warnings):
    rows = "A,1,j,2,2024-05-02 10:00,oops\nA,1,j,1,2024-05-01 10:00,\n"
    path = write("a.csv", f"system,segment,judge,score,timestamp,comment\n{rows}")
    assert list(judgments(path, warnings.append).values()) == [2]


def test_ratings_are_not_replaced_wholesale(write):
    rows = "".join(f"A,{n},j,{score}\n" for score in (1, 2) for n in range(1, 7))
    with pytest.raises(InputError, match="6 ratings would be replaced"):
        judgments(write("a.csv", f"system,segment,judge,score\n{rows}"), pytest.fail)


def test_a_judge_in_two_unicode_forms_is_one(write, warnings):
    path = write("a.csv", "system,segment,judge,score\nA,1,jürgen,1\nA,2,ju\u0308rgen,2\n")
    assert {rating.judge for rating in read_judgments([path], warn=warnings.append).values} == {"jürgen"}


@READERS
@pytest.mark.parametrize(
    ("columns", "first", "second"),
    [
        ("src_lang,tgt_lang", "deu,eng", "eng,fra"),
        ("direction", "de-en", "en-fr"),
        ("langs", "de-en", "en-fr"),
        ("language", "en", "fr"),
    ],
)
@pytest.mark.slow
def test_language_pairs_are_never_pooled(write, reader, columns, first, second):
    path = write("a.csv", f"{columns},system,segment,score\n{first},A,1,1\n{second},A,1,2\n")
    assert len({key.language_pair for key in reader(path, pytest.fail)}) == 2
    assert list(reader(path, pytest.fail, language_pair="en-fr").values()) == [2]


def test_control_items_are_left_out_of_a_plain_table(write, warnings):
    path = write("a.csv", "system,segment,type,score\nA,1,TGT,80\nA,1,BAD,10\nA,2,BAD,0\n")
    assert list(judgments(path, warnings.append).values()) == [80]
    assert "2 rows of quality control" in warnings[0]


def test_only_a_row_without_a_system_is_of_a_pair_of_texts(write):
    header = "system,segment,source,output,dimension,scale,score\n"
    path = write("a.csv", f"{header}target 1,1,s,t,evaltrans,evaltrans,3\n,,s,u,evaltrans,evaltrans,4\n")
    read = read_judgments([path], warn=pytest.fail)
    assert [rating.key in read.text_pairs for rating in read.values] == [False, True]


@pytest.mark.parametrize("content", ["system,segment,score\nA,1,3\n", "3\n4\n", "A 3\nB 4\n"])
def test_a_direction_that_is_not_declared_is_unknown(write, content):
    assert read_scores(write("errors", content), warn=pytest.fail)[0].higher_is_better is None


@pytest.mark.parametrize(("column", "undirected"), [("document", {"score"}), ("judge", set())])
def test_a_document_column_gives_no_direction(write, column, undirected):
    path = write("a.csv", f"system,segment,{column},score\nA,1,x,3\n")
    assert read_judgments([path], warn=pytest.fail).undirected == undirected


def test_systems_that_were_scored_with_other_settings_are_refused(write):
    header = "lp,system,metric,score,signature\n"
    rows = "de-en,A,bleu,1,bleu:tokenize=13a\n{},B,bleu,2,bleu:tokenize=zh\n"
    assert len(scores(write("a.csv", header + rows.format("en-zh")), pytest.fail)) == 2
    with pytest.raises(InputError, match="made with different settings"):
        scores(write("a.csv", header + rows.format("de-en")), pytest.fail)


def test_quotes_that_may_be_speech_or_excels_are_refused(write, read):
    with pytest.raises(InputError, match="line 2: the quotes here may be text"):
        read(write("a.tsv", 'output\treference\n"Yes, sir."\tYes sir.\n'))
