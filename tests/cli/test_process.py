"""Commands as a shell runs them: with streams for outputs, and with plug-ins that resist a stop."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from tour import lay_out

import textgauge

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs signals and /dev")]
SCORE = "score fluent.txt -r reference.txt"


@pytest.fixture(autouse=True)
def _sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out(tmp_path)


def command(line, **streams):
    return subprocess.run(
        [sys.executable, "-m", "textgauge", *line.split()],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Tests may run in the background.
        timeout=120,
        check=False,
    )


def test_a_file_on_standard_output_is_appended_and_has_it_to_itself(run):
    run("db", "import", "team.db", "judged.etdb.xml")
    run("db", "export", "team.db", "exported.txt")
    Path("log").write_bytes(b"earlier\n")
    with open("log", "ab") as log:
        assert command("db export team.db /dev/stdout", stdout=log).returncode == 0
    assert Path("log").read_bytes() == b"earlier\n" + Path("exported.txt").read_bytes()


def test_a_named_output_that_nobody_reads_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb"):
        ended = command(f"f1 parsed.conllu --gold gold.conllu -o /dev/fd/{writing}", pass_fds=[writing])
    assert (ended.returncode, ended.stderr) == (-signal.SIGPIPE, b"")


def test_two_outputs_can_go_to_one_device(run):
    run("db", "import", "team.db", "judged.etdb.xml")
    Path("pairs.tsv").symlink_to(os.devnull)
    Path("plot.html").symlink_to(os.devnull)
    run("db", "check", "team.db", "--pairs", "pairs.tsv", "--plot", "plot.html")
    assert Path("pairs.tsv").is_char_device()


def test_a_dash_makes_no_file_of_that_name(run):
    assert "/dev/stdout" in run(*SCORE.split(), "--statistics", "-", status=2).stderr
    assert not Path("-").exists()


def test_a_score_that_a_metric_made_of_ctrl_c_is_never_written():
    Path("mine.py").write_text(
        "import signal\n"
        "def mine(output):\n"
        "    try:\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "    except BaseException:\n"
        "        return 0\n"
        "    return 1\n"
    )
    ended = command(f"{SCORE} -m custom:file=mine.py --statistics saved.npz")
    assert (ended.returncode, ended.stdout, ended.stderr) == (-signal.SIGINT, b"", b"")
    assert not Path("saved.npz").exists()
    assert command(f"{SCORE} -m custom:file=mine.py").stdout == b""


def test_kill_ends_the_workers_too_and_waits_for_no_thread():
    """The worker holds the pipes, so the run returns only when it is gone."""
    Path("mine.py").write_text(
        "import multiprocessing, signal, threading, time\n"
        "def mine(output):\n"
        "    multiprocessing.get_context('spawn').Process(target=time.sleep, args=[130]).start()\n"
        "    threading.Thread(target=time.sleep, args=[130]).start()\n"
        "    signal.raise_signal(signal.SIGTERM)\n"
    )
    ended = command(f"{SCORE} -m custom:file=mine.py")
    assert (ended.returncode, ended.stderr) == (-signal.SIGTERM, b"")


def test_ctrl_c_ends_a_blocking_read_after_polars_is_loaded():
    """Importing Polars makes a system call resume after SIGINT."""
    Path("mine.py").write_text(
        "import os, signal, threading, textgauge.core.table\n"
        "def mine(output):\n"
        "    threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()\n"
        "    os.read(os.pipe()[0], 1)\n"
    )
    assert command(f"{SCORE} -m custom:file=mine.py").returncode == -signal.SIGINT


def test_statistics_never_replace_a_file_that_a_metric_reads(run):
    Path("mine.py").write_text(source := "def mine(output):\n    return 1\n")
    refusal = run(*SCORE.split(), "-m", "custom:file=mine.py", "--statistics", "mine.py", status=2)
    assert "is also an input" in refusal.stderr
    assert Path("mine.py").read_text() == source


def test_an_output_never_replaces_the_file_behind_standard_input():
    before = Path("fluent.txt").read_bytes()
    with open("fluent.txt", "rb") as outputs:
        ended = command("score - -r reference.txt --statistics fluent.txt", stdin=outputs)
    assert b"is also an input" in ended.stderr
    assert Path("fluent.txt").read_bytes() == before


@pytest.mark.parametrize("line", ["--help", SCORE])
def test_a_plain_command_loads_no_heavy_library(line, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    ended = command(line)
    loaded = {entry.rpartition("|")[2].strip() for entry in ended.stderr.decode().splitlines()}
    assert (ended.returncode, "click" in loaded) == (0, True)
    assert not loaded & {"polars", "scipy", "matplotlib", "fastapi", "torch"}


@pytest.mark.filterwarnings("ignore::textgauge.InputWarning")
def test_the_api_does_not_overwrite_its_inputs_either():
    outputs, judged = ["fluent.txt", "literal.txt", "careless.txt"], {"human": "human.csv"}
    scored = textgauge.score_files(outputs, reference_files="reference.txt", keep_texts=True, segments=True)
    textgauge.import_judgments("team.db", files="judged.etdb.xml")
    packed = "package/newstest2016-deen-ref.en"
    writers = {
        "fluent.txt": lambda file: textgauge.write_compare_page(textgauge.compare_systems(scored), file=file),
        "scores.tsv": lambda file: textgauge.write_meta_page(textgauge.correlate(file, **judged), file=file),
        "human.csv": lambda file: textgauge.tune(
            outputs, reference_files="reference.txt", **judged, file=file
        ),
        "team.db": lambda file: textgauge.export_judgments(file, file=file),
        packed: lambda file: textgauge.score_package("package", output="out", statistics=file),
        "sample.source.de-en": lambda file: textgauge.locate_judgments(
            "package", human="sample.human.de-en", file=file
        ),
    }
    for file, write in writers.items():
        before = Path(file).read_bytes()
        with pytest.raises(textgauge.InputError, match="would be lost"):
            write(file)
        assert Path(file).read_bytes() == before, file


@pytest.mark.filterwarnings("ignore::textgauge.InputWarning")
def test_a_page_replaces_a_page_of_any_name():
    correlations = textgauge.correlate("scores.tsv", human="human.csv")
    Path("page").write_text("<!doctype html>earlier")
    textgauge.write_meta_page(correlations, file="page")
    assert "close" in Path("page").read_text("utf-8")
