"""Writing a campaign down, and reading it back."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any, NamedTuple, cast

from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError, advice, choices
from textgauge.core.judgments import JudgedText
from textgauge.core.key import Key
from textgauge.store.campaigns import judges as campaign_roster
from textgauge.store.campaigns.records import Campaign, Judge, Line, Place, Protocol, Question, read_outputs
from textgauge.store.database import Database, changing, querying, spellings_of, writing
from textgauge.store.dimensions import SCALE_COLUMNS, declare, scale_of
from textgauge.store.history import Row
from textgauge.store.reading import KEYS_WITH_TEXTS
from textgauge.store.recording import Recorder, as_json
from textgauge.store.removing import JUDGED, KEY_IS_RANKED
from textgauge.store.scales import describe_scale


class Header(NamedTuple):
    name: str
    protocol: Protocol
    test_set: str
    language_pair: str  # or ''
    systems: Sequence[str]


class Cell(NamedTuple):
    """A system's output for a line, as the database knows it."""

    place: Place
    source: int
    target: int


# A judge's tasks in order: the position of a question in the campaign, and the order of its outputs.
Worklist = Sequence[tuple[int, Sequence[int]]]
# The targets of each ranking into which a line's outputs were dealt.
Split = Sequence[set[int]]

# Nothing was judged under such a key, and no campaign has it.
_KEY_IS_UNUSED = f"""superseded IS NULL AND NOT EXISTS (SELECT 1 FROM judgments WHERE key = keys.id)
    AND NOT {KEY_IS_RANKED} AND NOT EXISTS (SELECT 1 FROM campaigns c
        WHERE (c.test_set, c.language_pair) = (keys.test_set, keys.language_pair)
        AND keys.system IN (SELECT value FROM json_each(c.systems)))"""
_FIRST_TEXTS = ("first_source", "first_target")  # among a campaign's facts


def campaign_id(connection: sqlite3.Connection, name: str, file: str) -> int:
    known = dict(connection.execute("SELECT name, id FROM campaigns ORDER BY id"))
    if name not in known:
        remedy = choices(name, known) if known else advice("Make one with campaign create.")
        raise InputError(f"there is no campaign '{name}'. {remedy}", file=file)
    return int(known[name])


def check_free(database: Database, header: Header, lines: Sequence[Line]) -> dict[str, int]:
    """Refuse a name that has judgments, and keys that would mix two texts. Unused keys give way instead.

    Return the facts by which `delete` will know the texts that the campaign goes on to add.
    """
    with writing(database) as connection:
        run = connection.execute
        if run("SELECT 1 FROM campaigns WHERE name = ?", (header.name,)).fetchall():
            raise InputError(f"there is a campaign '{header.name}' already. Choose another name.")
        for table in JUDGED:
            if run(f"SELECT 1 FROM {table} WHERE campaign = ? LIMIT 1", (header.name,)).fetchall():
                means = advice("with campaign remove-judgments", page="under “Other judgments”")
                raise InputError(
                    f"the database has judgments of an earlier campaign '{header.name}'. Choose another "
                    f"name, or remove them {means}."
                )
        _drop_keys(database, header[2:4], _unused_keys_in_the_way(connection, header, lines))
        spellings = spellings_of(database)
        for name, stored in (
            *spellings.names("test set", [header.test_set]).items(),
            *spellings.names("system", header.systems, header[2:4]).items(),
        ):
            if name != stored:
                raise InputError(
                    f"the database spells {name!a} as {stored!a}, which looks the same. Write that, or "
                    "choose another name."
                )
        for _, message in _clashes(connection, header, lines):
            raise InputError(message)
        query = """SELECT (SELECT coalesce(max(number) + 1, 0) FROM sources),
            (SELECT coalesce(max(id), 0) + 1 FROM targets)"""
        return dict(zip(_FIRST_TEXTS, run(query).fetchall()[0], strict=True))


