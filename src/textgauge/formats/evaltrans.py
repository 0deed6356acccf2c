"""Read and write EvalTrans's two formats: Aachen's lines, and the database as .etdb.xml.

Both hold source sentences with their translations, scored from 0 to 10 or -1 for unjudged, and both may give
a pair twice. The Aachen Evaluation Database format has `SOURCE sentence` and `TARGET score sentence` lines.
The original program wrote its XML without escaping, so that is mended before it is parsed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from html import escape
from typing import NamedTuple
from xml.parsers import expat

from textgauge.core.entries import Entry, Target, Verdict, key_of_sentence, sentence, whole_score
from textgauge.core.errors import InputError, WarningRecord, choices, listing, plural
from textgauge.io.table import Preview
from textgauge.io.text import MAX_RECORD_LENGTH, TextFile, with_row_ends, without_boms

# Told of a contradiction within one file. It may raise the error, or let reading go on.
OnContradiction = Callable[[InputError], None]

_SCORES: dict[str, float | None] = {"-1": None, **{str(score): float(score) for score in range(11)}}
_PADDED = re.compile(r"\+?0*(-?\d+?)(?:[.,]0+)?")
_SOURCE = re.compile(r"\s*SOURCE(\s|$)")
_TARGET = re.compile(r"\s*TARGET(\s|$)")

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


def _raise(error: InputError) -> None:
    raise error


# Aachen's format


def is_aachen(head: Preview) -> bool:
    """Tell whether a file begins with Aachen's lines."""
    # A table's header may begin with SOURCE too, but then the next line does not.
    marked = [bool(_SOURCE.match(line) or _TARGET.match(line)) for line in head.lines]
    return sum(marked) >= 2 or (marked[0] and not head.has("score value rating"))


def read_aachen(file: TextFile, on_contradiction: OnContradiction = _raise) -> Iterator[Entry]:
    """Yield an entry for each run of lines with one source. A source may come again later."""
    duplicates = _Duplicates(file.name, on_contradiction)
    count, last_source_line = 0, None
    source: str | None = None
    targets: list[Target] = []
    alone: list[int] = []  # the lines of sources that no target follows
    source_number = 0
    for number, line in enumerate(without_boms(with_row_ends(file)).lines(), 1):
        if line == last_source_line or not (words := line.split()):
            continue
        if words[0] == "TARGET" and source is not None:
            score = _parse_score(words[1] if len(words) > 1 else "", file.name, number)
            text = " ".join(words[2:])
            duplicates.score(source, text, score, number)
            targets.append(Target(len(targets), text, score))
        elif words[0] != "SOURCE":
            raise _bad_line(words[0], file.name, number)
        else:
            last_source_line, text = line, " ".join(words[1:])
            if source is not None and text != source:
                alone += [] if targets else [source_number]
                yield Entry(count, source, (), tuple(targets))
                count, targets = count + 1, []
            source, source_number = text, number
    if source is not None:
        alone += [] if targets else [source_number]
        yield Entry(count, source, (), tuple(targets))
    if alone:
        message = f"{file.name}: no TARGET follows {plural(len(alone), 'SOURCE')} (line {listing(alone)})."
        file.warn(WarningRecord(message, "source-without-target"))


def write_aachen(entries: Iterable[Entry]) -> Iterator[str]:
    """Yield the file's text, in pieces. Items and verdicts have no place in it."""
    for entry in entries:
        source = f"SOURCE {sentence(entry.source)}".rstrip() + "\n"
        targets = (
            f"TARGET {whole_score(target.score)} {sentence(target.text)}".rstrip() for target in entry.targets
        )
        yield "".join(f"{source}{target}\n" for target in targets) or source


def _bad_line(word: str, file: str, line: int) -> InputError:
    if word == "TARGET":
        return InputError("no SOURCE comes before this TARGET. Add its source.", file=file, line=line)
    return InputError(
        f"the line begins with '{word[:40]}'. Write 'SOURCE sentence' or 'TARGET score sentence', with each "
        "sentence on one line.",
        file=file,
        line=line,
    )


# The database as XML


