"""Which automatic metric agrees best with a campaign's judges."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textgauge.judging.campaigns.results import Results, read_results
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
from textgauge.model.entries import PERFECT, sentence_key
from textgauge.model.errors import MissingExtra, UnsupportedLanguage
from textgauge.model.judgments import JudgedText, Judgment, Judgments, Ranking
from textgauge.model.key import Key
from textgauge.model.scores import Scores
from textgauge.report.meta import statistic_name
from textgauge.report.table import Table
from textgauge.scoring.api import Metrics
from textgauge.scoring.part import thread_count
from textgauge.scoring.requests import request_metrics
from textgauge.store import campaign_book as book
from textgauge.store.campaign_records import Line, Protocol
from textgauge.store.database import Database

_USUAL = ("bleu", "chrf", "chrf++", "ter", "wer")
_MANY = 5000  # outputs, whose intervals are so narrow that fewer resamples do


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
            notes.append(
                "Segment level, higher is better, and identical outputs count once. Low and high enclose 95%."
            )
        counted = "pairs" if found and found[0].dimension == Protocol.RANKING else "outputs"
        return Table(["metric", name, "low", "high", counted], rows, [*notes, *self.notes], 3, "Metrics")


def campaign_metrics(database: DatabaseLike, *, name: str, metrics: Metrics = None) -> MetricAgreement:
    """Scores the judged outputs, and correlates the scores with the judgments as `meta` does."""
    requests, notes = request_metrics(metrics or _USUAL), list[str]()
    with opened(database) as store, store.snapshot():
        results, lines = read_results(store, name), book.lines(store, name)
        references = _references(store, results, lines)
    judgments, has_references = _distinct(results, lines), results.campaign.has_references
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
        """Its segments are positions among the distinct outputs, and would be taken for the files' lines."""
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
        """What `meta` would remark is about the made-up keys, or has been noted already."""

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
    resamples = 1000 if len(judgments.texts) < _MANY else 200
    effort = Effort(ci=True, test=None, resamples=resamples, alpha=0.05, seed=0, threads=threads, step=ignore)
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
        own = {output.places[0].line for question, _ in results.answered for output in question.outputs}
        outputs = {
            (sentence_key(lines[at].source), sentence_key(text)) for at in own for text in lines[at].outputs
        }
        numbers = {question.source for question, _ in results.answered}
        for entry in database.entries(numbers=numbers, language_pair=results.campaign.language_pair):
            perfect = (target.text for target in entry.targets if target.score == PERFECT and target.text)
            source = sentence_key(entry.source)
            found[source] = dict.fromkeys(
                text for text in perfect if (source, sentence_key(text)) not in outputs
            )
    return {source: list(texts) for source, texts in found.items()}


def _distinct(results: Results, lines: Sequence[Line]) -> Judgments:
    """Each text once, as a system of its own: 'output 2' of a source is its third distinct text."""
    campaign = results.campaign
    values, rankings, texts, documents = [], [], {}, {}
    first_lines = results.first_lines
    rows: Counter[int] = Counter()
    for question, own in results.answered:
        if campaign.protocol.scale and (value := results.values(own)) is None:
            continue
        segment, names = Key(None, campaign.language_pair, None, str(first_lines[question.source] + 1)), []
        if results.documents:
            documents[segment] = results.documents[first_lines[question.source]]
        for output in question.outputs:
            names.append(f"output {rows[question.source]}")
            rows[question.source] += 1
            line = lines[output.places[0].line]
            text = JudgedText(line.source, line.outputs[output.places[0].system])
            texts[segment._replace(system=names[-1])] = text
        if campaign.protocol.scale is None:
            # Of two judges' rankings, the mean ranks: the same pairs would otherwise count twice.
            sums = [int(sum(ranks)) for ranks in zip(*(opinion.values for opinion in own), strict=True)]
            rankings.append(
                Ranking(segment, tuple((rank, (name,)) for rank, name in zip(sums, names, strict=True)))
            )
        elif value:
            values.append(Judgment(segment._replace(system=names[0]), value[0], campaign.protocol.value))
    return Judgments(values=values, rankings=rankings, texts=texts, documents=documents)
