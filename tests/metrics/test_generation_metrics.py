"""SARI, CIDEr, the answer metrics, length, repetition and abstractness."""

import pickle

import generation_twins as twins
import numpy as np
import pytest
from hypothesis import given
from oracles import close
from pycocoevalcap.cider.cider import Cider
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from scipy.stats import kendalltau
from strategies import corpora, token_pair

import textgauge
from textgauge import InputError, InputWarning, Scorer, score_segment
from textgauge.bench.catalogue import find_datasets
from textgauge.core.corpus import CHUNK_SIZE
from textgauge.tokenizers.captions import caption_words

PAIRS = [pair for seed in range(60) if (pair := token_pair(seed, 15))[1]]
OUTPUTS, FIRSTS = (list(map(" ".join, side)) for side in zip(*PAIRS, strict=True))
GROUPS = [[text, FIRSTS[index - 1], text[3:] + " w1"][: 1 + index % 3] for index, text in enumerate(FIRSTS)]
NAMES = [
    *"sari cider exact-match answer-f1 length".split(),
    *(f"{name}{n}" for name in ("repetition", "abstractness") for n in (1, 2, 3)),
]


def scored(metric, outputs, references=None, **arguments):
    (result,) = textgauge.score(outputs, references=references, metrics=metric, **arguments).values()
    return result


def warned(result, text):
    return any(text in warning for warning in result.warnings)


