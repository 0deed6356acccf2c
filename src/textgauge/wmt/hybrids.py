"""Writes a package of hybrid systems, with their human scores."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from textgauge.core.arguments import File
from textgauge.core.corpus import Corpus
from textgauge.core.errors import InputError, Warn, emit, listing, plural
from textgauge.core.language import normal_pair
from textgauge.core.metric import Array, ratio
from textgauge.core.options import require_seed
from textgauge.io.output import atomic_folder, is_temporary
from textgauge.meta.human import HumanTable, human_tables, main_dimensions
from textgauge.meta.hybrids import human_rows
from textgauge.meta.reading import Human, load_judgments
from textgauge.meta.system_names import folded_name, match_systems
from textgauge.meta.testsets import TestSetKey
from textgauge.report.table import Cell, tsv_line
from textgauge.stats.hybrids import draw_hybrids, hybrid_sums
from textgauge.wmt.package import open_package

HUMAN_FILE = "human.tsv"


@dataclass(frozen=True, kw_only=True)
class HybridSet:
    test_set: str
    language_pair: str
    systems: Sequence[str]  # that the hybrids were drawn from
    # By dimension, then by hybrid. One that took no judged output has no score.
    human_scores: Mapping[str, Mapping[str, float]] = field(repr=False)


def write_hybrids(
    package: File,
    *,
    count: int,
    output: File,
    human: Human | None = None,
    language: str | None = None,
    aliases: Mapping[str, str] | None = None,
    seed: int = 0,
    encoding: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[HybridSet]:
    """What `textgauge wmt hybrids` does: `count` hybrids for each test set, in a folder that must be new."""
    require_seed(seed)
    target = Path(output).resolve()
    if target.exists() and (not target.is_dir() or not all(map(is_temporary, os.listdir(target)))):
        raise InputError(
            "this is not an empty folder, and other hybrids could get mixed in. Name a new one.",
            file=str(target),
        )
    warnings: list[str] = []
    pair = language and normal_pair(language)
    tables = None
    if human:
        judgments = load_judgments(human, language_pair=pair, encoding=encoding, warn=warnings.append)
        tables = human_tables(judgments, main_dimensions(judgments))
    with open_package(package, warn=warnings.append, encoding=encoding) as test_sets:
        corpora = [
            own.read()
            for own in test_sets
            if pair in (None, own.language_pair) and (own.systems or own.bundles)
        ]
    plans = _plans(corpora, tables, aliases or {}, warnings.append)

    made: list[HybridSet] = []
    with atomic_folder(output) as draft:
        for plan in plans:
            made.append(
                _write(
                    plan,
                    draft,
                    count,
                    seed,
                    lambda done: progress and progress(len(made) * count + done, len(plans) * count),
                )
            )
        if tables is not None:
            _write_lines(draft / HUMAN_FILE, map(tsv_line, _human_table(made)))
    emit(dict.fromkeys(warnings))
    return made


@dataclass(frozen=True)
class _Plan:
    corpus: Corpus
    systems: Sequence[str]
    human_rows: Mapping[str, Sequence[Array]]  # by dimension


def _plans(
    corpora: Sequence[Corpus],
    tables: Sequence[HumanTable] | None,
    aliases: Mapping[str, str],
    warn: Warn,
) -> list[_Plan]:
    plans = []
    used: set[HumanTable] = set()
    for corpus in corpora:
        place = TestSetKey(corpus.test_set, corpus.language_pair)
        fitting = [table for table in tables or () if table.place.fits(place)]
        # The judges' names for the systems that all tables have. Without judgments, their own.
        matches = [
            {
                scored: judged
                for judged, scored in match_systems(t.systems, corpus.outputs, aliases).scored_name.items()
            }
            for t in fitting
        ]
        systems = [name for name in corpus.outputs if all(name in own for own in matches)]
        systems.sort(key=lambda name: folded_name(matches[0][name] if matches else name))
        if len(systems) < 2 or (tables is not None and not fitting):
            warn(f"{place} is left out: it lacks two {'systems' if tables is None else 'judged systems'}.")
            continue
        if not used.isdisjoint(fitting):
            raise InputError(
                "the judgments could belong to several test sets of the package. Pick a pair with -l."
            )
        used |= set(fitting)
        if rest := [name for name in corpus.outputs if name not in systems]:
            warn(
                f"{place}: left out, as not judged: {plural(len(rest), 'system')} ({listing(rest, most=8)})."
            )
        if lacking := sorted(
            {n for t, own in zip(fitting, matches, strict=True) for n in set(t.systems) - set(own.values())}
        ):
            warn(f"{place}: left out, as not in the package: {listing(lacking, most=8)}.")
        rows = {
            table.dimension: human_rows(table, [own[name] for name in systems], _segment_ids(corpus, table))
            for table, own in zip(fitting, matches, strict=True)
        }
        plans.append(_Plan(corpus, systems, rows))
    if not plans:
        kind = "systems" if tables is None else "systems that the judgments name too (see --alias)"
        raise InputError(
            f"hybrids need a test set with two {kind}, and the package has none. Check it, and -l."
        )
    return plans


def _segment_ids(corpus: Corpus, table: HumanTable) -> Sequence[str]:
    """The package's own ids if the judges used them, and otherwise line numbers."""
    judged = set(table.segments)
    lines = [str(line) for line in range(1, len(corpus) + 1)]
    ids = corpus.ids if corpus.ids and not judged.isdisjoint(corpus.ids) else lines
    if unknown := sorted(judged - set(ids)):
        raise InputError(
            f"{corpus.test_set} {corpus.language_pair} has no segment {listing(unknown, most=3)}, which the "
            "judgments name. Check that they are of this test set."
        )
    return ids


