"""Users' own data sets: a file of examples, or a plug-in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path

from textgauge.bench.dataset import Card, Dataset, Example, Loading
from textgauge.formats.compression import SUFFIXES
from textgauge.formats.judged_examples import read_judged_examples
from textgauge.model.errors import InputError
from textgauge.model.plugins import load_file, users_code


def unified_examples(
    path: Path, *, dimensions: Sequence[str] = (), encoding: str | None = None, warn: Callable[[str], None]
) -> list[Example]:
    names = [field.name for field in fields(Example)]
    return [
        Example(**{name: getattr(example, name) for name in names})
        for example in read_judged_examples(str(path), dimensions=dimensions, encoding=encoding, warn=warn)
    ]


def file_dataset(
    path: Path, *, known: Iterable[Dataset], encoding: str | None, warn: Callable[[str], None]
) -> Dataset:
    """A processed file of BEAMetrics is its set. Any other is named after the file, and read at once."""
    plain = path.with_suffix("") if path.suffix in SUFFIXES else path
    same = next((dataset for dataset in known if dataset.processed == plain.name), None)
    examples = unified_examples(
        path, dimensions=list(same.card.dimensions) if same else (), encoding=encoding, warn=warn
    )
    if same:
        return replace(same, load=lambda _: examples, files=())
    name = (
        plain.stem
        if plain.suffix.lower() in (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt")
        else plain.name
    )
    card = Card(
        title=name,
        languages=list(dict.fromkeys(example.language for example in examples if example.language)),
        dimensions={dimension: "" for example in examples for dimension in example.scores},
    )
    return Dataset(name=name, card=card, load=lambda _: examples)


def plugin_datasets(path: Path) -> list[Dataset]:
    return _declared(vars(load_file(path)).values(), str(path))


def installed_datasets(name: str, load: Callable[[], object]) -> list[Dataset]:
    """What an entry point offers: a Dataset, or a list of them."""
    with users_code(f"loading the data set {name}"):
        return _declared([load()], f"the entry point {name}")


def _declared(values: Iterable[object], place: str) -> list[Dataset]:
    flat = (each for value in values for each in (value if isinstance(value, list | tuple) else [value]))
    datasets = {id(each): each for each in flat if isinstance(each, Dataset)}
    if not datasets:
        raise InputError("there is no data set here. Define a Dataset. A metric goes after -m.", file=place)
    return [_guarded(dataset, place) for dataset in datasets.values()]


def _guarded(dataset: Dataset, place: str) -> Dataset:
    name = dataset.name
    for wrong, remedy in [
        # The name becomes that of output files.
        (not isinstance(name, str) or not name.strip(". ") or {*"/\\\0"} & {*name}, "a name without slashes"),
        (not isinstance(dataset.card, Card), "a Card"),
        (dataset.design not in ("ratings", "pairs", "better-worse"), "design ratings, pairs or better-worse"),
        (isinstance(dataset.files, str) or isinstance(dataset.metrics, str), "lists for files and metrics"),
        (isinstance(getattr(dataset.card, "languages", ()), str), "a list of languages"),
        (not hasattr(getattr(dataset.card, "dimensions", {}), "items"), "dimensions as {name: definition}"),
    ]:
        if wrong:
            raise InputError(f"the data set {name!r} is not well declared. Give it {remedy}.", file=place)

    def load(loading: Loading) -> list[Example]:
        with users_code(f"loading the data set {name}"):
            return list(dataset.load(loading))

    return replace(dataset, load=load)
