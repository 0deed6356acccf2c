"""Finding sentences and names, which are stored as they were first written, under any other spelling.

The file has no index for this. So a connection reads through the sources once, remembers the few that are not
their own `sentence_key`, and afterwards reads only the rows that were added. Names are treated likewise.

Earlier releases could store two spellings of one sentence. Such duplicates keep their rows and numbers:
a change goes to the one that is spelt as given, and the measures pool them.
"""

import sqlite3
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from textgauge.core.annotations import Span
from textgauge.core.entries import is_plain, key_of_sentence, sentence, sentence_key
from textgauge.core.errors import InputError
from textgauge.core.judgments import Ranking
from textgauge.core.key import Key
from textgauge.core.normalization import normalized

Noun = Literal["judge", "system", "test set"]
Scope = tuple[str, ...]  # A system's name counts within its test set and language pair.
_Name = TypeVar("_Name", str, str | None)

_SOURCES_AT_ONCE = 128
# By table, the columns of a name and its scope.
_NAMES: dict[Noun, dict[str, str]] = {
    "judge": dict.fromkeys(("judgments", "rankings", "verdicts"), "judge"),
    "system": {"keys": "system, test_set, language_pair", "rankings": "value, test_set, language_pair"},
    "test set": dict.fromkeys(("keys", "rankings"), "test_set"),
}


def are_keys(sentences: Sequence[bytes]) -> bool:
    """Tell whether each of these stored sentences, in UTF-8, is its own `sentence_key`."""
    lines = b"\n".join(sentences)
    if is_plain(lines):
        return True
    text = lines.decode()
    return normalized(text) == text


def keys_of_sentences(sentences: Sequence[str]) -> Sequence[str]:
    """Return the `sentence_key` of each text that `sentence` gave. One check serves if all are plain."""
    if is_plain("\n".join(sentences).encode(errors="surrogatepass")):
        return sentences
    return list(map(key_of_sentence, sentences))


class StoredText(NamedTuple):
    """A source or a target, spelt as the database has it."""

    id: int  # of a target, or the number of a source
    text: str


class Spellings:
    """What one connection has read of a database's spellings."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self._last_source = -1
        self._unusual_sources: dict[str, list[StoredText]] = {}  # by their key, which is not their text
        self._last_rows: dict[tuple[Noun, str], int] = {}
        self._names: dict[tuple[Noun, Scope, str], list[str]] = {}  # by their key in lower case

    def unusual_sources(self) -> dict[str, list[StoredText]]:
        """Return the sources that are not spelt as their key, by that key."""
        query = "SELECT number, CAST(text AS BLOB) FROM sources WHERE number > ? ORDER BY number"
        cursor = self._run(query, (self._last_source,))
        while rows := cursor.fetchmany(_SOURCES_AT_ONCE):
            try:
                is_usual = are_keys([text for _, text in rows])
            except UnicodeDecodeError:  # Whoever reads the damaged text reports it.
                is_usual = False
            for number, written in () if is_usual else rows:
                if (key := sentence_key(text := written.decode(errors="replace"))) != text:
                    self._unusual_sources.setdefault(key, []).append(StoredText(number, text))
            self._last_source = rows[-1][0]
        return self._unusual_sources

    def sources(self, text: str) -> list[StoredText]:
        """Return the sources that are this sentence: first any that is spelt alike, and then by number."""
        written = sentence(text)
        return sorted(self._sources(text, self.unusual_sources()), key=lambda row: (row.text != written, row))

    def source_numbers(self, texts: Iterable[str]) -> set[int]:
        """Return the numbers of all sources that are one of these sentences."""
        unusual = self.unusual_sources()
        return {source.id for text in texts for source in self._sources(text, unusual)}

    def _sources(self, text: str, unusual: dict[str, list[StoredText]]) -> list[StoredText]:
        key = sentence_key(text)
        usual = self._run("SELECT number, text FROM sources WHERE text = ?", (key,)).fetchall()
        return [*map(StoredText._make, usual), *unusual.get(key, ())]

    def duplicate_sources(self) -> dict[int, list[int]]:
        """Return for each source that is stored in several spellings the numbers of all, in order."""
        unusual = self.unusual_sources()
        groups = (sorted(source.id for source in self._sources(key, unusual)) for key in unusual)
        return {number: group for group in groups if len(group) > 1 for number in group}

    def pair(self, source: str, target: str) -> tuple[StoredText, StoredText] | None:
        """Return the source and the target that are these sentences, if they are stored together."""
        written, key = sentence(target), sentence_key(target)
        for stored in self.sources(source):
            query = "SELECT id, text FROM targets WHERE source = ?"
            rows = self._run(f"{query} AND text = ?", (stored.id, written)).fetchall() or [
                row
                for row in self._run(f"{query} ORDER BY number", (stored.id,)).fetchall()
                if sentence_key(row[1]) == key
            ]
            if rows:
                return stored, StoredText(*rows[0])
        return None

    def names(
        self, noun: Noun, given: Iterable[str], scope: Scope = (), *, keep_apart: bool = False
    ) -> dict[str, str]:
        """Return the spelling under which each name is to be stored.

        Names that differ only in case may or may not be one, so they are refused. With `keep_apart`,
        given names that are alike stay apart, as they were in the database that they come from.
        """
        groups: dict[str, list[str]] = {}
        for name in dict.fromkeys(filter(None, given)):
            groups.setdefault(_caseless(name), []).append(name)
        if groups:
            self._read_names(noun)
        spellings = {}
        for caseless, group in groups.items():
            known = list(self._names.get((noun, scope, caseless), ()))
            for name in group:
                if name in known or not known or (keep_apart and len(group) > 1):
                    known.append(name)
                    spellings[name] = name
                elif alike := [other for other in known if sentence_key(other) == sentence_key(name)]:
                    spellings[name] = alike[0]
                else:
                    raise InputError(
                        f"the {noun} '{name}' differs only in case from the {noun} '{known[0]}'. Write "
                        f"'{known[0]}' if they are one, or else give it a name of its own."
                    )
        return spellings

    def judge(self, name: str | None) -> str:
        """Return the spelling under which a judge's name is to be stored, or '' for none."""
        return self.names("judge", [name])[name] if name else ""

    def _read_names(self, noun: Noun) -> None:
        for table, columns in _NAMES[noun].items():
            ranked = ", json_each(systems)" if (noun, table) == ("system", "rankings") else ""
            query = f"""SELECT DISTINCT {columns} FROM {table} r NOT INDEXED {ranked}
                WHERE r.id > ? AND superseded IS NULL"""
            for name, *scope in self._run(query, (self._last_rows.get((noun, table), 0),)).fetchall():
                known = self._names.setdefault((noun, tuple(scope), _caseless(name)), [])
                if name not in known:
                    known.append(name)
            ((last,),) = self._run(f"SELECT coalesce(max(id), 0) FROM {table}").fetchall()
            self._last_rows[noun, table] = last


