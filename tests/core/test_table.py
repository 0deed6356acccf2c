import itertools
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from textgauge import Judgment, Judgments, Key, Scores, Span
from textgauge.core.judgments import JudgedText
from textgauge.core.table import (
    JUDGMENTS_SCHEMA,
    distinct,
    first_of_each,
    first_rows,
    has_repeats,
    join,
    mean_by,
    select,
    split,
    to_matrix,
)

VALUES = {Key(None, "en-de", "A", "1"): 1.0, Key(None, "en-de", "B", "2"): 2, Key(None, "en-de", "A"): 3.0}
PAIR = Key(system="text 1", segment="text 2")
JUDGED = [
    Judgment(Key(system="A", segment="1"), -5.0, "mqm", "rater1", (Span(0, 4, "Style", "Major"),)),
    Judgment(Key(system="target 1", segment="1"), 0.0, "mqm"),
    Judgment(PAIR, 7.0, spans=(Span(None, None), Span(1, 2, in_source=True))),
]


def test_scores_go_to_a_table_and_back():
    table = Scores(metric="m", values=VALUES).table
    assert table.rows() == [(*key, value) for key, value in VALUES.items()]
    scores = Scores.from_table(table, metric="m")
    assert scores == Scores(metric="m", values=VALUES) == pickle.loads(pickle.dumps(scores))
    assert replace(scores, metric="other").table is table


def test_judgments_go_to_tables_and_back():
    given = Judgments(values=JUDGED, texts={PAIR: JudgedText("Haus", "house")}, text_pairs={PAIR})
    assert given.table.schema == JUDGMENTS_SCHEMA
    assert given.table["text_pair"].to_list() == [False, False, True]
    judgments = Judgments.from_table(given.table, given.text_table)
    assert judgments == given
    assert judgments.with_table(judgments.table.head(1)).values == JUDGED[:1]
    assert not replace(judgments, text_pairs=set()).table["text_pair"].any()


def test_a_table_needs_only_the_columns_that_it_uses():
    judgments = Judgments.from_table(pl.DataFrame({"system": ["A"], "value": [1]}))
    assert judgments.values == [Judgment(Key(system="A"), 1.0)]
    assert Judgments().table.schema == JUDGMENTS_SCHEMA
    assert Judgments.from_table(Judgments().table, Judgments().text_table) == Judgments()


def test_a_missing_part_of_a_key_is_selected_and_joined_like_any_other():
    table = Scores(metric="m", values=VALUES).table
    assert select(table, segment=None)["value"].to_list() == [3]
    assert select(table, system="A", segment=["1", "9"])["value"].to_list() == [1]
    assert join(table, table.reverse())["value_right"].to_list() == [1, 2, 3]
    assert list(split(table, "test_set", "system")) == [(None, "A"), (None, "B")]
    assert distinct(table, "segment") == ["1", "2"]


def test_a_matrix_has_the_order_asked_for_and_nan_for_gaps():
    matrix = to_matrix(Scores(metric="m", values=VALUES).table, ["B", "A", "C"], ["2", "1"])
    np.testing.assert_array_equal(matrix, [[2, np.nan], [np.nan, 1], [np.nan, np.nan]])


def test_a_mean_does_not_depend_on_the_order_of_the_judges():
    for values in itertools.permutations([1e16, 3.0, -1e16]):
        table = Judgments(values=[Judgment(Key(system="A"), value) for value in values]).table
        assert mean_by(table)["value"].to_list() == [1]


def test_scores_and_judgments_are_made_without_polars():
    program = (
        "import sys, textgauge; textgauge.Scores(metric='m', values={}); textgauge.Judgments();"
        "sys.exit('polars' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_rows_are_grouped_by_columns_of_any_type():
    table = pl.DataFrame({"system": ["B", "A", "B", None, "B"], "value": [1.0, 1.0, 1.0, None, 2.0]})
    table = table.cast({"system": pl.Categorical}).with_row_index()
    assert first_rows(table, ["system", "value"]).tolist() == [0, 1, 0, 3, 4]
    assert first_of_each(table, ["system"])["index"].to_list() == [0, 1, 3]
    assert has_repeats(table, ["system", "value"])
    assert not has_repeats(table.tail(4), ["system", "value"])


def test_rows_stay_apart_where_their_combinations_pass_64_bits():
    table = pl.DataFrame({f"flag {bit}": [row == bit for row in range(70)] for bit in range(70)})
    assert first_rows(pl.concat([table, table]), table.columns).tolist() == [*range(70), *range(70)]


def test_a_system_may_be_named_after_a_file_in_another_encoding():
    table = Scores(metric="m", values={Key(system="b\udce4r", segment="1"): 1}).table
    assert to_matrix(table, ["b\udce4r"], ["1"]).tolist() == [[1]]


def test_a_table_follows_the_users_own_list_or_dict():
    key = Key(system="a", segment="1")
    scores, judgments = Scores(metric="m", values={key: 1.0}), Judgments(values=[Judgment(key, 1)])
    assert scores.table is scores.table
    assert judgments.table.height == 1
    scores.values[key] = 2.0
    judgments.values.append(Judgment(key, 3))
    assert scores.table["value"].to_list() == [2]
    assert judgments.table["value"].to_list() == [1, 3]


def test_views_are_joined_like_a_list_and_a_dict():
    first, second = (Judgment(Key(system=system, segment="1"), 1) for system in "ab")
    texts = {first.key: JudgedText("s", "o")}
    plain = Judgments(values=[first], texts=texts)
    viewed = Judgments.from_table(plain.table, plain.text_table)
    assert viewed.values + viewed.values == [first, first]
    assert [second] + viewed.values == [second, first]  # noqa: RUF005
    assert viewed.texts | {} == {} | viewed.texts == texts


FORKING = """
import multiprocessing, textgauge
from textgauge import correlate

def agreement():
    return correlate("table.csv", human="table.csv", statistics="pearson")[0].value

def stored():
    with textgauge.Database("team.db") as database:
        return database.judgments()

def count(judgments):
    return len(list(judgments.values)) + len(dict(judgments.texts))

def in_fork(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(function, arguments).get(60)
        except textgauge.InputError as error:
            return "spawn" in str(error) and "refused"

def imported():
    return textgauge.import_judgments("team.db", files="table.csv")

print(round(in_fork(agreement)), round(agreement()))
imported()
print(in_fork(agreement), in_fork(stored), in_fork(imported), in_fork(count, stored()))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks by default.")
def test_a_fork_works_until_its_parent_has_used_polars_and_is_then_refused_rather_than_hanging(write):
    write("table.csv", "system,segment,score", "a,1,1", "a,2,3", "a,3,2")
    printed = subprocess.run(
        [sys.executable, "-c", FORKING], capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == ["1", "1", "refused", "refused", "refused", "3"]
