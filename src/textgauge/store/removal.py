"""Removing the judgments of a campaign or of one of its judges, and asking again what they had answered."""

import json
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from textgauge.core.errors import issue_warning, plural
from textgauge.store.campaigns import judges as campaign_judges
from textgauge.store.campaigns.opinions import opinions
from textgauge.store.campaigns.records import Protocol, Question, read_outputs
from textgauge.store.database import Database, changing, querying, writing
from textgauge.store.judgments import as_json
from textgauge.store.sentences import SentenceWriter

JUDGED = ("judgments", "rankings", "verdicts")  # the tables whose rows have a judge and a campaign
KEY_IS_RANKED = """EXISTS (SELECT 1 FROM rankings r WHERE r.segment = keys.segment
    AND (r.language_pair, r.test_set) = (keys.language_pair, keys.test_set)
    AND keys.system IN (SELECT value FROM json_each(r.systems)))"""


@dataclass(frozen=True, kw_only=True)
class Contribution:
    """What a judge, or all judges, gave in a campaign. An empty name stands for none."""

    campaign: str
    judge: str | None  # None for all
    judgments: int = 0
    rankings: int = 0
    verdicts: int = 0
    superseded: int = 0  # earlier versions of any of the three

    def __bool__(self) -> bool:
        return any([self.judgments, self.rankings, self.verdicts, self.superseded])

    def __str__(self) -> str:
        counts = {
            "judgment": self.judgments,
            "ranking": self.rankings,
            "verdict": self.verdicts,
            "superseded version": self.superseded,
        }
        *firsts, last = [plural(count, noun) for noun, count in counts.items() if count] or ["no judgments"]
        return f"{', '.join(firsts)} and {last}" if firsts else last


def contributions(database: Database, *, by_judge: bool = True) -> list[Contribution]:
    """Count what was given under each campaign's name, whether or not that campaign still exists."""
    counts: dict[tuple[str, str | None], dict[str, int]] = defaultdict(lambda: defaultdict(int))
    with querying(database) as connection:
        for table in JUDGED:
            query = f"SELECT campaign, judge, count(*), count(superseded) FROM {table} GROUP BY 1, 2"
            for campaign, judge, rows, superseded in connection.execute(query):
                author = campaign, judge if by_judge else None
                counts[author][table] += rows - superseded
                counts[author]["superseded"] += superseded
    return [Contribution(campaign=name, judge=judge, **counts[name, judge]) for name, judge in sorted(counts)]


def remove_judgments(database: Database, campaign: str, judge: str | None) -> None:
    """Remove them with their history, and open their tasks again. A single judge also loses the link."""
    given = {"campaign": campaign, "judge": judge}
    chosen = "campaign = :campaign AND (:judge IS NULL OR judge = :judge)"
    with changing(database) as change, writing(database) as connection:
        run = connection.execute
        _warn_of_samples(connection, chosen, given)
        query = f"SELECT DISTINCT target FROM {{}} WHERE {chosen}"
        scored, with_verdicts = (run(query.format(name), given).fetchall() for name in JUDGED[::2])
        for table in JUDGED:
            run(f"DELETE FROM {table} WHERE {chosen}", given)
        for (target,) in scored:
            change.rescore(target)
        for (target,) in with_verdicts:
            SentenceWriter(change).show_verdicts(target)
        query = """SELECT j.id, c.id FROM campaign_judges j JOIN campaigns c ON c.id = campaign
            WHERE c.name = :campaign AND (:judge IS NULL OR j.name = :judge)"""
        judges = dict(run(query, given).fetchall())
        for judge_id in judges:
            reset = "UPDATE campaign_tasks SET (revision, answer, seconds) = (0, NULL, 0) WHERE judge = ?"
            run(reset, (judge_id,))
            if judge is not None:
                campaign_judges.revoke(connection, judge_id)
        campaign_judges.renumber(connection, judges)
        for campaign_id in set(judges.values()):
            campaign_judges.hand_over(connection, campaign_id)
        reopen_unanswered(database, [name for (name,) in run("SELECT name FROM campaigns").fetchall()])


