"""A corpus against a database: its state after adding it, or its estimate without a change."""

import os
import random
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import replace

from textgauge.core.arguments import File
from textgauge.core.corpus import Corpus
from textgauge.core.entries import Columns, sentence, sentence_key
from textgauge.core.errors import InputError, Warn, emit, listing, plural
from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.formats.edit_costs import EditCosts
from textgauge.judging.evaltrans.consistency import check_entries, trained_here
from textgauge.judging.evaltrans.measures import (
    CorpusEntries,
    EvaluatedPair,
    Evaluation,
    PairStatus,
    SentencePair,
    evaluate_pairs,
    pair_keys,
)
from textgauge.metrics.distance_limit import LimitRule, check_limit_rule, distance_limit
from textgauge.metrics.evaltrans import Esser, Mwer, left_out, not_estimated
from textgauge.metrics.nearest import WordSplit, check_split, load_costs, of_judged
from textgauge.scoring.checks.content import check_content
from textgauge.scoring.checks.findings import Findings
from textgauge.scoring.chunk import Chunk, thread_count
from textgauge.scoring.inputs import corpus_chunks
from textgauge.store.database import (
    Database,
    DatabaseLike,
    check_language,
    distinct_sources,
    entry_columns,
    find_pair,
    opened,
)


def read_pairs(
    outputs: Iterable[str] | None,
    sources: Iterable[str] | None,
    output_file: File | None,
    source_file: File | None,
    options: ReadOptions,
    warn: Warn,
) -> list[SentencePair]:
    parts: Iterator[Corpus]
    if output_file is not None and outputs is None and sources is None:
        source = None if source_file is None else os.fspath(source_file)
        parts = read_corpus([os.fspath(output_file)], (), source, options=options, warn=warn)
    elif outputs is not None and output_file is None and source_file is None:
        parts = corpus_chunks({"outputs": outputs}, sources=sources)
    else:
        raise InputError("give either outputs= and sources=, or output_file= and source_file=.")

    pairs: list[SentencePair] = []
    findings = Findings([])
    for corpus in check_content(parts, warn=warn, force=options.force):
        if corpus.sources is None:
            raise InputError("the source texts are needed. Give them with -s (sources=).")
        if len(corpus.outputs) != 1:
            raise InputError(
                f"this file holds several systems ({listing(list(corpus.outputs))}). Give only one.",
                file=str(output_file),
            )
        ((name, column),) = Chunk.of(corpus).outputs.items()
        findings.check_outputs(column, corpus)
        segments = map(corpus.segment_id, range(len(corpus)))
        pairs += map(
            SentencePair, segments, map(sentence, corpus.sources), map(sentence, corpus.outputs[name])
        )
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


# Beyond either limit, the leave-one-out error beside an estimate comes from a sample of the sources, which
# takes a share of that work.
MOST_TARGETS = 120_000
MOST_DISTANCES = 5_000_000
_SAMPLE_SHARE = 1 / 6
_SOURCES_AT_ONCE = 100


