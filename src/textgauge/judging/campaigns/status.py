"""How far a campaign is, how well its judges agree, and how the systems stand."""

from dataclasses import dataclass

from textgauge.judging.opening import DatabaseLike
from textgauge.report.table import Table
from textgauge.store.campaign_records import Campaign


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
class Standing:
    """`score` is the mean z-score for da, the mean for evaltrans, and the expected wins for ranking."""

    system: str
    score: float | None = None
    low: float | None = None  # of the 95% interval
    high: float | None = None
    mean: float | None = None  # on the protocol's own scale
    best_rank: int | None = None
    worst_rank: int | None = None
    cluster: int | None = None
    n: int = 0  # segments
    reused: int = 0  # of those
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Status:
    campaign: Campaign
    judges: tuple[JudgeStatus, ...]
    agreement: JudgeAgreement
    statistic: str  # what the systems' scores are: "z", "mean", "estimate" or "expected-wins"
    systems: tuple[Standing, ...]  # best first

    def tables(self) -> tuple[Table, Table, Table]:
        """Judges, agreement and systems, each with a title and notes."""
        raise NotImplementedError


def campaign_status(database: DatabaseLike, *, name: str) -> Status:
    raise NotImplementedError
