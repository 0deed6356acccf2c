"""Writes a database as a copy, XML, Aachen or the plain table, and counts what the format cannot hold."""

import bz2
import csv
import gzip
import lzma
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from io import BufferedIOBase, StringIO
from pathlib import Path
from typing import BinaryIO, Literal

from textgauge.core.arguments import File
from textgauge.core.entries import Entry, sentence_key
from textgauge.core.errors import InputError, advice, emit, listing
from textgauge.core.judgments import JudgedText, Judgment, Judgments
from textgauge.formats import aachen, etdb_xml
from textgauge.formats.judgments.plain_table import spell_spans
from textgauge.formats.judgments.scale_names import spell_scale
from textgauge.io.output import (
    SQLITE_LOG_SUFFIXES,
    atomic_path,
    atomic_write,
    check_not_input,
    escape_formula,
)
from textgauge.store import languages
from textgauge.store.contents import count_contents
from textgauge.store.copying import copy_database
from textgauge.store.database import (
    Database,
    check_known_language,
    entries_by_pair,
    judgment_campaigns,
    language_names,
)
from textgauge.store.scales import EVALTRANS

FileFormat = Literal["xml", "aachen", "tsv", "csv", "database"]

_FORMATS: dict[str, FileFormat] = {
    ".xml": "xml",
    ".tsv": "tsv",
    ".csv": "csv",
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), "database"),
    **dict.fromkeys((".txt", ".aachen"), "aachen"),
}
_STREAMS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))  # whose names cannot be given an ending
_COMPRESSORS: dict[str, Callable[[BinaryIO], AbstractContextManager[BufferedIOBase]]] = {
    ".gz": lambda out: gzip.GzipFile("", "wb", 6, out, mtime=0),
    ".xz": lambda out: lzma.LZMAFile(out, "wb"),  # noqa: SIM115
    ".bz2": lambda out: bz2.BZ2File(out, "wb"),
}
_AVERAGED = "judgments beyond one for each target"
_ALWAYS = "system segment source output dimension score judge scale".split()
_IF_USED = "test_set language_pair campaign higher_is_better main_dimension document domain spans".split()


@dataclass(frozen=True, kw_only=True)
class Export:
    format: FileFormat
    written: int  # targets, or a table's judgments
    omitted: Mapping[str, int]  # what the format cannot hold, such as {"rankings": 3}


