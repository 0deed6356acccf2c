from itertools import product
from statistics import fmean

import numpy as np
import pytest
from stats import correlation_twins as twins

from textgauge.stats.correlation import correlate
from textgauge.stats.method import GROUPS, STATISTICS, TAUS, Method, Preferences
from textgauge.stats.sample import samples
from textgauge.stats.significance import metric_clusters, permutation_test, williams
from textgauge.stats.swaps import Draws, swap_test

NAN = np.nan


def test_williams_gives_the_worked_example():
    assert williams(0.65, 0.55, 0.3, 50) == pytest.approx(0.209286, abs=5e-7)
    assert williams(0.55, 0.65, 0.3, 50) == pytest.approx(1 - 0.209286, abs=5e-7)


@pytest.mark.parametrize(
    "case", [(0.6, 0.5, 0.3, 3), (0.6, 0.6, 1, 50), (0.9, -0.9, 0.9, 50), (NAN, 0, 0, 9)]
)
def test_williams_is_undefined_for_too_few_points_or_degenerate_correlations(case):
    assert williams(*case) is None


def test_a_cluster_ends_where_any_of_its_members_wins():
    p = np.full((5, 5), 0.5)
    p[0, 2], p[1, 3], p[2, 3], p[3, 4] = 0.05, 0.001, NAN, 0.01
    assert metric_clusters(p) == [1, 1, 2, 2, 3]
    assert metric_clusters(p, alpha=0.005) == [1, 1, 1, 2, 2]
    assert metric_clusters(np.empty((0, 0))) == []


def compare_draws(gold, first, second, method, lead, draws=24):
    """Holds each draw's verdict equal to that of lead(z-scores, z-scores, swapped cells)."""
    numbered = np.where(np.isnan(first + second), NAN, np.arange(first.size).reshape(first.shape))
    one, other, cells = samples(gold, method, first, second, numbered)
    cells = cells.metric.astype(int)
    a, b = np.full((2, *first.shape), NAN)
    for z, sample in ((a, one), (b, other)):
        z.flat[cells] = (sample.metric - sample.metric.mean()) / sample.metric.std()
    batch = Draws(key=7, first=3, size=draws, threads=2)
    observed, expected = lead(a, b, np.zeros(a.shape, bool)), []
    for chosen in batch.swapped(len(cells)).T:
        swapped = np.zeros(a.shape, bool)
        swapped.flat[cells] = chosen
        expected.append(not lead(a, b, swapped) < observed - 1e-12)
    assert swap_test(one, other, method.statistic)(batch).tolist() == expected


def recomputed(gold, method, value):
    return lambda a, b, s: value(gold, np.where(s, b, a), method) - value(gold, np.where(s, a, b), method)


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("statistic", STATISTICS[:-2])
@pytest.mark.slow
def test_each_draw_equals_recomputing_both_mixtures(statistic, group):
    for seed in range(4):
        human, first, second = twins.tables(seed, 7, 7, metrics=2, missing=0.08)
        method = Method(statistic, group, threshold=2 * (seed > 1))
        compare_draws(human, first, second, method, recomputed(human, method, twins.value), draws=12)


@pytest.mark.parametrize(("statistic", "group"), [*product(["kendall", "tau-wmt13"], GROUPS)])
@pytest.mark.slow
def test_draws_that_are_settled_by_a_bound_equal_recomputing(statistic, group):
    for seed in range(4):
        human, first, second = twins.tables(seed, 25, 25, metrics=2)
        method = Method(statistic, group)
        lead = recomputed(human, method, lambda *arguments: correlate(*arguments).value)
        compare_draws(human, first, second, method, lead, draws=100)


@pytest.mark.parametrize("group", ["none", "item"])
@pytest.mark.parametrize("statistic", [*TAUS, "accuracy"])
def test_each_draw_on_preferences_equals_recomputing(statistic, group):
    for seed in range(4):
        _, first, second = twins.tables(seed, metrics=2, missing=0.05)
        gold, method = twins.preferences(seed, first.shape), Method(statistic, group)
        compare_draws(gold, first, second, method, recomputed(gold, method, twins.value))


