"""REALSumm: how much of the reference's content a summary has."""

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.core.errors import InputError
from textgauge.formats.ratings.examples import Example

SCORES = ["realsumm/scores_dicts/{}.pkl", "realsumm/scores_dicts/{}.converted.json"]
ARTICLES = "realsumm/selected_docs_for_human_eval/abs/ptr_generator/src.txt"
# BEAMetrics has the whole CNN/DailyMail test set instead, in which the articles are on these lines, from 0.
RENAMED, TEST_SET = "realsum/REALSumm_scores_dicts_{}.pkl", "realsum/cnndm.src.txt"
POSITIONS = """
1017 10586 11343 1521 2736 3789 5025 5272 5576 6564 7174 7770 8334 9325 9781 10231 10595 11351 1573 2748
3906 5075 5334 5626 6714 7397 7823 8565 9393 9825 10325 10680 11355 1890 307 4043 5099 5357 5635 6731 7535
7910 8613 9502 10368 10721 1153 19 3152 4303 5231 5420 5912 6774 7547 8001 8815 9555 10537 10824 1173 1944
3172 4315 5243 5476 6048 6784 7584 8054 8997 9590 10542 11049 1273 2065 3583 4637 5244 5524 6094 6976 7626
8306 9086 9605 10563 11264 1492 2292 3621 4725 5257 5558 6329 7058 7670 8312 9221 9709
"""

CARD = Card(
    title="REALSumm",
    short_name="Rea",
    task="summarization",
    inputs="100 CNN/DailyMail articles, each summarised by 14 abstractive and 11 extractive systems",
    languages=["en"],
    dimensions={"litepyramid_recall": "The share of the reference's content units that the summary has."},
    scale="0 to 1",
    examples=2500,
    references=1,
    annotators="Crowd workers, four for each task",
    remarks="BART is in both groups with the same summaries and scores. It counts twice, as in the paper.",
    url="https://github.com/neulab/REALSumm",
    citation="Bhandari et al. 2020. Re-evaluating Evaluation in Text Summarization. EMNLP.",
    terms="CC BY 4.0. That does not cover the news articles.",
)


def load(loading: Loading) -> list[Example]:
    released = loading.find(*(name.format("abs") for name in SCORES))
    articles = loading.lines(ARTICLES) if released else _selected(loading)
    return [
        Example(
            key=f"{group}_{key}_{name}",
            hypothesis=_unmarked(summary["system_summary"].text()),
            references=[_unmarked(record["ref_summ"].text())],
            source=articles[number := record["doc_id"].index(len(articles))],
            scores={"litepyramid_recall": summary["scores"]["litepyramid_recall"].number()},
            system=f"{group}/{name}",
            input=str(number),
            language="en",
        )
        for group in ("abs", "ext")
        for key, record in loading.document(*(name.format(group) for name in [*SCORES, RENAMED])).items()
        for name, summary in record["system_summaries"].items()
    ]


def _selected(loading: Loading) -> list[str]:
    lines, positions = loading.lines(TEST_SET), list(map(int, POSITIONS.split()))
    if len(lines) <= max(positions):
        raise InputError(
            f"there are only {len(lines):,} lines. Put the whole CNN/DailyMail test set here.",
            file=str(loading.path(TEST_SET)),
        )
    return [lines[position] for position in positions]


def _unmarked(text: str) -> str:
    return text.replace("<t> ", "").replace(" </t>", "")


DATASETS = [
    Dataset(
        name="realsumm",
        card=CARD,
        load=load,
        files=[name.format("abs") for name in [*SCORES, RENAMED]],
        aliases=["REALSum_eval"],
        processed="processed.realsum.json",
    )
]
