"""WMT's relative rankings, as CSV or as Appraise's XML, and the TrueSkill scores that were made of them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from xml.parsers import expat

from textgauge.core.errors import InputError
from textgauge.core.judgments import Ranking, Scale
from textgauge.core.key import Key
from textgauge.core.language import normal_pair, pair_in_name
from textgauge.formats.ratings.builder import JudgmentsBuilder, rating_rows, with_names
from textgauge.io.numbers import NumberReader, whole_number
from textgauge.io.table import Preview, base_name, find_column, read_columns, select_cells
from textgauge.io.text import MAX_XML_DEPTH, TextFile, too_deep

_Entry = tuple[int, tuple[str, ...]]  # a rank, and the systems that were shown as one output

_CSV_COLUMNS = ("srcindex", "system1id", "system1rank", "system2id", "system2rank")
_TRUESKILL_ROW = re.compile(r"\s*(\S+)\s+(\S+)\s+\(\s*[\d.]+\s*,\s*[\d.]+\s*\)\s*")
# A system's full name, such as newstest2016.KIT.4482.de-en.
_FULL_NAME = re.compile(r"([^.]+)\..+\.\d+\.([a-z]{2,3}-[a-z]{2,3})(?:\.txt|\.sgm)?")


def fits_csv(preview: Preview) -> bool:
    """Tell whether a header has a segment and two ranked systems."""
    return preview.has(*_CSV_COLUMNS)


def read_csv(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add a ranking for each row, which has two systems (2015-16) or five (2012-15)."""
    table = read_columns(file, (*_CSV_COLUMNS, "srclang", "trglang", "judgeid"))
    shown = [n for n in range(1, len(table.fields)) if find_column(table, f"system{n}id", file) is not None]
    columns = ["srclang", "trglang", "srcindex", "judgeid", "documentid"]
    columns += [f"system{n}{part}" for n in shown for part in ("id", "rank")]
    entries: dict[tuple[str, str], _Entry] = {}  # Many thousands of rows share a few.
    for line, (source, target, index, judge, document, *ranked) in select_cells(table, file, *columns):
        pair = _pair_of(source, target)
        if not builder.pairs.keeps(pair):
            continue
        segment = whole_number(index, "srcIndex", least=1, file=file.name, line=line)
        written = list(zip(ranked[::2], ranked[1::2], strict=True))
        entries |= {cells: _csv_entry(*cells, file.name, line) for cells in written if cells not in entries}
        if ranking := _ranking_of(pair, segment, [entries[cells] for cells in written], judge):
            builder.add_ranking(ranking)
            if document not in ("", "-1"):
                builder.add_label(ranking.key, file.name, line, document)


def _csv_entry(names: str, written_rank: str, file: str, line: int) -> _Entry:
    rank = whole_number(written_rank, "rank", least=-1, file=file, line=line) if names or written_rank else -1
    if rank == 0 or (rank > 0 and not names):
        message = "a rank needs a system, and runs from 1 for the best. Write -1 for none."
        raise InputError(message, file=file, line=line)
    return rank, split_group(names, "+")


def fits_xml(preview: Preview) -> bool:
    """Tell whether the file is XML with Appraise's elements."""
    return preview.first.lstrip().startswith("<") and ("<ranking-" in preview.text or "<HIT" in preview.text)


def read_xml(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add a ranking for each <ranking-result>."""
    reader = _RankingXmlReader(file.name, builder)
    text = file.read()
    try:
        reader.parser.Parse(text.lstrip() if text.lstrip().startswith("<?xml") else text, True)
    except expat.ExpatError as error:
        raise InputError(
            f"the XML is not well-formed ({expat.ErrorString(error.code)}). Check that the file is whole.",
            file=file.name,
            line=error.lineno,
        ) from None


class _RankingXmlReader:
    def __init__(self, file: str, builder: JudgmentsBuilder) -> None:
        self.file, self.builder = file, builder
        self.depth = 0
        self.pair: str | None = None
        self.task = ""
        self.judge: str | None = None
        self.entries: list[_Entry] = []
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
            self.builder.logins.add(self.judge)
        elif name == "ranking-task":
            self.task = attributes.get("id", "")
        elif name == "HIT":
            source, target = attributes.get("source-language"), attributes.get("target-language")
            self.pair = _pair_of(source, target)

    def _end(self, name: str) -> None:
        self.depth -= 1
        if name == "ranking-task":
            self.task = ""
        elif name == "ranking-result" and self.builder.pairs.keeps(self.pair):
            segment = self._number(self.task, "id of the <ranking-task>", least=1)
            if ranking := _ranking_of(self.pair, segment, self.entries, self.judge):
                self.builder.add_ranking(ranking)

    def _number(self, text: str, what: str, *, least: int) -> int:
        return whole_number(text, what, least=least, file=self.file, line=self.parser.CurrentLineNumber)

    def _error(self, message: str) -> InputError:
        return InputError(message, file=self.file, line=self.parser.CurrentLineNumber)


def fits_trueskill(preview: Preview) -> bool:
    """Tell whether the file begins with a line of SYSTEM SCORE (LOW, HIGH)."""
    return any(_TRUESKILL_ROW.fullmatch(line) for line in preview.lines[:2])


def read_trueskill(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add each system's score from WMT's official ranking, which has rows of + between clusters."""
    builder.declare("trueskill", Scale("trueskill"))
    named_pair = pair_in_name(base_name(file))
    ratings = []
    with NumberReader(file) as numbers:
        for number, line in enumerate(file.lines(), 1):
            if not line.strip().strip("+"):
                continue
            if not (row := _TRUESKILL_ROW.fullmatch(line)):
                message = "the row is not SYSTEM SCORE (LOW, HIGH). Correct or remove it."
                raise InputError(message, file=file.name, line=number)
            system, score = row.groups()
            test_set, pair = _test_set_and_pair(system)
            if builder.pairs.keeps(pair := pair or named_pair):
                ratings.append((number, Key(test_set, pair, system), numbers.read(score, number)))
    builder.add(with_names(rating_rows(ratings), dimension="trueskill"), file.name)


@lru_cache(maxsize=4096)
def split_group(names: str, joiner: str) -> tuple[str, ...]:
    """Return the systems that were shown as one output. A full name may itself hold the joiner."""
    test_set, _ = _test_set_and_pair(names)
    name_start = re.escape(f"{test_set}.") if test_set else r"\s*\w"
    return tuple(name.strip() for name in re.split(f"{re.escape(joiner)}(?={name_start})", names))


@lru_cache(maxsize=4096)
def _test_set_and_pair(system: str) -> tuple[str | None, str | None]:
    return (match[1], normal_pair(match[2])) if (match := _FULL_NAME.fullmatch(system)) else (None, None)


@lru_cache(maxsize=256)
def _pair_of(source: str | None, target: str | None) -> str | None:
    return normal_pair(f"{source}-{target}") if source and target else None


def _ranking_of(
    pair: str | None, segment: int, entries: Sequence[_Entry], judge: str | None
) -> Ranking | None:
    """Return None unless two systems have a rank. WMT gives the others -1."""
    ranked = tuple(entry for entry in entries if entry[0] > 0)
    test_sets = [_test_set_and_pair(system)[0] for _, systems in ranked for system in systems]
    if len(test_sets) < 2:
        return None
    test_set = test_sets[0] if len(set(test_sets)) == 1 else None
    return Ranking(Key(test_set, pair, None, str(segment)), ranked, judge or None)
