"""Perplexity of the output alone under a causal language model, with a sliding window."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError, WarningRecord
from textgauge.core.metric import Array, Batch, Preparation, columns, may_be_english, ratio
from textgauge.core.options import require_range
from textgauge.metrics.neural.cache import cached_rows
from textgauge.metrics.neural.legibility import legibilities, looks_english, not_english, sample
from textgauge.metrics.neural.metric import CHOOSE_A_MODEL, NeuralMetric
from textgauge.metrics.neural.screening import Screening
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

_MODEL = "openai-community/gpt2-large"
_USUAL_WINDOW = 1024
_GREATEST_LOSS = 680  # Above it, a sum of perplexities may overflow.


class SlidingWindow(NamedTuple):
    """How a language model goes through a text."""

    size: int
    stride: int
    start_token: bool


class Perplexity(NeuralMetric):
    """How surprising a language model finds the output; it reads no reference.

    A row is the score, 1, the segment's `Screening`, the summed loss and the number of tokens predicted.
    """

    higher_is_better = False
    bounds = (0.0, math.inf)
    needs_references = False
    english_model = _MODEL
    _decimals = 2

    model: str = _MODEL
    measure: Literal["perplexity", "loss"] = "perplexity"  # the loss is its logarithm
    window: int | None = None  # by default 1,024 tokens, or the model's limit if that is lower
    stride: int | None = None  # by default half the window
    start_token: bool = False
    original: bool = False  # BEAMetrics' 999 for no token, and 1 for a single one
    _named_english: bool = False  # Then an output that cannot be read is the system's failure.

    def knows_only_english(self) -> bool:
        return re.fullmatch(r"(distil)?gpt2(-medium|-large|-xl)?", self.model.rpartition("/")[2]) is not None

    def prepare(self, preparation: Preparation) -> Self:
        metric = super().prepare(preparation)
        if self.knows_only_english() and self.unreadable == "refuse" and not may_be_english(preparation):
            message = f"the model {self.model} knows English, but the text is not. {CHOOSE_A_MODEL}."
            preparation.warn(WarningRecord(message, "unsuited-language", metric=self.name))
        _require_causal(metric.checkpoint)
        limit = token_limit(metric.checkpoint)
        window = min(limit, _USUAL_WINDOW) if self.window is None else self.window
        require_range("window", window, 2, limit)
        stride = window // 2 if self.stride is None else self.stride
        require_range("stride", stride, 1, window - 1)
        named_english = preparation.language is not None and preparation.language.code == "en"
        return replace(metric, window=window, stride=stride, _named_english=named_english)

    def statistics(self, batch: Batch) -> Array:
        assert self.window is not None
        assert self.stride is not None
        window = SlidingWindow(self.window, self.stride, self.start_token)
        unreadable = self._unreadable_outputs(batch)
        outputs = ["" if skipped else text for text, skipped in zip(batch.outputs, unreadable, strict=True)]
        total, predicted, tokens = text_losses(self.checkpoint, outputs, window).T
        # Blank text is as bad as guessing blindly among all tokens.
        loss = ratio(total, predicted, math.log(len(load_tokenizer(self.checkpoint))))
        if self.original:
            loss = np.select([tokens == 0, tokens == 1], [math.log(999), 0], loss)
        if self.measure == "perplexity" and (loss > _GREATEST_LOSS).any():
            raise InputError(
                f"the model {self.model} gives a loss of {loss.max():.0f} for each token, whose perplexity "
                "is too large a number. Check the model, or add measure=loss."
            )
        scores = np.exp(loss) if self.measure == "perplexity" else loss
        return columns(scores, 1, np.where(unreadable, Screening.UNREADABLE_OUTPUT, 0.0), total, predicted)

    def _unreadable_outputs(self, batch: Batch) -> NDArray[np.bool_]:
        """Mark them, as unknown tokens and another script's bytes are easy to predict."""
        if self.unreadable == "score":
            return np.zeros(len(batch.outputs), bool)
        by_text = legibilities(self.checkpoint, batch.outputs, english=self.knows_only_english())
        unreadable = np.array([bool(text.strip()) and not by_text[text].readable for text in batch.outputs])
        if self._lenient or self._named_english:
            return unreadable
        with_words = np.flatnonzero(unreadable & [by_text[text].has_letters for text in batch.outputs])
        if 2 * len(with_words) > len(batch.outputs):
            raise self.screen().unreadable(batch.place(with_words[0]), batch.outputs[with_words[0]])
        if self.model == self.english_model:
            readable = sample(text for text in batch.outputs if by_text[text].readable)
            if looks_english(readable) is False:
                raise not_english(self.model, "the outputs do not look English", CHOOSE_A_MODEL)
        return unreadable

    def details(self, total: Array) -> Mapping[str, float]:
        """Add a figure that weighs each token alike, as the corpus score is a mean over segments."""
        if not total[4]:
            return {}
        loss = float(total[3] / total[4])
        return {"by_token": math.exp(loss) if self.measure == "perplexity" else loss}


