"""Outputs of every kind that users name: links, pipes, devices, protected files and other file systems."""

import csv
import errno
import os
import sqlite3
import stat
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from textgauge import InputError
from textgauge.io.output import atomic_folder, atomic_write, check_not_input, csv_lines, unescape_formula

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
        with atomic_folder("out") as temp:
            put(temp / "first")
            put(temp / "kept")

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
        with atomic_folder("out") as temp:
            put(temp / "file")
            put(temp / "folder/inner/other")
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


def test_a_new_file_or_folder_has_the_usual_permissions():
    Path("usual").mkdir()
    Path("usual/file").touch()
    with atomic_folder("new") as temp:
        put(temp / "file")
    for name in ("", "file"):
        assert Path("new", name).stat().st_mode == Path("usual", name).stat().st_mode


def test_a_folder_gets_no_file_if_one_would_replace_an_input():
    put("out/data")
    Path("link").symlink_to("out/data")

    def write_both():
        with atomic_folder("out", inputs=["link"]) as temp:
            put(temp / "another")
            put(temp / "data", b"newer")

    with pytest.raises(InputError, match="data: this is also an input"):
        write_both()
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == {"data": b"new"}


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm", "-journal"])
def test_no_file_of_a_database_is_written(suffix):
    with closing(sqlite3.connect("team #1?.db")) as database:
        database.execute("CREATE TABLE notes (text)")
    for write in (put, check_not_input):
        with pytest.raises(InputError, match="a database's file"):
            write(f"team #1?.db{suffix}")


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_every_text_survives_csv_and_none_is_a_formula(delimiter):
    texts = ["=1+1", "'=1+1", "-", "@a", "\tb", "'tis", "a,b", 'a "b"', "a\rb", "a\nb", ""]
    (cells,) = csv.reader(csv_lines([texts], delimiter=delimiter), delimiter=delimiter)
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in cells)
    assert list(map(unescape_formula, cells)) == texts


def test_csv_has_unrounded_numbers_and_for_excel_one_byte_order_mark():
    rows = [["a", "b", "c"], [-1 / 3, None, float("nan")], [True, False, -2]]
    lines = ["a,b,c", f"{-1 / 3!r},,", "true,false,-2", ""]
    assert "".join(csv_lines(rows, delimiter=",")) == "\n".join(lines)
    assert "".join(csv_lines(rows, delimiter=",", excel=True)) == "\ufeff" + "\r\n".join(lines)
