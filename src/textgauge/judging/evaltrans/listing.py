"""What a database holds, as reports: its counts, sources, targets, items and history."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import groupby

from textgauge.core.entries import Entry, Target, sentence_key
from textgauge.core.key import Key
from textgauge.judging.evaltrans.selection import EVERYTHING, Selection, selected_among, sentences_of
from textgauge.report.report import Report
from textgauge.report.table import Cell, Table
from textgauge.store import languages
from textgauge.store.conflicts import Changes
from textgauge.store.database import (
    Database,
    check_known_language,
    entries_by_pair,
    language_names,
    pooled_entries,
)
from textgauge.store.judgments import ranking_text
from textgauge.store.queries import dimensions_in_use
from textgauge.store.reading import Event
from textgauge.store.scales import describe_scale, ends


def selected_targets(entry: Entry, selection: Selection = EVERYTHING) -> list[Target]:
    """The best first, and the unjudged last."""
    sentences = sentences_of(selection)
    in_files = [target.number for target in entry.targets if sentence_key(target.text) in sentences]
    chosen = set(selected_among(selection, [target.number for target in entry.targets], in_files, "target"))
    targets = (target for target in entry.targets if target.number in chosen)
    return sorted(targets, key=lambda target: 1 if target.score is None else -target.score)


def rows_report(header: Sequence[str], rows: Iterable[Sequence[Cell]], title: str = "") -> Report:
    listed = list(rows)
    return Report(
        records=lambda: (dict(zip(header, row, strict=True)) for row in listed),
        tables=lambda: [Table([name.replace("_", " ") for name in header], listed, title=title)],
        flat_rows=lambda: [header, *listed],
    )


def changes_report(changes: Changes) -> Report:
    counts = asdict(changes)
    del counts["warnings"]
    added = ("sources", "targets", "judgments", "rankings", "verdicts")
    header = [f"new {name}" if name in added else name for name in counts]
    return Report(records=lambda: [counts], tables=lambda: [Table(header, [list(counts.values())])])


def info_report(database: Database) -> Report:
    with database.snapshot():
        facts: dict[str, Cell] = {**asdict(database.counts()), "version_id": database.version_id}
        dimensions, pairs = dimensions_in_use(database), languages.distinct(language_names(database))
    rows = [(name.replace("_", " "), value) for name, value in facts.items() if isinstance(value, int)]
    notes = [f"Version: {facts['version_id']}"] if facts["version_id"] else []
    notes += [f"Language pairs: {', '.join(pairs)}"] if pairs else []
    tables = [Table(("", "count"), rows, notes)]
    if dimensions:
        scales = [
            (name, describe_scale(scale), main, main and ends(scale)[0] is not None, count)
            for name, scale, main, count in dimensions
        ]
        tables.append(Table(("dimension", "scale", "main", "in the 0-10 score", "judgments"), scales))
    record = {**facts, "dimensions": [dimension.name for dimension in dimensions], "language_pairs": pairs}
    return Report(records=lambda: [record], tables=lambda: tables)


def sources_report(
    database: Database, *, selection: Selection = EVERYTHING, language: str | None = None
) -> Report:
    """A target counts once, in however many language pairs it is judged."""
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
    """A source's targets, with a row for each language pair that one is in."""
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
    """How many targets have a verdict on this item."""
    return sum(target.verdicts[position] is not None for target in entry.targets)


def items_report(entry: Entry) -> Report:
    rows = ((entry.number, at, verdict_count(entry, at), text) for at, text in enumerate(entry.items))
    return rows_report(("source", "item", "verdicts", "text"), rows, _title(entry))


def selected_history(
    database: Database,
    *,
    source: int | None = None,
    selection: Selection = EVERYTHING,
    language: str | None = None,
) -> Iterable[Event]:
    """Given a source, the selection is one of its targets."""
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
    return (
        each
        for each in events
        if not (each.language_pair and languages.others([each.language_pair], language))
    )


def history_report(events: Iterable[Event]) -> Report:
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
    rows = [
        (
            *(
                _time(event.made),
                _time(event.superseded),
                event.source,
                event.target,
                *(event.key or Key(language_pair=event.language_pair)),
            ),
            *(event.dimension, event.judge, event.campaign or None, _value(event)),
        )
        for event in events
    ]

    def tables() -> list[Table]:
        used = [at for at in range(len(header)) if not rows or any(row[at] is not None for row in rows)]
        cells = [["" if row[at] is None else row[at] for at in used] for row in rows]
        return [Table([header[at].replace("_", " ") for at in used], cells)]

    whole = rows_report(header, rows)
    return Report(records=whole.records, tables=tables, flat_rows=whole.flat_rows)


def _time(time: datetime | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else None


def _value(event: Event) -> Cell:
    if event.dimension == "ranking" and isinstance(event.value, str):
        return ranking_text(event.value)
    return event.value


def _title(entry: Entry) -> str:
    return f"Source {entry.number}: {entry.source}"
