"""Warnings for the input on which sacreBLEU's number, which we give too, is known to mislead."""

import logging
import sys
import unicodedata
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

from textgauge._native import Texts
from textgauge.core.errors import InputWarning, listing, plural

# What sacreBLEU itself reports goes here, where its users' settings expect it.
logger = logging.getLogger("sacrebleu")

# The bits of `count_segment`.
BLANK, MARKED, UNCUT, DECOMPOSED = 1, 2, 4, 8

_MESSAGES = {
    BLANK: (
        "a blank reference counts as one of no words, which can lift BLEU and changes TER. "
        "Put None where a reference is missing, and check that the texts are aligned."
    ),
    MARKED: (
        "a byte-order mark counts as part of the first word, which then does not match. "
        "Read the file with the encoding utf-8-sig."
    ),
    UNCUT: (
        "the text is written without spaces, so whole phrases count as words. For BLEU, set tokenize (-tok) "
        "to zh, ja-mecab or char; for TER, set both normalized and asian_support."
    ),
    DECOMPOSED: (
        "the text is not in Unicode's composed form (NFC), so letters that look the same may not match. "
        "Normalize outputs and references alike."
    ),
}
_LONG_WORD = 8  # characters, on average
_TOKENIZED_LINES = 100


_system = ContextVar("system", default="")


@contextmanager
def about(system: str) -> Iterator[None]:
    """Among several systems, each warning begins with the name of its own."""
    token = _system.set(f"{system}: ")
    try:
        yield
    finally:
        _system.reset(token)


def warn(message: str) -> None:
    """Warn at the line that called into this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        level, frame = level + 1, frame.f_back
    warnings.warn(_system.get() + message, InputWarning, stacklevel=level)


def warn_of(what: str, segments: Iterable[int], total: int, message: str) -> None:
    if numbers := sorted({segment + 1 for segment in segments}):
        place = f"line{'s' * (len(numbers) > 1)} {listing(numbers)}"
        warn(f"{what} in {len(numbers):,} of {plural(total, 'segment')} ({place}): {message}")


def _is_uncut(text: str) -> bool:
    """For a text in a script without spaces: whether nobody has put any between its words."""
    words = len(text.split())
    return len(text) > (_LONG_WORD * words if words > 1 else _LONG_WORD // 2)


def _is_decomposed(text: str) -> bool:
    return not unicodedata.is_normalized("NFC", text)


def check_segment(texts: Sequence[str], doubts: int, needs_spaces: bool) -> None:
    """The messages name no text, so that Python shows each once for a whole loop."""
    if doubts & UNCUT and not (needs_spaces and any(map(_is_uncut, texts))):
        doubts ^= UNCUT
    if doubts & DECOMPOSED and not any(map(_is_decomposed, texts)):
        doubts ^= DECOMPOSED
    if doubts:
        for doubt, message in _MESSAGES.items():
            if doubts & doubt:
                warn(message)


def _texts(texts: list[str], what: str, offsets: Sequence[int]) -> Texts:
    """`offsets` are where each segment's texts begin."""
    try:
        return Texts(texts)
    except TypeError:
        index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
    remedy = "Give each text as one string"
    if isinstance(texts[index], list | tuple):
        remedy += ", not as tokens, and the references as [reference][segment]"
    raise TypeError(f"segment {bisect_right(offsets, index)}: {what} is {texts[index]!r:.60}. {remedy}.")


def check_outputs(outputs: list[str], *, expects_plain_text: bool) -> None:
    survey, total = _texts(outputs, "the output", range(len(outputs))).survey(), len(outputs)
    warn_of("outputs", survey.blank, total, "the output is empty, and is scored as it stands.")
    warn_of("outputs", survey.marked, total, _MESSAGES[MARKED])
    decomposed = (index for index in survey.may_compose if _is_decomposed(outputs[index]))
    warn_of("outputs", decomposed, total, _MESSAGES[DECOMPOSED])
    if expects_plain_text and len(survey.tokenized) >= _TOKENIZED_LINES:
        logger.warning(
            f"{_system.get()}{len(survey.tokenized):,} outputs end in ' .', so they seem to be tokenized, "
            "which makes BLEU incomparable. Detokenize them, or set force."
        )


def check_content(outputs: list[str], references: list[str], offsets: Sequence[int]) -> None:
    """Warn of what stops textgauge's own commands, such as ids in the lines or shifted lines."""
    from textgauge.core.corpus import Corpus
    from textgauge.scoring.checks.content import content_warnings

    if len(references) != len(offsets) - 1:
        references = [references[start] for start in offsets[:-1]]
    for message in content_warnings(
        Corpus(outputs={"outputs": outputs}, references=references[: len(outputs)])
    ):
        warn(message)


def check_references(texts: list[str], offsets: Sequence[int], *, needs_spaces: bool) -> None:
    survey = _texts(texts, "a reference", offsets).survey()
    uncut = [index for index in survey.unspaced if _is_uncut(texts[index])] if needs_spaces else []
    found = {
        BLANK: survey.blank,
        MARKED: survey.marked,
        UNCUT: uncut if 10 * len(uncut) >= len(texts) else [],
        DECOMPOSED: [index for index in survey.may_compose if _is_decomposed(texts[index])],
    }
    for doubt, indices in found.items():
        segments = (bisect_right(offsets, index) - 1 for index in indices)
        warn_of("references", segments, len(offsets) - 1, _MESSAGES[doubt])


def check_streams(streams: Sequence[Sequence[object]]) -> None:
    if any(isinstance(stream, str) for stream in streams):
        warn(
            "the references are strings where lists belong, so each character is taken for a segment. "
            "They go [reference][segment]: write [references]."
        )
    elif len(sizes := sorted(set(map(len, streams)))) > 1:
        warn(
            f"the lists of references have from {sizes[0]:,} to {sizes[-1]:,} segments, and all are cut to "
            "the shortest. They go [reference][segment], with None where one is missing."
        )


def check_counts(outputs: int, segments: int, streams: int | None) -> None:
    if outputs == segments:
        return
    remedy = (
        "The references seem to be [segment][reference], but go [reference][segment]: "
        "write list(zip(*references))."
        if streams == outputs > 1
        else "Check that the texts are aligned."
    )
    warn(
        f"got {plural(outputs, 'output')} and references for {plural(segments, 'segment')}, so the score "
        f"is of the first {min(outputs, segments):,} only. {remedy}"
    )
