"""What every corpus reader returns: one file's segments, as batches of columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from textgauge.core.corpus import MAX_SEGMENT_LENGTH, References
from textgauge.core.errors import InputError, advice
from textgauge.formats.corpus.options import Role


class Column(NamedTuple):
    """Only outputs have a `system`, and only in a file that holds several."""

    kind: str
    system: str = ""


def output_column(system: str = "") -> Column:
    return Column(Role.OUTPUT.value, system)


REFERENCES = Column(Role.REFERENCE.value)
SOURCES = Column(Role.SOURCE.value)
IDS = Column(Role.ID.value)
DOCUMENTS = Column(Role.DOCUMENT.value)
DOMAINS = Column(Role.DOMAIN.value)
SYSTEMS = Column(Role.SYSTEM.value)
PAIRS = Column(Role.PAIR.value)
# Where each segment begins in the file, which goes with IDS, and how many characters its texts have.
LINES = Column("line")
SIZES = Column("size")

# Lists of equal length, never empty. All batches of a file have the same columns, SIZES among them.
Batch = dict[Column, list[Any]]


class Omitted:
    """Which of a file's segments so far were left out, so that a parallel file can lose the same ones."""

    def __init__(self) -> None:
        self.leading = 0  # segments before the first that was left out
        self.kept = bytearray()  # for each segment from there on, whether it was kept

    def add(self, kept: Sequence[bool]) -> None:
        if self.kept or not all(kept):
            self.kept += bytes(kept)
        else:
            self.leading += len(kept)


@dataclass(frozen=True, kw_only=True)
class Stream:
    name: str
    batches: Iterator[Batch]
    unit: str
    test_set: str | None = None
    source_language: str | None = None
    target_language: str | None = None
    omitted: Omitted = field(default_factory=Omitted)
    # Whether texts are as SGML has them, where &amp; may stand for &.
    is_escaped: bool = False
    # What the file says that it holds, if it was given as something else.
    miscast: Role | None = None
    # What may explain an unexpected number of segments, once all are read.
    remark: Callable[[], str] = str


def as_references(texts: Sequence[str | None]) -> References:
    """One segment's references in the form that a Corpus has."""
    if len(texts) == 1 and texts[0] is not None:
        return texts[0]
    return tuple(texts) or (None,)


def size_of(entries: Iterable[References]) -> int:
    """The number of characters in one segment's texts."""
    return sum(
        len(entry) if isinstance(entry, str) else sum(len(text) for text in entry if text)
        for entry in entries
    )


def primary_language(tag: str) -> str:
    return tag.partition("_")[0].lower()


def too_long(file: str, line: int | None) -> InputError:
    return InputError(
        f"the segment is longer than {MAX_SEGMENT_LENGTH:,} characters. Split it into shorter ones.",
        file=file,
        line=line,
    )


def or_by_position() -> str:
    """Offer the last remedy for ids that do not fit."""
    return advice(", or pair segments by position with --ignore-ids", page=", or remove the ids")


def repeated_id(segment: str, *, file: str, line: int, first_line: int) -> InputError:
    return InputError(
        f"id '{segment}' is repeated: line {first_line} has it too. Remove the repeat"
        f"{advice(', name a field with unique ids with --id-field (CSV, TSV, JSON)')}{or_by_position()}.",
        file=file,
        line=line,
    )


from textgauge.io.text import MAX_XML_DEPTH  # noqa  MOVED
from textgauge.io.text import too_deep  # noqa  MOVED
