"""The reports of `wmt score` and `wmt check`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from textgauge.core.errors import plural
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table

if TYPE_CHECKING:
    from textgauge.wmt.check import Problem
    from textgauge.wmt.score import Submission


def submission_report(submission: "Submission") -> Report:
    def records() -> Iterator[Record]:
        for scores in submission.scores:
            names = (f"{scores.metric}.sys.score.gz", f"{scores.metric}.seg.score.gz")
            yield {
                "test_set": scores.test_set,
                "language_pair": scores.language_pair,
                "metric": scores.metric,
                "systems": len(scores.systems),
                "hybrids": len(scores.hybrids),
                "segments": scores.segments,
                "negated": scores.higher_is_better is False,
                "signature": scores.signature,
                "files": [str(file) for file in submission.files if file.name in names],
            }

    def tables() -> Iterator[Table]:
        metrics: dict[tuple[Cell, ...], list[str]] = {}
        uses: dict[tuple[str, str], dict[str, None]] = {}
        for each in submission.scores:
            row = (each.test_set, each.language_pair, len(each.systems), len(each.hybrids), each.segments)
            metrics.setdefault(row, []).append(each.metric)
            name = each.metric + (", negated" if each.higher_is_better is False else "")
            uses.setdefault((name, each.signature), {})[each.language_pair] = None
        notes = [f"{name} ({', '.join(pairs)}): {signature}" for (name, signature), pairs in uses.items()]
        yield Table(
            ["test set", "pair", "systems", "hybrids", "segments", "metrics"],
            [[*row, ", ".join(names)] for row, names in metrics.items()],
            [*notes, "", *(f"Wrote {file}" for file in submission.files)],
        )

    return Report(records=records, tables=tables)


def check_report(files: Sequence[str], problems: Sequence["Problem"]) -> Report:
    def described(problem: "Problem") -> str:
        line = "" if problem.line is None else f", line {problem.line}"
        others = f" ({problem.count:,} in all)" if problem.count > 1 else ""
        return f"{problem.file}{line}: {problem.cause} {problem.remedy}{others}"

    def verdict(file: str) -> list[Cell]:
        count = sum(problem.count for problem in problems if problem.file == file)
        return [file, f"rejected: {plural(count, 'problem')}" if count else "ok"]

    header = ["file", "line", "cause", "remedy", "count"]
    return Report(
        records=lambda: map(asdict, problems),
        tables=lambda: [Table(["file", "result"], list(map(verdict, files)), list(map(described, problems)))],
        flat_rows=lambda: [header, *([getattr(problem, key) for key in header] for problem in problems)],
    )
