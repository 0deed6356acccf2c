"""A corpus's measures and its pairs, on the screen and in a report file."""

import io
from collections.abc import Iterator
from pathlib import Path

from textgauge.core.arguments import File
from textgauge.core.errors import advice
from textgauge.io.output import whole_file
from textgauge.judging.evaltrans.consistency_report import NO_NEIGHBOUR
from textgauge.judging.evaltrans.figures import Figure, figure_records, figure_table
from textgauge.judging.evaltrans.measures import EvaluatedPair, Evaluation
from textgauge.report.report import Format, Record, Report
from textgauge.report.table import Table

_FORMATS: dict[str, Format] = {".json": "json", ".tsv": "tsv", ".md": "markdown", ".tex": "latex"}
_PAIR_HEADER = [
    "segment",
    "status",
    "score",
    "distance",
    "mWER",
    "source no.",
    "target no.",
    "source",
    "target",
]


def _figures(result: Evaluation) -> Iterator[Figure]:
    no_neighbour, no_verdict = "no source has a judged target", "no pair has a verdict on an information item"
    too_many = "too many outputs are unlike every judged translation of their source"
    yield Figure("sser", "SSER", result.sser, "no pair is judged")
    yield Figure("esser", "eSSER", result.esser, too_many if result.too_far else no_neighbour)
    if check := result.consistency:
        signed = None if check.signed_difference is None else -10 * check.signed_difference + 0.0
        yield Figure("loo_error", "leave-one-out error |EE|", check.ee, NO_NEIGHBOUR)
        yield Figure("loo_bias", "leave-one-out bias", signed, NO_NEIGHBOUR)
    yield Figure("mwer", "mWER", result.mwer, "no source has a target with the score 10")
    yield Figure("ier", "IER", result.ier, no_verdict)
    yield Figure("iser", "ISER", result.iser, no_verdict)
    yield Figure("distance", "average distance", result.distance, no_neighbour)
    if result.distance_limit is not None:
        yield Figure("distance_limit", "distance limit", result.distance_limit)
    yield Figure("total", "pairs", result.total)
    yield Figure("judged", "judged", result.judged)
    yield Figure("extrapolated", "extrapolated", result.extrapolated)
    yield Figure("too_far", "too far to estimate", result.too_far)
    yield Figure("unscorable", "unscorable", result.unscorable)
    yield Figure("without_reference", "without a reference", result.without_reference)
    yield Figure("verdicts", "item verdicts", result.verdicts)
    if result.added is not None:
        yield Figure("added", "added to the database", result.added)
    if check:
        yield Figure("loo_targets", "leave-one-out targets", len(check.extrapolation))
        yield Figure("loo_sources", "leave-one-out sources", check.sources)
        yield Figure("database_sources", "sources in the database", result.sampled_from or check.sources)


def _notes(result: Evaluation) -> Iterator[str]:
    if result.distance_limit is not None and (result.extrapolated or result.too_far):
        yield "Beyond the distance limit, in edits per word, an output gets no estimate. " + (
            "The limit comes from the leave-one-out error."
            if result.is_limit_measured
            else "It is a fixed one, as too few targets have a leave-one-out error."
        )
    if check := result.consistency:
        yield "|EE| is how far a judged target's SSER is, on average, from its estimate by the other targets."
        if result.sampled_from:
            yield f"It is from a random sample of {check.sources:,} of the {result.sampled_from:,} sources."
    elif result.extrapolated:
        yield "eSSER includes estimates."


def _next_steps(result: Evaluation) -> Iterator[str]:
    """These are for the screen. A report file is the same from a command and from a page."""
    if result.consistency:
        if result.sampled_from:
            yield advice("'textgauge db check' tests all.", page="The Consistency page tests all.")
        yield advice(
            "For a score with a valid interval, use 'textgauge db sample' and 'textgauge db estimate'.",
            page="For a score with a valid interval, have a sample judged in a campaign.",
        )
    elif result.extrapolated:
        yield advice(
            "'textgauge db extrapolate' shows their error.", page="The Consistency page shows their error."
        )


def report_title(*, target: str, source: str | None, language: str | None, costs: str | None) -> str:
    """From the names of the files, so that a saved report says what it measured."""
    given = {"Evaluation of": target, "sources from": source, "language": language, "weighted by": costs}
    return ", ".join(f"{words} {name}" for words, name in given.items() if name)


def evaluation_report(
    result: Evaluation,
    *,
    segments: bool = False,
    texts: bool = False,
    decimals: int = 2,
    title: str = "",
    is_file: bool = False,
) -> Report:
    """With `segments`, a record for each pair follows, whose metric is `pair`."""
    width = len(_PAIR_HEADER) - (0 if texts else 2)

    def records() -> Iterator[Record]:
        yield from figure_records(_figures(result))
        for pair in result.pairs if segments else ():
            yield {"metric": "pair", **dict(zip(EvaluatedPair._fields[:width], pair, strict=False))}

    def tables() -> Iterator[Table]:
        notes = [*_notes(result), *(() if is_file else _next_steps(result))]
        yield figure_table(list(_figures(result)), decimals, notes, title)
        if segments:
            yield Table(_PAIR_HEADER[:width], [pair[:width] for pair in result.pairs], decimals=decimals)

    return Report(records=records, tables=tables)


def write_evaluation_report(
    result: Evaluation, *, file: File, title: str = "", texts: bool = True, decimals: int = 2
) -> None:
    """The measures and every pair: as text, or as JSON, TSV, Markdown or LaTeX if the name ends so."""
    format = _FORMATS.get(Path(file).suffix.lower(), "text")
    content = io.StringIO()
    evaluation_report(result, segments=True, texts=texts, decimals=decimals, title=title, is_file=True).write(
        format, content, result.warnings
    )
    if format == "text":
        content.writelines(f"\nwarning: {warning}\n" for warning in result.warnings)
    with whole_file(file) as out:
        out.write(content.getvalue().encode(errors="backslashreplace"))
