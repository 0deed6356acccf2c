"""Users' own data sets: a file of examples, or a plug-in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import cast, get_args

from textgauge.bench.agreement import Design
from textgauge.bench.dataset import Card, Dataset, Example, Loading
from textgauge.core.errors import InputError, Warn
from textgauge.core.plugins import load_file, users_code
from textgauge.formats.ratings.examples import read_judged_examples
from textgauge.io.compression import SUFFIXES
from textgauge.io.json import read_document


def unified_examples(
    path: Path, *, dimensions: Sequence[str] = (), encoding: str | None = None, warn: Warn
) -> list[Example]:
    names = [field.name for field in fields(Example)]
    return [
        Example(**{name: getattr(example, name) for name in names})
        for example in read_judged_examples(str(path), dimensions=dimensions, encoding=encoding, warn=warn)
    ]


def file_dataset(path: Path, *, known: Iterable[Dataset], encoding: str | None, warn: Warn) -> Dataset:
    """A processed file of a known set is that set. Any other is named after the file, and read at once."""
    plain = path.with_suffix("") if path.suffix in SUFFIXES else path
    described, design = _description(plain, warn)
    same = next(
        (each for each in known if each.processed == plain.name or (each.name, each.card.task) == described),
        None,
    )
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
    return Dataset(name=name, card=card, design=design, load=lambda _: examples)


def _description(path: Path, warn: Warn) -> tuple[tuple[str, str] | None, Design]:
    """The name and task, and the design, that `bench run -o` noted beside a processed file."""
    if path.suffix != ".json" or not (beside := path.with_suffix(".about.json")).is_file():
        return None, "ratings"
    about = read_document(str(beside), warn=warn)
    if (design := about["design"].text()) not in get_args(Design):
        raise about["design"].error("this is no design. Write ratings, pairs or better-worse.")
    return (about["name"].text(), about["task"].text()), cast(Design, design)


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
