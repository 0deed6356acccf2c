"""Data cards, and the list of the sets."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from textgauge.bench.catalogue import (
    Found,
    data_folders,
    find_datasets,
    how_to_get,
    known_datasets,
    locate,
    named_datasets,
)
from textgauge.bench.dataset import Card, Dataset
from textgauge.core.arguments import File
from textgauge.io.output import whole_folder
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table, as_markdown


def list_datasets(*, data: Sequence[str | Path] = ()) -> list[tuple[Dataset, Found | None]]:
    """Every known set, with its files if they are present."""
    folders = data_folders(data)
    return [(dataset, locate(dataset, folders)) for dataset in known_datasets()]


def list_report(listed: Sequence[tuple[Dataset, Found | None]]) -> Report:
    records: list[Record] = [
        {
            "dataset": dataset.name,
            "family": dataset.family,
            "task": dataset.card.task,
            "languages": list(dataset.card.languages),
            "dimensions": list(dataset.card.dimensions),
            "present": found is not None,
            "file": str(found.file) if found else None,
            "how_to_get": None if found else how_to_get(dataset),
        }
        for dataset, found in listed
    ]
    rows: list[list[Cell]] = [
        [
            dataset.name,
            dataset.card.task,
            found is not None,
            str(found.folder) if found else how_to_get(dataset),
        ]
        for dataset, found in listed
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
    """By name. A set that is present has the counts of its files. `output` gets NAME.md for each."""
    folders, cards = data_folders(data), {}
    names = [names] if isinstance(names, str) else names or [each.name for each in known_datasets()]
    for done, name in enumerate(names):
        if progress:
            progress(done, len(names))
        for dataset in (known := named_datasets(name)):
            found = locate(dataset, folders)
            cards[dataset.name] = found.card() if found else dataset.card
        if not known:
            own = find_datasets([name], data=data, encoding=encoding)
            cards |= {each.dataset.name: each.card() for each in own}
    if output is not None:
        write_cards(cards, output)
    return cards


def write_cards(cards: Mapping[str, Card], folder: File) -> None:
    with whole_folder(folder) as draft:
        for name, card in cards.items():
            (draft / f"{name}.md").write_bytes(f"{as_markdown(_table(name, card))}\n".encode())


def cards_report(cards: Mapping[str, Card]) -> Report:
    def record(name: str, card: Card) -> Record:
        dimensions = {"dimensions": list(card.dimensions), "definitions": list(card.dimensions.values())}
        return {"dataset": name, **vars(card), **dimensions}

    return Report(
        records=lambda: [record(*each) for each in cards.items()],
        tables=lambda: [_table(*each) for each in cards.items()],
    )


def _table(name: str, card: Card) -> Table:
    fields = {
        "Short name": card.short_name,
        "Task": card.task,
        "Inputs": card.inputs,
        "Languages": ", ".join(card.languages),
        **{f"Dimension {each}": definition or "not defined" for each, definition in card.dimensions.items()},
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
