"""Find what an organiser of the metrics task would reject in score files."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from textgauge.core.arguments import File, paths_of
from textgauge.core.errors import InputError, Warn, WarningRecord, emit, listing, plural
from textgauge.io.compression import SIGNATURE_LENGTH, compression_of, peek
from textgauge.io.text import BOMS, DecodingError, TextFile, unpacked_chunks
from textgauge.wmt.package import TestSet, open_package
from textgauge.wmt.submission import LEVEL_NAMES, TRACKS, Level, track_choices

_COLUMNS: dict[Level, tuple[str, ...]] = {
    "sys": ("metric", "language pair", "test set", "system", "score"),
    "seg": ("metric", "language pair", "test set", "system", "segment number", "score"),
}
_FILE_NAME = re.compile(r"(.+)\.(sys|seg)\.score\.gz")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_SEGMENT = re.compile(r"[1-9][0-9]{0,17}")


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One kind of fault in one file. The line and the cause are those of its first occurrence."""

    file: str
    line: int | None
    cause: str
    remedy: str
    count: int = 1


class _ExpectedRows(NamedTuple):
    systems: frozenset[str]
    hybrids: frozenset[str]
    segments: int


# By language pair and test set. A test set is read only if a row names it.
_Package = Mapping[tuple[str, str], Callable[[], _ExpectedRows]]


def check_submission(
    files: File | Iterable[File], *, package: File | None = None, encoding: str | None = None
) -> list[Problem]:
    """Check score files against the format of the WMT metrics task, as an organiser would.

    Args:
        files: One or more files named METRIC.sys.score.gz or METRIC.seg.score.gz.
        package: The task's package, as a folder or a tar archive. With it, the files must have every system
            and segment of the test sets that they name, and no other.
        encoding: The encoding of the package's files. Scores must be UTF-8.

    Returns:
        One problem for each kind of fault in each file, with its `file`, `line`, `cause`, `remedy` and
        `count`. An empty list means that nothing would be rejected.
    """
    paths = paths_of(files)
    if not paths:
        raise InputError("there is no file to check. Name one, such as bleu.sys.score.gz.")
    for path in paths:
        if not os.path.isfile(path):
            cause = "this is a folder" if os.path.isdir(path) else "no such file"
            raise InputError(f"{cause}. Name the .score.gz files.", file=path)
    warnings: list[WarningRecord] = []
    if package is None:
        if encoding is not None:
            raise InputError("--encoding is for the files of --package; scores are UTF-8. Leave it out.")
        problems = [problem for path in paths for problem in _FileChecker(path, None).run(warnings.append)]
    else:
        with open_package(package, warn=warnings.append, encoding=encoding) as test_sets:
            known = {
                (test_set.language_pair, test_set.name): cache(partial(_expected, test_set))
                for test_set in test_sets
            }
            problems = [
                problem for path in paths for problem in _FileChecker(path, known).run(warnings.append)
            ]
    emit(dict.fromkeys(warnings))
    return problems


def _expected(test_set: TestSet) -> _ExpectedRows:
    corpus = test_set.read()
    return _ExpectedRows(frozenset(corpus.outputs), frozenset(test_set.hybrids), len(corpus))


