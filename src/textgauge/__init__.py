"""Score generated text: the standard numbers, fast, and never a plausible wrong one.

The public names are those in `__all__` and docs/api.md. Each is imported at its first use, so that a
command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from textgauge.core.version import __version__

if TYPE_CHECKING:
    from textgauge.bench.cards import data_cards, list_datasets
    from textgauge.bench.catalogue import find_datasets
    from textgauge.bench.dataset import Card, Dataset, Example, Loading
    from textgauge.bench.fetching import fetch_datasets
    from textgauge.bench.run import run_benchmark
    from textgauge.bench.tables import bench_tables
    from textgauge.bench.tables_report import write_bench_page
    from textgauge.compare.api import compare_systems
    from textgauge.compare.page import write_compare_page
    from textgauge.compare.results import Comparison, Standing
    from textgauge.core.entries import Verdict
    from textgauge.core.errors import InputError, InputWarning, UnsupportedLanguage
    from textgauge.core.judgments import Judgment, Judgments, Ranking, Scale, Span
    from textgauge.core.key import Key
    from textgauge.core.metric import Batch, Metric, Preparation
    from textgauge.core.results import Result, Results
    from textgauge.core.scores import Scores
    from textgauge.core.statistics import Statistics
    from textgauge.judging.campaigns import (
        add_judge,
        add_references,
        campaign_metrics,
        campaign_status,
        create_campaign,
        delete_campaign,
        export_campaign,
        list_campaigns,
        remove_judgments,
        renew_link,
        revoke_judge,
    )
    from textgauge.judging.evaltrans.consistency import check_database
    from textgauge.judging.evaltrans.corpus import evaluate_corpus, extrapolate_corpus
    from textgauge.judging.evaltrans.edit_costs import train_costs
    from textgauge.judging.evaltrans.report import (
        write_consistency_pairs,
        write_consistency_plot,
        write_evaluation_report,
    )
    from textgauge.judging.evaltrans.selection import Selection
    from textgauge.judging.evaltrans.similar import compare_targets, similar_targets
    from textgauge.judging.exchange.exporting import export_judgments
    from textgauge.judging.exchange.importing import import_judgments
    from textgauge.judging.sampling.estimate import estimate_score
    from textgauge.judging.sampling.sample import sample_segments
    from textgauge.markup.run import run_markup
    from textgauge.markup.scoring import score_markup, selftest_markup
    from textgauge.meta.api import correlate
    from textgauge.meta.results import Correlation, Correlations
    from textgauge.metrics.function import metric
    from textgauge.report.meta_page import write_meta_page
    from textgauge.scoring.api import score, score_files, score_segment, score_systems
    from textgauge.scoring.decoding.mbr import Choice, mbr
    from textgauge.scoring.decoding.pairwise import pairwise
    from textgauge.scoring.listing import list_metrics
    from textgauge.scoring.saving import write_statistics
    from textgauge.scoring.scorer import Scorer
    from textgauge.store.conflicts import Conflict
    from textgauge.store.database import Database
    from textgauge.treebank.api import TokenF1, longest_common_subsequence, score_treebank
    from textgauge.tuning.fit import tune
    from textgauge.tuning.result import Tuning
    from textgauge.web.server import serve
    from textgauge.wmt.check import check_submission
    from textgauge.wmt.hybrids import write_hybrids
    from textgauge.wmt.locate import locate_judgments
    from textgauge.wmt.rank import rank_systems
    from textgauge.wmt.score import score_package

_HOMES = {
    "bench.cards": ["data_cards", "list_datasets"],
    "bench.catalogue": ["find_datasets"],
    "bench.dataset": ["Card", "Dataset", "Example", "Loading"],
    "bench.fetching": ["fetch_datasets"],
    "bench.run": ["run_benchmark"],
    "bench.tables": ["bench_tables"],
    "bench.tables_report": ["write_bench_page"],
    "compare.api": ["compare_systems"],
    "compare.comparison": ["Comparison", "Standing"],
    "compare.page": ["write_compare_page"],
    "judging.campaigns": [
        "create_campaign",
        "list_campaigns",
        "campaign_status",
        "campaign_metrics",
        "export_campaign",
        "add_judge",
        "revoke_judge",
        "renew_link",
        "add_references",
        "delete_campaign",
        "remove_judgments",
    ],
    "judging.evaltrans.similar": ["compare_targets", "similar_targets"],
    "judging.evaltrans.consistency": ["check_database"],
    "judging.evaltrans.consistency_report": ["write_consistency_pairs", "write_consistency_plot"],
    "judging.sampling.estimate": ["estimate_score"],
    "judging.evaltrans.evaluation_report": ["write_evaluation_report"],
    "judging.exchange.exporting": ["export_judgments"],
    "judging.evaltrans.extrapolation": ["evaluate_corpus", "extrapolate_corpus"],
    "judging.exchange.importing": ["import_judgments"],
    "judging.sampling.sample": ["sample_segments"],
    "judging.evaltrans.selection": ["Selection"],
    "judging.evaltrans.edit_costs": ["train_costs"],
    "markup.run": ["run_markup"],
    "markup.scoring": ["score_markup", "selftest_markup"],
    "meta.api": ["correlate"],
    "meta.results": ["Correlation", "Correlations"],
    "tuning.fit": ["tune"],
    "tuning.result": ["Tuning"],
    "metrics.function": ["metric"],
    "core.entries": ["Verdict"],
    "core.errors": ["InputError", "InputWarning", "UnsupportedLanguage"],
    "core.judgments": ["Judgment", "Judgments", "Ranking", "Scale", "Span"],
    "core.key": ["Key"],
    "core.metric": ["Batch", "Metric", "Preparation"],
    "core.scores": ["Result", "Results", "Scores"],
    "core.statistics": ["Statistics"],
    "report.meta_page": ["write_meta_page"],
    "scoring.api": ["score", "score_files", "score_segment", "score_systems"],
    "scoring.listing": ["list_metrics"],
    "scoring.decoding.mbr": ["Choice", "mbr"],
    "scoring.decoding.pairwise": ["pairwise"],
    "scoring.saving": ["write_statistics"],
    "scoring.scorer": ["Scorer"],
    "store.conflicts": ["Conflict"],
    "store.database": ["Database"],
    "treebank.api": ["TokenF1", "longest_common_subsequence", "score_treebank"],
    "web.server": ["serve"],
    "wmt.check": ["check_submission"],
    "wmt.hybrids": ["write_hybrids"],
    "wmt.locate": ["locate_judgments"],
    "wmt.rank": ["rank_systems"],
    "wmt.score": ["score_package"],
}

__all__ = [
    "Batch",
    "Card",
    "Choice",
    "Comparison",
    "Conflict",
    "Correlation",
    "Correlations",
    "Database",
    "Dataset",
    "Example",
    "InputError",
    "InputWarning",
    "Judgment",
    "Judgments",
    "Key",
    "Loading",
    "Metric",
    "Preparation",
    "Ranking",
    "Result",
    "Results",
    "Scale",
    "Scorer",
    "Scores",
    "Selection",
    "Span",
    "Standing",
    "Statistics",
    "TokenF1",
    "Tuning",
    "UnsupportedLanguage",
    "Verdict",
    "__version__",
    "add_judge",
    "add_references",
    "bench_tables",
    "campaign_metrics",
    "campaign_status",
    "check_database",
    "check_submission",
    "compare_systems",
    "compare_targets",
    "correlate",
    "create_campaign",
    "data_cards",
    "delete_campaign",
    "estimate_score",
    "evaluate_corpus",
    "export_campaign",
    "export_judgments",
    "extrapolate_corpus",
    "fetch_datasets",
    "find_datasets",
    "import_judgments",
    "list_campaigns",
    "list_datasets",
    "list_metrics",
    "locate_judgments",
    "longest_common_subsequence",
    "mbr",
    "metric",
    "pairwise",
    "rank_systems",
    "remove_judgments",
    "renew_link",
    "revoke_judge",
    "run_benchmark",
    "run_markup",
    "sample_segments",
    "score",
    "score_files",
    "score_markup",
    "score_package",
    "score_segment",
    "score_systems",
    "score_treebank",
    "selftest_markup",
    "serve",
    "similar_targets",
    "train_costs",
    "tune",
    "write_bench_page",
    "write_compare_page",
    "write_consistency_pairs",
    "write_consistency_plot",
    "write_evaluation_report",
    "write_hybrids",
    "write_meta_page",
    "write_statistics",
]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"textgauge.{module}"), name)
            return value
    raise AttributeError(f"module 'textgauge' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
