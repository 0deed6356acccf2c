"""What EvalTrans's two formats share: whole scores from -1 to 10, and pairs that may be given twice."""

import re
from collections.abc import Callable
from functools import lru_cache

from textgauge.core.entries import Verdict, key_of_sentence
from textgauge.core.errors import InputError

# Told of a contradiction within one file. It may raise the error, or let reading go on.
Contradiction = Callable[[InputError], None]

_SCORES: dict[str, float | None] = {"-1": None, **{str(score): float(score) for score in range(11)}}
_PADDED = re.compile(r"\+?0*(-?\d+?)(?:[.,]0+)?")


def read_score(text: str, file: str, line: int) -> float | None:
    if text in _SCORES:
        return _SCORES[text]
    if (number := _PADDED.fullmatch(text.strip().replace("−", "-"))) and number[1] in _SCORES:
        return _SCORES[number[1]]
    raise InputError(
        f"the score is '{text.strip()[:40]}'. Write a whole number from 0 to 10, or -1 for unjudged.",
        file=file,
        line=line,
    )


def refuse(error: InputError) -> None:
    raise error


class Duplicates:
    """Finds what one file says twice and differently. It keeps hashes, as the texts may be too many."""

    def __init__(self, file: str, contradiction: Contradiction) -> None:
        self._file, self._contradiction = file, contradiction
        self.language_pair = ""  # of the scores and verdicts that are being read
        self._seen: dict[int, tuple[object, int]] = {}
        self._key = lru_cache(maxsize=64)(key_of_sentence)  # A source comes again with each target.

    def items(self, source: str, items: tuple[str, ...], line: int) -> None:
        if items:
            self._note("the list of items", (source,), items, line)

    def score(self, source: str, target: str, score: float | None, line: int) -> None:
        if score is not None:
            self._note("the score", (self.language_pair, source, target), int(score), line)

    def verdict(self, source: str, target: str, item: str, verdict: Verdict, line: int) -> None:
        self._note("the verdict", (self.language_pair, source, item, target), verdict, line)

    def _note(self, what: str, texts: tuple[str, ...], value: object, line: int) -> None:
        earlier, earlier_line = self._seen.setdefault(hash(tuple(map(self._key, texts))), (value, line))
        if earlier != value:
            message = f"{what} of '{texts[-1][:60]}' is {value} here, but {earlier} on line {earlier_line}."
            self._contradiction(InputError(message, file=self._file, line=line))
