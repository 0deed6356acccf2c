"""The queries: entries, current judgments, history and counts."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

from textgauge.core.entries import Columns, Entry, Target, Verdict, sentence_key
from textgauge.core.judgments import JudgedText, Judgment, Judgments, Ranking, Scale, Span
from textgauge.core.key import Key
from textgauge.store import languages
from textgauge.store.dimensions import SCALE_COLUMNS, scale_of
from textgauge.store.languages import PAIR_OF_JUDGMENT
from textgauge.store.scales import POINTS
from textgauge.store.spellings import Spellings, are_keys

_TEXTS = "LEFT JOIN targets t ON t.id = k.target LEFT JOIN sources s ON s.number = t.source"
KEYS_WITH_TEXTS = f"""SELECT k.id, test_set, language_pair, system, segment,
    coalesce(exact_source, s.text), coalesce(exact_output, t.text), superseded FROM keys k {_TEXTS}"""
_CHOSEN = "IN (SELECT value FROM json_each(:sources))"
_OF_CAMPAIGN = "(:campaign IS NULL OR campaign = :campaign)"
_CHOSEN_TARGETS = f"IN (SELECT id FROM targets WHERE source {_CHOSEN})"
RANKED_IN_SOURCES = f"""(segment, language_pair, test_set) IN (
    SELECT segment, language_pair, test_set FROM keys
    WHERE +superseded IS NULL AND target {_CHOSEN_TARGETS})"""

_TARGETS = "SELECT number, {text}, score {verdicts} FROM targets WHERE source = ? ORDER BY number"
_AMONG_OTHERS = "IN (SELECT value FROM json_each(?2))"
_OTHER_PAIR = f"{PAIR_OF_JUDGMENT} {_AMONG_OTHERS}"
# A target stays if it is in this language pair or in none. So does one that is judged without a pair, unless
# its keys show that it is of another language.
_TARGETS_OF_PAIR = f"""SELECT number, {{text}}, (
        SELECT avg({POINTS}) FROM judgments j JOIN dimensions d ON d.id = j.dimension
        LEFT JOIN keys k ON k.id = j.key WHERE j.target = t.id AND j.superseded IS NULL
        AND d.main AND d.best IS NOT NULL AND NOT {_OTHER_PAIR}
    ) FROM targets t WHERE source = ?1 AND (
        coalesce(
            nullif((SELECT min(language_pair {_AMONG_OTHERS}) FROM target_pairs WHERE target = t.id), 1),
            (SELECT min(language_pair {_AMONG_OTHERS}) FROM keys WHERE target = t.id AND +superseded IS NULL),
            EXISTS (SELECT 1 FROM target_pairs WHERE target = t.id)
        ) = 0
        OR NOT EXISTS (SELECT 1 FROM keys WHERE target = t.id AND +superseded IS NULL) AND (
            EXISTS (SELECT 1 FROM judgments WHERE target = t.id AND language_pair = '' AND superseded IS NULL)
            OR EXISTS (SELECT 1 FROM verdicts
                WHERE target = t.id AND language_pair = '' AND superseded IS NULL))
    ) ORDER BY number"""
_VERDICTS_OF_PAIR = f"""SELECT t.number, position, verdict
    FROM targets t JOIN verdicts v ON v.target = t.id JOIN items i ON i.id = v.item
    WHERE t.source = ?1 AND superseded IS NULL AND language_pair NOT {_AMONG_OTHERS} ORDER BY made, v.id"""
_SCORED_JUDGMENTS = f"""SELECT count(*) FROM targets t JOIN judgments j ON j.target = t.id
    JOIN dimensions d ON d.id = j.dimension LEFT JOIN keys k ON k.id = j.key
    WHERE t.source = ?1 AND t.number = ?3 AND j.superseded IS NULL AND d.main AND d.best IS NOT NULL
    AND NOT {_OTHER_PAIR}"""
# The references of one language pair that are none in another.
_OF_ONE_PAIR = f"""WITH scored AS NOT MATERIALIZED (
        SELECT j.target, {PAIR_OF_JUDGMENT} AS pair, {POINTS} AS points
        FROM judgments j JOIN dimensions d ON d.id = j.dimension LEFT JOIN keys k ON k.id = j.key
        WHERE j.superseded IS NULL AND d.main AND d.best IS NOT NULL)
    SELECT count(DISTINCT target) FROM scored perfect JOIN targets t ON t.id = perfect.target
    WHERE points = 10 AND pair != '' AND t.score < 10 AND NOT EXISTS (
        SELECT 1 FROM scored WHERE target = t.id AND pair IN ('', perfect.pair) AND points < 10)"""
_HASH, _HASHED_TARGET = re.compile("text [0-9a-f]{16}"), re.compile(r"target \d+")


@dataclass(frozen=True)
class DatabaseCounts:
    sources: int
    targets: int
    judged_targets: int  # with a score from 0 to 10
    references: int
    items: int
    judgments: int  # current, as are the next two
    rankings: int
    verdicts: int
    superseded: int
    judges: int
    campaigns: int
    systems: int
    samples: int


class Dimension(NamedTuple):
    name: str
    scale: Scale
    main: bool
    judgments: int  # current


class Event(NamedTuple):
    """A judgment, ranking or verdict, current or not."""

    made: datetime
    superseded: datetime | None
    source: int | None  # These two numbers are None where the text is unknown.
    target: int | None
    key: Key | None  # None where the pair of sentences is the key
    dimension: str  # or "ranking", or "item N"
    judge: str | None
    campaign: str
    value: float | str
    language_pair: str | None = None


def key_of(test_set: str, language_pair: str, system: str, segment: str) -> Key:
    return Key(test_set or None, language_pair or None, system or None, segment or None)


def has_hashed_name(key: Key) -> bool:
    """Whether both the system and the segment are hashes, which the table reader gives to a pair of texts."""
    return is_hash(key.segment) and (is_hash(key.system) or bool(_HASHED_TARGET.fullmatch(key.system or "")))


def is_hash(name: str | None) -> bool:
    return _HASH.fullmatch(name or "") is not None


@lru_cache(maxsize=4096)
def _verdicts(shown: str, items: int) -> tuple[Verdict | None, ...]:
    given = [Verdict(name) if name else None for name in shown.split(",")] if shown else []
    return (*given, *[None] * (items - len(given)))


def _rows_by_source(
    connection: sqlite3.Connection, numbers: Iterable[int] | None, other_pairs: Sequence[str], text: str
) -> Iterator[tuple[int, str, tuple[str, ...], list[Any]]]:
    """Each source's number, text, items and rows of targets, in which `text` is the SQL for a text.

    A row is a number, a text and a score. Only where the source has items do the verdicts follow.
    """
    of_source, more = (_TARGETS_OF_PAIR, (json.dumps(other_pairs),)) if other_pairs else (_TARGETS, ())
    scored, with_verdicts = (of_source.format(text=text, verdicts=column) for column in ("", ", verdicts"))
    where = "" if numbers is None else f"WHERE number {_CHOSEN}"
    sources = connection.execute(
        f"""SELECT number, text, EXISTS (SELECT 1 FROM items WHERE source = number) FROM sources {where}
        ORDER BY number""",
        {"sources": json.dumps(list(numbers or ()))},
    )
    run = connection.cursor().execute
    for number, source, has_items in sources:
        query = "SELECT text FROM items WHERE source = ? ORDER BY position"
        items = tuple([item for (item,) in run(query, (number,))]) if has_items else ()
        rows = run(with_verdicts if items else scored, (number, *more)).fetchall()
        if items and other_pairs:
            latest = {row[:2]: row[2] for row in run(_VERDICTS_OF_PAIR, (number, *more))}
            positions = range(len(items))
            rows = [(*row, ",".join(latest.get((row[0], at), "") for at in positions)) for row in rows]
        yield number, source, items, rows


def entries(
    connection: sqlite3.Connection, numbers: Iterable[int] | None, other_pairs: Sequence[str] = ()
) -> Iterator[Entry]:
    new = tuple.__new__  # which is twice as fast as Target()
    for number, source, items, rows in _rows_by_source(connection, numbers, other_pairs, "text"):
        targets = [new(Target, (*row[:3], _verdicts(row[3], len(items)) if items else ())) for row in rows]
        yield Entry(number, source, items, tuple(targets))


def by_pair(connection: sqlite3.Connection, entry: Entry, language: str | None) -> list[tuple[str, Entry]]:
    """Split a pooled entry into each chosen language pair's targets, and under '' those that are in none."""
    if not (pairs := languages.pairs_by_target(connection.execute, entry.number)):
        return [("", entry)]
    names = sorted(set().union(*pairs.values()))
    is_mixed = any(len(own) > 1 for own in pairs.values())
    parts = []
    for pair in languages.chosen(names, language):
        left_out = languages.others(names, pair)
        (seen,) = entries(connection, [entry.number], left_out) if is_mixed and left_out else (entry,)
        targets = [each for each in seen.targets if pairs.get(each.number, set()).difference(left_out)]
        parts.append((pair, entry._replace(targets=tuple(targets))))
    if pairless := tuple(each for each in entry.targets if each.number not in pairs):
        parts.append(("", entry._replace(targets=pairless)))
    return parts