def their_cider(outputs, groups):
    return Cider().compute_score(
        dict(enumerate(groups)), {index: [text] for index, text in enumerate(outputs)}
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_signature_repeats_the_score_and_a_pickled_scorer_scores_parts(name):
    inputs = {"references": GROUPS, "sources": FIRSTS[::-1]}
    whole = scored(name, OUTPUTS, **inputs)
    assert scored(whole.signature, OUTPUTS, **inputs).segments == whole.segments
    assert whole.score == close(np.mean(whole.segments))
    scorer = pickle.loads(pickle.dumps(Scorer(metrics=name, **inputs)))
    parts = [scorer.score(OUTPUTS[start::2], indices=range(start, len(OUTPUTS), 2))[name] for start in (0, 1)]
    assert parts[1].segments == whole.segments[1::2]
    assert pickle.loads(pickle.dumps(parts[0].statistics + parts[1].statistics)).score == close(whole.score)


@pytest.mark.parametrize("name", ["sari", "cider", "answer-f1", "abstractness1"])
def test_lower_case_and_normalization_reach_every_text(name):
    def segments(change):
        outputs, sources = (list(map(change, texts)) for texts in (OUTPUTS, FIRSTS[::-1]))
        groups = [[text.replace("w", "É") for text in group] for group in GROUPS]
        return scored(name, outputs, groups, sources=sources, lowercase=True, normalize="nfc").segments

    assert segments(lambda text: text.replace("w", "E\u0301")) == segments(
        lambda text: text.replace("w", "é")
    )


def test_sari_gives_the_figures_in_hugging_faces_documentation():
    source = "About 95 species are currently accepted ."
    references = [
        "About 95 species are currently known .",
        "About 95 species are now accepted .",
        "95 species are now accepted .",
    ]
    result = scored("sari", ["About 95 you now get in .", source], [references, source], sources=[source] * 2)
    assert result.segments == close([26.953601953601954, 100])
    assert sum(result.details[part] for part in ("keep", "delete", "add")) == close(3 * result.score)


@given(corpora())
@pytest.mark.slow
def test_sari_reads_sacrebleus_tokens_in_lower_case(corpus):
    def words(text):
        return Tokenizer13a()(text.lower().rstrip()).split()

    outputs, groups = corpus
    sources = [group[0][::2] + output for output, group in zip(outputs, groups, strict=True)]
    expected = [
        100 * np.mean(twins.sari(words(output), words(source), list(map(words, group))))
        for output, source, group in zip(outputs, sources, groups, strict=True)
    ]
    assert scored("sari:normalize=none", outputs, groups, sources=sources, language="en").segments == close(
        expected
    )


@pytest.mark.parametrize("name", ["sari", "abstractness2"])
def test_missing_sources_are_named(name):
    with pytest.raises(InputError, match="needs the source texts"):
        scored(name, ["a"], ["a"])


@pytest.mark.parametrize("copies", [1, CHUNK_SIZE // len(OUTPUTS) + 1], ids=["one part", "two parts"])
@pytest.mark.slow
def test_cider_equals_pycocoevalcap_on_the_same_tokens(copies):
    outputs, groups = OUTPUTS * copies + ["w1 ."], GROUPS * copies + [["w1 ."]]
    corpus, segments = their_cider(outputs, groups)
    result = scored("cider:tokenize=none", iter(outputs), iter(groups))
    assert (result.score, result.segments) == (close(corpus), close(segments.tolist()))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a dog's ball, isn't it?", "a dog 's ball is n't it"),
        ('the dogs\' "toys" -- they’re gone...', "the dogs toys they 're gone"),
        ("we Cannot go .", "we Can not go"),
        ("a black-and-white cat cannot swim;gonna", "a black-and-white cat can not swim gon na"),
        ("mr. o'neil pays $3.50 at 10:30 in the u.s.", "mr. o'neil pays $ 3.50 at 10:30 in the u.s."),
        ("a man (left) & 1,000 red/blue flags!", "a man ( left ) & 1,000 red/blue flags"),
        ("„zwei Hunde“ – für 5€.", "zwei Hunde für 5 €"),
        ("कुत्ता दौड़ता है, तेज़।", "कुत्ता दौड़ता है तेज़"),
    ],
)
def test_captions_are_cut_by_the_penn_treebanks_rules(text, words):
    assert caption_words(text).split() == words.split()


@pytest.mark.parametrize(
    ("output", "reference", "other", "language"),
    [
        ("A man's big dog.", "a man 's big dog", "two cats", None),
        ("一只狗在跑", "一只狗在跑。", "两个人", "zh"),
    ],
)
def test_cider_ignores_case_and_punctuation(output, reference, other, language):
    assert scored("cider", [output, ""], [reference, other], language=language).segments == close([10, 0])


def test_cider_is_undefined_where_no_ngram_has_a_weight():
    with pytest.warns(InputWarning, match="CIDEr is undefined"):
        assert score_segment("a dog runs", references="a dog runs", metric="cider") is None
    assert warned(scored("cider", ["a dog", "a cat"], ["a dog", "A dog."]), "CIDEr is undefined")
    assert not scored("cider", ["a dog", "a cat"], ["a dog", "a cow"]).warnings


def test_cider_statistics_with_other_weights_refuse_to_be_added():
    first, second = (scored("cider", OUTPUTS[part], GROUPS[part]) for part in (slice(9), slice(9, 18)))
    with pytest.raises(InputError, match="other weights"):
        first.statistics + second.statistics


def test_cider_gives_the_published_correlations_on_flickr8k(data):
    examples = find_datasets(["flickr8k"], data=[data])[0].load()
    scores = scored(
        "cider", [example.hypothesis for example in examples], [example.references for example in examples]
    )
    ratings = [rating for example in examples for rating in example.extra["ratings"]]
    taus = [kendalltau(np.repeat(scores.segments, 3), ratings, variant=kind).statistic for kind in "bc"]
    assert [round(100 * tau, 3) for tau in taus] == [43.602, 43.891]  # the README of aimagelab/pacscore


@pytest.mark.parametrize(
    ("output", "references", "language", "exact", "f1"),
    [
        ("The  U.S. Army!", ["us army"], None, 1, 1),
        ("an anthem", ["them", "Anthem"], "en", 1, 1),
        ("new new york", ["york city hall", "a new york city hall"], None, 0, 2 * 2 / (3 + 4)),
        ("york new", ["new york"], None, 0, 1),
        ("1914–18", ["1914-18"], None, 1, 1),
        ("", [""], None, 1, 1),
        ("", ["the", "paris"], None, 0, 0),
        ("an der Elbe", ["der Elbe"], "de", 0, 2 * 2 / (3 + 2)),
        ("«Война и мир»", ["война и мир."], "ru", 1, 1),
        ("5 €", ["5 £"], "fr", 0, 2 * 1 / (2 + 2)),
        ("北京市。", ["北京"], "zh", 0, 2 * 2 / (3 + 2)),
        ("北京 2008", ["北京2008。"], None, 1, 1),
        ("नई दिल्ली।", ["दिल्ली"], "hi", 0, 2 * 1 / (2 + 1)),
    ],
)
def test_answers_are_normalized_and_take_the_best_reference(output, references, language, exact, f1):
    results = textgauge.score(
        [output], references=[references], metrics="exact-match,answer-f1", language=language
    )
    assert [result.score for result in results.values()] == close([100 * exact, 100 * f1])


@pytest.mark.parametrize(
    ("output", "reference", "exact"),
    [
        ("1e-5", "1e5", 0),
        ("-x", "x", 0),
        ("3 - 2", "3 / 2", 0),
        ("x-y", "x/y", 0),
        ("[0,1)", "(0,1]", 0),
        ("(1+2)*3", "1+2*3", 0),
        ("A B", "B", 0),
        ("A-", "A", 0),
        ("3 - 2", "3-2", 100),
        ("[0, 1)", "[0,1)", 100),
        ("\u2212x", "-x", 100),
        ("- Paris", "Paris", 100),
        ("(Paris, France)", "Paris, France", 100),
        ("(B)", "B.", 100),
        ("a T-shirt", "T-shirt", 100),
    ],
)
def test_notation_is_part_of_an_answer(output, reference, exact):
    assert scored("exact-match", [output], [reference]).score == exact


def test_answers_that_squads_rules_would_misread_get_a_warning():
    assert warned(scored("exact-match:rules=squad", [""], ["A"]), "only articles or punctuation")
    assert warned(scored("answer-f1:rules=squad", ["«мир»"], ["мир"]), "not in Latin letters")
    assert not scored("answer-f1:rules=squad", ["Dvořák"], ["Dvořák"]).warnings
    result = scored("exact-match:rules=unicode", ["", "a"], ["A", "A"])
    assert (result.segments, warned(result, "only articles")) == ([0, 100], False)


def test_length_and_repetition_count_punctuation_and_keep_case():
    # The cat , the cat , the cat .   has 9, 8 and 7 n-grams, of which 5, 5 and 5 are distinct.
    outputs = ["The cat, the cat, the cat.", "Yes", ""]
    assert scored("length", outputs).segments == [9, 1, 0]
    for order, total in enumerate((9, 8, 7), 1):
        assert scored(f"repetition{order}", outputs).segments == close([(total - 5) / 5, 0, 0])
    assert scored("repetition2:original=true", outputs).segments == close([8 - 5 / 5.00001, 0, 0])


def test_abstractness_is_the_share_of_distinct_ngrams_that_are_new():
    outputs, sources = ["a b c c", "z"], ["b a b d", "z"]
    assert scored("abstractness1", outputs, sources=sources).segments == close([1 / 3, 0])
    bigrams = scored("abstractness2", outputs, sources=sources)
    assert bigrams.segments == close([2 / 3, 0])
    assert warned(bigrams, "in 1 segment the output has no 2-gram")


def test_unspaced_outputs_are_cut_by_their_language_or_get_a_warning():
    outputs = ["渡轮每小时一班。"]
    assert scored("length", outputs, language="zh").score == 8
    assert warned(scored("length:tokenize=intl", outputs), "written without spaces")
    assert not scored("length:tokenize=none", ["渡轮 每 小时 一班 。"]).warnings


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("EM", "exact-match"),
        ("token_f1", "answer-f1"),
        ("repetition", "repetition1"),
        ("repetition:order=2", "repetition2"),
        ("abstractness:n=3", "abstractness3"),
    ],
)
def test_other_spellings_are_accepted_but_not_listed(spelling, name):
    result, expected = (scored(spec, OUTPUTS, GROUPS, sources=FIRSTS) for spec in (spelling, name))
    assert result.segments == expected.segments
    assert scored(result.signature, OUTPUTS, GROUPS, sources=FIRSTS).score == expected.score
    assert spelling.lower().partition(":")[0] not in [info.name for info in textgauge.list_metrics()]


@pytest.mark.parametrize(
    "spelling", ["repetition:n=0", "repetition:order=2:n=3", "repetition1:n=2", "repetition1:order=2"]
)
def test_an_impossible_order_is_refused(spelling):
    with pytest.raises(InputError, match="order"):
        scored(spelling, ["a"])
