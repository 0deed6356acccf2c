"""Matches each token of one text to the most similar token of another, by their contextual embeddings."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.core.metric import Array
from textgauge.metrics.neural.legibility import legibilities
from textgauge.metrics.neural.remembering import remembered
from textgauge.models.batching import length_batches, padded
from textgauge.models.checkpoints import Checkpoint
from textgauge.models.loading import cache_identity, load_network, load_tokenizer, token_limit, tokenized

_ROUND = 65_536  # characters of new text that are sorted into batches together
_KEPT_BYTES = 500_000_000  # of embeddings that a later round needs; beyond it they are computed again
_LEAST_CONTEXT = 1 / 8  # of a window, on either side of each token of a long text
_MOST_CELLS = 2**24  # of similarities that are held at once

Pair = tuple[str, str]  # reference, output


class Tokens(NamedTuple):
    ids: list[int]
    start: int  # The tokenizer's special tokens are before this and from the end on.
    end: int
    unknown: Mapping[int, str]  # by position, the text that each unknown token stands for
    readable: bool


class _Window(NamedTuple):
    ids: list[int]
    kept: slice  # the tokens whose embeddings are taken from this window


def _windows(tokens: Tokens, limit: int) -> Iterator[_Window]:
    """Full windows that overlap. Each token is taken from the one whose middle is nearest to it."""
    ids, start, end = tokens.ids, tokens.start, tokens.end
    if len(ids) <= limit:
        yield _Window(ids, slice(len(ids)))
        return
    room = limit - (len(ids) - (end - start))
    count = 1 + math.ceil((end - start - room) / (room * (1 - 2 * _LEAST_CONTEXT)))
    firsts = np.linspace(start, end - room, count).round().astype(int).tolist()
    borders = [0, *((left + room + right) // 2 for left, right in pairwise(firsts)), len(ids)]
    for first, (low, high) in zip(firsts, pairwise(borders), strict=True):
        shift = first - start
        yield _Window(
            [*ids[:start], *ids[first : first + room], *ids[end:]], slice(low - shift, high - shift)
        )


class Embedder(NamedTuple):
    """All that a text's embeddings and matches depend on."""

    checkpoint: Checkpoint
    layer: int
    prefix_space: bool = False
    int8: bool = False
    truncate: bool = False  # instead of reading a long text in windows
    unknown_tokens_match: bool = False  # even if they stand for different text

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        if not texts:
            return []
        tokenizer = load_tokenizer(self.checkpoint)
        texts = [" " + text if self.prefix_space and text else text for text in map(str.strip, texts)]
        options: dict[str, object] = {"return_special_tokens_mask": True, "return_attention_mask": False}
        if self.truncate:
            options |= {"truncation": True, "max_length": token_limit(self.checkpoint)}
        encoded = tokenized(tokenizer, texts, **options)
        with_unknown = (
            text
            for text, ids in zip(texts, encoded["input_ids"], strict=True)
            if tokenizer.unk_token_id in ids
        )
        by_text = legibilities(
            self.checkpoint, () if self.unknown_tokens_match else with_unknown, english=False
        )
        tokens = []
        for text, ids, special in zip(
            texts, encoded["input_ids"], encoded["special_tokens_mask"], strict=True
        ):
            start = special.index(0) if 0 in special else 0
            end = start + special.count(0)
            unknown = by_text[text].unknown if text in by_text else ()
            kept = {start + token.position: token.text for token in unknown if start + token.position < end}
            tokens.append(Tokens(ids, start, end, kept, not kept or by_text[text].readable))
        return tokens

    def text_embeddings(self, texts: Sequence[Tokens]) -> Iterator[dict[int, NDArray[np.float32]]]:
        """Batch by batch, a unit vector for each token of some of the texts, however long they are."""
        limit = token_limit(self.checkpoint)
        windows = [list(_windows(tokens, limit)) for tokens in texts]
        places = [(index, number) for index, own in enumerate(windows) for number in range(len(own))]
        pieces: dict[int, dict[int, NDArray[np.float32]]] = {}
        for batch in self._embeddings([window.ids for own in windows for window in own]):
            finished = {}
            for position, vectors in batch.items():
                index, number = places[position]
                pieces.setdefault(index, {})[number] = vectors[windows[index][number].kept]
                if len(pieces[index]) == len(windows[index]):
                    # A copy, or one text that is kept would keep its whole batch.
                    finished[index] = np.concatenate(
                        [piece for _, piece in sorted(pieces.pop(index).items())]
                    )
            yield finished

    def _embeddings(self, sequences: Sequence[list[int]]) -> Iterator[dict[int, NDArray[np.float32]]]:
        """Batch by batch, a unit vector for each token of some of the sequences."""
        import torch

        network = load_network(self.checkpoint, "AutoModel", self.layer)
        tokenizer = load_tokenizer(self.checkpoint)
        encoder = network.get_encoder() if network.config.is_encoder_decoder else network
        if self.int8:
            from textgauge.models.quantizing import quantized

            encoder = quantized(encoder, tokenizer)
        for batch in length_batches([len(ids) for ids in sequences], network.device):
            with torch.inference_mode():
                inputs = padded({"input_ids": sequences}, batch, tokenizer.pad_token_id, network.device)
                states = encoder(**inputs)[0]
                vectors = torch.nn.functional.normalize(states, dim=-1).cpu().numpy()
            yield dict(zip(batch, vectors, strict=True))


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
        for tokens in embedder.tokens(texts):
            counts.update(set(tokens.ids))
    return Weights({token: math.log((size + 1) / (n + 1)) for token, n in counts.items()}, math.log(size + 1))


