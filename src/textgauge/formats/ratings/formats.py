"""The one list of formats of scores and judgments, and how a file is matched to one."""

import re
from collections.abc import Callable
from typing import NamedTuple

from textgauge.core.errors import InputError
from textgauge.formats.ratings import (
    bare_column,
    da,
    esa,
    hume,
    judgment_table,
    mqm,
    mtme,
    score_json,
    table,
    wmt_rankings,
    wmt_scores,
)
from textgauge.formats.ratings.builder import JudgmentsBuilder, ScoresBuilder
from textgauge.io.table import Preview, base_name
from textgauge.io.text import TextFile, with_row_ends


class RatingsFormat(NamedTuple):
    """A format: how to tell it from a file's first lines, and its readers for the kinds that it can hold."""

    name: str
    fits: Callable[[Preview], bool]
    scores: Callable[[TextFile, ScoresBuilder], None] | None = None
    judgments: Callable[[TextFile, JudgmentsBuilder], None] | None = None


PUBLISHED_JUDGMENTS = (
    RatingsFormat("ranking XML", wmt_rankings.fits_xml, judgments=wmt_rankings.read_xml),
    RatingsFormat("ranking CSV", wmt_rankings.fits_csv, judgments=wmt_rankings.read_csv),
    RatingsFormat("TrueSkill", wmt_rankings.fits_trueskill, judgments=wmt_rankings.read_trueskill),
    RatingsFormat("Appraise", esa.fits, judgments=esa.read_judgments),
    RatingsFormat("MQM", mqm.fits, judgments=mqm.read_judgments),
    RatingsFormat("direct assessment", da.fits, judgments=da.read_judgments),
    RatingsFormat("HUME", hume.fits, judgments=hume.read_judgments),
)
# The first that fits is used, so those that ask least of a file come last.
FORMATS = (
    RatingsFormat("score JSON", score_json.fits, scores=score_json.read_scores),
    *PUBLISHED_JUDGMENTS,
    RatingsFormat("table", table.fits, scores=table.read_scores),
    RatingsFormat("table", judgment_table.fits, judgments=judgment_table.read_judgments),
    RatingsFormat(
        "WMT19", wmt_scores.fits_wide_table, wmt_scores.read_wide_scores, wmt_scores.read_wide_judgments
    ),
    RatingsFormat("WMT", wmt_scores.fits, scores=wmt_scores.read_scores),
    RatingsFormat("mt-metrics-eval", mtme.fits, mtme.read_scores, mtme.read_judgments),
    RatingsFormat("bare column", bare_column.fits, bare_column.read_scores, bare_column.read_judgments),
)

# The text, Markdown and LaTeX tables of `textgauge score`.
_FOR_PEOPLE = re.compile(
    r"\s*(?:system .*[↑↓]|system  (?!.*(?:score|value|rating))|\| *system *\||\\begin\{tab)"
)
# By their names, the files that are published beside judgments, and what to give in their place.
_BY_PRODUCTS = {
    r"\.(?:rating|domain\.score|doc\.score)$": "the .seg.score or .sys.score file beside it",
    r"^ad-sys-ranking|^ad.*wilcox|trk-mean-sd": "ad-sys-scores or ad-seg-scores of that language pair",
}


def add_scores(file: TextFile, builder: ScoresBuilder) -> None:
    """Read a file of scores in whichever format it has."""
    preview = Preview(file := with_row_ends(file))
    if _FOR_PEOPLE.match(preview.text):
        raise InputError(
            "this table is for reading, and its scores are rounded. Run textgauge score again with "
            "--format json or --format tsv.",
            file=file.name,
        )
    for candidate in FORMATS:
        if candidate.scores and candidate.fits(preview):
            return candidate.scores(file, builder)
    raise InputError(
        f"no format of scores begins like this: {preview.first[:80]!r}. Use a CSV or TSV file with the "
        "header system, segment and score, a WMT score file, the JSON or TSV of textgauge score, "
        "or one number on each line.",
        file=file.name,
    )


def add_judgments(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Read a file of judgments in whichever format it has."""
    preview = Preview(file := with_row_ends(file))
    for candidate in FORMATS:
        if candidate.judgments and candidate.fits(preview):
            return candidate.judgments(file, builder)
    for pattern, remedy in _BY_PRODUCTS.items():
        if re.search(pattern, base_name(file)):
            raise InputError(f"this kind of file is not read. Give {remedy}.", file=file.name)
    if wmt_scores.fits(preview):
        raise InputError("these are a metric's scores. Give a file of human judgments.", file=file.name)
    raise InputError(
        f"no format of judgments begins like this: {preview.first[:80]!r}. Use a CSV or TSV file with the "
        "header system, segment and score, one number on each line, or a file as WMT published it "
        "(rankings, TrueSkill, direct assessment, HUME, MQM, Appraise).",
        file=file.name,
    )
