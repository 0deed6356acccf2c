"""Metrics on a model that reads two texts at once: a regression, or a classifier such as of entailment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from textgauge.core.errors import InputError
from textgauge.core.metric import Array, Batch, Preparation
from textgauge.core.options import require_range
from textgauge.metrics.neural.cache import cached_rows
from textgauge.metrics.neural.metric import NeuralMetric
from textgauge.metrics.neural.screening import Screen
from textgauge.models.batching import length_batches, padded
from textgauge.models.checkpoints import Checkpoint
from textgauge.models.loading import (
    cache_identity,
    load_config,
    load_network,
    load_tokenizer,
    token_limit,
    tokenized,
)

# Both shorten the longer text first. Of two long texts, BLEURT gives an odd token to the first.
TruncationRule = Literal["transformers", "bleurt"]


class Truncation(NamedTuple):
    limit: int  # in tokens, with the special ones
    rule: TruncationRule = "transformers"


class PairRegression(NeuralMetric):
    """The base of the metrics that are a regression model on a reference and an output."""

    higher_is_better = True
    truncation_rule: ClassVar[TruncationRule] = "transformers"

    references: Literal["best", "mean"] = "best"
    max_tokens: int | None = None  # of the pair; by default the model's limit
    truncate: bool | None = None  # by default only if max_tokens is below the model's limit

    def prepare(self, preparation: Preparation) -> Self:
        metric = super().prepare(preparation)
        if (labels := load_config(metric.checkpoint).num_labels) != 1:
            raise InputError(
                f"the model {self.model} has {labels} outputs, not one. Choose a regression model for pairs."
            )
        limit = metric.usual_limit() if self.max_tokens is None else self.max_tokens
        require_range("max_tokens", limit, 8, token_limit(metric.checkpoint))
        truncate = limit < metric.usual_limit() if self.truncate is None else self.truncate
        return replace(metric, max_tokens=limit, truncate=truncate)

    def usual_limit(self) -> int:
        """Return the default of `max_tokens`."""
        return token_limit(self.checkpoint)

    def scaled(self, logits: Array) -> Array:
        """Turn the model's outputs into scores."""
        return logits

    def blank_score(self) -> float:
        """Return the score of a blank or failed output, on which the model is not run."""
        return self.bounds[0]

    def statistics(self, batch: Batch) -> Array:
        assert self.max_tokens is not None
        pairing = pair_screen(self.screen(truncate=bool(self.truncate)), self.max_tokens).pairing(batch)
        truncation = Truncation(self.max_tokens, self.truncation_rule) if self.truncate else None
        logits = pair_logits(self.checkpoint, pairing.pairs, labels=1, truncation=truncation)
        combine = pairing.best if self.references == "best" else pairing.mean
        return pairing.rows(combine(self.scaled(logits[:, 0]), self.blank_score()))


def pair_screen(screen: Screen, limit: int) -> Screen:
    """Return the screen for a model that reads `limit` tokens of both texts together."""
    special = load_tokenizer(screen.checkpoint).num_special_tokens_to_add(pair=True)
    return screen._replace(limit=limit, input_length=lambda first, second: first + second + special)


def pair_logits(
    checkpoint: Checkpoint, pairs: Sequence[tuple[str, str]], *, labels: int, truncation: Truncation | None
) -> Array:
    """Return the model's logits by pair and label. Without `truncation`, each pair must fit."""
    if not pairs:
        return np.zeros((0, labels))
    identity = f"pair logits 2 {cache_identity(checkpoint)} {truncation and tuple(truncation)}"
    return cached_rows(identity, pairs, partial(_run, checkpoint, truncation), work=checkpoint.name)


def _encoded(tokenizer: Any, pairs: Sequence[tuple[str, str]], truncation: Truncation | None) -> Any:
    firsts, seconds = zip(*pairs, strict=True)
    if truncation is None:
        return tokenized(tokenizer, firsts, seconds)
    if truncation.rule == "transformers":
        return tokenized(tokenizer, firsts, seconds, truncation="longest_first", max_length=truncation.limit)
    encoded = tokenized(tokenizer, firsts, seconds, return_special_tokens_mask=True)
    room = truncation.limit - tokenizer.num_special_tokens_to_add(pair=True)
    for index, first in enumerate(tokenized(tokenizer, firsts, add_special_tokens=False)["input_ids"]):
        positions = np.flatnonzero(np.equal(encoded["special_tokens_mask"][index], 0))
        first_kept = min(len(first), max((room + 1) // 2, room - (len(positions) - len(first))))
        dropped = [*positions[first_kept : len(first)], *positions[len(first) + room - first_kept :]]
        for column in encoded.values():
            column[index] = np.delete(column[index], np.array(dropped, np.intp)).tolist()
    return encoded


def _run(
    checkpoint: Checkpoint, truncation: Truncation | None, pairs: Sequence[tuple[str, str]]
) -> Iterator[tuple[list[int], Array]]:
    import torch

    network = load_network(checkpoint, "AutoModelForSequenceClassification")
    encoded = _encoded(load_tokenizer(checkpoint), pairs, truncation)
    batches = length_batches([len(ids) for ids in encoded["input_ids"]], network.device)
    # A decoder such as GPT-2 finds a pair's end by its own padding token, and ignores the mask for that.
    pad_id = getattr(network.config, "pad_token_id", None)
    if pad_id is None or pad_id < 0:
        batches = ([index] for batch in batches for index in batch)
    for batch in batches:
        with torch.inference_mode():
            logits = network(**padded(encoded, batch, pad_id, network.device)).logits
        yield batch, logits.cpu().numpy()
