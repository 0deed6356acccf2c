"""Scoring whole documents: they become the segments of a Corpus, and go to the `Scorer`.

An output is scored against each of its references apart, and the best counts. So a segment is one output
beside one reference.
"""

import math
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from textgauge.core.arguments import File, expanded, split_commas
from textgauge.core.corpus import MAX_SEGMENT_LENGTH, Corpus
from textgauge.core.errors import InputError, Warn, WarningRecord, choices, kind_of, listing, plural
from textgauge.core.metric import Metric, is_built_in, running
from textgauge.core.options import format_spec, option_types, parse_spec
from textgauge.core.statistics import Statistics
from textgauge.markup.folder import file_name, require_distinct
from textgauge.markup.plugin_api import ProfileLogger
from textgauge.markup.plugins import (
    PluginMetric,
    PluginTokenizer,
    Unavailable,
    load_plugin,
    plugin_files,
    usual_files,
)
from textgauge.markup.testcases import Document, Hypothesis, too_long
from textgauge.metrics.xml.validation import ValidationErrorRate, validate
from textgauge.metrics.xml.xater import Xater
from textgauge.scoring.checks.segments import Wording
from textgauge.scoring.scorer import Scorer, ScoringOptions
from textgauge.scoring.spec import MetricLike, Metrics, MetricSpec, metric_specs
from textgauge.tokenizers.xml import as_words

ScaleName = Literal["error", "original"]

_ORIGINAL_NAMES = {"xater_metric": "xater", "validation_error_metric": "validation"}
# The fact in a signature which says that the metric was given tokens in place of the document.
_TOKENIZER_FACT = "tokenizer_version"
# A malformed output is reported once, not by every metric.
_REPORTED_ALREADY = ("empty-output", "malformed-xml")
_SCORING = ScoringOptions(threads=1, annotations=True, corpus_warnings=False, wording=Wording(noun="pair"))


@dataclass(frozen=True, kw_only=True)
class DocumentScore:
    """What one metric says of one output."""

    score: float | None = None
    reference: Document | None = None  # the one that gave the score
    by_reference: Mapping[str, float | None] = field(default_factory=dict)
    # What validation found, under "well_formedness_errors" and "dtd_errors".
    xml_errors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    error: str | None = None  # why the metric failed


class DocumentTokenizer:
    """The tokenizer of a run: `xml`, `char`, or a plug-in's file."""

    def __init__(self, name: File) -> None:
        self.name = os.fspath(name)
        self.split: PluginTokenizer | None = None
        if self.name in ("xml", "char"):
            return
        if not Path(name).is_file():
            raise InputError(f"there is no tokenizer '{self.name}'. Name xml, char or a Python file.")
        try:
            self.split = PluginTokenizer(load_plugin(Path(name), "Tokenizer", "tokenize"))
        except Unavailable as reason:
            raise InputError(f"this tokenizer cannot run: {reason}", file=self.name) from None

    @property
    def version(self) -> str:
        return self.split.plugin.sha256 if self.split else self.name

    def __call__(self, document: Document) -> Sequence[str]:
        if self.split:
            return self.split(document.text)
        return document.xml.tokens if self.name == "xml" else document.text

    def check_reference(self, reference: Document) -> None:
        """Refuse a reference that nothing can be scored against."""
        if self.name == "xml" and reference.xml.error:
            message = f"this reference is not well-formed XML ({reference.xml.error}). Correct it."
            raise InputError(message, file=reference.name)
        if not self(reference):
            raise InputError("this reference has no tokens. Correct it.", file=reference.name)


class _DocumentSegment(NamedTuple):
    id: str
    output: str
    references: list[str]
    source: str | None


