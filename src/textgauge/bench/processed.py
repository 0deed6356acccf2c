"""Writes BEAMetrics' processed files: a data set with its metrics' scores, and a description beside it."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textgauge.bench.dataset import Dataset, Example
from textgauge.core.errors import InputError, Warn, listing
from textgauge.core.metric import Array
from textgauge.io.output import whole_file
from textgauge.io.overwriting import not_as_input

FORMAT = 1
_encode = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, kw_only=True)
class MetricScores:
    """One metric's score for each example of a set, NaN where there is none."""

    key: str  # in the processed file
    label: str
    higher_is_better: bool | None
    needs_references: bool
    values: Mapping[int, Array]  # by the number of references
    # Likewise. Where languages call for different tokenizers, their signatures are joined by commas.
    signatures: Mapping[int, str]


def dimensions_of(dataset: Dataset, examples: Sequence[Example]) -> list[str]:
    """Those that were judged, in the order of the card."""
    judged = dict.fromkeys(name for example in examples for name in example.scores)
    return list(dict.fromkeys([*(name for name in dataset.card.dimensions if name in judged), *judged]))


def processed_paths(folder: Path, name: str) -> tuple[Path, Path]:
    """A set's file in the folder `processed`, and its description. Refuses a file that is not ours."""
    if name.startswith(".") or name.lower().endswith(".about"):  # `bench tables` would pass over its file.
        raise InputError(
            f"the set '{name}' cannot be written: its name starts with a dot or ends in .about. Rename it."
        )
    path, about = folder / f"{name}.json", folder / f"{name}.about.json"
    if path.exists() and not about.exists():
        raise InputError(
            "this file was not written by textgauge, and would be lost. Name another folder with -o.",
            file=str(path),
        )
    return path, about


def write_processed(
    folder: Path,
    dataset: Dataset,
    examples: Sequence[Example],
    scores: Sequence[MetricScores],
    *,
    into: Path,
    original: bool,
    warn: Warn,
) -> list[MetricScores]:
    """Returns all that the file now holds: other metrics' scores in `folder` stay if the data is the same."""
    path, about_path = processed_paths(folder, dataset.name)
    # Each lacks its closing brace, since the scores are still to come.
    records = [f"{_encode(example.key)}: {_encode(_record(example))[:-1]}" for example in examples]
    data = "\n".join([dataset.design, str(original), *records])
    digest = hashlib.sha256(data.encode(errors="backslashreplace")).hexdigest()
    fresh = {own.key: own for own in scores}
    with not_as_input():
        held = {own.key: own for own in _earlier(path, about_path, digest, fresh, warn)} | fresh

    for count in sorted({count for own in held.values() for count in own.values}):
        columns = [_members(key, own.values[count]) for key, own in held.items() if count in own.values]
        records = [
            f'{record}, "ref_{count}": {{{", ".join(row)}}}'
            for record, row in zip(records, zip(*columns, strict=True), strict=True)
        ]
    lines = "},\n".join(records) + "}"
    # A lone surrogate can only be inside a string, where Python's escape is JSON's too.
    content = f"{{\n{lines}\n}}\n".encode(errors="backslashreplace")
    about = {
        "format": FORMAT,
        "name": dataset.name,
        "family": dataset.family,
        "design": dataset.design,
        "short_name": dataset.card.short_name,
        "task": dataset.card.task,
        "dimensions": dimensions_of(dataset, examples),
        "original": original,
        "data_sha256": digest,
        "file_sha256": hashlib.sha256(content).hexdigest(),
        "metrics": {
            key: {
                "label": own.label,
                "signature": own.signatures[max(own.signatures)],
                "signatures": {f"ref_{count}": text for count, text in own.signatures.items()},
                "higher_is_better": own.higher_is_better,
                "needs_references": own.needs_references,
            }
            for key, own in held.items()
        },
    }
    with whole_file(into / path.name) as file, whole_file(into / about_path.name) as about_file:
        file.write(content)
        about_file.write(json.dumps(about, indent=1).encode() + b"\n")
    return list(held.values())


def _members(key: str, values: Array) -> list[str]:
    """`"key": value` for each example. Spelling a number is the slow part, and most of them recur."""
    name = _encode(key)
    distinct, which = np.unique(values, return_inverse=True)
    texts = [f"{name}: {value if math.isfinite(value) else 'null'}" for value in distinct.tolist()]
    members: list[str] = np.array(texts, object)[which].tolist()
    return members


def _record(example: Example) -> dict[str, object]:
    source = example.source
    record: dict[str, object] = {
        "source": source if source is None or isinstance(source, str) else list(source),
        "hypothesis": example.hypothesis,
        "references": list(example.references),
        **{name: float(value) for name, value in example.scores.items() if not math.isnan(value)},
    }
    labels = {"system": example.system, "input": example.input, "language": example.language}
    for name, value in (*example.extra.items(), *(item for item in labels.items() if item[1] is not None)):
        # A processed file that is run again brings scores that nothing describes.
        if not (name.startswith("ref_") and name[4:].isdigit()):
            record.setdefault(name, None if value != value else value)  # JSON has no NaN.
    return record


def _earlier(
    path: Path, about_path: Path, digest: str, fresh: Mapping[str, MetricScores], warn: Warn
) -> list[MetricScores]:
    if not path.exists():
        return []
    try:
        about = json.loads(about_path.read_bytes())
        others = [key for key in about["metrics"] if key not in fresh]
        if not others:
            return []
        content = path.read_bytes()
        if about["data_sha256"] != digest or about["file_sha256"] != hashlib.sha256(content).hexdigest():
            warn(
                f"{path}: the data, the file or --original has changed since the last run, so the scores of "
                f"{listing(others)} were dropped. Run those metrics again."
            )
            return []
        records = list(json.loads(content).values())
        return [
            MetricScores(
                key=key,
                label=own["label"],
                higher_is_better=own["higher_is_better"],
                needs_references=own["needs_references"],
                values={
                    int(name[4:]): np.array([record[name][key] for record in records], np.float64)
                    for name in own["signatures"]
                },
                signatures={int(name[4:]): text for name, text in own["signatures"].items()},
            )
            for key, own in about["metrics"].items()
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        warn(
            f"{about_path}: this cannot be read, so the scores of earlier runs were dropped. Run them again."
        )
        return []
