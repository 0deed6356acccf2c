"""Multilingual SummEval: summaries in eight languages, judged against the reference."""

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example
from textgauge.io.archive import FileTree
from textgauge.io.json import table_rows

FORMS = [
    "multi_summeval/resulting_data",
    "multi_summeval/resulting_data.tar",
    "Multi_SummEval/DE",  # BEAMetrics has the languages' folders one level up.
]

CARD = Card(
    title="SummEval-multi",
    short_name="mSu",
    task="summarization",
    inputs="135 articles in each language, each summarised by two systems. The articles are not included.",
    languages=["de", "es", "fr", "ru", "tr", "en", "zh", "id"],
    dimensions={
        "focus": "How much of the summary's content is in the reference, like precision.",
        "coverage": "How much of the reference's content is in the summary, like recall.",
    },
    scale="Direct assessment, released as z-scores",
    examples=2160,
    references=1,
    annotators="Three crowd workers for each example",
    remarks="The workers compared with the reference, not with the article. The languages are pooled.",
    url="https://github.com/fajri91/Multi_SummEval",
    citation="Koto, Lau and Baldwin 2021. Evaluating the Efficacy of Summarization Evaluation across "
    "Languages. arXiv:2106.01478.",
    terms="No licence is stated. Do not pass it on.",
)


def load(loading: Loading) -> list[Example]:
    path = loading.path(*FORMS)
    tree = FileTree(path.parent if path.name == "DE" else path, warn=loading.warn)

    def text(name: str) -> str:
        with tree.open(name) as file:
            return " ".join(line.strip() for line in file.lines())

    examples = []
    for language in CARD.languages:
        folder = language.upper()
        with tree.open(f"{folder}/score.csv") as file:
            rows = list(table_rows(file, ["id", "model", *CARD.dimensions]))
        for number, row in enumerate(rows):
            name, system = row["id"].text().zfill(6 if language == "zh" else 0), row["model"].text()
            if system not in ("BERT", "PG") or "/" in name:
                raise row.error(f"there is no summary {name} by '{system}'. The models are BERT and PG.")
            examples.append(
                Example(
                    key=f"{folder}.{number}",
                    hypothesis=text(f"{folder}/pred_{system}/{name}"),
                    references=[text(f"{folder}/gold/{name}")],
                    scores={name: row[name].number() for name in CARD.dimensions},
                    system=system,
                    input=f"{folder}.{name}",
                    language=language,
                )
            )
    return examples


DATASETS = [
    Dataset(
        name="multi-summeval",
        card=CARD,
        load=load,
        files=FORMS,
        aliases=["SummarizationMultiSummEval"],
        processed="processed.multi_summeval",
    )
]