class DocumentScorer:
    """One metric's `Scorer`, prepared from all references, and the form in which it is given documents."""

    def __init__(
        self,
        spec: MetricSpec,
        tokenizer: DocumentTokenizer,
        *,
        gets_tokens: bool,
        references: Sequence[Sequence[Document]],
        has_sources: bool,
        warn: Warn,
    ) -> None:
        self.label, self.metric = spec.label, spec.metric
        self.file_name = file_name(self.label)
        self._tokenizer, self._gets_tokens, self._warn = tokenizer, gets_tokens, warn
        self._outputs_by_remark: dict[tuple[str, str], list[str]] = defaultdict(list)

        groups = [list(map(self._text, group)) for group in references if group] or [[""]]
        corpus = Corpus(outputs={}, references=groups, sources=[""] * len(groups) if has_sources else None)
        self._scorer = Scorer.for_corpus(corpus, [spec._replace(facts={})], _SCORING)
        (self._prepared,) = self._scorer.metrics
        for warning in self._scorer.warnings:
            warn(warning)
        for difference in self._signature_differences(spec.facts, reference_count(references)):
            warn(WarningRecord(f"{self.metric.name}: {difference}", "signature", metric=self.label))

    @property
    def unit(self) -> str:
        if isinstance(self.metric, PluginMetric):
            return str(getattr(self.metric.plugin.instance, "unit", ""))
        return "%" if self.metric.bounds[1] == 100 or isinstance(self.metric, Xater) else ""

    def signature(self, nrefs: str) -> str:
        """Return the signature for inputs with this number of references."""
        if isinstance(self.metric, PluginMetric):
            plugin = self.metric.plugin
            facts = {"file": str(plugin.path), "tokenizer": self._tokenizer.name, "sha256": plugin.sha256}
            return format_spec(self.label, facts)
        facts = {_TOKENIZER_FACT: self._tokenizer.version} if self._gets_tokens else {}
        return format_spec(self._prepared.signature.text(self._signed_nrefs(nrefs)), facts)

    def _signed_nrefs(self, nrefs: str) -> str:
        """Only these two take the best of several references in `textgauge score` too."""
        return nrefs if isinstance(self.metric, Xater | ValidationErrorRate) else "1"

    def _signature_differences(self, claimed: Mapping[str, str], nrefs: str) -> Iterator[str]:
        facts = dict(claimed)
        if (tokenizer := facts.pop(_TOKENIZER_FACT, None)) not in (None, self._tokenizer.version):
            yield f"the signature is of another tokenizer ({tokenizer})."
        yield from self._prepared.signature.differences(facts, self._signed_nrefs(nrefs))

    def score(self, system: str, hypotheses: Sequence[Hypothesis], *, halt: bool) -> list[DocumentScore]:
        """Score one system's outputs. One that the metric fails on gets an error, unless `halt` raises it."""
        segments: dict[int, list[_DocumentSegment]] = {}
        scores: dict[int, DocumentScore] = {}
        for index, hypothesis in enumerate(hypotheses):
            try:
                segments[index] = list(self._segments(hypothesis))
            except InputError as error:
                scores[index] = self._failure(hypothesis, error, halt=halt)
        try:
            rows = iter(self._measure(system, list(chain.from_iterable(segments.values()))))
        except InputError:
            rows = None  # Each output is scored alone, to find those at fault.
        for index, its_segments in segments.items():
            try:
                if rows is None:
                    statistics = self._measure(system, its_segments)
                else:
                    statistics = list(islice(rows, len(its_segments)))
                scores[index] = self._best(hypotheses[index], statistics)
            except InputError as error:
                scores[index] = self._failure(hypotheses[index], error, halt=halt)
        return [scores[index] for index in range(len(hypotheses))]

    def warnings(self) -> Iterator[WarningRecord]:
        """Yield what the metric said of single outputs, each remark once."""
        for (kind, remark), outputs in self._outputs_by_remark.items():
            which = f"{plural(len(outputs), 'output')} ({listing(outputs, most=2)})"
            message = f"{self.label}, for {which}: {remark}"
            yield WarningRecord(message, kind, metric=self.label, segments=outputs[:2], detail=remark)

    def _segments(self, hypothesis: Hypothesis) -> Iterator[_DocumentSegment]:
        """Yield an output's segments, which are none if it lacks a reference that the metric needs."""
        output, references = hypothesis.output, hypothesis.references
        if isinstance(self.metric, PluginMetric):
            for reference, folder in zip(references, self._plugin_folders(hypothesis), strict=False):
                call = self.metric.segment(hypothesis, reference, folder)
                yield _DocumentSegment(output.name, call, [call], None)
            return
        if not references:
            groups: list[Sequence[Document]] = [] if self.metric.needs_references else [[]]
        elif isinstance(self.metric, ValidationErrorRate):
            groups = [references]  # A reference without a DTD must be no way around another's.
        else:
            groups = [[reference] for reference in references]
        for group in groups:
            name = f"{output.name} against {group[0].path.name}" if len(groups) > 1 else output.name
            source = None if hypothesis.source is None else self._source_text(hypothesis.source)
            yield _DocumentSegment(name, self._text(output), list(map(self._text, group)), source)

    def _text(self, document: Document) -> str:
        if isinstance(self.metric, PluginMetric):
            return document.name  # It reads the files.
        # xater calls a plug-in tokenizer itself, since it breaks ties by the tokens' own spelling.
        as_tokens = self._gets_tokens and not isinstance(self.metric, Xater)
        text = as_words(self._tokenizer(document)) if as_tokens else document.text
        if len(text) > MAX_SEGMENT_LENGTH:
            raise too_long(document.name, MAX_SEGMENT_LENGTH)
        return text

    def _source_text(self, source: Document) -> str:
        if not (self._gets_tokens and self.metric.needs_sources):
            return source.text
        if self._tokenizer.split:
            return as_words(self._tokenizer(source))
        # As a run of text is one XML token, so is a line of the input.
        return as_words(" ".join(line.split()) for line in source.text.split("\n") if line.strip())

    def _measure(self, system: str, segments: Sequence[_DocumentSegment]) -> list[Statistics]:
        """Return each segment's statistics. A Corpus has references and sources for all or for none."""
        statistics: list[Statistics] = []
        for (has_references, has_source), run in groupby(segments, key=_inputs_of):
            ids, outputs, references, sources = zip(*run, strict=True)
            corpus = Corpus(
                outputs={system: outputs},
                references=references if has_references else None,
                sources=sources if has_source else None,
                ids=ids,
                unit="output",
            )
            result = self._scorer.score_corpus(corpus)[system][self.label]
            statistics += (result.statistics[index] for index in range(len(corpus)))
            for warning in result.warnings:
                if warning.kind not in _REPORTED_ALREADY:
                    self._warn(warning)
        return statistics

    def _best(self, hypothesis: Hypothesis, statistics: Sequence[Statistics]) -> DocumentScore:
        """Choose among an output's segments. A document gets the formula of a corpus, not of a sentence."""
        if not statistics:
            return DocumentScore()
        references = hypothesis.references
        scores = [None if math.isnan(score := segment.score) else score for segment in statistics]
        best = _best_index(scores, self.metric.higher_is_better)
        if not hypothesis.output.xml.error:
            self._note_remarks(hypothesis, statistics[best])
        if isinstance(self.metric, ValidationErrorRate):
            (annotation,) = statistics[best].annotations or ()
            xml_errors = dict(annotation.details or {})
            index = xml_errors.pop("reference") or 0
            reference = references[index] if references else None
            return DocumentScore(score=scores[best], reference=reference, xml_errors=xml_errors)
        if isinstance(self.metric, PluginMetric):
            _keep_folder(self._plugin_folders(hypothesis), best, hypothesis.side_folder(self.file_name))
        return DocumentScore(
            score=scores[best],
            reference=references[best] if references else None,
            by_reference={reference.name: scores[index] for index, reference in enumerate(references)},
        )

    def _note_remarks(self, hypothesis: Hypothesis, statistics: Statistics) -> None:
        with running(type(statistics.metric)):
            remarks = list(statistics.metric.remarks(statistics.total))
        for remark in remarks:
            detail = remark.detail if isinstance(remark, WarningRecord) else remark
            self._outputs_by_remark[kind_of(remark, "corpus-score"), detail].append(hypothesis.output.name)

    def _failure(self, hypothesis: Hypothesis, error: InputError, *, halt: bool) -> DocumentScore:
        name = hypothesis.output.name
        if halt:
            raise InputError(f"{self.label} failed on {name}: {error}") from error.__cause__
        self._outputs_by_remark["metric-failed", f"there is no score: {error}"].append(name)
        return DocumentScore(error=str(error))

    def _plugin_folders(self, hypothesis: Hypothesis) -> list[Path]:
        """Return the folder that a plug-in writes in for each reference."""
        folder, count = hypothesis.side_folder(self.file_name), len(hypothesis.references)
        if count == 1:
            return [folder]
        return [folder.with_name(f"{folder.name}.{number}") for number in range(1, count + 1)]


