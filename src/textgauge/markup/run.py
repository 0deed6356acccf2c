"""Every engine on every input, scored by every metric."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, emit, listing, plural
from textgauge.markup.cases import default_catalog, example_folder, read_cases, reference_suffix, usual_folder
from textgauge.markup.engine import Warns
from textgauge.markup.folder import file_name, output_folder, require_distinct, write_text
from textgauge.markup.lineup import load_engines
from textgauge.markup.metric import Candidate, reference_count
from textgauge.markup.outputs import Output, mark_up, record_parameters
from textgauge.markup.page import run_page
from textgauge.markup.panel import MarkupPanel, MetricOptions, ScaleName
from textgauge.markup.reports import log_text, results_csv, timing_text
from textgauge.markup.results import Average, DocumentScore, MarkupResults, Scored, averages, run_score
from textgauge.models.chat import ServiceFault
from textgauge.scoring.api import Metrics

_SUMMARIES = ("log.txt", "timing.tsv", "results.csv", "index.html")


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
    """What `textgauge markup run` does. `progress` is called with the steps done, and their number."""
    warnings: list[str] = []
    data, out = usual_folder("data", warnings) if datadir is None else Path(datadir), Path(outdir)
    is_example = datadir is None and data.parent == example_folder()
    home = example_folder() if is_example and not os.path.isdir("markup_engines") else Path()
    filters = None if filter_file is None else Path(filter_file)
    cases = read_cases(data, operation=operation, filter_file=filters, encoding=encoding, warnings=warnings)
    references = [case.references for case in cases]
    options = MetricOptions(
        metrics=metrics,
        metric_engines=metric_engines,
        tokenizer=tokenizer,
        catalog=catalog or default_catalog(data),
        scale=scale,
    )
    panel = MarkupPanel(options, references=references, has_sources=True, home=Path(), warnings=warnings)
    lineup = load_engines(engines, automarkup_engines, home=home, warnings=warnings)
    require_distinct(lineup, "engine", _SUMMARIES)
    if save_as_test_cases and (is_example or len(lineup) > 1):
        raise InputError("--save-as-test-cases needs your own data, and one engine. Name it with -e.")
    suffix = reference_suffix(operation)
    if lacking := [case.short_path for case in cases if not case.references]:
        warnings.append(
            f"there is no reference NAME{suffix} for {len(lacking):,} of {plural(len(cases), 'input')} "
            f"({listing(lacking, most=3)}), which the metrics that need one leave out."
        )

    done, total = 0, 2 * len(lineup) * len(cases)

    def step() -> None:
        nonlocal done
        done += 1
        if progress is not None:
            progress(done, total)

    by_engine: list[list[Scored]] = []
    entries = [*_SUMMARIES, *map(file_name, lineup)]
    with (
        output_folder(out, datadir=data, replace=replace, entries=entries) as draft,
        _kept_after_fault(draft, out, data),
    ):
        for label, engine in lineup.items():
            record_parameters(engine, draft / file_name(label), warnings)
            made = {}
            for output in mark_up(label, engine, cases, draft / file_name(label), panel.clock):
                made[output.case.short_path] = output
                step()
            outputs = [made[case.short_path] for case in cases]
            warnings += _faults(label, outputs)
            if isinstance(engine, Warns):
                warnings += (f"{label}: {warning}" for warning in engine.warnings())
            if save_as_test_cases:
                warnings += _save_as_references(outputs, suffix)
            by_engine.append([])
            for output in outputs:
                case, document = output.case, output.document
                candidate = Candidate(output=document, references=case.references, source=case.input)
                by_engine[-1].append(Scored(output, panel.read(candidate, document.path, halt=halt_on_error)))
                step()
        results = _results(by_engine, panel, reference_count(references), warnings)
        write_text(draft / "log.txt", log_text(results))
        write_text(draft / "timing.tsv", timing_text(panel.clock))
        write_text(draft / "results.csv", results_csv(by_engine, panel.metrics))
        write_text(draft / "index.html", run_page(results, by_engine, panel, draft))
    emit(results.warnings)
    return results


@contextmanager
def _kept_after_fault(draft: Path, out: Path, data: Path) -> Iterator[None]:
    """Keep the outputs so far in a folder of their own, so that they replace no earlier run."""
    try:
        yield
    except ServiceFault as fault:
        outputs = [path for path in draft.rglob("*.xml") if path.stem == path.parent.name]
        if not outputs:
            raise ServiceFault(f"{fault} Nothing was scored.") from fault
        kept = next(path for number in count(1) if not os.path.lexists(path := out / f"stopped-{number}"))
        with output_folder(kept, datadir=data, replace=False, entries=()) as copy:
            shutil.copytree(draft, copy, symlinks=True, dirs_exist_ok=True)
        raise ServiceFault(
            f"{fault} The run has stopped, without scores, and keeps its {plural(len(outputs), 'output')} in "
            f"{kept}. Replies that are in the cache will not be asked for again."
        ) from fault


def _results(
    by_engine: Sequence[Sequence[Scored]], panel: MarkupPanel, references: str, warnings: list[str]
) -> MarkupResults:
    documents: list[DocumentScore] = []
    means: list[Average] = []
    for outputs in by_engine:
        for metric in panel.metrics:
            signature = metric.signature(references)
            documents += (run_score(scored, metric, signature) for scored in outputs)
            means += averages(outputs, metric, signature)
    warnings = [*warnings, *panel.warnings()]
    if any(mean.metric_errors for mean in means):
        warnings.append(
            "where a metric failed there is no average, as a mean of the rest could reward failure."
        )
    return MarkupResults(documents=documents, averages=means, warnings=tuple(dict.fromkeys(warnings)))


def _faults(label: str, outputs: Sequence[Output]) -> Iterator[str]:
    kinds = {
        "failed": "the engine failed",
        "empty": "the output is empty",
        "malformed": "the XML is malformed",
    }
    for status, words in kinds.items():
        if own := [output for output in outputs if output.status == status]:
            yield (
                f"{label}: for {len(own):,} of {plural(len(outputs), 'input')} {words}, which counts in the "
                f"averages. The first is {own[0].case.short_path}: {own[0].problem}"
            )


def _save_as_references(outputs: Sequence[Output], suffix: str) -> Iterator[str]:
    saved = []
    for output in outputs:
        path = output.case.input.path.with_name(output.case.name + suffix)
        if not output.case.references and output.status == "ok" and not os.path.lexists(path):
            write_text(path, output.document.text)
            saved.append(path)
    if saved:
        yield f"saved {plural(len(saved), 'output')} as references for later runs ({listing(saved, most=3)})."
