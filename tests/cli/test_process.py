"""Commands as a shell runs them: with streams for outputs, and with plug-ins that resist a stop."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from tour import lay_out

import textgauge

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and /dev")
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


@pytest.mark.skipif(sys.platform != "linux", reason="children are found in /proc")
def test_a_stop_ends_the_children_too():
    """The child holds the pipes, so the run returns only when it is gone."""
    Path("mine.py").write_text(
        "import signal, subprocess\n"
        "def mine(output):\n"
        "    subprocess.Popen(['sleep', '130'])\n"
        "    signal.raise_signal(signal.SIGTERM)\n"
    )
    assert command(f"{SCORE} -m custom:file=mine.py").returncode == -signal.SIGTERM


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
