"""Output files and folders that appear whole or not at all."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from textgauge.core.errors import InputError
from textgauge.io.overwriting import also_an_input, note_output, same_file, was_read
from textgauge.io.signals import raise_if_stopped, removed_if_stopped, uninterrupted
from textgauge.io.special_files import is_stream, pour

LOGS = ("-wal", "-shm", "-journal")  # what SQLite keeps beside a database
_DRAFT = re.compile(r"\..*\.(?P<host>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{6}\.part", re.DOTALL)
_destinations: dict[Path, Path] = {}  # of the folders that are being drafted


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with whole_path(path) as draft, draft.open("wb") as file:
        yield file


@contextmanager
def whole_path(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """Likewise, for a writer that opens the file itself.

    A link stays, and so do a file's owner and permissions. A pipe or a device gets the finished bytes.
    A `private` file can be read by its owner alone, whatever it replaces.
    """
    refuse_unwritable(path)
    note_output(path)
    try:
        with _for_stream(path) if is_stream(path) else _for_file(path, private) as draft:
            yield draft
            raise_if_stopped()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{error.strerror}. Name a file that can be written.", file=str(destination_of(Path(path)))
        ) from None


@contextmanager
def _for_file(path: str | os.PathLike[str], private: bool) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    draft = _draft_in(target.parent, target.name)
    with _passing(draft):
        if private or target.exists():
            draft.touch(0o600)  # The file that it replaces may be private.
        yield draft
        _move(draft, target, private=private)


@contextmanager
def _for_stream(path: str | os.PathLike[str]) -> Iterator[Path]:
    with scratch_folder() as folder:
        yield folder / "output"
        pour(folder / "output", path)


@contextmanager
def whole_folder(
    path: str | os.PathLike[str], make_room: Callable[[], None] = lambda: None
) -> Iterator[Path]:
    """An empty folder, whose files go to `path` together, and only if the block ends without an error.

    They join what is there, after `make_room`. That folder itself stays: it may be a working directory.
    """
    refuse_non_folder(path)
    target = Path(os.path.realpath(path))
    home = target if target.is_dir() else target.parent
    for place in {home, target.parent}:
        remove_abandoned(place)
    draft = _draft_in(home, target.name)
    _destinations[draft] = Path(path)
    try:
        with _passing(draft):
            draft.mkdir()
            yield draft
            with uninterrupted():
                make_room()
                for source, place in list(_moves(draft, target)):
                    _move(source, place)
    except OSError as error:
        if error.errno is None:  # not the system's
            raise
        raise InputError(
            f"{error.strerror}. Name a folder that can be written, on a disk with room.", file=str(path)
        ) from None
    finally:
        del _destinations[draft]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that not even an abrupt stop leaves behind."""
    from tempfile import TemporaryDirectory

    with ExitStack() as stack:
        with uninterrupted():
            folder = TemporaryDirectory(prefix="textgauge-", ignore_cleanup_errors=True)
            stack.enter_context(removed_if_stopped(Path(folder.name)))
            stack.enter_context(folder)
        yield Path(folder.name)


def destination_of(path: Path) -> Path:
    """What users are to be told of a file in the draft of a folder."""
    for draft, folder in list(_destinations.items()):
        if path.is_relative_to(draft):
            return folder / path.relative_to(draft)
    return path


def is_draft(name: str) -> bool:
    return _DRAFT.fullmatch(name) is not None


def refuse_overwriting(output: str | os.PathLike[str], *inputs: str | os.PathLike[str] | None) -> None:
    """In a command, all that it has read so far counts as an input too."""
    if was_read(output) or any(same_file(output, path) for path in inputs if path):
        raise also_an_input(output)
    _refuse_database(output)


def refuse_unwritable(output: str | os.PathLike[str]) -> None:
    """A draft could take the place of a read-only file, but that is how users protect one."""
    _refuse_database(output)
    if not is_stream(output):
        _refuse_non_file(output)
        if os.path.exists(output) and not os.access(output, os.W_OK):
            raise InputError("this file is read-only. Name a file that can be written.", file=str(output))


def _refuse_non_file(output: str | os.PathLike[str]) -> None:
    if not Path(output).name or (os.path.exists(output) and not os.path.isfile(output)):
        kind = "a folder" if Path(output).is_dir() else "not a plain file"
        raise InputError(f"this is {kind}. Name a file that can be written.", file=str(Path(output)))


