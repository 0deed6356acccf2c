"""Where the readers of scores put their values."""

import re
from array import array
from collections.abc import Callable

from textgauge.core.errors import InputError, listing
from textgauge.core.key import Key
from textgauge.core.language import normal_pair
from textgauge.core.scores import Scores
from textgauge.formats.ratings.spellings import refuse_near_duplicate_keys, refuse_near_duplicates


def describe(key: Key) -> str:
    """A key in a message: "system 'A', segment '3'"."""
    parts = (f"{name.replace('_', ' ')} '{part}'" for name, part in key._asdict().items() if part)
    return ", ".join(parts) or "the whole test set"


PAIR_COLUMN = "languagepair langpair lp pair langs languages"
# The scopes of the rows that `textgauge score --by` adds, which are no scores of whole systems.
BREAKDOWN = ("group", "macro")


class PairFilter:
    """Tells the rows of the wanted language pair, and remembers which others there were."""

    def __init__(self, wanted: str | None) -> None:
        self.wanted = normal_pair(wanted) if wanted else None
        self.others: set[str] = set()

    def keeps(self, pair: str | None) -> bool:
        """A table may name the target language alone."""
        if pair and self.wanted and pair not in (self.wanted, self.wanted.partition("-")[2]):
            self.others.add(pair)
            return False
        return True

    def only_others(self) -> str:
        return f"nothing for {self.wanted}, only for {listing(sorted(self.others), most=20)}"


class Column:
    """The values of one metric."""

    def __init__(self, metric: str, higher_is_better: bool | None) -> None:
        self.metric = metric
        self.higher_is_better = higher_is_better
        self.values: dict[Key, float] = {}
        self.signatures: dict[str, set[tuple[str | None, ...]]] = {}  # with their test sets and pairs
        self.positions: set[tuple[str, int]] = set()  # of segment ids
        self.length: int | None = None
        self._lines = array("Q")  # in the order of the values

    def sign(self, key: Key, signature: str | None) -> None:
        if signature:
            self.signatures.setdefault(signature, set()).add(key[:2])

    def add(self, key: Key, value: float | None, file: str, line: int) -> None:
        if value is None:
            return
        earlier = self.values.setdefault(key, value)
        if len(self.values) > len(self._lines):
            self._lines.append(line)
        elif earlier != value:
            raise InputError(
                f"{self.metric} is {value} for {describe(key)}, but {earlier} on line "
                f"{self._lines[list(self.values).index(key)]}. Remove one, or tell them apart by their "
                "segment, metric, test set or language pair.",
                file=file,
                line=line,
            )


class Sheet:
    def __init__(self, name: str, language_pair: str | None, warn: Callable[[str], None]) -> None:
        self.name, self.warn = name, warn
        self.pairs = PairFilter(language_pair)
        self._columns: dict[tuple[str, str | None, str | None], Column] = {}

    def column(
        self,
        metric: str,
        higher_is_better: bool | None,
        *,
        reference_set: str | None = None,
        track: str | None = None,
    ) -> Column:
        if not (column := self._columns.get((metric, reference_set, track))):
            column = self._columns[metric, reference_set, track] = Column(metric, higher_is_better)
        if column.higher_is_better is None:
            column.higher_is_better = higher_is_better
        elif higher_is_better not in (None, column.higher_is_better):
            raise InputError(
                f"higher_is_better is both true and false for {metric}. Give two metrics two names.",
                file=self.name,
            )
        return column

    def scores(self) -> list[Scores]:
        found = [
            Scores(
                metric=metric,
                values=column.values,
                higher_is_better=column.higher_is_better,
                reference_set=reference_set,
                track=track,
                length=column.length,
                signature=self._signature(column),
                # Test sets may share ids, and then an id has no one position.
                line_numbers=lines if len(lines := dict(column.positions)) == len(column.positions) else {},
            )
            for (metric, reference_set, track), column in self._columns.items()
            if column.values
        ]
        filled = [column for column in self._columns.values() if column.values]
        if not found and not self.pairs.others:
            raise InputError("there are no scores in it. Check the program that wrote it.", file=self.name)
        if not found:
            self.warn(f"{self.name}: there is {self.pairs.only_others()}.")
        # What textgauge scored is named after files and options, and not by typing.
        typed = [scores for scores, column in zip(found, filled, strict=True) if not column.signatures]
        refuse_near_duplicates((each.metric for each in typed), "metric", self.name)
        for each in typed:
            refuse_near_duplicate_keys(each.values, self.name)
        return found

    def _signature(self, column: Column) -> str | None:
        """Language pairs may differ in their settings, as in the tokenizer. The systems of one may not."""
        first: dict[tuple[str | None, ...], str] = {}
        for signature, places in column.signatures.items():
            for place in places:
                if _settings(other := first.setdefault(place, signature)) != _settings(signature):
                    raise InputError(
                        f"the scores of {column.metric} were made with different settings ({other} and "
                        f"{signature}). Score all systems alike, or give the two metrics two names.",
                        file=self.name,
                    )
        return next(iter(column.signatures)) if len(set(map(_settings, column.signatures))) == 1 else None


def _settings(signature: str) -> str:
    return re.sub(r":version=[^:]*", "", signature)
