"""WMT15 and WMT16: direct assessments of single translations."""

from functools import partial

from textgauge.bench.dataset import Card, Dataset, Loading
from textgauge.formats.ratings.examples import Example
from textgauge.io.json import Node

_YEARS = {
    15: ("newstest2015", 500, "cs-en de-en fi-en ru-en"),
    16: ("DAseg.newstest2016", 560, "cs-en de-en fi-en ro-en ru-en tr-en en-ru"),
}


def load(pattern: str, loading: Loading) -> list[Example]:
    names = [pattern.format(part) for part in ("human", "mt-system", "reference", "source")]
    file = str(loading.path(names[0]))
    return [
        Example(
            key=str(line),
            hypothesis=hypothesis,
            references=[reference],
            source=source,
            scores={"adequacy": Node(score, file, line).number()},
            input=source,
            language=pattern.rpartition("-")[2],
        )
        for line, (score, hypothesis, reference, source) in enumerate(loading.parallel(*names), 1)
    ]


def _dataset(year: int, pair: str) -> Dataset:
    stem, size, _ = _YEARS[year]
    pattern = f"wmt{year}-daseg/{stem}.{{}}.{pair}"
    card = Card(
        title=f"WMT20{year} DAseg {pair}",
        short_name=f"WMT{year}.{pair}",
        task="translation",
        inputs=f"A sample of the translations submitted to the WMT{year} news task for {pair}",
        languages=[pair[3:]],
        dimensions={"adequacy": "The translation has the meaning of the reference."},
        scale="Direct assessment, released as standardised scores",
        examples=size,
        references=1,
        annotators="Crowd workers",
        remarks="The systems are not named. This set is not part of BEAMetrics.",
        url="https://github.com/cyr19/MENLI",
        citation=f"Graham et al., the segment-level direct assessments of WMT{year}.",
        terms="MIT for MENLI's copy. That does not cover the news text.",
    )
    return Dataset(
        name=f"wmt{year}-{pair}",
        card=card,
        load=partial(load, pattern),
        family=f"wmt{year}",
        source_language=pair[:2],
        files=[pattern.format("human")],
        aliases=[f"wmt{year}-daseg"],
    )


DATASETS = [_dataset(year, pair) for year, (*_, pairs) in _YEARS.items() for pair in pairs.split()]
