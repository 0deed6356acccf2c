"""Matches each token of one text to the most similar token of another, by their contextual embeddings."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.metrics.neural.batching import length_batches, padded
from textgauge.metrics.neural.checkpoints import Checkpoint
from textgauge.metrics.neural.loading import load_network, load_tokenizer, token_limit, tokenized
from textgauge.metrics.neural.remembering import remembered
from textgauge.model.metric import Array

_WINDOW = 65_536  # characters of new text that are sorted into batches together
_KEPT_BYTES = 500_000_000  # of embeddings that a later window needs; beyond it they are computed again

Pair = tuple[str, str]  # reference, output


class Embedder(NamedTuple):
    """All that a text's embeddings depend on."""

    checkpoint: Checkpoint
    layer: int
    prefix_space: bool = False
    int8: bool = False

    def token_ids(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        """With the special tokens; and whether each text was cut to fit the model."""
        if not texts:
            return [], []
        tokenizer, limit = load_tokenizer(self.checkpoint), token_limit(self.checkpoint)
        texts = [" " + text if self.prefix_space and text else text for text in map(str.strip, texts)]
        sequences = tokenized(tokenizer, texts, return_attention_mask=False)["input_ids"]
        truncated = [len(ids) > limit for ids in sequences]
        for at in np.flatnonzero(truncated):
            (sequences[at],) = tokenized(tokenizer, [texts[at]], truncation=True, max_length=limit).input_ids
        return sequences, truncated

    def embeddings(self, sequences: Sequence[list[int]]) -> Iterator[dict[int, NDArray[np.float32]]]:
        """Batch by batch, a unit vector for each token of some of the sequences."""
        import torch

        network = load_network(self.checkpoint, "AutoModel", self.layer)
        tokenizer = load_tokenizer(self.checkpoint)
        encoder = network.get_encoder() if network.config.is_encoder_decoder else network
        if self.int8:
            from textgauge.metrics.neural.quantizing import quantized

            encoder = quantized(encoder, tokenizer)
        for batch in length_batches([len(ids) for ids in sequences], network.device):
            with torch.inference_mode():
                inputs = padded({"input_ids": sequences}, batch, tokenizer.pad_token_id, network.device)
                states = encoder(**inputs)[0]
                vectors = torch.nn.functional.normalize(states, dim=-1).cpu().numpy()
            # Copies, or one text that is kept would keep its whole batch.
            yield {at: own[: len(sequences[at])].copy() for at, own in zip(batch, vectors, strict=True)}


class Weights(NamedTuple):
    """How much each token counts."""

    by_token: Mapping[int, float]
    otherwise: float

    def of(self, ids: Sequence[int]) -> Array:
        return np.array([self.by_token.get(token, self.otherwise) for token in ids])

    def digest(self) -> str:
        return hashlib.sha256(repr((sorted(self.by_token.items()), self.otherwise)).encode()).hexdigest()


def idf_weights(embedder: Embedder, references: Iterable[str]) -> Weights:
    counts: Counter[int] = Counter()
    size, remaining = 0, iter(references)
    while texts := list(islice(remaining, 1000)):
        size += len(texts)
        for ids in embedder.token_ids(texts)[0]:
            counts.update(set(ids))
    return Weights({token: math.log((size + 1) / (n + 1)) for token, n in counts.items()}, math.log(size + 1))


class Matches(NamedTuple):
    precision: Array
    recall: Array
    truncated: NDArray[np.bool_]
    weightless: NDArray[np.bool_]  # no token of one text counts, so that its side of the match is 0


def greedy_matches(embedder: Embedder, pairs: Sequence[Pair], weights: Weights | None = None) -> Matches:
    """Without `weights`, all tokens count alike, except the two that mark the start and the end."""
    rows = np.zeros((0, 4))
    if pairs:
        checkpoint, *settings, int8 = embedder
        identity = f"greedy matches 1 {checkpoint.identity} {settings} {weights.digest() if weights else ''}"
        identity += " int8 1" * int8
        rows = remembered(identity, pairs, partial(_run, embedder, weights), work=checkpoint.name)
    return Matches(rows[:, 0], rows[:, 1], rows[:, 2] > 0, rows[:, 3] > 0)


class _Text(NamedTuple):
    vectors: NDArray[np.float32]
    weights: Array  # their sum is 1, unless all are 0
    truncated: bool


def _match(reference: _Text, output: _Text) -> tuple[float, float, bool, bool]:
    truncated = reference.truncated or output.truncated
    if not len(reference.vectors) or not len(output.vectors):
        return 0.0, 0.0, truncated, False
    import torch

    # NumPy's own threads would compete with PyTorch's.
    similarity = (torch.from_numpy(output.vectors) @ torch.from_numpy(reference.vectors).T).numpy()
    precision, recall = similarity.max(axis=1) @ output.weights, similarity.max(axis=0) @ reference.weights
    weightless = not (reference.weights.any() and output.weights.any())
    return min(precision, 1.0), min(recall, 1.0), truncated, weightless


def _windows(pairs: Sequence[Pair]) -> Iterator[list[int]]:
    """All outputs for a reference come together, so that its embeddings need not be kept for long."""
    by_reference: dict[str, list[int]] = {}
    for at, (reference, _) in enumerate(pairs):
        by_reference.setdefault(reference, []).append(at)
    window: list[int] = []
    texts: set[str] = set()
    size = 0
    for own in by_reference.values():
        for at in own:
            window.append(at)
            size += sum(len(text) + 8 for text in set(pairs[at]) - texts)  # 8 for the special tokens
            texts.update(pairs[at])
            if size >= _WINDOW:
                yield window
                window, texts, size = [], set(), 0
    if window:
        yield window


def _embedded(embedder: Embedder, weights: Weights, texts: Sequence[str]) -> Iterator[dict[str, _Text]]:
    sequences, truncated = embedder.token_ids(texts)
    special = load_tokenizer(embedder.checkpoint).num_special_tokens_to_add()
    # Some tokenizers drop control characters, which may leave nothing.
    present = [at for at, ids in enumerate(sequences) if len(ids) > special]
    blank = _Text(np.zeros((0, 0), np.float32), np.zeros(0), False)
    yield {text: blank for text, ids in zip(texts, sequences, strict=True) if len(ids) <= special}
    for batch in embedder.embeddings([sequences[at] for at in present]):
        found = {}
        for index, vectors in batch.items():
            at = present[index]
            own = weights.of(sequences[at])
            found[texts[at]] = _Text(vectors, own / (own.sum() or 1), truncated[at])
        yield found


def _run(
    embedder: Embedder, weights: Weights | None, pairs: Sequence[Pair]
) -> Iterator[tuple[list[int], Array]]:
    tokenizer = load_tokenizer(embedder.checkpoint)
    weights = weights or Weights({tokenizer.cls_token_id: 0.0, tokenizer.sep_token_id: 0.0}, 1.0)
    uses = Counter(text for pair in pairs for text in pair)
    known: dict[str, _Text] = {}
    for waiting in _windows(pairs):
        new = list(dict.fromkeys(text for at in waiting for text in pairs[at] if text not in known))
        for found in _embedded(embedder, weights, new):
            known |= found
            ready = [at for at in waiting if pairs[at][0] in known and pairs[at][1] in known]
            if not ready:
                continue
            yield ready, np.array([_match(known[pairs[at][0]], known[pairs[at][1]]) for at in ready], float)
            waiting = sorted(set(waiting) - set(ready))
            for text in (text for at in ready for text in pairs[at]):
                uses[text] -= 1
                if not uses[text]:
                    del known[text]
        excess = sum(text.vectors.nbytes for text in known.values()) - _KEPT_BYTES
        while excess > 0:
            excess -= known.pop(next(iter(known))).vectors.nbytes