class StoredNames:
    """The database's spellings of the judges, test sets and systems of some incoming judgments.

    Each of `systems` is a test set, a language pair and a system. `keep_apart` is as for `Spellings.names`.
    """

    def __init__(
        self,
        spellings: Spellings,
        systems: Iterable[tuple[str | None, ...]],
        judges: Iterable[str | None],
        *,
        keep_apart: bool = False,
    ) -> None:
        def respelt(noun: Noun, given: Iterable[str | None], scope: Scope = ()) -> dict[str, str]:
            stored = spellings.names(noun, filter(None, given), scope, keep_apart=keep_apart)
            return {name: spelling for name, spelling in stored.items() if name != spelling}

        systems_by_scope = defaultdict(list)
        for test_set, pair, system in dict.fromkeys(systems):
            systems_by_scope[test_set or "", pair or ""].append(system)
        self._judges = respelt("judge", judges)
        self._test_sets = respelt("test set", (test_set for test_set, _ in systems_by_scope))
        self._systems = {}
        for (test_set, pair), names in systems_by_scope.items():
            scope = (self._test_sets.get(test_set, test_set), pair)
            for name, spelling in respelt("system", names, scope).items():
                self._systems[test_set, pair, name] = spelling
        self.are_unchanged = not (self._judges or self._test_sets or self._systems)

    def judge(self, name: _Name) -> _Name:
        """Return a judge's name as it is stored."""
        return self._judges.get(name or "", name)

    def key(self, key: Key) -> Key:
        """Return a key with the stored names of its test set and system."""
        if self.are_unchanged:
            return key
        test_set = self._test_sets.get(key.test_set or "", key.test_set)
        return key._replace(test_set=test_set, system=self._system(key, key.system))

    def labels(self, labels: Mapping[Key, str]) -> Mapping[Key, str]:
        """Return documents or domains by the stored names of their segments."""
        return labels if self.are_unchanged else {self.key(key): label for key, label in labels.items()}

    def ranking(self, ranking: Ranking) -> Ranking:
        """Return a ranking with the stored names of its test set, systems and judge."""
        key, ranks, judge = ranking
        entries = tuple((rank, tuple(self._system(key, name) for name in group)) for rank, group in ranks)
        return Ranking(self.key(key), entries, self.judge(judge))

    def _system(self, key: Key, name: _Name) -> _Name:
        return self._systems.get((key.test_set or "", key.language_pair or "", name or ""), name)


def _caseless(name: str) -> str:
    return sentence_key(name).casefold()


def moved_span(span: Span, given: str, stored: str) -> Span:
    """Return the span of `given` as a span of `stored`, which is the same text in another form."""
    if span.start is None or span.end is None or given == stored:
        return span

    def visible_length(text: str) -> int:
        return len(normalized(normalized(text), "nfd"))

    def before(position: int) -> int:
        return visible_length(stored[:position])

    positions = range(len(stored) + 1)
    end = min(bisect_left(positions, visible_length(given[: span.end]), key=before), len(stored))
    start = bisect_right(positions, visible_length(given[: span.start]), key=before) - 1
    return span._replace(start=min(start, end), end=end)
