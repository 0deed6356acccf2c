"""The reports of the `campaign` commands."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from textgauge.core.errors import plural
from textgauge.judging.campaigns.metrics import MetricAgreement
from textgauge.judging.campaigns.status import Status
from textgauge.judging.evaltrans.listing import rows_report
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table
from textgauge.store.campaigns.records import Campaign, Judge

_LISTED = (
    "protocol test_set language_pair segments tasks done unassigned doubled merged reused rejudged".split()
)


def list_report(campaigns: Sequence[Campaign], title: str = "") -> Report:
    rows: list[Sequence[Cell]] = [
        (own.name, len(own.systems), len(own.judges), *(getattr(own, name) for name in _LISTED))
        for own in campaigns
    ]
    return rows_report(("campaign", "systems", "judges", *_LISTED), rows, title)


def links_report(judges: Sequence[Judge], url: str) -> Report:
    rows = [(own.name, own.done, own.total, None if own.revoked else own.link(url)) for own in judges]
    shown = [(*row[:3], row[3] or "revoked") for row in rows]
    header = ("judge", "done", "tasks", "link")
    return replace(rows_report(header, rows), tables=lambda: [Table(header, shown)])


def creation_report(campaign: Campaign, url: str) -> Report:
    unit = "output" if campaign.protocol.scale else "ranking"
    notes = [
        f"{plural(campaign.tasks, 'task')} on {campaign.segments:,} of "
        f"{plural(campaign.total_segments, 'segment')}. For two judges: {plural(campaign.doubled, unit)}.",
        f"Spared: {plural(campaign.merged, 'identical output')}, and {plural(campaign.reused, unit)} judged "
        "before.",
        *[f"Judged again, to compare the judges: {plural(campaign.rejudged, unit)}."]
        * bool(campaign.rejudged),
        "Each link is a secret, and works while `textgauge serve` runs on this database.",
    ]
    links = links_report(campaign.judges, url)
    title = f"Campaign {campaign.name}"
    return replace(links, tables=lambda: [replace(own, notes=notes, title=title) for own in links.tables()])


def status_report(status: Status, metrics: MetricAgreement | None) -> Report:
    def records() -> Iterator[Record]:
        yield from ({"table": "judges", **asdict(own)} for own in status.judges)
        yield {"table": "agreement", **asdict(status.agreement)}
        yield from (
            {"table": "systems", "statistic": status.statistic, **asdict(own)} for own in status.systems
        )
        for own in metrics.correlations if metrics else ():
            figures = {
                name: getattr(own, name) for name in "statistic value low high n resample reason".split()
            }
            yield {"table": "metrics", "metric": own.label, **figures}
        if metrics and metrics.reason:
            yield {"table": "metrics", "metric": None, "value": None, "reason": metrics.reason}

    return Report(records=records, tables=lambda: [*status.tables(), *([metrics.table()] if metrics else [])])
