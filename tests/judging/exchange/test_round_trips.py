"""What leaves a database and comes back, and what an output may replace."""

from pathlib import Path

import pytest

from textgauge import Database, InputError, export_judgments, import_judgments, train_costs


@pytest.fixture
def team(write):
    with Database("team.db", create=True) as database:
        for source in ("gone", "danke", "bitte"):
            database.set_score(source, "thanks", 8, judge="judge1")
            database.set_score(source, "thanks", 3, judge="judge2")
            database.set_score(source, "thank you", 10)
        database.delete_sources([0])
    return "team.db"


@pytest.mark.parametrize("name", ["own.xml", "own.txt"])
def test_a_rounded_mean_comes_back_unchanged(team, write, name):
    export_judgments(team, file=name)
    changes = import_judgments(team, files=name)
    assert (changes.judgments, changes.unchanged) == (0, 4)
    with pytest.raises(InputError, match=r"5\.5"):
        import_judgments(team, files=write("other.txt", "SOURCE danke", "TARGET 5 thanks"))
    assert import_judgments(team, files=name, judge="judge3").judgments == 4


@pytest.mark.parametrize("name", ["other.db", "other.db-wal"])
def test_no_output_replaces_another_database(team, write, run, name):
    Path("other.db").write_bytes(before := Path(team).read_bytes())
    corpus = ["-s", write("source.txt", "danke"), write("output.txt", "thanks")]
    for command, *options in (["check", "--pairs"], ["train", "-o"], ["extrapolate", *corpus, "--report"]):
        assert "a database's file" in run("db", command, team, *options, name, status=2).stderr
    with pytest.raises(InputError, match="a database's file"):
        train_costs(team, file=name, held_out=0)
    assert Path("other.db").read_bytes() == before
    assert not Path("other.db-wal").exists()


@pytest.mark.parametrize("name", ["copy.db", "new/copy.SQLITE", "copy.sqlite3"])
def test_an_export_named_as_a_database_is_a_complete_copy(team, name):
    with Database(team) as database:
        database.set_score("danke", "thanks", 1, judge="judge2")  # which is still in the log
        assert export_judgments(database, file=name).format == "database"
        assert not list(Path().rglob("*.part*"))
        with Database(name) as copy:
            assert copy.numbers() == [1, 2]
            assert list(copy.entries()) == list(database.entries())
            assert list(copy.history()) == list(database.history())


def test_a_copy_that_could_not_be_sound_is_refused(team, write):
    write("old.db-wal", "left behind")
    for name, cause in (("copy.db.gz", "compressed"), ("old.db", "old.db-wal")):
        with pytest.raises(InputError, match=cause):
            export_judgments(team, file=name)
    with Database(team) as database, database.transaction(), pytest.raises(InputError, match="under way"):
        export_judgments(database, file="copy.db")


def test_a_test_set_fills_the_keys_that_have_none(write, run):
    header = "system,segment,source,output,score,scale,test_set,document"
    first = write("first.csv", header, "S,1,a,b,70,da,,d1", "S,2,c,d,60,da,own,d2")
    run("db", "import", "sets.db", first, "--test-set", "first")
    import_judgments("sets.db", files=write("second.csv", header, "S,1,e,f,10,da,,d3"), test_set="second")
    with Database("sets.db") as database:
        stored = database.judgments()
    named = {
        (key.test_set, text.output, stored.documents[key._replace(system=None)])
        for key, text in stored.texts.items()
    }
    assert named == {("first", "b", "d1"), ("own", "d", "d2"), ("second", "f", "d3")}
    both = write("both.csv", header, "S,1,a,b,70,da,,d1", "S,1,c,d,60,da,own,d1")
    with pytest.raises(InputError, match="and in none"):
        import_judgments("sets.db", files=both, test_set="own")


def test_a_positive_mqm_penalty_is_refused_with_the_way_to_write_it(write):
    table = write("mqm.csv", "system,segment,score", "S,1,5")
    with pytest.raises(InputError, match="negated: -5 for a major error"):
        import_judgments("mqm.db", files=table, scale="mqm")
