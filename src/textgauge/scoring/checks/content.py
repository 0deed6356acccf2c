"""Stops a corpus whose lines are not the text to score, and counts a system's own failures.

Each check looks at a sample of every part, and reads the whole part only where the sample gives it cause.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress, pairwise
from operator import eq
from typing import NamedTuple

import numpy as np

from textgauge.core.corpus import Corpus, References, forceable, reference_column
from textgauge.core.errors import InputError, Warn, advice, listing, plural
from textgauge.core.metric import reads_references
from textgauge.formats.corpus.other_formats import HEAD_LINES, is_json, other_format
from textgauge.scoring.checks.line_marks import TOKENIZED, Mark, marked_lines, marks_in
from textgauge.scoring.checks.line_order import (
    RUN,
    Misfit,
    OrderCheck,
    doubtful_runs,
    misfit_with_sources,
    runs_in,
)
from textgauge.scoring.checks.script_check import ScriptCheck, contradicted_pair
from textgauge.scoring.part import Part
from textgauge.scoring.requests import Request

_SAMPLE, _CLOSE_SAMPLE = 24, 96  # lines of each part, and of the first of a file
_OVERLONG = 1.3  # times the length of the reference
# The share of a file's lines with a mark from which the file is refused. Fewer are the system's own failure.
_REFUSED_SHARE = 0.1
_EXAMPLES = 5
_MOST_REFERENCES = 16  # that are checked for each segment


def checked(
    parts: Iterable[Corpus],
    *,
    warn: Warn,
    language: str | None = None,
    requests: Sequence[Request] = (),
    force: bool = False,
    quick: bool = False,
    outputs_only: bool = False,
    warn_of_system: Callable[[str, str], None] | None = None,
) -> Iterator[Corpus]:
    """Yield the same parts, and raise InputError for what is not the text to score; with `force`, warn of it.

    The verdict comes before the last part is yielded, so a corpus of one part is refused before any work is
    done on it. `quick` looks less closely at the first part, where the time for reading files does not hide
    the cost. `outputs_only` is for references that were checked before. A warning about one system goes
    with its name to `warn_of_system`, if that is given.
    """
    check = _Check(language, requests, quick=quick, outputs_only=outputs_only)
    before = None
    for part, following in pairwise(chain(parts, [None])):
        assert part is not None
        try:
            check.add(before, part, is_last=following is None)
        except (TypeError, AttributeError, KeyError):
            Part.of(part)  # This names the value that is no text.
            raise
        faults, failures = check.verdict(is_last=following is None)
        if faults and not force:
            raise InputError(forceable(faults[0].message))
        if following is None:
            for name, message in (*faults, *failures):
                if warn_of_system and name in part.outputs:
                    warn_of_system(name, message)
                else:
                    warn(message)
        before = part
        yield part


def content_warnings(
    corpus: Corpus, *, language: str | None = None, requests: Sequence[Request] = ()
) -> list[str]:
    """Return as warnings what `checked` would stop for or warn of, for callers that must never stop."""
    warnings: list[str] = []
    list(
        checked([corpus], warn=warnings.append, language=language, requests=requests, force=True, quick=True)
    )
    return warnings


def reads_markup(requests: Sequence[Request]) -> bool:
    """Return whether any of the metrics is meant to be given XML."""
    return any(
        getattr(request.metric, "tokenize", None) == "xml" or request.metric.name in ("xater", "validation")
        for request in requests
    )


class _Note(NamedTuple):
    name: str  # of the system or file that it concerns
    message: str


@dataclass
class _Tally:
    """The segments of one file that have one fault."""

    unit: str
    message: str
    is_fault: bool  # or else a system's own failure, however often it comes
    count: int = 0
    examples: list[str] = field(default_factory=list)


class _Check:
    def __init__(
        self, language: str | None, requests: Sequence[Request], *, quick: bool, outputs_only: bool
    ) -> None:
        self._language, self._quick, self._outputs_only = language, quick, outputs_only
        self._reads_markup = reads_markup(requests)
        self._reads_references = not requests or any(reads_references(each.metric) for each in requests)
        self._reads_sources = any(each.metric.needs_sources for each in requests)
        # The language then has no tokenizer to choose.
        self._has_tokenizers = {getattr(each.metric, "tokenize", "auto") == "auto" for each in requests} == {
            False
        }
        self._segments = 0
        self._faults: list[_Note] = []
        self._tallies: dict[tuple[str, str], _Tally] = {}
        self._counted: dict[tuple[str, str], set[int]] = {}  # in this part, as a file may have two roles
        self._orders: dict[str, OrderCheck] = {}
        self._misfits: dict[str, _Note] = {}
        self._script: ScriptCheck | None = None

    def add(self, before: Corpus | None, part: Corpus, *, is_last: bool) -> None:
        if not (size := len(part)):
            return
        self._segments += size
        self._counted.clear()
        is_close = before is None and not self._quick
        # An odd step does not meet the same row of every group of 2, 4 or 10.
        step = size // (_CLOSE_SAMPLE if is_close else _SAMPLE) | 1
        step += 2 * (step % 5 == 0)
        if before is None:
            self._begin(part)
        if part.references is not None and not self._outputs_only:
            self._check_references(part, step)
        run_step = 256 if before else max(RUN, min(size // 64, 16) if is_close else min(size // 4, 64))
        runs = runs_in(size, run_step) if size >= 4 else None
        # Without references, the sources show how long an output should be.
        counterparts = part.references or part.sources
        expected = runs.lengths(counterparts) if runs and counterparts and part.outputs else None
        for system, outputs in part.outputs.items():
            self._count_marks(system, outputs[::step], partial(list, outputs), part)
            self._count_copies(system, part)
            if part.references is not None and "\t" in outputs[0] + outputs[-1]:
                self._count_shared_field(system, step, part)
            if runs is None or expected is None:
                self._count_repeating(system, range(0, size, step), part)
                continue
            lengths = runs.lengths(outputs)
            # A decoder that repeats itself goes on to its limit.
            excess = (lengths - _OVERLONG * expected).ravel()
            longest = runs.lines.ravel()[excess > 0][
                np.argsort(excess[excess > 0])[-16 if is_close else -3 :]
            ]
            self._count_repeating(system, longest.tolist(), part)
            if system in self._misfits:
                continue
            if part.references is None:
                misfit = misfit_with_sources(outputs, part)
            else:
                order = self._orders.setdefault(system, OrderCheck(system))
                starts = doubtful_runs(runs, lengths, expected)
                misfit = order.misfit(before, part, starts, step=run_step, is_last=is_last)
                if misfit is None and self._reads_sources:
                    misfit = misfit_with_sources(outputs, part)
            self._note_misfit(system, misfit, part)
        if runs and self._reads_references and not self._outputs_only:
            self._check_later_references(before, part, max(run_step, size // 8), is_last=is_last)

    def verdict(self, *, is_last: bool) -> tuple[list[_Note], list[_Note]]:
        """Return the faults and the failures. Before the end, only what is plain already is a fault."""
        faults, failures = [], []
        for (name, _), tally in self._tallies.items():
            places = f"{tally.unit}{'s' * (tally.count > 1)} {listing(tally.examples, total=tally.count)}"
            extent = f"{tally.count:,} of {plural(self._segments, 'segment')}"
            note = _Note(name, f"{name} in {extent} ({places}): {tally.message}")
            if tally.is_fault and tally.count >= (_REFUSED_SHARE if is_last else 0.5) * self._segments:
                faults.append(note)
            else:
                failures.append(note)
        if is_last and self._script and (contradiction := self._script.contradiction()):
            (failures if self._has_tokenizers else faults).append(_Note("", contradiction))
        # Markup and marks come first, as they also make lines fit badly.
        return [*self._faults, *faults, *self._misfits.values()], failures

    def _begin(self, part: Corpus) -> None:
        language = self._language or part.language_pair
        if language and part.references is not None:
            self._script = ScriptCheck(language, part.reference_name)
        if self._language and (contradiction := contradicted_pair(self._language, part.language_pair)):
            self._faults.append(_Note("", contradiction))
        # The readers have looked at files, but a caller may pass the lines of one.
        if part.unit == "segment" and part.ids is None and not self._reads_markup:
            heads = {name: texts[:HEAD_LINES] for name, texts in part.outputs.items()}
            if part.references is not None and not self._outputs_only:
                heads[part.reference_name] = reference_column(part.references[:HEAD_LINES])
            for name, head in heads.items():
                if kind := _file_format(head):
                    message = (
                        f"these are the lines of {kind}, whose markup would be scored. Pass only the texts."
                    )
                    self._faults.append(_Note(name, f"{name}: {message}"))

    def _check_references(self, part: Corpus, step: int) -> None:
        assert part.references is not None
        entries, name = part.references, part.reference_name
        sampled = entries[::step]
        firsts = reference_column(sampled)
        self._count_marks(name, firsts, partial(reference_column, entries), part)
        for rank in range(
            1, min(len(sampled[0]), _MOST_REFERENCES) if isinstance(sampled[0], list | tuple) else 0
        ):
            sample, whole = reference_column(sampled, rank), partial(reference_column, entries, rank)
            self._count_marks(f"{name} (reference {rank + 1})", sample, whole, part)
        if self._script:
            self._script.add(firsts, len(part))
        if not part.outputs:
            if name not in self._misfits and part.sources is not None:
                self._note_misfit(name, misfit_with_sources(reference_column(entries), part), part)
        elif self._reads_references and ("\t" in firsts[0] or not isinstance(sampled[0], str)):
            outputs = next(iter(part.outputs.values()))[::step]
            if message := _misshapen(sampled, firsts, outputs):
                self._count(name, "shape", range(len(part)), part, message)

    def _check_later_references(
        self, before: Corpus | None, part: Corpus, step: int, *, is_last: bool
    ) -> None:
        """Hold the order of every further reference against that of the first."""
        entries = part.references
        if not entries or not isinstance(entries[0], list | tuple) or len(entries[0]) < 2:
            return
        runs = runs_in(len(part), step)
        sampled = list(chain.from_iterable(map(entries.__getitem__, runs.slices)))
        # Groups of different sizes were not put together from columns, so no column of them can shift.
        if any(not isinstance(entry, list | tuple) or len(entry) != len(entries[0]) for entry in sampled):
            return
        expected = runs.lengths(entries)
        for rank in range(1, min(len(entries[0]), _MOST_REFERENCES)):
            name = f"{part.reference_name} (reference {rank + 1})"
            lengths = np.reshape(list(map(len, reference_column(sampled, rank))), expected.shape)
            if name in self._misfits or not (starts := doubtful_runs(runs, lengths, expected)):
                continue
            paired = replace(part, outputs={name: reference_column(entries, rank)})
            earlier = before and replace(
                before, outputs={name: reference_column(before.references or (), rank)}
            )
            misfit = OrderCheck(name).misfit(earlier, paired, starts, step=step, is_last=is_last)
            if misfit and not misfit.repeated:
                self._note_misfit(name, misfit, part)

    def _count_shared_field(self, system: str, step: int, part: Corpus) -> None:
        assert part.references is not None
        if _share_a_field(part.outputs[system][::step], reference_column(part.references[::step])):
            message = (
                "the output and the reference have the same field beside a tab, such as the source or an "
                "id, which would count as a match. Keep only the text, or write a table with a header."
            )
            self._count(system, "shared field", range(len(part)), part, message)

    def _count_marks(
        self, name: str, sample: Sequence[str], whole: Callable[[], Sequence[str]], part: Corpus
    ) -> None:
        if self._reads_markup:
            return
        for mark in marks_in(sample):
            if mark is TOKENIZED and (name not in part.outputs or _may_be_tokenized(part.references)):
                continue
            lines = marked_lines(mark, whole())
            if lines and not (self._segments < mark.least_if_shared and _is_on_both_sides(mark, part)):
                remedy = advice(mark.remedy_in_code or mark.remedy, page=mark.remedy)
                message = f"the text has {mark.what} ({next(iter(lines.values()))!r}). {remedy}"
                self._count(name, mark.what, list(lines), part, message)

    def _count_copies(self, system: str, part: Corpus) -> None:
        if part.sources is None:
            return
        outputs = part.outputs[system]
        copies = compress(range(len(outputs)), map(eq, outputs, part.sources))
        # A name, a number or an address often needs no change.
        copied = [at for at in copies if outputs[at].count(" ") > 2 and outputs[at] != _reference(part, at)]
        message = "the output is a copy of the source, and is scored as it stands."
        self._count(system, "copied", copied, part, message, is_fault=False)

    def _count_repeating(self, system: str, suspects: Sequence[int], part: Corpus) -> None:
        outputs = part.outputs[system]
        if not any(_repeated(outputs[index]) for index in suspects):
            return
        counterparts = reference_column(part.references or part.sources or [""] * len(part))
        repeating = [
            index
            for index, (output, counterpart) in enumerate(zip(outputs, counterparts, strict=True))
            if len(output) > _OVERLONG * len(counterpart)
            and (words := _repeated(output))
            and 3 * words not in counterpart
        ]
        message = "the output repeats itself over and over, and is scored as it stands."
        self._count(system, "repeating", repeating, part, message, is_fault=False)

    def _count(
        self,
        name: str,
        kind: str,
        indices: Sequence[int],
        part: Corpus,
        message: str,
        *,
        is_fault: bool = True,
    ) -> None:
        if not indices:
            return
        counted = self._counted.setdefault((name, kind), set())
        if indices := [index for index in indices if index not in counted]:
            counted.update(indices)
            tally = self._tallies.setdefault((name, kind), _Tally(part.unit, message, is_fault))
            tally.count += len(indices)
            tally.examples += map(part.segment_id, indices[: _EXAMPLES - len(tally.examples)])

    def _note_misfit(self, name: str, misfit: Misfit | None, part: Corpus) -> None:
        if misfit and misfit.repeated:
            message = (
                "the output is that of an earlier segment again. Check that no lines were written twice."
            )
            self._count(name, "written twice", misfit.repeated, part, message)
        elif misfit:
            self._misfits[name] = _Note(name, f"{name}, {misfit.place}: {misfit.message}")


def _reference(part: Corpus, index: int) -> str:
    return "" if part.references is None else reference_column([part.references[index]])[0]


def _is_on_both_sides(mark: Mark, part: Corpus) -> bool:
    columns = [*part.outputs.values(), *([reference_column(part.references)] if part.references else [])]
    return all(marked_lines(mark, column) for column in columns)


def _share_a_field(outputs: Sequence[str], references: Sequence[str]) -> bool:
    """Return whether the first or last field varies from line to line, but not from output to reference."""
    pairs = [pair for pair in zip(outputs, references, strict=True) if all(pair)]
    rows = [(output.split("\t"), reference.split("\t")) for output, reference in pairs]
    if all(output == reference for output, reference in pairs):
        return False
    for end in (0, -1):
        shared = [
            output[end]
            for output, reference in rows
            if len(reference) > 1 and output[end] == reference[end] and output[end].strip()
        ]
        if len(shared) >= 0.9 * len(rows) and 2 * len(set(shared)) > len(shared):
            return True
    return False


def _may_be_tokenized(references: Sequence[References] | None) -> bool:
    texts = reference_column(references[:HEAD_LINES] if references else [])
    return not texts or 2 * sum(bool(re.search(r" [.,](?: |$)| @-@ ", text)) for text in texts) >= len(texts)


def _file_format(head: Sequence[str]) -> str | None:
    # JSON may be what a model was asked for, unless it has a field that holds a text to score.
    if head[0].startswith(("{", "[")) and is_json(head):
        from textgauge.formats.corpus.fields import usual_role
        from textgauge.formats.corpus.options import Role

        fields = re.findall(r'"([^"]{1,40})"\s*:', " ".join(head[:5]))
        return "a JSON file" if {Role.OUTPUT, Role.REFERENCE} & set(map(usual_role, fields)) else None
    return other_format(head)


def _repeated(text: str) -> str:
    """Return what the text says at least five times running towards its end, if that is much of it."""
    start = 3 * len(text) // 4
    piece = text[start : start + 6]
    unit = text[text.rfind(piece, 0, start + 5) : start]
    if not unit or 5 * len(unit) > len(text) or not any(map(str.isalpha, unit)):
        return ""
    return unit if unit * max(5, 24 // len(unit), len(text) // 4 // len(unit)) in text else ""


def _misshapen(entries: Sequence[References], firsts: Sequence[str], outputs: Sequence[str]) -> str | None:
    """Return what is wrong if one reference is really several, or several are really one."""
    if all("\t" in text.strip() for text in firsts) and not any("\t" in text for text in outputs):
        if 1.5 * sum(map(len, outputs)) < sum(map(len, firsts)):
            return (
                "the line has several fields between tabs, which would count as one long reference. Give "
                "each reference a file of its own."
            )
    elif all(" " not in text for text in firsts):
        spelt = sum(
            isinstance(entry, list | tuple)
            and len(words := set(output.split())) > 3
            and 2 * len(words.intersection(map(str, entry))) > len(words)
            for entry, output in zip(entries, outputs, strict=True)
        )
        if 2 * spelt > len(outputs):
            return 'the references are the words of one reference. Join them, as with " ".join(tokens).'
    return None
