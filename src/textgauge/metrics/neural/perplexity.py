"""Perplexity of the output alone under a causal language model, with a sliding window."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textgauge.core.errors import InputError
from textgauge.core.metric import Array, Batch, Preparation, columns, may_be_english, ratio
from textgauge.core.options import require_range
from textgauge.metrics.neural.legibility import legibilities, looks_english, not_english, sample
from textgauge.metrics.neural.metric import CHOOSE_A_MODEL, NeuralMetric
from textgauge.metrics.neural.remembering import remembered
from textgauge.metrics.neural.screening import Outcome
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


class Reading(NamedTuple):
    """How a language model goes through a text."""

    window: int
    stride: int
    start_token: bool


class Perplexity(NeuralMetric):
    """How surprising a language model finds the output; it reads no reference.

    A row is the score, 1, the segment's `Outcome`, the summed loss and the number of tokens predicted.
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
            preparation.warn(f"the model {self.model} knows English, but the text is not. {CHOOSE_A_MODEL}.")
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
        reading = Reading(self.window, self.stride, self.start_token)
        unreadable = self._unreadable_outputs(batch)
        outputs = ["" if skipped else text for text, skipped in zip(batch.outputs, unreadable, strict=True)]
        total, predicted, tokens = text_losses(self.checkpoint, outputs, reading).T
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
        return columns(scores, 1, np.where(unreadable, Outcome.UNREADABLE_OUTPUT, 0.0), total, predicted)

    def _unreadable_outputs(self, batch: Batch) -> NDArray[np.bool_]:
        """Unknown tokens and another script's bytes are easy to predict, so such text would score well."""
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
        """The corpus score is a mean over segments. This weighs each token alike instead."""
        if not total[4]:
            return {}
        loss = float(total[3] / total[4])
        return {"by_token": math.exp(loss) if self.measure == "perplexity" else loss}


def _require_causal(checkpoint: Checkpoint) -> None:
    """Transformers also loads BERT as a causal model, which then sees the token that it predicts."""
    config = load_config(checkpoint)
    kinds = config.architectures or []
    causal = any(kind.endswith(("ForCausalLM", "LMHeadModel")) for kind in kinds)
    if config.is_encoder_decoder or (kinds and not causal):
        raise InputError(
            f"{checkpoint.name} is not a causal language model. Choose one such as openai-community/gpt2."
        )


def text_losses(checkpoint: Checkpoint, texts: Sequence[str], reading: Reading) -> Array:
    """For each text, its summed loss in nats, the number of tokens predicted, and the number it has."""
    present = [at for at, text in enumerate(texts) if text.strip()]
    rows = np.zeros((len(texts), 3))
    if present:
        identity = f"losses 2 {cache_identity(checkpoint)} {tuple(reading)}"
        compute = partial(_run, checkpoint, reading)
        rows[present] = remembered(
            identity, [texts[at].strip() for at in present], compute, work=checkpoint.name
        )
    return rows


def _windows(size: int, reading: Reading) -> Iterator[tuple[int, int, int]]:
    """Where each starts, where its new tokens start, and where it ends. Each token is predicted once."""
    yield 0, 1, min(size, reading.window)
    for new in range(reading.window, size, reading.stride):
        yield new + reading.stride - reading.window, new, min(size, new + reading.stride)


def _run(checkpoint: Checkpoint, reading: Reading, texts: Sequence[str]) -> Iterator[tuple[list[int], Array]]:
    import torch

    tokenizer, network = load_tokenizer(checkpoint), load_network(checkpoint, "AutoModelForCausalLM")
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    sequences = tokenized(tokenizer, texts, add_special_tokens=False)["input_ids"]
    # Some models, such as Llama, have never seen a text without their start token.
    always = reading.start_token or (start is not None and tokenizer("a")["input_ids"][0] == start)
    if start is None and always:
        raise InputError(f"the model {checkpoint.name} has no start token. Leave out start_token=true.")
    rows = np.zeros((len(texts), 3))
    rows[:, 2] = [len(ids) for ids in sequences]
    pieces, owners, contexts = [], [], []
    for at, ids in enumerate(sequences):
        if start is not None and (always or len(ids) < 2):  # A single token has nothing else to follow.
            ids = [start, *ids]
        if not ids:
            yield [at], rows[[at]]
            continue
        for begin, new, end in _windows(len(ids), reading):
            pieces.append(ids[begin:end])
            owners.append(at)
            contexts.append(new - begin)
    waiting = np.bincount(owners, minlength=len(texts))
    for batch in length_batches([len(piece) for piece in pieces], network.device):
        inputs = padded({"input_ids": pieces}, batch, tokenizer.pad_token_id, network.device)
        with torch.inference_mode():
            logits = network(**inputs, use_cache=False).logits
            for own, ids, piece in zip(logits, inputs["input_ids"], batch, strict=True):
                new, end = contexts[piece], len(pieces[piece])
                loss = torch.nn.functional.cross_entropy(
                    own[new - 1 : end - 1], ids[new:end], reduction="sum"
                )
                rows[owners[piece], :2] += loss.item(), end - new
                waiting[owners[piece]] -= 1
        if finished := sorted({owners[piece] for piece in batch if not waiting[owners[piece]]}):
            yield finished, rows[finished]
