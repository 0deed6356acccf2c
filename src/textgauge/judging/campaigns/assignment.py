"""Which questions there are, and who is asked them in which order."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from math import ceil
from random import Random

from textgauge.store.campaigns.campaigns import Cell, Split
from textgauge.store.campaigns.records import MOST_RANKED, Output, Place, Protocol, Question

Worklist = list[tuple[int, list[int]]]


def make_questions(
    cells: Sequence[Cell], protocol: Protocol, random: Random, earlier: Mapping[int, Sequence[Split]]
) -> list[Question]:
    """A text is scored once, wherever it occurs. Each line's distinct texts are ranked, in even groups.

    `earlier` has the ways in which other campaigns split a source's texts.
    """
    is_ranking = protocol is Protocol.RANKING
    texts: dict[tuple[int, int], dict[int, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for place, source, target in cells:
        texts[source, place.line if is_ranking else 0][target].append(place)
    questions = []
    for (source, _), by_target in texts.items():
        outputs = [Output(target, places) for target, places in by_target.items()]
        random.shuffle(outputs)
        for places in by_target.values():
            random.shuffle(places)  # so that no system's context is shown more often than another's
        if not is_ranking:
            questions += [Question(source, [output]) for output in outputs]
        elif len(outputs) > 1:
            questions += [Question(source, group) for group in _groups(outputs, earlier.get(source, ()))]
    return questions


def _groups(outputs: list[Output], earlier: Sequence[Split]) -> list[list[Output]]:
    """As before if that places every output, since other groups could not reuse those rankings."""
    screens = ceil(len(outputs) / MOST_RANKED)
    for split in earlier if screens > 1 else ():
        groups = [[output for output in outputs if output.target in targets] for targets in split]
        groups = [group for group in groups if len(group) > 1]
        if sum(map(len, groups)) == len(outputs):
            return groups
    return [outputs[start::screens] for start in range(screens)]


def assign(
    questions: Sequence[Question], overlap: Set[int], judges: int, double: float, random: Random
) -> list[Worklist]:
    """A judge gets all the open questions of a source, and so sees every system equally often.

    Sources are dealt in random order. What is done at any time is then a random sample of the test set.
    The sources in `overlap` are asked even where they were judged before.
    """
    by_source = defaultdict(list)
    for at, question in enumerate(questions):
        if not question.reused or question.source in overlap:
            by_source[question.source].append(at)
    blocks = list(by_source.values())
    random.shuffle(blocks)
    doubled = max(1, round(double * len(blocks))) if double and judges > 1 else 0
    dealt: list[list[list[int]]] = [[] for _ in range(judges)]
    # Ties go by chance, or the same two judges would always be compared.
    loads = [(0, random.random(), judge) for judge in range(judges)]
    heapq.heapify(loads)
    for at, block in enumerate(blocks):
        for load, _, judge in [heapq.heappop(loads) for _ in range(1 + (at < doubled))]:
            dealt[judge].append(block)
            heapq.heappush(loads, (load + len(block), random.random(), judge))

    def shuffled(count: int) -> list[int]:
        return random.sample(range(count), count) if count > 1 else [0] * count

    for own in dealt:
        random.shuffle(own)
    return [
        [
            (block[at], shuffled(len(questions[block[at]].outputs)))
            for block in own
            for at in shuffled(len(block))
        ]
        for own in dealt
    ]
