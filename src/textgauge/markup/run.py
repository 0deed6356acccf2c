"""The three commands: running engines on a data folder, scoring one document, and the self-test."""

import dataclasses
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from textgauge.core.arguments import File, paths_of
from textgauge.core.errors import InputError, Warn, WarningRecord, emit, kind_of, listing, plural
from textgauge.formats.corpus.system_names import FileArgument, parse_argument, refuse_rereading, system_names
from textgauge.io.output import temporary_folder
from textgauge.markup.engines import (
    Engine,
    EngineOutput,
    WarningEngine,
    load_engines,
    mark_up,
    record_parameters,
)
from textgauge.markup.folder import file_name, output_folder, require_distinct, write_text
from textgauge.markup.plugin_api import ProfileLogger
from textgauge.markup.plugins import PluginEngine
from textgauge.markup.report import SUMMARY_FILES, write_side_files, write_summaries
from textgauge.markup.results import MarkupResults, ScoredOutput, average_rows, document_row, output_row
from textgauge.markup.score import (
    DocumentScore,
    DocumentScorer,
    DocumentTokenizer,
    ScaleName,
    load_metrics,
    reference_count,
)
from textgauge.markup.testcases import (
    Case,
    Hypothesis,
    default_catalog,
    example_folder,
    read_cases,
    read_document,
    read_selftests,
    reference_suffix,
    usual_folder,
)
from textgauge.models.chat import ServiceFault
from textgauge.scoring.spec import Metrics, metric_files

_FAULTS = {"failed": "the engine failed", "empty": "the output is empty", "malformed": "the XML is malformed"}


