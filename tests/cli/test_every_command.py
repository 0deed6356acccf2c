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

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals and links"),
]
COMMANDS = dict(commands())


def contents(folder):
    """Each file's bytes, None for a folder, and for a database that is not empty its tables' sizes."""
    entries = {}
    for path in sorted(folder.rglob("*")):
        name = str(path.relative_to(folder))
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
                sizes = [
                    database.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in tables
                ]
            if any(sizes):
                entries[name] = sizes
        elif not name.endswith(SQLITE_LOG_SUFFIXES):
            entries[name] = path.read_bytes() if path.is_file() else None
    return entries


@dataclass
class Step:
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
def steps(tmp_path_factory):
    folder, recorded, opened, real = tmp_path_factory.mktemp("tour"), [], set(), io.open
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
        before = recorded[-1].after if recorded else contents(start)
        recorded.append(Step(line, start, before, contents(folder), set(opened)))
    return recorded


@pytest.fixture
def writers(steps):
    return [step for step in steps if step.written]


@pytest.fixture
def suffer(tmp_path):
    """Runs each step in a process and folder of its own. Gives (step, folder, status, stderr) for each."""

    def suffer(steps, *mishaps, extra=lambda step: []):
        runs = []
        for number, (step, mishap) in enumerate(zip(steps, cycle(mishaps))):
            (tmp_path / f"{number}/passing").mkdir(parents=True)
            folder = shutil.copytree(step.start, tmp_path / f"{number}/work")
            runs.append({"folder": str(folder), "line": step.line + extra(step), "mishap": mishap})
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
        ends = zip(steps, runs, json.loads(ended.stdout), strict=True)
        return [(step, Path(run["folder"]), end["status"], end["stderr"]) for step, run, end in ends]

    return suffer


def assert_no_trace(step, folder, *, leftovers=False):
    """No file has changed. A database has all of the command's work or none."""
    now = contents(folder)
    if leftovers:
        now = {name: content for name, content in now.items() if not any(map(is_temporary, Path(name).parts))}
        now = {name: content for name, content in now.items() if content is not None or name in step.before}
    else:
        passing = (folder.parent / "passing").rglob("*")
        assert [p for p in passing if is_temporary(p.name) or p.name.startswith("textgauge-")] == [], str(
            step
        )
    for name in {*now, *step.before}:
        allowed = [
            state.get(name, "absent") for state in (step.before, step.after)[: 1 + name.endswith(".db")]
        ]
        assert now.get(name, "absent") in allowed, f"{step}: {name}"


def test_the_tour_has_every_command():
    leaves = {path for path, command in COMMANDS.items() if not hasattr(command, "commands")}
    assert leaves - set(map(words_of, TOUR)) == {("serve",), ("bench", "fetch")}


def test_a_command_writes_only_where_it_has_declared(writers):
    for step in writers:
        if step.inputs:
            declared = [*step.outputs("files"), *step.outputs("folders")]
            stray = [name for name in step.written if not any(map(Path(name).is_relative_to, declared))]
            assert stray == [], f"{step} needs @Writes"


def test_a_command_can_be_repeated_over_its_own_outputs(writers, run, tmp_path, monkeypatch):
    """The guard must not take an earlier result for an input. Some outputs are never replaced unasked."""
    for number, step in enumerate(writers):
        monkeypatch.chdir(shutil.copytree(step.start, tmp_path / str(number)))
        run(*step.line)
        again = CliRunner().invoke(cli, step.line, catch_exceptions=False)
        assert "also an input" not in again.stderr, str(step)


def test_no_output_file_replaces_an_input_by_any_spelling(writers, run, tmp_path, monkeypatch):
    tried = set()
    for number, step in enumerate(writers):
        folder = shutil.copytree(step.start, tmp_path / str(number))
        monkeypatch.chdir(folder)
        for output in step.outputs("files"):
            for name in step.inputs:
                for link in (os.symlink, os.link, None):
                    if link:
                        link(name, output)
                    spelled = output if link else f"../{number}/./{name}"
                    refusal = run(*(spelled if word == output else word for word in step.line), status=2)
                    assert "is also an input" in refusal.stderr, f"{step}: {name}"
                    Path(output).unlink(missing_ok=True)
                    tried.add(name)
        assert contents(folder) == step.before, str(step)
    assert {"documents.tsv", "team.db", "package/newstest2016.fluent.de-en"} <= tried


