"""What users are told when their input cannot be used, or can be used but looks wrong."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Self

_PAGE_FIELDS: ContextVar[Mapping[str, str] | None] = ContextVar("page_fields", default=None)


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the cause and the remedy."""

    def __init__(self, message: str, *, file: str | None = None, line: int | None = None) -> None:
        place = ", ".join(part for part in (file, None if line is None else f"line {line}") if part)
        super().__init__(f"{place}: {message}" if place else message)
        self.file = file
        self.line = line


class UnsupportedLanguage(InputError):
    """Raised by a metric's `prepare`. Where several language pairs are scored, this one is skipped."""


class MissingExtra(InputError):
    """An optional dependency is not installed."""


class InputWarning(UserWarning):
    """Input that was scored, but probably is not what was meant."""


class WarningRecord(str):
    """A warning's message, with what it is about. Users print it, and our code reads its fields.

    `kind` is a short, fixed name such as "empty-output". `system` and `metric` are None where the warning
    concerns all of them. `segments` has the ids of the segments that the message names.
    """

    kind: str
    system: str | None
    metric: str | None
    segments: tuple[str, ...]

    def __new__(
        cls,
        message: str,
        kind: str,
        system: str | None = None,
        metric: str | None = None,
        segments: Iterable[str] = (),
    ) -> Self:
        record = super().__new__(cls, message)
        record.kind, record.system, record.metric, record.segments = kind, system, metric, tuple(segments)
        return record

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.kind

    def prefixed(self, prefix: str) -> "WarningRecord":
        """Return the same warning with `prefix`, such as a language pair, before its message."""
        return WarningRecord(prefix + self, self.kind, self.system, self.metric, self.segments)

    def concerns(self, system: str, metric: str) -> bool:
        """Tell whether the warning applies to this system's score on this metric."""
        return self.system in (None, system) and self.metric in (None, metric)


Warn = Callable[[WarningRecord], None]


def emit(messages: Iterable[str]) -> None:
    """Warn on behalf of a public function's caller."""
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=3)


def issue_warning(message: str) -> None:
    """The `Warn` of code that has no result to keep its warnings on."""
    warnings.warn(message, InputWarning, stacklevel=2)


def advice(command: str, *, page: str = "", **with_field: str) -> str:
    """Word the part of a message that names an option or a command, for wherever it will be read.

    The command line and Python get `command`, and a web page gets `page`. If that page's form has a field
    that is named by another keyword, it gets that text instead, with the field's label in place of `{}`.
    Call this as the message is made, not when a module is loaded.
    """
    if (labels := _PAGE_FIELDS.get()) is None:
        return command
    for field, text in with_field.items():
        if field in labels:
            return text.replace("{}", f"“{labels[field]}”")
    return page


@contextmanager
def advising_page(labels: Mapping[str, str]) -> Iterator[None]:
    """Within the block, `advice` is for a page whose form has these labels, by the names of its fields."""
    token = _PAGE_FIELDS.set(labels)
    try:
        yield
    finally:
        _PAGE_FIELDS.reset(token)


def plural(count: int, noun: str) -> str:
    """'1 line', '2,999 lines'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Sequence[object], *, total: int | None = None, most: int = 5) -> str:
    """The first few items, and how many more there are."""
    shown = items[:most]
    rest = (len(items) if total is None else total) - len(shown)
    return ", ".join(map(str, shown)) + (f" and {rest:,} more" if rest > 0 else "")


def choices(given: str, valid: Iterable[str]) -> str:
    """The remedy for a misspelt name."""
    from difflib import get_close_matches

    names = list(valid)
    close = get_close_matches(given.lower(), names, n=1)
    return (f"Did you mean '{close[0]}'? " if close else "") + f"Choose from: {', '.join(names)}."


def import_extra(module: str, *, extra: str, needed_by: str, otherwise: str = "") -> ModuleType:
    """Import an optional dependency, or say in one line how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise MissingExtra(
            f"{needed_by} needs the extra '{extra}'. In textgauge's source folder, run: "
            f"pip install '.[{extra}]'" + (f" ({otherwise})" if otherwise else "")
        ) from None
