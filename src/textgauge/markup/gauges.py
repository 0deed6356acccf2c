"""Metrics as they are applied to whole documents: ours, and those written for Markup Metrics."""

import math
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from textgauge.markup.context import ProfileLogger
from textgauge.markup.documents import Document
from textgauge.markup.folder import write_text
from textgauge.markup.original_names import MetricInput
from textgauge.markup.plugins import Plugin
from textgauge.markup.tokens import Tokens, token_lines, unified_diff
from textgauge.metrics.validation import Validation, ValidationErrorRate, validate
from textgauge.metrics.xater import Xater
from textgauge.model.corpus import Corpus
from textgauge.model.errors import InputError, listing, plural
from textgauge.model.options import option_types
from textgauge.model.scores import Result
from textgauge.model.spelling import spell
from textgauge.scoring.part import Part
from textgauge.scoring.requests import Request
from textgauge.scoring.run import Run, prepare_panel
from textgauge.tokenizers.tokenizer import fold
from textgauge.tokenizers.xml import as_words

# The fact in a signature which says that the metric was given tokens in place of the document.
TOKENIZER_FACT = "tokenizer_version"
# Scoring's warnings begin with a place in a corpus, and here the corpus is one document.
_PLACE = re.compile(r"\A.*?: (in 1 (of 1 )?document )?")
_PRIVATE_USE = range(0xF0000, 0xFFFFE)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    output: Document
    references: Sequence[Document]
    source: Document | None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a metric says of one output."""

    score: float | None
    reference: Document | None = None  # the one that gave the score
    by_reference: Mapping[str, float | None] = field(default_factory=dict)
    notes: Sequence[str] = ()  # warnings
    faults: Sequence[str] = ()  # in the document
    error: str | None = None  # why the metric failed


class Gauge(Protocol):
    label: str
    unit: str
    higher_is_better: bool | None
    needs_references: bool

    def signature(self, references: str) -> str: ...

    def read(self, comparison: Comparison, folder: Path, clock: ProfileLogger) -> Reading:
        """The best score over the references. Side files about that one go in `folder`."""


def _best(scores: Sequence[float | None], higher_is_better: bool | None) -> int:
    """The first wins a tie. Markup Metrics takes the highest, so that goes for a metric that does not say."""
    sign = -1 if higher_is_better is False else 1
    merits = [-math.inf if score is None else sign * score for score in scores]
    return merits.index(max(merits))


class OwnGauge:
    """One of textgauge's metrics, prepared once from all references."""

    def __init__(
        self,
        request: Request,
        tokens: Tokens,
        *,
        sets_tokenizer: bool,
        references: Sequence[Sequence[Document]],
        has_sources: bool,
        warnings: list[str],
    ) -> None:
        metric, self._tokens = request.metric, tokens
        self.label, self.higher_is_better = request.label, metric.higher_is_better
        self.unit = "%" if metric.bounds[1] == 100 or isinstance(metric, Xater) else ""
        self.needs_references = metric.needs_references
        self._gets_tokens = False
        if "tokenize" in option_types(type(metric)):
            if not sets_tokenizer:
                # tokenize=xml would want the input to be XML too.
                self._gets_tokens = tokens.plugin is not None or (
                    metric.needs_sources and tokens.name == "xml"
                )
                plain = "char" if isinstance(metric, Xater) else "none"
                metric = replace(metric, tokenize=plain if self._gets_tokens else tokens.name)  # type: ignore[call-arg]
        elif type(metric).__module__.startswith("textgauge.") and metric._origin is None:
            self._gets_tokens = tokens.name != "char" and not isinstance(metric, ValidationErrorRate)
        if isinstance(metric, Xater) and not self._gets_tokens:
            self._tokens = Tokens(metric.tokenize)
        self._metric = metric

        groups = [self._texts(group) for group in references if group] or [[""]]
        sample = Corpus(outputs={}, references=groups, sources=[""] * len(groups) if has_sources else None)
        part, request = Part.of(sample), request._replace(metric=metric)
        self._panel, found = prepare_panel([request._replace(facts={})], part, part.reference_groups, None, 1)
        self._signer = self._panel.members[0].signer
        warnings += (finding.message for finding in found)

        facts, count = dict(request.facts), reference_count(references)
        if (then := facts.pop(TOKENIZER_FACT, None)) not in (None, self._tokenizer()):
            warnings.append(f"{metric.name}: the signature is of another tokenizer ({then}).")
        warnings += (f"{metric.name}: {text}" for text in self._signer.differences(facts, self._nrefs(count)))
        if isinstance(metric, ValidationErrorRate):
            _check_references([one for group in references for one in group], metric.catalog, warnings)

    def _tokenizer(self) -> str:
        return self._tokens.plugin.sha256 if self._tokens.plugin else self._tokens.name

    def _nrefs(self, references: str) -> str:
        """Only these two take the best of several references by themselves."""
        return references if isinstance(self._metric, Xater | ValidationErrorRate) else "1"

    def signature(self, references: str) -> str:
        facts = {TOKENIZER_FACT: self._tokenizer()} if self._gets_tokens else {}
        return spell(self._signer.signature(self._nrefs(references)), facts)

    def _texts(self, documents: Sequence[Document]) -> list[str]:
        if not self._gets_tokens:
            return [document.text for document in documents]
        if not isinstance(self._metric, Xater):
            return [as_words(self._tokens.of(document)) for document in documents]
        # xater reads characters, and breaks ties by their order. So each token becomes one, in order.
        lists = [self._folded(document) for document in documents]
        distinct = sorted({token for tokens in lists for token in tokens})
        if len(distinct) > len(_PRIVATE_USE):
            raise InputError(f"{len(distinct):,} different tokens are too many for xater. Use wer.")
        letters = dict(zip(distinct, map(chr, _PRIVATE_USE), strict=False))
        return ["".join(letters[token] for token in tokens) for tokens in lists]

    def _source(self, source: Document) -> str:
        """As a run of text is one XML token, so is a line of the input."""
        if not (self._gets_tokens and self._metric.needs_sources):
            return source.text
        lines = (" ".join(line.split()) for line in source.text.split("\n") if line.strip())
        return as_words(self._tokens.of(source) if self._tokens.plugin else lines)

    def _folded(self, document: Document) -> list[str]:
        lowercase, normalize = self._metric.lowercase, self._metric.normalize
        return [fold(token, lowercase=lowercase, normalize=normalize) for token in self._tokens.of(document)]

    def _result(self, comparison: Comparison, references: Sequence[Document]) -> Result:
        output, *texts = self._texts([comparison.output, *references])
        corpus = Corpus(
            outputs={"output": [output]},
            references=[texts] if texts else None,
            sources=None if comparison.source is None else [self._source(comparison.source)],
            unit="document",
        )
        part, run = Part.of(corpus), Run(self._panel, segments=False, language=None, known=())
        self._panel.require_inputs(part)
        run.add(part)
        return run.results()["output"][self.label]

    def read(self, comparison: Comparison, folder: Path, clock: ProfileLogger) -> Reading:
        references = comparison.references
        if isinstance(self._metric, ValidationErrorRate):
            # All at once, because a reference without a DTD must be no way around another's.
            result = self._result(comparison, references)
            reading = self._validated(comparison, result.score, self._metric.catalog, folder)
        else:
            results = [self._result(comparison, group) for group in [[one] for one in references] or [[]]]
            scores = [None if math.isnan(result.score) else result.score for result in results]
            best = _best(scores, self.higher_is_better)
            result, reference = results[best], references[best] if references else None
            by_reference = {one.name: score for one, score in zip(references, scores, strict=False)}
            reading = Reading(score=scores[best], reference=reference, by_reference=by_reference)
            if isinstance(self._metric, Xater) and reference:
                self._write_differences(reference, comparison.output, folder)
        # A malformed output is reported once, not by every metric.
        notes = () if comparison.output.xml.error else result.warnings
        return replace(reading, notes=[_PLACE.sub("", note) for note in notes])

    def _write_differences(self, reference: Document, output: Document, folder: Path) -> None:
        expected, found = self._folded(reference), self._folded(output)
        write_text(folder / "hypothesis_tokenized.txt", token_lines(found))
        write_text(folder / "referenced_tokenized.txt", token_lines(expected))
        write_text(folder / "unified_diff.txt", unified_diff(expected, found))

    def _validated(self, comparison: Comparison, score: float, catalog: Path | None, folder: Path) -> Reading:
        text, references = comparison.output.text, comparison.references
        binding = [one for one in references if _validation(one, catalog).has_dtd]
        checks = [validate(text, reference=one.text, catalog=catalog) for one in binding]
        checks = checks or [validate(text, catalog=catalog)]
        best = _best([check.error_rate for check in checks], higher_is_better=False)
        syntax, invalid = checks[best].well_formedness_errors, checks[best].dtd_errors
        for name, errors in (("well_formedness_errors.txt", syntax), ("dtd_errors.txt", invalid)):
            if errors:
                write_text(folder / name, token_lines(errors))
        reference = (binding or references)[best] if references else None
        return Reading(score=score, reference=reference, faults=[*syntax, *invalid])


