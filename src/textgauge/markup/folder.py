"""The output folder. A marker lists the files that we wrote, and only those are ever deleted."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textgauge.formats.writing import whole_file
from textgauge.model.errors import InputError, listing, plural

MARKER = ".textgauge-markup"
_LITTER = (".DS_Store", "Thumbs.db")  # left by looking at a folder


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as file:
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
def output_folder(outdir: Path, *, datadir: Path, replace: bool, entries: Iterable[str]) -> Iterator[None]:
    """An emptied folder. What is at or below `entries` when the block ends is recorded as ours."""
    entries = set(entries)
    for inside, what in ((Path.cwd().resolve(), "working directory"), (datadir.resolve(), "data")):
        if inside.is_relative_to(outdir.resolve()):
            raise InputError(f"this output folder holds the {what}. Name another with -o.", file=str(outdir))
    if os.path.lexists(outdir) and not outdir.is_dir():
        raise InputError("this is not a folder. Name another with -o.", file=str(outdir))
    try:
        _empty(outdir, replace, entries)
    except OSError as error:
        raise InputError(f"{error.strerror}. Name another folder with -o.", file=error.filename) from None
    write_text(outdir / MARKER, "[]")
    try:
        yield
    finally:
        ours = [name for name in _files(outdir) if name.partition("/")[0] in entries]
        write_text(outdir / MARKER, json.dumps(ours, indent=0))


def _empty(outdir: Path, replace: bool, entries: set[str]) -> None:
    files = _files(outdir)
    try:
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
    for name in files:
        (outdir / name).unlink()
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
        below[:] = [name for name in below if not (folder / name / MARKER).exists()]
        names = (name for name in (*files, *links) if name not in (MARKER, *_LITTER))
        found += [(folder / name).relative_to(outdir).as_posix() for name in names]
    return sorted(found)
