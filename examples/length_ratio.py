"""A metric of your own, as a class: its corpus score is a ratio of sums, not a mean.

textgauge score output.txt -s source.txt -m custom:file=examples/length_ratio.py:unit=characters
"""

import math
from typing import Literal

import textgauge


class LengthRatio(textgauge.Metric):
    """Length of the output over the length of the source."""

    bounds = (0, math.inf)
    needs_references = False
    needs_sources = True

    unit: Literal["words", "characters"] = "words"

    def statistics(self, batch: textgauge.Batch) -> list[tuple[int, int]]:
        # The default formula divides the first column's sum by the second's.
        pairs = zip(batch.outputs, batch.sources or (), strict=True)
        return [(self._length(output), self._length(source)) for output, source in pairs]

    def _length(self, text: str) -> int:
        return len(text.split() if self.unit == "words" else text)
