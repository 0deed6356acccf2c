# ruff: noqa
# TEMPORARY
"""mt-metrics-eval's score files: lines of SYSTEM SCORE, one for each system or each of its segments."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path

from textgauge.core.errors import InputError, plural
from textgauge.core.key import Key
from textgauge.core.language import is_pair, normal_pair
from textgauge.formats.corpus import documents as segment_labels
from textgauge.formats.corpus.stream import DOCUMENTS, DOMAINS, ColumnBatch
from textgauge.formats.scores.old_summary import without_summary_scores
from textgauge.formats.scores.plain_table import named_after
from textgauge.formats.scores.sheet import Sheet
from textgauge.io.compression import SUFFIXES
from textgauge.io.headerless import RowLayout, outer_layout
from textgauge.io.numbers import NumberReader, is_value
from textgauge.io.quoting import TableRow
from textgauge.io.table import Preview, base_name, fields_in
from textgauge.io.text import TextFile, with_row_ends

_NAME = re.compile(r"(.+)\.(sys|seg|doc|domain)\.score")
_STORED = re.compile(r".+\.(?:sys|seg)\.score(?:\.gz|\.xz|\.bz2)?")


def fits(head: Preview) -> bool:
    lines = head.text.split("\n")[outer_layout(head.text).start - 1 :]
    fields = next(filter(None, map(RowLayout().cells, lines)), [])
    return (
        len(fields) == 2
        and is_value(fields[1])
        and not is_value(fields[0])
        and not fields[0].endswith((",", ";"))
    )


def read(file: TextFile, sheet: Sheet) -> None:
    folder = Path(file.path).absolute().parent
    name, level = name_and_level(file)
    pair = _pair_of(folder) if level else None
    metric, _, references = name.rpartition("-") if level and "-" in name else (name, "", "")
    named_pair, _, protocol = name.partition(".")
    if level and protocol and not pair and is_pair(named_pair):  # One kind of human scores, as a metric.
        pair, metric, references = normal_pair(named_pair), protocol, ""
    if not sheet.pairs.keeps(pair):
        return
    # That tool takes higher scores for better, so it stores error metrics negated.
    column = sheet.column(metric, True if level else None, reference_set=references or None)
    test_set = folder.parent.parent.name if folder.parent.name == "metric-scores" else None
    for line, key, value in values(file, Key(test_set, pair), level):
        column.add(key, value, file.name, line)


def score_files(path: str, kind: str, *patterns: str) -> list[str]:
    """The files of systems and of segments in a folder, or in its subfolder `kind` if it has one."""
    folder = Path(path, kind) if Path(path, kind).is_dir() else Path(path)
    other = "human-scores" if kind == "metric-scores" else "metric-scores"
    found = [
        str(each)
        for pattern in patterns
        for each in folder.glob(pattern)
        if _STORED.fullmatch(each.name)
        and not each.name.startswith(".")
        and other not in each.absolute().parts[-3:-1]
    ]
    if not found:
        raise InputError(
            f"this folder has no {kind} of mt-metrics-eval (*.sys.score, *.seg.score). Name the folder of "
            "one test set, or name files.",
            file=path,
        )
    return sorted(found)


def documents_file(test_set: Path, pair: str) -> str | None:
    """The file that labels a language pair's segments in the folder of a test set."""
    paths = (test_set / "documents" / f"{pair}.docs{suffix}" for suffix in ("", *SUFFIXES))
    return next((str(path) for path in paths if path.is_file()), None)


def documents_files(score_path: str) -> list[str]:
    """Those of the test set's folder that a file or folder of metric scores is, or lies in."""
    path = Path(score_path).absolute()
    test_set = next((each.parent for each in (path, *path.parents[:2]) if each.name == "metric-scores"), path)
    return sorted(map(str, test_set.glob("documents/*.docs*"))) if test_set.is_dir() else []


def read_documents(path: str, *, encoding: str | None, warn: Callable[[str], None]) -> list[tuple[str, str]]:
    """Each segment's document and domain."""
    with TextFile(path, encoding=encoding, warn=warn) as file:
        batch: ColumnBatch = next(segment_labels.read_documents(file).batches, {DOCUMENTS: []})
    return list(zip_longest(batch[DOCUMENTS], batch.get(DOMAINS, ()), fillvalue=""))


def name_and_level(file: TextFile) -> tuple[str, str | None]:
    """The parts of NAME.LEVEL.score. Any other name has no level."""
    if not (found := _NAME.fullmatch(base_name(file))):
        return named_after(file), None
    if found[2] not in ("sys", "seg"):
        raise InputError(f"{found[2]} scores are not read. Use the sys or seg file.", file=file.name)
    return found[1], found[2]


def values(file: TextFile, place: Key, level: str | None) -> Iterator[tuple[int, Key, float | None]]:
    """Each line's number, key and value. Without a level, systems that repeat have segments."""
    file = with_row_ends(file)
    lines, spaced = outer_layout(file.head()).lines(file), RowLayout()
    rows = [
        TableRow(at, fields)
        for at, line in lines
        if (fields := spaced.cells(line) if '"' in line else line.split())
    ]
    for number, fields in rows:
        if len(fields) != 2:
            raise InputError(
                f"the row has {fields_in(fields)}, not SYSTEM SCORE. Write None for a missing score.",
                file=file.name,
                line=number,
            )
    sizes = Counter(fields[0] for _, fields in rows)
    if 1 in sizes.values():
        rows = without_summary_scores(rows, file, system=0, score=1)
        sizes = Counter(fields[0] for _, fields in rows)
    segmented = level == "seg" or (level is None and len(sizes) < len(rows))
    if segmented and len(set(sizes.values())) > 1:
        (most, high), *_, (fewest, low) = sizes.most_common()
        raise InputError(
            f"{most} has {plural(high, 'line')} and {fewest} has {low:,}, so the lines cannot be matched to "
            "segments. Give every system a line for each segment, with None for a missing score.",
            file=file.name,
        )
    seen: Counter[str] = Counter()
    with NumberReader(file, has_gaps=True) as numbers:
        for number, (system, cell) in rows:
            seen[system] += 1
            key = Key(place.test_set, place.language_pair, system, str(seen[system]) if segmented else None)
            yield number, key, numbers.read(cell, number)


def _pair_of(folder: Path) -> str | None:
    return normal_pair(folder.name) if "-" in folder.name and is_pair(folder.name) else None


from textgauge.formats.ratings.mtme import documents_files  # noqa  MOVED
