"""Reads processed files, ours or BEAMetrics' own, as arrays of human and metric scores."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from textgauge.bench.agreement import Design
from textgauge.bench.processed import FORMAT
from textgauge.core.errors import InputError, Warn
from textgauge.core.metric import Array
from textgauge.io.text import TextFile

_ABOUT = ".about.json"
_THEIR_NAMES = {
    "captioning.flickr8k": "flickr8k",
    "captioning.pascal50s": "pascal50s",
    "data2text.webnlg": "webnlg",
    "multi_summeval": "multi-summeval",
    "open_qa.neurips2020": "efficientqa",
    "realsum": "realsumm",
    "simplification.likert_system": "asset",
    "simplification.muss": "muss",
    "summarization.cnndm": "summeval",
}
# What BEAMetrics' files do not say of their metrics, which otherwise need references and rise with quality.
_WITHOUT_REFERENCES = re.compile(r"length|perplexity|(repetition|abstractness)_\d")
_DIRECTIONS = {"length": None, "abstractness": None, "repetition": False, "perplexity": False}


class MetricFacts(NamedTuple):
    label: str
    higher_is_better: bool | None
    needs_references: bool


@dataclass(frozen=True, kw_only=True)
class ScoredSet:
    name: str
    family: str | None
    design: Design
    short_name: str
    task: str
    human: Mapping[str, Array]  # by dimension
    scores: Mapping[int, Mapping[str, Array]]  # by the number of references, and the metric's key
    metrics: Mapping[str, MetricFacts]
    is_theirs: bool  # written by BEAMetrics
    original: bool  # made with its faults


def processed_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError("no such folder. Name the one that bench run -o wrote.", file=str(folder))
    inner = next(
        (path for path in (folder / "processed", folder / "data/processed") if path.is_dir()), folder
    )
    files = [
        path
        for path in sorted(inner.iterdir())
        if path.is_file()
        and not path.name.startswith(".")
        and not path.name.endswith((_ABOUT, ".pearsonr", ".kendalltau"))
        and (path.name.startswith("processed.") or ".json" in path.suffixes)
    ]
    if not files:
        raise InputError("there are no processed files here. Make them with bench run -o.", file=str(inner))
    return files


def description_path(path: Path) -> Path:
    return path.with_name(path.name.rpartition(".json")[0] + _ABOUT)


def read_scored(path: Path, warn: Warn) -> ScoredSet:
    records = _read_object(path, warn)
    for key, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"example '{key}' is not an object. Give a processed file.", file=str(path))
    fields = dict.fromkeys(name for record in records.values() for name in record)
    counts = sorted(int(name[4:]) for name in fields if re.fullmatch(r"ref_[0-9]{1,6}", name))
    if not counts:
        raise InputError("this file has no metric's scores. Score it with bench run.", file=str(path))
    scores = {count: dict(_scores(path, records, f"ref_{count}")) for count in counts}
    about_path = description_path(path)
    is_theirs = not about_path.exists()
    about = _inferred(path, records, scores) if is_theirs else _read_object(about_path, warn)
    try:
        if about["format"] > FORMAT:
            raise InputError("a newer textgauge wrote this. Upgrade textgauge.", file=str(about_path))
        described = about["metrics"]
        found = ScoredSet(
            name=about["name"],
            family=about["family"],
            design=about["design"],
            short_name=about["short_name"],
            task=about["task"],
            human={name: _column(path, records, name, warn) for name in about["dimensions"]},
            scores=scores,
            metrics={
                key: MetricFacts(*(described[key][fact] for fact in MetricFacts._fields))
                for own in scores.values()
                for key in own
            },
            is_theirs=is_theirs,
            original=about["original"],
        )
        names = [found.name, found.family or "", found.short_name, found.task, *found.human]
        names += [facts.label for facts in found.metrics.values()]
        if found.design not in get_args(Design) or not all(isinstance(name, str) for name in names):
            raise TypeError
    except (LookupError, TypeError):
        raise InputError(
            f"this does not describe {path.name}. Run bench run again.", file=str(about_path)
        ) from None
    if found.design != "ratings":
        _check_pairs(path, list(records), found)
    return found


def _read_object(path: Path, warn: Warn) -> dict[str, Any]:
    def unique(items: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(items)) < len(items):
            ((key, _),) = Counter(key for key, _ in items).most_common(1)
            raise InputError(f"the key '{key}' occurs twice. Keep one.", file=str(path))
        return found

    with TextFile(str(path), warn=warn) as file:
        text = file.read()
    try:
        content = json.loads(text, object_pairs_hook=unique, parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{error.msg}: this is not JSON. Copy it again.", file=str(path), line=error.lineno
        ) from None
    except RecursionError:
        content = None
    if not isinstance(content, dict):
        raise InputError("this is not an object of examples by key. Give a processed file.", file=str(path))
    return content


def _scores(path: Path, records: Mapping[str, Any], name: str) -> Iterator[tuple[str, Array]]:
    blocks = {key: record.get(name) for key, record in records.items()}
    for key, block in blocks.items():
        if not isinstance(block, dict):
            raise InputError(f"example '{key}' has no scores under {name}. Score it again.", file=str(path))
    for metric in dict.fromkeys(metric for block in blocks.values() for metric in block):
        if lacking := next((key for key, block in blocks.items() if metric not in block), None):
            raise InputError(f"example '{lacking}' lacks {name}.{metric}. Score it again.", file=str(path))
        yield metric, _column(path, blocks, metric, None)


def _column(path: Path, records: Mapping[str, Any], name: str, warn: Warn | None) -> Array:
    values = [record.get(name) for record in records.values()]
    for key, value in zip(records, values, strict=True):
        if value is not None and not (isinstance(value, float) and not math.isinf(value)):
            raise InputError(f"example '{key}': {name} is {value!r:.40}. Give a number.", file=str(path))
    column = np.array(values, np.float64)
    if warn and (absent := np.flatnonzero(np.isnan(column))).size:
        first = list(records)[absent[0]]
        warn(f"{path}: {name} is not judged in {absent.size:,} of the examples, such as '{first}'.")
    return column


def _inferred(
    path: Path, records: Mapping[str, Any], scores: Mapping[int, Mapping[str, Array]]
) -> dict[str, Any]:
    """The description of a file that has none, from its name and its fields."""
    name = re.sub(r"^processed\.|(\.json)?(\.(gz|xz|bz2))?$", "", path.name.lower())
    name = _THEIR_NAMES.get(name, name.replace("wmt2019.", "wmt19-"))
    is_wmt = name.startswith("wmt19-")
    numbers = (
        field for record in records.values() for field, value in record.items() if isinstance(value, float)
    )
    return {
        "format": FORMAT,
        "name": name,
        "family": "wmt19" if is_wmt else None,
        "design": "better-worse" if is_wmt else "pairs" if name == "pascal50s" else "ratings",
        "short_name": "",
        "task": "",
        "dimensions": [
            field
            for field in dict.fromkeys(numbers)
            if not re.fullmatch(r"(.*_)?(id|key)|system|input", field)
        ],
        "original": True,
        "metrics": {
            key: {
                "label": key,
                "higher_is_better": _DIRECTIONS.get(key.partition("_")[0], True),
                "needs_references": not _WITHOUT_REFERENCES.fullmatch(key),
            }
            for own in scores.values()
            for key in own
        },
    }


def _check_pairs(path: Path, keys: list[str], found: ScoredSet) -> None:
    """A file whose keys were sorted as text would pair up strangers."""
    for at in range(0, len(keys), 2):
        first, second = keys[at], keys[at + 1] if at + 1 < len(keys) else None
        if second is None:
            is_pair = False
        elif not found.is_theirs:
            is_pair = True
        elif first.isdecimal():
            is_pair = int(first) % 2 == 0 and second == str(int(first) + 1)
        else:
            is_pair = first.rpartition(".")[0] == second.rpartition(".")[0]
        if not is_pair:
            raise InputError(
                f"example '{first}' is not followed by the other member of its pair. Restore their order.",
                file=str(path),
            )
