"""What a database holds: its counts, the part of it that a deletion would take, and its history."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from textgauge.core.errors import plural
from textgauge.core.key import Key
from textgauge.store import languages
from textgauge.store.history import JUDGED_TABLES
from textgauge.store.judgments import key_of
from textgauge.store.languages import PAIR_OF_JUDGMENT
from textgauge.store.scales import IS_SCORED, POINTS

# Conditions on a source's number, a target's id and a ranking, with `:sources` as a JSON list of numbers.
IN_SOURCES = "IN (SELECT value FROM json_each(:sources))"
IN_TARGETS_OF_SOURCES = f"IN (SELECT id FROM targets WHERE source {IN_SOURCES})"
RANKED_IN_SOURCES = f"""(segment, language_pair, test_set) IN (
    SELECT segment, language_pair, test_set FROM keys
    WHERE +superseded IS NULL AND target {IN_TARGETS_OF_SOURCES})"""

_IN_CHOSEN_TARGETS = f"""IN (SELECT id FROM targets WHERE source {IN_SOURCES}
    AND (:targets IS NULL OR number IN (SELECT value FROM json_each(:targets))))"""
_SYSTEMS = """(SELECT system FROM keys WHERE superseded IS NULL AND system != ''
    UNION SELECT value FROM rankings, json_each(systems) WHERE superseded IS NULL)"""
# The references of one language pair that are none in another.
_REFERENCES_OF_ONE_PAIR = f"""WITH scored AS NOT MATERIALIZED (
        SELECT j.target, {PAIR_OF_JUDGMENT} AS pair, {POINTS} AS points
        FROM judgments j JOIN dimensions d ON d.id = j.dimension LEFT JOIN keys k ON k.id = j.key
        WHERE {IS_SCORED})
    SELECT count(DISTINCT target) FROM scored perfect JOIN targets t ON t.id = perfect.target
    WHERE points = 10 AND pair != '' AND t.score < 10 AND NOT EXISTS (
        SELECT 1 FROM scored WHERE target = t.id AND pair IN ('', perfect.pair) AND points < 10)"""


@dataclass(frozen=True)
class DatabaseCounts:
    """How much a database holds, as `db info` shows it."""

    sources: int
    targets: int
    judged_targets: int  # with a score from 0 to 10
    references: int
    items: int
    judgments: int  # current, as are the next two
    rankings: int
    verdicts: int
    superseded: int  # of all three kinds
    judges: int
    campaigns: int
    systems: int
    samples: int


def read_counts(connection: sqlite3.Connection) -> DatabaseCounts:
    """Count all that a database holds."""

    def count(rows: str) -> int:
        return int(connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def count_names(column: str) -> int:
        where = f"superseded IS NULL AND {column} != ''"
        names = " UNION ".join(f"SELECT {column} FROM {table} WHERE {where}" for table in JUDGED_TABLES)
        return count(f"({names})")

    references = count("targets WHERE score = 10")
    if len(languages.all_pairs(connection.execute)) > 1:
        references += connection.execute(_REFERENCES_OF_ONE_PAIR).fetchone()[0]
    return DatabaseCounts(
        sources=count("sources"),
        targets=count("targets"),
        judged_targets=count("targets WHERE score IS NOT NULL"),
        references=references,
        items=count("items"),
        judgments=count("judgments WHERE superseded IS NULL"),
        rankings=count("rankings WHERE superseded IS NULL"),
        verdicts=count("verdicts WHERE superseded IS NULL"),
        superseded=sum(count(f"{table} WHERE superseded IS NOT NULL") for table in JUDGED_TABLES),
        judges=count_names("judge"),
        campaigns=count_names("campaign"),
        systems=count(_SYSTEMS),
        samples=count("samples WHERE superseded IS NULL"),
    )


@dataclass(frozen=True, kw_only=True)
class Contents:
    """What a database, or a part of it, holds and would lose. `str` puts it into words."""

    sources: int
    targets: int
    judgments: int  # current, as are the next two
    rankings: int
    verdicts: int
    superseded: int  # of all three kinds
    campaigns: int = 0

    @property
    def has_judgments(self) -> bool:
        """Whether any of it is a judge's work, current or not."""
        return bool(self.judgments or self.rankings or self.verdicts or self.superseded)

    def __str__(self) -> str:
        counts = {
            "campaign": self.campaigns,
            "source": self.sources,
            "target": self.targets,
            "judgment": self.judgments,
            "ranking": self.rankings,
            "verdict": self.verdicts,
            "superseded version": self.superseded,
        }
        *parts, last = (
            plural(count, noun) for noun, count in counts.items() if count or noun in ("target", "judgment")
        )
        return f"{', '.join(parts)} and {last}"


