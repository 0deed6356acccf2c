"""The queries behind lists that show a page at a time, and behind one pair's score."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from textgauge.core.judgments import JudgedText, Scale, Span
from textgauge.core.key import Key
from textgauge.store import languages, reading
from textgauge.store.database import Database, changing, entries_by_pair, querying
from textgauge.store.dimensions import SCALE_COLUMNS, scale_of
from textgauge.store.history import SAMPLES
from textgauge.store.judgments import FIND_KEY
from textgauge.store.languages import PAIR_OF_JUDGMENT
from textgauge.store.scales import EVALTRANS, POINTS

_NOT_LEFT_OUT = "NOT IN (SELECT value FROM json_each(:left_out))"


class PairCount(NamedTuple):
    language_pair: str  # "" for the targets that are in none
    targets: int
    judged: int


class SourceRow(NamedTuple):
    number: int
    text: str
    items: int
    counts: list[PairCount]


class ScorePart(NamedTuple):
    """One of the judgments whose mean is a pair's score."""

    judge: str
    campaign: str
    system: str
    dimension: str
    value: float
    points: float  # the value, from 0 to 10
    by_hand: bool  # Whether `set_score`, for this judge and without a campaign, supersedes it.


class GivenJudgment(NamedTuple):
    """A current judgment of a target, in any dimension. What is unknown is ""."""

    system: str
    judge: str
    campaign: str
    language_pair: str
    dimension: str
    value: float
    spans: tuple[Span, ...]
    source: str  # The spans count in these two texts, which are spelt as the judge was given them.
    output: str


class GivenVerdict(NamedTuple):
    position: int  # of the item
    judge: str
    campaign: str
    verdict: str


def source_texts(database: Database) -> dict[int, str]:
    with querying(database) as connection:
        return dict(connection.execute("SELECT number, text FROM sources ORDER BY number"))


def source_rows(database: Database, numbers: Sequence[int], language_pair: str = "") -> list[SourceRow]:
    """Return these sources, with their targets counted for each language pair or for the chosen one."""
    rows: dict[int, SourceRow] = {}
    for pair, entry in entries_by_pair(database, numbers, language_pair):
        row = rows.setdefault(entry.number, SourceRow(entry.number, entry.source, len(entry.items), []))
        if pair or not language_pair:
            judged = sum(target.score is not None for target in entry.targets)
            row.counts.append(PairCount(pair, len(entry.targets), judged))
    return list(rows.values())


def sources_with_target(
    database: Database, matches: Callable[[str], bool] | None = None, language_pair: str = ""
) -> set[int]:
    """Return the sources that have a target whose text matches, and that is in the language pair."""
    query = "SELECT source, text FROM targets"
    sources: set[int] = set()
    with querying(database) as connection:
        left_out = []
        if language_pair:
            left_out = languages.others(languages.all_pairs(connection.execute), language_pair)
            query += f" WHERE id IN (SELECT target FROM pairs_of_targets WHERE language_pair {_NOT_LEFT_OUT})"
        for source, text in connection.execute(query, {"left_out": json.dumps(left_out)}):
            if source not in sources and (matches is None or matches(text)):
                sources.add(source)
    return sources


def item_ids(database: Database, source: int) -> list[int]:
    """In order. They tell apart two items with the same wording."""
    with querying(database) as connection:
        query = "SELECT id FROM items WHERE source = ? ORDER BY position"
        return [item for (item,) in connection.execute(query, (source,))]


def dimensions_in_use(database: Database) -> list[reading.Dimension]:
    """Those with current judgments."""
    with querying(database) as connection:
        return reading.dimensions(connection)


def _place(
    connection: sqlite3.Connection, source: int, target: int | None, language_pair: str | None
) -> dict[str, object]:
    """Return the parameters of a query about a source's targets, with the language pairs to leave out."""
    names = set().union(*languages.pairs_by_target(connection.execute, source).values())
    left_out = languages.others(sorted(names), language_pair or None)
    return {"source": source, "target": target, "left_out": json.dumps(left_out)}


def score_parts(
    database: Database, source: int, target: int, *, language_pair: str | None = None
) -> list[ScorePart]:
    """Given a language pair, those of other pairs are left out, here and in the queries below."""
    query = f"""SELECT judge, campaign, coalesce(system, ''), d.name, value, {POINTS},
            key IS NULL AND campaign = '' AND d.name = :by_hand
        FROM targets t JOIN judgments j ON j.target = t.id JOIN dimensions d ON d.id = j.dimension
            LEFT JOIN keys k ON k.id = j.key
        WHERE t.source = :source AND t.number = :target AND j.superseded IS NULL AND d.main
            AND d.best IS NOT NULL AND {PAIR_OF_JUDGMENT} {_NOT_LEFT_OUT}
        ORDER BY j.made, j.id"""
    with querying(database) as connection:
        place = _place(connection, source, target, language_pair)
        return [ScorePart(*row) for row in connection.execute(query, place | {"by_hand": EVALTRANS.name})]


