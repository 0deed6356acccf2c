"""A real server on a full disk, or without the right to write its backups: it says so, and loses nothing."""

import errno
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from judges import begin, client, make_campaign, type_at
from playwright.sync_api import expect
from serving import program

from textgauge import Database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and namespaces")

OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")


def can_mount():
    command = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", Path(__file__).parent]
    return bool(shutil.which("unshare")) and subprocess.run(command, capture_output=True).returncode == 0


class Quota:
    """The server's files cannot grow. Any user can arrange that, root too is bound, and writes get EFBIG."""

    def __init__(self, serve, folder):
        self.server, self.folder = serve(), folder

    def fill(self, room):
        limits = (room, resource.RLIM_INFINITY)
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, limits)

    def free(self):
        self.fill(resource.RLIM_INFINITY)


class SmallDisk:
    """The database and the uploads are on a file system that only the server sees. Writes get ENOSPC."""

    def __init__(self, serve, folder):
        (disk := folder / "disk").mkdir()
        script = 'mount -t tmpfs -o size=128m none "$0" && cp team.db "$0" && TMPDIR="$0" exec "$@"'
        self.server = serve(disk / "team.db", launcher=[*OWN_MOUNTS, "sh", "-c", script, disk])
        self.folder = Path(f"/proc/{self.server.process.pid}/root{disk}")

    def fill(self, room):
        with (self.folder / "filler").open("ab") as filler:
            free = shutil.disk_usage(self.folder).free
            os.posix_fallocate(filler.fileno(), filler.tell(), free - room)
            if not room:
                with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
                    os.posix_fallocate(filler.fileno(), free, 10**5)

    def free(self):
        (self.folder / "filler").unlink()


@pytest.fixture
def member(write):
    return make_campaign(write, "da").judges[0]


@pytest.fixture(params=[Quota, SmallDisk] if sys.platform == "linux" and can_mount() else [Quota])
def disk(request, member, serve, tmp_path):
    return request.param(serve, tmp_path)


def stored(folder):
    """The scores that would be left if the server were killed now."""
    shutil.rmtree("left", ignore_errors=True)
    Path("left").mkdir()
    for name in ("team.db", "team.db-wal"):
        shutil.copyfile(folder / name, Path("left", name))
    with closing(sqlite3.connect("left/team.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with Database("left/team.db") as database:
        return sorted(judgment.value for judgment in database.judgments().values)


def save(server, member, score):
    with client(server, member) as judge:
        answer = {"task_id": judge.get("tasks/next").json()["task_id"], "revision": 1, "score": score}
        judge.post("answers", json=answer).raise_for_status()


def test_a_judge_is_told_of_an_unsaved_answer_which_is_saved_once_there_is_room(disk, member, new_page):
    begin(page := new_page(), disk.server, member)
    type_at(page, 1, "20\n")
    expect(page.locator("#saved")).to_have_text("✓ 1 saved")
    disk.fill(room=4096 if isinstance(disk, Quota) else 0)  # The quota binds the server's messages too.
    type_at(page, 2, "70\n")
    expect(page.locator("#saved")).to_contain_text("1 not saved")
    expect(page.locator("#trouble")).to_contain_text("Tell the campaign's owner")
    assert "full" in disk.server.log.read_text()
    assert stored(disk.folder) == [20]
    disk.free()
    expect(page.locator("#saved")).to_have_text("✓ 2 saved")
    assert stored(disk.folder) == [20, 70]


def test_an_import_or_a_backup_that_finds_no_room_changes_nothing(disk, member):
    def import_pairs(count):
        pairs = "".join(f"SOURCE Satz {number}\nTARGET 5 sentence {number}\n" for number in range(count))
        return disk.server.owner.post("imports", files={"files": ("new.txt", pairs.encode())})

    save(disk.server, member, 20)
    disk.fill(room=100_000)
    # In turn there is no room for the judgments, the upload's copy, the upload itself, and the backup.
    refusals = [import_pairs(count) for count in (2000, 5000, 50_000)]
    refusals.append(disk.server.owner.post("clear", data={"confirmed": "true"}))
    for refusal in refusals:
        assert refusal.is_error
        assert "disk" in refusal.json()["error"]
        assert "Nothing was changed" in refusal.json()["error"]
    assert stored(disk.folder) == [20]
    assert not list(disk.folder.glob("team.db.backups/*"))
    disk.free()
    import_pairs(2000).raise_for_status()
    assert stored(disk.folder) == [5] * 2000 + [20]


def test_nothing_is_deleted_while_the_backup_folder_cannot_be_written(serve, member, new_page, tmp_path):
    (folder := tmp_path / "team.db.backups").mkdir(0o500)
    # Permissions bind root only without this capability.
    limits = ["--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    server = serve(launcher=[program("setpriv"), *limits] if os.geteuid() == 0 else [])
    save(server, member, 20)
    (page := new_page()).goto(server.link)

    def clear():
        page.get_by_role("button", name="Clear").first.click()
        page.click("#question [value=yes]")

    clear()
    expect(page.get_by_role("alert")).to_contain_text("team.db.backups")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed")
    save(server, member, 70)
    assert stored(tmp_path) == [20, 70]
    folder.mkdir(exist_ok=True)
    folder.chmod(0o700)
    clear()
    expect(page.locator("main")).to_contain_text("The database is empty")
    (backup,) = folder.glob("*.db")
    with Database(backup) as database:
        assert database.counts().judgments == 2