class Matches(NamedTuple):
    precision: Array
    recall: Array
    weightless: NDArray[np.bool_]  # IDF gave no token of a text any weight, so they all count alike


def greedy_matches(embedder: Embedder, pairs: Sequence[Pair], weights: Weights | None = None) -> Matches:
    """Without `weights`, all tokens count alike, except the two that mark the start and the end."""
    rows = np.zeros((0, 3))
    if pairs:
        checkpoint, *settings = embedder
        identity = f"greedy matches 2 {cache_identity(checkpoint)} {settings} {weights and weights.digest()}"
        rows = remembered(identity, pairs, partial(_run, embedder, weights), work=checkpoint.name)
    return Matches(rows[:, 0], rows[:, 1], rows[:, 2] > 0)


class _Text(NamedTuple):
    vectors: NDArray[np.float32]
    weights: Array  # Their sum is 1.
    weightless: bool
    unknown: Mapping[int, str]
    readable: bool


def _match(reference: _Text, output: _Text) -> tuple[float, float, bool]:
    if not len(reference.vectors) or not len(output.vectors):
        return 0.0, 0.0, False
    import torch

    for_output = np.empty(len(output.vectors), np.float32)
    for_reference = np.full(len(reference.vectors), -np.inf, np.float32)
    step = max(1, _MOST_CELLS // len(reference.vectors))
    for top in range(0, len(output.vectors), step):
        # NumPy's own threads would compete with PyTorch's.
        block = torch.from_numpy(output.vectors[top : top + step])
        similarity = (block @ torch.from_numpy(reference.vectors).T).numpy()
        if output.unknown or reference.unknown:
            similarity[_false_matches(reference, output, range(top, top + len(block)))] = 0
        for_output[top : top + step] = similarity.max(axis=1)
        np.maximum(for_reference, similarity.max(axis=0), out=for_reference)
    precision, recall = float(for_output @ output.weights), float(for_reference @ reference.weights)
    return min(precision, 1.0), min(recall, 1.0), reference.weightless or output.weightless


def _false_matches(reference: _Text, output: _Text, rows: range) -> NDArray[np.bool_]:
    """By a token of the output and one of the reference, whether their similarity says nothing.

    An unknown token never matches one that stands for other text. Beside a known token it is like any wrong
    word, as its context is known; but not if a text is mostly unknown.
    """
    numbers = {
        text: number for number, text in enumerate({*output.unknown.values(), *reference.unknown.values()}, 1)
    }
    in_output, in_reference = np.zeros(len(output.vectors), int), np.zeros(len(reference.vectors), int)
    for tokens, text in ((in_output, output), (in_reference, reference)):
        tokens[list(text.unknown)] = [numbers[unknown] for unknown in text.unknown.values()]
    in_rows = in_output[rows, None]
    differ: NDArray[np.bool_] = in_rows != in_reference
    return differ & (in_rows > 0) & (in_reference > 0) if reference.readable and output.readable else differ


def _rounds(pairs: Sequence[Pair]) -> Iterator[list[int]]:
    """All outputs for a reference come together, so that its embeddings need not be kept for long."""
    by_reference: dict[str, list[int]] = {}
    for at, (reference, _) in enumerate(pairs):
        by_reference.setdefault(reference, []).append(at)
    indices: list[int] = []
    texts: set[str] = set()
    size = 0
    for own in by_reference.values():
        for at in own:
            indices.append(at)
            size += sum(len(text) + 8 for text in set(pairs[at]) - texts)  # 8 for the special tokens
            texts.update(pairs[at])
            if size >= _ROUND:
                yield indices
                indices, texts, size = [], set(), 0
    if indices:
        yield indices


def _embedded(embedder: Embedder, weights: Weights, texts: Sequence[str]) -> Iterator[dict[str, _Text]]:
    by_text = dict(zip(texts, embedder.tokens(texts), strict=True))
    # Some tokenizers drop control characters, which may leave nothing.
    present = [text for text, tokens in by_text.items() if tokens.end > tokens.start]
    blank = _Text(np.zeros((0, 0), np.float32), np.zeros(0), False, {}, False)
    yield dict.fromkeys(by_text.keys() - present, blank)
    for batch in embedder.text_embeddings([by_text[text] for text in present]):
        yield {present[index]: _weighed(by_text[present[index]], batch[index], weights) for index in batch}


def _weighed(tokens: Tokens, vectors: NDArray[np.float32], weights: Weights) -> _Text:
    shares = weights.of(tokens.ids)
    if weightless := not shares.any():
        shares[tokens.start : tokens.end] = 1
    return _Text(vectors, shares / shares.sum(), weightless, tokens.unknown, tokens.readable)


def _run(
    embedder: Embedder, weights: Weights | None, pairs: Sequence[Pair]
) -> Iterator[tuple[list[int], Array]]:
    tokenizer = load_tokenizer(embedder.checkpoint)
    weights = weights or Weights({tokenizer.cls_token_id: 0.0, tokenizer.sep_token_id: 0.0}, 1.0)
    uses = Counter(text for pair in pairs for text in pair)
    known: dict[str, _Text] = {}
    for waiting in _rounds(pairs):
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
