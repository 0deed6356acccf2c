"""The segments on which two systems differ most, with the words that differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textgauge.compare.faults import Fault
from textgauge.compare.words import Numbers
from textgauge.core.corpus import Corpus
from textgauge.core.metric import Array
from textgauge.report.diff import Stretch, word_diff

_MOST_CHARACTERS = 1200
_MOST_REFERENCES = 4
_FEW_WORDS = 5
_FAULT_CHARACTERS = 300


class Line(NamedTuple):
    name: str
    stretches: Sequence[Stretch]
    role: str = "given"  # or "source", or how the output did: "better", "worse"
    score: float | None = None
    faults: Sequence[Fault] = ()
    output: bool = False  # whether the name is a system's

    @property
    def text(self) -> str:
        return "".join(stretch.text for stretch in self.stretches)


class Example(NamedTuple):
    place: str
    document: str | None
    lines: Sequence[Line]


@dataclass(frozen=True, kw_only=True)
class Examples:
    corpus: Corpus
    references: Sequence[Sequence[str]]
    scores: Mapping[str, Array]  # of each system's segments
    lengths: Numbers  # of the segments, in words
    sign: int  # -1 for an error rate
    faults: Mapping[str, Mapping[Fault, Sequence[int]]]

    def gains(self, system: str, other: str) -> Array:
        """By how much each segment is better; NaN where either has no score. Rounding makes no winner."""
        return np.round(self.sign * (self.scores[system] - self.scores[other]), 9)

    def wins(self, winner: str, loser: str, most: int) -> list[Example]:
        gains, found = self.gains(winner, loser), []
        ranked = self._ranked(-gains)
        for index in self._distinct(ranked[gains[ranked] > 0].tolist(), (winner, loser), most):
            better, worse = word_diff(*(_cut(self.corpus.outputs[each][index]) for each in (winner, loser)))
            lines = self._output(winner, index, better, "better"), self._output(loser, index, worse, "worse")
            found.append(self._example(index, [*self._given(index), *lines]))
        return found

    def worst(self, system: str, most: int) -> list[Example]:
        """For a system that stands alone: its differences from the first reference."""
        scores, found = self.sign * self.scores[system], []
        ranked = self._ranked(scores)
        for index in self._distinct(ranked[~np.isnan(scores[ranked])].tolist(), (system,), most):
            lines, output = self._given(index), [Stretch(_cut(self.corpus.outputs[system][index]), False)]
            if self.references[index]:
                at = int(self.corpus.sources is not None)
                wanted, output = word_diff(lines[at].text, output[0].text)
                lines[at] = lines[at]._replace(stretches=wanted, role="better")
            found.append(self._example(index, [*lines, self._output(system, index, output, "worse")]))
        return found

    def faulty(self, system: str, fault: Fault, most: int) -> list[Example]:
        found = []
        for index in self._distinct(self.faults[system][fault], (system,), most):
            output = [Stretch(_cut(self.corpus.outputs[system][index], _FAULT_CHARACTERS), False)]
            lines = [*self._given(index, _FAULT_CHARACTERS), self._output(system, index, output, "worse")]
            found.append(self._example(index, lines))
        return found

    def _ranked(self, values: Array) -> Numbers:
        """Lowest first. One word swings a headline's score from end to end, so such segments come last."""
        return np.lexsort((values, self.lengths < _FEW_WORDS))

    def _distinct(self, indices: Sequence[int], systems: Sequence[str], most: int) -> Iterator[int]:
        """Boilerplate recurs in a test set, and is shown once."""
        seen = set()
        for index in indices:
            texts = (*(self.corpus.outputs[each][index] for each in systems), *self.references[index])
            key = texts, self.corpus.sources[index] if self.corpus.sources else None
            if key not in seen:
                seen.add(key)
                yield index
            if len(seen) == most:
                return

    def _given(self, index: int, most: int = _MOST_CHARACTERS) -> list[Line]:
        sources = [self.corpus.sources[index]] if self.corpus.sources else []
        return [Line("source", [Stretch(_cut(text, most), False)], "source") for text in sources] + [
            Line("reference", [Stretch(_cut(text, most), False)])
            for text in self.references[index][:_MOST_REFERENCES]
        ]

    def _output(self, system: str, index: int, stretches: Sequence[Stretch], role: str) -> Line:
        score = float(self.scores[system][index])
        faults = [fault for fault, indices in self.faults[system].items() if index in indices]
        return Line(system, stretches, role, None if np.isnan(score) else score, faults, output=True)

    def _example(self, index: int, lines: Sequence[Line]) -> Example:
        documents = self.corpus.documents
        return Example(self.corpus.place(index), documents[index] if documents else None, lines)


def _cut(text: str, most: int = _MOST_CHARACTERS) -> str:
    return text if len(text) <= most else text[:most] + " […]"
