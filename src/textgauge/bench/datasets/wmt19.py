"""WMT19: pairs of a better and a worse translation into English."""

from collections.abc import Sequence
from functools import partial

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example

_SIZES = {"de": 170730, "fi": 64358, "gu": 40220, "kk": 19456, "lt": 43724, "ru": 79704, "zh": 62140}


def load(files: Sequence[str], loading: Loading) -> list[Example]:
    examples = []
    inputs: dict[tuple[str, str], tuple[str, str, list[str]]] = {}  # Each recurs in dozens of pairs.
    for key, pair in loading.document(*files).items():
        texts = pair["src"].text(), pair["ref"].text()
        number, source, references = inputs.setdefault(texts, (str(len(inputs)), texts[0], [texts[1]]))
        for side, score in ("better", 1.0), ("worse", 0.0):
            output = pair[side]
            examples.append(
                Example(
                    key=f"{key}.{side}",
                    hypothesis=output["sys"].text(),
                    references=references,
                    source=source,
                    scores={"DaRR": score},
                    system=output["sys_name"].text(),
                    input=number,
                    language="en",
                )
            )
    return examples


def _dataset(language: str, size: int) -> Dataset:
    pair = f"{language}-en"
    files = [f"wmt19/{pair}/data.pkl", f"wmt19/{pair}/data.converted.json", f"WMT/{pair}/data.pkl"]
    card = Card(
        title=f"WMT2019.{pair}",
        short_name=f"WMT.{pair}",
        task="translation",
        inputs=f"Sentences of the WMT19 news test set for {pair}",
        languages=["en"],
        dimensions={"DaRR": "The translation is the better of its pair (1), or the worse (0)."},
        scale="Pairs derived from direct assessments of 0 to 100, which are not included",
        examples=size,
        references=1,
        annotators="The judges of the WMT19 direct assessment campaign",
        remarks="A translation recurs in many pairs, on either side. A correlation with the 0/1 label, which "
        "is what BEAMetrics reports, is not the shared task's figure: that counts agreeing pairs.",
        url="https://github.com/neulab/BARTScore",
        citation="Ma, Wei, Bojar and Graham 2019. Results of the WMT19 Metrics Shared Task: Segment-Level "
        "and Strong MT Systems Pose Big Challenges. WMT.",
        terms="Apache-2.0 for BARTScore's copy. That does not cover the news text.",
    )
    return Dataset(
        name=f"wmt19-{pair}",
        card=card,
        load=partial(load, files),
        design="better-worse",
        family="wmt19",
        source_language=language,
        files=files,
        aliases=[f"TranslationWMT2019_{language}_en"],
        processed=f"processed.wmt2019.{pair}",
    )


DATASETS = [_dataset(language, size) for language, size in _SIZES.items()]
