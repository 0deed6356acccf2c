"""The smaller native modules against their plain twins: lines, stats, nearest, meteor, treebank, xater."""

import re
from collections import Counter
from itertools import accumulate, chain, combinations

import numpy as np
import search_twins
import treebank_twins
from numpy.testing import assert_allclose, assert_array_equal
from stats import correlation_twins
from twins import edit_distance

from fuzz.inputs import Draws, choose, random_seeds, seed, split, written
from textgauge import _native_lines, _native_meteor, _native_nearest, _native_stats, _native_treebank
from textgauge._native_xater import shift_edits


def integers(values):
    return np.fromiter(values, np.int64)


def lines(data):
    """Two systems' files, and a hybrid of them."""
    *files, hybrid = split(data[1:], 3)
    systems = list(zip(*zip(*(file.split(b"\n") for file in files), strict=False), strict=True))
    size, width = len(systems[0]), Draws(data).pick([1, 9, 17, 37])
    pool, known = _native_lines.LinePool(size, width, 1 << 24), [{} for _ in range(size)]
    for texts, step in zip(systems, (1, Draws(data).pick([2, 0.1, 30_000])), strict=True):
        rows = step * np.arange(size * width, dtype=float).reshape(size, width)
        pool.add(np.arange(size), texts, rows)
        pool.add_system(texts)
        for row_by_text, text, row, kept in zip(known, texts, rows, pool.look_up(texts)[1], strict=True):
            if kept:
                row_by_text.setdefault(text, row)
    expected = search_twins.sum_of_lines(known, hybrid)
    (total,), (complete,) = pool.sum_contents([hybrid], 1)
    # A file that is not found goes to the ordinary reader, so only a sum can be wrong.
    assert not complete or total.tolist() == expected
    (total,), (complete,) = pool.sum_files([written("hybrid", hybrid).encode()], 1)
    assert not complete or total.tolist() == expected


def pairs(data):
    draws = Draws(data)
    gap, tie, copies = draws.pick([0, 1, 2]), draws.pick([0, 0.5]), draws.pick([1, 3, 16, 19])
    human = np.array(draws.numbers(24, 4), float)
    metric = np.array([draws.below(16) * draws.pick([1, 1, 1, 0.25, -1, 1e-9, 1e100]) for _ in human], float)
    times = np.array([draws.below(4) for _ in human], np.uint8)
    orders = (np.argsort(scores, kind="stable") for scores in (human, metric))
    points = _native_stats.Points(human, metric, *orders, integers([0, len(human)]))
    weights = np.repeat(times[:, None], copies, axis=1), np.arange(len(human)), 1
    counts, leads = [0] * 5, []
    for i, j in combinations(range(len(human)), 2):
        leads.append((human[i] - human[j], metric[i] - metric[j]))
        if abs(human[i] - human[j]) >= gap:
            counts[correlation_twins.kind(*leads[-1], tie)] += int(times[i]) * int(times[j])
    assert points.count_pairs(gap, tie, *weights)[:5, 0].T.tolist() == [counts] * copies
    assert points.count_partners(0, tie).sum(axis=1).tolist() == [
        2 * n for n in correlation_twins.count(leads, tie)
    ]
    threshold = points.calibrate_ties(integers([1]))
    if 0 < len(leads) < 60:
        assert threshold == correlation_twins.best_tie([leads])[1]
    drawn, ranks = (np.repeat(human, times), np.repeat(metric, times)), draws.pick([False, True])
    oracle = correlation_twins.ORACLES["spearman" if ranks else "pearson"]
    expected = oracle(*drawn)[0] if min(len(set(column)) for column in drawn) > 1 else np.nan
    whole = integers([0, len(human)])
    values = points.spearman(*weights) if ranks else _native_stats.pearson(human, metric, whole, *weights)
    assert_allclose(values, expected, atol=1e-9)


def groups(data):
    """Each group and draw gets what it gets alone, which `pairs` compares with the twins."""
    draws = Draws(data)
    sizes, count, units = [1 + draws.below(9), *draws.numbers(3, 40)], 1 + draws.below(40), 1 + draws.below(9)
    gap, tie, ranks, threads = (
        draws.below(2),
        draws.pick([0, 1]),
        draws.pick([False, True]),
        1 + draws.below(2),
    )
    dice = np.random.default_rng(draws.below(256))
    weights = dice.integers(0, draws.pick([2, 4, 256]), (units, count), np.uint8)
    human, metric = dice.integers(0, 1 + draws.below(30), (2, sum(sizes))).astype(float)
    unit, starts = dice.integers(0, units, sum(sizes)), integers(accumulate(sizes, initial=0))

    def measured(starts, weights):
        span = slice(starts[0], starts[-1])
        group = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        orders = (np.lexsort((scores[span], group)) for scores in (human, metric))
        points = _native_stats.Points(human[span], metric[span], *orders, starts - starts[0])
        given = np.ascontiguousarray(weights), unit[span], threads
        pearson = _native_stats.pearson(human[span], metric[span], starts - starts[0], *given)
        return np.array(
            [*points.count_pairs(gap, tie, *given), points.spearman(*given) if ranks else pearson]
        )

    group, draw = draws.below(len(sizes)), draws.below(count)
    alone = measured(starts[group : group + 2], weights[:, draw : draw + 1])
    assert_allclose(measured(starts, weights)[:, group, draw], alone[:, 0, 0], atol=1e-9)


