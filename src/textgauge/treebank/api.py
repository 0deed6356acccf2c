"""Token F1 of files, token F1 sentence by sentence, and the subsequence behind both."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Literal, TypeVar, get_args

from textgauge._native_treebank import Tally, common
from textgauge.core.arguments import File
from textgauge.core.errors import InputError, Warn, choices, emit, listing, plural
from textgauge.core.normalization import Normalization, normalized
from textgauge.formats.conllu import Sentence, parse_attributes, read_sentences
from textgauge.io.text import STDIN, TextFile
from textgauge.tokenizers.focus import focus_test
from textgauge.treebank.pairing import Pair, Treebank, by_position, by_zone
from textgauge.treebank.result import Counts, F1Result

IfEmptyTree = Literal["process", "skip", "skip_warn", "fail", "delete"]
Token = TypeVar("Token", bound=Hashable)


def longest_common_subsequence(predicted: Iterable[Token], *, gold: Iterable[Token]) -> list[Token]:
    """The gold tokens that both have in the same order. Of several longest, it is the one Udapi finds."""
    numbers: dict[Token, int] = {}
    theirs = [numbers.setdefault(token, len(numbers) + 1) for token in gold]
    tokens = list(numbers)
    return [tokens[number - 1] for number in common([numbers.get(token, 0) for token in predicted], theirs)]


def score_treebank(
    predicted: File,
    *,
    gold: File | None = None,
    gold_zone: str | None = None,
    zones: str | Sequence[str] = "all",
    attributes: str | Sequence[str] = "form",
    focus: str | None = None,
    details: int | None = 4,
    if_empty_tree: IfEmptyTree = "process",
    normalize: Normalization = "clean",
    force: bool = False,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> F1Result:
    """Compare a CoNLL-U file with the file `gold`, or its zones with its `gold_zone`."""
    normal_form = _NormalForm(normalize)
    tally, spelling, most = normal_form.tally(focus), parse_attributes(attributes), _most(details)
    if if_empty_tree not in get_args(IfEmptyTree):
        remedy = choices(str(if_empty_tree), get_args(IfEmptyTree))
        raise InputError(f"if_empty_tree cannot be '{if_empty_tree}'. {remedy}")
    names = [name.strip() for name in (zones.split(",") if isinstance(zones, str) else zones)]
    chosen = None if names == ["all"] else names
    messages: list[str] = []
    with ExitStack() as files:

        def read(path: File) -> Treebank:
            text = files.enter_context(TextFile(os.fspath(path), encoding=encoding, warn=messages.append))
            text.is_normalized_later = normalize == "clean"
            sentences = read_sentences(
                text, file=text.name, attributes=spelling, tally=tally, warn=messages.append
            )
            return Treebank(text.name, sentences)

        if predicted == gold == STDIN:
            raise InputError("standard input can be read only once. Name a file for one side.")
        ours = read(predicted)
        # A file with zones may be named for both sides.
        if gold is None or (gold_zone is not None and os.fspath(gold) == os.fspath(predicted) and not chosen):
            pairs = _in_one_file(ours, gold_zone, chosen)
        else:
            pairs = _in_two_files(ours, read(gold), gold_zone, chosen, force, messages.append)
        if if_empty_tree != "process":
            pairs = _with_words(pairs, if_empty_tree, ours, messages.append)
        compared: dict[str, int] = {}
        for done, (zone, one, other) in enumerate(pairs, 1):
            tally.add(one[2], other[2])
            compared[zone] = compared.get(zone, 0) + 1
            if progress and not done % 1024:
                progress(done)
    if not compared:
        raise InputError(
            "there is no sentence to score, so nothing was compared. Check the file, and any zones or "
            "--if-empty-tree.",
            file=ours.file,
        )
    if len(compared) > 1:
        messages.append(
            f"the zones {listing(list(compared))} were pooled, and the gold counted once for each. To score "
            "one, name it with --zones."
        )
    if focus and not any(tally.totals()):
        messages.append(
            f"the focus '{focus}' matches no token, so the scores are 0. It must match a whole token, whose "
            "attributes are joined by _."
        )
    messages += normal_form.remarks()
    emit(messages)
    return F1Result(
        *tally.totals(),
        tokens=_commonest(tally, most),
        details=details,
        sentences=max(compared.values()),
        zone=next(iter(compared)),
        gold_zone="gold" if gold_zone is None else gold_zone,
        warnings=tuple(messages),
    )


def _in_one_file(treebank: Treebank, gold_zone: str | None, zones: list[str] | None) -> Iterator[Pair]:
    if gold_zone is None:
        raise InputError("there is no gold. Name its file with --gold, or its zone with --gold-zone.")
    if zones is not None and not (zones := [zone for zone in zones if zone != gold_zone]):
        raise InputError(
            "--zones names no zone but the gold one, so nothing would be compared. Name another."
        )
    return by_zone(treebank, gold_zone=gold_zone, zones=zones)


def _in_two_files(
    predicted: Treebank,
    gold: Treebank,
    gold_zone: str | None,
    zones: list[str] | None,
    force: bool,
    warn: Warn,
) -> Iterator[Pair]:
    if zones is not None and len(zones) != 1:
        raise InputError(
            "two files are paired by position, so --zones can name only one. Score each in turn."
        )
    return by_position(
        predicted.only(zones[0]) if zones else predicted,
        gold if gold_zone is None else gold.only(gold_zone),
        zone=zones[0] if zones else "pred",
        force=force,
        warn=warn,
    )


def _with_words(pairs: Iterator[Pair], rule: IfEmptyTree, treebank: Treebank, warn: Warn) -> Iterator[Pair]:
    skipped = []
    for pair in pairs:
        _, line, words, _ = pair[1]
        if words:
            yield pair
        elif rule == "fail":
            message = "the predicted sentence has no words. To score it, leave out --if-empty-tree fail."
            raise InputError(message, file=treebank.file, line=line)
        else:
            skipped.append(line)
    if skipped and rule == "skip_warn":
        count = plural(len(skipped), "predicted sentence")
        warn(f"{treebank.file}, line {listing(skipped)}: skipped {count} without words, and the gold too.")


class TokenF1:
    """Adds up sentences, each a list of tokens or a string of CoNLL-U. `attributes` applies to the latter."""

    def __init__(
        self,
        *,
        attributes: str | Sequence[str] = "form",
        focus: str | None = None,
        normalize: Normalization = "clean",
    ) -> None:
        self._attributes = parse_attributes(attributes)
        self._normal_form = _NormalForm(normalize)
        self._tally = self._normal_form.tally(focus)
        self._sentences = 0
        self._warnings: list[str] = []

    def add(self, predicted: str | Iterable[str], *, gold: str | Iterable[str]) -> Counts:
        """Returns this call's own counts. CoNLL-U may hold several sentences. An error adds nothing."""
        messages: list[str] = []
        ours, theirs = self._read(predicted, "predicted", messages), self._read(gold, "gold", messages)
        pairs = list(by_position(ours, theirs, zone="", force=True, warn=messages.append))
        emit(messages)
        self._warnings += messages
        self._sentences += len(pairs)
        added = [self._tally.add(one[2], other[2]) for _, one, other in pairs]
        return Counts(*map(sum, zip(*added, strict=True)))

    def result(self, *, details: int | None = 4) -> F1Result:
        """The scores so far, with the `details` commonest tokens, or all for None."""
        if not self._sentences:
            raise InputError("nothing was compared. Add a sentence first.")
        return F1Result(
            *self._tally.totals(),
            tokens=_commonest(self._tally, _most(details)),
            details=details,
            sentences=self._sentences,
            warnings=tuple(dict.fromkeys([*self._warnings, *self._normal_form.remarks()])),
        )

    def _read(self, given: str | Iterable[str], side: str, messages: list[str]) -> Treebank:
        sentences: list[Sentence]
        try:
            if isinstance(given, str):
                text = given.removeprefix("\ufeff")
                read = read_sentences(
                    text, file=side, attributes=self._attributes, tally=self._tally, warn=messages.append
                )
                sentences = list(read) if "\t" in given else []
            else:
                sentences = [("", 1, self._tally.encode(list(given)), 0)]
        except TypeError:
            raise InputError(f"{side} must be a list of strings, or CoNLL-U, not {given!r:.60}.") from None
        except UnicodeEncodeError:
            raise InputError(f"{side} holds a lone surrogate. Decode it with the right encoding.") from None
        if not sentences:
            raise InputError(
                f"{side} is a string, but no CoNLL-U sentence. For plain text, pass text.split()."
            )
        return Treebank(side, iter(sentences))


