"""Packs prepared metrics for workers, which need neither the references nor the file of a custom metric."""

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
from textgauge.core.errors import InputError, users_code
from textgauge.core.metric import Metric, origin_of, running
from textgauge.io.plugins import load_source
from textgauge.metrics.catalogue import as_metric_class
from textgauge.metrics.counting import CountingMetric
from textgauge.models.checkpoints import Checkpoint, in_folder, model_files
from textgauge.scoring.metric_set import MetricSet, PreparedMetric
from textgauge.scoring.spec import MetricSpec, Signature


def pack(metrics: MetricSet) -> bytes:
    """Pickle the metrics, with the source of those from users' files."""
    stream = io.BytesIO()
    # First, since whatever follows may name a class in one of these modules.
    pickle.dump({source for metric in metrics.all_metrics if (source := _source(metric))}, stream)
    try:
        _MetricPickler(stream).dump(metrics)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(
            f"a metric cannot be sent to the workers ({error}). Put it in a file, and name it as "
            "custom:file=FILE; keep in its fields only what can be pickled."
        ) from None
    return stream.getvalue()


def unpack(packed: bytes) -> MetricSet:
    """Load on a worker what `pack` made."""
    stream = io.BytesIO(packed)
    for name, given, folder, source in pickle.load(stream):
        if folder not in sys.path:
            sys.path.append(folder)  # The modules beside it are found if the worker shares the disk.
        load_source(name, given, source)
    with users_code("loading a metric"):
        metrics: MetricSet = pickle.load(stream)
    return metrics


def _source(metric: Metric) -> tuple[str, Path, str, bytes] | None:
    """Return the name, file, folder and text of a custom metric's module, or None for another metric."""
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


class _MetricPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, MetricSet):
            return MetricSet, (list(value), 1)  # A worker's own threads fill its cores.
        if isinstance(value, PreparedMetric):
            metric = value.metric
            expected = (dict(metric.facts()), list(map(_digest, metric.files())))
            return _prepared_on_worker, (value.label, metric, value.signature, value.components, *expected)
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


def _prepared_on_worker(
    label: str,
    metric: Metric,
    signature: Signature,
    components: MetricSet | None,
    facts: Mapping[str, str],
    digests: Sequence[bytes | None],
) -> PreparedMetric:
    """Rebuild a prepared metric. The signature is the client's, so all it vouches for must hold here too."""
    with running(type(metric)):
        facts_there, files = metric.facts(), metric.files()
        for fact, value in facts.items():
            if (there := facts_there.get(fact)) != value:
                raise InputError(
                    f"{metric.name} has {fact}={there} there, but {value} here. Install the same."
                )
        for file, digest in zip(files, digests, strict=False):
            # One that is missing does no harm if `prepare` has read it, and otherwise fails by itself.
            if _digest(file) not in (None, digest):
                raise InputError(f"{file} differs from the file here. Copy it to every worker.")
        counts = metric.counts() if isinstance(metric, CountingMetric) else ()
    return PreparedMetric(MetricSpec(label, metric, {}), metric, signature, counts, components)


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
