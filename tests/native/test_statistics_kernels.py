from itertools import combinations, pairwise

import numpy as np
import pytest
from stats import correlation_twins as twins

from textgauge._native_stats import Points, choose_subsets, count_draws, pearson, sum_subsets


def case(seed, largest=14):
    """Groups of points, some of them empty, and their spans."""
    random = np.random.default_rng(seed)
    starts = np.append(0, random.integers(largest, size=random.integers(1, 5)).cumsum())
    human = random.integers(4, size=starts[-1]).astype(float)
    metric = (human + random.normal(0, 2, starts[-1])).round(seed % 3)
    return random, human, metric, starts, [range(*ends) for ends in pairwise(starts)]


def points(human, metric, starts):
    group = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return Points(human, metric, np.lexsort([human, group]), np.lexsort([metric, group]), starts)


def weights(random, size):
    draws = random.choice([1, 3, 16, 19])
    return random.integers(3, size=(6, draws), dtype=np.uint8), random.integers(6, size=size)


@pytest.mark.parametrize(("gap", "tie"), [(0, 0), (2, 0), (0, 0.7), (1, 1)])
def test_pair_and_partner_counts_equal_the_twin(gap, tie):
    for seed in range(60):
        random, human, metric, starts, groups = case(seed)
        table, unit = weights(random, len(human))
        pairs, partners = np.zeros((7, len(groups), table.shape[1])), np.zeros((5, len(human)))
        for g, group in enumerate(groups):
            for i, j in combinations(group, 2):
                if abs(human[i] - human[j]) >= gap:
                    kind = twins.kind(human[i] - human[j], metric[i] - metric[j], tie)
                    pairs[kind, g] += table[unit[i]] * table[unit[j]]
                    partners[kind, [i, j]] += 1
            for draw, times in enumerate(table.T):
                drawn = [p for p in group for _ in range(times[unit[p]])]
                pairs[5:, g, draw] = len(drawn), min(len(set(human[drawn])), len(set(metric[drawn])))
        sample = points(human, metric, starts)
        assert sample.count_pairs(gap, tie, table, unit, 1 + seed % 3).tolist() == pairs.tolist()
        assert sample.count_partners(gap, tie).tolist() == partners.tolist()


@pytest.mark.parametrize("statistic", ["pearson", "spearman"])
def test_weighted_correlations_equal_scipy_on_repeated_points(statistic):
    for seed in range(25):
        random, human, metric, starts, groups = case(seed)
        table, unit = weights(random, len(human))
        if statistic == "pearson":
            values = pearson(human, metric, starts, table, unit, 1 + seed % 3)
        else:
            values = points(human, metric, starts).spearman(table, unit, 1 + seed % 3)
        for (g, draw), value in np.ndenumerate(values):
            drawn = [p for p in groups[g] for _ in range(table[unit[p], draw])]
            defined = len(set(human[drawn])) > 1 and len(set(metric[drawn])) > 1
            expected = twins.ORACLES[statistic](human[drawn], metric[drawn])[0] if defined else np.nan
            assert value == pytest.approx(expected, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("outlier", [0, 1e4, 1e100])
def test_tie_calibration_equals_sorting_all_pairs(outlier):
    """An outlier crowds the other differences into one bin, so that the search has to descend."""
    for seed in range(90):
        random, human, metric, starts, groups = case(seed, largest=90)
        metric = metric + random.normal(0, 1, len(metric)) * (seed % 2)
        metric[:1] += outlier
        worth = random.integers(1, 4, len(groups))
        changes = {0.0: 0}
        for group, pair_worth in zip(groups, worth, strict=True):
            for i, j in combinations(group, 2):
                kind, difference = (
                    twins.kind(human[i] - human[j], metric[i] - metric[j]),
                    metric[i] - metric[j],
                )
                changes[abs(difference)] = changes.get(abs(difference), 0) + {
                    0: -pair_worth,
                    3: pair_worth,
                }.get(kind, 0)
        thresholds = sorted(changes)
        best = thresholds[np.cumsum([changes[threshold] for threshold in thresholds]).argmax()]
        assert points(human, metric, starts).calibrate_ties(worth) == best


def test_subset_sums_equal_the_twin():
    for seed in range(40):
        random, _, _, starts, groups = case(seed, largest=80)
        rows = random.integers(-99, 99, (starts[-1], 1 + seed % 4)).astype(float)
        first, count = random.integers(1, 9, 2).tolist()
        chosen = choose_subsets(seed, len(rows), np.arange(first, first + count))
        sums = sum_subsets(rows, starts, seed, first, count, 1 + seed % 3)
        assert sums.shape == (rows.shape[1], len(groups), count)
        for (column, g, draw), total in np.ndenumerate(sums):
            assert total == sum(rows[r, column] for r in groups[g] if chosen[r, draw])


def test_rows_and_draws_are_chosen_independently_with_even_odds():
    signs = 2.0 * choose_subsets(1, 400, np.arange(400)) - 1
    # Each of these sums of 400 signs has a standard deviation of 20.
    for table in (signs, signs.T):
        table = np.vstack([table, np.ones(400)])
        sums = (table @ table.T)[np.triu_indices(401, 1)]
        assert np.abs(sums).max() < 5.5 * 20
        assert sums.std() == pytest.approx(20, rel=0.02)


def split_mix(key, position):
    z = (key + (position + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


@pytest.mark.parametrize("units", [0, 1, 2, 7, 64])
def test_draws_are_counted_as_their_plain_twin_counts_them(units):
    for resample, times in enumerate(count_draws(2**64 - 5, units, 3, 4), 3):
        halves = (
            split_mix(2**64 - 5, (resample << 32) + draw // 2) >> 32 * (draw % 2) for draw in range(units)
        )
        drawn = [half % 2**32 * units >> 32 for half in halves]
        assert times.tolist() == [drawn.count(unit) for unit in range(units)]


def test_draws_follow_the_multinomial_law():
    times = count_draws(1, 5, 0, 100_000).astype(float)
    # n draws among n units: a mean of 1, a variance of 1 - 1/n, and covariances of -1/n.
    np.testing.assert_allclose(times.mean(axis=0), 1, atol=0.015)
    np.testing.assert_allclose(np.cov(times.T), np.eye(5) - 1 / 5, atol=0.015)
    assert np.abs(np.corrcoef(times[1:].T, times[:-1].T)[:5, 5:]).max() < 0.015


def test_what_would_be_a_bad_index_is_refused():
    scores, order, starts = np.array([1.0, 2.0]), np.array([0, 1]), np.array([0, 2])
    for wrong in ([0, 2], [0, 0], [1, 0]):
        with pytest.raises(ValueError, match="order"):
            Points(scores, scores, order, np.array(wrong), starts)
    with pytest.raises(ValueError, match="starts"):
        Points(scores, scores, order, order, np.array([0, 3]))
    with pytest.raises(ValueError, match="finite"):
        Points(scores, np.array([1.0, np.nan]), order, order, starts)
    with pytest.raises(ValueError, match="row of weights"):
        pearson(scores, scores, starts, np.ones((1, 1), np.uint8), order, 1)
    with pytest.raises(ValueError, match="at most four"):
        sum_subsets(np.ones((2, 5)), starts, 0, 0, 1, 1)
