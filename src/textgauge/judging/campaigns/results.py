"""A campaign's judgments, as one Polars table. Importing this module loads Polars."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from textgauge.core.judgments import Judgments, Ranking
from textgauge.core.key import Key
from textgauge.core.options import Unit
from textgauge.core.table import NAME, join, require_polars_threads
from textgauge.judging.sampling.plan import SamplePlan
from textgauge.stats.method import Indices
from textgauge.stats.units import Units, resampling_units
from textgauge.store.campaigns import campaigns
from textgauge.store.campaigns.judgments import JudgedValue, judged_values, judgment_scope
from textgauge.store.campaigns.records import Campaign, CampaignLine, Question
from textgauge.store.database import Database, querying

_OUTPUT = ("question", "output")
_VALUES = pl.Schema(
    {
        **dict.fromkeys(_OUTPUT, pl.Int64()),
        "dimension": NAME,
        "judge": NAME,
        "campaign": NAME,
        "value": pl.Float64(),
    }
)
_OCCURRENCES = pl.Schema(
    dict.fromkeys((*_OUTPUT, "occurrence", "source", "line", "system_position"), pl.Int64())
)


class GivenRanking(NamedTuple):
    """A ranking, with what the campaign knows of it."""

    ranking: Ranking
    line: int
    campaign: str  # in which it was given
    is_reused: bool


@dataclass(frozen=True)
class CampaignResults:
    """All that has been said to a campaign's questions.

    The tables have a row for each judgment and key, in the order of the questions, with the columns of
    `Judgments.table` that apply. The segment is the line's number from 1, which gives segments an order, and
    the value is a rank where the dimension is null. They have these columns too:

    - `question`, `output`: the positions of the question, and of the distinct output in it;
    - `occurrence`: the key's position among those with that text, so that 0 picks each judgment once;
    - `source`, `line`, `system_position`: the source's row in the database, the line from 0, and the system;
    - `is_reused`: whether the judgment was given outside this campaign.
    """

    campaign: Campaign
    table: pl.DataFrame  # this campaign's judgments, and the reused ones of the questions that have none
    replaced: pl.DataFrame  # the judgments that would have been reused, had their texts not been judged again
    plans: Sequence[SamplePlan] = ()  # if each system has a sample of its own
    documents: Sequence[str] | None = None  # for each line, if they are known

    @classmethod
    def read(cls, database: Database, name: str) -> Self:
        """Read a campaign's results, all as of one moment."""
        with database.snapshot(), querying(database) as connection:
            campaign, questions = campaigns.read(database, name), campaigns.questions(database, name)
            values = list(judged_values(connection, questions, judgment_scope(connection, name)))
            plans = [SamplePlan(**plan) for plan in campaigns.plans(database, name)]
            documents = campaigns.documents(database, name)
        return cls.build(campaign, questions, values, plans, documents)

    @classmethod
    def build(
        cls,
        campaign: Campaign,
        questions: Sequence[Question],
        values: Iterable[JudgedValue],
        plans: Sequence[SamplePlan] = (),
        documents: Sequence[str] | None = None,
    ) -> Self:
        """Make the tables from the values that the campaign's judges, or those whom it reuses, have given."""
        require_polars_threads()
        counted = [
            value for value in values if value[4] == campaign.name or value[3:5] in questions[value[0]].reused
        ]
        occurrences = [
            (number, position, index, question.source, line, system)
            for number, question in enumerate(questions)
            for position, output in enumerate(question.outputs)
            for index, (line, system, _) in enumerate(output.occurrences)
        ]
        table = join(_frame(counted, _VALUES), _frame(occurrences, _OCCURRENCES), _OUTPUT)
        table = table.with_columns(
            language_pair=pl.lit(campaign.language_pair, NAME),
            system=pl.Series(campaign.systems, dtype=NAME).gather(table["system_position"]),
            segment=(pl.col("line") + 1).cast(pl.String).cast(NAME),
            is_reused=pl.col("campaign") != campaign.name,
        )
        is_replaced = pl.col("is_reused") & ~pl.col("is_reused").all().over("question")
        return cls(campaign, table.filter(~is_replaced), table.filter(is_replaced), plans, documents)

    @cached_property
    def rankings(self) -> list[GivenRanking]:
        """The table's ranks, as a Ranking for each question and judge."""
        systems: dict[tuple[int, int, str, str], dict[tuple[int, float], list[str]]]
        systems = defaultdict(lambda: defaultdict(list))
        rows = self.table.select("question", "line", "judge", "campaign", "output", "value", "system")
        for question, line, judge, campaign, output, rank, system in rows.iter_rows():
            systems[question, line, judge, campaign][output, rank].append(system)
        rankings = []
        for (_, line, judge, campaign), by_output in systems.items():
            entries = [(int(rank), tuple(sorted(names))) for (_, rank), names in by_output.items()]
            ranking = Ranking(
                self._segment_key(line), tuple(sorted(entries, key=lambda entry: entry[1])), judge
            )
            rankings.append(GivenRanking(ranking, line, campaign, campaign != self.campaign.name))
        return rankings

    def resampling_units(self, sources: Sequence[int], resample: Unit | None) -> tuple[Units, Indices]:
        """Divide these sources into units, and return the units and each source's.

        Lines with one source are judged as one, so they are drawn as one, at the first that is judged.
        """
        judged = self.table.filter(pl.col("source").is_in(list(set(sources))))
        first_lines = judged.group_by("source").agg(pl.col("line").min()).sort("line")
        documents = self.documents and [self.documents[line] for line in first_lines["line"]]
        units = resampling_units(first_lines.height, documents, resample)
        unit_of = dict(zip(first_lines["source"], units.labels.tolist(), strict=True))
        return units, np.array([unit_of[source] for source in sources], np.int64)

    def with_texts(self, judgments: Judgments, lines: Sequence[CampaignLine]) -> Judgments:
        """Add to judgments that were made from the table the texts and the document of each judged key."""
        keys = self.table.unique(["system", "segment"], maintain_order=True)
        if not judgments.rankings:
            keys = join(keys, judgments.table, ["system", "segment"], "semi")
        cells = keys.select("line", "system_position").rows()
        texts = keys.select(
            *("language_pair", "system", "segment"),
            source=pl.Series([lines[line].source for line, _ in cells], dtype=pl.String),
            output=pl.Series([lines[line].outputs[system] for line, system in cells], dtype=pl.String),
        )
        documents = {}
        if self.documents:
            judged_lines = keys["line"].unique(maintain_order=True)
            documents = {self._segment_key(line): self.documents[line] for line in judged_lines}
        return replace(judgments.with_table(judgments.table, texts), documents=documents)

    def _segment_key(self, line: int) -> Key:
        return Key(language_pair=self.campaign.language_pair, segment=str(line + 1))

    def exported_judge(self, judge: str, campaign: str) -> str:
        """Name a judge for the export, in which an earlier campaign's judge1 must not pass for this one's."""
        return judge if campaign == self.campaign.name else f"{judge} ({campaign or 'earlier'})".lstrip()


def _frame(rows: Sequence[tuple[object, ...]], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=schema, orient="row")
