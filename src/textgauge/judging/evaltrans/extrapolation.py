"""A corpus against a database: its state after adding it, or its estimate without a change."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from textgauge.core.arguments import File
from textgauge.core.entries import Columns
from textgauge.core.errors import emit
from textgauge.formats.corpus import ReadOptions
from textgauge.formats.edit_costs import EditCosts
from textgauge.judging.evaltrans.consistency import check_entries, trained_here
from textgauge.judging.evaltrans.corpus_pairs import read_pairs
from textgauge.judging.evaltrans.measures import Context, Evaluation, evaluate_pairs
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.metrics.distance_limit import LimitRule, check_limit_rule, distance_limit
from textgauge.metrics.evaltrans import Esser, Mwer, left_out, not_estimated
from textgauge.metrics.nearest import Split, check_split, load_costs
from textgauge.scoring.part import thread_count
from textgauge.store.database import Database, check_language, distinct_sources, entry_columns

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
    split: Split = "auto",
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
        result = evaluate_in(store, Context(pairs), None, cores, language, split, limit)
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
    split: Split = "auto",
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
        numbers, context = distinct_sources(store), Context(pairs)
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
    context: Context,
    costs: EditCosts | None,
    threads: int,
    language: str | None,
    split: Split = "auto",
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
