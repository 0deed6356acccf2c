from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textgauge.compare.page.breakdown import by_length
from textgauge.compare.page.ngrams import NgramLead, ReferenceNgrams, Vocabulary
from textgauge.metrics.bleu import Bleu


def matched(references, *systems):
    vocabulary = Vocabulary([Bleu(tokenize="none")], [])
    segments = np.repeat(np.arange(len(references)), [len(of_segment) for of_segment in references])
    ngrams = ReferenceNgrams(
        vocabulary.read([text for of_segment in references for text in of_segment]), segments
    )
    return ngrams, vocabulary.spellings(), [ngrams.match(vocabulary.read(texts)) for texts in systems]


def test_word_f_measure_by_frequency_in_the_references():
    _, _, (matches,) = matched([["a a b c"], ["a b d"]], ["a b b b x", "a c d"])
    # Once: c and d. The output has both, but c in the wrong segment: P = R = 1/2.
    # Twice: b. One of the output's three matches: P = 1/3, R = 1/2, F = 2/5.
    # Three times: a. P = 2/2, R = 2/3, F = 4/5.
    assert matches.f_measures[:3] == pytest.approx([50, 40, 80])
    assert np.isnan(matches.f_measures[3:]).all()


def test_precision_allows_any_reference_and_recall_is_over_all():
    _, _, (matches,) = matched([["a b", "c d e"]], ["a c"])
    # P = 2/2, R = 2/5, F = 4/7.
    assert matches.f_measures[0] == pytest.approx(400 / 7)


def test_leads_go_by_their_smoothed_share_and_name_a_phrase_once():
    references = [["new york x"], ["new york y"], *[["z"]] * 5]
    ngrams, words, (first, second) = matched(
        references, ["new york", "new york", *"zzzzz"], ["x", "", *"zz???"]
    )
    # (2 + 1) / (2 + 0 + 2) = .75 comes before (5 + 1) / (5 + 2 + 2) = .67.
    leads = [NgramLead(("new", "york"), 2, 0), NgramLead(("z",), 5, 2)]
    assert ngrams.leads(first.ngrams, second.ngrams, words, 9) == leads
    assert ngrams.leads(second.ngrams, first.ngrams, words, 9) == [NgramLead(("x",), 1, 0)]


def counted(text):
    words = text.split()
    return Counter(
        tuple(words[start : start + n]) for n in range(1, 5) for start in range(len(words) - n + 1)
    )


TEXT = st.lists(st.sampled_from("abc"), max_size=8).map(" ".join)


@given(st.lists(st.tuples(st.lists(TEXT, max_size=3), TEXT), min_size=1, max_size=5))
def test_matches_equal_a_plain_count(segments):
    expected = Counter()
    for references, output in segments:
        allowed = Counter()
        for reference in references:
            allowed |= counted(reference)
        expected += counted(output) & allowed
    references, outputs = zip(*segments, strict=True)
    ngrams, words, (matches,) = matched(references, outputs)
    times_matched = {}
    for number in np.flatnonzero(matches.ngrams):
        alone = matches.ngrams * (np.arange(len(matches.ngrams)) == number)
        (lead,) = ngrams.leads(alone, 0 * alone, words, 1)
        times_matched[lead.words] = lead.ahead
    assert times_matched == expected


def test_bands_of_length_have_round_limits_and_enough_segments():
    groups = by_length(np.array([2, 3, 4, 5, 9, 10, 14, 15, 19, 19, 70]))
    assert groups.names == ["2–4", "5–14", "15+"]
    assert groups.sizes.tolist() == [3, 4, 4]
