"""ASSET: crowd ratings of simplified sentences."""

from collections import defaultdict
from statistics import fmean, pvariance

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example
from textgauge.io.json import Node, printed_list

RELEASE = "asset/human_ratings/human_ratings.csv"
LATER = "simplification_absolute_ratings.csv"
_SHARED = ["simplification", "aspect", "worker_id", "rating"]

CARD = Card(
    title="ASSET-Eval",
    short_name="Asv",
    task="simplification",
    inputs="Wikipedia sentences of the ASSET test set",
    languages=["en"],
    dimensions={
        "fluency": "The simplification is well-formed English.",
        "meaning": "It keeps the meaning of the source.",
        "simplicity": "It is easier to understand than the source.",
    },
    scale="Rated from 0 to 100. A score is the mean of the ratings, each standardised within its worker.",
    examples=100,
    references=10,
    annotators="Screened crowd workers, 15 for each example and dimension",
    remarks="ASSET's own release has 100 examples. BEAMetrics reads a later file with 162, and divides the "
    "ratings by their variance where a z-score takes the standard deviation.",
    url="https://github.com/facebookresearch/asset",
    citation="Alva-Manchego et al. 2020. ASSET: A Dataset for Tuning and Evaluation of Sentence "
    "Simplification Models with Multiple Rewriting Transformations. ACL.",
    terms="CC BY-NC 4.0: no commercial use. That does not cover the quoted Wikipedia sentences.",
)


def load(loading: Loading) -> list[Example]:
    if released := loading.find(RELEASE):
        source, sentence = "original", "original_sentence_id"
        rows = loading.rows(RELEASE, columns=[source, sentence, *_SHARED])
        streams = loading.parallel(*(f"asset/dataset/asset.test.simp.{k}" for k in range(10)))
    else:
        source, sentence = "source", "sentence_id"
        rows = loading.rows(LATER, columns=[source, sentence, "simplification_type", "references", *_SHARED])
    groups: dict[str, tuple[Node, dict[str, list[float]]]] = {}
    for row, rating in zip(rows, _standardised(rows, loading), strict=True):
        if (aspect := row["aspect"].text()) not in CARD.dimensions:
            raise row["aspect"].error(f"'{aspect}' is none of {', '.join(CARD.dimensions)}. Correct it.")
        kind = "system" if released else row["simplification_type"].text()
        if kind not in ("system", "human"):
            raise row["simplification_type"].error(f"'{kind}' is neither system nor human. Correct it.")
        if kind == "system":
            key = f"{row[sentence].text()}_{row['simplification'].text()}"
            groups.setdefault(key, (row, defaultdict(list)))[1][aspect].append(rating)
    return [
        Example(
            key=key,
            hypothesis=row["simplification"].text(),
            references=streams[row[sentence].index(len(streams))]
            if released
            else printed_list(row["references"]).texts(),
            source=row[source].text(),
            scores={aspect: fmean(values) for aspect, values in ratings.items()},
            system=row["system_name"].text() or None if "system_name" in row else None,
            input=row[sentence].text(),
            language="en",
        )
        for key, (row, ratings) in groups.items()
    ]


def _standardised(rows: list[Node], loading: Loading) -> list[float]:
    """Over all of a worker's rows, whatever their aspect or type."""
    ratings = [(row["worker_id"].text(), row["rating"].number()) for row in rows]
    by_worker = defaultdict(list)
    for worker, rating in ratings:
        by_worker[worker].append(rating)
    means = {worker: fmean(values) for worker, values in by_worker.items()}
    power = 1 if loading.original else 0.5
    spreads = {worker: pvariance(values) ** power for worker, values in by_worker.items()}
    for worker in (worker for worker, spread in spreads.items() if not spread):
        loading.warn(
            f"{rows[0].file}: the ratings of worker {worker} do not vary, so each has a z-score of 0."
        )
    return [(rating - means[worker]) / (spreads[worker] or 1) for worker, rating in ratings]


DATASETS = [
    Dataset(
        name="asset",
        card=CARD,
        load=load,
        metrics=["sari"],
        files=[RELEASE, LATER],
        aliases=["SimplificationLikertSystem"],
        processed="processed.simplification.likert_system",
    )
]
