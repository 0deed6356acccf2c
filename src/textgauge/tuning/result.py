"""What `tune` gives: a metric to save, and how well it agreed with judgments that it had not seen."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from textgauge.core.arguments import File
from textgauge.formats.tuned_json import Provenance, TuningFile, write_tuning
from textgauge.io.output import refuse_overwriting
from textgauge.io.relative_paths import relative_path


@dataclass(frozen=True, kw_only=True)
class Agreement:
    metric: str  # "tuned", or an input's label
    data: str | None  # one of several sets, or None for all together
    statistic: str
    value: float | None
    n: int  # outputs; for rankings, pairs without a human tie


@dataclass(frozen=True, kw_only=True)
class Tuning:
    # The first is the combination's on all the data, in the statistic that the warnings go by.
    agreement: Sequence[Agreement] = field(repr=False)
    warnings: tuple[str, ...]
    _content: TuningFile = field(repr=False)  # with absolute paths
    _read: Sequence[str] = field(repr=False)

    @property
    def fitted(self) -> Provenance:
        assert self._content.fitted is not None
        return self._content.fitted

    @property
    def weights(self) -> Mapping[str, float]:
        """By input, what one standard deviation of it adds to the score."""
        pairs = zip(self._content.inputs, self._content.combination.terms, strict=True)
        return {own.name: term.weight for own, term in pairs}

    def save(self, file: File) -> None:
        refuse_overwriting(file, *self._read)
        folder = os.path.realpath(os.path.dirname(os.path.abspath(file)))
        inputs = tuple(
            replace(own, files={option: relative_path(path, folder) for option, path in own.files.items()})
            for own in self._content.inputs
        )
        write_tuning(file, replace(self._content, inputs=inputs))

    def __repr__(self) -> str:
        return f"Tuning({self.fitted.statistic}={self.fitted.cross_validated}, weights={self.weights})"