def unmixed(connection: sqlite3.Connection, entry: Entry) -> Entry:
    """Take from a pooled entry the scores that are means of several language pairs."""
    if not languages.has_target_in_several(connection.execute, entry.number):
        return entry
    scores: dict[int, set[float]] = {target.number: set() for target in entry.targets}
    for _, part in by_pair(connection, entry, None):
        for target in part.targets:
            scores[target.number].update(() if target.score is None else [target.score])
    targets = (each._replace(score=None) if len(scores[each.number]) > 1 else each for each in entry.targets)
    return entry._replace(targets=tuple(targets))


def columns(
    connection: sqlite3.Connection,
    spellings: Spellings,
    numbers: Iterable[int] | None,
    other_pairs: Sequence[str],
) -> Iterator[Columns]:
    unusual = spellings.unusual_sources()
    pooled: set[int] = set()
    for number, source, items, rows in _rows_by_source(
        connection, numbers, other_pairs, "CAST(text AS BLOB)"
    ):
        if number in pooled:
            continue
        key = sentence_key(source) if unusual else source
        spelt = sorted(each.id for each in spellings.sources(key)) if key in unusual else [number]
        targets, texts, scores, *shown = zip(*rows, strict=True) if rows else [()] * 4
        try:
            are_usual = are_keys(texts)
        except UnicodeDecodeError:
            are_usual = False  # `entries` reports the damage, as any reading of text does.
        if len(spelt) > 1 or not are_usual:
            pooled.update(spelt)
            yield _pooled_columns(connection, key, spelt, other_pairs)
            continue
        verdicts = tuple([_verdicts(each, len(items)) for each in shown[0]]) if items else ((),) * len(rows)
        yield Columns(number, key, (number,) * len(rows), targets, texts, scores, verdicts)


