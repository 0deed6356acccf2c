"""Packs a prepared panel for workers, which need neither the references nor the file of a custom metric."""

import dataclasses
import hashlib
import io
import pickle
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from textgauge.core.arguments import expanded
from textgauge.core.errors import InputError
from textgauge.core.metric import Metric, origin_of, running
from textgauge.core.plugins import load_source, users_code
from textgauge.metrics.catalogue import as_metric_class
from textgauge.metrics.counting import CountingMetric
from textgauge.metrics.neural.checkpoints import Checkpoint, in_folder, model_files
from textgauge.scoring.panel import Member, Panel
from textgauge.scoring.requests import Request
from textgauge.scoring.signature import Signer


def pack(panel: Panel) -> bytes:
    stream = io.BytesIO()
    # First, since whatever follows may name a class in one of these modules.
    pickle.dump({source for metric in panel.metrics if (source := _source(metric))}, stream)
    try:
        _Packer(stream).dump(panel)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(
            f"a metric cannot be sent to the workers ({error}). Put it in a file, and name it as "
            "custom:file=FILE; keep in its fields only what can be pickled."
        ) from None
    return stream.getvalue()


def unpack(parcel: bytes) -> Panel:
    stream = io.BytesIO(parcel)
    for name, given, folder, source in pickle.load(stream):
        if folder not in sys.path:
            sys.path.append(folder)  # The modules beside it are found if the worker shares the disk.
        load_source(name, given, source)
    with users_code("loading a metric"):
        panel: Panel = pickle.load(stream)
    return panel


def _source(metric: Metric) -> tuple[str, Path, str, bytes] | None:
    """Of a custom metric's module: its name, its file as messages call it, its folder and its text."""
    if (origin := origin_of(metric)) is None or origin.file is None:
        return None
    load, arguments = origin.load
    load(*arguments)  # It refuses a file that has changed since.
    path, name = _module_of(metric)
    return name, Path(sys.modules[name].__file__ or path), str(path.parent), path.read_bytes()


def _module_of(metric: Metric) -> tuple[Path, str]:
    origin = origin_of(metric)
    assert origin is not None
    arguments: Sequence[Any] = origin.load[1]
    path, name = arguments[-1]
    return path, name


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Panel):
            return Panel.of, (value.members, 1)  # A worker's own threads fill its cores.
        if isinstance(value, Member):
            metric = value.metric
            expected = (dict(metric.facts()), list(map(_digest, metric.files())))
            return _member, (value.request.label, metric, value.signer, value.components, *expected)
        if isinstance(value, Metric):
            # A worker has another working directory.
            values = {
                field.name: _absolute(getattr(value, field.name)) for field in dataclasses.fields(value)
            }
            if (origin := origin_of(value)) and origin.file:
                return _file_metric, (_module_of(value)[1], origin.options["function"], values)
            restore, (source, _) = value.__reduce__()
            return restore, (source, values)
        if isinstance(value, Checkpoint) and value.commit is None:
            return _model_in_folder, (value.name, value.identity, _folder_digest(value.name))
        return super().reducer_override(value)


def _absolute(value: object) -> object:
    return expanded(value).absolute() if isinstance(value, Path) else value


def _file_metric(module: str, function: str, values: Mapping[str, Any]) -> Metric:
    return as_metric_class(getattr(__import__(module), function))(**values)


def _member(
    label: str,
    metric: Metric,
    signer: Signer,
    components: Panel | None,
    facts: Mapping[str, str],
    digests: Sequence[bytes | None],
) -> Member:
    """The signature is the client's, so all that it vouches for must hold here too."""
    with running(type(metric)):
        own, files = metric.facts(), metric.files()
        for fact, value in facts.items():
            if own.get(fact) != value:
                raise InputError(
                    f"{metric.name} has {fact}={own.get(fact)} there, but {value} here. Install the same."
                )
        for file, digest in zip(files, digests, strict=False):
            # One that is missing does no harm if `prepare` has read it, and otherwise fails by itself.
            if _digest(file) not in (None, digest):
                raise InputError(f"{file} differs from the file here. Copy it to every worker.")
        counts = metric.counts() if isinstance(metric, CountingMetric) else ()
    return Member(Request(label, metric, {}), metric, signer, counts, components)


def _model_in_folder(folder: str, identity: str, digest: str) -> Checkpoint:
    if _folder_digest(folder) != digest:
        raise InputError(
            f"the model in {folder} is missing, or differs from the one here. Copy it to that path on every "
            "worker, or name a model on the hub."
        )
    return Checkpoint(folder, None, identity)


def _folder_digest(folder: str) -> str:
    return in_folder(Path(folder), model_files(Path(folder))).identity


def _digest(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None
