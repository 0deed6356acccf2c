"""Many small text files, in a folder or in a tar archive of it. Nothing is extracted to disk."""

import io
import tarfile
from collections.abc import Callable, Generator
from pathlib import Path

from textgauge.formats.compression import SUFFIXES
from textgauge.formats.document import read_bytes
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError


def tar_members(content: bytes, *, file: str) -> dict[str, bytes]:
    """The regular files, by their paths below the archive's top folder."""
    try:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            return {
                member.name.removeprefix("./").partition("/")[2]: stream.read()
                for member in archive
                if member.isfile() and (stream := archive.extractfile(member))
            }
    except tarfile.TarError as error:
        raise InputError(
            f"this is not a whole tar archive ({error}). Download it again.", file=file
        ) from None


class Tree:
    def __init__(self, path: Path, *, warn: Callable[[str], None]) -> None:
        self._path, self._warn = path, warn
        self._members = None if path.is_dir() else tar_members(read_bytes(str(path)), file=str(path))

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
