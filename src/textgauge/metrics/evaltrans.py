"""eSSER and mWER, which score against a database of judgments: Nießen, Och, Leusch and Ney (2000)."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from itertools import repeat
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from textgauge.formats.edit_costs import EditCosts, cost_lines
from textgauge.metrics.nearest import Judged, Nearest, Split, as_lines, load_costs, look_up, native_costs
from textgauge.model.entries import PERFECT, sentence
from textgauge.model.errors import InputError, plural
from textgauge.model.metric import Array, Batch, Metric, Preparation, columns, ratio
from textgauge.store.database import Database, check_language, entry_columns
from textgauge.tokenizers.tokenizer import fold


def sser(scores: Array) -> Array:
    """The subjective sentence error rate of scores, or of mean scores, from 0 to 10."""
    return 100 - 10 * scores


def mwer(edits: Array, length: Array) -> Array:
    """As for WER, any output is wholly wrong against an empty reference, and none is right."""
    return 100 * np.where(length == 0, edits > 0, ratio(edits, length))


def relative_distance(found: Nearest) -> Array:
    return found.distance / np.maximum(found.length, 1)


class _DatabaseMetric(Metric):
    """A row ends with two flags: the segment has a score, and it has none."""

    higher_is_better = False
    needs_references = False
    needs_sources = True
    least_score: ClassVar[float]  # of the targets that the metric uses
    lacking: ClassVar[str]

    db: Path | None = None
    database: Path | None = None  # another spelling of db
    language: str | None = None  # a pair or a target language; by default the run's target language
    split: Split = "auto"
    # A copy, so that the scores stay those of the signature while people go on judging.
    _judged: Mapping[str, Judged] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.db is None and self.database is None:
            raise InputError(f"a database of judgments is needed. Write {self.name}:db=FILE.")
        if self.db is not None and self.database is not None:
            raise InputError("database is another spelling of db. Keep one of them.")

    def prepare(self, preparation: Preparation) -> Self:
        path = self.db or self.database
        assert path is not None
        found: dict[str, list[tuple[str, float]]] = {}
        language = self.language
        if language is None and preparation.language:
            language = "_".join(filter(None, preparation.language))
        with Database(path) as database, database.snapshot():
            check_language(database, language)
            for source, text, score in self._targets(database, language):
                if score is not None and score >= self.least_score:
                    found.setdefault(source, []).append((self._folded(text), score))
        judged = {}
        for source in sorted(found):  # The order in which judgments were stored makes no difference.
            texts, scores = zip(*sorted(found.pop(source)), strict=True)
            judged[source] = Judged(as_lines(texts), scores)
        return replace(self, db=path, database=None, language=language, _judged=judged)

    def _targets(self, database: Database, language: str | None) -> Iterator[tuple[str, str, float | None]]:
        """Each one's folded source, its text and its score."""
        if self.normalize == "clean":
            for pooled in entry_columns(database, language_pair=language):
                source = self._folded(pooled.source)
                yield from zip(repeat(source), map(bytes.decode, pooled.texts), pooled.scores)
        else:
            for entry in database.entries(language_pair=language):
                source = self._folded(entry.source)
                yield from ((source, target.text, target.score) for target in entry.targets)

    def _folded(self, text: str) -> str:
        # The pooled entries are clean already.
        if not self.lowercase and self.normalize in ("none", "clean"):
            return text
        return sentence(
            fold(text, lowercase=self.lowercase, normalize=self.normalize, case_rules=self.case_rules)
        )

    def _nearest(self, batch: Batch, costs: EditCosts | None = None) -> Nearest:
        sources, outputs = list(map(sentence, batch.sources or ())), list(map(sentence, batch.outputs))
        return look_up(self._judged, sources, outputs, native_costs(costs), split=self.split)

    def remarks(self, total: Array) -> Sequence[str]:
        scored, unscored = map(int, total[-2:])
        return [left_out(unscored, scored + unscored, self.lacking)] if unscored else []

    def files(self) -> Sequence[Path]:
        return ()  # SQLite's bytes change while its content does not.

    def facts(self) -> Mapping[str, str]:
        digest = hashlib.sha256(self._other_content())
        for source, (lines, scores) in self._judged.items():
            digest.update(as_lines([source, repr(scores), ""]) + lines + b"\n")
        return {"sha256": digest.hexdigest()[:12]}

    def _other_content(self) -> bytes:
        return b""


class Esser(_DatabaseMetric):
    """Subjective sentence error rate, extrapolated from the nearest judged translations.

    A row is the score, the distance per word, whether the output itself is judged, and the two flags.
    """

    bounds = (0.0, 100.0)
    least_score = 0.0
    lacking = "judged translation"

    costs: Path | None = None
    _costs: EditCosts | None = field(default=None, repr=False)

    def prepare(self, preparation: Preparation) -> Self:
        costs = None
        if self.costs is not None:
            costs = load_costs(self.costs, self.split, normalize=self.normalize, warn=preparation.warn)
        return replace(super().prepare(preparation), _costs=costs)

    def statistics(self, batch: Batch) -> Array:
        found = self._nearest(batch, self._costs)
        return _flagged(found.score, relative_distance(found), found.identical)

    def score_sums(self, sums: Array) -> Array:
        return sser(ratio(sums[:, 0], sums[:, 3], math.nan))

    def details(self, total: Array) -> Mapping[str, float]:
        _, distance, judged, scored, unscored = total.tolist()
        counts = {"judged": int(judged), "extrapolated": int(scored - judged), "unscorable": int(unscored)}
        return {**counts, "distance": distance / scored if scored else math.nan}

    def _other_content(self) -> bytes:
        return cost_lines(self._costs or {})


class Mwer(_DatabaseMetric):
    """Word error rate against the nearest translation that was judged perfect.

    A row is the edits, the reference's length, and the two flags.
    """

    bounds = (0.0, math.inf)
    least_score = PERFECT
    lacking = "translation with the score 10"

    def statistics(self, batch: Batch) -> Array:
        found = self._nearest(batch)
        return _flagged(found.edits, found.reference_length)

    def score_sums(self, sums: Array) -> Array:
        return np.where(sums[:, 2] > 0, mwer(sums[:, 0], sums[:, 1]), math.nan)

    def details(self, total: Array) -> Mapping[str, float]:
        return {"edits": int(total[0]), "reference_length": int(total[1]), "unscorable": int(total[3])}


def left_out(count: int, total: int, lacking: str) -> str:
    return (
        f"left out {count:,} of {plural(total, 'segment')}, whose source has no {lacking} in the database. "
        "A source must be there word for word."
    )


def _flagged(*values: Array) -> Array:
    missing = np.isnan(values[0]).astype(np.float64)
    return np.nan_to_num(columns(*values, 1 - missing, missing))