def read_contents(
    connection: sqlite3.Connection, sources: Sequence[int] | None, targets: Sequence[int] | None
) -> Contents:
    """Count all of a database, the sources with these numbers, or these targets of one source."""
    parameters = {"sources": json.dumps(sources), "targets": None if targets is None else json.dumps(targets)}
    if sources is None:
        of_sources = of_targets = judged = ranked = of_campaigns = "TRUE"
    else:
        of_sources = f"number {IN_SOURCES}" if targets is None else "FALSE"
        of_targets, judged = f"id {_IN_CHOSEN_TARGETS}", f"target {_IN_CHOSEN_TARGETS}"
        ranked = RANKED_IN_SOURCES if targets is None else "FALSE"
        of_campaigns = "FALSE"

    def count(table: str, where: str) -> int:
        return int(
            connection.execute(f"SELECT count(*) FROM {table} WHERE {where}", parameters).fetchone()[0]
        )

    current, superseded = {}, 0
    for table, where in (("judgments", judged), ("rankings", ranked), ("verdicts", judged)):
        query = f"SELECT count(*), count(superseded) FROM {table} WHERE {where}"
        total, past = connection.execute(query, parameters).fetchone()
        current[table] = total - past
        superseded += past
    return Contents(
        sources=count("sources", of_sources),
        targets=count("targets", of_targets),
        superseded=superseded,
        campaigns=count("campaigns", of_campaigns),
        **current,
    )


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


def read_history(connection: sqlite3.Connection, sources: Iterable[int] | None) -> Iterator[Event]:
    """Yield all that was ever judged, or what was of these sources, the oldest first."""
    judged = "TRUE" if sources is None else f"j.target {IN_TARGETS_OF_SOURCES}"
    ranked = "TRUE" if sources is None else RANKED_IN_SOURCES
    query = f"""
        SELECT made, j.superseded, t.source, t.number, test_set, {PAIR_OF_JUDGMENT}, system, segment,
            d.name, judge, campaign, value, 0 AS kind, j.id AS id
        FROM judgments j JOIN dimensions d ON d.id = dimension LEFT JOIN keys k ON k.id = key
            LEFT JOIN targets t ON t.id = j.target WHERE {judged}
        UNION ALL SELECT made, superseded, t.source, t.number, NULL, language_pair, NULL, NULL,
            'item ' || position, judge, campaign, verdict, 1, j.id
        FROM verdicts j JOIN items i ON i.id = item JOIN targets t ON t.id = target WHERE {judged}
        UNION ALL SELECT made, superseded, NULL, NULL, test_set, language_pair, '', segment,
            'ranking', judge, campaign, entries, 2, id FROM rankings WHERE {ranked}
        ORDER BY made, kind, id"""
    for row in connection.execute(query, {"sources": json.dumps(list(sources or ()))}):
        made, superseded, source, target, test_set, pair, system, segment = row[:8]
        dimension, judge, campaign, value = row[8:12]
        start = datetime.fromtimestamp(made, UTC)
        end = None if superseded is None else datetime.fromtimestamp(superseded, UTC)
        key = None if test_set is None else key_of(test_set, pair, system, segment)
        yield Event(start, end, source, target, key, dimension, judge or None, campaign, value, pair or None)
