"""The error before and after training edit costs."""

from dataclasses import asdict, astuple

from textgauge.core.errors import plural
from textgauge.judging.evaltrans.edit_costs import Training
from textgauge.report.report import Report
from textgauge.report.table import Table


def training_report(result: Training, *, decimals: int = 2) -> Report:
    parts = {"training": result.training, "held_out": result.held_out}
    notes = [
        f"Trained the costs of {plural(len(result.costs), 'edit')}.",
        "Only the held-out sources show what the costs are worth on new text.",
    ]
    rows = [(name.replace("_", " "), *astuple(part)) for name, part in parts.items()]
    return Report(
        records=lambda: ({"part": name, **asdict(part)} for name, part in parts.items()),
        tables=lambda: [
            Table(["part", "sources", "targets", "|EE| before", "|EE| after"], rows, notes, decimals)
        ],
    )