def is_etdb(head: Preview) -> bool:
    """Tell whether a file begins as an .etdb.xml does."""
    return head.first.lstrip().startswith("<") and re.search(r"<database[\s/>]", head.text) is not None


class _ParsedTarget(NamedTuple):
    text: str
    score: float | None
    verdicts: dict[str, tuple[Verdict, int]]  # by the item's id, with the line
    line: int


class EtdbReader:
    """Gives the file's entries one by one. `version_id` is known once they are used up.

    `language_pair` is that of the entry last given: '' if it says that it has none, and None if it is silent.
    """

    def __init__(self, file: TextFile, on_contradiction: OnContradiction = _raise) -> None:
        self.version_id = ""
        self.language_pair: str | None = None
        self._source_pair: str | None = None
        self._file = file
        self._duplicates = _Duplicates(file.name, on_contradiction)
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._refuse_entity
        self._text: list[str] = []
        parser.CharacterDataHandler = self._text.append
        self._skipped = self._count = 0  # blank lines before the XML, and entries
        self._open = [""]
        self._singles: dict[str, str] = {}  # those of _ONCE, in this source and target
        self._items: dict[str, str] = {}  # by id
        self._item_id = ""
        self._score: float | None = None
        self._verdicts: dict[str, tuple[Verdict, int]] = {}  # by id, with the line
        self._targets: list[_ParsedTarget] = []
        self._source_line = self._target_line = 0
        self._ready: list[tuple[str | None, Entry]] = []
        self._entities: list[str] = []
        self._open_section = ""  # a comment or CDATA section that has not ended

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
            message = (
                f"{self._file.name}: entities are never expanded, so {self._entities[0]} was kept as text "
                f"({plural(len(self._entities), 'such name')} in all)."
            )
            self._file.warn(WarningRecord(message, "entities"))

    def _take_ready(self) -> Iterator[Entry]:
        for pair, entry in self._ready:
            self.language_pair = pair
            yield entry
        self._ready.clear()

    def _mended(self) -> Iterator[str]:
        """Yield the text in pieces, with all escaped that is text here but would be markup in XML."""
        begun = False

        def mend(match: re.Match[str]) -> str:
            markup = match[0]
            if markup.startswith("<!"):
                if markup.endswith(">"):
                    return markup
                self._open_section = markup  # The section goes on in the next batch.
                return ""
            if markup.startswith("&") and markup != "&":
                self._entities.append(markup)
            return "</t_sent>" if markup.startswith("</") else _escaped(markup)

        for text in self._sections():
            text, self._open_section = self._open_section + text, ""
            if not begun:  # XML allows nothing before a declaration.
                self._skipped += text.count("\n") - text.lstrip().count("\n")
                begun = bool(text := text.lstrip())
            yield _TO_MEND.sub(mend, text)
        yield self._open_section

    def _sections(self) -> Iterator[str]:
        """Yield batches of lines, joined until an open comment or CDATA section may end."""
        waiting: list[str] = []
        length = 0
        for lines in self._file.joined_batches():
            waiting.append(text := lines + "\n")
            length += len(text)
            section_end = "-->" if self._open_section.startswith("<!--") else "]]>"
            if not self._open_section or section_end in text:
                yield "".join(waiting)
                waiting, length = [], 0
            elif len(self._open_section) + length > MAX_RECORD_LENGTH:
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
            if name in self._singles:
                raise self._error(f"there is a second <{name}> in one <{parent}>. Keep one.")
            self._singles[name] = ""
        if name == "tgt":
            self._score, self._verdicts, self._target_line = None, {}, self._line()
        elif name == "eval":
            self._score = _parse_score(attributes.get("val", ""), self._file.name, self._line())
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
                self._singles.pop("eval", None)
                target = _ParsedTarget(self._take("t_sent"), self._score, self._verdicts, self._target_line)
                self._targets.append(target)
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
            self._singles[name] = sentence(text)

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
        places = {item: index for index, item in enumerate(self._items)}
        targets = []
        for number, (text, score, parsed_verdicts, line) in enumerate(self._targets):
            self._duplicates.score(source, text, score, line)
            verdicts: list[Verdict | None] = [None] * len(items)
            for item, (verdict, verdict_line) in parsed_verdicts.items():
                if item not in places:
                    message = f"the source has no item '{item}'. Add its <iedef>, or remove this <ie>."
                    raise InputError(message, file=self._file.name, line=verdict_line)
                verdicts[places[item]] = verdict
                self._duplicates.verdict(
                    source, text, f"{places[item]} {self._items[item]}", verdict, verdict_line
                )
            targets.append(Target(number, text, score, tuple(verdicts)))
        self._count += 1
        return Entry(self._count - 1, source, items, tuple(targets))

    def _take(self, name: str) -> str:
        if name not in self._singles:
            raise self._error(f"the <{_PARENTS[name]}> that ends here has no <{name}>. Add it.")
        return self._singles.pop(name)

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