def _write(plan: _Plan, folder: Path, count: int, seed: int, advance: Callable[[int], object]) -> HybridSet:
    corpus = plan.corpus
    test_set, pair = str(corpus.test_set), str(corpus.language_pair)
    _write_inputs(corpus, folder, test_set, pair)
    lines = np.array([list(map(_as_line, corpus.outputs[name])) for name in plan.systems], dtype=object)
    every = np.arange(len(corpus))
    scores: dict[str, dict[str, float]] = {dimension: {} for dimension in plan.human_rows}
    done = 0
    for choices in draw_hybrids(count, systems=len(plan.systems), segments=len(corpus), seed=seed):
        names = [f"hybrid.{number}" for number in range(done + 1, done + len(choices) + 1)]
        for name, own in zip(names, choices, strict=True):
            path = (
                folder
                / f"{'I' if test_set.startswith('it') else 'H'}{10 * done // count}"
                / f"{test_set}.{name}.{pair}"
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"".join(lines[own, every].tolist()))
            advance(done := done + 1)
        for dimension, rows in plan.human_rows.items():
            sums = hybrid_sums(choices, rows)
            means = ratio(sums[:, 0], sums[:, 1]).tolist()
            scores[dimension] |= {
                name: mean for name, mean, judged in zip(names, means, sums[:, 1], strict=True) if judged
            }
    return HybridSet(test_set=test_set, language_pair=pair, systems=plan.systems, human_scores=scores)


def _write_inputs(corpus: Corpus, folder: Path, test_set: str, pair: str) -> None:
    """The source and the references, so that the folder can be scored by itself."""
    source, target = pair.split("-")
    if corpus.sources is not None:
        _write_lines(folder / "sources" / f"{test_set}.{pair}.src.{source}", corpus.sources)
    groups = [(entry,) if isinstance(entry, str) else entry for entry in corpus.references or ()]
    for index in range(max(map(len, groups), default=0)):
        texts = [(group[index] if index < len(group) else None) or "" for group in groups]
        _write_lines(folder / "references" / f"{test_set}.{pair}.ref.{chr(ord('A') + index)}.{target}", texts)


def _as_line(text: str) -> bytes:
    return text.replace("\n", " ").encode() + b"\n"


def _write_lines(path: Path, texts: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(_as_line, texts)))


def _human_table(made: Sequence[HybridSet]) -> Iterable[Sequence[Cell]]:
    yield ["system", "score", "dimension", "test_set", "language_pair"]
    for own in made:
        for dimension, scores in own.human_scores.items():
            for name, score in scores.items():
                yield [name, score, dimension, own.test_set, own.language_pair]
