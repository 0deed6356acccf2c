# ruff: noqa
# TEMPORARY
"""Files of human judgments, told by their content."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgments
from textgauge.core.key import Key
from textgauge.core.language import is_pair, normal_pair
from textgauge.formats.judgments import (
    appraise,
    appraise_batches,
    bare_column,
    database,
    direct_assessment,
    hume,
    mqm,
    mtme,
    plain_table,
    ranking_csv,
    ranking_xml,
    trueskill,
    wide_table,
)
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.judgments.line_numbers import counts_rated_only, lines_of, renumbered
from textgauge.formats.judgments.mqm_weights import parse_weights
from textgauge.formats.scores import wmt
from textgauge.formats.scores.mtme import read_documents
from textgauge.formats.statistics_npz import is_statistics_file
from textgauge.io.archive import is_tar, member_texts
from textgauge.io.table import Preview, base_name
from textgauge.io.text import TextFile, display_name, with_row_ends

__all__ = ["holds_judgments", "is_companion", "read_judgments"]

_ONLY_OF_JUDGMENTS = (ranking_xml, ranking_csv, trueskill, appraise, mqm, direct_assessment, hume)
# The others ask least of a file, so they come last.
FORMATS = (*_ONLY_OF_JUDGMENTS, plain_table, wide_table, mtme, bare_column)
# By their names, the files that are published beside judgments, and what to give in their place.
_BY_PRODUCTS = {
    r"\.(?:rating|domain\.score|doc\.score)$": "the .seg.score or .sys.score file beside it",
    r"^ad-sys-ranking|^ad.*wilcox|trk-mean-sd": "ad-sys-scores or ad-seg-scores of that language pair",
}


def holds_judgments(path: str, *, encoding: str | None) -> bool:
    """Rather than a metric's scores. A pipe is not looked at, since it can be read only once."""
    if not os.path.isfile(path):
        return False
    if database.fits(path) or os.path.basename(os.path.dirname(os.path.abspath(path))) == "human-scores":
        return True
    if is_statistics_file(path):
        return False
    if is_companion(path):
        return True
    for file in _files(path, encoding, lambda _: None):
        head = Preview(with_row_ends(file))
        return any(each.fits(head) for each in _ONLY_OF_JUDGMENTS) or plain_table.has_own_columns(head)
    return False


def is_companion(path: str) -> bool:
    """Whether a file only says which segments the judgments in other files are of."""
    return _lists_documents(path) or _lists_batches(path)


def read_judgments(
    paths: Sequence[str],
    *,
    language_pair: str | None = None,
    encoding: str | None = None,
    mqm_weights: str | None = None,
    documents_files: Sequence[str] = (),
    warn: Callable[[str], None],
) -> Judgments:
    """The judgments of all these files, and of folders of mt-metrics-eval.

    `language_pair` keeps only that pair, and is filled in where a file names none. `mqm_weights`
    replaces or changes the weights of a file's year. `documents_files` are the scored test set's, as
    PAIR.docs, and give line numbers to the judgments that count within documents, as do those in `paths`.
    """
    if isinstance(paths, str) or not paths:
        raise InputError("give the files of judgments as a list, with at least one in it.")
    parse_weights(mqm_weights or "")
    batch_files, given_documents = list(filter(_lists_batches, paths)), list(filter(_lists_documents, paths))
    if not (paths := [path for path in paths if path not in (*batch_files, *given_documents)]):
        raise InputError(
            "this lists a campaign's items or documents, and no judgments. Give their file as well.",
            file=[*batch_files, *given_documents][0],
        )
    collector = Collector(language_pair, warn, mqm_weights=mqm_weights, batch_files=batch_files)
    seen: set[str] = set()
    for path in paths:
        if (real := os.path.realpath(path)) in seen:
            warn(f"{display_name(path)} is given twice, and was read once.")
            continue
        seen.add(real)
        with collector.reading(display_name(path)):
            if os.path.isdir(path):
                mtme.read_folder(path, collector, encoding=encoding, warn=warn)
            elif database.fits(path):
                database.read(path, collector)
            else:
                for file in _files(path, encoding, warn):
                    _read_file(with_row_ends(file), collector)
    judgments = collector.judgments()
    lines: dict[Key, int] = {}
    for path in (*given_documents, *documents_files):
        named = os.path.basename(path).partition(".")[0]
        pairs = (
            (None, normal_pair(named))
            if is_pair(named)
            else {key.language_pair for key in collector.positions}
        )
        unplaced = {key: at for key, at in collector.positions.items() if key not in lines}
        if positions := {key: at for key, at in unplaced.items() if key.language_pair in pairs}:
            labels = read_documents(path, encoding=encoding, warn=warn)
            lines |= lines_of(positions, judgments.documents, labels, path)
    if counts_rated_only([key for key in collector.positions if key not in lines]):
        judgments = replace(judgments, counts_rated_only=True)
    return renumbered(judgments, lines) if lines else judgments


def _files(path: str, encoding: str | None, warn: Callable[[str], None]) -> Iterator[TextFile]:
    if is_tar(path):
        yield from member_texts(path, encoding=encoding, warn=warn)
    else:
        with TextFile(path, encoding=encoding, warn=warn) as file:
            yield file


def _lists_documents(path: str) -> bool:
    return re.search(r"\.docs(?:\.gz|\.xz|\.bz2)?$", path) is not None


def _lists_batches(path: str) -> bool:
    if ".json" not in os.path.basename(path) or not os.path.isfile(path):
        return False
    with TextFile(path, warn=lambda _: None) as file:
        return appraise_batches.fits(file.head())


def _read_file(file: TextFile, collector: Collector) -> None:
    head = Preview(file)
    if reader := next((each for each in FORMATS if each.fits(head)), None):
        reader.read(file, collector)
    elif remedy := next(
        (text for name, text in _BY_PRODUCTS.items() if re.search(name, base_name(file))), None
    ):
        raise InputError(f"this kind of file is not read. Give {remedy}.", file=file.name)
    elif wmt.fits(head):
        raise InputError("these are a metric's scores. Give a file of human judgments.", file=file.name)
    else:
        raise InputError(
            f"no format of judgments begins like this: {head.first[:80]!r}. Use a CSV or TSV file with the "
            "header system, segment and score, one number on each line, or a file as WMT published it "
            "(rankings, TrueSkill, direct assessment, HUME, MQM, Appraise).",
            file=file.name,
        )


from textgauge.formats.ratings import read_judgments  # noqa  MOVED
from textgauge.formats.ratings import holds_judgments  # noqa  MOVED
