"""BERTScore: Zhang, Kishore, Wu, Weinberger and Artzi (2020)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from textgauge.metrics.counting import Flag
from textgauge.metrics.neural.bertscore_models import (
    LANGUAGE_MODELS,
    MULTILINGUAL_MODEL,
    default_layer,
    hub_name,
    published_baselines,
    read_baseline,
)
from textgauge.metrics.neural.loading import load_config
from textgauge.metrics.neural.metric import NeuralMetric, Pairing
from textgauge.metrics.neural.token_matching import Embedder, Weights, greedy_matches, idf_weights
from textgauge.model.errors import InputError
from textgauge.model.metric import Array, Batch, Preparation, columns, ratio
from textgauge.model.options import require_range

_MEASURES = ("precision", "recall", "f1")


class BertScore(NeuralMetric):
    """How similar each token is to its best match in the other text, by a model's embeddings.

    A row is the score, 1, whether a text was cut, whether one had no weight, and the three measures.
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
    _weights: Weights | None = None
    _baseline: Sequence[float] = (0.0, 0.0, 0.0)

    def prepare(self, preparation: Preparation) -> Self:
        model = _language_model(preparation) if self.model == "auto" else hub_name(self.model)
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

    def _with_baseline(self, preparation: Preparation) -> Self:
        assert self.layer is not None
        if self.baseline_language and (self.baseline or not self.rescale):
            raise InputError("baseline_language goes with rescale=true, and without baseline=. Leave it out.")
        if self.baseline:
            own = read_baseline(self.baseline, self.layer, preparation.warn)
            return replace(self, rescale=True, _baseline=own)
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
        return Embedder(self.checkpoint, self.layer, self.prefix_space, self.precision == "int8")

    def statistics(self, batch: Batch) -> Array:
        pairing = Pairing.of(batch)
        precision, recall, truncated, weightless = greedy_matches(self.embedder, pairing.pairs, self._weights)
        f1 = ratio(2 * np.maximum(precision * recall, 0), precision + recall)
        # Each measure takes its own best reference.
        measures = [
            (pairing.best(values, 0) - baseline) / (1 - baseline)
            for values, baseline in zip((precision, recall, f1), self._baseline, strict=True)
        ]
        marks = pairing.best(truncated, 0), pairing.best(weightless, 0)
        return columns(measures[_MEASURES.index(self.measure)], 1, *marks, *measures)

    def details(self, total: Array) -> Mapping[str, float]:
        return dict(zip(_MEASURES, np.divide(total[4:], total[1] or 1).tolist(), strict=True))

    def flags(self, rows: Array) -> Sequence[Flag]:
        message = "no token of a text has any weight, so it scores as if it were empty."
        remedy = " IDF needs references that differ: score more segments, or leave out idf=true."
        return [*super().flags(rows), Flag(message + remedy * self.idf, rows[:, 3] > 0)]


def _language_model(preparation: Preparation) -> str:
    if preparation.language:
        return LANGUAGE_MODELS.get(preparation.language.code, MULTILINGUAL_MODEL)
    model = MULTILINGUAL_MODEL if preparation.unspaced_script else LANGUAGE_MODELS["en"]
    kind = "many languages" if preparation.unspaced_script else "English"
    preparation.warn(f"the language is not given, so the model is {model}, for {kind}. Give it, or model=.")
    return model
