import numpy as np
import pytest
from oracles import close
from scipy import stats

from textgauge.stats.survey import confidence_interval, draw, estimate_total, inclusion_probabilities


def test_probabilities_follow_the_spreads_up_to_certainty():
    # 3 * 100 / 104 is over 1, so the other two draws are shared 1 : 1 : 2.
    assert inclusion_probabilities(np.array([1.0, 100, 1, 2]), 3).tolist() == close([0.5, 1, 0.5, 1])
    assert inclusion_probabilities(np.array([1.0, 5]), 7).tolist() == [1, 1]


def test_each_unit_is_drawn_as_often_as_its_probability_says_and_the_size_is_fixed():
    random = np.random.default_rng(0)
    probabilities = inclusion_probabilities(random.lognormal(size=30), 9)
    samples = np.array([draw(probabilities, random) for _ in range(5000)])
    assert samples.shape == (5000, 9)
    assert (np.diff(samples) > 0).all()
    assert np.bincount(samples.ravel()) / 5000 == pytest.approx(probabilities, abs=0.028)  # 4 standard errors


def test_the_interval_of_a_symmetric_sample_is_students_on_successive_differences():
    total = estimate_total(np.array([1.0, 4, 5, 6, 9]), np.full(5, 0.1), 50)
    variance = (9 + 1 + 1 + 9) / (2 * 4)  # of one value
    expected = stats.t.interval(0.95, 2 * 4 / 3, 50 * 5, 50 * np.sqrt(variance / 5 * (1 - 0.1)))
    assert confidence_interval(total) == close(expected)


def test_a_census_has_no_error():
    assert confidence_interval(estimate_total(np.array([1.0, 4]), np.ones(2), 2)) == (5, 5)


def test_the_interval_reaches_further_towards_the_long_tail():
    total = estimate_total(np.array([0.0] * 18 + [-5, -25]), np.full(20, 0.1), 200)
    low, high = confidence_interval(total)
    assert total.value - low > high - total.value > 0
