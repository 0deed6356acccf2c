"""The metrics of a run: choosing them, and applying them to one output after another."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from textgauge.core.arguments import File, expanded, split_commas
from textgauge.core.errors import InputError, choices, listing, plural
from textgauge.core.options import parse_spec
from textgauge.markup.context import ProfileLogger
from textgauge.markup.documents import Document
from textgauge.markup.engine import Unavailable
from textgauge.markup.folder import file_name, require_distinct, write_text
from textgauge.markup.metric import Candidate, DocumentMetric, Reading
from textgauge.markup.offline import usual_files
from textgauge.markup.own_metrics import TOKENIZER_FACT, OwnMetric, adapter_of
from textgauge.markup.plugin_metrics import PluginMetric
from textgauge.markup.plugins import load_plugin, plugin_files
from textgauge.markup.tokens import Tokens
from textgauge.metrics.xml.validation import ValidationErrorRate
from textgauge.scoring.api import Metrics
from textgauge.scoring.spec import MetricLike, MetricSpec, metric_specs

ScaleName = Literal["error", "original"]

_ORIGINAL_NAMES = {"xater_metric": "xater", "validation_error_metric": "validation"}
_UNFIT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True, kw_only=True)
class MetricOptions:
    """The options that all three commands have."""

    metrics: Metrics
    metric_engines: File | Iterable[File]
    tokenizer: File
    catalog: File | None
    scale: ScaleName


class MarkupPanel:
    def __init__(
        self,
        options: MetricOptions,
        *,
        references: Sequence[Sequence[Document]],
        has_sources: bool,
        home: Path | None,  # where plug-ins are looked for, if no metric is named
        warnings: list[str],
    ) -> None:
        if options.scale not in get_args(ScaleName):
            raise InputError(
                f"there is no scale '{options.scale}'. {choices(options.scale, get_args(ScaleName))}"
            )
        self.tokens, self.clock = Tokens(os.fspath(options.tokenizer)), ProfileLogger()
        self._notes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for reference in (one for group in references for one in group):
            self.tokens.check(reference)
        catalog = None if options.catalog is None else expanded(options.catalog)
        if catalog is not None and not catalog.is_file():
            raise InputError("there is no such catalog file. Check the path.", file=str(catalog))
        wanted: list[MetricLike] = split_commas(() if options.metrics is None else options.metrics)
        files = plugin_files(options.metric_engines, "--metric-engines")
        if not wanted and not files:
            wanted = list(_ORIGINAL_NAMES.values())
            if home:
                pattern, option = "metric_engines/*_metric.py", "--metric-engines"
                files = usual_files(home, pattern, _ORIGINAL_NAMES, option=option, warnings=warnings)

        self.metrics: list[DocumentMetric] = []
        for item in dict.fromkeys(_on_scale(item, options.scale) for item in wanted):
            request = _request(item, catalog, has_sources)
            self.metrics.append(
                adapter_of(request.metric)(
                    request,
                    self.tokens,
                    sets_tokenizer=_sets_tokenizer(item, request),
                    references=references,
                    has_sources=has_sources,
                    warnings=warnings,
                )
            )
        skipped = []
        for path in files:
            try:
                plugin = load_plugin(path, "MetricEngine", "calculate")
                self.metrics.append(PluginMetric(plugin, self.tokens, catalog))
            except Unavailable as reason:
                skipped.append(f"the metric {path.stem} is skipped: {reason}")
        if not self.metrics:
            raise InputError("\n".join(["no metric can run.", *skipped]))
        warnings += skipped
        require_distinct((metric.label for metric in self.metrics), "metric")
        self._file_names = _file_names([metric.label for metric in self.metrics])

    def read(self, candidate: Candidate, place: Path, *, halt: bool) -> dict[str, Reading]:
        """Each metric's reading, by label. Its files are named after `place`, and go beside it."""
        readings = {}
        for metric in self.metrics:
            if metric.needs_references and not candidate.references:
                continue
            name, output = self._file_names[metric.label], candidate.output
            folder = place.with_name(f"{place.name}__{name}")
            try:
                with self.clock.log_time(f"{metric.label} for: {output.name}"):
                    reading = metric.read(candidate, folder, self.clock)
            except InputError as error:
                if halt:
                    raise InputError(f"{metric.label} failed on {output.name}: {error}") from error.__cause__
                reading = Reading(score=None, error=str(error), notes=[f"there is no score: {error}"])
            for note in reading.notes:
                self._notes[metric.label, note].append(output.name)
            if isinstance(metric, OwnMetric) and (diff := folder / "unified_diff.txt").is_file():
                write_text(place.with_name(f"{place.stem}.{name}.txt"), diff.read_text("utf-8"))
            write_text(folder.with_name(f"{folder.name}.report.yml"), self._report(candidate, reading))
            readings[metric.label] = reading
        return readings

    def warnings(self) -> Iterator[str]:
        for (label, note), outputs in self._notes.items():
            yield f"{label}, for {plural(len(outputs), 'output')} ({listing(outputs, most=2)}): {note}"

    def _tokens_of(self, document: Document) -> list[str] | None:
        try:
            return list(self.tokens.of(document))
        except InputError:  # The metrics that need them have reported it.
            return None

    def _report(self, candidate: Candidate, reading: Reading) -> str:
        source, output, reference = candidate.source, candidate.output, reading.reference
        values = {
            "input_file": source and os.path.abspath(source.path),
            "input_text": source and source.text,
            "reference_file": reference and reference.name,
            "reference_text": reference and reference.text,
            "hypothesis_text": output.text,
            "hypothesis_tokens": self._tokens_of(output),
            "reference_tokens": reference and self._tokens_of(reference),
            "score": reading.score,
            "scores_by_reference": reading.by_reference,
            "error": reading.error,
        }
        # A JSON value is a YAML value, if these characters are escaped.
        text = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
        return _UNFIT_FOR_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _request(item: MetricLike, catalog: Path | None, has_sources: bool) -> MetricSpec:
    (request,) = metric_specs([item])
    if isinstance(request.metric, ValidationErrorRate) and request.metric.catalog is None:
        request = request._replace(metric=replace(request.metric, catalog=catalog))
    if request.metric.needs_sources and not has_sources:
        raise InputError(f"{request.metric.name} needs the input text. Give it with -s.")
    return request


def _sets_tokenizer(item: MetricLike, request: MetricSpec) -> bool:
    """Whether the user chose this metric's tokenizer, which then comes before the run's."""
    if isinstance(item, str):
        return "tokenize" in parse_spec(item)[1] and TOKENIZER_FACT not in request.facts
    return getattr(request.metric, "tokenize", "auto") != "auto"


def _on_scale(item: MetricLike, scale: ScaleName) -> MetricLike:
    if not isinstance(item, str):
        return item
    typed, colon, options = item.partition(":")
    name = _ORIGINAL_NAMES.get(typed.lower(), typed.lower())
    if name not in _ORIGINAL_NAMES.values():
        return item
    return f"{name}{'-score' if scale == 'original' else ''}{colon}{options}"


def _file_names(labels: Sequence[str]) -> dict[str, str]:
    """Our two metrics' files are named as in Markup Metrics, where no other metric has that name."""
    names = {label: file_name(label) for label in labels}
    for original, ours in _ORIGINAL_NAMES.items():
        for label in (ours, f"{ours}-score"):
            if label in names and original not in map(str.lower, names.values()):
                names[label] = original
    return names
