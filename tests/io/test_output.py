"""Outputs of every kind that users name: links, pipes, devices, protected files and other file systems."""

import errno
import os
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from textgauge import InputError
from textgauge.io.output import atomic_folder, atomic_write
from textgauge.io.signals import defer_interrupts

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and permissions")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(path, content=b"new"):
    with atomic_write(path) as file:
        file.write(content)


def fail_to_put(path):
    with suppress(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt


def test_a_link_and_the_permissions_stay_and_a_private_file_is_never_exposed():
    Path("real").write_bytes(b"old")
    Path("real").chmod(0o640)
    Path("link").symlink_to("real")
    with atomic_write("link") as file:
        assert stat.S_IMODE(Path(file.name).parent.stat().st_mode) == 0o700
        file.write(b"new")
    assert Path("link").is_symlink()
    assert (Path("real").read_bytes(), stat.S_IMODE(Path("real").stat().st_mode)) == (b"new", 0o640)


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_stays():
    Path("theirs").touch()
    os.chown("theirs", 1234, 5678)
    put("theirs")
    assert (Path("theirs").stat().st_uid, Path("theirs").stat().st_gid) == (1234, 5678)


def test_a_read_only_file_is_not_replaced(monkeypatch):
    Path("out").mkdir()
    Path("out/kept").write_bytes(b"old")
    Path("out/kept").chmod(0o444)
    monkeypatch.setattr(os, "access", lambda path, _: bool(os.stat(path).st_mode & 0o200))  # also for root

    def in_a_folder():
        with atomic_folder("out") as draft:
            put(draft / "first")
            put(draft / "kept")

    for writing in (lambda: put("out/kept"), in_a_folder):
        with pytest.raises(InputError, match="kept: this file is read-only"):
            writing()
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == {"kept": b"old"}


def test_a_named_pipe_gets_the_bytes_and_stays():
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as reader:
        got = reader.submit(Path("pipe").read_bytes)
        put("pipe", b"x" * 200_000)
    assert got.result() == b"x" * 200_000
    assert Path("pipe").is_fifo()
    assert os.listdir() == ["pipe"]


def test_an_open_file_goes_on_where_it_is_and_gets_all_or_nothing():
    Path("log").write_bytes(b"old ")
    with open("log", "ab") as log:
        fail_to_put(f"/dev/fd/{log.fileno()}")
        put(f"/dev/fd/{log.fileno()}")
        log.write(b" later")
    assert Path("log").read_bytes() == b"old new later"


def test_a_failure_removes_only_the_folders_that_it_made():
    Path("mine").mkdir()
    fail_to_put("absent/../mine/made/file")
    assert list(Path().rglob("*")) == [Path("mine")]


def test_a_folder_is_filled_through_its_links_to_another_file_system(tmp_path):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        (far := Path(name) / "file").write_bytes(b"old")
        Path("out").mkdir()
        Path("out/file").symlink_to(far)
        Path("out/folder").symlink_to(name)
        with atomic_folder("out") as draft:
            put(draft / "file")
            put(draft / "folder/inner/other")
        assert Path("out/file").is_symlink()
        assert (far.read_bytes(), Path(name, "inner/other").read_bytes()) == (b"new", b"new")
        assert sorted(os.listdir(name)) == ["file", "inner"]


def test_a_file_that_is_a_mount_point_is_filled_in_place(monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    Path("mounted").write_bytes(b"older")
    monkeypatch.setattr(os, "replace", busy)
    put("mounted")
    assert {name: Path(name).read_bytes() for name in os.listdir()} == {"mounted": b"new"}


def test_ctrl_c_waits_for_steps_that_belong_together_but_a_programs_handler_is_left_alone():
    steps = []

    def own(*_):
        steps.append("handled")

    def two_steps():
        with defer_interrupts():
            signal.raise_signal(signal.SIGINT)
            steps.append("second")

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            two_steps()
        signal.signal(signal.SIGINT, own)
        two_steps()
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert steps == ["second", "handled", "second"]


def test_the_api_leaves_signals_as_it_found_them():
    program = """
import signal, textgauge
before = [signal.getsignal(number) for number in signal.valid_signals()]
textgauge.run_markup(engines="dummy", outdir="out")
assert before == [signal.getsignal(number) for number in signal.valid_signals()]
assert signal.set_wakeup_fd(-1) == -1 and not signal.pthread_sigmask(signal.SIG_BLOCK, [])
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True)
