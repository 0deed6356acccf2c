"""COMET: Rei, Stewart, Farinha and Lavie (2020), and CometKiwi: Rei et al. (2022)."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from textgauge.metrics.counting import Flag
from textgauge.metrics.neural.checkpoints import Checkpoint, ModelUnavailable, locate
from textgauge.metrics.neural.comet_checkpoints import REGRESSION, UNIFIED, CometFiles, locate_comet
from textgauge.metrics.neural.metric import NeuralMetric, Pairing
from textgauge.metrics.neural.remembering import remembered
from textgauge.model.errors import InputError
from textgauge.model.metric import Array, Batch, Preparation, columns

_PREDICTS_Z_SCORES = re.compile(r"wmt2[01]-comet")


class _Comet(NeuralMetric):
    """A row is the score, 1, whether a text was cut, and whether one was blank."""

    higher_is_better = True
    needs_sources = True

    encoder: str | None = None  # its configuration and tokenizer; by default those that the model names
    worst: float | None = None  # for a blank text; by default 0, or -3 on a scale of z-scores
    _files: CometFiles | None = None
    _encoder: Checkpoint | None = None

    def prepare(self, preparation: Preparation) -> "_Comet":
        """The checkpoint decides whether references are read, and so which of the two metrics this is."""
        files = locate_comet(self.model, self.revision)
        declared = files.declared
        if declared.kind == REGRESSION and not self.needs_references:
            raise InputError(f"the model {self.model} reads a reference. Use it with comet, not comet-qe.")
        if declared.kind == UNIFIED and declared.transformation == "sparsemax":
            preparation.warn(
                f"the model {self.model} asks for sparsemax. If it was trained before unbabel-comet 2.2.4, "
                "it needs softmax: write layer_transformation: sparsemax_patch in its hparams.yaml."
            )
        try:
            encoder = locate(self.encoder or declared.encoder)
        except ModelUnavailable as error:
            advice = str(error).replace("model=FOLDER", "encoder=FOLDER")
            raise ModelUnavailable(f"for the encoder's configuration and tokenizer, {advice}") from error
        usual_worst = -3.0 if _PREDICTS_Z_SCORES.search(self.model.lower()) else 0.0
        kind = (
            partial(Comet, references=self.references)
            if isinstance(self, Comet) and declared.kind == REGRESSION
            else partial(CometQe)
        )
        return kind(
            model=self.model,
            revision=files.checkpoint.commit,
            encoder=self.encoder,
            worst=usual_worst if self.worst is None else self.worst,
            lowercase=self.lowercase,
            normalize=self.normalize,
            _checkpoint=files.checkpoint,
            _files=files,
            _encoder=encoder,
        )

    def facts(self) -> Mapping[str, str]:
        assert self._encoder is not None
        return {**super().facts(), "encoder_version": self._encoder.identity[:12]}

    def _rows(self, batch: Batch, pairing: Pairing, combine: Literal["mean", "best"]) -> Array:
        from textgauge.metrics.neural.comet_network import run

        assert batch.sources is not None
        assert self._files is not None
        assert self._encoder is not None
        assert self.worst is not None
        segments = [
            (output, batch.sources[at].strip(), *([reference] if self.needs_references else []))
            for (reference, output), at in zip(pairing.pairs, pairing.segments, strict=True)
        ]
        rows = np.zeros((0, 2))
        if segments:
            identity = f"comet 1 {self.checkpoint.identity} {self._encoder.identity}"
            rows = remembered(identity, segments, partial(run, self._files, self._encoder), work=self.model)
        scores = (pairing.best if combine == "best" else pairing.mean)(rows[:, 0], self.worst)
        return columns(scores, 1, pairing.best(rows[:, 1], 0), pairing.best(np.zeros(len(rows)), 1))

    def flags(self, rows: Array) -> Sequence[Flag]:
        message = "a blank text got the score worst=, but this model gives lower ones. Set worst= below them."
        return [*super().flags(rows), Flag(message, (rows[:, 3] > 0) & (rows[:, 0] > rows[:, 0].min()))]


class Comet(_Comet):
    """A translation's quality as a COMET model predicts it from the source and a reference."""

    model: str = "Unbabel/wmt22-comet-da"
    references: Literal["mean", "best"] = "mean"

    def statistics(self, batch: Batch) -> Array:
        return self._rows(batch, Pairing.of(batch), self.references)


class CometQe(_Comet):
    """A translation's quality as a COMET model, such as CometKiwi, predicts it from the source alone."""

    name: ClassVar[str] = "comet-qe"
    needs_references = False

    model: str = "Unbabel/wmt22-cometkiwi-da"

    def statistics(self, batch: Batch) -> Array:
        present = [at for at, output in enumerate(batch.outputs) if output.strip()]
        pairs = [("", batch.outputs[at].strip()) for at in present]
        return self._rows(batch, Pairing(pairs, np.array(present, np.intp), len(batch.outputs)), "mean")