def _clashes(
    connection: sqlite3.Connection, header: Header, lines: Sequence[Line]
) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield the system and segment of each key that has other texts than the campaign, with a message."""
    by_segment = {line.segment: line for line in lines}
    systems = {name: position for position, name in enumerate(header.systems)}
    query = f"{KEYS_WITH_TEXTS} WHERE (test_set, language_pair) = (?, ?) AND superseded IS NULL"
    for *_, system, segment, source, output, _ in connection.execute(query, header[2:4]).fetchall():
        if source is None or (line := by_segment.get(segment)) is None:
            continue
        place = f"segment {segment} of the test set '{header.test_set}'"
        on_page = "Name another under {}."
        if sentence_key(source) != sentence_key(line.source):
            remedy = advice("Name another with --test-set.", test_set=on_page)
            yield (system, segment), f"the database has another source for {place}. {remedy}"
        elif system in systems and sentence_key(output) != sentence_key(line.outputs[systems[system]]):
            remedy = advice(
                "Name this system apart with NAME=FILE, or the test set with --test-set.",
                page="Give this system another name.",
            )
            yield (system, segment), f"the database has another output of {system} for {place}. {remedy}"


def _unused_keys_in_the_way(
    connection: sqlite3.Connection, header: Header, lines: Sequence[Line]
) -> list[int]:
    """Earlier releases left such keys behind when an unjudged campaign was deleted."""
    clashing = {name for name, _ in _clashes(connection, header, lines)}
    documents = {line.segment: line.document for line in lines}
    caseless = {sentence_key(system).casefold() for system in header.systems}
    query = f"""SELECT id, system, segment, document
        FROM keys LEFT JOIN segments USING (test_set, language_pair, segment)
        WHERE (test_set, language_pair) = (?, ?) AND {_KEY_IS_UNUSED}"""
    return [
        key
        for key, system, segment, document in connection.execute(query, header[2:4]).fetchall()
        if (system, segment) in clashing
        or (system not in header.systems and sentence_key(system).casefold() in caseless)
        or (document and documents.get(segment) not in (None, document))
    ]


def _drop_keys(database: Database, scope: tuple[str, str], keys: Sequence[int]) -> None:
    """Delete these keys of a test set and language pair, and the documents that then label nothing."""
    with writing(database) as connection:
        run = connection.execute
        segments: set[Row] = set()
        for key in keys:
            segments.update(run("SELECT segment FROM keys WHERE id = ?", (key,)))
            run("DELETE FROM keys WHERE id = ?", (key,))
        segment = "segment = ?3 AND test_set = ?1 AND language_pair = ?2"
        connection.executemany(
            f"""DELETE FROM segments WHERE {segment} AND domain IS NULL
            AND NOT EXISTS (SELECT 1 FROM keys WHERE {segment} AND superseded IS NULL)
            AND NOT EXISTS (SELECT 1 FROM rankings WHERE {segment})""",
            [(*scope, name) for (name,) in segments],
        )
        database._file.forget_spellings()


def bind(
    database: Database, header: Header, lines: Sequence[Line], chosen: Iterable[tuple[int, int]]
) -> list[Cell]:
    """Add the protocol's dimension, and the key and texts of each chosen line and system."""
    with changing(database) as change:
        if scale := header.protocol.scale:
            try:
                declare(change, scale.name, scale, main=True)
            except InputError:
                query = f"SELECT {SCALE_COLUMNS} FROM dimensions WHERE name = ? AND superseded IS NULL"
                raise InputError(
                    f"the database has the dimension '{scale.name}' on another scale "
                    f"({describe_scale(scale_of(change.run(query, (scale.name,)).fetchone()))}). Use another "
                    "protocol or database."
                ) from None
        recorder, cells, documents = Recorder(change), [], {}
        for at, system in chosen:
            line = lines[at]
            key = Key(header.test_set, header.language_pair, header.systems[system], line.segment)
            # Without a resolver a conflict raises, so there is always a row.
            row, target, *_ = cast(Row, recorder.bind(key, JudgedText(line.source, line.outputs[system])))
            (source,) = change.run("SELECT source FROM targets WHERE id = ?", (target,)).fetchone()
            cells.append(Cell(Place(at, system, row), source, target))
            if line.document:
                documents[key._replace(system=None)] = line.document
        recorder.label("document", documents)
    return cells


