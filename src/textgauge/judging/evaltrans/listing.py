"""What a database holds, as reports: its counts, sources, targets, items and history."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import filterfalse, groupby

from textgauge.core.entries import Entry, Target, sentence_key
from textgauge.core.key import Key
from textgauge.judging.evaltrans.selection import EVERYTHING, Selection, selected_among, sentences_of
from textgauge.report.report import Report
from textgauge.report.table import Cell, Table
from textgauge.store import languages
from textgauge.store.conflicts import Changes
from textgauge.store.contents import Event
from textgauge.store.database import Database
from textgauge.store.judgments import describe_ranking
from textgauge.store.queries import (
    check_known_language,
    dimensions_in_use,
    entries_by_pair,
    language_names,
    pooled_entries,
)
from textgauge.store.scales import describe_scale, gives_score


def selected_targets(entry: Entry, selection: Selection = EVERYTHING) -> list[Target]:
    """Return the selected targets, the best first and the unjudged last."""
    sentences = sentences_of(selection)
    in_files = [target.number for target in entry.targets if sentence_key(target.text) in sentences]
    chosen = set(selected_among(selection, [target.number for target in entry.targets], in_files, "target"))
    targets = (target for target in entry.targets if target.number in chosen)
    return sorted(targets, key=lambda target: 1 if target.score is None else -target.score)


def rows_report(header: Sequence[str], rows: Iterable[Sequence[Cell]], title: str = "") -> Report:
    """Return a report of one plain table, whose column names are the keys of its records."""
    listed = list(rows)
    return Report(
        records=lambda: (dict(zip(header, row, strict=True)) for row in listed),
        tables=lambda: [Table([name.replace("_", " ") for name in header], listed, title=title)],
        flat_rows=lambda: [header, *listed],
    )


def changes_report(changes: Changes) -> Report:
    """Return the counts of an import."""
    counts = asdict(changes)
    del counts["warnings"]
    added = ("sources", "targets", "judgments", "rankings", "verdicts")
    header = [f"new {name}" if name in added else name for name in counts]
    return Report(records=lambda: [counts], tables=lambda: [Table(header, [list(counts.values())])])


def info_report(database: Database) -> Report:
    """Return a database's counts, language pairs and dimensions."""
    with database.snapshot():
        counts: dict[str, Cell] = {**asdict(database.counts()), "version_id": database.version_id}
        dimensions, pairs = dimensions_in_use(database), languages.distinct(language_names(database))
    rows = [(name.replace("_", " "), value) for name, value in counts.items() if isinstance(value, int)]
    notes = [f"Version: {counts['version_id']}"] if counts["version_id"] else []
    notes += [f"Language pairs: {', '.join(pairs)}"] if pairs else []
    tables = [Table(("", "count"), rows, notes)]
    if dimensions:
        scales = [
            (name, describe_scale(scale), main, main and gives_score(scale), count)
            for name, scale, main, count in dimensions
        ]
        tables.append(Table(("dimension", "scale", "main", "in the 0-10 score", "judgments"), scales))
    record = {**counts, "dimensions": [dimension.name for dimension in dimensions], "language_pairs": pairs}
    return Report(records=lambda: [record], tables=lambda: tables)


def sources_report(
    database: Database, *, selection: Selection = EVERYTHING, language: str | None = None
) -> Report:
    """Return the list of sources. A target counts once, in however many language pairs it is judged."""
    check_known_language(database, language)
    numbers = None if selection.is_everything else selection.sources(database)
    parts: Iterable[Entry]
    if language:
        parts = (entry for _, entry in entries_by_pair(database, numbers, language))
    else:
        parts = pooled_entries(database, numbers)
    rows = []
    for (number, source, items), entries in groupby(parts, lambda entry: entry[:3]):
        targets = [target for entry in entries for target in entry.targets]
        judged = {target.number for target in targets if target.score is not None}
        rows.append((number, len({target.number for target in targets}), len(judged), len(items), source))
    return rows_report(("source", "targets", "judged", "items", "text"), rows)