def run_markup(
    datadir: File | None = None,
    *,
    outdir: File = "out",
    engines: File | Iterable[File] = (),
    automarkup_engines: File | Iterable[File] = (),
    metrics: Metrics = None,
    metric_engines: File | Iterable[File] = (),
    tokenizer: File = "xml",
    catalog: File | None = None,
    scale: ScaleName = "error",
    replace: bool = False,
    filter_file: File | None = None,
    operation: str | None = None,
    halt_on_error: bool = False,
    save_as_test_cases: bool = False,
    encoding: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> MarkupResults:
    """Run engines that turn plain text into XML on every input, and score them, as `markup run` does.

    Args:
        datadir: A folder with a folder for each schema, of inputs NAME.txt and references NAME.xml. The
            default is `data`, or else the example.
        outdir: The folder for the outputs, their side files and the reports.
        engines: Built-in engines with their options, such as "chat:model=NAME", or Python files. The
            default is the dummy, and the offline plug-ins in `markup_engines`.
        automarkup_engines: Globs of Python files with a class `AutoMarkup`.
        metrics: Names, signatures, functions or `Metric`s. The default is xater, validation, and the
            offline plug-ins in `metric_engines`.
        metric_engines: Globs of Python files with a class `MetricEngine`.
        tokenizer: "xml", "char", or a Python file with a class `Tokenizer`.
        catalog: The XML catalog that leads to the DTDs. The default is a catalog.xml in or beside `datadir`.
        scale: For xater and validation: "error", where 0 is best, or "original", where 100 is.
        replace: Whether to delete an earlier run's files in `outdir`.
        filter_file: A file with a glob on each line, which the ends of the inputs' paths must match.
        operation: Makes NAME.OPERATION.xml the references.
        halt_on_error: Whether to stop when a metric fails on an output.
        save_as_test_cases: Whether to save a well-formed output as the reference of an input that has none.
        encoding: That of the files that do not declare one. The default is UTF-8.
        progress: Is called with the steps done, and their number.

    Returns:
        A row for each output and metric in `documents`, the means in `averages`, and the `warnings`.
    """
    warnings: list[WarningRecord] = []
    warn, profile = warnings.append, ProfileLogger()
    data = usual_folder("data", warn) if datadir is None else Path(datadir)
    is_example = datadir is None and data.parent == example_folder()
    cases = read_cases(data, operation=operation, filter_file=filter_file, encoding=encoding, warn=warn)
    references = [case.references for case in cases]
    tokens = DocumentTokenizer(tokenizer)
    scorers = load_metrics(
        metrics,
        metric_engines,
        tokenizer=tokens,
        catalog=catalog or default_catalog(data),
        scale=scale,
        references=references,
        has_sources=True,
        home=Path(),
        profile=profile,
        warn=warn,
    )
    home = example_folder() if is_example and not os.path.isdir("markup_engines") else Path()
    by_label = load_engines(engines, automarkup_engines, home=home, warn=warn)
    require_distinct(by_label, "engine", SUMMARY_FILES)
    if save_as_test_cases and (is_example or len(by_label) > 1):
        raise InputError("--save-as-test-cases needs your own data, and one engine. Name it with -e.")
    suffix = reference_suffix(operation)
    _check_references(cases, suffix, warn)

    steps, total = count(1), 2 * len(by_label) * len(cases)

    def step() -> None:
        if progress is not None:
            progress(next(steps), total)

    inputs = [filter_file, catalog, *_plugin_files(by_label.values()), *_metric_files(scorers, tokens)]
    inputs += [file for case in cases for file in case.files()]
    entries = [*SUMMARY_FILES, *map(file_name, by_label)]
    by_engine: list[list[ScoredOutput]] = []
    with (
        output_folder(Path(outdir), datadir=data, replace=replace, entries=entries, inputs=inputs) as folder,
        _keeping_outputs_after_fault(folder, Path(outdir), data),
    ):
        for label, engine in by_label.items():
            outputs = _run_engine(label, engine, cases, folder / file_name(label), profile, step, warn)
            if save_as_test_cases:
                _save_as_references(outputs, suffix, warn)
            hypotheses = list(map(_hypothesis, outputs))
            scores = _score(label, hypotheses, scorers, tokens, profile, halt=halt_on_error, step=step)
            by_engine.append(list(map(ScoredOutput, outputs, scores)))
        results = _run_results(by_engine, scorers, reference_count(references), warnings)
        write_summaries(folder, results, by_engine, scorers, tokens, profile)
    emit(results.warnings)
    return results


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
    """Score one XML file as a whole document, as `markup score` does.

    Args:
        hypothesis: The file to score, or NAME=FILE.
        reference_files: Its references. Each is scored apart, and the best counts.
        source_file: The plain text that was marked up, for the metrics that read it.
        metrics: Names, signatures, functions or `Metric`s. The default is xater and validation.
        metric_engines: Globs of Python files with a class `MetricEngine`.
        tokenizer: "xml", "char", or a Python file with a class `Tokenizer`.
        catalog: The XML catalog that leads to the DTDs.
        scale: For xater and validation: "error", where 0 is best, or "original", where 100 is.
        encoding: That of the files that do not declare one. The default is UTF-8.

    Returns:
        A row for each metric in `documents`, and the `warnings`.
    """
    warnings: list[WarningRecord] = []
    warn, profile = warnings.append, ProfileLogger()
    argument, paths = parse_argument(os.fspath(hypothesis)), paths_of(reference_files)
    refuse_rereading([argument, *map(FileArgument, paths + paths_of(source_file or ()))])
    output = read_document(argument.path, encoding, warn)
    references = [read_document(path, encoding, warn) for path in paths]
    source = None if source_file is None else read_document(source_file, encoding, warn)
    tokens = DocumentTokenizer(tokenizer)
    scorers = load_metrics(
        metrics,
        metric_engines,
        tokenizer=tokens,
        catalog=catalog,
        scale=scale,
        references=[references],
        has_sources=source is not None,
        home=None,
        profile=profile,
        warn=warn,
    )
    for scorer in scorers:
        if scorer.metric.needs_references and not references:
            raise InputError(
                f"{scorer.label} needs a reference. Give one with -r, or use -m validation alone."
            )
    ((system,),) = system_names([argument], [[""]])
    if output.xml.error:
        message = f"{output.name} is not well-formed XML ({output.xml.error}), and is scored as such."
        warn(WarningRecord(message, "malformed-xml", system=system))
    rows = []
    with temporary_folder() as folder:  # for the side files of plug-ins
        document = Hypothesis(
            output=output, references=references, source=source, place=folder / "output.xml"
        )
        for scorer in scorers:
            (score,) = scorer.score(system, [document], halt=True)
            rows.append(document_row(system, output, score, scorer, str(len(references))))
    results = MarkupResults(documents=rows, warnings=_all_warnings(warnings, scorers))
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
    """Try the metrics on extreme documents, as `markup selftest` does.

    Args:
        datadir: A folder in which each P.NAME.xml is scored against the P.reference.xml beside it. The
            default is `test_metrics`, or else the example's.
        outdir: The folder for the side files.
        metrics: Names, signatures, functions or `Metric`s. The default is xater, validation, and the
            offline plug-ins in `metric_engines`.
        metric_engines: Globs of Python files with a class `MetricEngine`.
        tokenizer: "xml", "char", or a Python file with a class `Tokenizer`.
        catalog: The XML catalog that leads to the DTDs. The default is a catalog.xml in or beside `datadir`.
        scale: For xater and validation: "error", where 0 is best, or "original", where 100 is.
        replace: Whether to delete a run's files in `outdir`. An earlier self-test's always are.
        halt_on_error: Whether to stop when a metric fails on a document.
        encoding: That of the files that do not declare one. The default is UTF-8.

    Returns:
        A row for each document and metric in `documents`, and the `warnings`.
    """
    warnings: list[WarningRecord] = []
    warn, profile = warnings.append, ProfileLogger()
    data = usual_folder("test_metrics", warn) if datadir is None else Path(datadir)
    tests = read_selftests(data, encoding, warn)
    tokens = DocumentTokenizer(tokenizer)
    scorers = load_metrics(
        metrics,
        metric_engines,
        tokenizer=tokens,
        catalog=catalog or default_catalog(data),
        scale=scale,
        references=list(dict.fromkeys(tuple(test.references) for test in tests)),
        has_sources=all(test.source for test in tests),
        home=Path(),
        profile=profile,
        warn=warn,
    )
    # An earlier self-test is cheap to repeat. A run, which has its engines' parameters, may not be.
    replace = replace or not any(Path(outdir).glob("*/parameters.json"))
    entries = [test.place.parts[0] for test in tests]
    inputs = [catalog, *_metric_files(scorers, tokens), *(file for test in tests for file in test.files())]
    with output_folder(Path(outdir), datadir=data, replace=replace, entries=entries, inputs=inputs) as folder:
        tests = [dataclasses.replace(test, place=folder / test.place) for test in tests]
        scores = _score("selftest", tests, scorers, tokens, profile, halt=halt_on_error)
    rows = []
    for test, by_label in zip(tests, scores, strict=True):
        for scorer in scorers:
            row = document_row(test.output.path.name, test.output, by_label[scorer.label], scorer, "1")
            rows.append(dataclasses.replace(row, reference=test.references[0].name))
    results = MarkupResults(documents=rows, warnings=_all_warnings(warnings, scorers))
    emit(results.warnings)
    return results


def _check_references(cases: Sequence[Case], suffix: str, warn: Warn) -> None:
    if lacking := [case.short_path for case in cases if not case.references]:
        message = (
            f"there is no reference NAME{suffix} for {len(lacking):,} of {plural(len(cases), 'input')} "
            f"({listing(lacking, most=3)}), which the metrics that need one leave out."
        )
        warn(WarningRecord(message, "no-reference", segments=lacking[:3]))


def _plugin_files(engines: Iterable[Engine]) -> list[Path]:
    return [engine.plugin.path for engine in engines if isinstance(engine, PluginEngine)]


def _metric_files(scorers: Sequence[DocumentScorer], tokenizer: DocumentTokenizer) -> list[Path]:
    files = metric_files([scorer.metric for scorer in scorers])
    return [*files, tokenizer.split.plugin.path] if tokenizer.split else files


def _run_engine(
    label: str,
    engine: Engine,
    cases: Sequence[Case],
    folder: Path,
    profile: ProfileLogger,
    step: Callable[[], None],
    warn: Warn,
) -> list[EngineOutput]:
    """Return an engine's outputs in the order of the cases, and warn of those that are faulty."""
    record_parameters(engine, folder, warn)
    by_input = {}
    for output in mark_up(label, engine, cases, folder, profile):
        by_input[output.case.short_path] = output
        step()
    outputs = [by_input[case.short_path] for case in cases]
    for status, fault in _FAULTS.items():
        if faulty := [output for output in outputs if output.status == status]:
            first = faulty[0].case.short_path
            message = (
                f"{label}: for {len(faulty):,} of {plural(len(outputs), 'input')} {fault}, which counts in "
                f"the averages. The first is {first}: {faulty[0].problem}"
            )
            warn(WarningRecord(message, f"{status}-output", system=label, segments=[first]))
    if isinstance(engine, WarningEngine):
        for warning in engine.warnings():
            warn(WarningRecord(f"{label}: {warning}", kind_of(warning, "engine"), system=label))
    return outputs


def _save_as_references(outputs: Sequence[EngineOutput], suffix: str, warn: Warn) -> None:
    saved = []
    for output in outputs:
        path = output.case.input.path.with_name(output.case.name + suffix)
        if not output.case.references and output.status == "ok" and not os.path.lexists(path):
            write_text(path, output.document.text)
            saved.append(path)
    if saved:
        message = (
            f"saved {plural(len(saved), 'output')} as references for later runs ({listing(saved, most=3)})."
        )
        warn(WarningRecord(message, "saved-references"))


def _hypothesis(output: EngineOutput) -> Hypothesis:
    document, case = output.document, output.case
    return Hypothesis(output=document, references=case.references, source=case.input, place=document.path)


def _score(
    system: str,
    hypotheses: Sequence[Hypothesis],
    scorers: Sequence[DocumentScorer],
    tokenizer: DocumentTokenizer,
    profile: ProfileLogger,
    *,
    halt: bool,
    step: Callable[[], None] = lambda: None,
) -> list[dict[str, DocumentScore]]:
    """Score one system's outputs, write their side files, and return each output's scores by label."""
    by_metric = []
    for scorer in scorers:
        with profile.log_time(f"{scorer.label} for: {system}"):
            by_metric.append(scorer.score(system, hypotheses, halt=halt))
    by_output = []
    for hypothesis, *scores in zip(hypotheses, *by_metric, strict=True):
        by_label = {}
        for scorer, score in zip(scorers, scores, strict=True):
            if hypothesis.references or not scorer.metric.needs_references:
                write_side_files(hypothesis, score, scorer, tokenizer)
                by_label[scorer.label] = score
        by_output.append(by_label)
        step()
    return by_output


def _run_results(
    by_engine: Sequence[Sequence[ScoredOutput]],
    scorers: Sequence[DocumentScorer],
    nrefs: str,
    warnings: Sequence[WarningRecord],
) -> MarkupResults:
    pairs = [(outputs, scorer) for outputs in by_engine for scorer in scorers]
    documents = [output_row(scored, scorer, nrefs) for outputs, scorer in pairs for scored in outputs]
    averages = [row for outputs, scorer in pairs for row in average_rows(outputs, scorer, nrefs)]
    all_warnings = _all_warnings(warnings, scorers)
    if any(mean.metric_errors for mean in averages):
        message = "where a metric failed there is no average, as a mean of the rest could reward failure."
        all_warnings += (WarningRecord(message, "no-average"),)
    return MarkupResults(documents=documents, averages=averages, warnings=all_warnings)


def _all_warnings(
    warnings: Sequence[WarningRecord], scorers: Sequence[DocumentScorer]
) -> tuple[WarningRecord, ...]:
    of_outputs = (warning for scorer in scorers for warning in scorer.warnings())
    return tuple(dict.fromkeys([*warnings, *of_outputs]))


@contextmanager
def _keeping_outputs_after_fault(folder: Path, outdir: Path, datadir: Path) -> Iterator[None]:
    """Keep the outputs so far if a service fails, in a folder of their own that replaces no earlier run."""
    try:
        yield
    except ServiceFault as fault:
        outputs = [path for path in folder.rglob("*.xml") if path.stem == path.parent.name]
        if not outputs:
            raise ServiceFault(f"{fault} Nothing was scored.") from fault
        candidates = (outdir / f"stopped-{number}" for number in count(1))
        kept = next(path for path in candidates if not os.path.lexists(path))
        with output_folder(kept, datadir=datadir, replace=False, entries=(), inputs=()) as copy:
            shutil.copytree(folder, copy, symlinks=True, dirs_exist_ok=True)
        raise ServiceFault(
            f"{fault} The run has stopped, without scores, and keeps its {plural(len(outputs), 'output')} in "
            f"{kept}. Replies that are in the cache will not be asked for again."
        ) from fault
