"""What all commands promise about signals, pipes, outputs and inputs, tried on each line of the tour."""

import builtins
import io
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import get_args

import pytest
from click.testing import CliRunner
from tour import TOUR, commands, lay_out, words_of

from textgauge.cli import cli
from textgauge.cli.destinations import Writes
from textgauge.io.output import SQLITE_LOG_SUFFIXES, is_temporary
from textgauge.report.report import Format

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals and links")
COMMANDS = dict(commands())


def contents(folder):
    """Each file's bytes, None for a folder, and for a database that is not empty its tables' sizes."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = str(path.relative_to(folder))
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
                sizes = [database.execute(f'SELECT count(*) FROM "{own}"').fetchone()[0] for (own,) in tables]
            if any(sizes):
                found[name] = sizes
        elif not name.endswith(SQLITE_LOG_SUFFIXES):
            found[name] = path.read_bytes() if path.is_file() else None
    return found


@dataclass
class Stop:
    """A line of the tour, and what it does when nothing goes wrong."""

    line: list
    start: Path  # a copy of the folder as the line found it
    before: dict
    after: dict
    opened: set

    def __str__(self):
        return " ".join(self.line)

    @property
    def command(self):
        return COMMANDS[words_of(self.line)]

    @property
    def changed(self):
        return [name for name in self.after if self.after[name] != self.before.get(name, "absent")]

    @property
    def written(self):
        return [name for name in self.changed if isinstance(self.after[name], bytes)]

    @property
    def inputs(self):
        return sorted(name for name in {*self.line, *self.opened} if self.before.get(name))

    def outputs(self, kind):
        declared = getattr(self.command.callback, "writes", Writes())
        if not (names := getattr(declared, kind)):
            return []
        values = self.command.make_context("", self.line[len(words_of(self.line)) :]).params
        return [str(values[name]) for name in names if values[name]]


@pytest.fixture(scope="module")
def stops(tmp_path_factory):
    folder, found, opened, real = tmp_path_factory.mktemp("tour"), [], set(), io.open
    lay_out(folder)

    def opening(file, *rest, **options):
        if not isinstance(file, int):
            opened.add(os.path.relpath(file))
        return real(file, *rest, **options)

    for line in TOUR:
        start = shutil.copytree(folder, tmp_path_factory.mktemp("start"), dirs_exist_ok=True)
        opened.clear()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setattr(io, "open", opening)
            patch.setattr(builtins, "open", opening)
            result = CliRunner().invoke(cli, line, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        before = found[-1].after if found else contents(start)
        found.append(Stop(line, start, before, contents(folder), set(opened)))
    return found


@pytest.fixture
def writers(stops):
    return [stop for stop in stops if stop.written]


@pytest.fixture
def suffer(tmp_path):
    """Runs each stop in a process and folder of its own. Gives (stop, folder, status, stderr) for each."""

    def suffer(stops, *mishaps, extra=lambda stop: []):
        runs = []
        for number, (stop, mishap) in enumerate(zip(stops, cycle(mishaps))):
            (tmp_path / f"{number}/passing").mkdir(parents=True)
            folder = shutil.copytree(stop.start, tmp_path / f"{number}/work")
            runs.append({"folder": str(folder), "line": stop.line + extra(stop), "mishap": mishap})
        slow = ("textgauge.", "matplotlib.", "scipy.stats")
        modules = [name for name in sys.modules if name.startswith(slow) and "neural" not in name]
        ended = subprocess.run(
            [sys.executable, Path(__file__).with_name("mishaps.py")],
            input=json.dumps({"modules": modules, "runs": runs}),
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,  # Python would go on taking a stream that began as a file for one.
            text=True,
            check=False,
        )
        assert ended.returncode == 0, ended.stderr
        ends = zip(stops, runs, json.loads(ended.stdout), strict=True)
        return [(stop, Path(run["folder"]), end["status"], end["stderr"]) for stop, run, end in ends]

    return suffer


def assert_no_trace(stop, folder, *, drafts=False):
    """No file has changed. A database has all of the command's work or none."""
    now = contents(folder)
    if drafts:
        now = {name: own for name, own in now.items() if not any(map(is_temporary, Path(name).parts))}
        now = {name: own for name, own in now.items() if own is not None or name in stop.before}
    else:
        passing = (folder.parent / "passing").rglob("*")
        assert [p for p in passing if is_temporary(p.name) or p.name.startswith("textgauge-")] == [], str(
            stop
        )
    for name in {*now, *stop.before}:
        allowed = [own.get(name, "absent") for own in (stop.before, stop.after)[: 1 + name.endswith(".db")]]
        assert now.get(name, "absent") in allowed, f"{stop}: {name}"


def test_the_tour_has_every_command():
    leaves = {path for path, command in COMMANDS.items() if not hasattr(command, "commands")}
    assert leaves - set(map(words_of, TOUR)) == {("serve",), ("bench", "fetch")}


def test_a_command_writes_only_where_it_has_declared(writers):
    for stop in writers:
        if stop.inputs:
            declared = [*stop.outputs("files"), *stop.outputs("folders")]
            stray = [name for name in stop.written if not any(map(Path(name).is_relative_to, declared))]
            assert stray == [], f"{stop} needs @Writes"


def test_a_command_can_be_repeated_over_its_own_outputs(writers, run, tmp_path, monkeypatch):
    """The guard must not take an earlier result for an input. Some outputs are never replaced unasked."""
    for number, stop in enumerate(writers):
        monkeypatch.chdir(shutil.copytree(stop.start, tmp_path / str(number)))
        run(*stop.line)
        again = CliRunner().invoke(cli, stop.line, catch_exceptions=False)
        assert "also an input" not in again.stderr, str(stop)