def evaluate_corpus(
    database: DatabaseLike,
    *,
    outputs: Iterable[str] | None = None,
    sources: Iterable[str] | None = None,
    output_file: File | None = None,
    source_file: File | None = None,
    language: str | None = None,
    split: WordSplit = "auto",
    limit: LimitRule = "auto",
    force: bool = False,
    encoding: str | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Add every pair to the database, which is created if need be, and measure the corpus.

    Give the corpus as parallel texts or as files. `limit` is as for `extrapolate_corpus`.
    """
    check_split(split)
    check_limit_rule(limit)
    warnings: list[str] = []
    options = ReadOptions(encoding=encoding, force=force, language=language)
    pairs = read_pairs(outputs, sources, output_file, source_file, options, warnings.append)
    cores = thread_count(threads)
    with opened(database, create=True) as store:
        check_language(store, language, may_be_new=True)
        added = store.add_pairs([pair[1:] for pair in pairs], language_pair=language)
        result = evaluate_in(store, CorpusEntries(pairs), None, cores, language, split, limit)
    warnings += gap_warnings(result)
    emit(warnings)
    return replace(result, added=added, warnings=tuple(warnings))


def extrapolate_corpus(
    database: DatabaseLike,
    *,
    outputs: Iterable[str] | None = None,
    sources: Iterable[str] | None = None,
    output_file: File | None = None,
    source_file: File | None = None,
    language: str | None = None,
    split: WordSplit = "auto",
    limit: LimitRule = "auto",
    costs: File | None = None,
    force: bool = False,
    encoding: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Evaluation:
    """Estimate a corpus from the nearest judged targets, with the database's leave-one-out error.

    Give the corpus as parallel texts or as files. The database is not changed. An output that is too far
    from every judged target gets no estimate, unless `limit` is "none", which is EvalTrans's rule.
    """
    check_split(split)
    check_limit_rule(limit)
    warnings: list[str] = []
    options = ReadOptions(encoding=encoding, force=force, language=language)
    pairs = read_pairs(outputs, sources, output_file, source_file, options, warnings.append)
    table = None if costs is None else load_costs(costs, split, encoding=encoding, warn=warnings.append)
    cores = thread_count(threads)
    with opened(database) as store, store.snapshot():
        check_language(store, language)
        numbers, context = distinct_sources(store), CorpusEntries(pairs)
        check = check_entries(
            _sample(store, numbers, seed, language), table, cores, split=split, gather=context.see
        )
        result = evaluate_in(store, context, table, cores, language, split, limit)
    warnings += gap_warnings(result)
    if table:
        warnings.append(trained_here())
    emit(warnings)
    sampled_from = len(numbers) if check.sources < len(numbers) else None
    return replace(result, consistency=check, sampled_from=sampled_from, warnings=tuple(warnings))


def evaluate_in(
    store: Database,
    context: CorpusEntries,
    costs: EditCosts | None,
    threads: int,
    language: str | None,
    split: WordSplit = "auto",
    limit: LimitRule = "auto",
) -> Evaluation:
    for entry in entry_columns(store, sources=list(context.unseen), language_pair=language):
        context.see(entry)
    farthest = None if limit == "none" else distance_limit(store, language, costs, split, threads)
    return evaluate_pairs(context, farthest, costs, threads, split)


def _sample(store: Database, numbers: Sequence[int], seed: int, language: str | None) -> Iterator[Columns]:
    """Sources in random order, until they make a sample and show that all would pass a limit."""
    order = random.Random(seed).sample(numbers, len(numbers))
    targets = distances = 0
    for first in range(0, len(order), _SOURCES_AT_ONCE):
        chosen = order[first : first + _SOURCES_AT_ONCE]
        entries = {
            entry.number: entry for entry in entry_columns(store, numbers=chosen, language_pair=language)
        }
        for taken, number in enumerate(chosen, first):
            used = max(targets / MOST_TARGETS, distances / MOST_DISTANCES)
            if used >= _SAMPLE_SHARE and used > taken / len(order):
                return
            yield entries[number]
            size = len(entries[number].numbers)
            targets += size
            distances += size * (size - 1) // 2


def gap_warnings(result: Evaluation) -> Iterator[str]:
    if result.unscorable:
        yield f"eSSER: {left_out(result.unscorable, result.total, Esser.lacking)}"
    if result.too_far:
        yield f"eSSER: {not_estimated(result.too_far, result.total, has_figure=result.esser is not None)}"
    if result.without_reference:
        yield f"mWER: {left_out(result.without_reference, result.total, Mwer.lacking)}"


_PAIRS_AT_ONCE = 32


def evaluate_again(database: Database, earlier: Evaluation, language: str | None) -> Evaluation:
    """What `evaluate_corpus` would say now, without adding pairs that were deleted since."""
    pairs = [SentencePair(pair.segment, pair.source, pair.target) for pair in earlier.pairs]
    with database.snapshot():
        check_language(database, language, may_be_new=True)
        result = evaluate_in(database, CorpusEntries(pairs), None, thread_count(None), language)
    outdated = set(gap_warnings(earlier))
    about_files = [warning for warning in earlier.warnings if warning not in outdated]
    return replace(result, added=earlier.added, warnings=(*about_files, *gap_warnings(result)))


def numbers_of(database: Database, pair: EvaluatedPair) -> tuple[int, int] | None:
    """The present numbers of its source and its target, if it is in the database."""
    return find_pair(database, pair.source, pair.target)


def next_pair(
    database: Database,
    corpus: Evaluation,
    after: int,
    language: str | None,
    *,
    statuses: Set[PairStatus],
    matches: Callable[[str], bool],
) -> int | None:
    """The number, from 1, of the pair to open after that one, among those that a filter lists.

    It is the next unjudged one, and after the last an earlier one. A list of only judged pairs is gone
    through once.
    """
    numbers = [*range(after + 1, len(corpus.pairs) + 1)]
    is_review = statuses == {PairStatus.JUDGED}
    if not is_review:
        numbers += range(1, min(after, len(corpus.pairs) + 1))
    if not statuses >= {*PairStatus} - {
        PairStatus.JUDGED
    }:  # Only then are the estimates needed, which take time.
        corpus = evaluate_again(database, corpus, language)
        numbers = [number for number in numbers if corpus.pairs[number - 1].status in statuses]
    listed = {
        number: pair
        for number in numbers
        if matches(f"{(pair := corpus.pairs[number - 1]).source}\n{pair.target}")
    }
    if is_review:
        return next(iter(listed), None)
    return _first_unjudged(database, list(listed.items()), language)


def _first_unjudged(
    database: Database, numbered: Sequence[tuple[int, EvaluatedPair]], language: str | None
) -> int | None:
    """The number of the first pair that is in the database and has no score."""
    for first in range(0, len(numbered), _PAIRS_AT_ONCE):
        part = numbered[first : first + _PAIRS_AT_ONCE]
        sources = [pair.source for _, pair in part]
        judged = {
            (entry.source, text.decode())
            for entry in entry_columns(database, sources=sources, language_pair=language)
            for text in of_judged(entry, entry.texts)
        }
        for number, pair in part:
            is_judged = (sentence_key(pair.source), sentence_key(pair.target)) in judged
            if not is_judged and numbers_of(database, pair):
                return number
    return None