def _inputs_of(segment: _DocumentSegment) -> tuple[bool, bool]:
    return bool(segment.references), segment.source is not None


def _best_index(scores: Sequence[float | None], higher_is_better: bool | None) -> int:
    """Return the first of the best. Without a direction that is the highest, as in Markup Metrics."""
    sign = -1 if higher_is_better is False else 1
    merits = [-math.inf if score is None else sign * score for score in scores]
    return merits.index(max(merits))


def _keep_folder(folders: list[Path], best: int, destination: Path) -> None:
    folders.pop(best).replace(destination)
    for folder in folders:
        shutil.rmtree(folder)


def reference_count(references: Sequence[Sequence[Document]]) -> str:
    """Return the `nrefs` of a signature: the inputs' number of references, or "var" if they differ."""
    counts = {len(group) for group in references if group}
    return "var" if len(counts) > 1 else str(max(counts, default=0))


# Choosing the metrics


def load_metrics(
    metrics: Metrics,
    metric_engines: File | Iterable[File],
    *,
    tokenizer: DocumentTokenizer,
    catalog: File | None,
    scale: ScaleName,
    references: Sequence[Sequence[Document]],
    has_sources: bool,
    home: Path | None,
    profile: ProfileLogger,
    warn: Warn,
) -> list[DocumentScorer]:
    """Prepare the metrics, and refuse references that they cannot use before any engine is paid for.

    If none is named, they are xater, validation, and the plug-ins in `home` that send nothing.
    """
    if scale not in get_args(ScaleName):
        raise InputError(f"there is no scale '{scale}'. {choices(scale, get_args(ScaleName))}")
    for reference in chain.from_iterable(references):
        tokenizer.check_reference(reference)
    catalog = None if catalog is None else expanded(catalog)
    if catalog is not None and not catalog.is_file():
        raise InputError("there is no such catalog file. Check the path.", file=str(catalog))
    wanted: list[MetricLike] = split_commas(() if metrics is None else metrics)
    files = plugin_files(metric_engines, "--metric-engines")
    if not wanted and not files:
        wanted = list(_ORIGINAL_NAMES.values())
        if home:
            pattern = "metric_engines/*_metric.py"
            files = usual_files(home, pattern, _ORIGINAL_NAMES, option="--metric-engines", warn=warn)

    prepare = partial(
        DocumentScorer, tokenizer=tokenizer, references=references, has_sources=has_sources, warn=warn
    )
    scorers, skipped = [], []
    for item in dict.fromkeys(_on_scale(item, scale) for item in wanted):
        (spec,) = metric_specs([item])
        metric, gets_tokens = _with_tokenizer(spec.metric, tokenizer, _names_tokenizer(item, spec))
        if metric.needs_sources and not has_sources:
            raise InputError(f"{metric.name} needs the input text. Give it with -s.")
        if isinstance(metric, ValidationErrorRate):
            metric = replace(metric, catalog=metric.catalog or catalog)
        scorers.append(prepare(spec._replace(metric=metric), gets_tokens=gets_tokens))
        if isinstance(metric, ValidationErrorRate):
            _check_dtds(chain.from_iterable(references), metric.catalog, spec.label, warn)
    for path in files:
        try:
            plugin = load_plugin(path, "MetricEngine", "calculate")
        except Unavailable as reason:
            message = f"the metric {path.stem} is skipped: {reason}"
            skipped.append(WarningRecord(message, "skipped-metric", metric=path.stem))
            continue
        metric = PluginMetric(_plugin=plugin, _tokens=tokenizer, _catalog=catalog, _profile=profile)
        scorers.append(prepare(MetricSpec(plugin.name, metric, {}), gets_tokens=False))
    if not scorers:
        raise InputError("\n".join(["no metric can run.", *skipped]))
    for warning in skipped:
        warn(warning)
    require_distinct((scorer.label for scorer in scorers), "metric")
    _use_original_file_names(scorers)
    return scorers


