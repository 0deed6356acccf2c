"""A job's memory follows what it is about, and not whatever else the database holds."""

import csv
import tracemalloc
from pathlib import Path

import pytest

from textgauge import Database, Judgments, Key
from textgauge.core.judgments import JudgedText, Judgment, Scale
from textgauge.judging.exchange.exporting import export_judgments
from textgauge.judging.exchange.importing import import_judgments
from textgauge.judging.sampling.sample import sample_segments


def judged(segments):
    keys = [Key(system="old", segment=str(segment)) for segment in segments]
    return Judgments(
        values=[Judgment(key, 50, "da") for key in keys],
        scales={"da": Scale("da", 0, 100)},
        texts={key: JudgedText(f"source {key.segment}", f"output {key.segment}") for key in keys},
    )


def peak(job, path):
    tracemalloc.start()
    try:
        job(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def import_a_row(path):
    assert import_judgments(path, files="row.csv", judge="first").judgments == 1


def sample_a_few(path):
    assert len(sample_segments(path, source_file="source.txt", output_file="new.txt", size=2).segments) == 2


@pytest.mark.parametrize("job", [import_a_row, sample_a_few])
@pytest.mark.slow
def test_a_small_job_does_not_load_a_large_database(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("row.csv").write_text("system,segment,dimension,score\nold,1,da,70\n")
    Path("source.txt").write_text("source 1\nsource 2\nsource 3\n")
    Path("new.txt").write_text("one\ntwo\nthree\n")
    for name, size in ("warm.db", 10), ("small.db", 10), ("large.db", 5000):
        with Database(name, create=True) as database:
            database.record(judged(range(size)))
    job("warm.db")  # which imports modules
    small, large = peak(job, "small.db"), peak(job, "large.db")
    assert large - small < 5000 * 16  # less than Python's smallest object for each judgment


@pytest.mark.slow
def test_exporting_many_campaigns_takes_no_more_memory_than_two(tmp_path):
    def export(path):
        export_judgments(path, file=path.with_suffix(".csv"))

    for campaigns in 1, 2, 20:
        with Database(tmp_path / f"{campaigns}.db", create=True) as database:
            for turn in range(40):
                database.record(judged(range(50 * turn, 50 * turn + 50)), campaign=f"c{turn % campaigns}")
    export(tmp_path / "1.db")  # which imports modules
    assert peak(export, tmp_path / "20.db") < 1.2 * peak(export, tmp_path / "2.db")
    with (tmp_path / "20.csv").open(newline="") as file:
        rows = [(row["campaign"], row["output"]) for row in csv.DictReader(file)]
    assert rows == [
        (f"c{campaign}", f"output {line}")
        for campaign in range(20)
        for line in range(2000)
        if line // 50 % 20 == campaign
    ]