def write_etdb(entries: Iterable[tuple[str | None, Entry]], version_id: str = "") -> Iterator[str]:
    """Yield the file's text, in pieces, to be encoded as UTF-8. Each entry comes after its language pair."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<database>\n'
    if version_id:
        yield _checked(f"  <version_id>{_escaped(version_id)}</version_id>\n", "the version id")
    for pair, entry in entries:
        start = "<source>" if pair is None else f'<source language_pair="{escape(pair)}">'
        lines = [f"  {start}", f"    <s_sent>{_escaped(entry.source)}</s_sent>", "    <ielist>"]
        lines += (
            f'      <iedef id="{index}">{_escaped(item)}</iedef>' for index, item in enumerate(entry.items)
        )
        lines += ["    </ielist>", "    <targets>"]
        for target in entry.targets:
            lines.append(f"      <tgt><t_sent>{_escaped(target.text)}</t_sent>")
            lines.append(f'        <eval val="{whole_score(target.score)}"/>')
            lines += (
                f'        <ie id="{index}" val="{verdict}"/>'
                for index, verdict in enumerate(target.verdicts)
                if verdict
            )
            lines.append("      </tgt>")
        yield _checked("\n".join([*lines, "    </targets>", "  </source>", ""]), f"source {entry.number}")
    yield "</database>\n"


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def _checked(text: str, place: str) -> str:
    if forbidden := _NOT_XML.search(text):
        raise InputError(
            f"{place} has a text with the character U+{ord(forbidden[0]):04X}, which XML cannot hold. Export "
            "to .tsv or to the Aachen format instead."
        )
    return text


# Both formats


def _parse_score(text: str, file: str, line: int) -> float | None:
    if text in _SCORES:
        return _SCORES[text]
    if (number := _PADDED.fullmatch(text.strip().replace("−", "-"))) and number[1] in _SCORES:
        return _SCORES[number[1]]
    raise InputError(
        f"the score is '{text.strip()[:40]}'. Write a whole number from 0 to 10, or -1 for unjudged.",
        file=file,
        line=line,
    )


class _Duplicates:
    """Finds what one file says twice and differently. It keeps hashes, as the texts may be too many."""

    def __init__(self, file: str, on_contradiction: OnContradiction) -> None:
        self._file, self._on_contradiction = file, on_contradiction
        self.language_pair = ""  # of the scores and verdicts that are being read
        self._seen: dict[int, tuple[object, int]] = {}
        self._key = lru_cache(maxsize=64)(key_of_sentence)  # A source comes again with each target.

    def items(self, source: str, items: tuple[str, ...], line: int) -> None:
        if items:
            self._note("the list of items", (source,), items, line)

    def score(self, source: str, target: str, score: float | None, line: int) -> None:
        if score is not None:
            self._note("the score", (self.language_pair, source, target), int(score), line)

    def verdict(self, source: str, target: str, item: str, verdict: Verdict, line: int) -> None:
        self._note("the verdict", (self.language_pair, source, item, target), verdict, line)

    def _note(self, what: str, texts: tuple[str, ...], value: object, line: int) -> None:
        earlier, earlier_line = self._seen.setdefault(hash(tuple(map(self._key, texts))), (value, line))
        if earlier != value:
            message = f"{what} of '{texts[-1][:60]}' is {value} here, but {earlier} on line {earlier_line}."
            self._on_contradiction(InputError(message, file=self._file, line=line))