def source_report(
    database: Database, source: int, *, selection: Selection = EVERYTHING, language: str | None = None
) -> Report:
    """Return a source's targets, with a row for each language pair that one is in."""
    check_known_language(database, language)
    whole = database.entry(source)
    chosen = {target.number for target in selected_targets(whole, selection)}
    rows = [
        (pair, target)
        for pair, entry in entries_by_pair(database, [source], language)
        for target in selected_targets(entry)
        if target.number in chosen
    ]
    return _targets_report(whole, rows)


def targets_report(entry: Entry, targets: Iterable[Target], language_pair: str = "") -> Report:
    """Return these of a source's targets, in one language pair or in none."""
    return _targets_report(entry, [(language_pair, target) for target in targets])


def _targets_report(entry: Entry, targets: Sequence[tuple[str, Target]]) -> Report:
    header = ["source", "target", "score", "verdicts", "text"]
    rows: list[list[Cell]] = [
        [entry.number, number, score, " ".join(verdict or "?" for verdict in verdicts), text]
        for _, (number, text, score, verdicts) in targets
    ]
    if any(pair for pair, _ in targets):
        header.append("language_pair")
        for row, (pair, _) in zip(rows, targets, strict=True):
            row.append(pair or None)
    return rows_report(header, rows, _title(entry))


def verdict_count(entry: Entry, position: int) -> int:
    """Return how many targets have a verdict on an item."""
    return sum(target.verdicts[position] is not None for target in entry.targets)


def items_report(entry: Entry) -> Report:
    """Return a source's information items, each with the number of its verdicts."""
    rows = ((entry.number, item, verdict_count(entry, item), text) for item, text in enumerate(entry.items))
    return rows_report(("source", "item", "verdicts", "text"), rows, _title(entry))


def selected_history(
    database: Database,
    *,
    source: int | None = None,
    selection: Selection = EVERYTHING,
    language: str | None = None,
) -> Iterable[Event]:
    """Return the history of the selected sources or, given a source, of its selected targets."""
    check_known_language(database, language)
    events: Iterable[Event]
    if source is None:
        events = database.history(numbers=None if selection.is_everything else selection.sources(database))
    else:
        targets = {target.number for target in selected_targets(database.entry(source), selection)}
        of_source = database.history(numbers=[source])
        events = (event for event in of_source if selection.is_everything or event.target in targets)
    if not language:
        return events

    def is_of_other_pair(event: Event) -> bool:
        return bool(event.language_pair and languages.others([event.language_pair], language))

    return filterfalse(is_of_other_pair, events)


def history_report(events: Iterable[Event]) -> Report:
    """Return a row for each event. The table leaves out the columns that are empty."""
    header = (
        "made",
        "superseded",
        "source",
        "target",
        *Key._fields,
        "dimension",
        "judge",
        "campaign",
        "value",
    )
    rows = [_history_row(event) for event in events]

    def tables() -> list[Table]:
        used = [
            column
            for column in range(len(header))
            if not rows or any(row[column] is not None for row in rows)
        ]
        cells = [["" if row[column] is None else row[column] for column in used] for row in rows]
        return [Table([header[column].replace("_", " ") for column in used], cells)]

    whole = rows_report(header, rows)
    return Report(records=whole.records, tables=tables, flat_rows=whole.flat_rows)


def _history_row(event: Event) -> tuple[Cell, ...]:
    times = _time(event.made), _time(event.superseded)
    key = event.key or Key(language_pair=event.language_pair)
    author = event.judge, event.campaign or None
    return *times, event.source, event.target, *key, event.dimension, *author, _value(event)


def _time(time: datetime | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else None


def _value(event: Event) -> Cell:
    if event.dimension == "ranking" and isinstance(event.value, str):
        return describe_ranking(event.value)
    return event.value


def _title(entry: Entry) -> str:
    return f"Source {entry.number}: {entry.source}"
