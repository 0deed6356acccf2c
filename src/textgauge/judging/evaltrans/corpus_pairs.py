"""The sentence pairs of a corpus that is to be evaluated, from texts or from files."""

import os
from collections.abc import Iterable, Iterator

from textgauge.core.arguments import File
from textgauge.core.corpus import Corpus
from textgauge.core.entries import sentence
from textgauge.core.errors import InputError, Warn, listing, plural
from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.judging.evaltrans.measures import Pair, pair_keys
from textgauge.scoring.checks.content import checked
from textgauge.scoring.checks.findings import Findings
from textgauge.scoring.iterables import corpus_parts
from textgauge.scoring.part import Part


def read_pairs(
    outputs: Iterable[str] | None,
    sources: Iterable[str] | None,
    output_file: File | None,
    source_file: File | None,
    options: ReadOptions,
    warn: Warn,
) -> list[Pair]:
    parts: Iterator[Corpus]
    if output_file is not None and outputs is None and sources is None:
        source = None if source_file is None else os.fspath(source_file)
        parts = read_corpus([os.fspath(output_file)], (), source, options=options, warn=warn)
    elif outputs is not None and output_file is None and source_file is None:
        parts = corpus_parts({"outputs": outputs}, sources=sources)
    else:
        raise InputError("give either outputs= and sources=, or output_file= and source_file=.")

    pairs: list[Pair] = []
    findings = Findings([])
    for corpus in checked(parts, warn=warn, force=options.force):
        if corpus.sources is None:
            raise InputError("the source texts are needed. Give them with -s (sources=).")
        if len(corpus.outputs) != 1:
            raise InputError(
                f"this file holds several systems ({listing(list(corpus.outputs))}). Give only one.",
                file=str(output_file),
            )
        ((name, column),) = Part.of(corpus).outputs.items()
        findings.check_outputs(column, corpus)
        segments = map(corpus.segment_id, range(len(corpus)))
        pairs += map(Pair, segments, map(sentence, corpus.sources), map(sentence, corpus.outputs[name]))
    if not pairs:
        raise InputError("there are no segments to evaluate. Give at least one.")
    for finding in findings.report(len(pairs)):
        warn(finding.message)
    keyed = zip(pairs, pair_keys(pairs), strict=True)
    if unusual := [pair.segment for pair, keys in keyed if keys != pair[1:]]:
        warn(
            f"Unicode forms or invisible characters were normalized for the comparison in "
            f"{plural(len(unusual), 'segment')} ({listing(unusual)})."
        )
    return pairs
