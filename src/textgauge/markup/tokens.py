"""The tokenizer of a run, and the differences between two lists of tokens."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from textgauge.markup.documents import Document
from textgauge.markup.engine import Unavailable
from textgauge.markup.plugins import Plugin, load_plugin
from textgauge.model.errors import InputError
from textgauge.report.table import printable

# Pairs of tokens. difflib's time grows with their number, so past this all is shown as replaced.
_MOST_COMPARED = 10**8


class Tokens:
    """`xml`, `char`, or a plug-in's file."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.plugin: Plugin | None = None
        self._known: dict[str, list[str]] = {}
        if name not in ("xml", "char"):
            if not Path(name).is_file():
                raise InputError(f"there is no tokenizer '{name}'. Name xml, char or a Python file.")
            try:
                self.plugin = load_plugin(Path(name), "Tokenizer", "tokenize")
            except Unavailable as reason:
                raise InputError(f"this tokenizer cannot run: {reason}", file=name) from None

    def check(self, reference: Document) -> None:
        if self.name == "xml":
            reference.require_well_formed()
        elif not self.of(reference):
            raise InputError("this reference has no tokens. Correct it.", file=reference.name)

    def of(self, document: Document) -> Sequence[str]:
        if self.plugin is None:
            return document.xml.tokens if self.name == "xml" else document.text
        if document.text not in self._known:
            self._known[document.text] = self._from_plugin(self.plugin, document)
        return self._known[document.text]

    @staticmethod
    def _from_plugin(plugin: Plugin, document: Document) -> list[str]:
        try:
            with plugin.running():
                given = plugin.instance.tokenize(document.text)
                tokens = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [None]
        except InputError:
            if document.xml.error:  # Malformed output must get a score.
                return []
            raise
        if not all(isinstance(token, str) for token in tokens):
            raise InputError("tokenize must return a list of strings.", file=str(plugin.path))
        return [str(token) for token in tokens]


def differences(reference: Sequence[str], output: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """Runs of tokens, each marked ' ' (in both), '-' (in the reference only) or '+' (in the output only)."""
    pairs = len(reference) * len(output)
    if pairs > _MOST_COMPARED:
        yield from (("-", reference), ("+", output))
        return
    # Passing over frequent tokens is faster, but those are the tags.
    matcher = difflib.SequenceMatcher(None, reference, output, autojunk=pairs > 10**6)
    for kind, start, end, own_start, own_end in matcher.get_opcodes():
        if start < end:
            yield " " if kind == "equal" else "-", reference[start:end]
        if own_start < own_end and kind != "equal":
            yield "+", output[own_start:own_end]


def unified_diff(reference: Sequence[str], output: Sequence[str]) -> str:
    """One hunk with every token, or nothing if they are equal."""
    if list(reference) == list(output):
        return ""
    hunk = f"@@ -{min(1, len(reference))},{len(reference)} +{min(1, len(output))},{len(output)} @@"
    changes = (mark + token for mark, run in differences(reference, output) for token in run)
    return token_lines(["--- reference", "+++ hypothesis", hunk, *changes])


def token_lines(tokens: Iterable[str]) -> str:
    return "".join(f"{printable(token)}\n" for token in tokens)
