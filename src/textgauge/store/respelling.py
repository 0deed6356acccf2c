"""Gives incoming judgments the names that the database has for the same judges, systems and test sets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from textgauge.core.entries import sentence_key
from textgauge.core.judgments import JudgedText, Judgments, Ranking
from textgauge.core.key import Key
from textgauge.store.history import Change
from textgauge.store.reading import has_hashed_name, is_hash, key_of
from textgauge.store.spellings import Spellings

_KEYS_OF_TARGET = """SELECT test_set, language_pair, system, segment FROM keys
    WHERE target = ? AND +superseded IS NULL ORDER BY id"""

_Value = TypeVar("_Value")
_Name = TypeVar("_Name", str, str | None)


class StoredNames:
    def __init__(
        self,
        spellings: Spellings,
        systems: Iterable[tuple[str | None, ...]],  # each after its test set and language pair
        judges: Iterable[str | None],
        *,
        keep_twins: bool = False,
    ) -> None:
        by_place = defaultdict(list)
        for test_set, pair, system in dict.fromkeys(systems):
            by_place[test_set or "", pair or ""].append(system or "")
        self._judges = _changed(spellings.names("judge", filter(None, judges), keep_twins=keep_twins))
        test_sets = (test_set for test_set, _ in by_place)
        self._test_sets = _changed(spellings.names("test set", test_sets, keep_twins=keep_twins))
        self._systems = {}
        for (test_set, pair), names in by_place.items():
            scope = (self._test_sets.get(test_set, test_set), pair)
            for given, stored in _changed(
                spellings.names("system", names, scope, keep_twins=keep_twins)
            ).items():
                self._systems[test_set, pair, given] = stored
        self.are_unchanged = not (self._judges or self._test_sets or self._systems)

    def judge(self, name: _Name) -> _Name:
        return self._judges.get(name or "", name)

    def key(self, key: Key) -> Key:
        if self.are_unchanged:
            return key
        return key._replace(
            test_set=self._test_sets.get(key.test_set or "", key.test_set),
            system=self._system(key, key.system),
        )

    def ranking(self, ranking: Ranking) -> Ranking:
        key, ranks, judge = ranking
        entries = tuple((rank, tuple(self._system(key, name) for name in group)) for rank, group in ranks)
        return Ranking(self.key(key), entries, self.judge(judge))

    def _system(self, place: Key, name: _Name) -> _Name:
        return self._systems.get((place.test_set or "", place.language_pair or "", name or ""), name)


def _changed(spellings: Mapping[str, str]) -> dict[str, str]:
    return {given: stored for given, stored in spellings.items() if given != stored}


def respelt(judgments: Judgments, change: Change, *, keep_twins: bool) -> Judgments:
    keys = dict.fromkeys([*(judgment.key for judgment in judgments.values), *judgments.texts])
    systems = [key[:3] for key in keys if key not in judgments.text_pairs]
    for key, entries, _ in judgments.rankings:
        systems += [(*key[:2], system) for _, group in entries for system in group]
    judges = [*(each.judge for each in judgments.values), *(each.judge for each in judgments.rankings)]
    names = StoredNames(change.spellings, systems, judges, keep_twins=keep_twins)
    hashed = _hashed_keys(judgments, names, change)
    if names.are_unchanged and not hashed:
        return judgments
    return replace(
        with_keys(judgments, lambda key: hashed.get(key) or names.key(key)),
        values=[
            each._replace(key=hashed.get(each.key) or names.key(each.key), judge=names.judge(each.judge))
            for each in judgments.values
        ],
        rankings=list(map(names.ranking, judgments.rankings)),
    )


def with_keys(judgments: Judgments, renamed: Callable[[Key], Key]) -> Judgments:
    def rekeyed(by_key: Mapping[Key, _Value]) -> dict[Key, _Value]:
        return {renamed(key): value for key, value in by_key.items()}

    return replace(
        judgments,
        values=[each._replace(key=renamed(each.key)) for each in judgments.values],
        rankings=[each._replace(key=renamed(each.key)) for each in judgments.rankings],
        texts=rekeyed(judgments.texts),
        text_pairs=set(map(renamed, judgments.text_pairs)),
        documents=rekeyed(judgments.documents),
        domains=rekeyed(judgments.domains),
    )


def _hashed_keys(judgments: Judgments, names: StoredNames, change: Change) -> dict[Key, Key]:
    """A row without a segment is named by hashes of its texts, which another spelling would change."""

    def without_hashes(key: Key) -> Key:
        return key._replace(system=None if has_hashed_name(key) else key.system, segment=None)

    def stored_keys(text: JudgedText) -> list[Key]:
        pair = change.spellings.pair(*text)
        rows = change.run(_KEYS_OF_TARGET, (pair[1].id,)).fetchall() if pair else []
        return [key for row in rows if is_hash((key := key_of(*row)).segment)]

    renamed = {}
    firsts: dict[tuple[object, ...], Key] = {}
    for given, text in judgments.texts.items():
        if is_hash(given.segment):
            key = names.key(given)
            alike = [other for other in stored_keys(text) if without_hashes(other) == without_hashes(key)]
            first = firsts.setdefault((without_hashes(key), *map(sentence_key, text)), key)
            if key not in (alike := alike or [first]):
                renamed[given] = alike[0]
    return renamed