def test_no_output_file_replaces_an_input_by_any_spelling(writers, run, tmp_path, monkeypatch):
    tried = set()
    for number, stop in enumerate(writers):
        folder = shutil.copytree(stop.start, tmp_path / str(number))
        monkeypatch.chdir(folder)
        for output in stop.outputs("files"):
            for name in stop.inputs:
                for link in (os.symlink, os.link, None):
                    if link:
                        link(name, output)
                    spelled = output if link else f"../{number}/./{name}"
                    refusal = run(*(spelled if word == output else word for word in stop.line), status=2)
                    assert "is also an input" in refusal.stderr, f"{stop}: {name}"
                    Path(output).unlink(missing_ok=True)
                    tried.add(name)
        assert contents(folder) == stop.before, str(stop)
    assert {"documents.tsv", "team.db", "package/newstest2016.fluent.de-en"} <= tried


def test_no_file_of_an_output_folder_replaces_an_input(writers, run, tmp_path, monkeypatch):
    cases = [(stop, name) for stop in writers if stop.outputs("folders") for name in stop.inputs[:1]]
    assert len(cases) >= 4
    for number, (stop, name) in enumerate(cases):
        (output,) = stop.outputs("folders")
        for place in [own for own in stop.written if Path(own).is_relative_to(output)][:5]:
            folder = shutil.copytree(stop.start, tmp_path / f"{number}-{place.replace('/', '-')}")
            monkeypatch.chdir(folder)
            Path(place).parent.mkdir(parents=True)
            Path(name).rename(place)
            Path(name).symlink_to(folder / place)
            before = contents(folder)
            run(*stop.line, status=2)
            assert contents(folder) == before, f"{stop}: {place}"


def test_two_outputs_cannot_have_one_name(writers, run, tmp_path, monkeypatch):
    cases = [(stop, own) for stop in writers for own in stop.outputs("files") if len(stop.written) > 1]
    assert cases
    for number, (stop, output) in enumerate(cases):
        folder = shutil.copytree(stop.start, tmp_path / str(number))
        monkeypatch.chdir(folder)
        for other in set(stop.written) - {output}:
            run(*(f"./{other}" if word == output else word for word in stop.line), status=2)
        assert contents(folder) == stop.before, str(stop)


def test_ctrl_c_is_quiet_and_leaves_no_trace(stops, suffer):
    for stop, folder, status, stderr in suffer(stops, "SIGINT"):
        if words_of(stop.line) == ("db", "import"):  # The signal comes after its commit, so it finishes.
            assert (status, contents(folder)) == (0, stop.after), f"{stop}: {stderr}"
            continue
        assert status == -signal.SIGINT, f"{stop}: {stderr}"
        assert not any(word in stderr for word in ("Traceback", "Abort", "error:")), str(stop)
        assert not list(folder.glob("*.db-*")), str(stop)
        assert_no_trace(stop, folder)


def test_so_does_kill(writers, suffer):
    for stop, folder, status, stderr in suffer(writers, "SIGTERM"):
        assert (status, stderr) == (-signal.SIGTERM, ""), str(stop)
        assert_no_trace(stop, folder)


def test_ctrl_c_ends_a_call_that_never_returns(stops, suffer):
    for stop, folder, status, stderr in suffer([own for own in stops if own.changed], "stuck"):
        assert (status, stderr) == (-signal.SIGINT, ""), str(stop)
        assert_no_trace(stop, folder)


def test_a_full_disk_is_reported_and_leaves_no_trace(writers, suffer):
    need_room = [stop for stop in writers if any(stop.after[name] for name in stop.written)]
    for stop, folder, status, stderr in suffer(need_room, "full disk"):
        assert status == 2, f"{stop}: {stderr}"
        assert "File too large" in stderr, str(stop)
        assert ".part" not in stderr, str(stop)
        assert_no_trace(stop, folder)


def test_a_killed_command_leaves_at_most_a_draft_and_can_be_repeated(writers, suffer, run, monkeypatch):
    for stop, folder, status, _ in suffer(writers, "SIGKILL"):
        assert status == -signal.SIGKILL, str(stop)
        assert_no_trace(stop, folder, drafts=True)
        monkeypatch.chdir(folder)
        run(*stop.line)
        assert set(stop.written) <= set(contents(folder)), str(stop)


def test_a_closed_pipe_is_quiet_in_every_format_and_loses_no_work(stops, suffer):
    formats = cycle(get_args(Format))

    def in_some_format(stop):
        return ["--format", next(formats)] if any(own.name == "format" for own in stop.command.params) else []

    scoring = next(stop for stop in stops if stop.line[0] == "score")
    ends = suffer([scoring] * len(get_args(Format)) + stops, "closed stdout", extra=in_some_format)
    for stop, folder, status, stderr in ends:
        assert status in (0, -signal.SIGPIPE), f"{stop}: {stderr}"  # Some print nothing.
        assert not any(word in stderr for word in ("Traceback", "Broken", "Abort", "error:")), str(stop)
        assert set(contents(folder)) == set(stop.after), str(stop)
    assert [status for _, _, status, _ in ends[:5]] == [-signal.SIGPIPE] * 5


def test_closed_standard_error_loses_no_work(stops, suffer):
    for stop, folder, status, _ in suffer(stops, "closed stderr"):
        assert status == 0, str(stop)
        assert set(contents(folder)) == set(stop.after), str(stop)
