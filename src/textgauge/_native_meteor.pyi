"""METEOR's stemmer and alignment."""

import numpy as np
from numpy.typing import NDArray

def stem(word: str) -> str:
    """The Porter stem of a lower-case word in any script, as in NLTK's default mode."""

def align(
    words: NDArray[np.int64],
    text_offsets: NDArray[np.int64],
    stems: NDArray[np.int64],
    synonyms: NDArray[np.int64],
    synonym_offsets: NDArray[np.int64],
    outputs: NDArray[np.int64],
    references: NDArray[np.int64],
) -> NDArray[np.float64]:
    """A row of matches and chunks for each pair of texts, which `outputs` and `references` give by number.

    Text t is `words[text_offsets[t] : text_offsets[t + 1]]`. `stems` has the number of each word's stem,
    and `synonyms` is cut likewise into the stems that each stem of an output accepts.
    """
