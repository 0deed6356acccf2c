"""WMT's relative rankings as Appraise exports them in XML."""

from xml.parsers import expat

from textgauge.core.errors import InputError
from textgauge.core.language import normal_pair
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.judgments.system_names import ranking_of
from textgauge.formats.ratings.wmt_rankings import split_group
from textgauge.io.numbers import whole_number
from textgauge.io.table import Preview
from textgauge.io.text import MAX_XML_DEPTH, TextFile, too_deep


def fits(head: Preview) -> bool:
    return head.first.lstrip().startswith("<") and ("<ranking-" in head.text or "<HIT" in head.text)


def read(file: TextFile, collector: Collector) -> None:
    reader = _Reader(file.name, collector)
    text = file.read()
    try:
        reader.parser.Parse(text.lstrip() if text.lstrip().startswith("<?xml") else text, True)
    except expat.ExpatError as error:
        raise InputError(
            f"the XML is not well-formed ({expat.ErrorString(error.code)}). Check that the file is whole.",
            file=file.name,
            line=error.lineno,
        ) from None


class _Reader:
    def __init__(self, file: str, collector: Collector) -> None:
        self.file, self.collector = file, collector
        self.depth = 0
        self.pair: str | None = None
        self.task = ""
        self.judge: str | None = None
        self.entries: list[tuple[int, tuple[str, ...]]] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        # Without a document type there can be no entities.
        self.parser.StartDoctypeDeclHandler = self._refuse_document_type

    def _refuse_document_type(self, *_: object) -> None:
        raise self._error(
            "entities are never fetched or expanded. Write their text out, and remove <!DOCTYPE>."
        )

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > MAX_XML_DEPTH:
            raise too_deep(self.file, self.parser.CurrentLineNumber, "XML")
        if name == "translation":
            if not (names := attributes.get("system", "").strip()):
                raise self._error('<translation> has no system. Add system="...".')
            if not (rank := self._number(attributes.get("rank", ""), "rank", least=-1)):
                raise self._error("ranks run from 1 for the best. Write -1 for none.")
            self.entries.append((rank, split_group(names, ",")))
        elif name == "ranking-result":
            self.judge, self.entries = attributes.get("user"), []
            self.collector.logins.add(self.judge)
        elif name == "ranking-task":
            self.task = attributes.get("id", "")
        elif name == "HIT":
            source, target = attributes.get("source-language"), attributes.get("target-language")
            self.pair = normal_pair(f"{source}-{target}") if source and target else None

    def _end(self, name: str) -> None:
        self.depth -= 1
        if name == "ranking-task":
            self.task = ""
        elif name == "ranking-result" and self.collector.pairs.keeps(self.pair):
            segment = self._number(self.task, "id of the <ranking-task>", least=1)
            if ranking := ranking_of(self.pair, segment, self.entries, self.judge):
                self.collector.add_ranking(ranking)

    def _number(self, text: str, what: str, *, least: int) -> int:
        return whole_number(text, what, least=least, file=self.file, line=self.parser.CurrentLineNumber)

    def _error(self, message: str) -> InputError:
        return InputError(message, file=self.file, line=self.parser.CurrentLineNumber)
