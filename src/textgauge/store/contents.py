"""The one way in which what a database holds, or is about to lose, is counted and put into words."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from textgauge.core.errors import plural
from textgauge.store.database import Database, querying
from textgauge.store.reading import RANKED_IN_SOURCES

_CHOSEN = """SELECT id FROM targets WHERE source IN (SELECT value FROM json_each(:sources))
    AND (:targets IS NULL OR number IN (SELECT value FROM json_each(:targets)))"""


@dataclass(frozen=True, kw_only=True)
class Contents:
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


def count_contents(
    database: Database, sources: Iterable[int] | None = None, targets: Iterable[int] | None = None
) -> Contents:
    """Count all of a database, the sources with these numbers, or these targets of one source."""
    given = {
        "sources": json.dumps([int(number) for number in sources or ()]),
        "targets": None if targets is None else json.dumps([int(number) for number in targets]),
    }
    if sources is None:
        of_sources = of_targets = judged = ranked = "1"
    else:
        of_sources = "number IN (SELECT value FROM json_each(:sources))" if targets is None else "0"
        of_targets, judged = f"id IN ({_CHOSEN})", f"target IN ({_CHOSEN})"
        ranked = RANKED_IN_SOURCES if targets is None else "0"
    with querying(database) as connection:

        def count(table: str, where: str, column: str = "NULL") -> tuple[int, int]:
            """The rows in which the column is NULL, and the others."""
            query = f"SELECT count(*), count({column}) FROM {table} WHERE {where}"
            ((total, filled),) = connection.execute(query, given).fetchall()
            return total - filled, filled

        judgments, rankings, verdicts = (
            count(table, where, "superseded")
            for table, where in (("judgments", judged), ("rankings", ranked), ("verdicts", judged))
        )
        return Contents(
            sources=count("sources", of_sources)[0],
            targets=count("targets", of_targets)[0],
            judgments=judgments[0],
            rankings=rankings[0],
            verdicts=verdicts[0],
            superseded=judgments[1] + rankings[1] + verdicts[1],
            campaigns=count("campaigns", "1")[0] if sources is None else 0,
        )
