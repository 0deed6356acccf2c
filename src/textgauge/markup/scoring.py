"""Scoring documents that exist: one of the user's, or the extremes that test the metrics."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace as changed
from pathlib import Path

from textgauge.core.arguments import File, paths_of
from textgauge.core.errors import InputError, emit
from textgauge.formats.corpus.system_names import FileArgument, parse_argument, refuse_rereading, system_names
from textgauge.io.output import temporary_folder
from textgauge.markup.cases import data_folders, default_catalog, usual_folder
from textgauge.markup.documents import Document, read_document
from textgauge.markup.folder import output_folder
from textgauge.markup.metric import Candidate
from textgauge.markup.panel import MarkupPanel, MetricOptions, ScaleName
from textgauge.markup.results import DocumentScore, MarkupResults, document_score
from textgauge.scoring.api import Metrics


def score_markup(
    hypothesis: File,
    *,
    reference_files: File | Iterable[File] = (),
    source_file: File | None = None,
    metrics: Metrics = None,
    metric_engines: File | Iterable[File] = (),
    tokenizer: File = "xml",
    catalog: File | None = None,
    scale: ScaleName = "error",
    encoding: str | None = None,
) -> MarkupResults:
    """What `textgauge markup score` does: each file is one document."""
    warnings: list[str] = []
    argument, paths = parse_argument(os.fspath(hypothesis)), paths_of(reference_files)
    refuse_rereading([argument, *map(FileArgument, paths + paths_of(source_file or ()))])
    output = read_document(argument.path, encoding, warnings)
    references = [read_document(path, encoding, warnings) for path in paths]
    source = None if source_file is None else read_document(source_file, encoding, warnings)
    options = MetricOptions(
        metrics=metrics, metric_engines=metric_engines, tokenizer=tokenizer, catalog=catalog, scale=scale
    )
    panel = MarkupPanel(
        options, references=[references], has_sources=bool(source), home=None, warnings=warnings
    )
    for metric in panel.metrics:
        if metric.needs_references and not references:
            raise InputError(
                f"{metric.label} needs a reference. Give one with -r, or use -m validation alone."
            )
    if output.xml.error:
        warnings.append(f"{output.name} is not well-formed XML ({output.xml.error}), and is scored as such.")
    ((system,),) = system_names([argument], [[""]])
    candidate = Candidate(output=output, references=references, source=source)
    with temporary_folder() as folder:
        rows = list(_rows(panel, system, candidate, folder / "output.xml", halt=True))
    results = MarkupResults(documents=rows, warnings=(*warnings, *panel.warnings()))
    emit(results.warnings)
    return results


def selftest_markup(
    datadir: File | None = None,
    *,
    outdir: File = "out/test_metrics",
    metrics: Metrics = None,
    metric_engines: File | Iterable[File] = (),
    tokenizer: File = "xml",
    catalog: File | None = None,
    scale: ScaleName = "error",
    replace: bool = False,
    halt_on_error: bool = False,
    encoding: str | None = None,
) -> MarkupResults:
    """What `textgauge markup selftest` does: each P.*.xml is scored against its P.reference.xml."""
    warnings: list[str] = []
    data, out = usual_folder("test_metrics", warnings) if datadir is None else Path(datadir), Path(outdir)
    tests = list(_tests(data, encoding, warnings))
    if not tests:
        raise InputError(
            "there is no test here. Put documents P.NAME.xml beside a P.reference.xml.", file=str(data)
        )
    options = MetricOptions(
        metrics=metrics,
        metric_engines=metric_engines,
        tokenizer=tokenizer,
        catalog=catalog or default_catalog(data),
        scale=scale,
    )
    references = list({test.references[0].path: test.references for test in tests}.values())
    has_sources = all(test.source for test in tests)
    panel = MarkupPanel(
        options, references=references, has_sources=has_sources, home=Path(), warnings=warnings
    )
    # A folder for each reference, because two may share their documents.
    folders = [test.references[0].path.relative_to(data).with_suffix("") for test in tests]
    rows: list[DocumentScore] = []
    # An earlier self-test is cheap to repeat. A run, which has its engines' parameters, may not be.
    replace = replace or not any(out.glob("*/parameters.json"))
    entries = [folder.parts[0] for folder in folders]
    with output_folder(out, datadir=data, replace=replace, entries=entries) as draft:
        for test, folder in zip(tests, folders, strict=True):
            name = test.output.path.name
            own = _rows(panel, name, test, draft / folder / name, halt=halt_on_error)
            rows += (changed(row, reference=test.references[0].name) for row in own)
    results = MarkupResults(documents=rows, warnings=(*warnings, *panel.warnings()))
    emit(results.warnings)
    return results


def _tests(data: Path, encoding: str | None, warnings: list[str]) -> Iterator[Candidate]:
    for folder, files in data_folders(data):

        def read(name: str, folder: Path = folder) -> Document:
            return read_document(folder / name, encoding, warnings)

        for name in (file for file in files if file.endswith("reference.xml")):
            prefix, reference = name.partition(".")[0], read(name)
            source = read(f"{prefix}.txt") if f"{prefix}.txt" in files else None
            for file in files:
                if (
                    file != name
                    and file.startswith(f"{prefix}.")
                    and file[len(prefix) + 1 :].endswith(".xml")
                ):
                    yield Candidate(output=read(file), references=[reference], source=source)


def _rows(
    panel: MarkupPanel, system: str, candidate: Candidate, place: Path, *, halt: bool
) -> Iterator[DocumentScore]:
    readings = panel.read(candidate, place, halt=halt)
    for metric in panel.metrics:
        signature = metric.signature(str(len(candidate.references)))
        yield document_score(system, candidate.output, readings[metric.label], metric, signature)