def given_judgments(
    database: Database, source: int, target: int | None = None, *, language_pair: str | None = None
) -> dict[int, list[GivenJudgment]]:
    """Return the current judgments of a source's targets, or of one, by the target's number.

    A place in a ranking is among them, in the dimension "rank".
    """
    texts = "coalesce(exact_source, s.text), coalesce(exact_output, t.text)"
    chosen = f"t.source = :source AND (:target IS NULL OR t.number = :target) AND pair {_NOT_LEFT_OUT}"
    query = f"""SELECT t.number, coalesce(system, '') AS system, coalesce(segment, ''), judge, campaign,
            {PAIR_OF_JUDGMENT} AS pair, d.name, value, spans, {texts}, NOT d.main AS is_secondary, j.id AS id
        FROM targets t JOIN sources s ON s.number = t.source JOIN judgments j ON j.target = t.id
            JOIN dimensions d ON d.id = j.dimension LEFT JOIN keys k ON k.id = j.key
        WHERE {chosen} AND j.superseded IS NULL
        UNION ALL SELECT t.number, system, k.segment, judge, campaign, k.language_pair AS pair, 'rank',
            json_extract(place.value, '$[0]'), '', {texts}, 1, r.id
        FROM targets t JOIN sources s ON s.number = t.source CROSS JOIN keys k ON k.target = t.id
            CROSS JOIN rankings r USING (segment, language_pair, test_set), json_each(r.entries) place
        WHERE {chosen} AND +k.superseded IS NULL AND r.superseded IS NULL
            AND system IN (SELECT value FROM json_each(place.value, '$[1]'))
        ORDER BY pair, system COLLATE NOCASE, judge, campaign, is_secondary, id"""
    by_target: dict[int, list[GivenJudgment]] = {}
    with querying(database) as connection:
        for row in connection.execute(query, _place(connection, source, target, language_pair)):
            number, system, segment, judge, campaign, pair, dimension, value, spans = row[:9]
            errors = tuple(Span(*span) for span in json.loads(spans or "[]"))
            system = _system_name(system, segment)
            judgment = GivenJudgment(system, judge, campaign, pair, dimension, value, errors, *row[9:11])
            by_target.setdefault(number, []).append(judgment)
    return by_target


def target_systems(
    database: Database, source: int, *, language_pair: str | None = None
) -> dict[int, list[str]]:
    """Return the systems that gave each of a source's targets, judged or not."""
    query = f"""SELECT t.number, system, min(segment) FROM targets t JOIN keys k ON k.target = t.id
        WHERE t.source = :source AND +k.superseded IS NULL AND language_pair {_NOT_LEFT_OUT}
        GROUP BY t.number, system ORDER BY system COLLATE NOCASE"""
    by_target: dict[int, list[str]] = {}
    with querying(database) as connection:
        place = _place(connection, source, None, language_pair)
        for number, system, segment in connection.execute(query, place):
            if _system_name(system, segment):
                by_target.setdefault(number, []).append(system)
    return by_target


def _system_name(system: str, segment: str) -> str:
    """Return "" for the name that the table reader makes up for a pair of texts."""
    return "" if reading.has_hashed_name(reading.key_of("", "", system, segment)) else system


def given_verdicts(
    database: Database, source: int, target: int, *, language_pair: str | None = None
) -> list[GivenVerdict]:
    """Each judge's current ones, by item. Of an item's, the last is the pair's."""
    query = f"""SELECT position, judge, campaign, verdict
        FROM targets t JOIN verdicts v ON v.target = t.id JOIN items i ON i.id = v.item
        WHERE t.source = :source AND t.number = :target AND superseded IS NULL
            AND language_pair {_NOT_LEFT_OUT}
        ORDER BY position, made, v.id"""
    with querying(database) as connection:
        place = _place(connection, source, target, language_pair)
        return [GivenVerdict(*row) for row in connection.execute(query, place)]


def pairs_among(
    database: Database, sources: Sequence[int], targets: Sequence[int] | None = None
) -> list[str]:
    """Return the language pairs of these sources, or of these targets of one source."""
    chosen = None if targets is None else set(targets)
    with querying(database) as connection:
        return languages.distinct(
            pair
            for source in sources
            for target, pairs in languages.pairs_by_target(connection.execute, source).items()
            if chosen is None or target in chosen
            for pair in pairs
        )


class StoredDimensions(NamedTuple):
    """As `Database.judgments` gives them."""

    scales: Mapping[str, Scale]
    main_dimensions: Sequence[str]


def stored_dimensions(database: Database) -> StoredDimensions:
    query = f"""SELECT name, main, {SCALE_COLUMNS} FROM dimensions d WHERE superseded IS NULL
        AND EXISTS (SELECT 1 FROM judgments WHERE +dimension = d.id AND superseded IS NULL) ORDER BY id"""
    with querying(database) as connection:
        rows = connection.execute(query).fetchall()
    scales = {row[0]: scale_of(row[2:]) for row in rows}
    return StoredDimensions(scales, [row[0] for row in rows if row[1]] or list(scales))


def stored_texts(database: Database, keys: Iterable[Key]) -> Iterator[JudgedText | None]:
    """For each key, as written."""
    with querying(database) as connection:
        for key in keys:
            found = connection.execute(FIND_KEY, [part or "" for part in key]).fetchall()
            yield JudgedText(*found[0][2:]) if found and found[0][1] is not None else None


def save_sample(database: Database, name: str, data: Mapping[str, object]) -> None:
    """An earlier sample of this name is superseded, and kept."""
    with changing(database) as change:
        change.settle(SAMPLES, (name,), [(json.dumps(dict(data)),)])


def load_sample(database: Database, name: str) -> Mapping[str, Any] | None:
    with querying(database) as connection:
        found = connection.execute(SAMPLES.current, (name,)).fetchall()
        return dict(json.loads(found[0][0])) if found else None


def sample_names(database: Database) -> list[str]:
    with querying(database) as connection:
        query = "SELECT name FROM samples WHERE superseded IS NULL ORDER BY name"
        return [name for (name,) in connection.execute(query)]