def _on_scale(item: MetricLike, scale: ScaleName) -> MetricLike:
    """Turn any name of xater or validation into that of its form on this scale."""
    if not isinstance(item, str):
        return item
    typed, colon, options = item.partition(":")
    name = _ORIGINAL_NAMES.get(typed.lower(), typed.lower())
    if name not in _ORIGINAL_NAMES.values():
        return item
    return f"{name}{'-score' if scale == 'original' else ''}{colon}{options}"


def _names_tokenizer(item: MetricLike, spec: MetricSpec) -> bool:
    """Tell whether the user chose this metric's tokenizer, which then comes before the run's."""
    if isinstance(item, str):
        return "tokenize" in parse_spec(item)[1] and _TOKENIZER_FACT not in spec.facts
    return getattr(spec.metric, "tokenize", "auto") != "auto"


def _with_tokenizer(metric: Metric, tokenizer: DocumentTokenizer, keeps_own: bool) -> tuple[Metric, bool]:
    """Return the metric as set up for the run's tokenizer, and whether it must be given the tokens."""
    if "tokenize" not in option_types(type(metric)):
        # Validation and a user's own metric get the document as it is.
        reads_text = is_built_in(type(metric)) and not isinstance(metric, ValidationErrorRate)
        return metric, reads_text and tokenizer.name != "char"
    if keeps_own:
        return metric, False
    if isinstance(metric, Xater) and tokenizer.split:
        return replace(metric, tokenize="char", _split=tokenizer.split), True
    # tokenize=xml would want the input to be XML too.
    gets_tokens = tokenizer.split is not None or (metric.needs_sources and tokenizer.name == "xml")
    name = "none" if gets_tokens else tokenizer.name
    return replace(metric, tokenize=name), gets_tokens  # type: ignore[call-arg]


def _check_dtds(references: Iterable[Document], catalog: Path | None, label: str, warn: Warn) -> None:
    """Refuse a reference whose DTD cannot be loaded, and warn of those that are not valid."""
    invalid = []
    for reference in references:
        try:
            if validate(reference.text, reference=reference.text, catalog=catalog).error_rate:
                invalid.append(reference.name)
        except InputError as error:
            message = f"{error} To do without validation, use -m xater."
            raise InputError(message, file=reference.name) from None
    if invalid:
        message = (
            "even a perfect output has validation errors, because of those in "
            f"{plural(len(invalid), 'reference')} ({listing(invalid, most=3)})."
        )
        warn(WarningRecord(message, "invalid-reference", metric=label))


def _use_original_file_names(scorers: Sequence[DocumentScorer]) -> None:
    """Name the files of xater and validation as Markup Metrics does, unless another metric has that name."""
    by_label = {scorer.label: scorer for scorer in scorers}
    for original, name in _ORIGINAL_NAMES.items():
        scorer = by_label.get(name) or by_label.get(f"{name}-score")
        if scorer and all(other.file_name.lower() != original for other in scorers):
            scorer.file_name = original