def _pooled_columns(
    connection: sqlite3.Connection, key: str, numbers: Sequence[int], other_pairs: Sequence[str]
) -> Columns:
    """The targets of the sources that spell one sentence. Those that spell one sentence are one, too."""
    by_key: dict[str, list[tuple[int, Target]]] = {}
    for entry in entries(connection, numbers, other_pairs):
        for target in entry.targets:
            by_key.setdefault(sentence_key(target.text), []).append((entry.number, target))
    rows = []
    for text, twins in by_key.items():
        judged = [(source, target) for source, target in twins if target.score is not None]
        source, first = (judged or twins)[0]
        score = first.score
        if len({target.score for _, target in judged}) > 1:  # The score is the mean of all judgments.
            places = [(source, json.dumps(other_pairs), target.number) for source, target in judged]
            weights = [connection.execute(_SCORED_JUDGMENTS, place).fetchall()[0][0] for place in places]
            score = fmean([target.score or 0.0 for _, target in judged], weights)
        verdicts = next((target.verdicts for _, target in twins if any(target.verdicts)), first.verdicts)
        rows.append((source, first.number, text.encode(), score, verdicts))
    return Columns(numbers[0], key, *(zip(*rows, strict=True) if rows else [()] * 5))


def labels(connection: sqlite3.Connection, column: str) -> dict[Key, str]:
    query = f"SELECT test_set, language_pair, segment, {column} FROM segments WHERE {column} IS NOT NULL"
    return {key_of(row[0], row[1], "", row[2]): row[3] for row in connection.execute(query)}


