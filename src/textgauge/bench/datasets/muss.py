"""MUSS: simplifications in three languages, rated by native speakers."""

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example, read_examples

FILE = "muss.json"

CARD = Card(
    title="MUSS",
    short_name="MUS",
    task="simplification",
    inputs="The test sentences of the MUSS paper, which include Newsela text",
    languages=["en", "fr", "es"],
    dimensions={
        "simplicity": "The output is simpler than the source.",
        "adequacy": "It keeps the meaning of the source.",
        "fluency": "It is grammatical.",
    },
    scale="Likert. BEAMetrics' card says 1 to 4, and its rubric 0 to 4.",
    examples=150,
    references=1,
    annotators="Volunteer native speakers: five for English, two for French and two for Spanish",
    url="https://arxiv.org/abs/2005.00352",
    citation="Martin et al. 2020. MUSS: Multilingual Unsupervised Sentence Simplification by Mining "
    "Paraphrases. arXiv:2005.00352.",
    terms="The Newsela text needs an agreement of its own: https://newsela.com/data/",
)


def load(loading: Loading) -> list[Example]:
    return read_examples(str(loading.path(FILE)), dimensions=list(CARD.dimensions), warn=loading.warn)


DATASETS = [
    Dataset(
        name="muss",
        card=CARD,
        load=load,
        metrics=["sari"],
        files=[FILE],
        how_to_get=f"name a folder with {FILE} after --data; it is in BEAMetrics' data.zip",
        aliases=["SimplificationMUSS"],
        processed="processed.simplification.MUSS",
    )
]
