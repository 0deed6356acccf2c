"""textgauge's metrics on whole documents. Those made for markup also write side files."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from textgauge.core.corpus import MAX_SEGMENT_LENGTH, Corpus
from textgauge.core.errors import InputError, listing, plural
from textgauge.core.metric import Metric, is_built_in
from textgauge.core.options import format_spec, option_types
from textgauge.core.results import Result
from textgauge.markup.context import ProfileLogger
from textgauge.markup.documents import Document, too_long
from textgauge.markup.folder import write_text
from textgauge.markup.metric import Candidate, Reading, best_of, reference_count
from textgauge.markup.tokens import Tokens, token_lines, unified_diff
from textgauge.metrics.xml.validation import Validation, ValidationErrorRate, validate
from textgauge.metrics.xml.xater import Xater
from textgauge.scoring.chunk import Chunk
from textgauge.scoring.run import Run, prepare_panel
from textgauge.scoring.spec import MetricSpec
from textgauge.tokenizers.tokenizer import fold
from textgauge.tokenizers.xml import as_words

# The fact in a signature which says that the metric was given tokens in place of the document.
TOKENIZER_FACT = "tokenizer_version"
# Scoring's warnings begin with a place in a corpus, and here the corpus is one document.
_PLACE = re.compile(r"\A.*?: (in 1 (of 1 )?document )?")
_PRIVATE_USE = range(0xF0000, 0xFFFFE)


class OwnMetric:
    """Prepared once from all references."""

    _plain_tokenizer = "none"  # for text that is tokens already
    _picks_reference = False  # whether the metric takes the best of several by itself

    def __init__(
        self,
        request: MetricSpec,
        tokens: Tokens,
        *,
        sets_tokenizer: bool,
        references: Sequence[Sequence[Document]],
        has_sources: bool,
        warnings: list[str],
    ) -> None:
        metric, self._tokens = request.metric, tokens
        self.label, self.higher_is_better = request.label, metric.higher_is_better
        self.unit = "%" if metric.bounds[1] == 100 else ""
        self.needs_references = metric.needs_references
        self._gets_tokens = False
        if "tokenize" not in option_types(type(metric)):
            self._gets_tokens = self._wants_tokens(metric) and tokens.name != "char"
        elif not sets_tokenizer:
            # tokenize=xml would want the input to be XML too.
            self._gets_tokens = tokens.plugin is not None or (metric.needs_sources and tokens.name == "xml")
            tokenize = self._plain_tokenizer if self._gets_tokens else tokens.name
            metric = replace(metric, tokenize=tokenize)  # type: ignore[call-arg]
        self._metric = metric
        self._settle()

        groups = [self._texts(group) for group in references if group] or [[""]]
        sample = Corpus(outputs={}, references=groups, sources=[""] * len(groups) if has_sources else None)
        part, request = Chunk.of(sample), request._replace(metric=metric)
        self._panel, found = prepare_panel([request._replace(facts={})], part, part.reference_groups, None, 1)
        self._signer = self._panel.members[0].signer
        warnings += (finding.message for finding in found)

        facts, count = dict(request.facts), reference_count(references)
        if (then := facts.pop(TOKENIZER_FACT, None)) not in (None, self._tokenizer()):
            warnings.append(f"{metric.name}: the signature is of another tokenizer ({then}).")
        warnings += (f"{metric.name}: {text}" for text in self._signer.differences(facts, self._nrefs(count)))
        warnings += self._doubts([one for group in references for one in group])

    def _wants_tokens(self, metric: Metric) -> bool:
        """Of one without a tokenizer. A user's own gets the document as it is."""
        return is_built_in(type(metric))

    def _settle(self) -> None:
        """Called once the metric's tokenizer is chosen."""

    def _doubts(self, references: Sequence[Document]) -> Iterable[str]:
        return ()

    def _tokenizer(self) -> str:
        return self._tokens.plugin.sha256 if self._tokens.plugin else self._tokens.name

    def _nrefs(self, references: str) -> str:
        return references if self._picks_reference else "1"

    def signature(self, references: str) -> str:
        facts = {TOKENIZER_FACT: self._tokenizer()} if self._gets_tokens else {}
        return format_spec(self._signer.signature(self._nrefs(references)), facts)

    def _texts(self, documents: Sequence[Document]) -> list[str]:
        texts = [as_words(self._tokens.of(one)) if self._gets_tokens else one.text for one in documents]
        for document, text in zip(documents, texts, strict=True):
            if len(text) > MAX_SEGMENT_LENGTH:
                raise too_long(document.name, MAX_SEGMENT_LENGTH)
        return texts

    def _source(self, source: Document) -> str:
        """As a run of text is one XML token, so is a line of the input."""
        if not (self._gets_tokens and self._metric.needs_sources):
            return source.text
        lines = (" ".join(line.split()) for line in source.text.split("\n") if line.strip())
        return as_words(self._tokens.of(source) if self._tokens.plugin else lines)

    def _result(self, candidate: Candidate, references: Sequence[Document]) -> Result:
        output, *texts = self._texts([candidate.output, *references])
        corpus = Corpus(
            outputs={"output": [output]},
            references=[texts] if texts else None,
            sources=None if candidate.source is None else [self._source(candidate.source)],
            unit="document",
        )
        part, run = Chunk.of(corpus), Run(self._panel, segments=False, language=None, known=())
        self._panel.require_inputs(part)
        run.add(part)
        return run.results()["output"][self.label]

    def read(self, candidate: Candidate, folder: Path, clock: ProfileLogger) -> Reading:
        references = candidate.references
        results = [self._result(candidate, group) for group in [[one] for one in references] or [[]]]
        scores = [None if math.isnan(result.score) else result.score for result in results]
        best = best_of(scores, self.higher_is_better)
        return Reading(
            score=scores[best],
            reference=references[best] if references else None,
            by_reference={one.name: score for one, score in zip(references, scores, strict=False)},
            notes=_notes(candidate, results[best]),
        )