def write(
    database: Database,
    header: Header,
    *,
    facts: Mapping[str, int],
    plans: Sequence[Mapping[str, Any]] | None,
    lines: Sequence[Line],
    questions: Sequence[Question],
    worklists: Mapping[str, Worklist],
) -> None:
    with writing(database) as connection:
        own = (as_json(header.systems), as_json(facts), any(line.references for line in lines), time.time())
        campaign = connection.execute(
            "INSERT INTO campaigns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (header.name, header.protocol.value, *header[2:4], *own, plans and as_json(plans)),
        ).lastrowid
        connection.executemany(
            "INSERT INTO campaign_lines VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (
                (campaign, at, *line[:3], as_json(line.outputs), as_json(line.references))
                for at, line in enumerate(lines)
            ),
        )
        (first,) = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM campaign_questions").fetchone()
        connection.executemany(
            "INSERT INTO campaign_questions VALUES (?, ?, ?, ?, ?)",
            (
                (number, campaign, source, as_json(outputs), as_json(reused) if reused else None)
                for number, (source, outputs, reused) in enumerate(questions, first)
            ),
        )
        for name, worklist in worklists.items():
            judge = campaign_roster.add(connection, campaign or 0, name)
            connection.executemany(
                "INSERT INTO campaign_tasks (question, judge, position, shown) VALUES (?, ?, ?, ?)",
                ((first + own, judge, at, as_json(order)) for at, (own, order) in enumerate(worklist, 1)),
            )
            campaign_roster.renumber(connection, [judge])


def names(database: Database) -> list[str]:
    with querying(database) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM campaigns ORDER BY id")]


def read(database: Database, name: str) -> Campaign:
    with querying(database) as connection:
        campaign = campaign_id(connection, name, database.path)
        ((protocol, test_set, pair, systems, facts, has_references, made),) = connection.execute(
            """SELECT protocol, test_set, language_pair, systems, facts, has_references, made
            FROM campaigns WHERE id = ?""",
            (campaign,),
        ).fetchall()
        query = "SELECT name, token, revoked, done, total FROM campaign_judges WHERE campaign = ? ORDER BY id"
        judges = tuple(
            Judge(campaign=name, name=own, token=token, revoked=bool(revoked), done=done, total=total)
            for own, token, revoked, done, total in connection.execute(query, (campaign,))
        )
    return Campaign(
        name=name,
        protocol=Protocol(protocol),
        test_set=test_set,
        language_pair=pair or None,
        systems=tuple(json.loads(systems)),
        judges=judges,
        made=datetime.fromtimestamp(made, UTC),
        has_references=bool(has_references),
        tasks=sum(judge.total for judge in judges),
        done=sum(judge.done for judge in judges),
        unassigned=sum(judge.total - judge.done for judge in judges if judge.revoked),
        **{fact: value for fact, value in json.loads(facts).items() if fact not in _FIRST_TEXTS},
    )


def _rows(database: Database, name: str, query: str) -> list[Any]:
    with querying(database) as connection:
        return connection.execute(query, (campaign_id(connection, name, database.path),)).fetchall()


def lines(database: Database, name: str) -> list[Line]:
    query = """SELECT segment, document, source, outputs, reference_texts FROM campaign_lines
        WHERE campaign = ? ORDER BY line"""
    return [Line._make((*row[:3], *map(json.loads, row[3:]))) for row in _rows(database, name, query)]


def questions(database: Database, name: str) -> list[Question]:
    query = "SELECT source, outputs, reused FROM campaign_questions WHERE campaign = ? ORDER BY id"
    return [
        Question(source, read_outputs(outputs), [tuple(by) for by in json.loads(reused)] if reused else ())
        for source, outputs, reused in _rows(database, name, query)
    ]


def splits(database: Database) -> dict[int, list[Split]]:
    """By source, from the oldest campaign on: the lines that had too many outputs for one ranking."""
    query = """SELECT source, campaign, outputs FROM campaigns c JOIN campaign_questions q ON campaign = c.id
        WHERE protocol = 'ranking' ORDER BY q.id"""
    by_line = defaultdict(list)
    with querying(database) as connection:
        for source, campaign, stored in connection.execute(query):
            outputs = read_outputs(stored)
            by_line[source, campaign, outputs[0].places[0].line].append({own.target for own in outputs})
    found: dict[int, list[Split]] = defaultdict(list)
    for (source, _, _), split in by_line.items():
        if len(split) > 1:
            found[source].append(split)
    return found


def plans(database: Database, name: str) -> list[dict[str, Any]] | None:
    ((stored,),) = _rows(database, name, "SELECT plans FROM campaigns WHERE id = ?")
    return list(json.loads(stored)) if stored else None


def times(database: Database, name: str) -> list[tuple[str, float]]:
    """The judge and the seconds of each answered task."""
    query = """SELECT name, seconds FROM campaign_judges j JOIN campaign_tasks t ON t.judge = j.id
        WHERE campaign = ? AND answer IS NOT NULL"""
    return _rows(database, name, query)


