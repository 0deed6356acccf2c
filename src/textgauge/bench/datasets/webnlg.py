"""WebNLG 2017: texts generated from RDF triples."""

from collections.abc import Sequence

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example
from textgauge.io.json import Node

RELEASE = "webnlg2017/all_data_final_averaged.csv"
REPACKED = "webnlg-data.json"

CARD = Card(
    title="WebNLG-Eval",
    short_name="Web",
    task="data to text",
    inputs="223 sets of RDF triples from the 2017 challenge, each put into words by nine systems",
    languages=["en"],
    dimensions={
        "fluency": "The text reads naturally.",
        "grammar": "It has no errors of grammar or spelling.",
        "semantics": "It says what the triples say.",
    },
    scale="1 to 3, the mean over the workers",
    examples=2007,
    references=3,
    annotators="254 CrowdFlower workers, usually three for each text",
    remarks="An example has one to three references, whose punctuation is split off while that of the "
    "outputs is not. 25 outputs are empty. The rated human texts are left out.",
    url="https://github.com/abevieiramota/challenge-webnlg",
    citation="Shimorina et al. 2019. WebNLG Challenge: Human Evaluation Results.",
    terms="No licence is stated, and this is a third party's copy. Do not pass it on.",
)


def load(loading: Loading) -> list[Example]:
    if not loading.find(RELEASE):
        return [
            _example(key, record, record["source"], record["hypothesis"], record["references"].texts())
            for key, record in enumerate(loading.document(REPACKED).elements())
        ]
    lines = loading.parallel(
        "webnlg2017/MRs.txt", *(f"webnlg2017/gold-sample-reference{k}.lex" for k in "012")
    )
    references = {triples: [text for text in texts if text.strip()] for triples, *texts in lines}
    examples: list[Example] = []
    for row in loading.rows(RELEASE, columns=["mr", "team", "text", *CARD.dimensions]):
        if (triples := row["mr"].text()) not in references:
            raise row["mr"].error("these triples are no line of MRs.txt. Restore the file that was changed.")
        if row["team"].text() != "webnlg":
            examples.append(_example(len(examples), row, row["mr"], row["text"], references[triples]))
    return examples


def _example(key: int, record: Node, triples: Node, text: Node, references: Sequence[str]) -> Example:
    return Example(
        key=str(key),
        hypothesis=text.text(),
        references=references,
        source=triples.text().split("<br>"),
        scores={name: record[name].number() for name in CARD.dimensions},
        system=record["team"].text() if "team" in record else None,
        input=triples.text(),
        language="en",
    )


DATASETS = [
    Dataset(
        name="webnlg",
        card=CARD,
        load=load,
        files=[RELEASE, REPACKED],
        aliases=["Data2textWebNLG", "webnlg2017"],
        processed="processed.data2text.webnlg",
    )
]
