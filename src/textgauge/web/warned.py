"""Gives each request the warnings of its own work. `warnings.catch_warnings` is not safe among threads."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from textgauge.core.errors import InputWarning

_SAID: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def routing_warnings() -> Iterator[None]:
    """For the life of the server."""
    with warnings.catch_warnings():
        show = warnings.showwarning

        def route(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
            if not issubclass(category, InputWarning):
                show(message, category, *place, **more)
            elif (said := _SAID.get()) is not None:
                said.append(str(message))

        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = route
        yield


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    said: list[str] = []
    token = _SAID.set(said)
    try:
        yield said
    finally:
        _SAID.reset(token)
