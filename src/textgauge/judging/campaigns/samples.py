"""A campaign on a sample of the segments, after which `db estimate` gives each system's score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textgauge.core.errors import InputError, Warn, advice, listing, plural
from textgauge.judging.sampling.candidate import Candidate, design_for, of_one_pair, own_and_others
from textgauge.judging.sampling.plan import Plan
from textgauge.judging.sampling.saved_plans import load_plan, sample_name, save_plan
from textgauge.stats.survey import draw
from textgauge.store.campaigns.campaigns import Header
from textgauge.store.campaigns.records import Line
from textgauge.store.database import Database
from textgauge.store.samples import sample_names


class Saved(NamedTuple):
    plans: list[Plan]  # for each system
    unjudged: set[tuple[int, int]]  # the lines and systems for which `db estimate` lacks a judgment


def _candidates(header: Header, lines: Sequence[Line]) -> list[Candidate]:
    ids, sources = [line.segment for line in lines], [line.source for line in lines]
    return [
        Candidate(system, ids, sources, [line.outputs[at] for line in lines])
        for at, system in enumerate(header.systems)
    ]


def shared_sample(
    database: Database,
    header: Header,
    lines: Sequence[Line],
    *,
    size: int,
    seed: int,
    reuse: bool,
    warn: Warn,
) -> Sequence[int]:
    """The same lines for all systems, each as likely as any other.

    Probabilities that suit one system would not suit the next, and would bias plain means. Each system
    still gets a plan of its own, whose predictions narrow its estimate.
    """
    if size >= len(lines):
        return range(len(lines))
    probability = size / len(lines)
    chosen: list[int] = draw(np.full(len(lines), probability), np.random.default_rng(seed)).tolist()
    if header.protocol.scale is None:
        return chosen
    dimension = header.protocol.value
    judged = database.judgments(sources=[line.source for line in lines])
    judged, pair = of_one_pair(judged, header.language_pair or None)
    earlier = set(sample_names(database))
    for candidate in _candidates(header, lines):
        plan = design_for(judged, candidate, dimension, reuse=reuse).adopt(chosen, probability)
        if len(plan.chosen) < min(2, plan.total - plan.known - plan.reused):
            use = advice("db estimate", page="an estimate of the whole test set")
            warn(f"the sample has too few unjudged segments of {candidate.system} for {use}.")
            continue
        if sample_name(candidate) in earlier:
            warn(f"this sample replaces an earlier one of {candidate.system}{advice(' for db estimate')}.")
        save_plan(database, candidate, dimension, pair, plan)
    return chosen


def saved_samples(database: Database, header: Header, lines: Sequence[Line], *, reuse: bool) -> Saved:
    """Those that `db sample` drew, each system its own."""
    if header.protocol.scale is None:
        raise InputError("rankings need the same segments of all systems. Give --sample a number.")
    dimension = header.protocol.value
    judged = database.judgments(sources=[line.source for line in lines])
    found, missing = Saved([], set()), []
    for at, candidate in enumerate(_candidates(header, lines)):
        saved = load_plan(database, candidate)
        if saved is None or saved.dimension != dimension:
            missing.append(candidate.system)
            continue
        if saved.language and header.language_pair not in ("", saved.language):
            raise InputError(f"the sample of {candidate.system} is of {saved.language}. Check -l.")
        if not reuse and (earlier := saved.plan.known + saved.plan.reused):
            raise InputError(
                f"the sample of {candidate.system} counts on {plural(earlier, 'earlier judgment')}, and this "
                "campaign judges everything anew. Add --reuse, or give --sample a number."
            )
        # Without this name, `db estimate` would not know the campaign's judgments for the system's own.
        save_plan(database, candidate, dimension, saved.language, saved.plan)
        own, _ = own_and_others(of_one_pair(judged, saved.language)[0], candidate, dimension)
        found.plans.append(saved.plan)
        found.unjudged.update((line, at) for line in saved.plan.chosen if own[line] is None)
    if missing:
        raise InputError(
            f"no sample of {listing(missing)} is saved for the dimension {dimension}. Draw each with "
            f"db sample --dimension {dimension}, or give --sample a number."
        )
    return found
