"""COMET: Rei, Stewart, Farinha and Lavie (2020), and CometKiwi: Rei et al. (2022)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from textgauge.core.errors import InputError, WarningRecord
from textgauge.core.metric import Array, Batch, Preparation
from textgauge.metrics.counting import SegmentFlag
from textgauge.metrics.neural.cache import cached_rows
from textgauge.metrics.neural.comet_checkpoints import REGRESSION, UNIFIED, CometFiles, locate_comet
from textgauge.metrics.neural.metric import NeuralMetric
from textgauge.metrics.neural.screening import Screen
from textgauge.models.checkpoints import Checkpoint, ModelUnavailable, locate
from textgauge.models.loading import cache_identity, load_config

_PREDICTS_Z_SCORES = re.compile(r"wmt2[01]-comet")


class _CometMetric(NeuralMetric):
    """What `comet` and `comet-qe` share.

    A row is the score, 1, the segment's `Screening`, and whether it got the score `worst`.
    """

    higher_is_better = True
    needs_sources = True

    encoder: str | None = None  # its configuration and tokenizer; by default those that the model names
    worst: float | None = None  # for a blank or failed output; by default 0, or -3 on a scale of z-scores
    truncate: bool = False
    _files: CometFiles | None = None
    _encoder: Checkpoint | None = None

    def prepare(self, preparation: Preparation) -> "_CometMetric":
        """Return `Comet` or `CometQe`, as the checkpoint decides whether references are read."""
        files = locate_comet(self.model, self.revision)
        declared = files.declared
        if declared.kind == REGRESSION and not self.needs_references:
            raise InputError(f"the model {self.model} reads a reference. Use it with comet, not comet-qe.")
        if declared.kind == UNIFIED and declared.transformation == "sparsemax":
            message = (
                f"the model {self.model} asks for sparsemax. If it was trained before unbabel-comet 2.2.4, "
                "it needs softmax: write layer_transformation: sparsemax_patch in its hparams.yaml."
            )
            preparation.warn(WarningRecord(message, "doubtful-model", metric=self.name))
        try:
            encoder = locate(self.encoder or declared.encoder)
        except ModelUnavailable as error:
            raise ModelUnavailable(
                f"for the encoder's configuration and tokenizer (encoder=NAME or encoder=FOLDER), {error}"
            ) from error
        usual_worst = -3.0 if _PREDICTS_Z_SCORES.search(self.model.lower()) else 0.0
        kind = Comet if isinstance(self, Comet) and declared.kind == REGRESSION else CometQe
        values = {field.name: getattr(self, field.name) for field in fields(kind)}
        values |= {
            "revision": files.checkpoint.commit,
            "worst": usual_worst if self.worst is None else self.worst,
            "_checkpoint": files.checkpoint,
            "_lenient": preparation.lenient,
            "_files": files,
            "_encoder": encoder,
        }
        return kind(**values)

    @property
    def tokenizer_checkpoint(self) -> Checkpoint:
        assert self._encoder is not None
        return self._encoder

    def facts(self) -> Mapping[str, str]:
        return {**super().facts(), "encoder_version": self.tokenizer_checkpoint.identity[:12]}

    def _screen(self, files: CometFiles) -> Screen:
        """Use the package's limits, with the special tokens: 510 for a text, and 512 for a pair."""
        screen = self.screen(truncate=self.truncate)
        limit = load_config(self.tokenizer_checkpoint).max_position_embeddings - 2
        if files.declared.kind == UNIFIED:
            return screen._replace(limit=limit, input_length=lambda source, output: source + output + 4)
        return screen._replace(limit=limit - 2, input_length=lambda other, output: max(other, output) + 2)

    def _rows(self, batch: Batch, combine: Literal["mean", "best"]) -> Array:
        from textgauge.metrics.neural.comet_network import predict

        assert batch.sources is not None
        assert self._files is not None
        assert self.worst is not None
        pairing = self._screen(self._files).pairing(batch, references=self.needs_references, sources=True)
        segments = [
            (output, batch.sources[index].strip(), context) if self.needs_references else (output, context)
            for (context, output), index in zip(pairing.pairs, pairing.segments, strict=True)
        ]
        scores = np.zeros(0)
        if segments:
            encoder = self.tokenizer_checkpoint
            identity = f"comet 2 {self.checkpoint.identity} {cache_identity(encoder)}"
            scores = cached_rows(identity, segments, partial(predict, self._files, encoder), work=self.model)[
                :, 0
            ]
        combined = (pairing.best if combine == "best" else pairing.mean)(scores, self.worst)
        return pairing.rows(combined, pairing.best(np.zeros(len(scores)), 1))

    def flags(self, rows: Array) -> Sequence[SegmentFlag]:
        message = (
            "a failed output got the score worst=, but this model gives lower ones. Set worst= below them."
        )
        lowest = rows[rows[:, 1] > 0, 0].min(initial=np.inf)
        return [*super().flags(rows), SegmentFlag(message, (rows[:, 3] > 0) & (rows[:, 0] > lowest))]


class Comet(_CometMetric):
    """A translation's quality as a COMET model predicts it from the source and a reference."""

    model: str = "Unbabel/wmt22-comet-da"
    references: Literal["mean", "best"] = "mean"

    def statistics(self, batch: Batch) -> Array:
        return self._rows(batch, self.references)


class CometQe(_CometMetric):
    """A translation's quality as a COMET model, such as CometKiwi, predicts it from the source alone."""

    name: ClassVar[str] = "comet-qe"
    needs_references = False

    model: str = "Unbabel/wmt22-cometkiwi-da"

    def statistics(self, batch: Batch) -> Array:
        return self._rows(batch, "mean")
