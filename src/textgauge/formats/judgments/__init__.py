"""Files of human judgments, told by their content."""

import os
from collections.abc import Callable, Sequence

from textgauge.formats.columns import Head
from textgauge.formats.judgments import (
    bare_column,
    database,
    direct_assessment,
    esa,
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
from textgauge.formats.rewriting import with_row_ends
from textgauge.formats.scores import wmt
from textgauge.formats.statistics_file import is_statistics_file
from textgauge.formats.text import TextFile, display_name
from textgauge.model.errors import InputError
from textgauge.model.judgments import Judgments

__all__ = ["holds_judgments", "read_judgments"]

_ONLY_OF_JUDGMENTS = (ranking_xml, ranking_csv, trueskill, esa, mqm, direct_assessment, hume)
# The others ask least of a file, so they come last.
FORMATS = (*_ONLY_OF_JUDGMENTS, plain_table, wide_table, mtme, bare_column)


def holds_judgments(path: str, *, encoding: str | None) -> bool:
    """Rather than a metric's scores. A pipe is not looked at, since it can be read only once."""
    if not os.path.isfile(path):
        return False
    if database.fits(path) or os.path.basename(os.path.dirname(os.path.abspath(path))) == "human-scores":
        return True
    if is_statistics_file(path):
        return False
    with TextFile(path, encoding=encoding, warn=lambda _: None) as file:
        head = Head(with_row_ends(file))
    return any(each.fits(head) for each in _ONLY_OF_JUDGMENTS) or plain_table.has_own_columns(head)


def read_judgments(
    paths: Sequence[str],
    *,
    language_pair: str | None = None,
    encoding: str | None = None,
    warn: Callable[[str], None],
) -> Judgments:
    """The judgments of all these files, and of folders of mt-metrics-eval.

    `language_pair` keeps only that pair, and is filled in where a file names none.
    """
    if isinstance(paths, str) or not paths:
        raise InputError("give the files of judgments as a list, with at least one in it.")
    collector = Collector(language_pair, warn)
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
                with TextFile(path, encoding=encoding, warn=warn) as file:
                    _read_file(with_row_ends(file), collector)
    return collector.judgments()


def _read_file(file: TextFile, collector: Collector) -> None:
    head = Head(file)
    if reader := next((each for each in FORMATS if each.fits(head)), None):
        reader.read(file, collector)
    elif wmt.fits(head):
        raise InputError("these are a metric's scores. Give a file of human judgments.", file=file.name)
    else:
        raise InputError(
            f"no format of judgments begins like this: {head.first[:80]!r}. Use a CSV or TSV file with the "
            "header system, segment and score, one number on each line, or a file as WMT published it "
            "(rankings, TrueSkill, direct assessment, HUME, MQM, ESA).",
            file=file.name,
        )