def stamp(database: Database, name: str) -> str:
    """Return a text that changes with the campaign's references, and with any judgment or ranking."""
    state = _rows(database, name, "SELECT reference_texts FROM campaign_lines WHERE campaign = ?")
    with querying(database) as connection:
        for table in ("judgments", "rankings"):
            state += connection.execute(f"SELECT count(*), count(superseded), max(made) FROM {table}")
    return blake2b(as_json(state).encode(), digest_size=8).hexdigest()


def set_references(database: Database, name: str, references: Sequence[Sequence[str]]) -> None:
    with writing(database) as connection:
        campaign = campaign_id(connection, name, database.path)
        connection.executemany(
            "UPDATE campaign_lines SET reference_texts = ? WHERE campaign = ? AND line = ?",
            ((as_json(own), campaign, line) for line, own in enumerate(references)),
        )
        update = "UPDATE campaigns SET has_references = ? WHERE id = ?"
        connection.execute(update, (any(references), campaign))


def _judge_id(connection: sqlite3.Connection, campaign: int, judge: str) -> int:
    query = "SELECT name, id FROM campaign_judges WHERE campaign = ? ORDER BY id"
    if judge not in (known := dict(connection.execute(query, (campaign,)))):
        raise InputError(f"the campaign has no judge '{judge}'. {choices(judge, known)}")
    return int(known[judge])


def add_judge(database: Database, name: str, judge: str) -> None:
    with writing(database) as connection:
        campaign = campaign_id(connection, name, database.path)
        campaign_roster.share_with(connection, campaign, campaign_roster.add(connection, campaign, judge))


def revoke(database: Database, name: str, judge: str) -> None:
    with writing(database) as connection:
        campaign = campaign_id(connection, name, database.path)
        campaign_roster.revoke(connection, _judge_id(connection, campaign, judge))
        campaign_roster.hand_over(connection, campaign)


def renew(database: Database, name: str, judge: str) -> None:
    """A judge who was revoked comes back, to a share of what is open."""
    with writing(database) as connection:
        campaign = campaign_id(connection, name, database.path)
        own = _judge_id(connection, campaign, judge)
        ((revoked,),) = connection.execute(
            "SELECT revoked FROM campaign_judges WHERE id = ?", (own,)
        ).fetchall()
        campaign_roster.renew(connection, own)
        if revoked:
            campaign_roster.share_with(connection, campaign, own)


def delete(database: Database, name: str) -> None:
    """Its unused keys go too, and so do the texts that it added, where nothing else has come to need them."""
    with writing(database) as connection:
        run, campaign = connection.execute, campaign_id(connection, name, database.path)
        query = "SELECT test_set, language_pair, systems, facts FROM campaigns WHERE id = ?"
        ((test_set, pair, systems, facts),) = run(query, (campaign,)).fetchall()
        run("DELETE FROM campaigns WHERE id = ?", (campaign,))
        query = f"""SELECT id, target FROM keys WHERE (test_set, language_pair) = (?, ?)
            AND system IN (SELECT value FROM json_each(?)) AND {_KEY_IS_UNUSED}"""
        targets = dict(run(query, (test_set, pair, systems)).fetchall())
        _drop_keys(database, (test_set, pair), list(targets))
        # A campaign of an earlier release does not know which texts it added, so they stay.
        given = dict.fromkeys(_FIRST_TEXTS) | json.loads(facts) | {"targets": as_json([*targets.values()])}
        chosen = "id IN (SELECT value FROM json_each(:targets)) AND id >= :first_target"
        sources = run(f"SELECT DISTINCT source FROM targets WHERE {chosen}", given).fetchall()
        is_unused = " AND ".join(
            f"NOT EXISTS (SELECT 1 FROM {table} WHERE target = targets.id)"
            for table in ("keys", "judgments", "verdicts", "target_pairs")
        )
        run(f"DELETE FROM targets WHERE {chosen} AND {is_unused}", given)
        connection.executemany(
            """DELETE FROM sources WHERE number = ?1 AND number >= ?2
            AND NOT EXISTS (SELECT 1 FROM targets WHERE source = ?1)
            AND NOT EXISTS (SELECT 1 FROM items WHERE source = ?1)""",
            [(source, given["first_source"]) for (source,) in sources],
        )
