"""The page of a run: the averages, and how each output differs from its reference."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from textgauge.core.errors import InputError
from textgauge.markup.documents import Document
from textgauge.markup.metric import DocumentMetric
from textgauge.markup.panel import MarkupPanel
from textgauge.markup.results import MarkupResults, Scored
from textgauge.markup.tokens import Tokens
from textgauge.report.diff import differences
from textgauge.report.page import render_page
from textgauge.report.scores import ARROWS

_ERROR_RATES = {
    "xater": "the edits that turn the output into its reference, per 100 tokens of the reference",
    "validation": "the errors of syntax and against the DTD, per 100 nodes of the output",
}


class _Entry(NamedTuple):
    scored: Scored
    link: str
    reference: Document | None
    changes: Sequence[tuple[str, str]]


def run_page(
    results: MarkupResults, engines: Sequence[Sequence[Scored]], panel: MarkupPanel, outdir: Path
) -> str:
    summary: dict[tuple[str, str | None], list[object]] = {}
    for mean in results.averages:
        summary.setdefault((mean.system, mean.schema), []).append(mean)
    return render_page(
        "markup.html",
        warnings=results.warnings,
        metrics={metric.label: metric.label + ARROWS[metric.higher_is_better] for metric in panel.metrics},
        meanings={metric.label: _meaning(metric) for metric in panel.metrics},
        summary=list(summary.values()),
        signatures=list(dict.fromkeys(mean.signature for mean in results.averages)),
        engines={own[0].output.engine: [_entry(scored, panel, outdir) for scored in own] for own in engines},
    )


def _meaning(metric: DocumentMetric) -> str:
    """Say what a metric's figures are, and which way is better."""
    name = metric.label.partition(":")[0]
    if metric.higher_is_better is None:
        return "The metric does not say which way is better."
    if metric.higher_is_better:
        rate = name.removesuffix("-score")
        origin = f" It is 100 minus the error rate {rate}, and at least 0." if rate in _ERROR_RATES else ""
        return f"A score: higher is better.{origin}"
    if name in _ERROR_RATES:
        return f"An error rate: lower is better, and 0 is best. It counts {_ERROR_RATES[name]}."
    return "A measure of error: lower is better."


def _entry(scored: Scored, panel: MarkupPanel, outdir: Path) -> _Entry:
    document = scored.output.document
    readings = sorted(scored.readings.values(), key=lambda reading: not reading.by_reference)
    reference = next((reading.reference for reading in readings if reading.reference), None)
    changes = []
    if reference is not None:
        with suppress(InputError):  # The metrics have reported a tokenizer that fails.
            runs = differences(_pieces(reference, panel.tokens), _pieces(document, panel.tokens))
            changes = [(mark, "".join(pieces)) for mark, pieces in runs]
    link = quote(document.path.relative_to(outdir).as_posix(), errors="surrogateescape")
    return _Entry(scored, link, reference, changes)


def _pieces(document: Document, tokens: Tokens) -> Sequence[str]:
    """The tokens as they are shown. A start tag is one piece and begins a line, which is easier to read."""
    if tokens.name != "xml":
        return [f"{token} " for token in tokens.of(document)] if tokens.plugin else document.text
    pieces: list[str] = []
    for token in tokens.of(document):
        # Only the open parts of a start tag end in a space.
        if pieces and pieces[-1].endswith(" "):
            pieces[-1] = pieces[-1][:-1] + token if token == ">" else pieces[-1] + token
        else:
            pieces.append(f"\n{token}" if token.endswith(" ") else token)
    return pieces
