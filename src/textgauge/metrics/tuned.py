"""A combination of other metrics, fitted to human judgments by `textgauge tune`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from textgauge.core.arguments import expanded
from textgauge.core.errors import InputError, listing
from textgauge.core.metric import Array, Batch, Metric, Preparation, columns, redeclare
from textgauge.core.spelling import format_spec, parse_spec
from textgauge.formats.tuned_json import TunedInput, TuningFile, read_tuning
from textgauge.io.output import relative_path


class Fitted(Metric):
    """Applies the file that `location` names. A metric that ships with its file needs only that method."""

    higher_is_better = True
    _decimals = 4

    _tuning: TuningFile | None = None

    def __post_init__(self) -> None:
        if self.lowercase or self.normalize not in ("clean", "none"):
            raise InputError(
                "the fit fixes how its inputs treat case and Unicode. Leave out lowercase and normalize, or "
                "set them for the other metrics alone, as in bleu:lowercase=true."
            )
        # The file decides what is a class's constant for other metrics, and callers ask before `prepare`.
        object.__setattr__(self, "_tuning", self._tuning or read_tuning(self.location()))
        needs = {need for own in self.tuning.inputs for need in own.needs}
        redeclare(
            self,
            needs_references="references" in needs,
            needs_sources="sources" in needs,
            higher_is_better=self.tuning.higher_is_better,
        )

    def location(self) -> Path:
        raise NotImplementedError

    @property
    def tuning(self) -> TuningFile:
        assert self._tuning is not None
        return self._tuning

    def files(self) -> Sequence[Path]:
        return [self.location()]

    def prepare(self, preparation: Preparation) -> Self:
        fitted, language = self.tuning.languages, preparation.language
        if fitted and language and language.code not in fitted:
            self.other_language(language.code, preparation)
        return self

    def other_language(self, code: str, preparation: Preparation) -> None:
        preparation.warn(
            f"{self.location().name} was fitted on text in {listing(self.tuning.languages)}, but this is in "
            f"{code}, so its weights and tokenizers may not suit. Fit it on judgments in {code}."
        )

    def unchecked_facts(self) -> Sequence[str]:
        """The facts in the inputs' signatures that may differ without a warning."""
        return ("version", "nrefs")

    def components(self) -> Sequence[str]:
        return [
            self._spelling(own, label) for own, label in zip(self.tuning.inputs, self._labels, strict=True)
        ]

    @property
    def _labels(self) -> list[str]:
        names = [own.name.strip() for own in self.tuning.inputs]
        distinct = all(names) and len(set(names)) == len(names)
        return names if distinct else [f"input {number}" for number in range(1, len(names) + 1)]

    def _spelling(self, own: TunedInput, label: str) -> str:
        name, options = parse_spec(own.signature)
        options |= {option: self._find(path, options[option]) for option, path in own.files.items()}
        if options.get("normalize") in ("clean", "none"):
            # The weights suit either, as the two agree on ordinary text. Lower case stays as it was fitted.
            if self.normalize == "clean" and options.get("lowercase") == "true":
                options.setdefault("case_rules", "unicode")
            options["normalize"] = self.normalize
        kept = {key: value for key, value in options.items() if key not in self.unchecked_facts()}
        return format_spec(name, kept | {"name": label})

    def _find(self, relative: str, as_given: str) -> str:
        """The JSON file may have moved with its inputs' files, into one folder with them, or alone."""
        folder = self.location().resolve().parent
        places = [folder / relative, folder / Path(relative).name, expanded(as_given)]
        if (found := next(filter(os.path.exists, places), None)) is None:
            raise InputError(
                f"an input needs {relative}, which is not there. Put it beside this file.",
                file=str(self.location()),
            )
        # The path enters the signature, which should not change when a project's folder does.
        return os.path.abspath(found) if self.location().is_absolute() else relative_path(found)

    def features(self, batch: Batch) -> Array:
        """A row for each output, and a column for each input."""
        return np.column_stack([batch.components[label] for label in self._labels])

    @property
    def worst(self) -> float:
        return self.tuning.combination.bounds[0 if self.higher_is_better else 1]

    def segment_scores(self, batch: Batch) -> Array:
        """NaN where an input has no score."""
        blank = [not output.strip() for output in batch.outputs]
        return np.where(blank, self.worst, self.tuning.combination.apply(self.features(batch)))

    def statistics(self, batch: Batch) -> Array:
        scores = self.segment_scores(batch)
        return columns(np.nan_to_num(scores), 1.0 - np.isnan(scores))


class Tuned(Fitted):
    """A combination of metrics that `textgauge tune` fitted to human judgments."""

    file: Path

    def location(self) -> Path:
        return expanded(self.file)

    def unchecked_facts(self) -> Sequence[str]:
        return ()
