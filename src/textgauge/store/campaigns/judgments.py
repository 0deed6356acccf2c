"""The judgments that answer a campaign's questions.

They are in the ordinary tables, and are matched with a question by its texts, so that those of other
campaigns can be reused.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from textgauge.store import languages
from textgauge.store.campaigns.records import CAMPAIGN_DIMENSIONS, Author, Question
from textgauge.store.languages import PAIR_OF_JUDGMENT

_IS_ASKED = "IN (SELECT value FROM json_each(:targets))"
_IS_NO_OTHER_PAIR = "NOT IN (SELECT value FROM json_each(:other_pairs))"
# A text has a judgment for each of its keys. They are nearly always equal, and a mean would then round.
_SCORES = f"""SELECT j.target, judge, campaign,
        CASE WHEN min(value) = max(value) THEN min(value) ELSE avg(value) END
    FROM judgments j LEFT JOIN keys k ON k.id = key
    WHERE j.target {_IS_ASKED} AND j.superseded IS NULL
    AND ({PAIR_OF_JUDGMENT} {_IS_NO_OTHER_PAIR} OR campaign = :campaign)
    AND dimension = (SELECT id FROM dimensions WHERE name = :dimension AND superseded IS NULL)
    GROUP BY j.target, judge, campaign ORDER BY min(j.id)"""
_RANKED_KEYS = f"""SELECT r.id, judge, campaign, entries, k.id, k.system, k.target
    FROM keys k CROSS JOIN rankings r USING (segment, language_pair, test_set)
    WHERE k.target {_IS_ASKED} AND +k.superseded IS NULL AND r.superseded IS NULL
    AND k.language_pair {_IS_NO_OTHER_PAIR}"""

# A question's position, an output's position in it, the dimension, the judge, the campaign, and the score.
# Without a dimension, the value is a rank. It is a plain tuple, since a campaign may have 100,000.
JudgedValue = tuple[int, int, str | None, str, str, float]


class JudgmentScope(NamedTuple):
    """The judgments that a campaign can use."""

    campaign: str
    language_pair: str  # or ''
    dimensions: Sequence[str]  # of its scores; without any, it has rankings


def judgment_scope(connection: sqlite3.Connection, campaign: str) -> JudgmentScope:
    """Return the scope of a stored campaign."""
    query = "SELECT language_pair FROM campaigns WHERE name = ?"
    ((language_pair,),) = connection.execute(query, (campaign,)).fetchall()
    query = f"SELECT dimension FROM ({CAMPAIGN_DIMENSIONS}) WHERE campaign = ?"
    return JudgmentScope(
        campaign, language_pair, [name for (name,) in connection.execute(query, (campaign,))]
    )


def judged_values(
    connection: sqlite3.Connection, questions: Sequence[Question], scope: JudgmentScope
) -> Iterator[JudgedValue]:
    """Yield every author's current value for each output of each question, however many keys share a text."""
    targets = json.dumps([output.target for question in questions for output in question.outputs])
    other_pairs = json.dumps(_other_pairs(connection, targets, scope.language_pair))
    parameters = {"targets": targets, "other_pairs": other_pairs, "campaign": scope.campaign}
    if not scope.dimensions:
        yield from _ranks(connection, questions, parameters)
    for dimension in scope.dimensions:
        scores = defaultdict(list)
        for row in connection.execute(_SCORES, {**parameters, "dimension": dimension}):
            scores[row[0]].append(row)
        for number, question in enumerate(questions):
            for position, output in enumerate(question.outputs):
                for _, judge, campaign, score in scores.get(output.target, ()):
                    yield number, position, dimension, judge, campaign, score


def authors(
    connection: sqlite3.Connection, questions: Sequence[Question], scope: JudgmentScope
) -> list[list[Author]]:
    """Return for each question those who have judged all its outputs, on all dimensions."""
    counts: list[dict[Author, int]] = [defaultdict(int) for _ in questions]
    for number, _, _, judge, campaign, _ in judged_values(connection, questions, scope):
        counts[number][judge, campaign] += 1
    values_per_output = len(scope.dimensions) or 1
    return [
        [author for author, count in by_author.items() if count == len(question.outputs) * values_per_output]
        for question, by_author in zip(questions, counts, strict=True)
    ]


def _other_pairs(connection: sqlite3.Connection, targets: str, language_pair: str) -> list[str]:
    """Return the language pairs whose judgments say nothing of these targets, which are a JSON list.

    A campaign that names no pair is taken to be of the one that its sources are in, unless there are several.
    """
    query = """WITH asked AS (SELECT id FROM targets WHERE source IN (
            SELECT source FROM targets WHERE id IN (SELECT value FROM json_each(?))))
        SELECT language_pair FROM target_pairs WHERE target IN asked
        UNION SELECT language_pair FROM keys
        WHERE target IN asked AND +superseded IS NULL AND language_pair != ''"""
    names = [name for (name,) in connection.execute(query, (targets,))]
    if language_pair:
        return languages.others([*names, language_pair], language_pair)
    return names if len(languages.distinct(names)) > 1 else []


def _ranks(
    connection: sqlite3.Connection, questions: Sequence[Question], parameters: Mapping[str, str]
) -> Iterator[JudgedValue]:
    """Yield the ranks in each author's last ranking that has all of a question's texts, and perhaps more."""
    ranks_in: dict[int, dict[str, int]] = {}  # by ranking and system
    mentions = defaultdict(list)  # of each target
    for ranking, judge, campaign, entries, key, system, target in connection.execute(
        _RANKED_KEYS, parameters
    ):
        if ranking not in ranks_in:
            ranks_in[ranking] = {name: rank for rank, names in json.loads(entries) for name in names}
        if system in ranks_in[ranking]:
            mentions[target].append((ranking, (judge, campaign), key, ranks_in[ranking][system]))

    for number, question in enumerate(questions):
        ranks: dict[tuple[int, Author], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for position, output in enumerate(question.outputs):
            keys = {occurrence.key for occurrence in output.occurrences}
            for ranking, author, key, rank in mentions.get(output.target, ()):
                # The campaign's own ranking of the same texts on another line answers another question.
                if key in keys or author[1] != parameters["campaign"]:
                    ranks[ranking, author][position].add(rank)
        positions = range(len(question.outputs))
        # A ranking that gave one text two ranks does not say where it stands.
        last_complete = {
            author: by_position
            for (_, author), by_position in sorted(ranks.items())
            if all(len(by_position[position]) == 1 for position in positions)
        }
        for (judge, campaign), by_position in last_complete.items():
            for position, (rank,) in sorted(by_position.items()):
                yield number, position, None, judge, campaign, rank
