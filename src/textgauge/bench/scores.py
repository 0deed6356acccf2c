"""Scores a data set's examples, with the first reference and with all, each in its own language."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textgauge.bench.dataset import Dataset, Example
from textgauge.bench.lineup import Entrant
from textgauge.bench.processed import MetricScores
from textgauge.core.corpus import Corpus
from textgauge.core.errors import listing, plural
from textgauge.core.language import parse_languages
from textgauge.core.metric import Array
from textgauge.core.scores import Result
from textgauge.io.cache import RowCache
from textgauge.metrics.answers import AnswerF1, ExactMatch
from textgauge.metrics.bleu import Bleu
from textgauge.scoring.requests import Request
from textgauge.scoring.resumable import score_resumably

_MANY_SHORT = 0.05  # of the outputs


def reference_counts(examples: Sequence[Example]) -> list[int]:
    most = max(len(example.references) for example in examples)
    return sorted({min(most, 1), most})


def _in_language(request: Request, language: str | None) -> Request:
    """The published results on English answers follow SQuAD's rules."""
    metric, is_english = request.metric, language is None or parse_languages(language)[-1].code == "en"
    if is_english and isinstance(metric, ExactMatch | AnswerF1) and metric.rules == "auto":
        return request._replace(metric=replace(metric, rules="squad"))
    return request


@dataclass(frozen=True, kw_only=True)
class SetScorer:
    dataset: Dataset
    examples: Sequence[Example]
    original: bool
    cache: RowCache | None
    threads: int
    note: Callable[[str], None]
    progress: Callable[[int], None]

    def score(self, entrants: Sequence[Entrant]) -> list[MetricScores]:
        """Those that cannot run on the whole set are left out, with a note."""
        skipped: dict[str, str] = {}
        passes: dict[tuple[int, str | None, tuple[int, ...]], list[Entrant]] = defaultdict(list)
        counts = reference_counts(self.examples)
        for entrant in entrants:
            scorable = self._scorable(entrant)
            if isinstance(scorable, str):
                skipped[entrant.request.label] = scorable
                continue
            for count in counts if entrant.request.metric.needs_references else counts[:1]:
                for language, chosen in scorable.items():
                    passes[count, language, tuple(chosen)].append(entrant)

        found: dict[tuple[str, int], list[tuple[tuple[int, ...], Result]]] = defaultdict(list)
        for (count, language, indices), team in passes.items():
            results, refused = score_resumably(
                self._corpus(indices, count),
                [_in_language(each.request, language) for each in team if each.request.label not in skipped],
                language=language,
                cache=self.cache,
                threads=self.threads,
                progress=self.progress,
            )
            skipped |= refused
            for result in results.values():
                found[result.metric, count].append((indices, result))

        for reason in dict.fromkeys(skipped.values()):
            self.note(
                f"skipped {', '.join(label for label in skipped if skipped[label] == reason)}: {reason}"
            )
        scores = []
        for entrant in (entrant for entrant in entrants if entrant.request.label not in skipped):
            label, metric = entrant.request.label, entrant.request.metric
            parts = {count: found.get((label, count)) or found[label, counts[0]] for count in counts}
            self._remark(label, [result for _, result in parts[counts[-1]]])
            scores.append(
                MetricScores(
                    key=entrant.key,
                    label=label,
                    higher_is_better=metric.higher_is_better,
                    needs_references=metric.needs_references,
                    values={count: self._gathered(own) for count, own in parts.items()},
                    signatures={
                        count: ",".join(dict.fromkeys(result.signature for _, result in own))
                        for count, own in parts.items()
                    },
                )
            )
        return scores

    def _scorable(self, entrant: Entrant) -> dict[str | None, list[int]] | str:
        """By language, the examples that have what the metric needs; or why it cannot run."""
        metric, languages = entrant.request.metric, self.dataset.card.languages
        if entrant.monolingual and self.dataset.source_language:
            return "the source is in another language than the output."
        if metric.needs_references and not self.examples[0].references:
            return "the examples have no references."
        indices: Sequence[int] = range(len(self.examples))
        if metric.needs_sources:
            lacking = [example.key for example in self.examples if not isinstance(example.source, str)]
            if len(lacking) == len(indices):
                return "the examples have no source text."
            if lacking:
                self.note(
                    f"there is no source text for {plural(len(lacking), 'example')} ({listing(lacking)}), "
                    "which the metrics that need one leave out."
                )
                indices = [at for at in indices if isinstance(self.examples[at].source, str)]
        if self.original:
            return {"en": list(indices)}  # BEAMetrics has English tools for every language.
        usual = languages[0] if len(languages) == 1 else None
        by_language: dict[str | None, list[int]] = defaultdict(list)
        for at in indices:
            by_language[self.examples[at].language or usual].append(at)
        return by_language

    def _corpus(self, indices: Sequence[int], count: int) -> Corpus:
        examples = [self.examples[at] for at in indices]
        references = [list(example.references[:count]) for example in examples]
        sources = [example.source for example in examples if isinstance(example.source, str)]
        return Corpus(
            outputs={"hypotheses": [example.hypothesis for example in examples]},
            references=references if all(references) else None,
            sources=sources if len(sources) == len(examples) else None,
            ids=[example.key for example in examples],
            unit="example",
        )

    def _gathered(self, parts: Sequence[tuple[Sequence[int], Result]]) -> Array:
        values = np.full(len(self.examples), np.nan)
        for indices, result in parts:
            values[list(indices)] = result.statistics.segment_scores
        return values

    def _remark(self, label: str, results: Sequence[Result]) -> None:
        zeroed = 0
        for result in results:
            for warning in result.warnings:
                # Here a metric's options are the only way to set it.
                warning = warning.removeprefix("hypotheses, ")
                warning = warning.replace("(-l, language=)", "(in the examples' field 'language')")
                self.note(warning.replace("--normalize clean (normalize=clean)", "METRIC:normalize=clean"))
            metric, rows = result.statistics.metric, result.statistics.rows
            if isinstance(metric, Bleu) and metric.effective_order is False and rows is not None:
                short = (rows[:, 0] < metric.max_ngram_order) & (rows[:, 2] > 0)
                zeroed += int((short & (result.statistics.segment_scores == 0)).sum())
        if zeroed > _MANY_SHORT * len(self.examples):
            self.note(
                f"{label} is 0 for {zeroed:,} of {plural(len(self.examples), 'output')} that have matching "
                "words, only because they are too short for its longest n-grams. That is the benchmark's "
                "definition; bleu:effective_order=true leaves out such orders."
            )