class _FileChecker:
    """Collects the problems of one file, row by row."""

    def __init__(self, path: str, package: _Package | None) -> None:
        self._path, self._package = path, package
        self._problems: dict[object, Problem] = {}
        self._metric: str | None = None
        # By language pair and test set as written: what the package has, if that is known.
        self._groups: dict[tuple[str, str], _ExpectedRows | None] = {}
        # For each of those and each system: the line of each segment, with 0 for the system itself.
        self._seen: dict[tuple[str, str, str], dict[int, int]] = {}

    def run(self, warn: Warn) -> list[Problem]:
        named = _FILE_NAME.fullmatch(os.path.basename(self._path))
        level: Level | None = None
        if named:
            level = "sys" if named[2] == "sys" else "seg"
        else:
            remedy = "Name it METRIC.sys.score.gz or METRIC.seg.score.gz."
            self._note("name", None, "the file is not named as the task asks.", remedy)
        number = 0
        try:
            for number, line in enumerate(self._lines(warn), 1):
                level = level or ("seg" if len(line.split()) == len(_COLUMNS["seg"]) else "sys")
                self._check_row(line, number, level)
        except InputError as error:
            # The reader would suggest naming another encoding, which the task does not allow.
            cause = "the text is not valid UTF-8." if isinstance(error, DecodingError) else error.message
            self._note("unreadable", error.line, cause, "Write the scores again, as UTF-8 text in gzip.")
            return list(self._problems.values())
        if not number or level is None:
            self._note("empty", None, "there are no scores.", "Leave the file out, or write it again.")
        else:
            self._check_completeness(level)
        if named and self._metric not in (None, named[1]) and not self._problems:
            message = (
                f"{self._path}: its metric is '{self._metric}'. The task expects that name for the file."
            )
            warn(WarningRecord(message, "file-name"))
        return list(self._problems.values())

    def _note(self, kind: object, line: int | None, cause: str, remedy: str, count: int = 1) -> None:
        if first := self._problems.get(kind):
            self._problems[kind] = replace(first, count=first.count + count)
        else:
            self._problems[kind] = Problem(
                file=self._path, line=line, cause=cause, remedy=remedy, count=count
            )

    def _lines(self, warn: Warn) -> Iterator[str]:
        """Yield the lines, and note what the text reader forgives but an organiser does not."""
        with TextFile(self._path, warn=warn) as file:
            file.head()
            with open(self._path, "rb") as raw:
                kind = compression_of(raw.read(SIGNATURE_LENGTH))
            head, _ = peek(unpacked_chunks(self._path), 3)
            if kind != "gzip":
                cause = f"the file is compressed with {kind}." if kind else "the file is not compressed."
                self._note("gzip", None, cause, "Compress the text with gzip.")
            if head.startswith(BOMS):
                self._note("mark", 1, "the text starts with a byte-order mark.", "Save it as plain UTF-8.")
            yield from file.lines()

    def _check_row(self, line: str, number: int, level: Level) -> None:
        fields, columns = line.split("\t"), _COLUMNS[level]
        if not line.strip():
            self._note("blank", number, "the line is blank.", "Remove it.")
            return
        if len(fields) != len(columns):
            if len(fields := line.split()) != len(columns):
                width = plural(line.count("\t") + 1, "tab-separated column")
                cause = f"the line has {width}, not {len(columns)}."
                remedy = f"A file of {LEVEL_NAMES[level]} scores has: {', '.join(columns)}."
                self._note("columns", number, cause, remedy)
                return
            self._note(
                "tabs", number, "the columns are not separated by single tabs.", "Put one between each two."
            )
        metric, pair, test_set, system, score = *fields[:4], fields[-1]
        if not (_NUMBER.fullmatch(score) and math.isfinite(float(score))):
            if number == 1 and "score" in score.lower():
                self._note("header", number, "this is a header.", "Remove it: the file has only scores.")
                return
            remedy = "Write a finite number with a decimal point, such as -0.25."
            self._note("score", number, f"the score {score!r:.40} is not a number.", remedy)
        if metric != self._metric:
            self._check_metric(metric, number)
        if (lines := self._seen.get((pair, test_set, system))) is None:
            lines = self._seen[pair, test_set, system] = {}
            self._check_system(pair, test_set, system, number, level)
        segment = 0 if level == "sys" else self._segment(fields[4], self._groups[pair, test_set], number)
        if segment is not None and (first := lines.setdefault(segment, number)) != number:
            subject = f"{system}, segment {segment}" if segment else system
            self._note(
                "repeat",
                number,
                f"{subject} ({test_set} {pair}) has a score on line {first} too.",
                "Keep one.",
            )

    def _check_metric(self, metric: str, number: int) -> None:
        if metric.split() != [metric]:
            cause = f"the metric's name {metric!r:.60} is empty or has white space."
            self._note("metric name", number, cause, "Write one word.")
        elif self._metric is None:
            self._metric = metric
        else:
            cause = f"the metric is {metric!r:.60} here, but {self._metric!r:.60} before."
            self._note("metrics", number, cause, "Give each metric files of its own.")

    def _check_system(self, pair: str, test_set: str, system: str, number: int, level: Level) -> None:
        if (pair, test_set) not in self._groups:
            self._groups[pair, test_set] = self._check_group(pair, test_set, number, level)
        expected = self._groups[pair, test_set]
        if not system or system != system.strip():
            cause = f"the system {system!r:.60} is empty or has white space around it."
            self._note("system name", number, cause, "Write its name alone.")
        elif expected is None or system in expected.systems:
            return
        elif system not in expected.hybrids:
            remedy = "Use the middle of its file's name, as in KIT.4482 for newstest2016.KIT.4482.de-en."
            self._note("system", number, f"{test_set} {pair} has no system {system!r:.60}.", remedy)
        elif level == "seg":
            self._note("hybrid", number, f"{system} is a hybrid.", "Score hybrids at the system level only.")

    def _check_group(self, pair: str, written: str, number: int, level: Level) -> _ExpectedRows | None:
        track, plus, test_set = written.rpartition("+")
        if test_set in TRACKS or test_set.split() != [test_set]:
            remedy = "Write its name, after the track if any: newstest2016 or RRsysNews+newstest2016."
            self._note("test set name", number, f"{written!r:.60} is not a test set.", remedy)
            return None
        if plus and track not in TRACKS:
            self._note("track", number, f"there is no track {track!r:.60}.", track_choices(track))
        elif plus and (TRACKS[track].level != level or not TRACKS[track].takes(test_set)):
            fitting = [
                name for name, other in TRACKS.items() if other.level == level and other.takes(test_set)
            ]
            cause = (
                f"{track} is for {TRACKS[track]}, but these are {LEVEL_NAMES[level]} scores on {test_set}."
            )
            self._note("wrong track", number, cause, f"Use {' or '.join([*fitting, 'no track'])}.")
        if self._package is not None and (pair, test_set) in self._package:
            return self._package[pair, test_set]()
        if not re.fullmatch(r"([a-z]{2})-(?!\1)[a-z]{2}", pair):
            remedy = "Write the two-letter codes of the source and the target, as in de-en."
            self._note("pair", number, f"{pair!r:.40} is not a language pair.", remedy)
        elif self._package is not None:
            present = listing([f"{name} {languages}" for languages, name in self._package])
            remedy = f"Correct the names, or check against a package that has it. This one has {present}."
            self._note("test set", number, f"the package has no {test_set} {pair}.", remedy)
        return None

    def _segment(self, text: str, expected: _ExpectedRows | None, number: int) -> int | None:
        if not _SEGMENT.fullmatch(text):
            self._note(
                "segment", number, f"{text!r:.40} is not a segment number.", "Write the line number, from 1."
            )
            return None
        if expected is not None and int(text) > expected.segments:
            cause = f"there is no segment {text}: the test set has {expected.segments:,}."
            self._note("beyond", number, cause, "Number each system's lines from 1.")
            return None
        return int(text)

    def _check_completeness(self, level: Level) -> None:
        for (pair, test_set), expected in self._groups.items():
            if expected is None:
                continue
            where, remedy = f"{test_set} {pair}", "Score them too, or leave out the whole language pair."
            wanted = [*sorted(expected.systems), *(sorted(expected.hybrids) if level == "sys" else ())]
            if absent := [system for system in wanted if (pair, test_set, system) not in self._seen]:
                cause = f"{where} lacks {plural(len(absent), 'system')}: {listing(absent)}."
                self._note(("systems", where), None, cause, remedy, len(absent))
            for system in wanted if level == "seg" else ():
                lines = self._seen.get((pair, test_set, system))
                if lines is not None and len(lines) < expected.segments:
                    gaps = [segment for segment in range(1, expected.segments + 1) if segment not in lines]
                    cause = f"{system} ({where}) lacks {plural(len(gaps), 'segment')}: {listing(gaps)}."
                    self._note(("segments", where), None, cause, remedy, len(gaps))
