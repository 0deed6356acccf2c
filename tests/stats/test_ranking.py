import math
import random
from itertools import combinations

import numpy as np
import pytest
import trueskill
from hypothesis import given
from hypothesis import strategies as st

from textgauge.core.judgments import Ranking
from textgauge.core.key import Key
from textgauge.stats import ranking as ranking_module
from textgauge.stats.ranking import rank_clusters, rank_ranges, system_ranking
from textgauge.stats.ranking import trueskill as ranking_trueskill
from textgauge.stats.ranking.comparisons import count_comparisons

METHODS = ["trueskill", "expected-wins"]


def ranking(text, segment="1", judge="j1", pair=None):
    """'1 a+b, 2 c' has the shared output of a and b above that of c."""
    entries = (entry.split() for entry in text.split(","))
    return Ranking(
        Key(language_pair=pair, segment=segment),
        tuple((int(rank), tuple(group.split("+"))) for rank, group in entries),
        judge,
    )


def games(first, second, wins, losses=0, ties=0, pair=None):
    ranks = [(1, 2)] * wins + [(2, 1)] * losses + [(1, 1)] * ties
    return [
        ranking(f"{a} {first}, {b} {second}", str(index), pair=pair) for index, (a, b) in enumerate(ranks)
    ]


def by_name(ranked):
    return {system.system: system for system in ranked}


def environment(beta):
    return trueskill.TrueSkill(mu=0, sigma=0.5, beta=beta, tau=0, draw_probability=0.25, backend="scipy")


def rated(env, first, second, outcome):
    (first,), (second,) = env.rate([(first,), (second,)], ranks=[0, outcome])
    return first, second


@given(
    st.tuples(st.floats(-1.5, 1.5), st.floats(-1.5, 1.5)),
    st.tuples(st.floats(0.2, 0.5), st.floats(0.2, 0.5)),
    st.sampled_from([1, 0, -1]),
    st.sampled_from([0.025, 0.5, 4.0, 260.0]),
)
def test_one_match_equals_the_trueskill_package(means, sigmas, outcome, beta):
    env = environment(beta)
    expected = rated(env, *map(env.create_rating, means, sigmas), outcome)
    new_means, variances = ranking_trueskill.after_match(
        np.array(means)[:, None], np.array(sigmas)[:, None] ** 2, np.array([float(outcome)]), beta
    )
    assert new_means[:, 0] == pytest.approx([rating.mu for rating in expected], abs=1e-9)
    assert variances[:, 0] == pytest.approx([rating.sigma**2 for rating in expected], abs=1e-9)


def test_runs_equal_the_published_procedure_played_one_match_at_a_time():
    # a and d never meet.
    wins = np.array([[0, 5, 6, 0], [2, 0, 3, 9], [1, 2, 0, 4], [0, 0, 3, 0]])
    ties = np.array([[0, 1, 2, 0], [1, 0, 4, 1], [2, 4, 0, 0], [0, 1, 0, 0]])
    runs, matches = 3, 60
    means = ranking_trueskill.trueskill(
        np.stack([wins] * runs),
        np.stack([ties] * runs),
        matches=matches,
        random=np.random.default_rng(5),
        played=print,
    )
    uniform = np.random.default_rng(5).random((matches, 2, runs))
    env = environment(0.5 * matches / 40)
    for run in range(runs):
        ratings = [env.create_rating() for _ in wins]
        for for_opponent, for_judgment in uniform[:, :, run]:
            a = max(range(4), key=lambda system: ratings[system].sigma)
            judgments = [[1] * wins[a, b] + [0] * ties[a, b] + [-1] * wins[b, a] for b in range(4)]
            weights = [bool(judgments[b]) * math.exp(-abs(ratings[a].mu - ratings[b].mu)) for b in range(4)]
            b = np.searchsorted(np.cumsum(weights), (1 - for_opponent) * sum(weights))
            outcome = judgments[b][int(for_judgment * len(judgments[b]))]
            ratings[a], ratings[b] = rated(env, ratings[a], ratings[b], outcome)
        assert means[run] == pytest.approx([rating.mu for rating in ratings], abs=1e-9)


