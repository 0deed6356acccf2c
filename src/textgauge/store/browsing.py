"""The queries behind lists that show a page at a time, and behind one pair's score."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textgauge.model.judgments import Span
from textgauge.store import reading
from textgauge.store.database import Database, querying
from textgauge.store.scales import EVALTRANS, POINTS


class SourceRow(NamedTuple):
    number: int
    text: str
    targets: int
    judged: int
    items: int


class Share(NamedTuple):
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


def source_rows(database: Database, numbers: Sequence[int]) -> list[SourceRow]:
    query = """SELECT number, text, (SELECT count(*) FROM targets WHERE source = s.number),
            (SELECT count(score) FROM targets WHERE source = s.number),
            (SELECT count(*) FROM items WHERE source = s.number)
        FROM sources s WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number"""
    with querying(database) as connection:
        return [SourceRow(*row) for row in connection.execute(query, (json.dumps(numbers),))]


def sources_with_target(database: Database, matches: Callable[[str], bool]) -> set[int]:
    found: set[int] = set()
    with querying(database) as connection:
        for source, text in connection.execute("SELECT source, text FROM targets"):
            if source not in found and matches(text):
                found.add(source)
    return found


def item_ids(database: Database, source: int) -> list[int]:
    """In order. They tell apart two items with the same wording."""
    with querying(database) as connection:
        query = "SELECT id FROM items WHERE source = ? ORDER BY position"
        return [item for (item,) in connection.execute(query, (source,))]


def dimensions_in_use(database: Database) -> list[reading.Dimension]:
    """Those with current judgments."""
    with querying(database) as connection:
        return reading.dimensions(connection)


def language_pairs(database: Database, source: int) -> dict[str, set[int]]:
    """Those that this source is judged in, each with the numbers of its targets."""
    query = """SELECT language_pair, t.number FROM targets t JOIN keys k ON k.target = t.id
        WHERE t.source = ? AND +k.superseded IS NULL AND language_pair != '' ORDER BY 1"""
    pairs: dict[str, set[int]] = {}
    with querying(database) as connection:
        for pair, target in connection.execute(query, (source,)):
            pairs.setdefault(pair, set()).add(target)
    return pairs


def shares(database: Database, source: int, target: int) -> list[Share]:
    query = f"""SELECT judge, campaign, coalesce(system, ''), d.name, value, {POINTS},
            key IS NULL AND campaign = '' AND d.name = ?
        FROM targets t JOIN judgments j ON j.target = t.id JOIN dimensions d ON d.id = j.dimension
            LEFT JOIN keys k ON k.id = j.key
        WHERE t.source = ? AND t.number = ? AND j.superseded IS NULL AND d.main AND d.best IS NOT NULL
        ORDER BY j.made, j.id"""
    with querying(database) as connection:
        return [Share(*row) for row in connection.execute(query, (EVALTRANS.name, source, target))]


def given_judgments(
    database: Database, source: int, target: int | None = None, *, language_pair: str | None = None
) -> dict[int, list[GivenJudgment]]:
    """Return the current judgments of a source's targets, or of one, by the target's number.

    Given a language pair, those of other pairs are left out.
    """
    query = """SELECT t.number, coalesce(system, ''), coalesce(segment, ''), judge, campaign,
            coalesce(k.language_pair, '') AS pair, d.name, value, spans,
            coalesce(exact_source, s.text), coalesce(exact_output, t.text)
        FROM targets t JOIN sources s ON s.number = t.source JOIN judgments j ON j.target = t.id
            JOIN dimensions d ON d.id = j.dimension LEFT JOIN keys k ON k.id = j.key
        WHERE t.source = ?1 AND (?2 IS NULL OR t.number = ?2) AND j.superseded IS NULL
            AND (?3 IS NULL OR pair IN (?3, ''))
        ORDER BY pair, system COLLATE NOCASE, judge, campaign, d.main DESC, j.id"""
    by_target: dict[int, list[GivenJudgment]] = {}
    with querying(database) as connection:
        for row in connection.execute(query, (source, target, language_pair)):
            number, system, segment, judge, campaign, pair, dimension, value, spans, *texts = row
            if reading.has_hashed_name(reading.key_of("", pair, system, segment)):
                system = ""
            errors = tuple(Span(*span) for span in json.loads(spans or "[]"))
            judgment = GivenJudgment(system, judge, campaign, pair, dimension, value, errors, *texts)
            by_target.setdefault(number, []).append(judgment)
    return by_target


def given_verdicts(database: Database, source: int, target: int) -> list[GivenVerdict]:
    """Each judge's current ones, by item. Of an item's, the last is the pair's."""
    query = """SELECT position, judge, campaign, verdict
        FROM targets t JOIN verdicts v ON v.target = t.id JOIN items i ON i.id = v.item
        WHERE t.source = ? AND t.number = ? AND superseded IS NULL ORDER BY position, made, v.id"""
    with querying(database) as connection:
        return [GivenVerdict(*row) for row in connection.execute(query, (source, target))]