def test_no_file_of_an_output_folder_replaces_an_input(writers, run, tmp_path, monkeypatch):
    cases = [(step, name) for step in writers if step.outputs("folders") for name in step.inputs[:1]]
    assert len(cases) >= 4
    for number, (step, name) in enumerate(cases):
        (output,) = step.outputs("folders")
        for place in [file for file in step.written if Path(file).is_relative_to(output)][:5]:
            folder = shutil.copytree(step.start, tmp_path / f"{number}-{place.replace('/', '-')}")
            monkeypatch.chdir(folder)
            Path(place).parent.mkdir(parents=True)
            Path(name).rename(place)
            Path(name).symlink_to(folder / place)
            before = contents(folder)
            run(*step.line, status=2)
            assert contents(folder) == before, f"{step}: {place}"


def test_two_outputs_cannot_have_one_name(writers, run, tmp_path, monkeypatch):
    cases = [(step, file) for step in writers for file in step.outputs("files") if len(step.written) > 1]
    assert cases
    for number, (step, output) in enumerate(cases):
        folder = shutil.copytree(step.start, tmp_path / str(number))
        monkeypatch.chdir(folder)
        for other in set(step.written) - {output}:
            run(*(f"./{other}" if word == output else word for word in step.line), status=2)
        assert contents(folder) == step.before, str(step)


def test_ctrl_c_is_quiet_and_leaves_no_trace(steps, suffer):
    for step, folder, status, stderr in suffer(steps, "SIGINT"):
        if words_of(step.line) == ("db", "import"):  # The signal comes after its commit, so it finishes.
            assert (status, contents(folder)) == (0, step.after), f"{step}: {stderr}"
            continue
        assert status == -signal.SIGINT, f"{step}: {stderr}"
        assert not any(word in stderr for word in ("Traceback", "Abort", "error:")), str(step)
        assert not list(folder.glob("*.db-*")), str(step)
        assert_no_trace(step, folder)


def test_so_is_kill_even_if_its_signal_comes_twice(writers, suffer):
    for step, folder, status, stderr in suffer(writers, "two signals"):
        assert (status, stderr) == (-signal.SIGTERM, ""), str(step)
        assert_no_trace(step, folder)


def test_a_full_disk_is_reported_and_leaves_no_trace(writers, suffer):
    need_room = [step for step in writers if any(step.after[name] for name in step.written)]
    for step, folder, status, stderr in suffer(need_room, "full disk"):
        assert status == 2, f"{step}: {stderr}"
        assert "File too large" in stderr, str(step)
        assert ".part" not in stderr, str(step)
        assert_no_trace(step, folder)


def test_a_killed_command_leaves_at_most_a_temporary_folder_and_can_be_repeated(
    writers, suffer, run, monkeypatch
):
    for step, folder, status, _ in suffer(writers, "SIGKILL"):
        assert status == -signal.SIGKILL, str(step)
        assert_no_trace(step, folder, leftovers=True)
        monkeypatch.chdir(folder)
        run(*step.line)
        assert set(step.written) <= set(contents(folder)), str(step)


def test_a_closed_pipe_is_quiet_in_every_format_and_loses_no_work(steps, suffer):
    formats = cycle(get_args(Format))

    def in_some_format(step):
        return (
            ["--format", next(formats)]
            if any(option.name == "format" for option in step.command.params)
            else []
        )

    scoring = next(step for step in steps if step.line[0] == "score")
    ends = suffer([scoring] * len(get_args(Format)) + steps, "closed stdout", extra=in_some_format)
    for step, folder, status, stderr in ends:
        assert status in (0, -signal.SIGPIPE), f"{step}: {stderr}"  # Some print nothing.
        assert not any(word in stderr for word in ("Traceback", "Broken", "Abort", "error:")), str(step)
        assert set(contents(folder)) == set(step.after), str(step)
    assert [status for _, _, status, _ in ends[:5]] == [-signal.SIGPIPE] * 5


def test_closed_standard_error_loses_no_work(steps, suffer):
    for step, folder, status, _ in suffer(steps, "closed stderr"):
        assert status == 0, str(step)
        assert set(contents(folder)) == set(step.after), str(step)