def _rankings(
    connection: sqlite3.Connection, given: Mapping[str, str | None], *, everywhere: bool
) -> list[Ranking]:
    return [
        Ranking(
            key_of(test_set, pair, "", segment),
            tuple((rank, tuple(group)) for rank, group in json.loads(ranks)),
            judge or None,
        )
        for test_set, pair, segment, ranks, judge in connection.execute(
            f"""SELECT test_set, language_pair, segment, entries, judge FROM rankings WHERE superseded IS NULL
            AND {_OF_CAMPAIGN} AND {"1" if everywhere else RANKED_IN_SOURCES} ORDER BY id""",
            given,
        )
    ]


def judgments(connection: sqlite3.Connection, numbers: set[int] | None, campaign: str | None) -> Judgments:
    given = {"sources": json.dumps(list(numbers or ())), "campaign": campaign}
    chosen = "1" if numbers is None else f"k.target {_CHOSEN_TARGETS}"
    keys: dict[int, Key] = {}
    texts: dict[Key, JudgedText] = {}
    shared: dict[str, str] = {}  # One copy of a source serves all its targets.
    query = f"{KEYS_WITH_TEXTS} WHERE superseded IS NULL AND {chosen} ORDER BY k.id"
    for own, test_set, pair, system, segment, source, output, _ in connection.execute(query, given):
        keys[own] = key_of(test_set, pair, system, segment)
        if source is not None:
            texts[keys[own]] = JudgedText(shared.setdefault(source, source), output)
    systems = {key.system for key in keys.values()}
    text_pairs = {key for key in keys.values() if has_hashed_name(key)}

    query = (
        f"SELECT id, name, main, length, {SCALE_COLUMNS} FROM dimensions WHERE superseded IS NULL ORDER BY id"
    )
    declared = {row[0]: row[1:] for row in connection.execute(query)}
    values, system_campaigns = [], set()
    for (
        own,
        value,
        dimension,
        judge,
        made_in,
        spans,
        pair,
        number,
        target,
        source,
        output,
    ) in connection.execute(
        f"""SELECT key, value, dimension, judge, campaign, spans, language_pair, t.source, t.number,
            CASE WHEN key IS NULL THEN s.text END, CASE WHEN key IS NULL THEN t.text END
        FROM judgments k {_TEXTS} WHERE superseded IS NULL AND {chosen} AND {_OF_CAMPAIGN} ORDER BY k.id""",
        given,
    ):
        if own is None:
            key = Key(None, pair or None, f"target {target}", str(number))
            while key.system in systems:
                key = key._replace(system=f"{key.system}'")
            text_pairs.add(key)
            texts[key] = JudgedText(shared.setdefault(source, source), output)
        else:
            key = keys[own]
            if key not in text_pairs:
                system_campaigns.add((key[:3], dimension, made_in))
        errors = tuple([Span(*span) for span in json.loads(spans)]) if spans else ()
        values.append(Judgment(key, value, declared[dimension][0], judge or None, errors))

    campaigns: dict[tuple[Key, str], set[str]] = {}
    for system, dimension, made_in in system_campaigns:
        campaigns.setdefault((Key(*system), declared[dimension][0]), set()).add(made_in)
    names = {judgment.dimension for judgment in values}
    used = [row for row in declared.values() if row[0] in names]
    lengths = {row[2] for row in used}
    return Judgments(
        values=values,
        rankings=_rankings(connection, given, everywhere=numbers is None),
        scales={row[0]: scale_of(row[3:]) for row in used},
        main_dimensions=tuple(row[0] for row in used if row[1]) or tuple(row[0] for row in used),
        length=lengths.pop() if len(lengths) == 1 else None,
        texts=texts,
        text_pairs=text_pairs,
        campaigns=campaigns,
        documents=labels(connection, "document"),
        domains=labels(connection, "domain"),
    )


