"""Work in progress that outlives a request but not the server, such as an uploaded corpus."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from fastapi import HTTPException

from textgauge.web.files import discard
from textgauge.web.state import AppState

T = TypeVar("T")


class SessionStore(Generic[T]):
    """An LRU store for each server. The session that it evicts takes its files with it."""

    def __init__(self, capacity: int, missing: str) -> None:
        """`missing` is the message for a name that the store no longer has."""
        self._capacity, self._missing = capacity, missing
        self._lock = threading.RLock()
        self._by_server: WeakKeyDictionary[AppState, OrderedDict[str, tuple[T, list[Path]]]] = (
            WeakKeyDictionary()
        )

    def _sessions(self, state: AppState) -> OrderedDict[str, tuple[T, list[Path]]]:
        return self._by_server.setdefault(state, OrderedDict())

    def put(self, state: AppState, session: T, files: Iterable[Path] = ()) -> str:
        """Store a session with its uploads, and return its name."""
        with self._lock:
            sessions, name = self._sessions(state), secrets.token_hex(4)
            sessions[name] = session, list(files)
            if len(sessions) > self._capacity:
                self.drop(state, next(iter(sessions)))
        return name

    def get(self, state: AppState, name: str) -> T:
        with self._lock:
            if name not in (sessions := self._sessions(state)):
                raise HTTPException(404, self._missing)
            sessions.move_to_end(name)
            return sessions[name][0]

    def drop(self, state: AppState, name: str) -> None:
        with self._lock:
            for path in self._sessions(state).pop(name, (None, []))[1]:
                discard(path)

    def latest(self, state: AppState) -> list[tuple[str, T]]:
        """Return the names and the sessions, the most recently used first."""
        with self._lock:
            return [(name, session) for name, (session, _) in reversed(self._sessions(state).items())]
