"""Cutting a campaign into tasks: merging identical outputs, and dealing the questions to the judges."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from textgauge.store.campaigns.campaigns import StoredOutput, Worklist
from textgauge.store.campaigns.records import DistinctOutput, Occurrence, Question

if TYPE_CHECKING:
    from textgauge.judging.sampling.plan import SamplePlan


class ChosenOutputs(NamedTuple):
    """The outputs to judge, each as its line and the position of its system."""

    cells: Iterable[tuple[int, int]]
    plans: Sequence["SamplePlan"] = ()  # for each system, if each has a sample of its own
    unjudged: Set[tuple[int, int]] = frozenset()  # the cells for which those plans lack a judgment


def distinct_outputs(
    outputs: Sequence[StoredOutput], random: Random, *, by_line: bool
) -> Iterator[tuple[int, list[DistinctOutput]]]:
    """Yield each source with its distinct outputs, shuffled. With `by_line`, once for each line."""
    groups: dict[tuple[int, int], dict[int, list[Occurrence]]] = defaultdict(lambda: defaultdict(list))
    for occurrence, source, target in outputs:
        groups[source, occurrence.line if by_line else 0][target].append(occurrence)
    for (source, _), by_target in groups.items():
        distinct = [DistinctOutput(target, occurrences) for target, occurrences in by_target.items()]
        random.shuffle(distinct)
        for occurrences in by_target.values():
            random.shuffle(occurrences)  # so that no system's context is shown more often than another's
        yield source, distinct


def assign(
    questions: Sequence[Question], overlap: Set[int], judges: int, double: float, random: Random
) -> list[Worklist]:
    """Return each judge's tasks. A judge gets all of a source's questions, and so sees all systems alike.

    Sources are dealt in random order. What is done at any time is then a random sample of the test set.
    The sources in `overlap` are asked even where they were judged before, and the share `double` twice.
    """
    by_source = defaultdict(list)
    for number, question in enumerate(questions):
        if not question.reused or question.source in overlap:
            by_source[question.source].append(number)
    blocks = list(by_source.values())
    random.shuffle(blocks)
    doubled = max(1, round(double * len(blocks))) if double and judges > 1 else 0
    blocks_by_judge: list[list[list[int]]] = [[] for _ in range(judges)]
    # Ties go by chance, or the same two judges would always be compared.
    loads = [(0, random.random(), judge) for judge in range(judges)]
    heapq.heapify(loads)
    for position, block in enumerate(blocks):
        least_loaded = [heapq.heappop(loads) for _ in range(2 if position < doubled else 1)]
        for load, _, judge in least_loaded:
            blocks_by_judge[judge].append(block)
            heapq.heappush(loads, (load + len(block), random.random(), judge))
    for dealt in blocks_by_judge:
        random.shuffle(dealt)
    return [_worklist(dealt, questions, random) for dealt in blocks_by_judge]


def _worklist(blocks: Sequence[Sequence[int]], questions: Sequence[Question], random: Random) -> Worklist:
    """Shuffle the questions within each block, and the outputs within each question."""

    def shuffled(count: int) -> list[int]:
        return random.sample(range(count), count) if count > 1 else [0] * count

    return [
        (block[position], shuffled(len(questions[block[position]].outputs)))
        for block in blocks
        for position in shuffled(len(block))
    ]
