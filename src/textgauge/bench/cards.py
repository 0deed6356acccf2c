"""Data cards, and the list of the sets."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from textgauge.bench.catalogue import (
    LocalDataset,
    data_folders,
    find_datasets,
    how_to_get,
    known_datasets,
    locate,
    named_datasets,
)
from textgauge.bench.dataset import Card, Dataset
from textgauge.core.arguments import File
from textgauge.io.output import atomic_folder
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table, as_markdown


def list_datasets(*, data: Sequence[str | Path] = ()) -> list[tuple[Dataset, LocalDataset | None]]:
    """List every known data set, as `textgauge bench list` does.

    Args:
        data: Folders to look in, in place of the cache.

    Returns:
        For each set a pair: its `Dataset`, and what `find_datasets` gives for it, or None if it is absent.
    """
    folders = data_folders(data)
    return [(dataset, locate(dataset, folders)) for dataset in known_datasets()]


def list_report(listed: Sequence[tuple[Dataset, LocalDataset | None]]) -> Report:
    records: list[Record] = [
        {
            "dataset": dataset.name,
            "family": dataset.family,
            "task": dataset.card.task,
            "languages": list(dataset.card.languages),
            "dimensions": list(dataset.card.dimensions),
            "present": local is not None,
            "file": str(local.file) if local else None,
            "how_to_get": None if local else how_to_get(dataset),
        }
        for dataset, local in listed
    ]
    rows: list[list[Cell]] = [
        [
            dataset.name,
            dataset.card.task,
            local is not None,
            str(local.folder) if local else how_to_get(dataset),
        ]
        for dataset, local in listed
    ]
    notes = [f"{dataset.name} runs only when it is named." for dataset, _ in listed if not dataset.by_default]
    table = Table(["dataset", "task", "present", "where it is, or how to get it"], rows, notes)
    return Report(records=lambda: records, tables=lambda: [table])


def data_cards(
    names: Sequence[str] = (),
    *,
    data: Sequence[str | Path] = (),
    output: File | None = None,
    encoding: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Card]:
    """Describe data sets, as `textgauge bench cards` does. A set that is present has the counts of its files.

    Args:
        names: Names, families, files of examples or plug-in files. By default, every known set.
        data: Folders to look in, in place of the cache.
        output: A folder that gets NAME.md for each set.
        encoding: The encoding of your own files, if it is not UTF-8.
        progress: Is called with the number of names done, and their total.

    Returns:
        Each set's `Card`, by its name.
    """
    folders = data_folders(data)
    names = [names] if isinstance(names, str) else names or [dataset.name for dataset in known_datasets()]
    cards: dict[str, Card] = {}
    files_read = []
    for done, name in enumerate(names):
        if progress:
            progress(done, len(names))
        if known := named_datasets(name):
            cards |= {dataset.name: dataset.card for dataset in known}
            present = [local for dataset in known if (local := locate(dataset, folders))]
        else:
            present = find_datasets([name], data=data, encoding=encoding)
        cards |= {local.dataset.name: local.card() for local in present}
        files_read += [local.file for local in present]
    if output is not None:
        with atomic_folder(output, inputs=files_read) as temporary:
            write_cards(cards, temporary)
    return cards


def write_cards(cards: Mapping[str, Card], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, card in cards.items():
        (folder / f"{name}.md").write_bytes(f"{as_markdown(_table(name, card))}\n".encode())


def cards_report(cards: Mapping[str, Card]) -> Report:
    def record(name: str, card: Card) -> Record:
        dimensions = {"dimensions": list(card.dimensions), "definitions": list(card.dimensions.values())}
        return {"dataset": name, **vars(card), **dimensions}

    return Report(
        records=lambda: [record(name, card) for name, card in cards.items()],
        tables=lambda: [_table(name, card) for name, card in cards.items()],
    )


def _table(name: str, card: Card) -> Table:
    fields = {
        "Short name": card.short_name,
        "Task": card.task,
        "Inputs": card.inputs,
        "Languages": ", ".join(card.languages),
        **{f"Dimension {key}": definition or "not defined" for key, definition in card.dimensions.items()},
        "Scale": card.scale,
        "Examples": "" if card.examples is None else f"{card.examples:,}",
        "References, at most": "" if card.references is None else str(card.references),
        "Annotators": card.annotators,
        "Remarks": card.remarks,
        "URL": card.url,
        "Citation": card.citation,
        "Terms": card.terms,
    }
    rows = [[label, " ".join(text.split())] for label, text in fields.items() if text]
    return Table(["Data set", name], rows, title=card.title or name)
