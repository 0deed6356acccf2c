"""Appraise's batch files, which say what an annotator's n-th item was where the export does not."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from textgauge.core.errors import InputError
from textgauge.core.judgments import JudgedText
from textgauge.io.text import TextFile


class Shown(NamedTuple):
    judge: str
    number: int
    document: str


class Item(NamedTuple):
    line: int  # of the test set, from 1
    text: JudgedText


Batch = dict[tuple[int, str], Item]  # by number and document


def fits(head: str) -> bool:
    return head.lstrip().startswith("[") and '"items"' in head and '"itemID"' in head


def items(shown: Sequence[Shown], export: TextFile, given: Sequence[str]) -> list[Item]:
    """Each from the batch that has all of its annotator's items, since batches may share a number."""
    folder = Path(export.path).parent
    beside = (path for name in ("batches*.json*", "data/batches*.json*") for path in folder.glob(name))
    batches = [batch for path in given or sorted(map(str, beside)) for batch in _batches(path, export)]
    by_judge: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for each in shown:
        by_judge[each.judge].add(each[1:])
    batch_of = {}
    for judge, seen in by_judge.items():
        fitting = [batch for batch in batches if seen <= batch.keys()]
        if not fitting or any(batch[at].line != fitting[0][at].line for batch in fitting for at in seen):
            fault = "several batches have" if fitting else "no batch has"
            raise InputError(
                "its item numbers are places in an annotator's batch, not segments, and "
                + (f"{fault} all items of {judge}" if batches else "the batches are missing")
                + ". Give the campaign's batch file among the judgments, or put it beside this file as "
                "batches.json.",
                file=export.name,
            )
        batch_of[judge] = fitting[0]
    return [batch_of[each.judge][each[1:]] for each in shown]


def _batches(path: str, export: TextFile) -> Iterator[Batch]:
    with TextFile(path, warn=export.warn) as file:
        text = file.read()
    try:
        for batch in json.loads(text):
            yield {
                (int(item["itemID"]), item["documentID"]): Item(
                    int(item["_item"].split(" | ")[1]) + 1,
                    JudgedText(str(item["sourceText"]), str(item["targetText"])),
                )
                for item in batch["items"]
                if "_item" in item
            }
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
        raise InputError(
            "this is not a list of Appraise's batches, with items that have an itemID, a documentID, their "
            "texts, and an _item like 'system | line | document'. Check that the file is whole.",
            file=path,
        ) from None
