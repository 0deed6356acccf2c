"""Which automatic metric agrees best with a campaign's judges."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan

from textgauge.core.entries import PERFECT, sentence_key
from textgauge.core.errors import MissingExtra, UnsupportedLanguage
from textgauge.core.judgments import JudgedText, Judgment, Judgments, Ranking
from textgauge.core.key import Key
from textgauge.core.scores import Scores
from textgauge.judging.campaigns.results import Results, read_results
from textgauge.judging.campaigns.reuse import score_table
from textgauge.judging.campaigns.standings import FEWEST
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.meta.contest import Effort
from textgauge.meta.human import all_dimensions, human_tables
from textgauge.meta.judged_scores import judged_scores
from textgauge.meta.metric_tables import metric_tables
from textgauge.meta.presets import DEFAULT
from textgauge.meta.question import Question
from textgauge.meta.results import Correlation, best_first
from textgauge.meta.studies import all_correlations
from textgauge.report.meta import statistic_name
from textgauge.report.table import Table
from textgauge.scoring.api import Metrics
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import request_metrics
from textgauge.store.campaigns import campaigns as book
from textgauge.store.campaigns.records import Line, Protocol
from textgauge.store.database import Database

_USUAL = ("bleu", "chrf", "chrf++", "ter", "wer")


@dataclass(frozen=True, kw_only=True)
class MetricAgreement:
    correlations: tuple[Correlation, ...]  # best first
    reason: str | None = None  # why there are none
    notes: tuple[str, ...] = ()

    def table(self) -> Table:
        found = self.correlations
        name = statistic_name(found[0]) if found else "value"
        rows = [(own.label, own.value, own.low, own.high, own.n) for own in found]
        notes = [f"Undefined: {self.reason}."] if self.reason else []
        notes += [f"{own.label}: undefined: {own.reason}." for own in found if own.reason]
        if found:
            notes.append("Segment level, and higher is better. Low and high enclose 95%.")
        counted = "pairs" if found and found[0].dimension == Protocol.RANKING else "outputs"
        return Table(["metric", name, "low", "high", counted], rows, [*notes, *self.notes], 3, "Metrics")


def campaign_metrics(database: DatabaseLike, *, name: str, metrics: Metrics = None) -> MetricAgreement:
    """Scores the judged outputs, and correlates the scores with the judgments as `meta` does."""
    requests, notes = request_metrics(metrics or _USUAL), list[str]()
    with opened(database) as store, store.snapshot():
        results, lines = read_results(store, name), book.lines(store, name)
        references = _references(store, results, lines)
    judgments, has_references = _judgments(results, lines), results.campaign.has_references
    del results, lines  # which are as large as all that follows
    if len(judgments.texts) < FEWEST:
        return MetricAgreement(correlations=(), reason=f"fewer than {FEWEST} outputs are judged")
    if any(request.metric.needs_references for request in requests):
        if sum(bool(references.get(sentence_key(text.source))) for text in judgments.texts.values()) < FEWEST:
            reason = f"fewer than {FEWEST} judged outputs have a reference. Add references to the campaign"
            return MetricAgreement(correlations=(), reason=reason)
        if not has_references:
            notes.append("The references are the database's other translations that score 10.")

    def note(warning: str) -> None:
        """Its segments are positions among the judged outputs, and would be taken for the files' lines."""
        warning = re.sub(r"( in [\d,]+ of [\d,]+) segment(s?) \([^)]*\)", r"\1 output\2", warning, count=1)
        notes.append(warning[:1].upper() + warning[1:])

    threads = thread_count(None)
    scores: list[Scores] = []
    for request in requests:
        try:
            scores += judged_scores(judgments, [request], references=references, threads=threads, warn=note)
        except (MissingExtra, UnsupportedLanguage) as error:
            notes.append(f"Left out: {error}")
    if not scores:
        return MetricAgreement(
            correlations=(), reason="no metric can score this language", notes=tuple(notes)
        )
    found = best_first(_correlations(judgments, scores, threads))
    return MetricAgreement(correlations=tuple(found), notes=tuple(dict.fromkeys(notes)))


def _correlations(judgments: Judgments, scores: Sequence[Scores], threads: int) -> list[Correlation]:
    def ignore(_: object = None) -> None:
        """What `meta` would remark is routine here, or has been noted already."""

    question = Question(
        preset=DEFAULT,
        level="segment",
        statistics=[] if judgments.rankings else ["kendall"],
        groups=[],
        threshold=None,
        exclude=[],
        aliases={},
        hybrids=None,
    )
    effort = Effort(ci=True, test=None, resamples=1000, alpha=0.05, seed=0, threads=threads, step=ignore)
    tables = metric_tables(scores, language_pair=None, lower_is_better=set(), encoding=None, warn=ignore)
    return all_correlations(
        human_tables(judgments, all_dimensions(judgments)), tables, question, effort, ignore
    )


def _references(database: Database, results: Results, lines: Sequence[Line]) -> Mapping[str, Sequence[str]]:
    """By source. The campaign's own outputs never serve: they would be scored by what was said of them."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    if results.campaign.has_references:
        for line in lines:
            found[sentence_key(line.source)] |= dict.fromkeys(line.references)
    else:
        own = {output.places[0].line for question, *_ in results.answered for output in question.outputs}
        outputs = {
            (sentence_key(lines[at].source), sentence_key(text)) for at in own for text in lines[at].outputs
        }
        numbers = {question.source for question, *_ in results.answered}
        for entry in database.entries(numbers=numbers, language_pair=results.campaign.language_pair):
            perfect = (target.text for target in entry.targets if target.score == PERFECT and target.text)
            source = sentence_key(entry.source)
            found[source] = dict.fromkeys(
                text for text in perfect if (source, sentence_key(text)) not in outputs
            )
    return {source: list(texts) for source, texts in found.items()}


def _judgments(results: Results, lines: Sequence[Line]) -> Judgments:
    """What `meta` reads from the campaign's export. Segments go by their lines, which gives them an order."""
    campaign = results.campaign
    scores = score_table(results).scores[..., 0] if campaign.protocol.scale else None
    values, texts, documents = [], {}, {}
    rankings: list[Ranking] = []
    for answered in results.answered:
        for place in (place for output in answered.question.outputs for place in output.places):
            line = lines[place.line]
            key = Key(None, campaign.language_pair, campaign.systems[place.system], str(place.line + 1))
            if scores is not None:
                if isnan(score := float(scores[place.system, place.line])):
                    continue
                values.append(Judgment(key, score, campaign.protocol.value))
            texts[key] = JudgedText(line.source, line.outputs[place.system])
            if results.documents:
                documents[key._replace(system=None)] = results.documents[place.line]
        if scores is None:
            rankings += (
                ranking._replace(key=ranking.key._replace(language_pair=campaign.language_pair))
                for ranking in results.rankings(answered)
            )
    return Judgments(values=values, rankings=rankings, texts=texts, documents=documents)