class XaterMetric(OwnMetric):
    _metric: Xater
    _plain_tokenizer = "char"
    _picks_reference = True

    def _settle(self) -> None:
        self.unit = "%"  # although it can pass 100
        if not self._gets_tokens:
            self._tokens = Tokens(self._metric.tokenize)

    def _folded(self, document: Document) -> list[str]:
        metric = self._metric
        return [
            fold(token, lowercase=metric.lowercase, normalize=metric.normalize, case_rules=metric.case_rules)
            for token in self._tokens.of(document)
        ]

    def _texts(self, documents: Sequence[Document]) -> list[str]:
        if not self._gets_tokens:
            return super()._texts(documents)
        # xater reads characters, and breaks ties by their order. So each token becomes one, in order.
        lists = [self._folded(document) for document in documents]
        distinct = sorted({token for tokens in lists for token in tokens})
        if len(distinct) > len(_PRIVATE_USE):
            raise InputError(f"{len(distinct):,} different tokens are too many for xater. Use wer.")
        letters = dict(zip(distinct, map(chr, _PRIVATE_USE), strict=False))
        return ["".join(letters[token] for token in tokens) for tokens in lists]

    def read(self, candidate: Candidate, folder: Path, clock: ProfileLogger) -> Reading:
        reading = super().read(candidate, folder, clock)
        if reading.reference:
            expected, found = self._folded(reading.reference), self._folded(candidate.output)
            write_text(folder / "hypothesis_tokenized.txt", token_lines(found))
            write_text(folder / "referenced_tokenized.txt", token_lines(expected))
            write_text(folder / "unified_diff.txt", unified_diff(expected, found))
        return reading


class ValidationMetric(OwnMetric):
    _metric: ValidationErrorRate
    _picks_reference = True

    def _wants_tokens(self, metric: Metric) -> bool:
        return False

    def _own_validation(self, reference: Document) -> Validation:
        try:
            return validate(reference.text, reference=reference.text, catalog=self._metric.catalog)
        except InputError as error:
            raise InputError(
                f"{error} To do without validation, use -m xater.", file=reference.name
            ) from None

    def _doubts(self, references: Sequence[Document]) -> Iterable[str]:
        """A DTD that cannot be loaded must stop the run before any engine is paid for."""
        if invalid := [one.name for one in references if self._own_validation(one).error_rate]:
            yield (
                f"even a perfect output has validation errors, because of those in "
                f"{plural(len(invalid), 'reference')} ({listing(invalid, most=3)})."
            )

    def read(self, candidate: Candidate, folder: Path, clock: ProfileLogger) -> Reading:
        text, references, catalog = candidate.output.text, candidate.references, self._metric.catalog
        # All at once, because a reference without a DTD must be no way around another's.
        result = self._result(candidate, references)
        # A metric's row holds only numbers, so the errors' words take a validation of their own.
        binding = [one for one in references if self._own_validation(one).has_dtd]
        checks = [validate(text, reference=one.text, catalog=catalog) for one in binding]
        checks = checks or [validate(text, catalog=catalog)]
        best = best_of([check.error_rate for check in checks], higher_is_better=False)
        syntax, invalid = checks[best].well_formedness_errors, checks[best].dtd_errors
        for name, errors in (("well_formedness_errors.txt", syntax), ("dtd_errors.txt", invalid)):
            if errors:
                write_text(folder / name, token_lines(errors))
        return Reading(
            score=result.score,
            reference=(binding or references)[best] if references else None,
            faults=[*syntax, *invalid],
            notes=_notes(candidate, result),
        )


def adapter_of(metric: Metric) -> type[OwnMetric]:
    if isinstance(metric, Xater):
        return XaterMetric
    return ValidationMetric if isinstance(metric, ValidationErrorRate) else OwnMetric


def _notes(candidate: Candidate, result: Result) -> list[str]:
    """A malformed output is reported once, not by every metric."""
    return [] if candidate.output.xml.error else [_PLACE.sub("", note) for note in result.warnings]
