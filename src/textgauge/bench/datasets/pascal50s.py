"""Pascal-50S: which of two captions is better."""

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.bench.datasets.caption_pickle import PICKLE, load_pickled
from textgauge.formats.ratings.examples import Example

PAIRS = "pascal50s/pascal_50s.json"

CARD = Card(
    title="Pascal50s-Eval",
    short_name="Pas",
    task="captioning",
    inputs="1,000 Pascal images",
    languages=["en"],
    dimensions={"score": "The caption was preferred to the other of its pair (1), or was not (0)."},
    scale="A choice between two captions",
    examples=8000,
    references=5,
    annotators="Crowd workers",
    remarks="4,000 pairs, a quarter each of two correct human captions (HC), a correct and an unrelated one "
    "(HI), a human's and a machine's (HM), and two machines' (MM). The fetched file has second-hand labels "
    "and five of the 50 references; BEAMetrics' own has all 50.",
    url="http://vrama91.github.io/cider/",
    citation="Vedantam, Zitnick and Parikh 2015. CIDEr: Consensus-based Image Description Evaluation. CVPR.",
    terms="No licence is stated, and this is a third party's derivative. Do not pass it on.",
)


def load(loading: Loading) -> list[Example]:
    if not loading.find(PAIRS):
        return load_pickled(loading, "pascal50s")
    examples: list[Example] = []
    for category, pairs in loading.document(PAIRS).items():
        for pair in pairs.elements():
            if len(captions := pair["captions"].elements()) != 2:
                raise pair["captions"].error(f"a pair has two captions, not {len(captions)}. Correct it.")
            references, preferred = pair["references"].texts(), pair["label"].index(2)
            for side, caption in enumerate(captions):
                examples.append(
                    Example(
                        key=str(len(examples)),
                        hypothesis=caption.text(),
                        references=references,
                        scores={"score": float(side == preferred)},
                        input=pair["image"].text(),
                        language="en",
                        extra={"category": category},
                    )
                )
    return examples


DATASETS = [
    Dataset(
        name="pascal50s",
        card=CARD,
        load=load,
        design="pairs",
        metrics=["cider"],
        files=[PAIRS, PICKLE],
        aliases=["CaptioningPascal50s"],
        processed="processed.captioning.pascal50s",
    )
]
