"""Uploads and downloads, which pass through files so that they get the command line's readers and writers."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from tempfile import mkdtemp
from typing import BinaryIO

from fastapi import UploadFile
from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from textgauge.core.errors import InputError
from textgauge.io.compression import decompressed
from textgauge.web.state import AppState

_GROWTH = 5  # times the upload limit, which a compressed file may have once it is unpacked
_PIECE = 1 << 20


def _save_upload(state: AppState, upload: UploadFile) -> Path:
    """Save an upload in a folder of its own, under its own name, which can tell its format."""
    name = re.sub(r'[\x00-\x1f:*?"<>|]', "_", re.split(r"[/\\]", upload.filename or "")[-1])
    name = name.encode(errors="replace")[-200:].decode(errors="ignore")
    if _unpacks_beyond(upload.file, _GROWTH * state.upload_limit * 10**6):
        raise InputError(
            f"unpacked, this is over the limit of {_GROWTH * state.upload_limit:,} MB. Nothing was changed. "
            "Use the command line, or restart the server with a higher upload limit.",
            file=name,
        )
    upload.file.seek(0)
    path = Path(mkdtemp(dir=state.folder)) / (name if name.strip(". ") else "upload")
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    except OSError:
        discard(path)
        raise
    return path


def _unpacks_beyond(file: BinaryIO, limit: int) -> bool:
    with suppress(InputError):  # Its reader will say what is damaged.
        sizes = map(len, decompressed(iter(partial(file.read, _PIECE), b""), ""))
        return any(size > limit for size in accumulate(sizes))
    return False


def discard(path: Path) -> None:
    """Delete an upload or a download, with its folder."""
    shutil.rmtree(path.parent, ignore_errors=True)


class SavedUploads:
    """The files that one request has saved."""

    def __init__(self, state: AppState) -> None:
        self._state = state
        self.paths: list[Path] = []

    def save(self, upload: UploadFile | str | None) -> Path | None:
        """Save an upload, unless its field was left empty."""
        if upload is None or isinstance(upload, str) or not upload.filename:
            return None
        self.paths.append(_save_upload(self._state, upload))
        return self.paths[-1]

    def save_all(self, uploads: Iterable[UploadFile | str | None] | None) -> list[Path]:
        return [path for upload in uploads or () if (path := self.save(upload))]

    def discard(self) -> None:
        for path in self.paths:
            discard(path)


@contextmanager
def saving_uploads(state: AppState) -> Iterator[SavedUploads]:
    """Save uploads for later requests, such as those of a SessionStore. They go if the block fails."""
    uploads = SavedUploads(state)
    try:
        yield uploads
    except BaseException:
        uploads.discard()
        raise


@contextmanager
def received(state: AppState, *uploads: UploadFile | str | None) -> Iterator[list[Path]]:
    """Yield the uploads as files, for the length of the block. A field that was left empty has none."""
    with saving_uploads(state) as saved:
        yield saved.save_all(uploads)
        saved.discard()


def download(state: AppState, name: str, write: Callable[[Path], object]) -> FileResponse:
    """Return a response with the file that `write` makes, which is deleted once it is sent."""
    path = Path(mkdtemp(dir=state.folder)) / re.sub(r"[^\w.+-]", "_", name)[-60:]
    try:
        write(path)
    except BaseException:
        discard(path)
        raise
    cleanup = BackgroundTask(discard, path)
    return FileResponse(path, filename=path.name, media_type="application/octet-stream", background=cleanup)
