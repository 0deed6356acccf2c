"""The one cache, and what earlier releases kept in its folder."""

import hashlib
import json
import os
import shutil
import sqlite3
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from textgauge.io import cache as cache_module
from textgauge.io.cache import Cache, content_key

VALUES = {content_key(number): b"value %d" % number for number in range(1200)}


def test_values_are_found_by_namespace_and_key_in_another_object(tmp_path):
    assert Cache(tmp_path).put("rows", VALUES)
    assert Cache(tmp_path).get("rows", [*VALUES, b"other"]) == VALUES
    assert Cache(tmp_path).get("replies", VALUES) == {}


def test_reading_makes_no_file(tmp_path):
    assert Cache(tmp_path / "cache").get("rows", VALUES) == {}
    assert not (tmp_path / "cache").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_its_owner_can_read_the_file(tmp_path):
    Cache(tmp_path).put("rows", VALUES)
    assert (tmp_path / "cache.sqlite").stat().st_mode & 0o777 == 0o600


def test_the_folder_can_be_deleted_between_calls(tmp_path):
    cache = Cache(tmp_path / "cache")
    cache.put("rows", VALUES)
    shutil.rmtree(tmp_path / "cache")
    assert cache.get("rows", VALUES) == {}
    assert cache.put("rows", VALUES)


@pytest.mark.parametrize("value", [b"other", "text", 5])
def test_a_damaged_value_is_not_given_out(tmp_path, value):
    Cache(tmp_path).put("rows", {b"a": b"1", b"b": b"2"})
    with closing(sqlite3.connect(tmp_path / "cache.sqlite")) as database, database:
        database.execute("UPDATE entries SET value = ? WHERE key = ?", (value, b"a"))
    assert Cache(tmp_path).get("rows", [b"a", b"b"]) == {b"b": b"2"}


@pytest.mark.parametrize("damage", [lambda content: content[:5000], lambda content: b"no database" * 50])
def test_a_damaged_file_is_set_aside_and_begun_anew(tmp_path, damage):
    warnings, file = [], tmp_path / "cache.sqlite"
    cache = Cache(tmp_path, warnings.append)
    cache.put("rows", VALUES)
    file.write_bytes(damaged := damage(file.read_bytes()))
    assert cache.get("rows", VALUES) == {}
    assert cache.put("rows", VALUES)
    assert (Cache(tmp_path).get("rows", VALUES), warnings) == (VALUES, [])
    assert (tmp_path / "cache.damaged").read_bytes() == damaged


def test_what_cannot_be_written_is_kept_in_memory_with_one_warning(tmp_path):
    (tmp_path / "cache").write_text("a file")
    warnings = []
    cache = Cache(tmp_path / "cache", warnings.append)
    assert not cache.put("rows", {b"a": b"1"})
    assert not cache.put("rows", {b"b": b"2"})
    assert cache.get("rows", [b"a", b"b"]) == {b"a": b"1", b"b": b"2"}
    assert [warning.kind for warning in warnings] == ["cache"]


def test_threads_write_together(tmp_path):
    cache, some = Cache(tmp_path), dict(list(VALUES.items())[:24])
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda key: cache.put("rows", {key: some[key]}), some))
    assert Cache(tmp_path).get("rows", some) == some


def test_each_missing_key_is_computed_once_and_saved_at_checkpoints(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "CHECKPOINT_SECONDS", -1)
    cache, keys, on_disk = Cache(tmp_path), [b"a", b"b", b"c", b"b"], []
    cache.put("rows", {b"a": b"A"})

    def compute(missing):
        for index in missing:
            yield [index], [keys[index].upper()]
            on_disk.append(sorted(Cache(tmp_path).get("rows", keys)))

    assert cache.get_or_compute("rows", keys, compute) == [b"A", b"B", b"C", b"B"]
    assert on_disk == [[b"a", b"b"], [b"a", b"b", b"c"]]


def test_rows_that_an_earlier_release_kept_for_a_model_are_taken_over(tmp_path, monkeypatch):
    from textgauge.metrics.neural.cache import cached_rows

    def digest(content):
        return hashlib.sha256(content).hexdigest()[:32]

    rows = {
        hashlib.sha256(text).digest()[:16]: row for text, row in ((b"'a'", (1, 2)), (b"('b', 'c')", (3, 4)))
    }
    content = b'["model 1", 2, []]\n' + b"".join(
        [*rows, *(struct.pack("<2d", *row) for row in rows.values())]
    )
    (folder := tmp_path / "neural" / digest(b"model 1")).mkdir(parents=True)
    (folder / f"{digest(content)}.rows").write_bytes(content)
    (folder / f"{digest(b'')}.rows").write_bytes(content[:-8] + bytes(8))
    monkeypatch.setenv("TEXTGAUGE_CACHE", str(tmp_path))
    imported = cached_rows("model 1", [("b", "c"), "a"], lambda items: pytest.fail("it ran"), work="a model")
    assert imported.tolist() == [[3, 4], [1, 2]]
    assert len(Cache(tmp_path).get("model 1", rows)) == 2
    assert not folder.exists()


def test_a_reply_that_an_earlier_release_kept_is_not_asked_for_again(tmp_path, monkeypatch):
    from textgauge.models.chat import ChatClient, ChatOptions

    request = b'[2, "http://models.invalid/v1/", "", "small", null, null, null, "Mark it up.", "A text"]'
    reply = {"text": "<p/>", "whole_text": "<p/>", "ending": "stop", "model": "small-1", "temperature": 0.0}
    reply |= {"prompt_tokens": 9, "completion_tokens": 3, "is_cached": False}
    (tmp_path / "replies").mkdir()
    (tmp_path / "replies" / f"{hashlib.sha256(request).hexdigest()}.json").write_text(json.dumps(reply))
    monkeypatch.setenv("TEXTGAUGE_CACHE", str(tmp_path))
    monkeypatch.setattr(ChatClient, "_send", lambda *_: pytest.fail("it asked"))
    client = ChatClient(ChatOptions(model="small", base_url="http://models.invalid/v1"))
    kept = client.ask("Mark it up.", "A text")
    assert (kept.text, kept.model, kept.is_cached) == ("<p/>", "small-1", True)