def judgment_campaigns(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT campaign FROM judgments WHERE superseded IS NULL ORDER BY id"
    return [campaign for (campaign,) in connection.execute(query)]


def history(connection: sqlite3.Connection, numbers: Iterable[int] | None) -> Iterator[Event]:
    chosen, ranked = ("1", "1") if numbers is None else (f"j.target {_CHOSEN_TARGETS}", RANKED_IN_SOURCES)
    query = f"""
        SELECT made, j.superseded, t.source, t.number, test_set, {PAIR_OF_JUDGMENT}, system, segment,
            d.name, judge, campaign, value, 0 AS kind, j.id AS id
        FROM judgments j JOIN dimensions d ON d.id = dimension LEFT JOIN keys k ON k.id = key
            LEFT JOIN targets t ON t.id = j.target WHERE {chosen}
        UNION ALL SELECT made, superseded, t.source, t.number, NULL, language_pair, NULL, NULL,
            'item ' || position, judge, campaign, verdict, 1, j.id
        FROM verdicts j JOIN items i ON i.id = item JOIN targets t ON t.id = target WHERE {chosen}
        UNION ALL SELECT made, superseded, NULL, NULL, test_set, language_pair, '', segment,
            'ranking', judge, campaign, entries, 2, id FROM rankings WHERE {ranked}
        ORDER BY made, kind, id"""
    rows = connection.execute(query, {"sources": json.dumps(list(numbers or ()))})
    for made, superseded, source, target, *name, dimension, judge, campaign, value, _, _ in rows:
        start = datetime.fromtimestamp(made, UTC)
        end = None if superseded is None else datetime.fromtimestamp(superseded, UTC)
        key = None if name[0] is None else key_of(*name)
        yield Event(
            start, end, source, target, key, dimension, judge or None, campaign, value, name[1] or None
        )


def dimensions(connection: sqlite3.Connection) -> list[Dimension]:
    rows = connection.execute(
        f"""SELECT name, main, count, {SCALE_COLUMNS} FROM dimensions JOIN (
            SELECT dimension AS id, count(*) AS count FROM judgments WHERE superseded IS NULL GROUP BY 1
        ) USING (id) ORDER BY id"""
    )
    return [Dimension(row[0], scale_of(row[3:]), bool(row[1]), row[2]) for row in rows]


def counts(connection: sqlite3.Connection) -> DatabaseCounts:
    ledgers = ("judgments", "rankings", "verdicts")

    def distinct(column: str) -> str:
        names = (
            f"SELECT {column} FROM {table} WHERE superseded IS NULL AND {column} != ''" for table in ledgers
        )
        return f"({' UNION '.join(names)})"

    counted = (
        *("sources", "targets", "targets WHERE score IS NOT NULL", "targets WHERE score = 10", "items"),
        *(f"{table} WHERE superseded IS NULL" for table in ledgers),
        f"({' UNION ALL '.join(f'SELECT 1 FROM {table} WHERE superseded IS NOT NULL' for table in ledgers)})",
        *map(distinct, ("judge", "campaign")),
        """(SELECT system FROM keys WHERE superseded IS NULL AND system != ''
            UNION SELECT value FROM rankings, json_each(systems) WHERE superseded IS NULL)""",
        "samples WHERE superseded IS NULL",
    )
    held = DatabaseCounts(
        *(connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0] for rows in counted)
    )
    if len(languages.all_pairs(connection.execute)) < 2:
        return held
    return replace(held, references=held.references + connection.execute(_OF_ONE_PAIR).fetchone()[0])
