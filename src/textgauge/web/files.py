"""Uploads and downloads, which pass through files so that they get the command line's readers and writers."""

import re
import shutil
from collections.abc import Callable, Iterator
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
from textgauge.io.compression import compression_of, decompress, with_long_head
from textgauge.web.site import Site

_GROWTH = 5  # times the upload limit, which a compressed file may have once it is unpacked
_PIECE = 1 << 20


def keep(site: Site, upload: UploadFile) -> Path:
    """Under its own name, which can tell its format, in a folder of its own. See `discard`."""
    name = re.sub(r'[\x00-\x1f:*?"<>|]', "_", re.split(r"[/\\]", upload.filename or "")[-1])
    name = name.encode(errors="replace")[-200:].decode(errors="ignore")
    if _unpacks_beyond(upload.file, _GROWTH * site.upload_limit * 10**6):
        raise InputError(
            f"unpacked, this is over the limit of {_GROWTH * site.upload_limit:,} MB. Nothing was changed. "
            "Use the command line, or restart the server with a higher upload limit.",
            file=name,
        )
    upload.file.seek(0)
    path = Path(mkdtemp(dir=site.folder)) / (name if name.strip(". ") else "upload")
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    except OSError:
        discard(path)
        raise
    return path


def _unpacks_beyond(file: BinaryIO, limit: int) -> bool:
    head, chunks = with_long_head(iter(partial(file.read, _PIECE), b""), 10)
    if kind := compression_of(head):
        with suppress(InputError):  # Its reader will say what is damaged.
            sizes = map(len, decompress(chunks, kind, file="", size=_PIECE))
            return any(size > limit for size in accumulate(sizes))
    return False


def discard(path: Path) -> None:
    shutil.rmtree(path.parent, ignore_errors=True)


@contextmanager
def received(site: Site, *uploads: UploadFile | str | None) -> Iterator[list[Path]]:
    """The files, for the length of the block. A field that was left empty has none."""
    paths: list[Path] = []
    try:
        for upload in uploads:
            if upload is not None and not isinstance(upload, str) and upload.filename:
                paths.append(keep(site, upload))
        yield paths
    finally:
        for path in paths:
            discard(path)


def download(site: Site, name: str, write: Callable[[Path], object]) -> FileResponse:
    path = Path(mkdtemp(dir=site.folder)) / re.sub(r"[^\w.+-]", "_", name)[-60:]
    try:
        write(path)
    except BaseException:
        discard(path)
        raise
    cleanup = BackgroundTask(discard, path)
    return FileResponse(path, filename=path.name, media_type="application/octet-stream", background=cleanup)