def export_judgments(
    database: File | Database,
    *,
    file: File,
    language: str | None = None,
    keep_links: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Export:
    """What `textgauge db export` does. The file's name chooses the format.

    `language` chooses one language pair. The judges' links work in a copy only with `keep_links`.
    """
    path = Path(file)
    compress = _COMPRESSORS.get(path.suffix.lower())
    with nullcontext(database) if isinstance(database, Database) else Database(database) as store:
        _check_name(os.fspath(file), store.path)
        format = _format_of(path.stem if compress else path.name, file)
        if format == "database":
            return _copy(store, path, language, keep_links)
        if keep_links:
            raise InputError("only a copy of the database holds links. End the name in .db.", file=str(path))
        with (
            store.snapshot(),
            atomic_write(path) as raw,
            compress(raw) if compress else nullcontext(raw) as out,
        ):
            writer = _Writer(store, language or None, progress or (lambda _: None))
            for piece in writer.table(format) if format in ("tsv", "csv") else writer.pairs(format):
                if "\0" in piece:
                    raise InputError("a text has the character NUL, which no text file can hold. Delete it.")
                out.write(piece.encode())
    if omitted := dict(+writer.omitted):
        counted = ", ".join(f"{what} ({count:,})" for what, count in omitted.items())
        message = f"{file}: the format cannot hold {counted}. An export to a new .db file holds everything."
        if "language pairs" in omitted:
            message += f" When you import this file, name its pair, {writer.language_pairs[0]}."
        emit([message])
    return Export(format=format, written=writer.written, omitted=omitted)


def _format_of(name: str, file: File) -> FileFormat:
    ending = name[name.rindex(".") :].lower() if "." in name else ""
    if not ending and (Path(file).parent in _STREAMS or Path(file).is_fifo()):
        return "aachen"
    if ending not in _FORMATS:
        raise InputError(
            "this name chooses no format. End it in .db for a copy of everything, .xml for EvalTrans's "
            "XML, .tsv or .csv for a table, or .txt for the Aachen format.",
            file=os.fspath(file),
        )
    return _FORMATS[ending]


def _copy(store: Database, path: Path, language: str | None, keep_links: bool) -> Export:
    if language:
        raise InputError("a copy of the database has all language pairs. Name none, or another format.")
    if path.suffix.lower() in _COMPRESSORS:
        raise InputError(f"a compressed database cannot be opened. Leave out {path.suffix}.", file=str(path))
    for log in (f"{path}{ending}" for ending in SQLITE_LOG_SUFFIXES):
        if os.path.exists(log):  # SQLite would apply it to the copy.
            raise InputError(f"{log} is left of another database of this name. Name another.", file=str(path))
    with atomic_path(path, private=True) as draft, store.snapshot():
        copy_database(store, draft, keep_links=keep_links)
        written, has_links = store.counts().targets, bool(count_contents(store).campaigns)
    if has_links and not keep_links:
        message = f"{path}: the judges have other links in the copy, so it gives no access to this database."
        emit([message + advice(" To back up or move a campaign with its links, add --keep-links.")])
    return Export(format="database", written=written, omitted={})


def _check_name(file: str, database: str) -> None:
    check_not_input(file, database)
    if file in ("", "-") or os.path.isdir(file):
        raise InputError("this is not a file. Name one, such as judgments.etdb.xml.", file=file or "''")


class _Writer:
    def __init__(self, store: Database, language: str | None, progress: Callable[[int], None]) -> None:
        check_known_language(store, language)
        self._store, self._language, self._progress = store, language, progress
        names = language_names(store)
        self.language_pairs = languages.chosen(names, language)
        self._counts = counts = store.counts()
        self.written = 0
        self.omitted = Counter(
            {"rankings": counts.rankings, "history": counts.superseded, "samples": counts.samples}
        )

    def _omit_items(self) -> None:
        self.omitted["information items"] = self._counts.items
        self.omitted["verdicts"] = self._counts.verdicts
        self.omitted["version id"] = int(bool(self._store.version_id))

    def _is_chosen(self, pair: str | None) -> bool:
        return not (self._language and pair and languages.others([pair], self._language))

    def pairs(self, format: FileFormat) -> Iterator[str]:
        if format == "aachen" and len(self.language_pairs) > 1:
            remedy = advice(f"Choose one, as in -l {self.language_pairs[0]}", page="Choose one")
            raise InputError(
                "the Aachen format has no place for language pairs, and would mix "
                f"{listing(self.language_pairs, most=20)}. {remedy}, or export to another format."
            )
        self.omitted.update(judges=self._counts.judges, campaigns=self._counts.campaigns)
        keyed = 0
        for event in self._store.history():
            if (
                event.superseded is None
                and not isinstance(event.value, str)
                and self._is_chosen(event.language_pair)
            ):
                keyed += event.key is not None
                self.omitted["judgments without texts"] += event.source is None
                self.omitted["values on other scales"] += event.dimension != EVALTRANS.name
                self.omitted[_AVERAGED] += event.source is not None
        self.omitted["keys of judgments"] = keyed
        if keyed:
            values = self._store.judgments().values
            self.omitted["error spans"] = sum(
                len(each.spans) for each in values if self._is_chosen(each.key.language_pair)
            )
        if format == "xml":
            return etdb_xml.write(self._entries(), self._store.version_id or "")
        self._omit_items()
        self.omitted["language pairs"] = len(self.language_pairs)
        return aachen.write(entry for _, entry in self._entries())

    def _entries(self) -> Iterator[tuple[str | None, Entry]]:
        """Each after its language pair. That one has none is worth saying only beside those that have."""
        for pair, entry in entries_by_pair(self._store, language_pair=self._language):
            yield pair if self.language_pairs else None, entry
            scores = [score for _, _, score, _ in entry.targets if score is not None]
            self.omitted[_AVERAGED] -= len(scores)
            self.omitted["fractional means, which were rounded"] += sum(
                abs(score - round(score)) > 1e-9 for score in scores
            )
            self.written += len(entry.targets)
            self._progress(self.written)

    def table(self, format: FileFormat) -> Iterator[str]:
        self._omit_items()
        whole = self._store.judgments()
        parts: Mapping[str, Sequence[Judgment]] = {"": whole.values}
        if self._counts.campaigns:
            grouped: dict[str, list[Judgment]] = {event.campaign: [] for event in self._store.history()}
            for campaign, judgment in zip(judgment_campaigns(self._store), whole.values, strict=True):
                grouped[campaign].append(judgment)
            parts = grouped

        def rows() -> Iterator[dict[str, str]]:
            for campaign, part in parts.items():
                for judgment in part:
                    if self._is_chosen(judgment.key.language_pair):
                        yield _row(judgment, whole.texts.get(judgment.key), campaign, whole)

        used = {name for row in rows() for name in _IF_USED if row[name]}
        header = [*_ALWAYS, *(name for name in _IF_USED if name in used)]
        line = StringIO()
        # With CRLF as its line end, the writer quotes a cell that holds either character.
        writer = csv.writer(line, delimiter="\t" if format == "tsv" else ",")
        yield writer.dialect.delimiter.join(header) + "\n"
        for row in rows():
            writer.writerow([row[name] if name == "score" else escape_formula(row[name]) for name in header])
            yield (text := line.getvalue()[:-2]) + "\n"
            self.omitted["line breaks as CRLF"] += text.count("\r\n")
            line.seek(0)
            line.truncate()
            self.written += 1
            self._progress(self.written)
        texts = (whole.texts.get(judgment.key) for judgment in whole.values)
        pairs = {(sentence_key(text.source), sentence_key(text.output)) for text in texts if text}
        self.omitted["sources without a judgment"] = self._counts.sources - len({each for each, _ in pairs})
        self.omitted["unjudged targets"] = self._counts.targets - len(pairs)


def _row(judgment: Judgment, text: JudgedText | None, campaign: str, whole: Judgments) -> dict[str, str]:
    key, value, dimension, judge, spans = judgment
    scale, place = whole.scales[dimension], key._replace(system=None)
    # The database makes up a key for a mere pair from numbers, which another database would not share.
    is_pair = dimension == EVALTRANS.name and key in whole.text_pairs
    cells = {
        **(key._replace(system=None, segment=None) if is_pair and text else key)._asdict(),
        **(text or JudgedText("", ""))._asdict(),
        "dimension": dimension,
        "score": repr(value).removesuffix(".0"),
        "judge": judge,
        "scale": spell_scale(scale),
        "campaign": campaign,
        "higher_is_better": None if scale.higher_is_better else "false",
        "main_dimension": None if dimension in whole.main_dimensions else "false",
        "document": whole.documents.get(place),
        "domain": whole.domains.get(place),
        "spans": spell_spans(spans),
    }
    return {name: cell or "" for name, cell in cells.items()}
