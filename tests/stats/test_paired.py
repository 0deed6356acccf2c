from itertools import product

import numpy as np
import pytest
import scipy.stats

from textgauge.stats import paired
from textgauge.stats.paired import false_discovery_rate, holm
from textgauge.stats.units import resampling_units


def means(*systems):
    values = np.transpose(systems).astype(float)
    return paired.MetricRows(
        np.stack([values, np.ones_like(values)], axis=-1), lambda sums: sums[:, 0] / sums[:, 1]
    )


def ignore(count):
    pass


def bootstrap(measure, resamples, random):
    units = resampling_units(len(measure.rows), None, "segment")
    return paired.bootstrap([measure], units, resamples, random, ignore)[0]


def test_randomization_approaches_the_exact_test_over_all_swaps():
    first, second = np.random.default_rng(3).integers(0, 5, (2, 12))
    gaps = first - second
    exact = np.mean([abs(gaps @ signs) >= abs(gaps.sum()) for signs in product((1, -1), repeat=12)])
    measure = means(first, second)
    (by_chance,) = paired.randomization([measure], [(0, 1)], 100_000, np.random.default_rng(0), ignore)
    assert 0.05 < exact < 0.95
    assert paired.p_value(*measure.scores, by_chance[:, 0]) == pytest.approx(exact, abs=0.006)


@pytest.mark.parametrize("size", [12, 400])
def test_the_bootstrap_of_normal_scores_agrees_with_students_t(size):
    random = np.random.default_rng(2)
    first = random.normal(size=size)
    gaps = random.normal(size=size)
    second = first + gaps - gaps.mean() + 2 / size**0.5
    measure = means(first, second)
    moves = bootstrap(measure, 50_000, random)
    expected = scipy.stats.ttest_rel(first, second).pvalue
    assert paired.p_value(*measure.scores, moves[:, 0] - moves[:, 1]) == pytest.approx(expected, abs=0.006)
    low, high = scipy.stats.ttest_1samp(first, 0).confidence_interval()
    bounds = paired.score_interval(first.mean(), moves[:, 0], (-np.inf, np.inf))
    assert bounds == pytest.approx((low, high), abs=0.05 * (high - low))


def test_large_counts_are_added_exactly():
    measure = means([2**24 + 1, 2**24 + 1, 2**24 + 1])
    moves = bootstrap(measure, 50, np.random.default_rng(0))
    assert not moves.any()


def test_systems_with_equal_totals_are_still_resampled_apart():
    rising, falling = [1, 2, 3, 4], [4, 3, 2, 1]
    moves = bootstrap(means(rising, falling, rising), 50, np.random.default_rng(0))
    assert moves.any()
    np.testing.assert_allclose(moves, moves[:, :1] * [1, -1, 1], atol=1e-12)


def test_rows_of_one_unit_are_added_wherever_they_stand():
    assert means([1, 10, 100, 1000]).by_unit(np.array([7, 3, 7, 3])).rows[:, 0].tolist() == [
        [1010, 2],
        [101, 2],
    ]


def test_holm():
    # Sorted: .005 x 4, .01 x 3, .03 x 2, and .04 x 1 raised to the one before.
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted, [0.03, 0.06, np.nan, 0.06, 0.02])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


def test_the_false_discovery_rate_is_scipys():
    p_values = np.random.default_rng(0).random(30) ** 3
    np.testing.assert_allclose(false_discovery_rate(p_values), scipy.stats.false_discovery_control(p_values))


def test_a_system_that_differs_from_neither_neighbour_keeps_them_in_one_cluster():
    differ = np.array([[0, 0, 1, 1], [0, 0, 0, 1], [1, 0, 0, 1], [1, 1, 1, 0]], dtype=bool)
    assert paired.strict_clusters(differ) == [1, 1, 1, 2]
