"""BERTScore: Zhang, Kishore, Wu, Weinberger and Artzi (2020)."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from textgauge.core.errors import InputError, WarningRecord
from textgauge.core.metric import Array, Batch, Preparation, ratio
from textgauge.core.options import require_range
from textgauge.metrics.counting import SegmentFlag
from textgauge.metrics.neural.bertscore_models import (
    LANGUAGE_MODELS,
    MOST_SCRIPTS_MODEL,
    MULTILINGUAL_MODEL,
    default_layer,
    hub_name,
    published_baselines,
    read_baseline,
)
from textgauge.metrics.neural.legibility import (
    MOST_UNREADABLE,
    in_other_script,
    looks_english,
    reference_sample,
    unreadable_share,
)
from textgauge.metrics.neural.metric import NeuralMetric
from textgauge.metrics.neural.token_matching import Embedder, TokenWeights, greedy_matches, idf_weights
from textgauge.models.checkpoints import locate
from textgauge.models.loading import load_config, load_tokenizer, token_limit

_MEASURES = ("precision", "recall", "f1")


class BertScore(NeuralMetric):
    """How similar each token is to its best match in the other text, by a model's embeddings.

    A row is the score, 1, the segment's `Screening`, whether a text had no weight, and the three measures.
    """

    higher_is_better = True
    bounds = (-math.inf, 1.0)  # From 0 in practice, but rescaled scores go below it.

    model: str = "auto"  # by the language
    layer: int | None = None  # by default the published one for the model
    measure: Literal["f1", "precision", "recall"] = "f1"
    idf: bool = False
    rescale: bool = False
    baseline: Path | None = None  # to rescale with, instead of the published one
    baseline_language: str | None = None  # of the published one; by default the text's
    # bert-score put a space before RoBERTa's and GPT-2's first word until Transformers 5.
    prefix_space: bool = False
    precision: Literal["float32", "int8"] = "float32"  # of the arithmetic; int8 is faster and less exact
    truncate: bool = False  # cut a long text, as bert-score does, instead of reading it in windows
    _weights: TokenWeights | None = None
    _baseline: Sequence[float] = (0.0, 0.0, 0.0)

    def knows_only_english(self) -> bool:
        return re.fullmatch(r"(facebookai/)?roberta-(base|large)(-mnli)?", self.model.lower()) is not None

    def prepare(self, preparation: Preparation) -> Self:
        model = self._default_model(preparation) if self.model == "auto" else hub_name(self.model)
        metric = NeuralMetric.prepare(replace(self, model=model), preparation)
        layer = default_layer(model) if self.layer is None else self.layer
        if layer is None or layer != default_layer(model):
            depth = getattr(load_config(metric.checkpoint), "num_hidden_layers", None)
            if depth is None:
                raise InputError(f"{model} is not a model of text. Choose one such as roberta-large.")
            if layer is None:
                raise InputError(
                    f"no layer is published as the best for {model}. Add layer=N, from 0 to {depth}."
                )
            require_range("layer", layer, 0, depth)
        metric = replace(metric, layer=layer)._with_baseline(preparation)
        if not self.idf:
            return metric
        references = (reference for group in preparation.references() for reference in group)
        return replace(metric, _weights=idf_weights(metric.embedder, references))

    def _default_model(self, preparation: Preparation) -> str:
        """Choose the published model, unless it cannot read the references and another can."""
        model = _language_model(preparation)
        if model == LANGUAGE_MODELS["en"] or self.unreadable == "score" or self.revision:
            return model
        references = reference_sample(preparation)
        # Where segments come one by one, a line of hashtags must not change the model.
        if not references or (preparation.lenient and not any(map(in_other_script, references))):
            return model
        share = unreadable_share(locate(model), references)
        if share <= MOST_UNREADABLE or unreadable_share(locate(MOST_SCRIPTS_MODEL), references) >= share:
            return model
        message = f"{model} cannot read the references, so bertscore's model is {MOST_SCRIPTS_MODEL}."
        preparation.warn(WarningRecord(message, "guessed-model", metric=self.name))
        return MOST_SCRIPTS_MODEL

    def _with_baseline(self, preparation: Preparation) -> Self:
        assert self.layer is not None
        if self.baseline_language and (self.baseline or not self.rescale):
            raise InputError("baseline_language goes with rescale=true, and without baseline=. Leave it out.")
        if self.baseline:
            baseline = read_baseline(self.baseline, self.layer, preparation.warn)
            return replace(self, rescale=True, _baseline=baseline)
        if not self.rescale:
            return self
        baselines = published_baselines(self.model, self.layer)
        if not baselines:
            raise InputError(
                f"there is no built-in baseline for layer {self.layer} of {self.model}. Give baseline=FILE."
            )
        language = self.baseline_language or (preparation.language and preparation.language.code)
        if not language and len(baselines) == 1 and not preparation.unspaced_script:
            (language,) = baselines
        if not language or language not in baselines:
            raise InputError(
                f"{self.model} has baselines for {', '.join(baselines)}, but the language is "
                f"{language or 'not given'}. Give the language, baseline_language=CODE or baseline=FILE."
            )
        return replace(self, baseline_language=language, _baseline=baselines[language])

    @property
    def embedder(self) -> Embedder:
        assert self.layer is not None
        return Embedder(
            self.checkpoint,
            self.layer,
            prefix_space=self.prefix_space,
            int8=self.precision == "int8",
            truncate=self.truncate,
            unknown_tokens_match=self.unreadable == "score",
        )

    def statistics(self, batch: Batch) -> Array:
        screen = self.screen(truncate=self.truncate)._replace(compares_unknown=True)
        if self.truncate:
            special = load_tokenizer(self.checkpoint).num_special_tokens_to_add()
            screen = screen._replace(limit=token_limit(self.checkpoint) - special)
        pairing = screen.pairing(batch)
        precision, recall, weightless = greedy_matches(self.embedder, pairing.pairs, self._weights)
        f1 = ratio(2 * np.maximum(precision * recall, 0), precision + recall)
        # Each measure takes its own best reference.
        measures = [
            (pairing.best(values, 0) - baseline) / (1 - baseline)
            for values, baseline in zip((precision, recall, f1), self._baseline, strict=True)
        ]
        return pairing.rows(measures[_MEASURES.index(self.measure)], pairing.best(weightless, 0), *measures)

    def details(self, total: Array) -> Mapping[str, float]:
        return dict(zip(_MEASURES, np.divide(total[4:], total[1] or 1).tolist(), strict=True))

    def flags(self, rows: Array) -> Sequence[SegmentFlag]:
        message = (
            "all tokens of a text are in every reference, so they count alike. IDF needs references that "
            "differ: score more segments, or leave out idf=true."
        )
        return [*super().flags(rows), SegmentFlag(message, rows[:, 3] > 0)]


def _language_model(preparation: Preparation) -> str:
    """Return the published model for the language, which the references tell if it is not named."""
    if preparation.language:
        return LANGUAGE_MODELS.get(preparation.language.code, MULTILINGUAL_MODEL)
    english = False if preparation.unspaced_script else looks_english(reference_sample(preparation))
    model = MULTILINGUAL_MODEL if english is False else LANGUAGE_MODELS["en"]
    if not english:
        kind = "English" if english is None else "many languages"
        message = f"the language is not given, so the model is {model}, for {kind}. Give it, or model=."
        preparation.warn(WarningRecord(message, "guessed-model", metric=BertScore.name))
    return model
