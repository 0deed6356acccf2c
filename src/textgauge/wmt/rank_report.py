"""The tables and records of `wmt rank`."""

from collections.abc import Iterator, Sequence

from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table
from textgauge.stats.agreement import JudgeAgreement
from textgauge.stats.ranking import RankedSystem
from textgauge.wmt.rank import SystemRanking

_COUNTS = ("agree", "comparable", "ties", "total")


def rank_report(results: Sequence[SystemRanking], *, decimals: int = 3) -> Report:
    return Report(
        records=lambda: (record for result in results for record in _records(result)),
        tables=lambda: [*(_scores(result, decimals) for result in results), _agreement(results, decimals)],
    )


def _records(result: SystemRanking) -> Iterator[Record]:
    agreement = _flat(result.inter_annotator, "") | _flat(result.intra_annotator, "intra_")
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


def _flat(agreement: JudgeAgreement, prefix: str) -> dict[str, Cell]:
    return {
        f"{prefix}kappa": agreement.kappa,
        **{prefix + count: getattr(agreement, count) for count in _COUNTS},
        f"{prefix}kappa_reason": agreement.reason,
    }


def _place(result: SystemRanking) -> str:
    return " ".join(filter(None, (result.test_set, result.language_pair)))


def _range(system: RankedSystem) -> str | None:
    if system.best_rank is None:
        return None
    return "-".join(map(str, dict.fromkeys((system.best_rank, system.worst_rank))))


def _scores(result: SystemRanking, decimals: int) -> Table:
    settings = f"method {result.method}, runs {result.runs}, seed {result.seed}"
    return Table(
        ["cluster", "system", "score", "ranks (95%)", "comparisons"],
        [[s.cluster, s.system, s.score, _range(s), s.comparisons] for s in result.systems],
        title=": ".join(filter(None, (_place(result), settings))),
        notes=[
            *(f"{s.system} has no score: {s.reason}." for s in result.systems if s.reason),
            f"Resampled: {result.units}. {result.caveat or ''}".rstrip(),
        ],
        decimals=decimals,
    )


def _agreement(results: Sequence[SystemRanking], decimals: int) -> Table:
    rows, notes = [], []
    for result in results:
        for kind, own in (
            ("inter-annotator", result.inter_annotator),
            ("intra-annotator", result.intra_annotator),
        ):
            counts = (getattr(own, count) for count in _COUNTS)
            rows.append([_place(result), kind, own.kappa, own.observed, own.expected, *counts])
            if own.reason:
                notes.append(f"{_place(result)} {kind} kappa is undefined: {own.reason}.".lstrip())
    return Table(["pair", "agreement", "kappa", "pA", "pE", *_COUNTS], rows, notes=notes, decimals=decimals)