class _NormalForm:
    """Gives a tally the form in which each distinct token is compared, and counts those that change."""

    def __init__(self, normalize: Normalization) -> None:
        if normalize not in (forms := get_args(Normalization)):
            raise InputError(f"normalize cannot be '{normalize}'. {choices(str(normalize), forms)}")
        self._normalize = normalize
        self._changed = 0

    def tally(self, focus: str | None) -> Tally:
        pattern = focus and normalized(focus, "nfc" if self._normalize == "clean" else self._normalize)
        return Tally(focus_test(pattern), self._of_token)

    def _of_token(self, token: str) -> str:
        # A treebank may have a word separator or a soft hyphen as a word of its own.
        form = normalized(token, self._normalize) or token
        self._changed += form != token
        return form

    def remarks(self) -> list[str]:
        if not self._changed or self._normalize != "clean":
            return []
        tokens = plural(self._changed, "distinct token")
        return [
            f"Unicode forms or invisible characters were normalized in {tokens}. --normalize none "
            "(normalize=none) compares them as they stand, and gives Udapi's numbers."
        ]


def _most(details: int | None) -> int:
    if details is not None and (not isinstance(details, int) or details < 0):
        raise InputError(f"details must be a number of rows, 0 or more, not {details!r}.")
    return sys.maxsize if details is None else min(details, sys.maxsize)


def _commonest(tally: Tally, most: int) -> dict[str, Counts]:
    return {
        token: Counts(predicted, gold, correct) for token, predicted, gold, correct in tally.commonest(most)
    }
