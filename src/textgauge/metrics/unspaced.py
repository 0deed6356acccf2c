"""The warning for outputs that a metric cannot cut into words, where no reference tells the script."""

from collections.abc import Sequence

import numpy as np

from textgauge._native import Texts
from textgauge.model.errors import plural
from textgauge.model.metric import Array


def unspaced(texts: Sequence[str]) -> Array:
    """1 for each text that is in a script without spaces, unless someone has cut it into words."""
    marks = np.zeros(len(texts))
    for index in Texts(texts).survey().unspaced:
        words = len(texts[index].split())
        marks[index] = words == 1 or len(texts[index]) > 8 * words
    return marks


def unspaced_remarks(total: Array, setting: str, remedy: str) -> list[str]:
    """For rows that start with the score, 1 and `unspaced`. A few such outputs are a system's own fault."""
    if 10 * total[2] < total[1]:
        return []
    return [
        f"in {plural(int(total[2]), 'segment')} the output is written without spaces, which {setting} cannot "
        f"cut into words. Check the target language (-l, language=), or use {remedy}."
    ]
