"""The warnings of each request's own work, since `warnings.catch_warnings` is not thread-safe."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from textgauge.core.errors import InputWarning

_COLLECTED: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def routing_warnings() -> Iterator[None]:
    """Send each InputWarning to its request's `collected_warnings`, for the life of the server."""
    with warnings.catch_warnings():
        show = warnings.showwarning

        def route(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
            if not issubclass(category, InputWarning):
                show(message, category, *place, **more)
            elif (messages := _COLLECTED.get()) is not None:
                messages.append(str(message))

        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = route
        yield


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Yield a list that collects the messages of the block's warnings."""
    messages: list[str] = []
    token = _COLLECTED.set(messages)
    try:
        yield messages
    finally:
        _COLLECTED.reset(token)
