"""The tables and records of `wmt score`, `wmt check` and `wmt rank`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from textgauge.core.errors import plural
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table

# Each command imports only its own workflow.
if TYPE_CHECKING:
    from textgauge.stats.agreement import JudgeAgreement
    from textgauge.stats.ranking import RankedSystem
    from textgauge.wmt.check import Problem
    from textgauge.wmt.rank import SystemRanking
    from textgauge.wmt.score import Submission


def submission_report(submission: Submission) -> Report:
    """Return what was scored and written, with each metric's signature."""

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
        for scores in submission.scores:
            row = (
                scores.test_set,
                scores.language_pair,
                len(scores.systems),
                len(scores.hybrids),
                scores.segments,
            )
            metrics.setdefault(row, []).append(scores.metric)
            name = scores.metric + (", negated" if scores.higher_is_better is False else "")
            uses.setdefault((name, scores.signature), {})[scores.language_pair] = None
        notes = [f"{name} ({', '.join(pairs)}): {signature}" for (name, signature), pairs in uses.items()]
        yield Table(
            ["test set", "pair", "systems", "hybrids", "segments", "metrics"],
            [[*row, ", ".join(names)] for row, names in metrics.items()],
            [*notes, "", *(f"Wrote {file}" for file in submission.files)],
        )

    return Report(records=records, tables=tables)


def check_report(files: Sequence[str], problems: Sequence[Problem]) -> Report:
    """Return a verdict on each file, and the problems."""

    def described(problem: Problem) -> str:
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


_AGREEMENT_COUNTS = ("agree", "comparable", "ties", "total")


def rank_report(results: Sequence[SystemRanking], *, decimals: int = 3) -> Report:
    """Return a table of systems for each language pair, and one of the judges' agreement."""
    return Report(
        records=lambda: (record for result in results for record in _ranking_records(result)),
        tables=lambda: [
            *(_ranking_table(result, decimals) for result in results),
            _agreement_table(results, decimals),
        ],
    )


def _ranking_records(result: SystemRanking) -> Iterator[Record]:
    agreement = _agreement_columns(result.inter_annotator, "") | _agreement_columns(
        result.intra_annotator, "intra_"
    )
    for system in result.systems:
        yield {
            "system": system.system,
            "score": system.score,
            "cluster": system.cluster,
            "best_rank": system.best_rank,
            "worst_rank": system.worst_rank,
            "comparisons": system.comparisons,
            "reason": system.reason,
            "test_set": result.test_set,
            "language_pair": result.language_pair,
            "method": result.method,
            "runs": result.runs,
            "seed": result.seed,
            "resample": result.resample,
            "units": result.units,
            "caveat": result.caveat,
            **agreement,
        }


def _agreement_columns(agreement: JudgeAgreement, prefix: str) -> dict[str, Cell]:
    return {
        f"{prefix}kappa": agreement.kappa,
        **{prefix + count: getattr(agreement, count) for count in _AGREEMENT_COUNTS},
        f"{prefix}kappa_reason": agreement.reason,
    }


def _heading(result: SystemRanking) -> str:
    return " ".join(filter(None, (result.test_set, result.language_pair)))


def _rank_range(system: RankedSystem) -> str | None:
    if system.best_rank is None:
        return None
    return "-".join(map(str, dict.fromkeys((system.best_rank, system.worst_rank))))


def _ranking_table(result: SystemRanking, decimals: int) -> Table:
    settings = f"method {result.method}, runs {result.runs}, seed {result.seed}"
    return Table(
        ["cluster", "system", "score", "ranks (95%)", "comparisons"],
        [
            [system.cluster, system.system, system.score, _rank_range(system), system.comparisons]
            for system in result.systems
        ],
        title=": ".join(filter(None, (_heading(result), settings))),
        notes=[
            *(
                f"{system.system} has no score: {system.reason}."
                for system in result.systems
                if system.reason
            ),
            f"Resampled: {result.units}. {result.caveat or ''}".rstrip(),
        ],
        decimals=decimals,
    )


def _agreement_table(results: Sequence[SystemRanking], decimals: int) -> Table:
    rows, notes = [], []
    for result in results:
        for kind, agreement in (
            ("inter-annotator", result.inter_annotator),
            ("intra-annotator", result.intra_annotator),
        ):
            counts = (getattr(agreement, count) for count in _AGREEMENT_COUNTS)
            rows.append(
                [_heading(result), kind, agreement.kappa, agreement.observed, agreement.expected, *counts]
            )
            if agreement.reason:
                notes.append(f"{_heading(result)} {kind} kappa is undefined: {agreement.reason}.".lstrip())
    return Table(
        ["pair", "agreement", "kappa", "pA", "pE", *_AGREEMENT_COUNTS], rows, notes=notes, decimals=decimals
    )
