"""TrueSkill for systems, as in Sakaguchi, Post and Van Durme 2014, with the settings of WMT16.

A run is a long chain of matches, each chosen by the ratings so far, so it is the runs that are vectorised.
"""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from textgauge.core.metric import Array

Counts = NDArray[np.int64]

SIGMA = 0.5  # of every system at the start, when its mean is 0
DRAW_PROBABILITY = 0.25
_MARGIN = float(ndtri((1 + DRAW_PROBABILITY) / 2)) * math.sqrt(2)  # in units of beta
_ENDLESS = 1e3  # standard deviations; infinity times its density would not be 0
_REPORT_EVERY = 512
_ROUNDS = 8  # of the expected course of a run


def after_match(means: Array, variances: Array, outcome: Array, beta: float) -> tuple[Array, Array]:
    """Update two players as in Herbrich, Minka and Graepel 2007, without dynamics.

    The two rows of `means` and `variances` are the players, and each column is a match. Its outcome is 1
    if the first player won, -1 if the second did, and 0 for a draw.
    """
    inverse_c = 1 / np.sqrt(variances[0] + variances[1] + 2 * beta**2)
    lead = means[0] - means[1]
    draw = outcome == 0
    # A draw is seen from the weaker side, which keeps both bounds in the tail where ndtr is precise.
    side = np.where(draw, np.copysign(1.0, -lead), outcome) * inverse_c
    margin = _MARGIN * beta * inverse_c
    bounds = side * lead - margin + np.array([draw * 2 * margin, (draw - 1.0) * _ENDLESS])
    density = np.exp(-0.5 * np.minimum(bounds * bounds, 1400.0))  # exp is slow where it underflows
    mass = ndtr(bounds)
    scale = 1 / ((mass[0] - mass[1]) * math.sqrt(2 * math.pi))
    v = (density[0] - density[1]) * scale
    density *= bounds
    w = v * v + (density[0] - density[1]) * scale
    step = variances * (side * v)
    step[1] *= -1
    return means + step, variances - variances * variances * (w * inverse_c * inverse_c)


def trueskill(
    wins: Counts, ties: Counts, *, matches: int, random: np.random.Generator, played: Callable[[int], None]
) -> Array:
    """Return the final means, by run and system, with NaN for a system that a run has no judgment of.

    `wins[run, a, b]` counts the wins of a over b, and `ties` is symmetric. In each match the least certain
    system meets an opponent drawn with weight exp(-|difference of means|), among those that it was
    compared with, and the outcome is one of their judgments, drawn at random.
    """
    runs, systems, _ = wins.shape
    beta = SIGMA * matches / 40
    judged = wins + wins.transpose(0, 2, 1) + ties
    absent = ~judged.any(axis=2)
    # A uniform number below the first share is a win, and from the second on it is a loss.
    shares = (np.stack([wins, wins + ties], axis=-1) / np.maximum(judged, 1)[..., None]).reshape(-1, 2)
    met = (judged > 0).reshape(-1, systems).T.copy()
    all_met = met.sum() == runs * systems * (systems - 1)

    # The choice of an opponent reads means by system, and that of the first player variances by run.
    means = np.zeros((systems, runs))
    variances = np.where(absent, 0.0, SIGMA**2)
    flat_means, flat_variances = means.reshape(-1), variances.reshape(-1)
    run = np.arange(runs)
    run_start = run * systems
    players = np.empty((2, runs), dtype=np.intp)
    weights = np.empty((systems, runs), dtype=np.float32)  # ample for a draw, and much faster
    flat_weights, rows = weights.reshape(-1), list(weights)
    for match in range(1, matches + 1):
        uniform = random.random((2, runs))
        first = variances.argmax(axis=1, out=players[0])
        first_cell = first * runs + run
        np.subtract(means, flat_means.take(first_cell), out=weights, casting="same_kind")
        np.exp(np.negative(np.abs(weights, out=weights), out=weights), out=weights)
        if all_met:
            flat_weights[first_cell] = 0
        else:
            weights *= met.take(run_start + first, axis=1)
        for above, row in pairwise(rows):  # several times the speed of cumsum
            row += above
        # The point is above 0 and at most the total, so it never falls on a system of no weight.
        point = (1 - uniform[0]).astype(np.float32) * rows[-1]
        players[1] = (weights < point).sum(axis=0, dtype=np.int32)

        by_system, by_run = players * runs + run, players + run_start
        share = shares.take(by_run[0] * systems + players[1], axis=0)
        outcome = (uniform[1] < share[:, 0]).astype(np.float64) - (uniform[1] >= share[:, 1])
        flat_means[by_system], flat_variances[by_run] = after_match(
            flat_means.take(by_system), flat_variances.take(by_run), outcome, beta
        )
        if match % _REPORT_EVERY == 0:
            played(match)
    return np.where(absent, np.nan, means.T)


def expected_trueskill(wins: Counts, ties: Counts, *, matches: int) -> Array:
    """Return nearly what `trueskill` gives on average, without the noise of drawing matches.

    That noise is as large as the judgments' own, and says nothing about the systems. Here the matches come
    in a few rounds. In each, a system meets all its opponents, with the frequencies of the drawn matches,
    and has all outcomes, with the frequencies of the judgments.
    """
    beta = SIGMA * matches / 40
    judged = wins + wins.transpose(0, 2, 1) + ties
    present = judged.any(axis=2)
    run, first, second = np.nonzero(np.triu(judged))
    players = np.stack([first, second]) + run * judged.shape[1]
    counts = wins[run, first, second], ties[run, first, second], wins[run, second, first]
    shares = np.array(counts) / judged[run, first, second]

    def by_system(values: Array) -> Array:
        return np.bincount(players.ravel(), values.ravel(), present.size).astype(np.float64)

    # The least certain system plays next, so all play about equally often.
    played = (2 * matches / _ROUNDS / np.maximum(present.sum(axis=1), 1))[run]
    means, variances = np.zeros(present.size), np.full(present.size, SIGMA**2)
    for _ in range(_ROUNDS):
        before = means[players], variances[players]
        nearness = np.exp(-np.abs(before[0] - before[0][::-1]))
        meetings = (nearness / by_system(nearness)[players]).sum(axis=0) * np.ones((2, 1))
        meetings *= played / by_system(meetings)[players]
        # Unlike means and variances, what matches add to the precision and to the precise mean can be summed.
        gain, pull = np.zeros((2, *players.shape))
        for outcome, share in zip((1.0, 0.0, -1.0), shares, strict=True):
            new_means, new_variances = after_match(*before, np.full(len(run), outcome), beta)
            gain += share * (1 / new_variances - 1 / before[1])
            pull += share * (new_means - before[0]) / new_variances
        variances = 1 / (1 / variances + by_system(meetings * gain))
        means = means + variances * by_system(meetings * pull)
    return np.where(present, means.reshape(present.shape), np.nan)
