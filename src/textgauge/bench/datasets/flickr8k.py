"""Flickr8k: how well a caption fits an image."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.bench.datasets.caption_pickle import PICKLE, load_pickled
from textgauge.formats.ratings.examples import Example
from textgauge.io.json import Node

RATINGS = "flickr8k/ExpertAnnotations.txt"

CARD = Card(
    title="Flickr8K",
    short_name="Fli",
    task="captioning",
    inputs="1,000 Flickr images, each paired with captions that were written for images of the set",
    languages=["en"],
    dimensions={"score": "The caption is unrelated to the image (1), up to fully correct (4)."},
    scale="1 to 4, the mean of three ratings",
    examples=5664,
    references=5,
    annotators="Three of 21 native speakers for each example",
    remarks="The 158 captions that are among their own references are left out. Papers on captioning keep "
    "each rating as a point of its own and report Kendall's tau-c, so their figures differ.",
    url="https://www.jair.org/index.php/jair/article/view/10833",
    citation="Hodosh, Young and Hockenmaier 2013. Framing Image Description as a Ranking Task: Data, Models "
    "and Evaluation Metrics. JAIR 47.",
    terms="No licence is stated, and this is a third party's copy. Cite the authors, and do not pass it on.",
)


def load(loading: Loading) -> list[Example]:
    if not loading.find(RATINGS):
        return load_pickled(loading, "flickr8k")
    captions = {name: text for _, (name, text) in _rows(loading, "flickr8k/Flickr8k.token.txt", 2)}
    references = defaultdict(list)
    for name, text in captions.items():
        references[name.rpartition("#")[0]].append(text)
    examples: list[Example] = []
    for row, (image, name, *cells) in _rows(loading, RATINGS, 5):
        if name not in captions or image not in references:
            raise row.error(f"{name} or {image} is not in Flickr8k.token.txt. Restore the changed file.")
        ratings = Node(cells, row.file, row.line).numbers(1, 4)
        if captions[name] not in references[image]:
            examples.append(
                Example(
                    key=str(len(examples)),
                    hypothesis=captions[name],
                    references=references[image],
                    scores={"score": fmean(ratings)},
                    input=image,
                    language="en",
                    extra={"ratings": ratings},
                )
            )
    return examples


def _rows(loading: Loading, name: str, width: int) -> Iterator[tuple[Node, list[str]]]:
    file = str(loading.path(name))
    for number, line in enumerate(loading.lines(name), 1):
        row = Node(line, file, number)
        if len(cells := line.split("\t")) == width:
            yield row, cells
        elif line.strip():
            raise row.error(f"there are {len(cells)} fields between tabs, not {width}. Restore the file.")


DATASETS = [
    Dataset(
        name="flickr8k",
        card=CARD,
        load=load,
        metrics=["cider"],
        files=[RATINGS, PICKLE],
        aliases=["CaptioningFlickr8k"],
        processed="processed.captioning.flickr8k",
    )
]
