"""The output folder. A marker lists the files that we wrote, and only those are ever deleted."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, listing, plural
from textgauge.io.output import (
    atomic_folder,
    atomic_write,
    check_not_input,
    check_writable,
    check_writable_folder,
    is_temporary,
)

MARKER = ".textgauge-markup"
_FILE_MANAGERS_FILES = (".DS_Store", "Thumbs.db")  # left by looking at a folder


def write_text(path: Path, text: str) -> None:
    """Save a text as UTF-8, with any lone surrogate spelt out."""
    with atomic_write(path) as file:
        file.write(text.encode(errors="backslashreplace"))


def file_name(label: str) -> str:
    """Turn an engine's or a metric's label, which may hold an address, into part of a file's name."""
    name = re.sub(r"[^\w.+=-]|^\.", "_", label)
    if name == label and len(name) <= 60:
        return name
    return f"{name[:50]}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:6]}"


def require_distinct(labels: Iterable[str], kind: str, taken: Iterable[str] = ()) -> None:
    """Refuse labels whose files would clash, also where the file system ignores case."""
    seen = set(taken)
    for label in labels:
        if (name := file_name(label).lower()) in seen:
            raise InputError(
                f"the name '{label}' is taken, so this {kind}'s files would overwrite others. Label it with "
                "name=, or rename its file."
            )
        seen.add(name)


@contextmanager
def output_folder(
    outdir: Path, *, datadir: Path, replace: bool, entries: Iterable[str], inputs: Iterable[File | None]
) -> Iterator[Path]:
    """Yield a temporary folder, whose files replace an earlier run's if the block ends without an error.

    `entries` are the names that will be made in it, and `inputs` the files that must not be lost.
    """
    for inside, what in ((Path.cwd().resolve(), "working directory"), (datadir.resolve(), "data")):
        if inside.is_relative_to(outdir.resolve()):
            raise InputError(f"this output folder holds the {what}. Name another with -o.", file=str(outdir))
    if os.path.lexists(outdir) and not outdir.is_dir():
        raise InputError("this is not a folder. Name another with -o.", file=str(outdir))
    earlier = _earlier_run(outdir, replace, set(entries))
    # Found later, a folder that cannot be written would cost both the earlier run and this one.
    for folder in sorted({outdir, *((outdir / name).parent for name in earlier)}):
        check_writable_folder(folder)
    check_writable(outdir / MARKER)
    _refuse_inputs(outdir, earlier, inputs)
    # The marker's dot makes it land first, so even a kill leaves no file that it does not list.
    with atomic_folder(outdir, make_room=lambda: _delete(outdir, earlier)) as temp:
        yield temp
        write_text(temp / MARKER, json.dumps(_files(temp), indent=0))


def _refuse_inputs(outdir: Path, earlier: list[str], inputs: Iterable[File | None]) -> None:
    """Refuse to delete a file of the earlier run that this one reads, such as through a link."""
    by_real_path = {os.path.realpath(file): file for file in inputs if file}
    for name in earlier:
        if file := by_real_path.get(os.path.realpath(outdir / name)):
            check_not_input(outdir / name, file)


def _earlier_run(outdir: Path, replace: bool, entries: set[str]) -> list[str]:
    """Return the files of the run that is to be replaced. Refuse a folder that holds any others."""
    files = _files(outdir)
    try:
        recorded = set(json.loads((outdir / MARKER).read_bytes()))
    except (OSError, ValueError, TypeError):
        recorded = set()
    nested = (f"{entry}/{MARKER}" for entry in sorted(entries) if (outdir / entry / MARKER).exists())
    if foreign := [*(name for name in files if name not in recorded), *nested]:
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
    """List a run's files. Links are not followed, and a folder with its own marker is another run's."""
    paths = []
    for place, below, files in os.walk(outdir):
        folder = Path(place)
        links = [name for name in below if (folder / name).is_symlink()]
        below[:] = [name for name in below if not (is_temporary(name) or (folder / name / MARKER).exists())]
        for name in (*files, *links):
            if name not in (MARKER, *_FILE_MANAGERS_FILES) and not is_temporary(name):
                paths.append((folder / name).relative_to(outdir).as_posix())
    return sorted(paths)
