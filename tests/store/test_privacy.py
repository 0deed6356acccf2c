"""Judges' links stay with those who run the campaign."""

import os
import sqlite3
import stat
import warnings
from contextlib import closing
from pathlib import Path

import pytest

import textgauge
from textgauge import Database, InputWarning
from textgauge.judging import campaigns

posix = pytest.mark.skipif(os.name != "posix", reason="needs permission bits")


@pytest.fixture(autouse=True)
def _usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


@pytest.fixture
def create(write):
    files = {"source_file": write("de.txt", "hallo", "danke"), "outputs": [write("en.txt", "hi", "thanks")]}
    return lambda name="pilot", judges=2: textgauge.create_campaign(
        "team.db", name=name, protocol="da", judges=judges, **files
    )


def modes(pattern):
    return {stat.S_IMODE(path.stat().st_mode) for path in Path().glob(pattern) if path.is_file()}


@posix
def test_a_new_database_and_its_copy_are_private_before_sqlite_opens_them(create, run, monkeypatch):
    seen, connect = set(), sqlite3.connect

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        seen.update(modes("*.db*"), modes("*.db*/*"))  # A copy is made in a temporary folder.
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    create()
    with Database("team.db") as database:
        database.add_pairs([("a", "b")])
        assert len(list(Path().glob("team.db-*"))) == 2
        run("db", "export", "team.db", "copy.db")
    assert seen == modes("*.db*") == {0o600}


@posix
def test_an_empty_file_that_becomes_a_database_or_a_copy_becomes_private(create, run):
    for name in ("team.db", "copy.db"):
        Path(name).touch()
    create()
    run("db", "export", "team.db", "copy.db")
    assert modes("*.db") == {0o600}


@posix
@pytest.mark.parametrize(
    ("before", "after"), [(0o644, 0o600), (0o664, 0o660), (0o660, 0o660), (0o640, 0o640), (0o666, 0o666)]
)
def test_a_change_closes_live_links_to_all_users_but_not_to_a_team(create, before, after):
    create()
    os.chmod("team.db", before)
    with Database("team.db") as database, warnings.catch_warnings(record=True, action="always") as caught:
        database.counts()
        assert modes("team.db*") == {before}
        database.add_pairs([("a", "b")])
        database.add_pairs([("c", "d")])
        assert modes("team.db*") == {after}
    assert ["judges' links" in str(warning.message) for warning in caught] == [True] * (before != after)


@posix
def test_a_database_stays_public_until_it_gets_links(create):
    Database("team.db", create=True).close()
    os.chmod("team.db", 0o644)
    with Database("team.db") as database:
        database.add_pairs([("a", "b")])
    assert modes("team.db") == {0o644}
    with pytest.warns(InputWarning, match="judges' links"):
        create()
    assert modes("team.db") == {0o600}


def test_no_byte_of_a_copy_holds_a_link(create, run, monkeypatch):
    connect = sqlite3.connect

    def keeping_deleted_bytes(*arguments, **options):  # as most builds of SQLite do, but not Debian's
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA secure_delete = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", keeping_deleted_bytes)
    tokens = [judge.token for name in ("pilot", "main") for judge in create(name, judges=90).judges]
    campaigns.delete_campaign("team.db", name="pilot")
    campaigns.revoke_judge("team.db", name="main", judge="judge1")
    run("db", "export", "team.db", "copy.db")
    original, copy = Path("team.db").read_bytes(), Path("copy.db").read_bytes()
    assert all(token.encode() in original for token in tokens[90:])
    assert not any(token[:12].encode() in copy or token[-12:].encode() in copy for token in tokens)
    ours, theirs = (campaigns.campaign(name, name="main").judges for name in ("team.db", "copy.db"))
    assert [judge.token for judge in ours[1:]] == tokens[91:]
    assert [(judge.name, judge.revoked, judge.total) for judge in theirs] == [
        (judge.name, judge.revoked, judge.total) for judge in ours
    ]
    with closing(connect("copy.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
