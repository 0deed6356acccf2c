"""From what a user names to data sets, and to the folders that hold them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path

from textgauge.bench.checking import checked
from textgauge.bench.dataset import Card, Dataset, Example, Loading
from textgauge.bench.own import file_dataset, installed_datasets, plugin_datasets
from textgauge.core.errors import InputError, Warn, choices, issue_warning
from textgauge.core.plugins import entry_points
from textgauge.io.download import cache_folder

_MODULES = (
    "asset muss webnlg flickr8k pascal50s summeval multi_summeval realsumm efficientqa okvqa wmt19 wmt_da"
)
_INNER_FOLDERS = ("", "nlg", "wmt", "raw")


@dataclass(frozen=True)
class Found:
    """A data set that is present."""

    dataset: Dataset
    folder: Path
    file: Path  # the one that showed it to be here
    _cards: list[Card] = field(default_factory=list, repr=False, compare=False)

    def load(self, *, original: bool = False, warn: Warn = issue_warning) -> Sequence[Example]:
        """The examples, checked. `original` repeats the faults of BEAMetrics' loader."""
        loaded = self.dataset.load(Loading(folder=self.folder, original=original, warn=warn))
        examples = checked(loaded, self.dataset, str(self.file))
        card = self.dataset.card
        self._cards[:] = [
            replace(
                card,
                dimensions=card.dimensions or {name: "" for each in examples for name in each.scores},
                examples=len(examples),
                references=max(len(example.references) for example in examples),
            )
        ]
        return examples

    def card(self) -> Card:
        """With the counts of these files, since a set's releases differ. They are loaded if need be."""
        if not self._cards:
            self.load()
        return self._cards[0]


@cache
def built_in_datasets() -> tuple[Dataset, ...]:
    modules = (import_module(f"textgauge.bench.datasets.{name}") for name in _MODULES.split())
    return tuple(dataset for module in modules for dataset in module.DATASETS)


def known_datasets() -> list[Dataset]:
    """Those built in, and those of installed packages."""
    points = sorted(entry_points("datasets").items())
    datasets = [*built_in_datasets(), *(each for point in points for each in installed_datasets(*point))]
    _refuse_namesakes(datasets)
    return datasets


def named_datasets(name: str) -> list[Dataset]:
    """The known sets that have this name, family or alias."""

    def fits(dataset: Dataset) -> bool:
        return _plain(name) in map(_plain, (dataset.name, dataset.family or dataset.name, *dataset.aliases))

    # An installed plug-in that is broken must not stop the built-in sets.
    return list(filter(fits, built_in_datasets())) or list(filter(fits, known_datasets()))


def unknown_name(name: str) -> InputError:
    names = (each for dataset in known_datasets() for each in (dataset.family, dataset.name) if each)
    return InputError(f"there is no data set or file '{name}'. {choices(name, dict.fromkeys(names))}")


def data_folders(data: Sequence[str | Path]) -> list[Path]:
    """Where sets are looked for, in order. Without `data`, in the cache."""
    if isinstance(data, str | Path):
        data = [data]
    for folder in data:
        if not os.path.isdir(folder):
            raise InputError("no such folder. Name a folder of data sets after --data.", file=str(folder))
    return [Path(folder, inner) for folder in data for inner in _INNER_FOLDERS] or [cache_folder() / "bench"]


def locate(dataset: Dataset, folders: Sequence[Path]) -> Found | None:
    if not dataset.files:
        return Found(dataset, folders[0], Path(dataset.name))
    for folder in folders:
        if file := Loading(folder=folder).find(*dataset.files):
            return Found(dataset, folder, file)
    return None


def how_to_get(dataset: Dataset) -> str:
    if dataset.how_to_get:
        return dataset.how_to_get
    if dataset in built_in_datasets():
        return f"textgauge bench fetch {dataset.name}"
    return f"put {dataset.files[0]} in a folder, and name that after --data"


def find_datasets(
    names: Sequence[str] = (),
    *,
    data: Sequence[str | Path] = (),
    encoding: str | None = None,
) -> list[Found]:
    """The sets, families, data files and plug-in files named, or else every set that is present."""
    return search_datasets(names, data=data, encoding=encoding, warn=issue_warning)


def search_datasets(
    names: Sequence[str], *, data: Sequence[str | Path], encoding: str | None, warn: Warn
) -> list[Found]:
    folders = data_folders(data)
    where = f"in {', '.join(map(str, data))}" if data else f"in the cache ({folders[0]})"
    if not names:
        located = (locate(dataset, folders) for dataset in known_datasets() if dataset.by_default)
        if found := [each for each in located if each]:
            return found
        raise InputError(
            f"there is no data set {where}. Run 'textgauge bench fetch', name a folder of them after --data, "
            "or name a file of your own. 'textgauge bench list' shows the sets."
        )
    found = []
    for name in dict.fromkeys(map(str, [names] if isinstance(names, str) else names)):
        path, places = Path(name), folders
        if not (datasets := named_datasets(name)):
            if not os.path.exists(path):
                raise unknown_name(name)
            if path.is_dir():
                raise InputError("this is a folder. Put --data before it, or name a file.", file=name)
            if path.suffix != ".py":
                dataset = file_dataset(path, known=built_in_datasets(), encoding=encoding, warn=warn)
                found.append(Found(dataset, path.parent, path))
                continue
            datasets, places = plugin_datasets(path), [path.parent, *folders]
        here = {dataset.name: each for dataset in datasets if (each := locate(dataset, places))}
        absent = [dataset for dataset in datasets if dataset.name not in here]
        if absent:
            remedy = how_to_get(absent[0])
            if not absent[0].how_to_get and absent[0] in built_in_datasets():
                wanted = " ".join(dataset.name for dataset in absent) if here else name
                remedy = f"textgauge bench fetch {wanted}" + (f" --data {data[0]}" if data else "")
            if not here:
                raise InputError(f"{name} is not {where}. To get it: {remedy}")
            warn(f"{name} lacks {', '.join(each.name for each in absent)} {where}. To get the rest: {remedy}")
        found += [each for each in here.values() if each not in found]
    _refuse_namesakes([each.dataset for each in found])
    return found


def _plain(name: str) -> str:
    return name.casefold().replace("_", "-")


def _refuse_namesakes(datasets: Sequence[Dataset]) -> None:
    names = [dataset.name.casefold() for dataset in datasets]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two data sets are named '{twice[0]}'. Rename one of them, or its file.")
