"""Runs a model that reads two texts at once: a regression, or a classification such as entailment."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.metrics.neural.batching import length_batches, padded
from textgauge.metrics.neural.checkpoints import Checkpoint
from textgauge.metrics.neural.loading import load_network, load_tokenizer, quietly, token_limit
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
    firsts, seconds = map(list, zip(*pairs, strict=True))
    with quietly():
        whole = np.array([len(ids) for ids in tokenizer(firsts, seconds)["input_ids"]])
        encoded = tokenizer(firsts, seconds, truncation="longest_first", max_length=limit)
    for batch in length_batches(np.minimum(whole, limit).tolist(), network.device):
        with torch.inference_mode():
            logits = network(**padded(encoded, batch, tokenizer.pad_token_id, network.device)).logits
        yield batch, np.column_stack([logits.cpu().numpy(), whole[batch] > limit])