def reference_count(references: Sequence[Sequence[Document]]) -> str:
    """As a signature has it."""
    counts = {len(group) for group in references if group}
    return "var" if len(counts) > 1 else str(max(counts, default=0))


def _validation(reference: Document, catalog: Path | None) -> Validation:
    try:
        return validate(reference.text, reference=reference.text, catalog=catalog)
    except InputError as error:
        raise InputError(f"{error} To do without validation, use -m xater.", file=reference.name) from None


def _check_references(references: Sequence[Document], catalog: Path | None, warnings: list[str]) -> None:
    """A DTD that cannot be loaded must stop the run before any engine is paid for."""
    if invalid := [one.name for one in references if _validation(one, catalog).error_rate]:
        warnings.append(
            f"even a perfect output has validation errors, because of those in "
            f"{plural(len(invalid), 'reference')} ({listing(invalid, most=3)})."
        )


class PluginGauge:
    """A `MetricEngine`."""

    needs_references = True

    def __init__(self, plugin: Plugin, tokens: Tokens, catalog: Path | None) -> None:
        self._plugin, self._tokens, self._catalog = plugin, tokens, catalog
        self.label, self.unit = plugin.name, str(getattr(plugin.instance, "unit", ""))
        declared = getattr(plugin.instance, "higher_is_better", None)
        self.higher_is_better = None if declared is None else bool(declared)

    def signature(self, references: str) -> str:
        facts = {
            "file": str(self._plugin.path),
            "tokenizer": self._tokens.name,
            "sha256": self._plugin.sha256,
        }
        return spell(self.label, facts)

    def read(self, comparison: Comparison, folder: Path, clock: ProfileLogger) -> Reading:
        references = comparison.references
        # Each reference gets a folder, and that of the best is kept.
        drafts = [folder.with_name(f"{folder.name}.{number}") for number, _ in enumerate(references, 1)]
        drafts = drafts if len(drafts) > 1 else [folder]
        scores = [
            self._calculate(comparison, reference, draft, clock)
            for reference, draft in zip(references, drafts, strict=True)
        ]
        best = _best(scores, self.higher_is_better)
        drafts.pop(best).replace(folder)
        for draft in drafts:
            shutil.rmtree(draft)
        by_reference = {one.name: score for one, score in zip(references, scores, strict=True)}
        return Reading(score=scores[best], reference=references[best], by_reference=by_reference)

    def _calculate(
        self, comparison: Comparison, reference: Document, folder: Path, clock: ProfileLogger
    ) -> float:
        output, source = comparison.output, comparison.source
        given = MetricInput(
            (source or output).path,
            source.text if source else "",
            output.text,
            reference.text,
            list(self._tokens.of(output)),
            list(self._tokens.of(reference)),
            clock,
        )
        folder.mkdir(parents=True, exist_ok=True)
        with _catalog_for_libxml2(self._catalog), self._plugin.running():
            value = self._plugin.instance.calculate(given, folder)
            if not hasattr(value, "__float__") or not math.isfinite(value):
                raise InputError(
                    f"calculate gave {value!r:.60}. Return a number.", file=str(self._plugin.path)
                )
            return float(value)


@contextmanager
def _catalog_for_libxml2(catalog: Path | None) -> Iterator[None]:
    """Plug-ins that validate expect it in the environment."""
    before = os.environ.get("XML_CATALOG_FILES")
    if catalog is not None:
        os.environ["XML_CATALOG_FILES"] = catalog.resolve().as_uri()
    try:
        yield
    finally:
        os.environ.pop("XML_CATALOG_FILES", None)
        if before is not None:
            os.environ["XML_CATALOG_FILES"] = before
