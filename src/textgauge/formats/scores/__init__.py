"""Files of metric scores, told by their content."""

import os
import re
from collections.abc import Callable

from textgauge.core.errors import InputError
from textgauge.core.scores import Scores
from textgauge.formats.scores import bare_column, mtme, plain_table, score_json, wide_table, wmt
from textgauge.formats.scores.sheet import Sheet
from textgauge.io.table import Preview
from textgauge.io.text import TextFile, display_name, with_row_ends

__all__ = ["read_scores"]

_FORMATS = (score_json, plain_table, wide_table, wmt, mtme, bare_column)
# The text, Markdown and LaTeX tables of `textgauge score`.
_FOR_PEOPLE = re.compile(
    r"\s*(?:system .*[↑↓]|system  (?!.*(?:score|value|rating))|\| *system *\||\\begin\{tab)"
)


def read_scores(
    path: str,
    *,
    language_pair: str | None = None,
    encoding: str | None = None,
    warn: Callable[[str], None],
) -> list[Scores]:
    """One Scores for each metric, reference set and track in a file or a folder of mt-metrics-eval.

    `language_pair` skips the rows of other pairs. If none is left, there is a warning and no Scores.
    """
    sheet = Sheet(display_name(path), language_pair, warn)
    for each in mtme.score_files(path, "metric-scores", "*", "*/*") if os.path.isdir(path) else [path]:
        with TextFile(each, encoding=encoding, warn=warn) as file:
            _read_file(with_row_ends(file), sheet)
    return sheet.scores()


def _read_file(file: TextFile, sheet: Sheet) -> None:
    head = Preview(file)
    if _FOR_PEOPLE.match(head.text):
        raise InputError(
            "this table is for reading, and its scores are rounded. Run textgauge score again with "
            "--format json or --format tsv.",
            file=file.name,
        )
    if not (reader := next((each for each in _FORMATS if each.fits(head)), None)):
        raise InputError(
            f"no format of scores begins like this: {head.first[:80]!r}. Use a CSV or TSV file with the "
            "header system, segment and score, a WMT score file, the JSON or TSV of textgauge score, "
            "or one number on each line.",
            file=file.name,
        )
    reader.read(file, sheet)
