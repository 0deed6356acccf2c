"""Many small text files, in a folder or in a tar archive of it. Nothing is extracted to disk."""

import io
import tarfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.io.archive import MemberText, open_tar
from textgauge.io.compression import SUFFIXES
from textgauge.io.output import whole_file
from textgauge.io.text import MAX_WHOLE_LENGTH, TextFile


def tar_members(path: Path, *, below: str = "") -> dict[str, bytes]:
    """The regular files in a folder of the archive's top folder, by their paths from there."""
    kept, size = {}, 0
    with open_tar(str(path)) as members:
        for member in members:
            name = member.name.partition("/")[2]
            if member.content and name.startswith(below):
                if (size := size + member.size) > MAX_WHOLE_LENGTH:
                    raise InputError(
                        f"its files are kept in memory, and have over {MAX_WHOLE_LENGTH:,} bytes. Unpack it "
                        "into a folder.",
                        file=str(path),
                    )
                kept[name.removeprefix(below)] = member.content.read()
    return kept


def write_tar(members: Mapping[str, bytes], path: Path) -> None:
    """With a top folder that is named after the file."""
    with whole_file(path) as file, tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in sorted(members.items()):
            member = tarfile.TarInfo(f"{path.stem}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


class Tree:
    def __init__(self, path: Path, *, warn: Callable[[str], None]) -> None:
        self._path, self._warn = path, warn
        self._members = None if path.is_dir() else tar_members(path)

    def open(self, name: str) -> TextFile:
        path = f"{self._path}/{name}"
        if self._members is None:
            forms = (path + suffix for suffix in ("", *SUFFIXES))
            return TextFile(next((form for form in forms if Path(form).exists()), path), warn=self._warn)
        if name not in self._members:
            raise InputError(f"the archive lacks {name}. Download it again.", file=str(self._path))
        return MemberText(path, partial(iter, [self._members[name]]), None, self._warn)
