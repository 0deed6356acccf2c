"""What judges have said to a campaign's questions, read from the ordinary tables and matched by text."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from textgauge.store import languages
from textgauge.store.campaigns.records import Protocol, Question
from textgauge.store.database import Database, querying
from textgauge.store.languages import PAIR_OF_JUDGMENT

_NOT_OTHER = "NOT IN (SELECT value FROM json_each(:other_pairs))"
_VALUES = f"""SELECT j.target, judge, campaign, value FROM judgments j LEFT JOIN keys k ON k.id = key
    WHERE j.target IN (SELECT value FROM json_each(:targets)) AND j.superseded IS NULL
    AND ({PAIR_OF_JUDGMENT} {_NOT_OTHER} OR campaign = :campaign)
    AND dimension = (SELECT id FROM dimensions WHERE name = :dimension AND superseded IS NULL)"""
_RANKINGS = f"""SELECT r.id, judge, campaign, entries, k.system, k.target
    FROM keys k CROSS JOIN rankings r USING (segment, language_pair, test_set)
    WHERE k.target IN (SELECT value FROM json_each(:targets)) AND +k.superseded IS NULL
    AND r.superseded IS NULL AND k.language_pair {_NOT_OTHER}
    AND (campaign != :campaign OR k.id IN (SELECT value FROM json_each(:keys))) ORDER BY r.id"""


class Opinion(NamedTuple):
    judge: str
    campaign: str
    values: Sequence[float]  # for each output of the question: its score, or its rank


def opinions(
    database: Database, questions: Sequence[Question], *, campaign: str, protocol: Protocol, pair: str
) -> list[list[Opinion]]:
    """For each question, one from every judge and campaign, however many keys share the text."""
    with querying(database) as connection:
        other_pairs = json.dumps(_other_pairs(connection, questions, pair))
        given = {"campaign": campaign, "dimension": protocol.value, "other_pairs": other_pairs}
        if protocol is Protocol.RANKING:
            return [list(_rankings(connection, question, given)) for question in questions]
        targets = [question.outputs[0].target for question in questions]
        values: dict[tuple[int, str, str], list[float]] = defaultdict(list)
        for row in connection.execute(_VALUES, {**given, "targets": json.dumps(targets)}):
            values[row[:3]].append(row[3])
    found = defaultdict(list)
    for (target, judge, own), scores in values.items():
        score = scores[0] if len(set(scores)) == 1 else fmean(scores)
        found[target].append(Opinion(judge, own, (score,)))
    return [found.get(target, []) for target in targets]


def _other_pairs(connection: sqlite3.Connection, questions: Sequence[Question], pair: str) -> list[str]:
    """The language pairs whose judgments say nothing of these questions.

    A campaign that names no pair is taken to be of the one that its sources are in, unless there are several.
    """
    query = """WITH asked AS (SELECT id FROM targets WHERE source IN (
            SELECT source FROM targets WHERE id IN (SELECT value FROM json_each(?))))
        SELECT language_pair FROM target_pairs WHERE target IN asked
        UNION SELECT language_pair FROM keys
        WHERE target IN asked AND +superseded IS NULL AND language_pair != ''"""
    targets = json.dumps([question.outputs[0].target for question in questions])
    names = [name for (name,) in connection.execute(query, (targets,))]
    if pair:
        return languages.others([*names, pair], pair)
    return names if len(languages.distinct(names)) > 1 else []


def _rankings(connection: sqlite3.Connection, question: Question, given: dict[str, str]) -> Iterator[Opinion]:
    """Each judge's last ranking that has all these texts, and perhaps others."""
    targets = [output.target for output in question.outputs]
    keys = [place.key for output in question.outputs for place in output.places]
    ranks: dict[tuple[int, str, str], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    rows = connection.execute(_RANKINGS, {**given, "targets": json.dumps(targets), "keys": json.dumps(keys)})
    for number, judge, campaign, entries, system, target in rows:
        for rank, systems in json.loads(entries):
            if system in systems:
                ranks[number, judge, campaign][target].add(rank)
    # A ranking that gave one text two ranks does not say where it stands.
    complete = {
        slot[1:]: [min(own[target]) for target in targets]
        for slot, own in ranks.items()
        if all(len(own[target]) == 1 for target in targets)
    }
    return (Opinion(*by, own) for by, own in complete.items())