def test_expected_wins_are_the_mean_share_of_decided_comparisons():
    rankings = games("a", "b", 3, 1, ties=7) + games("a", "c", 1, 1) + games("b", "c", 1, 4)
    ranked = system_ranking(rankings, method="expected-wins")
    assert [(s.system, s.comparisons) for s in ranked] == [("c", 7), ("a", 13), ("b", 16)]
    assert [s.score for s in ranked] == pytest.approx(
        [(1 / 2 + 4 / 5) / 2, (3 / 4 + 1 / 2) / 2, (1 / 4 + 1 / 5) / 2]
    )


def test_an_opponent_never_met_is_not_a_loss_in_expected_wins():
    ranked = system_ranking(games("a", "b", 3, 1) + games("b", "c", 1, 1), method="expected-wins")
    assert {s.system: s.score for s in ranked} == {"a": 3 / 4, "b": (1 / 4 + 1 / 2) / 2, "c": 1 / 2}


@pytest.mark.parametrize("method", METHODS)
def test_equal_systems_share_a_cluster_and_distant_ones_do_not(method):
    rankings = games("b", "c", 30, 30, ties=10)
    for better, worse in ("ab", "ac", "ad", "bd", "cd"):
        rankings += games(better, worse, 60, 5, ties=5)
    ranked = by_name(system_ranking(rankings, method=method, runs=200))
    assert {name: (s.best_rank, s.worst_rank, s.cluster) for name, s in ranked.items()} == {
        "a": (1, 1, 1),
        "b": (2, 3, 2),
        "c": (2, 3, 2),
        "d": (4, 4, 3),
    }


@pytest.mark.parametrize(("upsets", "worst"), [(25, 1), (26, 2)])
def test_a_rank_range_leaves_out_25_of_1000_runs_at_each_end(upsets, worst):
    samples = np.array([[0.0, 1.0]] * upsets + [[1.0, 0.0]] * (1000 - upsets))
    assert np.transpose(rank_ranges(samples)).tolist() == [[1, worst], [3 - worst, 2]]


def test_systems_that_a_run_cannot_order_could_stand_either_way():
    assert np.transpose(rank_ranges(np.array([[0.1 + 0.2, 0.3, 0]]))).tolist() == [[1, 2], [1, 2], [3, 3]]
    assert np.transpose(rank_ranges(np.array([[1, np.nan, 0]]))).tolist() == [[1, 2], [1, 3], [2, 3]]


def test_a_cluster_goes_on_while_any_later_system_reaches_into_it():
    assert rank_clusters(np.array([1, 2, 4, 3, 5]), np.array([1, 3, 4, 4, 5])) == [1, 2, 2, 2, 3]


def test_whole_collapsed_and_expanded_rankings_give_the_same_comparisons():
    # One judge sees a+b three times: with the same others twice, and then with new ones.
    whole = [ranking(text) for text in ["1 a+b, 2 c, 2 d+e"] * 2 + ["1 a+b, 3 f, 4 g"]]
    whole += [ranking("2 a+b, 1 c", judge="j2"), ranking("2 a+b, 1 c", segment="2")]
    collapsed = [r._replace(entries=pair) for r in whole for pair in combinations(r.entries, 2)]
    expanded = [
        r._replace(entries=pair)
        for r in whole
        for pair in combinations([(rank, (name,)) for rank, group in r.entries for name in group], 2)
    ]
    random.Random(1).shuffle(collapsed)
    expected = count_comparisons(expanded)
    assert (expected.ties[0, 1], expected.wins[0, 2], expected.wins[2, 0]) == (5, 2, 2)
    assert expected.judged.sum() == 2 * len(expanded)
    for form in whole, collapsed:
        counted = count_comparisons(form)
        assert counted.wins.tolist() == expected.wins.tolist()
        assert counted.ties.tolist() == expected.ties.tolist()


