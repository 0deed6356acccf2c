import numpy as np
import pytest
import scipy.stats

from textgauge import InputError
from textgauge.bench.agreement import IntervalOptions, correlate_examples
from textgauge.stats import correlation_bootstrap, paired
from textgauge.stats.units import Units, bundled

ORACLES = {
    "pearson": scipy.stats.pearsonr,
    "spearman": scipy.stats.spearmanr,
    "kendall": scipy.stats.kendalltau,
}


def drawing(inputs, **options):
    return IntervalOptions(Units("segment", inputs), **options)


@pytest.fixture
def rated():
    """Twenty inputs by six systems, with many ties."""
    random = np.random.default_rng(1)
    inputs, systems = np.divmod(np.arange(120), 6)
    human = np.round(random.normal(size=120) + systems / 3)
    return human, np.round(human + random.normal(size=120)), inputs, systems


def test_values_and_p_values_are_scipys_on_the_examples_that_have_both_scores(rated):
    human, metric, *_ = rated
    human[3] = metric[7] = np.nan
    kept = ~np.isnan(human + metric)
    for row in correlate_examples(human, metric, statistics=list(ORACLES)):
        expected = ORACLES[row.statistic](human[kept], metric[kept])
        assert (row.value, row.p_value, row.n) == (
            pytest.approx(expected.statistic),
            pytest.approx(expected.pvalue, rel=1e-9, abs=0),
            118,
        )


@pytest.mark.parametrize("statistic", ORACLES)
@pytest.mark.parametrize("scope", [{}, {"group": "input"}, {"group": "system"}, {"level": "system"}], ids=str)
@pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
def test_an_interval_is_that_of_drawing_whole_inputs(rated, statistic, scope, monkeypatch):
    human, metric, inputs, systems = rated
    human[5] = np.nan
    kept = np.flatnonzero(~np.isnan(human))

    def value(drawn):
        members = [kept[inputs[kept] == number] for number in drawn]
        examples = np.concatenate(members)
        by_system = [examples[systems[examples] == system] for system in range(6)]
        if "level" in scope:
            return ORACLES[statistic](
                *([side[group].mean() for group in by_system] for side in (human, metric))
            )[0]
        groups = {None: [examples], "input": members, "system": by_system}[scope.get("group")]
        return np.nanmean([ORACLES[statistic](human[group], metric[group])[0] for group in groups])

    # Both bootstraps get these draws, and do not widen. Widening has a test of its own.
    draws = np.random.default_rng(3).multinomial(20, np.full(20, 1 / 20), size=15)
    monkeypatch.setattr(correlation_bootstrap, "_kept_draws", lambda *_: ([draws.T.astype(np.uint8)], None))
    monkeypatch.setattr(correlation_bootstrap, "_MOST_JACKKNIFED", 0)
    monkeypatch.setattr(paired, "count_draws", lambda *_: draws)
    monkeypatch.setattr(Units, "widening", lambda *_: np.ones(15))
    intervals = drawing(inputs, resamples=15)
    (row,) = correlate_examples(
        human, metric, statistics=[statistic], inputs=inputs, systems=systems, intervals=intervals, **scope
    )
    assert row.value == pytest.approx(value(range(20)))
    values = [value(np.repeat(np.arange(20), times)) for times in draws]
    assert [row.low, row.high] == pytest.approx(np.quantile(values, [0.025, 0.975]))


def test_hundreds_of_copies_of_each_example_do_not_narrow_the_interval(rated):
    human, metric, inputs, _ = rated
    once, often = (
        correlate_examples(human.repeat(n), metric.repeat(n), intervals=drawing(inputs.repeat(n)))
        for n in (1, 300)
    )
    for few, many in zip(once, often, strict=True):
        assert (many.low, many.high) == pytest.approx((few.low, few.high))


def test_bundles_give_the_width_that_theory_expects():
    human, metric = np.random.default_rng(0).normal(size=(2, 10_000))
    bundles = IntervalOptions(bundled(np.arange(10_000), 2000, np.random.default_rng(0)))
    for row, deviation in zip(
        correlate_examples(human, metric, intervals=bundles),
        (1, 2 / 3),
        strict=True,
    ):
        assert row.high - row.low == pytest.approx(2 * 1.96 * deviation / 100, rel=0.1)


# The metric wins three pairs and loses one. It ties two, in both of which people chose the first.
CHOSEN = np.array([1, 0, 0, 1, 1, 0, 1, 0, 1, 0, 1, 0.0])
SCORES = np.array([5, 1, 2, 9, 4, 3, 1, 2, 7, 7, 0.1 + 0.2, 0.3])


def values(**options):
    return {
        row.statistic: row.value
        for row in correlate_examples(**{"human": CHOSEN, "metric": SCORES, **options})
    }


def test_a_tie_within_a_pair_counts_half_whatever_the_order():
    expected = pytest.approx({"pearson": 2 / 6, "kendall": 2 / 6, "accuracy": 4 / 6})
    assert values(design="pairs") == expected
    assert values(design="pairs", human=CHOSEN[::-1], metric=SCORES[::-1]) == expected
    assert correlate_examples(CHOSEN, SCORES, design="pairs")[0].p_value == pytest.approx(
        scipy.stats.binomtest(3, 4).pvalue
    )


def test_the_original_gives_a_tie_to_the_first():
    assert values(design="pairs", original=True) == pytest.approx(
        {"pearson": 4 / 6, "kendall": 4 / 6, "accuracy": 5 / 6}
    )


def test_the_shared_tasks_formula_counts_ties_against():
    by_statistic = values(design="better-worse")
    assert by_statistic["tau-wmt12"] == (3 - 1 - 2) / 6
    assert by_statistic["pearson"] == pytest.approx(scipy.stats.pearsonr(CHOSEN, SCORES)[0])


@pytest.mark.parametrize("design", ["ratings", "pairs", "better-worse"])
def test_lower_is_better_turns_the_scores_round(design):
    assert values(design=design, metric=-SCORES, higher_is_better=False) == values(design=design)


@pytest.mark.parametrize("design", ["ratings", "pairs", "better-worse"])
def test_a_constant_metric_has_a_reason_and_no_value(design):
    rows = correlate_examples(CHOSEN, np.ones(12), design=design, intervals=drawing(np.arange(12)))
    assert {(row.value, row.low, row.reason) for row in rows} == {(None, None, "the metric is constant")}


def test_half_a_pair_is_refused():
    with pytest.raises(InputError, match="cannot be pairs"):
        correlate_examples(CHOSEN[1:], SCORES[1:], design="pairs")


def test_a_widened_interval_of_a_mean_over_inputs_is_students(rated):
    human, metric, inputs, _ = rated
    values = [scipy.stats.spearmanr(human[inputs == n], metric[inputs == n])[0] for n in range(8)]
    (row,) = correlate_examples(
        human[:48],
        metric[:48],
        statistics=["spearman"],  # Pearson's r is widened further, by the jackknife.
        group="input",
        inputs=inputs[:48],
        intervals=drawing(inputs[:48], resamples=20_000),
    )
    expected = 2 * scipy.stats.t.ppf(0.975, 7) * scipy.stats.sem(values)
    assert row.high - row.low == pytest.approx(expected, rel=0.05)