def subsets(data):
    draws = Draws(data)
    key, first, count, width = draws.below(256), draws.below(256), draws.below(70), 1 + draws.below(4)
    starts = integers(accumulate(draws.numbers(4, 140), initial=0))
    rows = np.arange(starts[-1] * width, dtype=float).reshape(-1, width)
    chosen = _native_stats.choose_subsets(key, len(rows), np.arange(first, first + count))
    sums = _native_stats.sum_subsets(rows, starts, key, first, count, 1 + draws.below(2))
    for group in range(len(starts) - 1):
        members = slice(*starts[group : group + 2])
        assert_array_equal(sums[:, group], rows[members].T @ chosen[members])
    assert _native_stats.count_draws(key, len(rows), first, count).sum(axis=1).tolist() == [len(rows)] * count


def nearest(data):
    draws = Draws(data)
    edits = [(draws.pick(["", *"012"]), draws.pick(["", *"012"])) for _ in range(draws.below(8))]
    table = {edit: draws.below(13) for edit in edits if edit[0] != edit[1]} or None
    most = 12 if table else draws.pick([12, 12, 135])
    first = draws.sequence(most)
    sentences = [
        list(map(str, sequence)) for sequence in (first, *(draws.sequence(most, first) for _ in range(3)))
    ]
    sought, *stored = sentences
    scores = [draws.pick([0.0, 2.5, 10.0]) for _ in stored]
    group = "\n".join(map(" ".join, [*stored, sought])).encode()
    costs = table and _native_nearest.Costs(search_twins.UNIT, table)
    (row,) = _native_nearest.nearest([group], [(len(stored), 1)], np.array(scores), 10.0, costs, 1)
    assert_array_equal(row, search_twins.nearest_row(list(zip(stored, scores, strict=True)), sought, table))
    assert _native_nearest.distances(group, 3)[0, 0] == edit_distance(sought, stored[0])
    if costs:
        ((distance, steps),) = _native_nearest.align(group, [(0, 3)], costs)
        assert (distance, -steps.count("=")) == search_twins.weighted_distance(stored[0], sought, table)


def meteor(data):
    draws = Draws(data)
    texts, synonyms = [draws.numbers(20, 10) for _ in range(2)], [draws.numbers(3, 6) for _ in range(6)]
    stems = [draws.below(6) for _ in range(10)]
    arrays = [chain(*texts), accumulate(map(len, texts), initial=0), stems]
    arrays += [chain(*synonyms), accumulate(map(len, synonyms), initial=0), [0], [1]]
    (row,) = _native_meteor.align(*map(integers, arrays))
    assert row.tolist() == search_twins.meteor_alignment(*texts, stems, synonyms)


def treebank(data):
    draws = Draws(data)
    predicted = draws.sequence(140)
    gold = draws.sequence(140, predicted)
    assert _native_treebank.common(predicted, gold) == treebank_twins.subsequence(predicted, gold)
    tokens, focus = (
        [list(map(str, sequence)) for sequence in (predicted, gold)],
        draws.pick(["0", "[12]", ".."]),
    )
    tally = _native_treebank.Tally(re.compile(focus).fullmatch)
    tally.add(*map(tally.encode, tokens))
    correct_counts = Counter({token: correct for token, _, _, correct in tally.commonest(999)})
    assert correct_counts == Counter(treebank_twins.focused(*tokens, focus))


def xater(data):
    draws = Draws(data)
    most = draws.pick([9, 9, 70, 200])
    output = draws.sequence(most)
    reference = draws.sequence(most, output)
    ranks = {token: rank for rank, token in enumerate(sorted({*output, *reference}))}
    edits = shift_edits([ranks[token] for token in output], [ranks[token] for token in reference], 10**5)
    if most < 10:
        assert edits == search_twins.plain_edits(output, reference)
    elif edits is not None:
        assert abs(len(output) - len(reference)) <= edits <= max(len(output), len(reference))


CHECKS = [lines, pairs, groups, subsets, nearest, meteor, treebank, xater]


def check(data):
    chosen, data = choose(data, CHECKS)
    chosen(data)


def seeds():
    yield from random_seeds(CHECKS)
    for width in "0123":
        yield seed(
            CHECKS, lines, f"{width}a ferry\nb\n\né", "a boat\nc\nd\né", "\ufeffa ferry \r\nc\r\n\r\né\r\n"
        )
