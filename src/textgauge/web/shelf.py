"""Work in hand that outlives a request but not the server, such as an uploaded corpus."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from fastapi import HTTPException

from textgauge.web.files import discard
from textgauge.web.site import Site

T = TypeVar("T")


class Shelf(Generic[T]):
    """Beyond `most` things, the one that was used longest ago goes, with its files."""

    def __init__(self, most: int, missing: str) -> None:
        self._most, self._missing = most, missing
        self._lock = threading.RLock()
        self._sites: WeakKeyDictionary[Site, OrderedDict[str, tuple[T, list[Path]]]] = WeakKeyDictionary()

    def _of(self, site: Site) -> OrderedDict[str, tuple[T, list[Path]]]:
        return self._sites.setdefault(site, OrderedDict())

    def put(self, site: Site, thing: T, files: Iterable[Path] = ()) -> str:
        """Gives its name. Each of the files is alone in its folder, as `files.keep` leaves it."""
        with self._lock:
            held, name = self._of(site), secrets.token_hex(4)
            held[name] = thing, list(files)
            if len(held) > self._most:
                self.drop(site, next(iter(held)))
        return name

    def get(self, site: Site, name: str) -> T:
        with self._lock:
            if name not in (held := self._of(site)):
                raise HTTPException(404, self._missing)
            held.move_to_end(name)
            return held[name][0]

    def drop(self, site: Site, name: str) -> None:
        with self._lock:
            for path in self._of(site).pop(name, (None, []))[1]:
                discard(path)

    def latest(self, site: Site) -> list[tuple[str, T]]:
        with self._lock:
            return [(name, thing) for name, (thing, _) in reversed(self._of(site).items())]
