"""Matches each token of one text to the most similar token of another, by their contextual embeddings."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textgauge.core.metric import Array
from textgauge.metrics.neural.cache import cached_rows
from textgauge.metrics.neural.legibility import legibilities
from textgauge.models.batching import length_batches, padded
from textgauge.models.checkpoints import Checkpoint
from textgauge.models.loading import cache_identity, load_network, load_tokenizer, token_limit, tokenized

_ROUND = 65_536  # characters of new text that are sorted into batches together
_KEPT_BYTES = 500_000_000  # of embeddings that a later round needs; beyond it they are computed again
_LEAST_CONTEXT = 1 / 8  # of a window, on either side of each token of a long text
_MOST_CELLS = 2**24  # of similarities that are held at once

Pair = tuple[str, str]  # reference, output


class TokenizedText(NamedTuple):
    """A text as the model's tokenizer cuts it."""

    ids: list[int]
    start: int  # The tokenizer's special tokens are before this and from the end on.
    end: int
    unknown: Mapping[int, str]  # by position, the text that each unknown token stands for
    readable: bool


class _TokenWindow(NamedTuple):
    ids: list[int]
    kept: slice  # the tokens whose embeddings are taken from this window


def _windows(tokens: TokenizedText, limit: int) -> Iterator[_TokenWindow]:
    """Yield full windows that overlap. Each token is taken from the one whose middle is nearest."""
    ids, start, end = tokens.ids, tokens.start, tokens.end
    if len(ids) <= limit:
        yield _TokenWindow(ids, slice(len(ids)))
        return
    room = limit - (len(ids) - (end - start))
    count = 1 + math.ceil((end - start - room) / (room * (1 - 2 * _LEAST_CONTEXT)))
    firsts = np.linspace(start, end - room, count).round().astype(int).tolist()
    borders = [0, *((left + room + right) // 2 for left, right in pairwise(firsts)), len(ids)]
    for first, (low, high) in zip(firsts, pairwise(borders), strict=True):
        shift = first - start
        yield _TokenWindow(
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

    def tokens(self, texts: Sequence[str]) -> list[TokenizedText]:
        """Tokenize texts, and note what each unknown token stands for."""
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
            tokens.append(TokenizedText(ids, start, end, kept, not kept or by_text[text].readable))
        return tokens

    def text_embeddings(self, texts: Sequence[TokenizedText]) -> Iterator[dict[int, NDArray[np.float32]]]:
        """Yield, batch by batch, a unit vector for each token of some texts, of any length."""
        limit = token_limit(self.checkpoint)
        windows = [list(_windows(tokens, limit)) for tokens in texts]
        places = [
            (index, number)
            for index, text_windows in enumerate(windows)
            for number in range(len(text_windows))
        ]
        pieces: dict[int, dict[int, NDArray[np.float32]]] = {}
        for batch in self._embeddings([window.ids for text_windows in windows for window in text_windows]):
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
        """Yield, batch by batch, a unit vector for each token of some of the sequences."""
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


class TokenWeights(NamedTuple):
    """How much each token counts."""

    by_token: Mapping[int, float]
    otherwise: float

    def of(self, ids: Sequence[int]) -> Array:
        return np.array([self.by_token.get(token, self.otherwise) for token in ids])

    def digest(self) -> str:
        return hashlib.sha256(repr((sorted(self.by_token.items()), self.otherwise)).encode()).hexdigest()


def idf_weights(embedder: Embedder, references: Iterable[str]) -> TokenWeights:
    """Weigh tokens by their inverse document frequency in the references, as bert-score does."""
    counts: Counter[int] = Counter()
    size, remaining = 0, iter(references)
    while texts := list(islice(remaining, 1000)):
        size += len(texts)
        for tokens in embedder.tokens(texts):
            counts.update(set(tokens.ids))
    by_token = {token: math.log((size + 1) / (count + 1)) for token, count in counts.items()}
    return TokenWeights(by_token, otherwise=math.log(size + 1))


class TokenMatches(NamedTuple):
    precision: Array
    recall: Array
    weightless: NDArray[np.bool_]  # IDF gave no token of a text any weight, so they all count alike


def greedy_matches(
    embedder: Embedder, pairs: Sequence[Pair], weights: TokenWeights | None = None
) -> TokenMatches:
    """Match each pair's tokens. Without `weights`, all but the start and end marks count alike."""
    rows = np.zeros((0, 3))
    if pairs:
        checkpoint, *settings = embedder
        identity = f"greedy matches 2 {cache_identity(checkpoint)} {settings} {weights and weights.digest()}"
        rows = cached_rows(identity, pairs, partial(_run, embedder, weights), work=checkpoint.name)
    return TokenMatches(rows[:, 0], rows[:, 1], rows[:, 2] > 0)


class _EmbeddedText(NamedTuple):
    vectors: NDArray[np.float32]
    weights: Array  # Their sum is 1.
    weightless: bool
    unknown: Mapping[int, str]
    readable: bool


def _match(reference: _EmbeddedText, output: _EmbeddedText) -> tuple[float, float, bool]:
    """Return one pair's precision and recall, and whether a text had no weight."""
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


def _false_matches(reference: _EmbeddedText, output: _EmbeddedText, rows: range) -> NDArray[np.bool_]:
    """Mark the pairs of an output's token and a reference's whose similarity says nothing.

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
    both_unknown = (in_rows > 0) & (in_reference > 0)
    return differ & both_unknown if reference.readable and output.readable else differ


def _rounds(pairs: Sequence[Pair]) -> Iterator[list[int]]:
    """Yield groups of pairs by reference, so that a reference's embeddings are not kept for long."""
    by_reference: dict[str, list[int]] = {}
    for index, (reference, _) in enumerate(pairs):
        by_reference.setdefault(reference, []).append(index)
    indices: list[int] = []
    texts: set[str] = set()
    size = 0
    for same_reference in by_reference.values():
        for index in same_reference:
            indices.append(index)
            size += sum(len(text) + 8 for text in set(pairs[index]) - texts)  # 8 for the special tokens
            texts.update(pairs[index])
            if size >= _ROUND:
                yield indices
                indices, texts, size = [], set(), 0
    if indices:
        yield indices


def _embedded(
    embedder: Embedder, weights: TokenWeights, texts: Sequence[str]
) -> Iterator[dict[str, _EmbeddedText]]:
    by_text = dict(zip(texts, embedder.tokens(texts), strict=True))
    # Some tokenizers drop control characters, which may leave nothing.
    present = [text for text, tokens in by_text.items() if tokens.end > tokens.start]
    blank = _EmbeddedText(np.zeros((0, 0), np.float32), np.zeros(0), False, {}, False)
    yield dict.fromkeys(by_text.keys() - present, blank)
    for batch in embedder.text_embeddings([by_text[text] for text in present]):
        yield {present[index]: _weighed(by_text[present[index]], batch[index], weights) for index in batch}


def _weighed(tokens: TokenizedText, vectors: NDArray[np.float32], weights: TokenWeights) -> _EmbeddedText:
    shares = weights.of(tokens.ids)
    if weightless := not shares.any():
        shares[tokens.start : tokens.end] = 1
    return _EmbeddedText(vectors, shares / shares.sum(), weightless, tokens.unknown, tokens.readable)


def _run(
    embedder: Embedder, weights: TokenWeights | None, pairs: Sequence[Pair]
) -> Iterator[tuple[list[int], Array]]:
    """Yield each pair's row as soon as both texts are embedded, and drop a text after its last use."""
    tokenizer = load_tokenizer(embedder.checkpoint)
    weights = weights or TokenWeights({tokenizer.cls_token_id: 0.0, tokenizer.sep_token_id: 0.0}, 1.0)
    uses = Counter(text for pair in pairs for text in pair)
    embedded: dict[str, _EmbeddedText] = {}
    for waiting in _rounds(pairs):
        texts = dict.fromkeys(text for index in waiting for text in pairs[index])
        for batch in _embedded(embedder, weights, [text for text in texts if text not in embedded]):
            embedded |= batch
            ready = [index for index in waiting if all(text in embedded for text in pairs[index])]
            if not ready:
                continue
            ready_pairs = [pairs[index] for index in ready]
            rows = [_match(embedded[reference], embedded[output]) for reference, output in ready_pairs]
            yield ready, np.array(rows, float)
            waiting = sorted(set(waiting) - set(ready))
            for text in chain.from_iterable(ready_pairs):
                uses[text] -= 1
                if not uses[text]:
                    del embedded[text]
        excess = sum(text.vectors.nbytes for text in embedded.values()) - _KEPT_BYTES
        while excess > 0:
            excess -= embedded.pop(next(iter(embedded))).vectors.nbytes
