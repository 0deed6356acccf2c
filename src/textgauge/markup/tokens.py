"""The tokenizer of a run, and its tokens and their differences as files."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.markup.documents import Document
from textgauge.markup.engine import Unavailable
from textgauge.markup.plugins import Plugin, load_plugin
from textgauge.report.diff import differences
from textgauge.report.table import printable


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


def unified_diff(reference: Sequence[str], output: Sequence[str]) -> str:
    """One hunk with every token, or nothing if they are equal."""
    if list(reference) == list(output):
        return ""
    hunk = f"@@ -{min(1, len(reference))},{len(reference)} +{min(1, len(output))},{len(output)} @@"
    changes = (mark + token for mark, run in differences(reference, output) for token in run)
    return token_lines(["--- reference", "+++ hypothesis", hunk, *changes])


def token_lines(tokens: Iterable[str]) -> str:
    return "".join(f"{printable(token)}\n" for token in tokens)
