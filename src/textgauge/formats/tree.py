"""Many small text files, in a folder or in a tar archive of it. Nothing is extracted to disk."""

import io
import lzma
import tarfile
import zlib
from collections.abc import Callable, Generator, Mapping
from pathlib import Path

from textgauge.formats.compression import SUFFIXES
from textgauge.formats.text import TextFile
from textgauge.formats.writing import whole_file
from textgauge.model.errors import InputError


def tar_members(path: Path, *, below: str = "") -> dict[str, bytes]:
    """The regular files in a folder of the archive's top folder, by their paths from there."""
    members = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = member.name.removeprefix("./").partition("/")[2]
                if member.isfile() and name.startswith(below) and (stream := archive.extractfile(member)):
                    members[name.removeprefix(below)] = stream.read()
            # A compressed file's checksum is at its very end, which tarfile does not reach.
            while archive.fileobj.read(1 << 16):
                pass
    except (tarfile.TarError, OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = str(error).partition(":\n")[0]
        raise InputError(
            f"this is not a whole tar archive ({cause}). Download it again.", file=str(path)
        ) from None
    return members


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
        return _Member(path, self._members[name], self._warn)


class _Member(TextFile):
    def __init__(self, path: str, content: bytes, warn: Callable[[str], None]) -> None:
        self._content = content
        super().__init__(path, warn=warn)

    def _read(self) -> Generator[bytes, None, None]:
        yield self._content
