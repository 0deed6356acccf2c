"""Word diffs as text: the kind of each change is spelt out, so that none needs colour."""

from collections.abc import Sequence

from textgauge.judging.evaltrans.similar import Change, SimilarTarget, TargetDiff
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table

_MARKS = {
    Change.SAME: "{new}",
    Change.NEW: "[+ {new}]",
    Change.CHANGED: "[{old} > {new}]",
    Change.DELETED: "[- {old}]",
}
_KEY = "[+ new]  [old > changed]  [- deleted]"


def _diff(comparison: TargetDiff) -> str:
    return " ".join(_MARKS[change].format(old=old, new=new) for change, old, new in comparison.steps)


def _record(comparison: TargetDiff) -> Record:
    changes = [step.change.value for step in comparison.steps]
    texts = {"old": comparison.old, "new": comparison.new, "diff": _diff(comparison)}
    return {"distance": comparison.distance, **texts, "changes": changes}


def comparison_report(comparison: TargetDiff) -> Report:
    rows = [("from", comparison.old), ("to", comparison.new), ("diff", _diff(comparison))]
    distance = f"{comparison.distance:.6f}".rstrip("0").removesuffix(".")
    return Report(
        records=lambda: [_record(comparison)], tables=lambda: [Table(["distance", distance], rows, [_KEY])]
    )


def similar_report(similar: Sequence[SimilarTarget]) -> Report:
    rows: list[list[Cell]] = [
        [target.score, "!" * each.marks, target.number, int(each.comparison.distance), _diff(each.comparison)]
        for each in similar
        for target in [each.target]
    ]
    note = f"Each shows how it differs from the given target: {_KEY}" if rows else "No target is judged yet."
    return Report(
        records=lambda: (
            {"target": each.target.number, "score": each.target.score, "marks": each.marks}
            | dict(_record(each.comparison))
            for each in similar
        ),
        tables=lambda: [Table(["score", "marks", "target", "distance", "text"], rows, [note], decimals=1)],
    )
