"""The checks for input that can be scored, but probably is not what was meant."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, advice, listing, plural
from textgauge.core.metric import Metric, reads_references
from textgauge.metrics.counting import WordMetric
from textgauge.scoring.part import Column

_EXAMPLES = 5
_TOKENIZED_LINES = 100  # sacreBLEU's threshold


class Finding(NamedTuple):
    """A warning, and the results that it concerns."""

    message: str
    system: str | None = None
    label: str | None = None

    def concerns(self, system: str, label: str) -> bool:
        return self.system in (None, system) and self.label in (None, label)


@dataclass
class _Tally:
    unit: str
    least_share: float
    least_count: int
    count: int = 0
    ids: list[str] = field(default_factory=list)


class Findings:
    """Counts the segments that each warning applies to, over all parts of a corpus."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._tallies: dict[tuple[str, Finding], _Tally] = {}
        self._unnormalized = any(metric.normalize == "none" for metric in metrics)
        cleaning = [metric for metric in metrics if metric.normalize == "clean"]
        self._cleans, self._cleans_all = bool(cleaning), 0 < len(cleaning) == len(metrics)
        self._cleans_references = any(map(reads_references, cleaning))
        self._cleans_sources = any(metric.needs_sources for metric in cleaning)
        self._cleaned: Counter[str] = Counter()  # segments, by column
        self._first_cleaned = ""
        on_words = [metric for metric in metrics if isinstance(metric, WordMetric)]
        self._need_spaces = sorted({metric.tokenize for metric in on_words if metric.needs_spaces()})
        self._expects_plain_text = any(metric.expects_plain_text() for metric in on_words)
        on_xml = [metric for metric in on_words if metric.tokenize == "xml"]
        self._xml_outputs = bool(on_xml)
        self._xml_sources = any(metric.needs_sources for metric in on_xml)
        self._xml_references = any(
            metric.needs_references and getattr(metric, "tokenize", None) == "xml" for metric in metrics
        )

    def note(
        self,
        subject: str,
        finding: Finding,
        indices: Sequence[int],
        corpus: Corpus,
        *,
        least_share: float = 0,
        least_count: int = 1,
    ) -> None:
        if not len(indices):
            return
        tally = self._tallies.setdefault((subject, finding), _Tally(corpus.unit, least_share, least_count))
        tally.count += len(indices)
        tally.ids += [corpus.segment_id(index) for index in indices[: _EXAMPLES - len(tally.ids)]]

    def check_references(self, column: Column, corpus: Corpus) -> None:
        if self._xml_references:
            _require_xml(column.name, column.groups, corpus)
        survey = column.survey
        empty = "the reference is empty, and is scored as it stands. Check that the texts are aligned."
        self.note(column.name, Finding(empty), self._blank(column), corpus)
        absent = "a blank reference beside a real one is treated as absent."
        self.note(column.name, Finding(absent), survey.absent, corpus)
        if (
            survey.most > 2
            and not survey.unspaced
            and len(strings := column.texts.strings()) > 3 * len(column.texts)
            and " " not in "".join(strings)
        ):
            words = "every reference is a single word. If these are the tokens of one reference, join them."
            self.note(column.name, Finding(words), range(len(column.texts)), corpus, least_share=1)
        self.check_script(column, corpus)
        self._check_characters(column, None, corpus)
        if self._cleans_references:
            self._count_cleaned(column, corpus)

    def check_sources(self, column: Column, corpus: Corpus) -> None:
        if self._cleans_sources:
            self._count_cleaned(column, corpus)

    def check_script(self, column: Column, corpus: Corpus) -> None:
        """For references. Only a tokenizer or a language that the user named can fail to cut them."""
        survey = column.survey
        if self._need_spaces and survey.unspaced:
            unspaced = (
                f"the text is written without spaces, which {advice('tokenize=', page='the tokenizer ')}"
                f"{' and '.join(self._need_spaces)} cannot cut into words. Check the target language"
                f"{advice(' (-l, language=), or use tokenize=char')}."
            )
            self.note(column.name, Finding(unspaced), survey.unspaced, corpus, least_share=0.1)

    def check_outputs(self, column: Column, corpus: Corpus) -> None:
        system = column.name
        self.note(
            system,
            Finding("the output is empty, and is scored as it stands.", system),
            self._blank(column),
            corpus,
        )
        if self._expects_plain_text:
            tokenized = (
                "the output ends in ' .', so it seems to be tokenized, which makes BLEU incomparable. "
                "Detokenize it, or set bleu:force=true."
            )
            indices = column.survey.tokenized
            self.note(system, Finding(tokenized, system), indices, corpus, least_count=_TOKENIZED_LINES)
        if self._xml_sources and corpus.sources is not None:
            _require_xml("sources", [[text] for text in corpus.sources], corpus)
        if self._xml_outputs:
            malformed = (
                "the output is not well-formed XML, so tokenize=xml scores the tokens that can be recovered."
            )
            indices = [index for index, _ in _xml_errors(column.groups) if column.groups[index][0].strip()]
            self.note(system, Finding(malformed, system), indices, corpus)
        self._check_characters(column, system, corpus)
        if self._cleans:
            self._count_cleaned(column, corpus)

    def _blank(self, column: Column) -> Sequence[int]:
        if self._cleans and column.clean.emptied:
            return sorted([*column.survey.blank, *column.clean.emptied])
        return column.survey.blank

    def _count_cleaned(self, column: Column, corpus: Corpus) -> None:
        if changed := column.clean.changed:
            self._first_cleaned = self._first_cleaned or corpus.place(changed[0])
            self._cleaned[column.name] += len(changed)

    def _check_characters(self, column: Column, system: str | None, corpus: Corpus) -> None:
        """For the metrics that take the text as it stands."""
        if self._cleans_all:
            return
        marked = "the text starts with a byte-order mark, which is scored as a character. Were files joined?"
        self.note(column.name, Finding(marked, system), column.survey.marked, corpus)
        if self._unnormalized and (suspects := column.survey.may_compose):
            texts = zip(suspects, column.texts.strings_at(suspects), strict=True)
            decomposed = (index for index, text in texts if not unicodedata.is_normalized("NFC", text))
            message = (
                "the text is not in Unicode's composed form (NFC), so letters that look the same may not "
                "match." + advice(" Use --normalize clean (normalize=clean).")
            )
            segments = sorted(set(map(column.texts.segment_of, decomposed)))
            self.note(column.name, Finding(message, system), segments, corpus)

    def _cleaning(self, noun: str) -> Finding:
        """One line for the whole run."""
        places = [f"{plural(count, noun)} of {name}" for name, count in self._cleaned.items()]
        places[0] += f" (first: {self._first_cleaned})"
        return Finding(
            f"Unicode forms or invisible characters were normalized in {listing(places, most=3)}."
            + advice(
                " --normalize none (normalize=none) scores the text as it stands, and gives sacreBLEU's "
                "number."
            )
        )

    def report(self, segments: int, noun: str = "segment") -> list[Finding]:
        report = [self._cleaning(noun)] if self._cleaned else []
        for (subject, finding), tally in self._tallies.items():
            if tally.count < max(tally.least_count, tally.least_share * segments):
                continue
            if tally.count == 1:
                where = f"{tally.unit} {tally.ids[0]}"
            else:
                where = f"{tally.unit}s {listing(tally.ids, total=tally.count)}"
            extent = (
                "" if tally.least_share == 1 else f" in {tally.count:,} of {plural(segments, noun)} ({where})"
            )
            report.append(finding._replace(message=f"{subject}{extent}: {finding.message}"))
        return report


def _xml_errors(groups: Sequence[Sequence[str]]) -> Iterator[tuple[int, str]]:
    from textgauge.tokenizers.xml import xml_error

    for index, group in enumerate(groups):
        yield from ((index, error) for text in group if (error := xml_error(text)))


def _require_xml(name: str, groups: Sequence[Sequence[str]], corpus: Corpus) -> None:
    for index, error in _xml_errors(groups):
        raise InputError(
            f"{name}, {corpus.place(index)}: this is not well-formed XML (its {error}). Each segment must be "
            "a whole document. To score a file as one document, use `textgauge markup score`."
        )
