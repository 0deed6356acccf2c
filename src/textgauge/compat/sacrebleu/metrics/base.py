"""What the metrics, their results and their signatures share.

The methods with an underscore are sacreBLEU's, which programs call and override.
"""

import json
import statistics
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from textgauge.core.errors import InputError, choices

from .. import _checks, _resampling
from ..utils import sum_of_lists
from ..version import SIGNATURE_VERSION

Streams = Sequence[Sequence[str | None]]


class UnknownChoice(InputError, AssertionError, KeyError):
    """A misspelt setting, for which sacreBLEU raises one of the last two."""

    def __init__(self, setting: str, given: object, valid: Iterable[str]) -> None:
        super().__init__(f"there is no {setting} {given!r}. {choices(str(given), valid)}")

    __str__ = InputError.__str__


class NoSegments(InputError, IndexError):
    """Nothing to score, for which sacreBLEU raises IndexError."""


class Score:
    """A result. After a bootstrap, it also prints the resamples' mean and half-width."""

    _mean = _ci = -1.0
    _verbose = ""

    def __init__(self, name: str, score: float) -> None:
        self.name, self.score = name, score

    def format(
        self, width: int = 2, score_only: bool = False, signature: str = "", is_json: bool = False
    ) -> str:
        """Return a line of text, the bare score or a JSON object, with `width` decimals."""
        score, mean, half = (f"{number:.{width}f}" for number in (self.score, self._mean, self._ci))
        interval = f"μ = {mean} ± {half}" if self._mean > 0 else ""
        shown = f"{score} ({interval})" if interval else score
        if score_only:
            return shown
        if not is_json:
            label = f"{self.name}|{signature}" if signature else self.name
            return f"{label} = {shown} {self._verbose}".removesuffix(" ")
        fields = {"name": self.name, "score": float(score), "signature": signature}
        if interval:
            fields |= {"confidence_mean": float(mean), "confidence_var": float(half), "confidence": interval}
        if self._verbose:
            fields["verbose_score"] = self._verbose
        fields.update(field.partition(":")[::2] for field in signature.split("|") if field)
        return json.dumps(fields, indent=1, ensure_ascii=False)

    def estimate_ci(self, scores: Sequence["Score"]) -> None:
        """Record the mean and the 95% interval of these resamples' scores."""
        ordered = sorted(resample.score for resample in scores)
        self._ci = _resampling.half_width(ordered)
        # Scores of float32 sums may be float32, and then so is their mean.
        kind: Any = np.float32 if np.float32 in map(type, ordered) else float
        self._mean = kind(statistics.mean(map(float, ordered)))

    def __repr__(self) -> str:
        return self.format()


class Signature:
    """The settings behind a score. `args` are a metric's attributes."""

    def __init__(self, args: Mapping[str, Any]) -> None:
        if "num_refs" not in args:
            raise InputError("the signature has the number of references, so score something first.")
        self._abbr: dict[str, str] = {}
        self.info: dict[str, Any] = {}
        self._extend(
            version=("v", SIGNATURE_VERSION),
            nrefs=("#", "var" if args["num_refs"] == -1 else args["num_refs"]),
            bs=("bs", args.get("n_bootstrap")),
            ar=("ar", None),
            seed=("rs", args.get("seed")),
            test=("t", args.get("test_set")),
            lang=("l", args.get("langpair")),
            origlang=("o", args.get("origlang")),
            subset=("S", args.get("subset")),
        )

    def _extend(self, **fields: tuple[str, object]) -> None:
        for name, (short, value) in fields.items():
            self._abbr[name], self.info[name] = short, value

    def update(self, key: str, value: object) -> None:
        self.info[key] = value

    def format(self, short: bool = False) -> str:
        """Return the settings as `name:value|...`, with abbreviated names if `short`."""
        names = self._abbr if short else {}
        return "|".join(
            f"{names.get(name, name)}:{('no', 'yes')[value] if isinstance(value, bool) else value}"
            for name, value in sorted(self.info.items(), key=lambda field: field[0] == "version")
            if value is not None
        )

    def __repr__(self) -> str:
        return self.format()


class ReferenceCache(Sequence[Any]):
    """Each segment's references, end to end. As a sequence, it has a metric's information on each segment."""

    def __init__(self, metric: "Metric[Any]", streams: Streams) -> None:
        streams = [stream if hasattr(stream, "__len__") else list(stream) for stream in streams]
        _checks.check_streams(streams)
        self._metric, self._prepared = metric, dict[int, Any]()
        self.streams = len(streams)
        texts = [text for group in zip(*streams, strict=False) for text in group]
        self.texts = [text for text in texts if text is not None]
        present = np.ones(len(texts), bool)
        if len(self.texts) < len(texts):
            present = np.array([text is not None for text in texts])
        sizes = present.reshape(-1, self.streams or 1).sum(axis=1)
        if not sizes.all():
            raise InputError(f"segment {sizes.argmin() + 1} has None for every reference. Give it a text.")
        self.offsets: list[int] = [0, *sizes.cumsum().tolist()]
        self.per_segment = int(sizes[0]) if len(sizes) and sizes.min() == sizes.max() else -1

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int | slice) -> Any:
        segment = range(len(self))[index]
        if isinstance(segment, range):
            return [self[position] for position in segment]
        if segment not in self._prepared:
            texts = self.texts[self.offsets[segment] : self.offsets[segment + 1]]
            prepared = list(map(self._metric._preprocess_segment, texts))
            self._prepared[segment] = self._metric._extract_reference_info(prepared)
        return self._prepared[segment]