def test_the_seed_decides_the_result_and_other_language_pairs_do_not():
    finnish = games("a", "b", 9, 5, pair="fi-en")
    other = games("a", "b", 2, 9, pair="de-en")
    alone = system_ranking(finnish, runs=50, seed=3)
    both = system_ranking(finnish[::-1] + other, runs=50, seed=3)
    assert [(s.language_pair, s.system) for s in both[:2]] == [("de-en", "b"), ("de-en", "a")]
    assert both[2:] == alone
    assert system_ranking(finnish, runs=50, seed=4) != alone


@pytest.mark.parametrize("method", METHODS)
def test_runs_in_several_batches_are_all_counted(method, monkeypatch):
    seen, steps = [], []
    monkeypatch.setattr(ranking_module, "_CELLS", 4 * 30)
    monkeypatch.setattr(ranking_module, "rank_ranges", lambda runs: seen.append(runs) or rank_ranges(runs))
    system_ranking(
        games("a", "b", 400, 200), method=method, runs=70, progress=lambda *step: steps.append(step)
    )
    assert seen[0].shape == (70, 2)
    assert (seen[0][:30] != seen[0][30:60]).any()
    assert steps == sorted(steps)
    assert steps[-1] == (600, 600)


def test_only_ties_are_one_cluster_in_trueskill_and_undefined_in_expected_wins():
    rankings = [ranking("1 a, 1 b, 1 c", str(segment)) for segment in range(20)]
    assert {(s.score, s.cluster, s.best_rank, s.worst_rank) for s in system_ranking(rankings)} == {
        (0, 1, 1, 3)
    }
    assert {(s.score, s.cluster, s.reason) for s in system_ranking(rankings, method="expected-wins")} == {
        (None, None, "all its comparisons are ties")
    }


@pytest.mark.parametrize("method", METHODS)
def test_one_system_has_no_score(method):
    (alone,) = system_ranking([ranking("1 a"), ranking("1 a, 2 a")], method=method)
    assert (alone.score, alone.reason) == (None, "it was compared with no other system")


@pytest.mark.parametrize("method", METHODS)
def test_groups_that_never_meet_are_not_put_on_one_scale(method):
    apart = games("a", "b", 20, 2) + games("x", "y", 20, 2)
    assert [s.score for s in system_ranking(apart, method=method)] == [None] * 4
    ranked = system_ranking(apart + games("b", "c", 20, 2), method=method)
    assert [s.system for s in ranked if s.score is not None] == ["a", "b", "c"]
    assert [s.system for s in ranked if s.reason and "no chain" in s.reason] == ["x", "y"]


@pytest.mark.parametrize("method", METHODS)
def test_a_system_that_many_runs_miss_could_have_any_rank(method):
    rankings = games("a", "b", 40, 10) + games("b", "rare", 1)
    rare = by_name(system_ranking(rankings, method=method))["rare"]
    assert math.isfinite(rare.score)
    assert (rare.best_rank, rare.worst_rank) == (1, 3)


def test_expected_trueskill_is_near_the_mean_of_the_played_runs():
    wins = 10 * np.array([[0, 5, 6, 7], [2, 0, 3, 9], [1, 2, 0, 4], [2, 1, 3, 0]])
    ties = 10 * np.array([[0, 1, 2, 1], [1, 0, 4, 1], [2, 4, 0, 0], [1, 1, 0, 0]])
    runs = np.stack([wins] * 200), np.stack([ties] * 200)
    played = ranking_trueskill.trueskill(*runs, matches=541, random=np.random.default_rng(0), played=print)
    (expected,) = ranking_trueskill.expected_trueskill(wins[None], ties[None], matches=541)
    # It should be nearer to their mean than a single run usually is.
    assert (np.abs(expected - played.mean(axis=0)) < played.std(axis=0)).all()
