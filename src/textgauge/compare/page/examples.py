"""The segments on which two systems differ most, with the words that differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textgauge.compare.page.faults import Fault
from textgauge.core.corpus import Corpus
from textgauge.core.metric import Array
from textgauge.report.diff import Stretch, word_diff
from textgauge.stats.method import Indices

_MOST_CHARACTERS = 1200
_MOST_REFERENCES = 4
_FEW_WORDS = 5
_FAULT_CHARACTERS = 300


class ExampleLine(NamedTuple):
    name: str
    stretches: Sequence[Stretch]
    role: str = "given"  # or "source", or how the output did: "better", "worse"
    score: float | None = None
    faults: Sequence[Fault] = ()
    output: bool = False  # whether the name is a system's

    @property
    def text(self) -> str:
        return "".join(stretch.text for stretch in self.stretches)


class SegmentExample(NamedTuple):
    location: str  # such as 'line 3'
    document: str | None
    lines: Sequence[ExampleLine]


@dataclass(frozen=True, kw_only=True)
class ExamplePicker:
    """Picks the segments that the page shows, and lays out their texts."""

    corpus: Corpus
    references: Sequence[Sequence[str]]
    scores: Mapping[str, Array]  # of each system's segments
    lengths: Indices  # of the segments, in words
    sign: int  # -1 for an error rate
    faults: Mapping[str, Mapping[Fault, Sequence[int]]]

    def gains(self, system: str, other: str) -> Array:
        """Return by how much each segment is better, or NaN if a score is missing. Rounding wins nothing."""
        return np.round(self.sign * (self.scores[system] - self.scores[other]), 9)

    def wins(self, winner: str, loser: str, most: int) -> list[SegmentExample]:
        """Return the segments where one system gains most over another, with the words that differ."""
        gains, examples = self.gains(winner, loser), []
        ranked = self._ranked(-gains)
        for index in self._distinct(ranked[gains[ranked] > 0].tolist(), (winner, loser), most):
            better, worse = word_diff(*(_cut(self.corpus.outputs[name][index]) for name in (winner, loser)))
            lines = self._output(winner, index, better, "better"), self._output(loser, index, worse, "worse")
            examples.append(self._example(index, [*self._input_lines(index), *lines]))
        return examples

    def worst(self, system: str, most: int) -> list[SegmentExample]:
        """Return a system's worst segments, with their differences from the first reference."""
        scores, examples = self.sign * self.scores[system], []
        ranked = self._ranked(scores)
        for index in self._distinct(ranked[~np.isnan(scores[ranked])].tolist(), (system,), most):
            lines, output = (
                self._input_lines(index),
                [Stretch(_cut(self.corpus.outputs[system][index]), False)],
            )
            if self.references[index]:
                reference = int(self.corpus.sources is not None)  # Its line follows the source's.
                wanted, output = word_diff(lines[reference].text, output[0].text)
                lines[reference] = lines[reference]._replace(stretches=wanted, role="better")
            examples.append(self._example(index, [*lines, self._output(system, index, output, "worse")]))
        return examples

    def faulty(self, system: str, fault: Fault, most: int) -> list[SegmentExample]:
        """Return the first segments that have a fault."""
        examples = []
        for index in self._distinct(self.faults[system][fault], (system,), most):
            output = [Stretch(_cut(self.corpus.outputs[system][index], _FAULT_CHARACTERS), False)]
            lines = [
                *self._input_lines(index, _FAULT_CHARACTERS),
                self._output(system, index, output, "worse"),
            ]
            examples.append(self._example(index, lines))
        return examples

    def _ranked(self, values: Array) -> Indices:
        """Order segments by value, lowest first. Short ones come last, as one word swings their score."""
        return np.lexsort((values, self.lengths < _FEW_WORDS))

    def _distinct(self, indices: Sequence[int], systems: Sequence[str], most: int) -> Iterator[int]:
        """Yield the first segments with distinct texts. Boilerplate recurs in a test set."""
        seen = set()
        for index in indices:
            texts = (*(self.corpus.outputs[name][index] for name in systems), *self.references[index])
            key = texts, self.corpus.sources[index] if self.corpus.sources else None
            if key not in seen:
                seen.add(key)
                yield index
            if len(seen) == most:
                return

    def _input_lines(self, index: int, most: int = _MOST_CHARACTERS) -> list[ExampleLine]:
        sources = [self.corpus.sources[index]] if self.corpus.sources else []
        return [ExampleLine("source", [Stretch(_cut(text, most), False)], "source") for text in sources] + [
            ExampleLine("reference", [Stretch(_cut(text, most), False)])
            for text in self.references[index][:_MOST_REFERENCES]
        ]

    def _output(self, system: str, index: int, stretches: Sequence[Stretch], role: str) -> ExampleLine:
        score = float(self.scores[system][index])
        faults = [fault for fault, indices in self.faults[system].items() if index in indices]
        return ExampleLine(system, stretches, role, None if np.isnan(score) else score, faults, output=True)

    def _example(self, index: int, lines: Sequence[ExampleLine]) -> SegmentExample:
        documents = self.corpus.documents
        return SegmentExample(self.corpus.place(index), documents[index] if documents else None, lines)


def _cut(text: str, most: int = _MOST_CHARACTERS) -> str:
    return text if len(text) <= most else text[:most] + " […]"
