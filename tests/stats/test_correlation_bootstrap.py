import numpy as np
import pytest
from stats import correlation_twins as twins

from textgauge.stats.correlation import correlate
from textgauge.stats.correlation_bootstrap import interval
from textgauge.stats.method import GROUPS, STATISTICS, TAUS, Method, Preferences


def percentiles(values):
    return tuple(np.quantile([value for value in values if value is not None], [0.025, 0.975]))


def draws(units, resamples=40):
    return np.random.default_rng(0).integers(units, size=(resamples, units))


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize(
    "statistic", ["pearson", "spearman", "kendall", "kendall-c", "tau-wmt12", "tau-wmt13"]
)
def test_a_table_is_resampled_by_segment(statistic, group):
    human, metric = twins.tables(1, 6, 12)
    method = Method(statistic, group)
    expected = percentiles(correlate(human[:, drawn], metric[:, drawn], method).value for drawn in draws(12))
    assert interval(human, metric, method, resamples=40) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("shape", [(20, 1), (1, 20)])
@pytest.mark.parametrize("statistic", ["pearson", "kendall"])
def test_one_row_or_column_is_resampled_by_point(statistic, shape):
    human, metric = twins.tables(1, *shape, missing=0)
    expected = percentiles(
        twins.ORACLES[statistic](human.flat[drawn], metric.flat[drawn])[0] for drawn in draws(20)
    )
    bounds = interval(human, metric, Method(statistic), resamples=40)
    assert bounds == pytest.approx(expected, abs=1e-12)


def test_a_point_drawn_twice_does_not_agree_with_itself():
    scores = np.arange(6.0)[:, None]
    assert interval(scores, -scores, Method("accuracy")) == (0, 0)


def test_acc_eq_keeps_its_threshold():
    human = np.tile([[0.0], [0], [1]], 9)
    metric = human + np.random.default_rng(0).uniform(0, 0.3, human.shape)
    assert interval(human, metric, Method("acc-eq", "item")) == (1, 1)
    assert interval(human, metric, Method("acc-eq")) == (1, 1)


@pytest.mark.parametrize("group", ["none", "item"])
@pytest.mark.parametrize("statistic", [*TAUS, "accuracy"])
@pytest.mark.slow
def test_preferences_are_resampled_by_pair(statistic, group):
    _, metric = twins.tables(0)
    gold, method = twins.preferences(0, metric.shape, 900), Method(statistic, group)
    resampled = (Preferences(*(part[drawn] for part in gold)) for drawn in draws(900, 500))
    values = [correlate(sample, metric, method).value for sample in resampled]
    # The 2.5% point of 500 draws has a standard error of an eighth of their deviation.
    bounds = interval(gold, metric, method, resamples=5000)
    assert bounds == pytest.approx(percentiles(values), abs=0.35 * np.std(values))


@pytest.mark.parametrize("statistic", STATISTICS)
def test_an_interval_holds_the_value_and_depends_on_the_seed_alone(statistic):
    human, metric = twins.tables(1, 6, 40)
    method = Method(statistic)
    low, high = bounds = interval(human, metric, method, resamples=150)
    assert low < correlate(human, metric, method).value < high
    assert interval(human, metric, method, resamples=150, threads=3) == bounds
    assert interval(human, metric, method, resamples=150, seed=1) != bounds
    assert interval(human, metric * 0, method) is None


def test_two_points_or_segments_have_no_interval():
    for shape in ((2, 1), (4, 2)):
        scores = np.arange(float(np.prod(shape))).reshape(shape)
        assert interval(scores, scores**2, Method("pearson")) is None
