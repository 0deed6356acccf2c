"""All that has been said to a campaign's questions, and its z-scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum, sqrt
from typing import NamedTuple

from textgauge.core.judgments import Ranking
from textgauge.core.key import Key
from textgauge.judging.sampling.plan import Plan
from textgauge.store.campaigns import campaigns as book
from textgauge.store.campaigns.opinions import Opinion, opinions
from textgauge.store.campaigns.records import Campaign, Protocol, Question
from textgauge.store.database import Database


class Answered(NamedTuple):
    question: Question
    opinions: Sequence[Opinion]  # at least one: those of this campaign, or else the reused ones
    earlier: Sequence[Opinion] = ()  # if it was judged again, those that would have been reused


@dataclass(frozen=True)
class Results:
    campaign: Campaign
    answered: Sequence[Answered]
    plans: Sequence[Plan]  # if each system has a sample of its own
    documents: Sequence[str] | None  # for each line, if they are known

    @property
    def is_standardised(self) -> bool:
        """A z-score says how an output stands among other systems' outputs for the same segments."""
        return self.campaign.protocol is Protocol.DA and len(self.campaign.systems) > 1 and not self.plans

    @cached_property
    def first_lines(self) -> Mapping[int, int]:
        """The first line of each judged source, in their order. Lines with one source are judged as one."""
        lines = (
            (place.line, question.source)
            for question, *_ in self.answered
            for output in question.outputs
            for place in output.places
        )
        first_lines: dict[int, int] = {}
        for line, source in sorted(lines):
            first_lines.setdefault(source, line)
        return first_lines

    def is_reused(self, opinion: Opinion) -> bool:
        return opinion.campaign != self.campaign.name

    @cached_property
    def habits(self) -> Mapping[str | None, tuple[float, float]]:
        """Each judge's mean and standard deviation; under None, those that serve for reused judgments.

        What is reused of an earlier judge may be one system's outputs alone, and z-scores among those would
        put that system at 0 however good it is. So earlier judges are taken for an average one of these, and
        `reuse.py` corrects for how they differ.
        """
        values: dict[str | None, list[float]] = defaultdict(list)
        for answered in self.answered:
            for opinion in answered.opinions:
                values[None if self.is_reused(opinion) else opinion.judge].append(opinion.values[0])
        reused = values.pop(None, [])
        varied = {judge: own for judge, own in values.items() if len(set(own)) > 1}
        habits = {judge: _habit([own]) for judge, own in varied.items()}
        if varied or len(set(reused)) > 1:
            habits[None] = _habit(list(varied.values()) or [reused])
        return habits

    def z_score(self, opinion: Opinion) -> float | None:
        """None while the judge's scores are all the same."""
        habit = self.habits.get(None if self.is_reused(opinion) else opinion.judge)
        return None if habit is None else (opinion.values[0] - habit[0]) / habit[1]

    def values(self, own: Sequence[Opinion]) -> tuple[float, float] | None:
        """An output's mean score over its judges: as systems are ranked by it, and as it was given."""
        if self.is_standardised:
            pairs = [(z, each.values[0]) for each in own if (z := self.z_score(each)) is not None]
        else:
            pairs = [(each.values[0], each.values[0]) for each in own]
        if len(pairs) < 2:
            return pairs[0] if pairs else None
        return fsum(pair[0] for pair in pairs) / len(pairs), fsum(pair[1] for pair in pairs) / len(pairs)

    def rankings(self, answered: Answered) -> Iterator[Ranking]:
        """With the systems' names, and the line from 1 as the segment."""
        question, names = answered.question, self.campaign.systems
        key = Key(segment=str(question.outputs[0].places[0].line + 1))
        groups = [tuple(sorted(names[place.system] for place in own.places)) for own in question.outputs]
        for opinion in answered.opinions:
            entries = sorted(zip(map(int, opinion.values), groups, strict=True), key=lambda entry: entry[1])
            yield Ranking(key, tuple(entries), opinion.judge)


def _habit(judges: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The mean of all scores, and the pooled deviation of each from its judge's mean."""
    count, means = sum(map(len, judges)), [fsum(own) / len(own) for own in judges]
    squares = fsum((value - mean) ** 2 for own, mean in zip(judges, means, strict=True) for value in own)
    return fsum(map(fsum, judges)) / count, sqrt(squares / (count - len(judges)))


def read_results(database: Database, name: str) -> Results:
    with database.snapshot():
        campaign, questions = book.read(database, name), book.questions(database, name)
        pair = campaign.language_pair or ""
        said = opinions(database, questions, campaign=name, protocol=campaign.protocol, pair=pair)
        plans = [Plan(**saved) for saved in book.plans(database, name) or ()]
        documents = [line.document for line in book.lines(database, name) if line.document is not None]
    answered = []
    for question, every in zip(questions, said, strict=True):
        new = [opinion for opinion in every if opinion.campaign == name]
        earlier = [opinion for opinion in every if opinion[:2] in question.reused]
        if new or earlier:
            answered.append(Answered(question, new, earlier) if new else Answered(question, earlier))
    return Results(
        campaign, answered, plans, documents if len(documents) == campaign.total_segments else None
    )
