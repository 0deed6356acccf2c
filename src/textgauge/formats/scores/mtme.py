"""mt-metrics-eval's score files: lines of SYSTEM SCORE, one for each system or each of its segments."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from textgauge.formats.columns import Head, base_name
from textgauge.formats.headless import Frame, outer_frame
from textgauge.formats.numbers import Numbers, is_value
from textgauge.formats.rewriting import with_row_ends
from textgauge.formats.scores.plain_table import named_after
from textgauge.formats.scores.sheet import Sheet
from textgauge.formats.table import fields_in
from textgauge.formats.text import TextFile
from textgauge.model.errors import InputError, plural
from textgauge.model.key import Key
from textgauge.model.language import is_pair, normal_pair

_NAME = re.compile(r"(.+)\.(sys|seg|doc|domain)\.score")
_STORED = re.compile(r".+\.(?:sys|seg)\.score(?:\.gz|\.xz|\.bz2)?")


def fits(head: Head) -> bool:
    lines = head.text.split("\n")[outer_frame(head.text).start - 1 :]
    fields = next(filter(None, map(Frame().cells, lines)), [])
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
    if not sheet.pairs.keeps(pair):
        return
    metric, _, references = name.rpartition("-") if level and "-" in name else (name, "", "")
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
    lines, spaced = outer_frame(file.head()).lines(file), Frame()
    rows = [
        (at, fields) for at, line in lines if (fields := spaced.cells(line) if '"' in line else line.split())
    ]
    for number, fields in rows:
        if len(fields) != 2:
            raise InputError(
                f"the row has {fields_in(fields)}, not SYSTEM SCORE. Write None for a missing score.",
                file=file.name,
                line=number,
            )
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
    with Numbers(file) as numbers:
        for number, (system, cell) in rows:
            seen[system] += 1
            key = Key(place.test_set, place.language_pair, system, str(seen[system]) if segmented else None)
            yield number, key, numbers.read(cell, number)


def _pair_of(folder: Path) -> str | None:
    return normal_pair(folder.name) if "-" in folder.name and is_pair(folder.name) else None
