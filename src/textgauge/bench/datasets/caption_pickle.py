"""The one file in which BEAMetrics keeps both sets of captions."""

from textgauge.bench.dataset import Loading
from textgauge.formats.ratings.examples import Example

PICKLE = "captioning_human_judgments.pkl"


def load_pickled(loading: Loading, name: str) -> list[Example]:
    entry = loading.document(PICKLE)[name]
    columns = [entry[column].elements() for column in ("candidate", "reference", "score")]
    if len(set(counts := list(map(len, columns)))) > 1:
        raise entry.error(f"candidate, reference and score differ in length: {counts}. Restore the file.")
    images: dict[frozenset[str], int] = {}  # They are not named, but their references tell them apart.
    return [
        Example(
            key=str(key),
            hypothesis=caption.text(),
            references=(texts := references.texts()),
            scores={"score": score.number()},
            input=str(images.setdefault(frozenset(texts), len(images))),
            language="en",
        )
        for key, (caption, references, score) in enumerate(zip(*columns, strict=True))
    ]