def refuse_non_folder(folder: str | os.PathLike[str], *, kind: str = "folder") -> None:
    """Tells before the work that nothing can be written in this folder, which need not exist yet."""
    nearest = next((path for path in (Path(folder), *Path(folder).parents) if os.path.exists(path)), Path())
    if not nearest.is_dir():
        raise InputError(
            f"this is a file, not a folder. Name a {kind} that can be written.", file=str(nearest)
        )
    if not os.access(nearest, os.W_OK):
        raise InputError(f"this folder is read-only. Name a {kind} that can be written.", file=str(nearest))


def _refuse_database(output: str | os.PathLike[str]) -> None:
    """A SQLite file's logs belong to it, even while they do not exist."""
    name = os.path.realpath(output)
    for path in {name, *(name.removesuffix(log) for log in LOGS)}:
        if os.path.isfile(path):
            from textgauge.store.connection import is_sqlite

            if is_sqlite(path):
                raise InputError(
                    "this is a database's file, and would be lost. Name another.", file=str(output)
                )


def _draft_in(folder: Path, name: str) -> Path:
    return folder / f".{name[:40]}.{_host()}-{os.getpid()}-{os.urandom(3).hex()}.part"


@contextmanager
def _passing(draft: Path) -> Iterator[None]:
    """What is left of the draft after the block goes, and so do new folders that stayed empty."""
    with ExitStack() as stack:
        for new in reversed([path for path in draft.parents if not os.path.lexists(path)]):
            stack.enter_context(removed_if_stopped(new, if_empty=True))
            stack.callback(_remove_if_empty, new)
        stack.enter_context(removed_if_stopped(draft))
        stack.callback(_remove, draft)
        draft.parent.mkdir(parents=True, exist_ok=True)
        yield


def _moves(source: Path, place: Path) -> Iterator[tuple[Path, Path]]:
    """As few as can be, and none that would lose what it must not."""
    if source.is_dir() and place.exists():
        refuse_non_folder(place)
        for entry in sorted(source.iterdir()):
            yield from _moves(entry, place / entry.name)
    else:
        _refuse_non_file(place)
        refuse_overwriting(place)
        refuse_unwritable(place)
        target = Path(os.path.realpath(place))
        refuse_non_folder(target.parent)
        yield source, target


def _move(source: Path, place: Path, *, private: bool = False) -> None:
    if not private:
        _inherit(place, source)
    try:
        source.replace(place)
    except OSError as error:
        if error.errno == errno.EXDEV:  # A link or a mount in the folder leads to another file system.
            with _passing(near := _draft_in(place.parent, place.name)):
                shutil.move(source, near)
                _inherit(place, near)
                near.replace(place)
        elif error.errno == errno.EBUSY:  # The file itself is mounted, as into a container.
            with uninterrupted():
                if private:
                    shutil.copymode(source, place)
                shutil.copyfile(source, place)
        else:
            raise


def _inherit(earlier: Path, heir: Path) -> None:
    """As much of the permissions, the group and the owner as we may pass on."""
    with suppress(OSError):
        shutil.copymode(earlier, heir)
        if sys.platform != "win32":
            found = earlier.stat()
            os.chown(heir, -1, found.st_gid)
            os.chown(heir, found.st_uid, -1)


def _remove(draft: Path) -> None:
    if os.path.isdir(draft):
        shutil.rmtree(draft, ignore_errors=True)
    elif os.path.lexists(draft):
        draft.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def remove_abandoned(folder: Path) -> None:
    """Removes the drafts of this machine's processes that were killed outright."""
    if sys.platform == "win32":  # There, `os.kill` cannot merely ask.
        return
    with suppress(OSError):
        for name in os.listdir(folder):
            if (parts := _DRAFT.fullmatch(name)) and parts["host"] == _host():
                try:
                    os.kill(int(parts["process"]), 0)
                except ProcessLookupError:
                    _remove(folder / name)
                except PermissionError:  # another user's process
                    continue


def _host() -> str:
    name = os.environ.get("COMPUTERNAME", "") if sys.platform == "win32" else os.uname().nodename
    return f"{crc32(os.fsencode(name)):08x}"
