"""Filling a data folder from the sets' pinned origins."""

import hashlib
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from textgauge.bench.catalogue import (
    built_in_datasets,
    data_folders,
    how_to_get,
    named_datasets,
    unknown_name,
)
from textgauge.bench.dataset import Dataset
from textgauge.core.errors import InputError, WarningRecord, issue_warning
from textgauge.io import download
from textgauge.io.archive import tar_members, write_tar
from textgauge.io.download import DownloadError, Progress, Unreachable
from textgauge.io.output import temporary_folder
from textgauge.report.report import Record, Report
from textgauge.report.table import Cell, Table


@dataclass(frozen=True, kw_only=True)
class DatasetOrigin:
    """Where a data set is published: a table of origins.toml, which explains the fields."""

    repository: str
    commit: str
    folder: str
    into: str
    files: Mapping[str, str]

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}".removeprefix("/")


@dataclass(frozen=True, kw_only=True)
class FetchedDataset:
    dataset: Dataset
    folder: Path
    downloaded: int  # files; the others were there already


@cache
def origins() -> dict[str, DatasetOrigin]:
    tables = tomllib.loads(Path(__file__).with_name("origins.toml").read_text(encoding="utf-8"))
    return {name: DatasetOrigin(**table) for name, table in tables.items()}


def fetch_datasets(
    names: Sequence[str] = (),
    *,
    data: str | Path | None = None,
    announce: Callable[[Dataset], None] | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[FetchedDataset]:
    """Download data sets from their pinned origins, as `textgauge bench fetch` does.

    Args:
        names: Names or families from `list_datasets`. By default, all that can be fetched.
        data: The folder to fill, in place of the cache.
        announce: Is called with each `Dataset` before any download, so that its terms can be shown.
        progress: Is called with the number of bytes downloaded so far.

    Returns:
        For each set its `dataset`, its `folder`, and the number of files `downloaded`.
    """
    folder = data_folders([])[0] if data is None else Path(data)
    fetched, failures, finished, current = [], [], 0, 0

    def advance(done: int, _: int | None) -> None:
        nonlocal current
        current = max(current, done)
        if progress:
            progress(finished + current)

    wanted = _wanted([names] if isinstance(names, str) else names)
    if announce:
        for dataset in wanted:
            announce(dataset)
    for dataset in wanted:
        origin, downloaded = origins()[dataset.name], 0
        try:
            for name in origin.files:
                downloaded += _fetch(origin, name, folder, advance, replace=data is None)
                finished, current = finished + current, 0
        except DownloadError as error:
            failures.append(f"{dataset.name}: {error}")
            if isinstance(error, Unreachable):
                break
        else:
            fetched.append(
                FetchedDataset(dataset=dataset, folder=folder / origin.into, downloaded=downloaded)
            )
    if failures:
        if complete := ", ".join(result.dataset.name for result in fetched):
            failures.append(f"Complete in {folder}: {complete}.")
        raise DownloadError("\n".join(failures))
    return fetched


def fetch_report(fetched: Sequence[FetchedDataset]) -> Report:
    header = ["dataset", "downloaded", "folder"]
    rows: list[list[Cell]] = [
        [result.dataset.name, result.downloaded, str(result.folder)] for result in fetched
    ]
    records: list[Record] = [
        dict(zip(header, row, strict=True), terms=result.dataset.card.terms)
        for row, result in zip(rows, fetched, strict=True)
    ]
    return Report(records=lambda: records, tables=lambda: [Table(["dataset", "new files", "folder"], rows)])


def _wanted(names: Sequence[str]) -> list[Dataset]:
    wanted: dict[str, Dataset] = {}
    for name in names:
        if not (datasets := named_datasets(name)):
            raise unknown_name(name)
        wanted |= {dataset.name: dataset for dataset in datasets}
    for dataset in list(wanted.values()) or [known for known in built_in_datasets() if known.by_default]:
        if dataset.name in origins():
            wanted[dataset.name] = dataset
            continue
        message = f"{dataset.name} cannot be fetched. To get it: {how_to_get(dataset)}"
        if names:
            raise InputError(message)
        issue_warning(WarningRecord(message, "absent-dataset"))
    return list(wanted.values())


def _fetch(origin: DatasetOrigin, name: str, folder: Path, progress: Progress, *, replace: bool) -> bool:
    """Download a file unless it is there already, and tell whether it was needed."""
    pin, packed = origin.files[name], name.endswith("/")
    target = folder / origin.into / (f"{name[:-1]}.tar" if packed else name)
    if target.exists():
        with suppress(InputError):
            if _listing_hash(tar_members(target)) == pin if packed else download.has_hash(target, pin):
                return False
        if not replace:  # Outside the cache, it may be someone's work.
            raise DownloadError("this is not the pinned file. Move it away to fetch that.", file=str(target))
    if not packed:
        url = f"https://raw.githubusercontent.com/{origin.repository}/{origin.commit}/{origin.path(name)}"
        download.download(url, sha256=pin, to=target, progress=progress)
        return True
    # One request instead of thousands. An archive's bytes may change, so the files in it are pinned.
    url = f"https://codeload.github.com/{origin.repository}/tar.gz/{origin.commit}"
    with temporary_folder() as scratch:
        download.download_unchecked(url, to=(archive := Path(scratch, "archive")), progress=progress)
        members: dict[str, bytes] = {}
        with suppress(InputError):
            members = tar_members(archive, below=origin.path(name))
    if _listing_hash(members) != pin:
        raise download.hash_mismatch(url, pin)
    write_tar(members, target)
    return True


def _listing_hash(members: Mapping[str, bytes]) -> str:
    lines = (f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in sorted(members))
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
