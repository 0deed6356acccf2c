"""WMT's direct assessment by crowds: means for systems or segments, HUME's too, and the workers' ratings."""

import re
from collections.abc import Collection

import polars as pl

from textgauge.core.judgments import STANDARDISED
from textgauge.core.language import normal_pair, pair_in_name
from textgauge.core.table import KEY, NAME, distinct, first_rows
from textgauge.formats.ratings.builder import JudgmentsBuilder, PairFilter, with_names
from textgauge.formats.ratings.repeats import Repeat
from textgauge.formats.ratings.scales import DA
from textgauge.formats.ratings.summary_rows import without_summary_scores
from textgauge.formats.ratings.table import COLUMNS, all_names
from textgauge.io.columns import (
    find_columns,
    map_names,
    number_column,
    read_frame,
    refuse_rows,
    segment_id_column,
    whole_number_column,
)
from textgauge.io.numbers import NumberReader, segment_id
from textgauge.io.table import Preview, base_name, find_column, read_columns
from textgauge.io.text import TextFile

_MEAN_COLUMNS = {
    "system": "sys",
    "segment": "segid sid",
    "language_pair": COLUMNS["language_pair"],
    "z": "zscr scr",
    "raw": "rawscr",
}
_RATING_COLUMNS = {
    "system": "sysid",
    "segment": "sid",
    "score": "score",
    "judge": "workerid",
    "type": "type",
    "source": "inputsrc",
    "target": "inputtrg",
}
_NUMBERED = re.compile(r"(.+)\.(1?\d)")


def fits(preview: Preview) -> bool:
    """Tell whether a header is that of means or of ratings."""
    has_means = preview.has("sys", "zscr rawscr") or preview.has("sys", "sid", "scr")
    return has_means or preview.has(*_RATING_COLUMNS.values())


def read_judgments(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add the standardised and the raw scores that the file has."""
    (_read_ratings if Preview(file).has(*_RATING_COLUMNS.values()) else _read_means)(file, builder)


def _read_means(file: TextFile, builder: JudgmentsBuilder) -> None:
    builder.declare("z", STANDARDISED)
    builder.declare("raw", DA, main=False)
    table = read_columns(file, ["sys", "segid", "sid", "scr", "zscr", "rawscr"])
    has_ids, is_hume = (find_column(table, name, file) is not None for name in ("segid", "scr"))
    columns = find_columns(table, _MEAN_COLUMNS, file)
    if not (dimensions := [name for name in ("z", "raw") if name in columns]):
        return
    rows = read_frame(table, file, columns, optional=KEY, strings=dimensions)
    rows = without_summary_scores(rows.with_columns(score=dimensions[0]), {*columns, "system"}, file)
    lacks_name = pl.col("system").is_null() | (pl.col("segment").is_null() & has_ids)
    refuse_rows(rows, lacks_name, "SYS or SEGID is empty. Fill it in.", file)
    first_line = 0 if is_hume else _first_line(rows)
    rows = rows.with_columns(pl.col("language_pair").fill_null(pl.lit(pair_in_name(base_name(file)), NAME)))
    rows = _with_usual_names(rows, builder.pairs)
    documents = map_names(rows, "segment", lambda segment: segment.rpartition("::")[0])
    if "segment" in columns and not has_ids:
        segments = _line_numbers(rows, "SID", first_line, file)
    else:
        segments = segment_id_column(rows)
    rows = rows.with_columns(segment=segments, document=documents)
    builder.add_labels(rows, file.name)
    with NumberReader(file) as numbers:
        parts = [
            with_names(rows, dimension=name).with_columns(value=number_column(rows, name, numbers))
            for name in dimensions
        ]
    builder.add(pl.concat(parts).sort("line", maintain_order=True), file.name)


def _read_ratings(file: TextFile, builder: JudgmentsBuilder) -> None:
    """Add all ratings of outputs. WMT counts those too that a worker was asked for a second time."""
    table = read_columns(file, all_names(_RATING_COLUMNS))
    columns = find_columns(table, _RATING_COLUMNS, file)
    rows = read_frame(
        table, file, columns, optional=[*KEY, *_RATING_COLUMNS], strings=["score"], drop_summaries=True
    )
    rows = rows.filter(~pl.col("type").is_in(["REF", "BAD_REF"]).fill_null(False))
    is_sound = pl.col("type").is_in(["SYSTEM", "REPEAT"]).fill_null(False) & pl.col("system").is_not_null()
    message = "a row needs a sys_id, and the type SYSTEM, REPEAT, REF or BAD_REF. Correct it."
    refuse_rows(rows, ~is_sound, message, file)
    is_standardised = "stnd" in base_name(file) or rows["score"].str.contains("^[-−]").any()
    dimension, scale = ("z", STANDARDISED) if is_standardised else ("raw", DA)
    builder.declare(dimension, scale)
    first_line = _first_line(rows)
    languages = pl.col("source", "target").cast(pl.String).fill_null("")
    rows = _with_usual_names(
        rows.with_columns(language_pair=pl.concat_str(languages, separator="-")), builder.pairs
    )
    with NumberReader(file) as numbers:
        rows = rows.with_columns(value=number_column(rows, "score", numbers)).drop_nulls("value")
    rows = rows.with_columns(segment=_line_numbers(rows, "sid", first_line, file))
    # Under the worker's name, a second rating would replace the first in a database.
    is_first = pl.int_range(pl.len()) == pl.Series(first_rows(rows, [*KEY, "judge"]))
    rows = with_names(rows, dimension=dimension).with_columns(pl.when(is_first).then("judge"))
    builder.add(rows, file.name, Repeat.SETTLED)


def _first_line(rows: pl.DataFrame) -> int:
    """Return the SID of line 1. WMT's is the line number, so only a 0 shows another count."""
    return 0 if "0" in map(segment_id, distinct(rows, "segment")) else 1


def _line_numbers(rows: pl.DataFrame, heading: str, first_line: int, file: TextFile) -> pl.Series:
    rows = rows.with_columns(pl.col("segment").fill_null(""))
    return (whole_number_column(rows, "segment", heading, least=0, file=file) + 1 - first_line).cast(
        pl.String
    )


def _with_usual_names(rows: pl.DataFrame, pairs: PairFilter) -> pl.DataFrame:
    """Return the rows of the wanted pair, with pairs and systems named as in WMT's other files."""
    systems = _without_numbers(distinct(rows, "system"))
    # WMT22's files call Livonian lv, which is Latvian. Only a participant's name tells them apart.
    is_livonian = "Liv4ever" in systems.values() and pairs.wanted != "lv-en"

    def usual_pair(written: str) -> str:
        return "liv-en" if (pair := normal_pair(written)) == "lv-en" and is_livonian else pair

    named = map_names(rows, "system", systems.get), map_names(rows, "language_pair", usual_pair)
    return pairs.select(rows.with_columns(named))


def _without_numbers(systems: Collection[str]) -> dict[str, str]:
    """Return each system's name without the number that WMT22 appends, as in Online-A.6."""
    machines = [name for name in systems if not name.upper().startswith("HUMAN")]
    stems = {name: match[1] for name in machines if (match := _NUMBERED.fullmatch(name))}
    are_all_numbered = len(machines) == len(set(stems.values())) > 1
    # Versions, as in GPT-4.1 and Claude-3.5, have a digit before the period.
    is_numbering = are_all_numbered and any(stem[-1].isalpha() for stem in stems.values())
    return {name: stems.get(name, name) if is_numbering else name for name in systems}
