"""OK-VQA: answers to questions about images, rated for BEAMetrics."""

from statistics import fmean

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example

FILE = "OkVQA.json"

CARD = Card(
    title="OkVQA-Eval",
    short_name="VQA",
    task="visual question answering",
    inputs="Images and questions of OK-VQA. The source is the question alone.",
    languages=["en"],
    dimensions={
        "possibility": "The answer could be true (1) or could not (0).",
        "obviousness": "How many of 100 people would give this answer.",
        "correctness": "The answer is surely right (2), undecidable (1) or surely wrong (0).",
    },
    scale="Means over the annotators: possibility 0 to 1, obviousness 1 to 100, correctness 0 to 2",
    examples=300,
    references=10,
    annotators="Experts at Sorbonne University",
    remarks="The raw possibility and correctness run the other way, and are reversed on loading.",
    url="https://github.com/ThomasScialom/BEAMetrics",
    citation="Scialom and Hill 2021. BEAMetrics. arXiv:2110.09147.",
    terms="No licence is stated.",
)


def load(loading: Loading) -> list[Example]:
    return [
        Example(
            key=key,
            hypothesis=record["hypothesis"].text(),
            references=record["references"].texts(),
            source=record["source_question"].text(),
            scores={
                "possibility": 1 - fmean(record["possibility"].numbers(0, 1)),
                "obviousness": fmean(record["obviousness"].numbers(0, 100)),
                "correctness": 2 - fmean(record["correctness"].numbers(0, 2)),
            },
            # One question may be asked of several images, which the references tell apart.
            input=" | ".join([record["source_question"].text(), *record["references"].texts()]),
            language="en",
        )
        for key, record in loading.document(FILE).items()
    ]


DATASETS = [
    Dataset(
        name="okvqa",
        card=CARD,
        load=load,
        metrics=["exact-match", "answer-f1"],
        files=[FILE],
        how_to_get=f"name a folder with {FILE} after --data; it is in BEAMetrics' data.zip",
        aliases=["OkVQA_eval"],
        processed="processed.OkVQA",
    )
]