def calibrated_lead(gold, first, second, method):
    """A pair keeps its metric's threshold, and takes the mean of both if it is mixed."""
    ties = [correlate(gold, metric, method).tie_threshold for metric in (first, second)]

    def accuracy(a, b, swapped):
        mixture = np.where(swapped, b, a).ravel()
        scaled = [
            tie * np.nanstd(z) / np.nanstd(x) for tie, z, x in zip(ties, (a, b), (first, second), strict=True)
        ]

        def agrees(i, j, lead):
            side, other = int(swapped.flat[i]), int(swapped.flat[j])
            if side != other:
                return twins.kind(lead, mixture[i] - mixture[j], fmean(scaled)) in (0, 4)
            raw = (first, second)[side].ravel()
            return twins.kind(lead, raw[i] - raw[j], ties[side]) in (0, 4)

        return fmean(fmean(agrees(*pair) for pair in pairs) for pairs in twins.judged_pairs(gold, a, method))

    return lambda a, b, swapped: accuracy(a, b, swapped) - accuracy(a, b, ~swapped)


@pytest.mark.parametrize("group", ["none", "system"])
@pytest.mark.slow
def test_acc_eq_swaps_cells_with_their_thresholds(group):
    for seed in range(6):
        human, first, second = twins.tables(seed, metrics=2, missing=0)
        method = Method("acc-eq", group)
        compare_draws(human, first, second, method, calibrated_lead(human, first, second, method))


@pytest.mark.parametrize(("ranked", "group"), [(False, "item"), (True, "item"), (True, "none")])
@pytest.mark.slow
def test_acc_eq_within_segments_swaps_whole_segments(ranked, group):
    for seed in range(3):
        human, first, second = twins.tables(seed, metrics=2, missing=0)
        gold, method = twins.preferences(seed, human.shape) if ranked else human, Method("acc-eq", group)
        lead = calibrated_lead(gold, first, second, method)
        leads = np.array([lead(first, second, np.tile(s, (5, 1))) for s in product([False, True], repeat=6)])
        p = permutation_test(gold, first, second, method, draws=100_000)
        assert p == pytest.approx(np.mean(leads >= leads[0] - 1e-12), abs=0.006)  # Four standard errors.


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("statistic", STATISTICS)
def test_copies_give_1_and_a_clear_winner_the_least_p(statistic, group):
    human, metric = twins.tables(1, 8, 40, missing=0.05)
    human += np.arange(8)[:, None]
    method = Method(statistic, group)
    assert permutation_test(human, metric, metric, method, draws=19) == 1
    assert permutation_test(human, metric, metric * 0.37 + 5, method, draws=19) == 1
    assert permutation_test(human, human, -metric, method, draws=19) == 1 / 20
    assert permutation_test(human, -metric, human, method, draws=19) == 1
    assert permutation_test(human, metric, metric * 0, method) is None
    assert permutation_test(human, metric * NAN, metric, method) is None


@pytest.mark.parametrize("statistic", STATISTICS[:-1])
def test_a_statistic_without_a_value_has_no_p(statistic):
    human, first, second = twins.tables(1, 9, 1, metrics=2, missing=0)
    assert permutation_test(human, first, second, Method(statistic, "system")) is None
    ranked = Preferences(np.array([0]), np.array([1]), np.array([1], np.int8))
    assert permutation_test(ranked, first, second, Method(statistic, "system")) is None


@pytest.mark.parametrize("statistic", STATISTICS)
def test_p_depends_on_the_seed_and_not_on_threads_or_on_cells_that_one_metric_lacks(statistic):
    human, first, second = twins.tables(3, 8, 20, metrics=2)
    method = Method(statistic, "item")
    p = permutation_test(human, first, second, method, draws=300)
    assert permutation_test(human, first + 0 * second, second + 0 * first, method, draws=300, threads=3) == p
    assert any(
        permutation_test(human, first, second, method, draws=300, seed=seed) != p for seed in (1, 2, 3)
    )


@pytest.mark.parametrize(
    "method",
    [
        Method("pearson"),
        Method("kendall"),
        Method("spearman", "item"),
        Method("tau-wmt12", "item"),
        Method("acc-eq", "item"),
        Method("acc-eq"),
        Method("spa"),
    ],
    ids=lambda method: f"{method.statistic}-{method.group}",
)
@pytest.mark.slow
def test_about_one_in_twenty_of_equally_good_metrics_is_called_better(method):
    random, called = np.random.default_rng(0), 0
    for trial in range(400):
        human = random.integers(4, size=(8, 60)).astype(float)
        first, second = human + random.normal(0, 1.5, (2, 8, 60))
        called += permutation_test(human, first, 100 * second + 3, method, draws=39, seed=trial) <= 0.05
    assert 8 <= called <= 33  # 20 are expected, with a standard deviation of 4.4.
