"""Downloads with a pinned SHA-256, kept in the user's cache folder."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from textgauge.core.arguments import expanded
from textgauge.core.errors import InputError
from textgauge.io.output import atomic_path

CACHE_VARIABLE = "TEXTGAUGE_CACHE"
MIRROR_VARIABLE = "TEXTGAUGE_MIRROR"

_CONNECT_SECONDS, _READ_SECONDS = 3.05, 20
MAX_BYTES = 2_000_000_000  # The hash is known only at the end, and a faulty server may never get there.

Progress = Callable[[int, int | None], None]  # bytes done, and in all


class DownloadError(InputError):
    """A file could not be had, or is not the pinned one."""


class Unreachable(DownloadError):
    """The server did not answer, so its other files are not worth trying."""


def cache_folder() -> Path:
    if moved := os.environ.get(CACHE_VARIABLE):
        return expanded(moved)
    import platformdirs  # Pooch's own choice, without the time that importing Pooch takes.

    return Path(platformdirs.user_cache_dir("textgauge"))


def has_content(path: Path, sha256: str) -> bool:
    """`sha256` may also be 'git:' and the id that Git gives the file, where only that is known."""
    try:
        with path.open("rb") as file:
            if sha256.startswith("git:"):
                header = b"blob %d\0" % path.stat().st_size
                return hashlib.file_digest(file, lambda: hashlib.sha1(header)).hexdigest() == sha256[4:]
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False


def download(url: str, *, sha256: str, to: Path, progress: Progress | None = None) -> Path:
    """Make `to` the file with this hash, unless it is already. It appears whole or not at all."""
    if not has_content(to, sha256):
        with atomic_path(to) as draft:
            download_unchecked(url, to=draft, progress=progress)
            if not has_content(draft, sha256):
                raise not_as_pinned(url, sha256)
    return to


def not_as_pinned(url: str, sha256: str) -> DownloadError:
    return DownloadError(
        f"what {_address(url)[1]} sent does not have the pinned hash ({sha256}), and was discarded. Try "
        "again. If that fails too, a proxy or mirror alters the file, or its origin has changed."
    )


def download_unchecked(url: str, *, to: Path, progress: Progress | None = None) -> None:
    """For a caller that checks the content itself, and removes the file."""
    import pooch  # type: ignore[import-untyped, unused-ignore]
    import requests

    address, shown = _address(url)
    bar = _Bar(progress or (lambda *_: None), shown)
    downloader = pooch.HTTPDownloader(
        progressbar=bar, chunk_size=1 << 16, timeout=(_CONNECT_SECONDS, _READ_SECONDS)
    )
    try:
        downloader(address, str(to), None)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "unknown")
        raise DownloadError(
            f"{shown} answered with status {status}. Try again later, or set "
            f"{MIRROR_VARIABLE} to a server that has the file."
        ) from None
    except requests.RequestException as error:
        if bar.total is not None:
            raise DownloadError(f"the download of {shown} was cut off. Try again.") from None
        raise Unreachable(
            f"cannot reach {shown} ({type(error).__name__}). Check the connection and any proxy, or set "
            f"{MIRROR_VARIABLE} to a server that has the file."
        ) from None


def _address(url: str) -> tuple[str, str]:
    """Where to ask, and the same without a password. A mirror has https://HOST/PATH at MIRROR/HOST/PATH."""
    if mirror := os.environ.get(MIRROR_VARIABLE):
        if not mirror.startswith(("http://", "https://")):
            raise InputError(f"{MIRROR_VARIABLE} is no web address. Begin it with https:// or http://.")
        url = f"{mirror.rstrip('/')}/{url.partition('://')[2]}"
    host = urlsplit(url).netloc
    return url, url.replace(host, host.rpartition("@")[2], 1)


class _Bar:
    """What Pooch expects of a progress bar. It sets `total` once the server has answered."""

    def __init__(self, progress: Progress, shown: str) -> None:
        self.progress, self.shown, self.done = progress, shown, 0
        self.total: int | None = None

    def update(self, count: int) -> None:
        self.done += count  # Pooch counts whole chunks, so the last one overshoots.
        if max(self.done, self.total or 0) > MAX_BYTES:
            raise DownloadError(
                f"{self.shown} has over {MAX_BYTES:,} bytes, which is more than any pinned file. Check the "
                "proxy or mirror."
            )
        self.progress(min(self.done, self.total or self.done), self.total or None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
