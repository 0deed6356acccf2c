"""System scores for thousands of files that repeat each other's lines. Each distinct line is scored once."""

import os
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from textgauge._native import add_rows
from textgauge._native_lines import LinePool
from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, Warn, WarningRecord, listing, plural
from textgauge.core.metric import Array
from textgauge.core.results import Results
from textgauge.core.statistics import checked_scores
from textgauge.scoring.scorer import Scorer
from textgauge.wmt.testset import TestSet, markup_of

# Bytes for known lines and their rows. Ten systems of 3,000 lines take 10 MB with BLEU, chrF and TER.
POOL_BUDGET = 96 << 20
# Files in one native call. An archive's members are held in memory meanwhile.
_FILES, _MEMBERS = 512, 32
_HYBRIDS_WARNED_OF = 2


class HybridScorer:
    """Sums the rows of a file natively if all its lines are known, and otherwise reads it as any other."""

    def __init__(self, test_set: TestSet, corpus: Corpus, scorer: Scorer, warn: Warn) -> None:
        self._test_set, self._corpus, self._scorer, self._warn = test_set, corpus, scorer, warn
        self._threads = scorer.metrics.threads
        self._pool: LinePool | None = None  # until the first rows show their width
        self._first: Results | None = None  # which show each metric's share of a row
        self._with_warnings: list[str] = []  # the hybrids

    def learn(self, systems: Mapping[str, Results]) -> None:
        """Take over the rows of the real systems."""
        for name, results in systems.items():
            texts = _encoded(self._corpus.outputs[name])
            pool, rows = self._rows(results)
            pool.add(np.arange(len(texts), dtype=np.int64), texts, rows)
            pool.add_system(texts)

    def score(self, names: Sequence[str], progress: Callable[[int], None]) -> dict[str, tuple[str, Array]]:
        """Return by each metric's label its signature, and the score of each of these hybrids."""
        step = _FILES if self._test_set.hybrids[names[0]][0].read_chunks is None else _MEMBERS
        all_totals = [] if self._pool else [self._read_and_sum(names[0])[np.newaxis]]
        for start in range(len(all_totals), len(names), step):
            batch = names[start : start + step]
            totals, are_known = self._sum_known(batch)
            for index in np.flatnonzero(~are_known).tolist():
                # The files before it may have brought the lines that it lacked.
                (total,), (is_known,) = self._sum_known([batch[index]])
                totals[index] = total if is_known else self._read_and_sum(batch[index])
                progress(start + index + 1)
            all_totals.append(totals)
            progress(start + len(batch))
        if others := self._with_warnings[_HYBRIDS_WARNED_OF:]:
            message = (
                f"there are warnings for {plural(len(others), 'more hybrid')} too "
                f"({listing(others, most=3)}). To see a file's own, give it to `textgauge score`."
            )
            self._warn(WarningRecord(message, "more-hybrids"))
        return self._scores(np.concatenate(all_totals))

    def _scores(self, totals: Array) -> dict[str, tuple[str, Array]]:
        assert self._first is not None
        scores, start = {}, 0
        for label, result in self._first.items():
            end = start + len(result.statistics.total)
            sums = np.ascontiguousarray(totals[:, start:end])
            scores[label] = result.signature, checked_scores(result.statistics.metric, sums, by_segment=False)
            start = end
        return scores

    def _sum_known(self, names: Sequence[str]) -> tuple[Array, NDArray[np.bool_]]:
        """Return each hybrid's sum of rows, and whether all its lines were known. If not, it is void."""
        assert self._pool is not None
        copies = [self._test_set.hybrids[name] for name in names]
        # The ordinary reader compares copies and parses markup, so those stand here as nothing.
        files = [first if not others and not markup_of(first) else None for first, *others in copies]
        if copies[0][0].read_chunks is None:
            paths = [os.fsencode(file.path) if file else b"" for file in files]
            return self._pool.sum_files(paths, self._threads)
        contents = [b"".join(file.read_chunks()) if file and file.read_chunks else b"" for file in files]
        return self._pool.sum_contents(contents, self._threads)

    def _read_and_sum(self, name: str) -> Array:
        """Return the sum of one hybrid's rows, and score the lines that are new."""
        warnings: list[WarningRecord] = []
        texts = self._test_set.read_hybrid(name, self._corpus, warnings.append)
        encoded = _encoded(texts)
        rows, known = self._pool.look_up(encoded) if self._pool else (None, np.zeros(len(texts), np.bool_))
        if (new := np.flatnonzero(~known).astype(np.int64)).size:
            indices = new.tolist()
            subject = f"new lines of {name}"
            results = self._scorer.score_outputs({subject: [texts[index] for index in indices]}, new)[subject]
            for warning in results.warnings:
                if warning.system != subject:
                    self._warn(warning)
                # What is said of these lines as a whole need not hold for the file.
                elif warning.segments:
                    warnings.append(warning)
            pool, new_rows = self._rows(results)
            pool.add(new, [encoded[index] for index in indices], new_rows)
            if rows is None:
                rows = new_rows
            else:
                rows[new] = new_rows
        if warnings:
            self._with_warnings.append(name)
            if len(self._with_warnings) <= _HYBRIDS_WARNED_OF:
                for warning in warnings:
                    self._warn(warning)
        assert rows is not None
        total = np.zeros(rows.shape[1])
        add_rows(total, rows)
        return total

    def _rows(self, results: Results) -> tuple[LinePool, Array]:
        """Return the pool, and the rows of all metrics side by side."""
        rows = np.ascontiguousarray(np.hstack([np.asarray(result.statistics) for result in results.values()]))
        if self._pool is None or self._first is None:
            self._pool, self._first = LinePool(len(self._corpus), rows.shape[1], POOL_BUDGET), results
        for label, result in results.items():
            if len(result.statistics.total) != len(self._first[label].statistics.total):
                raise InputError(f"{label} gave rows of different lengths. Give all the same.")
        return self._pool, rows


def _encoded(texts: Sequence[str]) -> list[bytes]:
    return [text.encode(errors="surrogatepass") for text in texts]
