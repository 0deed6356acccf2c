"""What an engine is: something that turns plain text into XML."""

import logging
from collections.abc import Iterable, Mapping
from typing import Protocol, runtime_checkable


class Unavailable(Exception):
    """Raised as an engine is made, if it cannot run here. It is skipped with this message."""


class EngineFailure(Exception):
    """There is no usable output for this input. The run goes on, and scores `output`."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output  # as far as it got


class Context(Protocol):
    """Belongs to one input."""

    @property
    def logger(self) -> logging.Logger: ...

    def write_file(self, name: str, text: str) -> object:
        """Save a file beside the output."""


class Engine(Protocol):
    """A built-in one is a frozen dataclass whose fields are its options, spelt as those of a metric are."""

    @property
    def concurrency(self) -> int:
        """How many calls may run at once, in threads."""

    def automarkup(self, input_text: str, prompt: str, context: Context) -> str: ...

    def parameters(self) -> Mapping[str, object]:
        """The settings to record with the results. Never a secret."""


@runtime_checkable
class Warns(Protocol):
    """An engine that has something to say after its last input."""

    def warnings(self) -> Iterable[str]: ...
