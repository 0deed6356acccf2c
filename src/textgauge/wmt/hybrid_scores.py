"""System scores for thousands of files that repeat each other's lines. Each distinct line is scored once."""

import os
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from textgauge._native import add_rows
from textgauge._native_lines import LinePool
from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, listing, plural
from textgauge.core.metric import Array
from textgauge.core.results import Results
from textgauge.core.statistics import checked_scores
from textgauge.wmt.pair_scorer import PairScorer
from textgauge.wmt.testset import TestSet, markup_of

# Bytes for known lines and their rows. Ten systems of 3,000 lines take 10 MB with BLEU, chrF and TER.
POOL_BUDGET = 96 << 20
# Files in one native call. An archive's members are held in memory meanwhile.
_FILES, _MEMBERS = 512, 32
_HYBRIDS_WARNED_OF = 2


class HybridScorer:
    """Sums the rows of a file natively if all its lines are known, and otherwise reads it as any other."""

    def __init__(self, test_set: TestSet, corpus: Corpus, scorer: PairScorer, threads: int) -> None:
        self._test_set, self._corpus, self._scorer, self._threads = test_set, corpus, scorer, threads
        self._pool: LinePool | None = None  # until the first rows show their width
        self._first: Results | None = None
        self._warned_of: dict[str, None] = {}
        self.warnings: list[str] = []

    def learn(self, systems: Mapping[str, Results]) -> None:
        """Take over the rows of the real systems."""
        for name, results in systems.items():
            texts = _encoded(self._corpus.outputs[name])
            pool, rows = self._rows(results)
            pool.add(np.arange(len(texts), dtype=np.int64), texts, rows)
            pool.add_system(texts)

    def score(self, names: Sequence[str], progress: Callable[[int], None]) -> list[tuple[str, Array]]:
        """For each metric, its signature and the score of each of these hybrids."""
        step = _FILES if self._test_set.hybrids[names[0]][0].read_chunks is None else _MEMBERS
        parts = [] if self._pool else [self._read_and_sum(names[0])[np.newaxis]]
        for start in range(len(parts), len(names), step):
            some = names[start : start + step]
            totals, found = self._sum_known(some)
            for index in np.flatnonzero(~found).tolist():
                # The files before it may have brought the lines that it lacked.
                (total,), (is_known,) = self._sum_known([some[index]])
                totals[index] = total if is_known else self._read_and_sum(some[index])
                progress(start + index + 1)
            parts.append(totals)
            progress(start + len(some))
        if others := list(self._warned_of)[_HYBRIDS_WARNED_OF:]:
            self.warnings.append(
                f"there are warnings for {plural(len(others), 'more hybrid')} too "
                f"({listing(others, most=3)}). To see a file's own, give it to `textgauge score`."
            )
        return self._scores(np.concatenate(parts))

    def _scores(self, totals: Array) -> list[tuple[str, Array]]:
        assert self._first is not None
        results = list(self._first.values())
        bounds = pairwise(accumulate((len(result.statistics.total) for result in results), initial=0))
        scores = []
        for result, (start, end) in zip(results, bounds, strict=True):
            sums = np.ascontiguousarray(totals[:, start:end])
            scores.append(
                (result.signature, checked_scores(result.statistics.metric, sums, by_segment=False))
            )
        return scores

    def _sum_known(self, names: Sequence[str]) -> tuple[Array, NDArray[np.bool_]]:
        assert self._pool is not None
        copies = [self._test_set.hybrids[name] for name in names]
        # The ordinary reader compares copies and parses markup, so those stand here as nothing.
        files = [own[0] if len(own) == 1 and not markup_of(own[0]) else None for own in copies]
        if copies[0][0].read_chunks is None:
            return self._pool.sum_files([os.fsencode(f.path) if f else b"" for f in files], self._threads)
        contents = [b"".join(file.read_chunks()) if file and file.read_chunks else b"" for file in files]
        return self._pool.sum_contents(contents, self._threads)

    def _read_and_sum(self, name: str) -> Array:
        warnings: list[str] = []
        texts = self._test_set.read_hybrid(name, self._corpus, warnings.append)
        encoded = _encoded(texts)
        rows, known = self._pool.look_up(encoded) if self._pool else (None, np.zeros(len(texts), np.bool_))
        if (new := np.flatnonzero(~known).astype(np.int64)).size:
            indices = new.tolist()
            subject = f"new lines of {name}"
            results = self._scorer.score_some(subject, [texts[index] for index in indices], new)
            for warning in results.warnings:
                if not warning.startswith(subject):
                    self.warnings.append(warning)
                # What is said of these lines as a whole need not hold for the file.
                elif f" of {plural(len(new), 'segment')} (" in warning:
                    warnings.append(warning)
            pool, new_rows = self._rows(results)
            pool.add(new, [encoded[index] for index in indices], new_rows)
            if rows is None:
                rows = new_rows
            else:
                rows[new] = new_rows
        if warnings:
            self._warned_of[name] = None
            if len(self._warned_of) <= _HYBRIDS_WARNED_OF:
                self.warnings += warnings
        assert rows is not None
        total = np.zeros(rows.shape[1])
        add_rows(total, rows)
        return total

    def _rows(self, results: Results) -> tuple[LinePool, Array]:
        """The rows of all metrics side by side, and the pool for them."""
        rows = np.ascontiguousarray(np.hstack([np.asarray(result.statistics) for result in results.values()]))
        if self._pool is None or self._first is None:
            self._pool, self._first = LinePool(len(self._corpus), rows.shape[1], POOL_BUDGET), results
        for label, result in results.items():
            if len(result.statistics.total) != len(self._first[label].statistics.total):
                raise InputError(f"{label} gave rows of different lengths. Give all the same.")
        return self._pool, rows


def _encoded(texts: Sequence[str]) -> list[bytes]:
    return [text.encode(errors="surrogatepass") for text in texts]
