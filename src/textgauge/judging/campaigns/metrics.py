"""Which automatic metric agrees best with a campaign's judges."""

from dataclasses import dataclass

from textgauge.judging.opening import DatabaseLike
from textgauge.meta.results import Correlation
from textgauge.report.table import Table
from textgauge.scoring.api import Metrics


@dataclass(frozen=True, kw_only=True)
class MetricAgreement:
    correlations: tuple[Correlation, ...]  # best first
    reason: str | None = None  # why there are none
    notes: tuple[str, ...] = ()

    def table(self) -> Table:
        raise NotImplementedError


def campaign_metrics(database: DatabaseLike, *, name: str, metrics: Metrics = None) -> MetricAgreement:
    raise NotImplementedError
