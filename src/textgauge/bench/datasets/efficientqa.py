"""EfficientQA: systems' answers that are not among a question's listed ones."""

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example

FILES = ["efficientqa/NQ-open.efficientqa.test.1.1.jsonl", "NQ-open.efficientqa.test.1.1.jsonl"]
_LABELS = {
    "def_correct_predictions": {"consistency": 1.0, "plausibility": 1.0},
    "poss_correct_predictions": {"consistency": 1.0, "plausibility": 0.0},
    "def_incorrect_predictions": {"consistency": 0.0, "plausibility": 0.0},
}

CARD = Card(
    title="EfficientQA",
    short_name="QA",
    task="question answering",
    inputs="1,769 open-domain questions of Natural Questions, of which 1,576 have judged answers",
    languages=["en"],
    dimensions={
        "consistency": "The answer is definitely or possibly correct (1), or is incorrect (0).",
        "plausibility": "The answer is definitely correct (1), or is not (0).",
    },
    scale="0 or 1",
    examples=5886,
    references=17,
    annotators="Three raters",
    remarks="The names are BEAMetrics' and mislead: plausibility is the strict label. A question's answers, "
    "1 to 17, are all references, where BEAMetrics uses the first. No judged answer is one of those strings.",
    url="https://github.com/google-research-datasets/natural-questions",
    citation="Min et al. 2021. NeurIPS 2020 EfficientQA Competition: Systems, Analyses and Lessons Learned.",
    terms="CC BY-SA 3.0.",
)


def load(loading: Loading) -> list[Example]:
    return [
        Example(
            key=f"{number}.{label}.{position}",
            hypothesis=answer.text(),
            references=record["answer"].texts(),
            source=record["question"].text(),
            scores=scores,
            input=record["question"].text(),
            language="en",
        )
        for number, record in enumerate(loading.json_lines(*FILES))
        for label, scores in _LABELS.items()
        for position, answer in enumerate(record[label].elements())
    ]


DATASETS = [
    Dataset(
        name="efficientqa",
        card=CARD,
        load=load,
        metrics=["exact-match", "answer-f1"],
        files=FILES,
        aliases=["NeurIPS2020openQA"],
        processed="processed.open_qa.neurips2020",
    )
]
