"""Segments with their references, and what named systems made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from textgauge.core.errors import advice

# One segment's references: a text, or several, with None for one that is absent.
References = str | Sequence[str | None]

# Corpora are scored in parts of at most this many segments, which keeps memory flat.
PART_SIZE = 4096

# Edit distances take quadratic time, so a longer segment is refused. A whole novel is about this long.
MAX_SEGMENT_LENGTH = 1_000_000


def forceable(fault: str) -> str:
    """End the refusal of a corpus for its content with the way to overrule it."""
    return fault + advice(
        " To score it as it stands, use --force (force=True).", force=" To take it as it stands, tick {}."
    )


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """Parallel columns with one entry per segment.

    A corpus that is streamed comes as consecutive parts, each a Corpus whose `start` is the number of
    segments before it.
    """

    outputs: Mapping[str, Sequence[str]]
    references: Sequence[References] | None = None
    sources: Sequence[str] | None = None
    documents: Sequence[str] | None = None
    domains: Sequence[str] | None = None
    ids: Sequence[str] | None = None
    test_set: str | None = None
    language_pair: str | None = None
    start: int = 0
    # For messages: what the references are called, and what a segment's number counts.
    reference_name: str = "references"
    unit: str = "line"

    def __len__(self) -> int:
        columns = (*self.outputs.values(), self.references, self.sources)
        return next((len(column) for column in columns if column is not None), 0)

    def segment_id(self, index: int) -> str:
        """The id of the segment at `index` in this part: by default its number from 1."""
        return str(self.start + index + 1) if self.ids is None else self.ids[index]

    def place(self, index: int) -> str:
        """Where to find that segment, for a message."""
        return f"{self.unit} {self.segment_id(index)}"


def whole_corpus(parts: Sequence[Corpus]) -> Corpus:
    """Consecutive parts as one."""

    def joined(column: str) -> list[Any] | None:
        return [entry for part in parts for entry in getattr(part, column) or ()] or None

    return replace(
        parts[0],
        outputs={name: [text for part in parts for text in part.outputs[name]] for name in parts[0].outputs},
        references=joined("references"),
        sources=joined("sources"),
        documents=joined("documents"),
        domains=joined("domains"),
        ids=joined("ids"),
    )


def reference_column(entries: Sequence[object], rank: int = 0) -> list[str]:
    """Return each segment's first reference, or a later one, with "" where there is none."""
    if not rank and set(map(type, entries)) == {str}:
        return cast("list[str]", list(entries))
    texts = (
        (entry[rank] if rank < len(entry) else None)
        if isinstance(entry, list | tuple)
        else not rank and entry
        for entry in entries
    )
    return [text if isinstance(text, str) else "" for text in texts]
