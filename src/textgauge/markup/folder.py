"""The output folder. A marker lists the files that we wrote, and only those are ever deleted."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textgauge.core.errors import InputError, listing, plural
from textgauge.io.output import (
    atomic_folder,
    atomic_write,
    check_writable,
    check_writable_folder,
    is_temporary,
)
from textgauge.io.overwriting import also_an_input, not_as_input, was_read

MARKER = ".textgauge-markup"
_LITTER = (".DS_Store", "Thumbs.db")  # left by looking at a folder


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def file_name(label: str) -> str:
    """An engine's or a metric's label, which may hold an address, as part of a file's name."""
    name = re.sub(r"[^\w.+=-]|^\.", "_", label)
    if name == label and len(name) <= 60:
        return name
    return f"{name[:50]}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:6]}"


def require_distinct(labels: Iterable[str], kind: str, taken: Iterable[str] = ()) -> None:
    """Some file systems ignore case."""
    seen = set(taken)
    for label in labels:
        if (name := file_name(label).lower()) in seen:
            raise InputError(
                f"the name '{label}' is taken, so this {kind}'s files would overwrite others. Label it with "
                "name=, or rename its file."
            )
        seen.add(name)


@contextmanager
def output_folder(outdir: Path, *, datadir: Path, replace: bool, entries: Iterable[str]) -> Iterator[Path]:
    """A draft, which takes the place of an earlier run's files if the block ends without an error."""
    entries = set(entries)
    for inside, what in ((Path.cwd().resolve(), "working directory"), (datadir.resolve(), "data")):
        if inside.is_relative_to(outdir.resolve()):
            raise InputError(f"this output folder holds the {what}. Name another with -o.", file=str(outdir))
    if os.path.lexists(outdir) and not outdir.is_dir():
        raise InputError("this is not a folder. Name another with -o.", file=str(outdir))
    earlier = _earlier_run(outdir, replace, entries)
    # Found later, either would cost both the earlier run and this one.
    for folder in sorted({outdir, *((outdir / name).parent for name in earlier)}):
        check_writable_folder(folder)
    check_writable(outdir / MARKER)
    _refuse_inputs(outdir, earlier)
    # The marker's dot makes it land first, so even a kill leaves no file that it does not list.
    with atomic_folder(outdir, make_room=lambda: _delete(outdir, earlier)) as draft:
        yield draft
        write_text(draft / MARKER, json.dumps(_files(draft), indent=0))
        _refuse_inputs(outdir, earlier)  # An engine may have read one since.


def _refuse_inputs(outdir: Path, files: list[str]) -> None:
    for name in files:
        if was_read(outdir / name):
            raise also_an_input(outdir / name)


def _earlier_run(outdir: Path, replace: bool, entries: set[str]) -> list[str]:
    """The files to delete. Refuses a folder that holds any others."""
    files = _files(outdir)
    try:
        with not_as_input():
            ours = set(json.loads((outdir / MARKER).read_bytes()))
    except (OSError, ValueError, TypeError):
        ours = set()
    nested = (f"{entry}/{MARKER}" for entry in sorted(entries) if (outdir / entry / MARKER).exists())
    if foreign := [*(name for name in files if name not in ours), *nested]:
        raise InputError(
            f"this folder has {plural(len(foreign), 'file')} that no run recorded as its own "
            f"({listing(foreign, most=3)}), so it is never replaced. Name another with -o, or empty it "
            "yourself.",
            file=str(outdir),
        )
    if files and not replace:
        raise InputError(
            "this folder holds an earlier run. Add --replace, or name another with -o.", file=str(outdir)
        )
    return files


def _delete(outdir: Path, files: list[str]) -> None:
    for name in files:
        (outdir / name).unlink(missing_ok=True)
    for entry in {name.partition("/")[0] for name in files}:
        for folder, _, _ in os.walk(outdir / entry, topdown=False):
            with suppress(OSError):
                os.rmdir(folder)


def _files(outdir: Path) -> list[str]:
    """Links are not followed. A folder with its own marker, such as the self-test's, is another run's."""
    found = []
    for place, below, files in os.walk(outdir):
        folder = Path(place)
        links = [name for name in below if (folder / name).is_symlink()]
        below[:] = [name for name in below if not (is_temporary(name) or (folder / name / MARKER).exists())]
        names = (
            name for name in (*files, *links) if name not in (MARKER, *_LITTER) and not is_temporary(name)
        )
        found += [(folder / name).relative_to(outdir).as_posix() for name in names]
    return sorted(found)
