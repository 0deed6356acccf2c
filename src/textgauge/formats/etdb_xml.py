"""EvalTrans's .etdb.xml. The original wrote it without escaping, so it is mended before it is parsed."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from xml.parsers import expat

from textgauge.core.entries import Entry, Target, Verdict, sentence
from textgauge.core.errors import InputError, choices, plural
from textgauge.formats.judged_pairs import Contradiction, Duplicates, read_score, refuse
from textgauge.io.columns import Head
from textgauge.io.text import MAX_RECORD_LENGTH, TextFile
from textgauge.store.scales import whole_score

_PARENTS = {
    "database": "",
    "version_id": "database",
    "source": "database",
    "s_sent": "source",
    "ielist": "source",
    "iedef": "ielist",
    "targets": "source",
    "tgt": "targets",
    "t_sent": "tgt",
    "eval": "tgt",
    "ie": "tgt",
}
_WITH_TEXT = frozenset(["version_id", "s_sent", "iedef", "t_sent"])
_ONCE = frozenset(["s_sent", "t_sent", "eval"])
# Sections in which anything may stand, and then all that XML would not take for what it means here.
_TO_MEND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|</sent\s*>|\]\]>"
    r"|&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)(?:\w+;)?"
    rf"|<(?!/?(?:{'|'.join(_PARENTS)})[\s/>]|\?|![A-Z])",
    re.DOTALL,
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def fits(head: Head) -> bool:
    return head.first.lstrip().startswith("<") and re.search(r"<database[\s/>]", head.text) is not None


def encoding_of(path: str, warn: Callable[[str], None]) -> None:  # TEMPORARY
    return None


class Reader:
    """Gives the file's entries one by one. `version_id` is known once they are used up.

    `language_pair` is that of the entry last given: '' if it says that it has none, and None if it is silent.
    """

    def __init__(self, file: TextFile, contradiction: Contradiction = refuse) -> None:
        self.version_id = ""
        self.language_pair: str | None = None
        self._source_pair: str | None = None
        self._file = file
        self._duplicates = Duplicates(file.name, contradiction)
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._refuse_entity
        self._text: list[str] = []
        parser.CharacterDataHandler = self._text.append
        self._skipped = self._count = 0  # blank lines before the XML, and entries
        self._open = [""]
        self._found: dict[str, str] = {}  # those of _ONCE, in this source and target
        self._items: dict[str, str] = {}  # by id
        self._item_id = ""
        self._score: float | None = None
        self._verdicts: dict[str, tuple[Verdict, int]] = {}  # by id, with the line
        self._targets: list[tuple[str, float | None, dict[str, tuple[Verdict, int]], int]] = []
        self._source_line = self._target_line = 0
        self._ready: list[tuple[str | None, Entry]] = []
        self._entities: list[str] = []
        self._held = ""  # a comment or CDATA section that has not ended

    def __iter__(self) -> Iterator[Entry]:
        try:
            for text in self._mended():
                self._parser.Parse(text, False)
                if sum(map(len, self._text)) > MAX_RECORD_LENGTH:
                    raise self._error(
                        f"the text since the last tag is longer than {MAX_RECORD_LENGTH:,} characters. Check "
                        "that this is the right file."
                    )
                yield from self._take_ready()
            self._parser.Parse("", True)
        except expat.ExpatError as error:
            raise InputError(
                f"the XML is not well-formed ({expat.ErrorString(error.code)}). Check that the file is "
                "whole, and that every tag is closed.",
                file=self._file.name,
                line=error.lineno + self._skipped,
            ) from None
        yield from self._take_ready()
        if self._entities:
            self._file.warn(
                f"{self._file.name}: entities are never expanded, so {self._entities[0]} was kept as text "
                f"({plural(len(self._entities), 'such name')} in all)."
            )

    def _take_ready(self) -> Iterator[Entry]:
        for pair, entry in self._ready:
            self.language_pair = pair
            yield entry
        self._ready.clear()

    def _mended(self) -> Iterator[str]:
        begun = False

        def mend(match: re.Match[str]) -> str:
            found = match[0]
            if found.startswith("<!"):
                if found.endswith(">"):
                    return found
                self._held = found  # The section goes on in the next batch.
                return ""
            if found.startswith("&") and found != "&":
                self._entities.append(found)
            return "</t_sent>" if found.startswith("</") else _escaped(found)

        for text in self._sections():
            text, self._held = self._held + text, ""
            if not begun:  # XML allows nothing before a declaration.
                self._skipped += text.count("\n") - text.lstrip().count("\n")
                begun = bool(text := text.lstrip())
            yield _TO_MEND.sub(mend, text)
        yield self._held

    def _sections(self) -> Iterator[str]:
        """Batches of lines. While a comment or CDATA section is held, they are joined until it may end."""
        waiting: list[str] = []
        length = 0
        for lines in self._file.batches():
            waiting.append(text := "\n".join(lines) + "\n")
            length += len(text)
            if not self._held or ("-->" if self._held.startswith("<!--") else "]]>") in text:
                yield "".join(waiting)
                waiting, length = [], 0
            elif len(self._held) + length > MAX_RECORD_LENGTH:
                raise self._error(
                    f"a comment or CDATA section is longer than {MAX_RECORD_LENGTH:,} characters. Close it."
                )
        yield "".join(waiting)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._drop_text()
        if self._open[-1] != (parent := _PARENTS[name]):
            place = f"in <{parent}>" if parent else "at the top"
            raise self._error(f"<{name}> belongs {place}. Check that the tags before it are closed.")
        self._open.append(name)
        if name in _ONCE:
            if name in self._found:
                raise self._error(f"there is a second <{name}> in one <{parent}>. Keep one.")
            self._found[name] = ""
        if name == "tgt":
            self._score, self._verdicts, self._target_line = None, {}, self._line()
        elif name == "eval":
            self._score = read_score(attributes.get("val", ""), self._file.name, self._line())
        elif name == "ie":
            self._add_verdict(attributes.get("id", "").strip(), attributes.get("val", "").strip())
        elif name == "iedef":
            self._item_id = attributes.get("id", str(len(self._items))).strip()
            if self._item_id in self._items:
                raise self._error(f"two items have the id '{self._item_id}'. Give each its own.")
        elif name == "source":
            self._items, self._targets, self._source_line = {}, [], self._line()
            self._source_pair = attributes["language_pair"].strip() if "language_pair" in attributes else None
            self._duplicates.language_pair = self._source_pair or ""

    def _end(self, name: str) -> None:
        self._open.pop()
        if name not in _WITH_TEXT:
            self._drop_text()
            if name == "tgt":
                self._found.pop("eval", None)
                self._targets.append((self._take("t_sent"), self._score, self._verdicts, self._target_line))
            elif name == "source":
                self._ready.append((self._source_pair, self._entry(self._take("s_sent"))))
            return
        text = "".join(self._text)
        self._text.clear()
        if name == "version_id":
            self.version_id = text.strip()
        elif name == "iedef":
            self._items[self._item_id] = text.strip()
        else:
            self._found[name] = sentence(text)

    def _add_verdict(self, item: str, value: str) -> None:
        try:
            verdict = Verdict(value.lower())
        except ValueError:
            raise self._error(f"'{value[:40]}' is no verdict. {choices(value, Verdict)}") from None
        earlier, line = self._verdicts.setdefault(item, (verdict, self._line()))
        if earlier != verdict:
            raise self._error(f"item '{item}' is {verdict} here, but {earlier} on line {line}. Keep one.")

    def _entry(self, source: str) -> Entry:
        items = tuple(self._items.values())
        self._duplicates.items(source, items, self._source_line)
        places = {item: at for at, item in enumerate(self._items)}
        targets = []
        for number, (text, score, given, line) in enumerate(self._targets):
            self._duplicates.score(source, text, score, line)
            verdicts: list[Verdict | None] = [None] * len(items)
            for item, (verdict, at) in given.items():
                if item not in places:
                    message = f"the source has no item '{item}'. Add its <iedef>, or remove this <ie>."
                    raise InputError(message, file=self._file.name, line=at)
                verdicts[places[item]] = verdict
                self._duplicates.verdict(source, text, f"{places[item]} {self._items[item]}", verdict, at)
            targets.append(Target(number, text, score, tuple(verdicts)))
        self._count += 1
        return Entry(self._count - 1, source, items, tuple(targets))

    def _take(self, name: str) -> str:
        if name not in self._found:
            raise self._error(f"the <{_PARENTS[name]}> that ends here has no <{name}>. Add it.")
        return self._found.pop(name)

    def _drop_text(self) -> None:
        text = "".join(self._text).strip()
        self._text.clear()
        # EvalTrans's own description of the format has lines such as "[... more target sentences ...]".
        if text and self._open[-1] not in _WITH_TEXT and not re.fullmatch(r"(\[\.\.\.[^<\]]*\]\s*)+", text):
            raise self._error(
                f"'{text[:40]}' before this tag is no part of the format. Correct or remove it."
            )

    def _refuse_entity(self, *_: object) -> None:
        raise self._error(
            "entities are never fetched or expanded. Write their text out, and remove <!DOCTYPE>."
        )

    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._skipped

    def _error(self, message: str) -> InputError:
        return InputError(message, file=self._file.name, line=self._line())


def write(entries: Iterable[tuple[str | None, Entry]], version_id: str = "") -> Iterator[str]:
    """The file's text, in pieces, to be encoded as UTF-8. Each entry comes after its language pair."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<database>\n'
    if version_id:
        yield _checked(f"  <version_id>{_escaped(version_id)}</version_id>\n", "the version id")
    for pair, entry in entries:
        start = "<source>" if pair is None else f'<source language_pair="{escape(pair)}">'
        lines = [f"  {start}", f"    <s_sent>{_escaped(entry.source)}</s_sent>", "    <ielist>"]
        lines += (f'      <iedef id="{at}">{_escaped(item)}</iedef>' for at, item in enumerate(entry.items))
        lines += ["    </ielist>", "    <targets>"]
        for target in entry.targets:
            lines.append(f"      <tgt><t_sent>{_escaped(target.text)}</t_sent>")
            lines.append(f'        <eval val="{whole_score(target.score)}"/>')
            lines += (
                f'        <ie id="{at}" val="{each}"/>' for at, each in enumerate(target.verdicts) if each
            )
            lines.append("      </tgt>")
        yield _checked("\n".join([*lines, "    </targets>", "  </source>", ""]), f"source {entry.number}")
    yield "</database>\n"


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def _checked(text: str, place: str) -> str:
    if found := _NOT_XML.search(text):
        raise InputError(
            f"{place} has a text with the character U+{ord(found[0]):04X}, which XML cannot hold. Export to "
            ".tsv or to the Aachen format instead."
        )
    return text
