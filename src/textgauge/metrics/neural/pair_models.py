"""Runs a model that reads two texts at once: a regression, or a classification such as entailment."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.metrics.neural.batching import length_batches, padded
from textgauge.metrics.neural.checkpoints import Checkpoint
from textgauge.metrics.neural.loading import load_network, load_tokenizer, token_limit, tokenized
from textgauge.metrics.neural.remembering import remembered
from textgauge.model.metric import Array


class Logits(NamedTuple):
    values: Array  # by pair and label
    truncated: NDArray[np.bool_]


def pair_logits(
    checkpoint: Checkpoint, pairs: Sequence[tuple[str, str]], *, labels: int, limit: int | None = None
) -> Logits:
    """A pair of more than `limit` tokens, by default the model's, loses the end of its longer text."""
    if not pairs:
        return Logits(np.zeros((0, labels)), np.zeros(0, bool))
    if limit is not None and limit >= token_limit(checkpoint):
        limit = None
    identity = f"pair logits 1 {checkpoint.identity} {limit}"
    rows = remembered(identity, pairs, partial(_run, checkpoint, limit), work=checkpoint.name)
    return Logits(rows[:, :-1], rows[:, -1] > 0)


def _run(
    checkpoint: Checkpoint, limit: int | None, pairs: Sequence[tuple[str, str]]
) -> Iterator[tuple[list[int], Array]]:
    import torch

    tokenizer = load_tokenizer(checkpoint)
    network = load_network(checkpoint, "AutoModelForSequenceClassification")
    limit = limit or token_limit(checkpoint)
    sides = list(zip(*pairs, strict=True))
    whole = np.array([len(ids) for ids in tokenized(tokenizer, *sides)["input_ids"]])
    encoded = tokenized(tokenizer, *sides, truncation="longest_first", max_length=limit)
    batches = length_batches(np.minimum(whole, limit).tolist(), network.device)
    # A decoder such as GPT-2 finds a pair's end by its own padding token, and ignores the mask for that.
    pad_id = getattr(network.config, "pad_token_id", None)
    if pad_id is None or pad_id < 0:
        batches = ([at] for batch in batches for at in batch)
    for batch in batches:
        with torch.inference_mode():
            logits = network(**padded(encoded, batch, pad_id, network.device)).logits
        yield batch, np.column_stack([logits.cpu().numpy(), whole[batch] > limit])
