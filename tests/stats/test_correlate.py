import json
from itertools import combinations, product

import numpy as np
import pytest
from stats import correlation_twins as twins

from textgauge import InputError
from textgauge.stats.correlation import correlate
from textgauge.stats.method import GROUPS, STATISTICS, TAUS, Method, Preferences

NAN = np.nan


def column(*values):
    return np.array(values, float)[:, None]


@pytest.fixture
def published(data):
    lines = map(json.loads, (data / "meta/statistics.jsonl").read_text().splitlines())
    return [(np.array(line["human"], float), np.array(line["metric"], float), line) for line in lines]


def test_values_equal_mt_metrics_eval(published):
    for human, metric, line in published:
        for group, values in line["expected"].items():
            for statistic, expected in values.items():
                assert correlate(human, metric, Method(statistic, group)).value == pytest.approx(
                    expected, abs=1e-12
                )


def test_spa_equals_mt_metrics_eval_at_its_seed(published):
    """It sums in 32 bits, and so misses some permutations that tie."""
    for human, metric, line in published:
        if "spa" in line:
            assert correlate(human, metric, Method("spa"), seed=4).value == pytest.approx(
                line["spa"], abs=0.002
            )


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("statistic", STATISTICS[:-1])
@pytest.mark.slow
def test_values_follow_the_definitions(statistic, group):
    for seed in range(8):
        human, metric = twins.tables(seed)
        method = Method(statistic, group, threshold=2 * (seed > 4))
        assert correlate(human, metric, method).value == pytest.approx(
            twins.value(human, metric, method), abs=1e-12
        )


@pytest.mark.parametrize("group", ["none", "item"])
@pytest.mark.parametrize("statistic", [*TAUS, "accuracy", "acc-eq"])
def test_values_on_preferences_follow_the_definitions(statistic, group):
    for seed in range(8):
        _, metric = twins.tables(seed)
        gold, method = twins.preferences(seed, metric.shape), Method(statistic, group)
        assert correlate(gold, metric, method).value == pytest.approx(
            twins.value(gold, metric, method), abs=1e-12
        )


def test_spa_tests_each_pair_of_systems_on_the_segments_that_both_have():
    def p_value(leads):
        return np.mean([np.dot(signs, leads) >= sum(leads) for signs in product([1, -1], repeat=len(leads))])

    for missing in (0, 0.2):
        human, metric = twins.tables(2, segments=8, missing=missing)
        gaps = []
        for i, j in combinations(range(5), 2):
            leads = np.array([human[i] - human[j], metric[i] - metric[j]])
            leads = leads[:, ~np.isnan(leads).any(axis=0)]
            gaps.append(abs(p_value(leads[0]) - p_value(leads[1])))
        values = [correlate(human, metric, Method("spa"), seed=seed).value for seed in range(50)]
        assert np.mean(values) == pytest.approx(1 - np.mean(gaps), abs=0.004)
        assert len(set(values)) > 1
        assert correlate(human, 0.1 * human + 7, Method("spa")).value == 1


def test_n_of_a_tau_is_its_denominator():
    # Two concordant pairs, a discordant one, and ties: 4 of the metric, 5 of people, 6 of both.
    kinds = np.repeat(
        [[1, 0, 1], [0, 1, -1], [0, 1, 1], [0, 2, 1], [0, 1, 0], [0, 2, 0]], [1, 1, 1, 4, 5, 6], 0
    )
    gold = Preferences(kinds[:, 0], kinds[:, 1], kinds[:, 2].astype(np.int8))
    results = [correlate(gold, column(1, 2, 1), Method(name)) for name in TAUS]
    assert [(r.value, r.n) for r in results] == [(-3 / 7, 7), (1 / 3, 3), (1 / 7, 7), (7 / 18, 18)]
    assert {(r.counts, r.pairs) for r in results} == {((2, 1, 4, 5, 6), 18)}


def test_a_difference_of_exactly_the_threshold_is_a_pair():
    assert 33.3 - 8.3 < 25
    result = correlate(column(8.3, 33.3, 33.2999), column(1, 2, 0), Method("tau-wmt12", threshold=25))
    assert (result.value, result.n) == (1, 1)


