"""An import that is written in batches gives what one batch would, and is still all or nothing."""

import subprocess
import sys
import tracemalloc

import pytest

from textgauge import Database, InputError, Judgments, Key, import_judgments
from textgauge.core.judgments import JudgedText, Judgment

pytestmark = pytest.mark.filterwarnings("ignore::textgauge.InputWarning")

HEADER = "system,segment,judge,campaign,score,scale,source,output"
# The rows of one key lie far apart, and two of them have no judge.
ROWS = [
    "a,1,j1,x,10,da,eins,one",
    "b,1,,x,20,da,eins,won",
    "a,2,j1,y,30,da,zwei,two",
    "b,2,j1,x,40,da,zwei,too",
    "b,1,,x,50,da,eins,won",
    "a,1,j2,x,60,da,eins,one",
    "a,1,j1,y,70,da,eins,one",
]


@pytest.fixture(params=[1, 2, 100])
def _batch_size(request, monkeypatch):
    monkeypatch.setattr("textgauge.store.streaming.BATCH", request.param)


def stored_rows():
    with Database("a.db") as database:
        judgments = database.judgments()
    rows = []
    for campaign, (key, value, _, judge, _) in zip(
        judgments.table["campaign"], judgments.values, strict=True
    ):
        cells = [key.system, key.segment, judge or "", campaign, f"{value:g}", "da", *judgments.texts[key]]
        rows.append(",".join(cells))
    return sorted(rows)


@pytest.mark.usefixtures("_batch_size")
def test_every_row_keeps_its_texts_and_a_second_import_changes_nothing(write):
    table, done = write("a.csv", HEADER, *ROWS), []
    first = import_judgments("a.db", files=table, progress=done.append)
    assert (first.sources, first.targets, first.judgments, first.superseded) == (2, 4, 7, 0)
    assert done[-1] == 7
    second = import_judgments("a.db", files=table)
    assert (second.judgments, second.superseded, second.unchanged) == (0, 0, 7)
    assert stored_rows() == sorted(ROWS)


@pytest.mark.usefixtures("_batch_size")
def test_ratings_without_a_judge_are_one_conflict_and_are_superseded_together(write):
    import_judgments("a.db", files=write("a.csv", HEADER, *ROWS))
    conflicts = []
    changed = write("b.csv", HEADER, *(row.replace(",50,", ",55,") for row in ROWS))
    changes = import_judgments("a.db", files=changed, on_conflict=lambda new: not conflicts.append(new))
    assert [(conflict.old, conflict.new) for conflict in conflicts] == [("20, 50", "20, 55")]
    assert (changes.judgments, changes.superseded, changes.unchanged) == (2, 2, 5)


@pytest.mark.usefixtures("_batch_size")
def test_a_conflict_in_the_last_batch_undoes_all_before_it(write):
    old = "a,1,j1,y,99,da,eins,one"
    import_judgments("a.db", files=write("old.csv", HEADER, old))
    with pytest.raises(InputError, match="conflict of score"):
        import_judgments("a.db", files=write("a.csv", HEADER, *ROWS))
    assert stored_rows() == [old]


def test_a_pair_of_texts_is_marked_by_its_column_and_not_by_its_name(write):
    rows = "target 0,0,s,real,evaltrans,evaltrans,3", ",,s,bare,evaltrans,evaltrans,4", ",,s,bare,da,da,50"
    table = write("a.csv", "system,segment,source,output,dimension,scale,score", *rows)
    import_judgments("a.db", files=table, test_set="news")
    with Database("a.db") as database:
        judgments = database.judgments()
    # EvalTrans's score of a pair has no key, and so no test set.
    assert judgments.table.select("value", "test_set", "text_pair").rows() == [
        (3, "news", False),
        (4, None, True),
        (50, "news", True),
    ]
    assert judgments.texts[Key("news", None, "target 0", "0")].output == "real"


@pytest.mark.slow
def test_python_holds_only_a_batch_of_the_judgments(write, monkeypatch):
    def peak(systems):
        keys = [Key(None, None, f"s{system}", str(line)) for system in range(systems) for line in range(100)]
        judgments = Judgments(
            values=[Judgment(key, 1) for key in keys],
            texts={key: JudgedText(key.segment, f"{key.system} {'word ' * 60}") for key in keys},
        )
        judgments = Judgments.from_table(judgments.table, judgments.text_table)
        with Database(f"{systems}.db", create=True) as database:
            tracemalloc.start()
            try:
                assert database.record(judgments).judgments == len(keys)
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    monkeypatch.setattr("textgauge.store.streaming.BATCH", 500)
    peak(1)  # which imports modules
    assert peak(50) - peak(10) < 4000 * 300  # less than the added texts alone


def test_evaltrans_commands_do_not_import_polars(write):
    write("a.txt", "SOURCE s", "TARGET 10 a b", "TARGET 4 a c")
    write("source.txt", "s")
    write("out.txt", "a d")
    script = """
import sys
from textgauge.cli.root import cli
for command in sys.argv[1:]:
    cli(command.split(), standalone_mode=False)
    assert "polars" not in sys.modules, command
"""
    commands = [
        "db import a.db a.txt",
        "db info a.db",
        "db list a.db --history",
        "db judge a.db --source 0 --target 1 --score 5",
        "db extrapolate a.db out.txt -s source.txt",
        "db evaluate a.db out.txt -s source.txt",
        "db check a.db",
        "db compare a.db 0 0 1",
        "db export a.db a.xml",
    ]
    finished = subprocess.run([sys.executable, "-c", script, *commands], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
