"""The reports of `db sample` and `db estimate`."""

from dataclasses import asdict
from math import isfinite

from textgauge.core.errors import plural
from textgauge.core.judgments import Scale
from textgauge.judging.sampling.estimate import Estimate
from textgauge.judging.sampling.sample import SegmentSample
from textgauge.report.report import Report
from textgauge.report.table import Table


def sample_report(sample: SegmentSample, file: str | None) -> Report:
    skipped = f"; {sample.known + sample.reused:,} are judged already" if sample.known + sample.reused else ""
    share = f"{len(sample.segments):,} of {plural(sample.total, 'segment')}"
    summary = f"{sample.system}: judge {share} on {sample.dimension}{skipped}."
    summary += _scale_note(sample.scale)
    if file is None:
        table = Table(["segment", "source", "output"], [own[:3] for own in sample.segments], [summary])
    else:
        steps = "Fill in its score column, load it with db import, and run db estimate."
        table = Table(["file", "segments"], [[file, len(sample.segments)]], [summary, steps])
    return Report(
        records=lambda: (
            {"system": sample.system, **own._asdict(), "dimension": sample.dimension}
            for own in sample.segments
        ),
        tables=lambda: [table],
    )


def estimate_report(estimate: Estimate, decimals: int) -> Report:
    record = asdict(estimate)
    note = "low to high is a 95% interval for the mean that judging every segment would give."
    return Report(
        records=lambda: [record],
        tables=lambda: [Table(list(record), [list(record.values())], [note], decimals)],
    )


def _scale_note(scale: Scale) -> str:
    if scale.name == "mqm":
        return " Write penalties negated: 0 for no error, -1 for a minor one, -5 for a major one."
    ends = (
        f"run from {scale.low:g} to {scale.high:g}"
        if isfinite(scale.high - scale.low)
        else "have no set range"
    )
    return f" Scores {ends}; {'higher' if scale.higher_is_better else 'lower'} is better."
