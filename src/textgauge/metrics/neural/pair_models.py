"""Runs a model that reads two texts at once: a regression, or a classification such as entailment."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from textgauge.core.metric import Array
from textgauge.metrics.neural.batching import length_batches, padded
from textgauge.metrics.neural.checkpoints import Checkpoint
from textgauge.metrics.neural.loading import cache_identity, load_network, load_tokenizer, tokenized
from textgauge.metrics.neural.remembering import remembered
from textgauge.metrics.neural.screening import Screen

# Both shorten the longer text first. Of two long texts, BLEURT gives an odd token to the first.
TruncationRule = Literal["transformers", "bleurt"]


class Truncation(NamedTuple):
    limit: int  # in tokens, with the special ones
    rule: TruncationRule = "transformers"


def pair_screen(screen: Screen, limit: int) -> Screen:
    """The screen for a model that reads `limit` tokens of both texts together."""
    special = load_tokenizer(screen.checkpoint).num_special_tokens_to_add(pair=True)
    return screen._replace(limit=limit, input_length=lambda first, second: first + second + special)


def pair_logits(
    checkpoint: Checkpoint, pairs: Sequence[tuple[str, str]], *, labels: int, truncation: Truncation | None
) -> Array:
    """By pair and label. Without `truncation`, each pair must fit the model."""
    if not pairs:
        return np.zeros((0, labels))
    identity = f"pair logits 2 {cache_identity(checkpoint)} {truncation and tuple(truncation)}"
    return remembered(identity, pairs, partial(_run, checkpoint, truncation), work=checkpoint.name)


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
        batches = ([at] for batch in batches for at in batch)
    for batch in batches:
        with torch.inference_mode():
            logits = network(**padded(encoded, batch, pad_id, network.device)).logits
        yield batch, logits.cpu().numpy()