def test_groups_without_a_value_are_counted():
    human = np.array([[1, 1, 1, 1, NAN], [2, 1, NAN, 2, NAN], [3, 1, NAN, 3, NAN]])
    metric = np.array([[1, 1, 1, 0.3, 1], [3, 2, 2, 0.1 + 0.2, 2], [2, 3, 3, 0.3, 3]])
    result = correlate(human, metric, Method("spearman", "item"))
    assert (result.value, result.n, result.groups, result.dropped_groups) == (0.5, 10, 1, 3)


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.parametrize("statistic", STATISTICS)
def test_what_is_undefined_says_why(statistic, group):
    varied, method = np.arange(6.0).reshape(3, 2), Method(statistic, group)
    noise = np.array([[0.3, 0.1 + 0.2], [0.1 + 0.2, 0.3], [0.7 - 0.4, 0.3]])
    for human, metric, reason in [
        (varied, noise, "metric is constant"),
        (noise, varied, "human scores are constant"),
        (varied, varied * NAN, "too few points"),
        (varied[:1, :1], varied[:1, :1], "too few points"),
        (varied[:0], varied[:0], "too few points"),
    ]:
        result = correlate(human, metric, method)
        assert (result.value, result.groups) == (None, 0)
        assert reason in result.reason


@pytest.mark.parametrize(
    ("human", "metric", "method", "reason"),
    [
        ([[0], [-5]], [[1], [2]], Method("tau-wmt12", threshold=25), "no pair passes the threshold"),
        ([[0], [-5]], [[1], [2]], Method("pearson", "system"), "each system has only one"),
        ([[0], [-5]], [[1], [2]], Method("spa"), "needs the scores of segments"),
        (
            [[1, 2], [3, 4]],
            [[1, 2], [1, 2]],
            Method("kendall", "item"),
            "metric is constant within each segment",
        ),
        ([[1, 2], [1, 2]], [[1, 2], [3, 4]], Method("tau-wmt14", "item"), "scores are constant within each"),
        ([[1, 2], [3, 4]], [[1, 2], [1, 2]], Method("tau-wmt13", "item"), "ties every pair"),
    ],
)
def test_a_method_that_does_not_suit_the_data_says_why(human, metric, method, reason):
    result = correlate(np.array(human, float), np.array(metric, float), method)
    assert result.value is None
    assert reason in result.reason


def test_preferences_say_what_they_cannot_give():
    _, metric = twins.tables(0)
    gold = twins.preferences(0, metric.shape)
    for statistic in ("pearson", "spearman", "kendall", "kendall-c", "spa"):
        assert "needs human scores" in correlate(gold, metric, Method(statistic)).reason
    assert "cannot be grouped by system" in correlate(gold, metric, Method("accuracy", "system")).reason
    assert "no ranked pair" in correlate(gold, metric * NAN, Method("acc-eq")).reason
    assert (
        "every pair is a tie" in correlate(gold._replace(sign=gold.sign * 0), metric, Method("acc-eq")).reason
    )


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e140, 0), (1, 1e12)])
def test_pearson_does_not_depend_on_the_scale(scale, offset):
    value = correlate(column(1, 2, 3), column(1, 3, 2) * scale + offset, Method("pearson")).value
    assert value == pytest.approx(0.5, abs=1e-12)


@pytest.mark.slow
def test_ties_are_calibrated_on_200_million_pairs():
    random = np.random.default_rng(0)
    human = random.integers(5, size=(15, 1315)).astype(float)
    metric = human + random.uniform(0, 0.4, human.shape)
    result = correlate(human, metric, Method("acc-eq"))
    assert (result.value, result.pairs) == (1, 19725 * 19724 // 2)
    assert result.tie_threshold == max(np.ptp(metric[human == level]) for level in range(5))


def test_bad_arguments_are_input_errors():
    with pytest.raises(InputError, match="Did you mean 'pearson'"):
        Method("person")
    with pytest.raises(InputError, match="threshold"):
        Method("tau-wmt12", threshold=NAN)
    with pytest.raises(InputError, match="one shape"):
        correlate(column(1, 2), column(1, 2, 3), Method("pearson"))
    with pytest.raises(InputError, match="infinite"):
        correlate(column(1, 2), column(1, np.inf), Method("pearson"))
