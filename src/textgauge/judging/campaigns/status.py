"""How far a campaign is, how well its judges agree, and how the systems stand."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import fsum
from statistics import median

from textgauge.core.errors import listing, plural
from textgauge.core.resampling import Unit, check_unit
from textgauge.judging.campaigns.results import Answered, Results, read_results
from textgauge.judging.campaigns.standings import FEWEST, RESAMPLES, Standing, standings
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.report.table import Cell, Table
from textgauge.stats.agreement import inter_annotator, interval_alpha
from textgauge.stats.units import Units
from textgauge.store.campaigns import campaigns as book
from textgauge.store.campaigns.records import Campaign, Protocol

_STATISTICS = {
    "z": ("z-score", "Each judge's scores are standardised. The mean is on the scale from 0 to 100."),
    "mean": ("mean", "The mean is over the segments that are judged for every system."),
    "estimate": ("estimate", "The estimate is of the whole test set's mean, from each system's own sample."),
    "expected-wins": ("expected wins", "Expected wins: the mean share of wins against another system."),
}


@dataclass(frozen=True, kw_only=True)
class JudgeStatus:
    judge: str
    revoked: bool
    done: int
    total: int
    seconds: float
    median_seconds: float | None  # for a task


@dataclass(frozen=True, kw_only=True)
class JudgeAgreement:
    statistic: str  # "alpha" or "kappa"
    value: float | None
    n: int  # outputs, or rankings, that two judges have judged
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Status:
    campaign: Campaign
    judges: tuple[JudgeStatus, ...]
    agreement: JudgeAgreement
    statistic: str  # what the systems' scores are: "z", "mean", "estimate" or "expected-wins"
    systems: tuple[Standing, ...]  # best first
    notes: tuple[str, ...] = ()  # on the systems' scores

    def tables(self) -> tuple[Table, Table, Table]:
        """Judges, agreement and systems, each with a title and notes."""
        return self._judges_table(), self._agreement_table(), self._systems_table()

    def _judges_table(self) -> Table:
        rows = [
            (
                own.judge + " (revoked)" * own.revoked,
                own.done,
                own.total,
                own.seconds / 60,
                own.median_seconds,
            )
            for own in self.judges
        ]
        notes = [f"{self.campaign.done:,} of {plural(self.campaign.tasks, 'task')} done."]
        if self.campaign.unassigned:
            notes.append(f"No judge can take {plural(self.campaign.unassigned, 'open task')}. Add a judge.")
        return Table(["judge", "done", "tasks", "minutes", "median seconds"], rows, notes, 1, "Judges")

    def _agreement_table(self) -> Table:
        own = self.agreement
        name = "Krippendorff's alpha" if own.statistic == "alpha" else "Cohen's kappa"
        note = f"Undefined: {own.reason}." if own.reason else "1 is full agreement, and 0 is that of chance."
        return Table(
            ["statistic", "value", "judged twice"], [(name, own.value, own.n)], [note], 3, "Agreement"
        )

    def _systems_table(self) -> Table:
        name, meaning = _STATISTICS[self.statistic]
        systems = self.systems
        columns: dict[str, list[Cell]] = {
            "system": [own.system for own in systems],
            name: [own.score for own in systems],
            "low": [own.low for own in systems],
            "high": [own.high for own in systems],
        }
        if self.statistic == "z" or any(own.score != own.mean for own in systems if own.mean is not None):
            columns["mean"] = [own.mean for own in systems]
        if len(systems) > 1 and any(own.cluster for own in systems):
            columns["ranks"] = [_ranks(own) for own in systems]
            columns["cluster"] = [own.cluster for own in systems]
        columns["segments"] = [own.n for own in systems]
        if any(own.reused for own in systems):
            columns["reused"] = [own.reused for own in systems]
        if any(own.correction is not None for own in systems):
            columns["correction"] = [own.correction for own in systems]
        reasons = defaultdict(list)
        for own in systems:
            if own.reason:
                reasons[own.reason].append(own.system)
        notes = [
            f"{meaning} Low and high enclose 95%.",
            *(
                f"{'All systems' if len(names) == len(systems) > 1 else listing(names)}: {reason}."
                for reason, names in reasons.items()
            ),
            *self.notes,
        ]
        return Table(list(columns), list(zip(*columns.values(), strict=True)), notes, 3, "Systems")


def _ranks(own: Standing) -> str | None:
    if own.best_rank is None:
        return None
    return str(own.best_rank) + f"-{own.worst_rank}" * (own.worst_rank != own.best_rank)


def campaign_status(database: DatabaseLike, *, name: str, resample: Unit | None = None) -> Status:
    """Report the judges' progress and agreement, and rank the systems.

    `resample` is by default "document" where documents are known, and otherwise "block", a run of lines.
    """
    check_unit(resample)
    seconds = defaultdict(list)
    with opened(database) as store, store.snapshot():
        results = read_results(store, name)
        for judge, spent in book.times(store, name):
            seconds[judge].append(spent)
    judges = tuple(
        JudgeStatus(
            judge=own.name,
            revoked=own.revoked,
            done=own.done,
            total=own.total,
            seconds=fsum(seconds[own.name]),
            median_seconds=median(seconds[own.name]) if seconds[own.name] else None,
        )
        for own in results.campaign.judges
    )
    statistic, systems, units = standings(results, resample)
    return Status(
        campaign=results.campaign,
        judges=judges,
        agreement=_agreement(results),
        statistic=statistic,
        systems=tuple(systems),
        notes=tuple(_notes(results, systems, units)),
    )


def _agreement(results: Results) -> JudgeAgreement:
    """Among this campaign's own judges. Identical outputs count once."""
    fresh = [
        Answered(question, [each for each in every if not results.is_reused(each)])
        for question, every, _ in results.answered
        # As at WMT, kappa's chance of a tie comes from all rankings, and not only from the double ones.
        if len(every) > 1 or results.campaign.protocol is Protocol.RANKING
    ]
    twice = [own for own in fresh if len(own.opinions) > 1]
    if results.campaign.protocol is Protocol.RANKING:
        kappa = inter_annotator([ranking for own in fresh for ranking in results.rankings(own)])
        statistic, value, reason = "kappa", kappa.kappa, kappa.reason
    else:
        statistic, value = "alpha", interval_alpha([each.values[0] for each in own] for _, own, _ in twice)
        reason = "all these scores are the same" if value is None else None
        if len(twice) == 1:  # Alpha would be 0, whatever the two scores.
            value, reason = None, "only one output has been judged twice"
    if not twice:
        reason = (
            "nothing has been judged twice yet" if results.campaign.doubled else "no task goes to two judges"
        )
    return JudgeAgreement(statistic=statistic, value=value, n=len(twice), reason=reason)


def _notes(results: Results, systems: Sequence[Standing], units: Units | None) -> Iterator[str]:
    campaign = results.campaign
    if units:
        yield f"{RESAMPLES:,} resamples of {units}. {units.caveat}".rstrip()
    if 0 < campaign.done < campaign.tasks:
        yield "The campaign is not finished, so these figures will move."
    if results.is_standardised:
        given = Counter(
            each.judge for _, own, _ in results.answered for each in own if not results.is_reused(each)
        )
        if few := sorted(judge for judge in given if given[judge] < FEWEST and judge in results.habits):
            yield (
                f"Fewer than {FEWEST} scores say little of a judge's habit, so z-scores may make a small "
                f"difference look large: those of {listing(few)}."
            )
        if constant := sorted(given.keys() - results.habits.keys()):
            yield f"Left out, as scores that do not vary have no z-score: those of {listing(constant)}."
    if any(system.correction is not None for system in systems):
        yield (
            "The correction is added to a system's reused scores. It is how much higher these judges score "
            "the outputs that they were given again, and the intervals and ranks allow for its uncertainty."
        )
    elif campaign.protocol.scale and any(system.reused and system.score is not None for system in systems):
        yield "The reused scores are as the earlier judges gave them."
