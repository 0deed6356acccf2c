import pytest

from textgauge.core.judgments import Ranking
from textgauge.core.key import Key
from textgauge.stats.agreement import inter_annotator, intra_annotator


def ranking(segment, judge, **ranks):
    entries = tuple((rank, tuple(group.split("_"))) for group, rank in ranks.items())
    return Ranking(Key(segment=str(segment)), entries, judge)


def counts(agreement):
    return agreement.agree, agreement.comparable, agreement.ties, agreement.total


def test_kappa_sets_agreement_against_chance_with_the_share_of_ties():
    agreement = inter_annotator(
        [
            ranking(1, "j1", a=1, b=2, c=2),
            ranking(1, "j2", a=2, b=5, c=4),  # agrees on a-b and a-c, not on b-c
            ranking(2, "j1", a=1, b=1),
            ranking(3, "j1", a=1, b=2),
        ]
    )
    assert counts(agreement) == (2, 3, 2, 8)
    chance = (2 / 8) ** 2 + 2 * (3 / 8) ** 2
    assert agreement.kappa == pytest.approx((2 / 3 - chance) / (1 - chance))


def test_a_shared_output_is_one_output():
    agreement = inter_annotator([ranking(1, judge, a_b_c=1, d=2) for judge in ("j1", "j2")])
    assert (counts(agreement), agreement.kappa) == ((1, 1, 0, 2), 1)


def test_outputs_are_matched_in_the_order_written():
    agreement = inter_annotator([ranking(1, "j1", a=1, b=2), ranking(1, "j2", b=2, a=1)])
    assert (counts(agreement), agreement.kappa) == ((0, 0, 0, 2), None)


def test_intra_annotator_counts_cover_the_segments_where_a_judge_repeated_something():
    agreement = intra_annotator(
        [
            ranking(1, "j1", a=1, b=2, c=2),
            ranking(1, "j1", a=2, b=1),
            ranking(1, "j2", a=1, b=2),
            ranking(2, "j1", a=1, b=1),
        ]
    )
    assert counts(agreement) == (0, 1, 1, 4)
    chance = (1 / 4) ** 2 + 2 * (3 / 8) ** 2
    assert agreement.kappa == pytest.approx(-chance / (1 - chance))


def test_one_judge_agreeing_with_herself_is_not_inter_annotator_agreement():
    rankings = [ranking(1, "j1", a=1, b=2)] * 2
    assert intra_annotator(rankings).kappa == 1
    assert inter_annotator(rankings).kappa is None
    assert "no two judges" in inter_annotator(rankings).reason


def test_unnamed_judges_are_not_taken_for_one():
    rankings = [ranking(1, None, a=1, b=2)] * 2
    assert inter_annotator(rankings).kappa == 1
    assert intra_annotator(rankings).kappa is None
    assert "no named judge" in intra_annotator(rankings).reason


def test_kappa_of_only_ties_is_undefined():
    agreement = inter_annotator([ranking(1, judge, a=1, b=1) for judge in ("j1", "j2")])
    assert (agreement.kappa, agreement.reason) == (None, "every comparison is a tie")
