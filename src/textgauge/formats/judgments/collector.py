"""Where the readers of judgments put what they find, and the rules for repeats within and across files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from textgauge.formats.scores.sheet import PairFilter, describe
from textgauge.formats.spellings import warn_of_twin_keys, warn_of_twins
from textgauge.model.errors import InputError, listing, plural
from textgauge.model.judgments import JudgedText, Judgment, Judgments, Ranking, Scale
from textgauge.model.key import Key


class Repeat(Enum):
    """What a second value means, for the same key, dimension and judge."""

    MISTAKE = auto()  # unless it is the same value
    REVISION = auto()
    OTHER_JUDGE = auto()
    SETTLED = auto()  # by a database, in which each current judgment counts


class Shared(dict[str, str]):
    """One copy of each name or source, for all the rows that repeat it."""

    def __missing__(self, text: str) -> str:
        self[text] = text
        return text

    def key(self, key: Key) -> Key:
        return Key._make([part and self[part] for part in key])


class _Entry(NamedTuple):
    judgment: Judgment
    file: str
    line: int
    time: float


class Collector:
    def __init__(self, language_pair: str | None, warn: Callable[[str], None]) -> None:
        self.pairs = PairFilter(language_pair)
        self._warn = warn
        self._entries: dict[tuple[Key, str, str | int | None], _Entry] = {}
        self._rankings: list[Ranking] = []
        self._scales: dict[str, Scale] = {}
        self._main: dict[str, None] = {}
        self._texts: dict[Key, JudgedText] = {}
        self._documents: dict[Key, str] = {}
        self._domains: dict[Key, str] = {}
        self.lengths: dict[str, int] = {}  # of bare columns, by file
        self._added = 0
        self._names: list[str] = []
        self._repeats: dict[Repeat, list[str]] = {Repeat.REVISION: [], Repeat.OTHER_JUDGE: []}

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Around each file or folder, which must add something."""
        before = self._added
        self._names.append(name)
        self.pairs.others.clear()
        yield
        if self._added == before and self.pairs.others:
            raise InputError(
                f"there is {self.pairs.only_others()}. Choose another pair, or leave this out.", file=name
            )
        if self._added == before:
            raise InputError("there are no judgments in it. Check that it is the right file.", file=name)

    def declare(self, dimension: str, scale: Scale, *, main: bool = True) -> None:
        if self._scales.setdefault(dimension, scale).higher_is_better != scale.higher_is_better:
            raise InputError(
                f"for the dimension '{dimension}', higher is better in some judgments and worse in others. "
                "Give them different dimensions, or negate some."
            )
        if main:
            self._main[dimension] = None

    def add(
        self, judgment: Judgment, file: str, line: int, repeat: Repeat = Repeat.MISTAKE, time: float = 0
    ) -> None:
        """Of revisions, that with the latest `time` counts, and then the last one read."""
        self._added += 1
        key, dimension = self._filled(judgment.key), judgment.dimension
        entry = _Entry(judgment if key is judgment.key else judgment._replace(key=key), file, line, time)
        earlier = self._entries.setdefault((key, dimension, judgment.judge), entry)
        if earlier is entry:
            return
        if repeat in (Repeat.OTHER_JUDGE, Repeat.SETTLED):
            self._entries[key, dimension, self._added] = entry
        elif repeat is Repeat.REVISION:
            self._entries[key, dimension, judgment.judge] = entry if time >= earlier.time else earlier
        elif earlier.judgment.value != judgment.value:
            raise InputError(
                f"{dimension} is {judgment.value} for {describe(key)}, but {earlier.judgment.value} in "
                f"{earlier.file}, line {earlier.line}. Read one test set at a time, or use a table with a "
                "judge, test_set or language_pair column.",
                file=file,
                line=line,
            )
        if repeat in self._repeats:
            self._repeats[repeat].append(f"{file}, line {line}")

    def add_ranking(self, ranking: Ranking) -> None:
        self._added += 1
        self._rankings.append(ranking._replace(key=self._filled(ranking.key)))

    def add_text(self, key: Key, text: JudgedText) -> None:
        self._texts.setdefault(self._filled(key), text)

    def label(self, key: Key, file: str, line: int | None, *, document: str = "", domain: str = "") -> None:
        segment = self._filled(Key(key.test_set, key.language_pair, None, key.segment))
        if document and (earlier := self._documents.setdefault(segment, document)) != document:
            raise InputError(
                f"{describe(segment)} is in the document '{document}' here, and in '{earlier}' before. "
                "Number segments through the whole test set, and read one test set at a time.",
                file=file,
                line=line,
            )
        if domain:
            self._domains.setdefault(segment, domain)

    def judgments(self) -> Judgments:
        if places := self._repeats[Repeat.REVISION]:
            self._warn(
                f"{places[0]}: a judge rated the same output again ({plural(len(places), 'time')} in all). "
                "The latest rating counts."
            )
        if places := self._repeats[Repeat.OTHER_JUDGE]:
            self._warn(
                f"{places[0]}: a key has another rating but no judge ({plural(len(places), 'time')} in all). "
                "All were kept, as different judges'. Add a judge or segment column if that is wrong."
            )
        values = [entry.judgment for entry in self._entries.values()]
        self._warn_of_twins(values)
        used = {judgment.dimension for judgment in values}
        scales = {name: scale for name, scale in self._scales.items() if name in used}
        return Judgments(
            values=values,
            rankings=self._rankings,
            scales=scales,
            main_dimensions=tuple(name for name in self._main if name in used) or tuple(scales),
            length=next(iter(self.lengths.values())) if len(self.lengths) == 1 else None,
            texts=self._texts,
            documents=self._documents,
            domains=self._domains,
        )

    def _warn_of_twins(self, values: list[Judgment]) -> None:
        place, warn = listing(self._names) or "the judgments", self._warn
        groups = dict.fromkeys((each.key[:2], names) for each in self._rankings for _, names in each.entries)
        ranked = (Key(*where, system) for where, systems in groups for system in systems)
        warn_of_twin_keys(chain((each.key for each in values), ranked), place, warn)
        judges = chain((each.judge for each in values), (each.judge for each in self._rankings))
        warn_of_twins(judges, "judge", place, warn)
        warn_of_twins((each.dimension for each in values), "dimension", place, warn)

    def _filled(self, key: Key) -> Key:
        if key.language_pair or not self.pairs.wanted:
            return key
        return Key(key.test_set, self.pairs.wanted, key.system, key.segment)