def _warn_of_samples(connection: sqlite3.Connection, chosen: str, given: dict[str, str | None]) -> None:
    """A drawn sample holds the sum of the scores that were known then, but not whose they were."""
    query = f"""SELECT DISTINCT json_extract(data, '$.system') FROM samples s JOIN (
            SELECT name, min(made) AS first FROM judgments j JOIN dimensions d ON d.id = dimension
            WHERE {chosen} GROUP BY name) removed ON removed.name = json_extract(data, '$.dimension')
        WHERE s.superseded IS NULL AND s.made > first
        AND json_extract(data, '$.plan.known') + coalesce(json_extract(data, '$.plan.reused'), 0) > 0"""
    for (system,) in connection.execute(query, given).fetchall():
        issue_warning(f"the saved sample of {system} may count on the removed judgments. Draw it again.")


def reopen_unanswered(database: Database, campaigns: Iterable[str]) -> None:
    """Give tasks to those of these campaigns' questions whose reused judgments are all gone."""
    with writing(database) as connection:
        run = connection.execute
        for name in campaigns:
            query = "SELECT id, protocol, language_pair, facts FROM campaigns WHERE name = ?"
            ((campaign, protocol, pair, stored_facts),) = run(query, (name,)).fetchall()
            query = """SELECT id, source, outputs, reused FROM campaign_questions
                WHERE campaign = ? AND reused IS NOT NULL ORDER BY id"""
            questions = {
                number: Question(source, read_outputs(outputs), list(map(tuple, json.loads(reused))))
                for number, source, outputs, reused in run(query, (campaign,)).fetchall()
            }
            said = opinions(
                database, [*questions.values()], campaign=name, protocol=Protocol(protocol), pair=pair
            )
            facts, unasked = json.loads(stored_facts), {}
            for (number, question), remaining in zip(questions.items(), said, strict=True):
                authors = {opinion[:2] for opinion in remaining}
                reused = [author for author in question.reused if author in authors]
                if reused != question.reused:
                    update = "UPDATE campaign_questions SET reused = ? WHERE id = ?"
                    run(update, (as_json(reused) if reused else None, number))
                if reused:
                    continue
                if run("SELECT 1 FROM campaign_tasks WHERE question = ?", (number,)).fetchall():
                    facts["rejudged"] -= 1
                else:
                    facts["reused"] -= 1
                    unasked[number] = question
            if facts != json.loads(stored_facts):
                run("UPDATE campaigns SET facts = ? WHERE id = ?", (as_json(facts), campaign))
            if unasked:
                _add_tasks(connection, campaign, unasked)
                tasks = plural(len(unasked), "new task")
                issue_warning(f"campaign '{name}' reused judgments that are gone now, so it has {tasks}.")


def _add_tasks(connection: sqlite3.Connection, campaign: int, questions: dict[int, Question]) -> None:
    """A source's questions go to a judge who has its others, or else to the one with the fewest tasks."""
    run, random = connection.execute, secrets.SystemRandom()
    judges = run("SELECT id, total, revoked FROM campaign_judges WHERE campaign = ?", (campaign,)).fetchall()
    totals = {judge: total for judge, total, revoked in judges if not revoked}
    totals = totals or {judge: total for judge, total, _ in judges}  # They wait there for a new judge.
    query = """SELECT source, judge FROM campaign_questions q JOIN campaign_tasks ON question = q.id
        WHERE campaign = ?"""
    judge_of = {source: judge for source, judge in run(query, (campaign,)) if judge in totals}
    by_source = defaultdict(list)
    for number, question in questions.items():
        by_source[question.source].append(number)
    for source in random.sample(list(by_source), len(by_source)):
        judge = judge_of.get(source) or min(totals, key=totals.__getitem__)
        for number in random.sample(by_source[source], len(by_source[source])):
            totals[judge] += 1
            outputs = len(questions[number].outputs)
            run(
                "INSERT INTO campaign_tasks (question, judge, position, shown) VALUES (?, ?, ?, ?)",
                (number, judge, totals[judge], as_json(random.sample(range(outputs), outputs))),
            )
    campaign_judges.renumber(connection, totals)