def _require_causal(checkpoint: Checkpoint) -> None:
    """Refuse other models: Transformers loads BERT as causal too, and it then sees its answers."""
    config = load_config(checkpoint)
    kinds = config.architectures or []
    causal = any(kind.endswith(("ForCausalLM", "LMHeadModel")) for kind in kinds)
    if config.is_encoder_decoder or (kinds and not causal):
        raise InputError(
            f"{checkpoint.name} is not a causal language model. Choose one such as openai-community/gpt2."
        )


def text_losses(checkpoint: Checkpoint, texts: Sequence[str], window: SlidingWindow) -> Array:
    """Return each text's summed loss in nats, its tokens that were predicted, and all its tokens."""
    present = [index for index, text in enumerate(texts) if text.strip()]
    rows = np.zeros((len(texts), 3))
    if present:
        identity = f"losses 2 {cache_identity(checkpoint)} {tuple(window)}"
        compute = partial(_run, checkpoint, window)
        rows[present] = cached_rows(
            identity, [texts[index].strip() for index in present], compute, work=checkpoint.name
        )
    return rows


def _windows(length: int, window: SlidingWindow) -> Iterator[tuple[int, int, int]]:
    """Yield where each window starts, where its new tokens start, and where it ends."""
    yield 0, 1, min(length, window.size)
    for new in range(window.size, length, window.stride):
        yield new + window.stride - window.size, new, min(length, new + window.stride)


def _run(
    checkpoint: Checkpoint, window: SlidingWindow, texts: Sequence[str]
) -> Iterator[tuple[list[int], Array]]:
    import torch

    tokenizer, network = load_tokenizer(checkpoint), load_network(checkpoint, "AutoModelForCausalLM")
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    sequences = tokenized(tokenizer, texts, add_special_tokens=False)["input_ids"]
    # Some models, such as Llama, have never seen a text without their start token.
    needs_start = window.start_token or (start is not None and tokenizer("a")["input_ids"][0] == start)
    if start is None and needs_start:
        raise InputError(f"the model {checkpoint.name} has no start token. Leave out start_token=true.")
    rows = np.zeros((len(texts), 3))
    rows[:, 2] = [len(ids) for ids in sequences]
    pieces, text_of_piece, context_sizes = [], [], []
    for index, ids in enumerate(sequences):
        if start is not None and (needs_start or len(ids) < 2):  # A single token has nothing else to follow.
            ids = [start, *ids]
        if not ids:
            yield [index], rows[[index]]
            continue
        for begin, first_new, end in _windows(len(ids), window):
            pieces.append(ids[begin:end])
            text_of_piece.append(index)
            context_sizes.append(first_new - begin)
    waiting = np.bincount(text_of_piece, minlength=len(texts))
    for batch in length_batches([len(piece) for piece in pieces], network.device):
        inputs = padded({"input_ids": pieces}, batch, tokenizer.pad_token_id, network.device)
        with torch.inference_mode():
            logits = network(**inputs, use_cache=False).logits
            for piece_logits, ids, piece in zip(logits, inputs["input_ids"], batch, strict=True):
                first_new, end = context_sizes[piece], len(pieces[piece])
                loss = torch.nn.functional.cross_entropy(
                    piece_logits[first_new - 1 : end - 1], ids[first_new:end], reduction="sum"
                )
                rows[text_of_piece[piece], :2] += loss.item(), end - first_new
                waiting[text_of_piece[piece]] -= 1
        if finished := sorted({text_of_piece[piece] for piece in batch if not waiting[text_of_piece[piece]]}):
            yield finished, rows[finished]