ScoreT = TypeVar("ScoreT", bound=Score)


class Metric(ABC, Generic[ScoreT]):
    """A row of statistics for each segment, and a formula for their sum."""

    _SIGNATURE_TYPE: ClassVar[type[Signature]] = Signature

    def __init__(self) -> None:
        self._ref_cache: Sequence[Any] | None = None
        self._force = True
        self.n_bootstrap: int | None = None
        self.seed: str | None = None

    def corpus_score(
        self, hypotheses: Sequence[str], references: Streams | None, n_bootstrap: int = 1
    ) -> ScoreT:
        """Score a corpus.

        Args:
            hypotheses: The outputs, one for each segment.
            references: As [reference][segment], or None for those given to the constructor.
            n_bootstrap: If above 1, the number of resamples for a 95% interval.

        Returns:
            The score, which prints as sacreBLEU's does.
        """
        self._check_corpus_score_args(hypotheses, references)
        rows = self._extract_corpus_statistics(hypotheses, references)
        score = self._aggregate_and_compute(rows)
        if n_bootstrap > 1:
            rng = np.random.default_rng(_resampling.seed())
            self.n_bootstrap, self.seed = n_bootstrap, _resampling.seed_text()
            (sums,) = _resampling.bootstrap_sums([rows], n_bootstrap, rng)
            score.estimate_ci(list(map(self._compute_score_from_stats, sums)))
        return score

    def sentence_score(self, hypothesis: str, references: Sequence[str]) -> ScoreT:
        """Return the score of one output against a list of its references."""
        self._check_sentence_score_args(hypothesis, references)
        rows = self._extract_corpus_statistics([hypothesis], [[reference] for reference in references])
        return self._aggregate_and_compute(rows)

    def get_signature(self) -> Signature:
        """Return the settings to cite. They include the number of references, so score something first."""
        return self._SIGNATURE_TYPE(vars(self))

    def _extract_corpus_statistics(self, hypotheses: Sequence[str], references: Streams | None) -> list[Any]:
        """Return a row of statistics for each segment."""
        cache = self._ref_cache
        if references is not None and len(references := list(references)):
            cache = self._cache_references(references)
        elif not cache:
            raise RuntimeError("there are no references. Pass them here, or to the metric as references=.")
        if isinstance(hypotheses, str):
            _checks.warn(
                "the outputs are one string, so each character is a segment. Write [output].",
                "argument-shape",
            )
        outputs = list(hypotheses)
        _checks.check_counts(len(outputs), len(cache), getattr(cache, "streams", None))
        del outputs[len(cache) :]
        _checks.check_outputs(outputs, expects_plain_text=not self._force)
        if len(outputs) > 1 and isinstance(cache, ReferenceCache):
            _checks.check_content(outputs, cache.texts, cache.offsets)
        return self._rows(outputs, cache)

    def _rows(self, outputs: list[str], cache: Sequence[Any]) -> list[Any]:
        return [
            self._compute_segment_statistics(self._preprocess_segment(output), references)
            for output, references in zip(outputs, cache, strict=False)
        ]

    def _cache_references(self, references: Streams) -> Sequence[Any]:
        cache = ReferenceCache(self, references)
        _checks.check_references(cache.texts, cache.offsets, needs_spaces=self._needs_spaces())
        self.num_refs = cache.per_segment
        return cache

    def _needs_spaces(self) -> bool:
        """Tell whether the metric would leave a sentence of Chinese or Thai in a few huge tokens."""
        return False

    def _aggregate_and_compute(self, stats: Sequence[Any]) -> ScoreT:
        if not len(stats):
            raise NoSegments("there are no segments to score.")
        return self._compute_score_from_stats(sum_of_lists(stats))

    @abstractmethod
    def _preprocess_segment(self, sent: str) -> str:
        """Return the text after lower-casing and tokenizing."""

    @abstractmethod
    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        """Return what the next method needs to know of one segment's preprocessed references."""

    @abstractmethod
    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[Any]:
        """Return the row of one preprocessed output."""

    @abstractmethod
    def _compute_score_from_stats(self, stats: Any) -> ScoreT:
        """Return the score of a row, or of a sum of rows."""

    def _check_sentence_score_args(self, hyp: object, refs: object) -> None:
        name = type(self).__name__
        if not isinstance(hyp, str):
            raise TypeError(f"{name}: the output must be a string, not {type(hyp).__name__}.")
        if isinstance(refs, str) or not isinstance(refs, Sequence):
            raise TypeError(f"{name}: the references must be a list of strings, such as [reference].")
        if not refs:
            raise NoSegments(f"{name}: the list of references is empty.")

    def _check_corpus_score_args(self, hyps: object, refs: object) -> None:
        name = type(self).__name__
        if not isinstance(hyps, Sequence):
            raise TypeError(f"{name}: the outputs must be a list of strings, not {type(hyps).__name__}.")
        if refs is not None and not (
            isinstance(refs, Sequence) and all(isinstance(first, Sequence) for first in refs[:1])
        ):
            raise TypeError(f"{name}: the references must be lists of strings, as [reference][segment].")
        if not hyps or (refs is not None and not (refs and refs[0])):
            raise NoSegments(f"{name}: there are no {'references' if hyps else 'outputs'} to score.")
