"""SummEval: experts' ratings of news summaries."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example
from textgauge.io.json import Node

PAIRED = "summeval.model_annotations.aligned.paired.jsonl"
RETOKENISED = ["summeval/bartscore_version/data.pkl", "summeval/bartscore_version/data.converted.json"]
TWELVE = [f"summeval/M{n}_outputs_annotations.jsonl" for n in (8, 9, 10, 11, 12, 13, 14, 15, 17, 20, 22, 23)]

CARD = Card(
    title="SummEval",
    short_name="Sum",
    task="summarization",
    inputs="100 CNN/DailyMail articles, each summarised by 16 systems",
    languages=["en"],
    dimensions={
        "coherence": "The sentences form a well-ordered whole.",
        "consistency": "The article supports all that the summary states.",
        "fluency": "Each sentence is well formed.",
        "relevance": "The summary has the article's important content, and little else.",
    },
    scale="1 to 5, the mean over the experts",
    examples=1600,
    references=11,
    annotators="Three experts. The ratings of five crowd workers are not used.",
    remarks="The first reference is that of the corpus. The fetched file is BARTScore's copy, whose text is "
    "retokenised and recased, so metrics differ a little from those on BEAMetrics' file.",
    url="https://github.com/Yale-LILY/SummEval",
    citation="Fabbri et al. 2021. SummEval: Re-evaluating Summarization Evaluation. arXiv:2007.12626.",
    terms="MIT, and Apache-2.0 for BARTScore's copy. Neither covers the news articles.",
)


def load(loading: Loading) -> list[Example]:
    if loading.find(PAIRED):
        return _annotated(loading.json_lines(PAIRED))
    examples: list[Example] = []
    for name, article in loading.document(*RETOKENISED).items():
        references = article["ref_summs"].texts()
        for system, summary in article["sys_summs"].items():
            examples.append(
                Example(
                    key=str(len(examples)),
                    hypothesis=summary["sys_summ"].text(),
                    references=references,
                    source=article["src"].text(),
                    scores={
                        annotation: summary["scores"][annotation].number() for annotation in CARD.dimensions
                    },
                    system=system,
                    input=name,
                    language="en",
                )
            )
    return examples


def _annotated(records: Iterable[Node]) -> list[Example]:
    examples = []
    for key, record in enumerate(records):
        if not (experts := record["expert_annotations"].elements()):
            raise record["expert_annotations"].error("the list is empty. Restore the ratings.")
        examples.append(
            Example(
                key=str(key),
                hypothesis=record["decoded"].text(),
                references=record["references"].texts(),
                source=record["text"].text(),
                scores={name: fmean(expert[name].number() for expert in experts) for name in CARD.dimensions},
                system=record["model_id"].text(),
                input=record["id"].text(),
                language="en",
                extra={
                    name: record[name].text() for name in ("id", "model_id", "filepath") if name in record
                },
            )
        )
    return examples


DATASETS = [
    Dataset(
        name="summeval",
        card=CARD,
        load=load,
        files=[PAIRED, *RETOKENISED],
        aliases=["SummarizationCNNDM", "summeval-16"],
        processed="processed.summarization.cnndm",
    ),
    Dataset(
        name="summeval-12",
        card=replace(
            CARD,
            title="SummEval, 12 systems",
            short_name="Sum12",
            inputs="100 CNN/DailyMail articles, each summarised by 12 of SummEval's 16 systems",
            examples=1200,
            remarks="The text is in SummEval's own form, but M0, M1, M2 and M5 are absent.",
            terms="MIT, in a third party's copy that states no licence. The news articles are not covered.",
        ),
        load=lambda loading: _annotated(record for name in TWELVE for record in loading.json_lines(name)),
        files=TWELVE,
        by_default=False,
    ),
]
