"""Where the readers of judgments put what they find, and the rules for repeats within and across files."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from enum import Enum, auto
from itertools import chain
from statistics import fmean, stdev
from typing import NamedTuple

from textgauge.core.errors import InputError, listing, plural
from textgauge.core.judgments import STANDARDISED, JudgedText, Judgment, Judgments, Ranking, Scale
from textgauge.core.key import Key
from textgauge.formats.ratings.spellings import NameForms, refuse_near_duplicate_keys, refuse_near_duplicates
from textgauge.formats.scores.sheet import PairFilter, describe


class Repeat(Enum):
    """What a second value means, for the same key, dimension and judge."""

    MISTAKE = auto()  # unless it is the same value
    REVISION = auto()
    RESUBMISSION = auto()  # a revision in a tool that logs every answer
    OTHER_JUDGE = auto()
    SETTLED = auto()  # by a database or by WMT, so that each judgment counts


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
    def __init__(
        self,
        language_pair: str | None,
        warn: Callable[[str], None],
        *,
        mqm_weights: str | None = None,
        batch_files: Sequence[str] = (),
    ) -> None:
        self.mqm_weights, self.batch_files = mqm_weights, batch_files
        self._campaigns: dict[tuple[Key, str], set[str]] = defaultdict(set)
        self.undirected: set[str] = set()
        self.logins: set[str | None] = set()  # judges whose names are accounts, such as WMT16's USFD and usfd
        self.text_pairs: set[Key] = set()
        self.positions: dict[Key, int] = {}  # of segments in their documents, where ids may not be lines
        # Whether the names come from a database, where those that look alike have been told apart.
        self.has_stored_names = False
        self._spellings = NameForms()
        self._to_standardise: set[str] = set()
        self._ranked: dict[str, list[Ranking]] = {}  # by file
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
        self._replaced: list[tuple[_Entry, _Entry]] = []  # by a row that is only known to come later
        self._added = 0
        self._names: list[str] = []
        self._repeats: dict[Repeat, list[str]] = {Repeat.REVISION: [], Repeat.OTHER_JUDGE: []}

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Around each file or folder, which must add something."""
        before, rankings = self._added, len(self._rankings)
        self._names.append(name)
        self.pairs.others.clear()
        yield
        self._refuse_same_rankings(self._rankings[rankings:], name)
        if self._added == before and self.pairs.others:
            raise InputError(
                f"there is {self.pairs.only_others()}. Choose another pair, or leave this out.", file=name
            )
        if self._added == before:
            raise InputError("there are no judgments in it. Check that it is the right file.", file=name)

    def declare(self, dimension: str, scale: Scale, *, main: bool = True) -> None:
        dimension = self._spelt(dimension)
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
        key, value, dimension, judge, spans = judgment
        key, dimension, judge = self._filled(key), self._spelt(dimension), judge and self._spelt(judge)
        judgment = Judgment(key, value, dimension, judge, spans)
        entry = _Entry(judgment, file, line, time)
        earlier = self._entries.setdefault((key, dimension, judgment.judge), entry)
        if earlier is entry:
            return
        if repeat in (Repeat.OTHER_JUDGE, Repeat.SETTLED):
            self._entries[key, dimension, self._added] = entry
        elif repeat in (Repeat.REVISION, Repeat.RESUBMISSION):
            self._entries[key, dimension, judgment.judge] = entry if time >= earlier.time else earlier
            if repeat is Repeat.REVISION and not time and earlier.judgment.value != value:
                self._replaced.append((earlier, entry))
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
        self._rankings.append(
            ranking._replace(
                key=self._filled(ranking.key), judge=ranking.judge and self._spelt(ranking.judge)
            )
        )

    def add_text(self, key: Key, text: JudgedText) -> None:
        self._texts.setdefault(self._filled(key), text)

    def note_campaign(self, key: Key, dimension: str, campaign: str) -> None:
        """Record that this campaign scored the key's system."""
        self._campaigns[self._filled(key._replace(segment=None)), dimension].add(campaign)

    def standardise(self, judges: Iterable[str]) -> None:
        """Asks for z-scores beside these judges' raw scores, once all of those are known."""
        self._to_standardise.update(self._spelt(judge) for judge in judges)

    def label(
        self,
        key: Key,
        file: str,
        line: int | None,
        *,
        document: str = "",
        domain: str = "",
        position: int | None = None,
    ) -> None:
        document = document and self._spelt(document)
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
        if document and position is not None:
            self.positions[segment] = position

    def judgments(self) -> Judgments:
        # Judges revise a few ratings, not every other one.
        if len(self._replaced) >= max(5, len(self._entries) / 2):
            earlier, later = self._replaced[0]
            raise InputError(
                f"its judge already rated {describe(later.judgment.key)} in {earlier.file}, line "
                f"{earlier.line}, and {len(self._replaced):,} ratings would be replaced like that. Tell them "
                "apart by a segment, dimension or test_set column, or add a timestamp column if they are "
                "revisions.",
                file=later.file,
                line=later.line,
            )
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
        values += self._z_scores(values)
        self._check_names(values)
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
            campaigns=self._campaigns,
            undirected=frozenset(self.undirected),
            text_pairs=frozenset(map(self._filled, self.text_pairs)),
        )

    def _z_scores(self, values: Sequence[Judgment]) -> list[Judgment]:
        """As Appraise computes them: by judge and pair, and 0 for a judge whose scores are all equal."""
        by_judge: dict[tuple[str | None, ...], list[Judgment]] = defaultdict(list)
        for each in values if self._to_standardise else ():
            if each.dimension == "raw" and each.judge in self._to_standardise:
                by_judge[each.judge, each.key.language_pair].append(each)
        standardised = []
        for judgments in by_judge.values():
            self._scales.setdefault("z", STANDARDISED)
            raw = [each.value for each in judgments]
            mean, deviation = (fmean(raw), stdev(raw)) if len(set(raw)) > 1 else (raw[0], 1)
            standardised += [
                each._replace(value=(each.value - mean) / deviation, dimension="z") for each in judgments
            ]
        return standardised

    def _refuse_same_rankings(self, rankings: Sequence[Ranking], name: str) -> None:
        """WMT publishes each campaign in three forms, and together they would triple the evidence."""
        for other, earlier in self._ranked.items() if rankings else ():
            if _are_same_rankings(earlier, rankings):
                raise InputError(
                    f"these are the rankings of {other} again, in the same or another form. Give only one "
                    "of the two.",
                    file=name,
                )
        self._ranked[name] = list(rankings)

    def _check_names(self, values: list[Judgment]) -> None:
        place = listing(self._names) or "the judgments"
        self._spellings.warn_of_merged(place, self._warn)
        if self.has_stored_names:
            return
        groups = dict.fromkeys((each.key[:2], names) for each in self._rankings for _, names in each.entries)
        refuse_near_duplicate_keys(
            (Key(*where, system) for where, systems in groups for system in systems), place
        )
        by_dimension: dict[str, list[Key]] = defaultdict(list)
        for each in values:
            by_dimension[each.dimension].append(each.key)
        refuse_near_duplicates(by_dimension, "dimension", place)
        for keys in by_dimension.values():
            refuse_near_duplicate_keys(keys, place)
        judges: dict[str | None, list[str | None]] = defaultdict(list)
        rated: Iterable[Judgment | Ranking] = chain(values, self._rankings)
        for pair, judge in dict.fromkeys((each.key.language_pair, each.judge) for each in rated):
            judges[pair].append(judge)
        for names in judges.values():
            refuse_near_duplicates((name for name in names if name not in self.logins), "judge", place)

    def _spelt(self, name: str) -> str:
        return name if self.has_stored_names else self._spellings[name]

    def _filled(self, key: Key) -> Key:
        if not self.has_stored_names:
            key = self._spellings.key(key)
        wanted = self.pairs.wanted
        if not wanted or key.language_pair not in (None, wanted.partition("-")[2]):
            return key
        return Key(key.test_set, wanted, key.system, key.segment)


def _are_same_rankings(first: Sequence[Ranking], second: Sequence[Ranking]) -> bool:
    """Whether the same judges rank the same segments or, as WMT's CSV hides their names, all ranks agree."""

    def coincide(ours: Set[object], theirs: Set[object], least: int) -> bool:
        return len(ours & theirs) >= max(least, 0.98 * min(len(ours), len(theirs)))

    if {each.key[:2] for each in first}.isdisjoint(each.key[:2] for each in second):
        return False
    ranks = [
        {(each.key, system, rank) for each in side for rank, group in each.entries for system in group}
        for side in (first, second)
    ]
    screens = [{(each.key, each.judge) for each in side if each.judge} for side in (first, second)]
    # Two judges of two systems may well agree throughout.
    is_varied = any(rank > 2 for *_, rank in ranks[0])
    return coincide(ranks[0], ranks[1], 1) and (
        coincide(screens[0], screens[1], 10) or (is_varied and coincide(ranks[0], ranks[1], 1000))
    )
