import itertools
import random
import sys
import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer
from rouge_score.tokenize import tokenize as rouge_tokenize
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer
from strategies import odd_texts

from textgauge._native import Split, Texts
from textgauge.core.normalization import normalized as clean_form
from textgauge.tokenizers.choice import named_tokenizer
from textgauge.tokenizers.tokenizer import Tokenizer, cleaned

NAMES = ["13a", "intl", "zh", "char", "none"]


def sacrebleu_tokens(name, texts, lowercase=False):
    bleu = BLEU(tokenize=name, lowercase=lowercase)
    return [bleu._preprocess_segment(text).split() for text in texts]


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=150)
@given(text=odd_texts)
def test_tokens_equal_sacrebleus_on_odd_text(name, lowercase, text):
    tokens = named_tokenizer(name)._replace(lowercase=lowercase).tokenize([text])
    assert tokens == sacrebleu_tokens(name, [text], lowercase)


@pytest.mark.parametrize("name", ["13a", "intl", "zh"])
@pytest.mark.parametrize("indent", [0, 61])  # 61 puts the text across two blocks
def test_every_short_run_of_marks_and_digits_splits_as_in_sacrebleu(name, indent):
    texts = [
        "x" * indent + "".join(run) for size in range(6) for run in itertools.product("a1.,- $", repeat=size)
    ]
    assert named_tokenizer(name).tokenize(texts) == sacrebleu_tokens(name, texts)


def every_character(pattern):
    characters = [
        chr(code) for code in range(sys.maxunicode + 1) if not 0x32400 <= code < 0xE0000 and code < 0xE1000
    ]
    return [
        " ".join(map(pattern.format, characters[start : start + 4096]))
        for start in range(0, len(characters), 4096)
    ]


@pytest.mark.parametrize(("name", "pattern"), [("intl", "a{0}a {0}.1"), ("zh", "a{0}a"), ("none", "a{0}a")])
def test_every_character_is_classed_and_lower_cased_as_in_sacrebleu(name, pattern):
    texts = every_character(pattern)
    assert named_tokenizer(name)._replace(lowercase=True).tokenize(texts) == sacrebleu_tokens(
        name, texts, True
    )


def test_the_nfc_check_looks_at_every_character_that_could_matter():
    characters = list(map(chr, range(0x30000)))
    suspects = set(Texts([f"a{c}" for c in characters]).survey().may_compose)
    for code, character in enumerate(characters):
        if unicodedata.combining(character) or not unicodedata.is_normalized("NFC", character):
            assert code in suspects
        elif len(parts := unicodedata.normalize("NFD", character)) > 1:
            assert ord(parts[-1]) in suspects


@pytest.mark.parametrize(
    ("normalized", "no_punct", "asian"), list(itertools.product([False, True], repeat=3))
)
@settings(max_examples=150)
@given(text=odd_texts)
def test_tercom_equals_sacrebleus_once_for_outputs_and_twice_for_references(
    normalized, no_punct, asian, text
):
    theirs = TercomTokenizer(normalized, no_punct, asian)
    ours = Tokenizer(Split.WHITESPACE, True, normalized=normalized, no_punct=no_punct, asian_support=asian)
    assert ours.tokenize([text]) == [theirs(text.rstrip()).split()]
    assert ours.tokenize([text], is_reference=True) == [theirs(theirs(text.rstrip())).split()]


def test_tercom_knows_the_same_asian_characters():
    texts = every_character("a{0}a")[:17]
    for normalized, no_punct in ((True, False), (False, True)):
        theirs = TercomTokenizer(normalized, no_punct, asian_support=True, case_sensitive=True)
        ours = Tokenizer(Split.WHITESPACE, normalized=normalized, no_punct=no_punct, asian_support=True)
        assert ours.tokenize(texts) == [theirs(text).split() for text in texts]


@given(odd_texts)
def test_chrf_words_lose_one_mark_as_in_sacrebleu(text):
    assert Tokenizer(Split.CHRF_WORDS).tokenize([text]) == [CHRF()._remove_punctuation(text)]


@given(odd_texts)
def test_ascii_words_equal_rouge_scores(text):
    assert Tokenizer(Split.ASCII_WORDS, True).tokenize([text]) == [rouge_tokenize(text, None)]


WORD = r"[\p{L}\p{M}\p{N}--[\ufe0e\ufe0f\u20e3]]"
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\p{Tai_Le}\p{New_Tai_Lue}\p{Tai_Tham}\p{Tai_Viet}\p{Balinese}\p{Javanese}\p{Yi}]"
)
INNER = (
    r"[\xad\xb7\u055a-\u055c\u055e\u055f\u058a\u05f3\u05f4\u061c\u180e"
    r"\u200c-\u200f\u202a-\u202e\u2060-\u206f\ufeff]"
)


@settings(max_examples=300)
@given(odd_texts | st.text("aم猫 -\u200c\u200d\xad\u05f4\ufe0f"))
def test_unicode_words_are_runs_of_letters_marks_and_numbers_or_single_unspaced_characters(text):
    letters = f"[{WORD}--{UNSPACED}]+"
    last_joiners = rf"(?:(?!{INNER}{{5}})[\u200c\u200d]+)?"
    word = f"{letters}(?:{INNER}{{1,4}}{letters})*{last_joiners}"
    expected = regex.findall(f"(?V1)[{WORD}&&{UNSPACED}]|{word}", text)
    assert Tokenizer(Split.UNICODE_WORDS).tokenize([text]) == [expected]


@given(odd_texts)
def test_mixed_is_sacrebleus_intl_with_each_unspaced_character_apart(text):
    (tokens,) = sacrebleu_tokens("intl", [text])
    expected = regex.sub(UNSPACED, r" \g<0> ", " ".join(tokens)).split()
    assert named_tokenizer("mixed").tokenize([text]) == [expected]


@given(odd_texts)
def test_words_only_drops_the_tokens_without_a_letter_or_digit(text):
    expected = [token for token in text.split() if regex.search(f"(?V1){WORD}", token)]
    assert Tokenizer(Split.WHITESPACE, words_only=True).tokenize([text]) == [expected]


def assert_cleaned_as_one_by_one(strings):
    texts = Texts(strings)
    expected = list(map(clean_form, strings))
    clean, changed = cleaned(texts, texts.survey())
    assert clean.strings() == expected
    assert changed == [index for index, text in enumerate(strings) if text != expected[index]]


def test_the_survey_suspects_every_character_that_cleaning_changes():
    assert_cleaned_as_one_by_one([f"a{chr(code)}b" for code in (*range(0x20000), *range(0xE0000, 0xE0200))])


@pytest.mark.parametrize("letter", "aéа😀")
def test_the_survey_finds_an_invisible_character_at_every_place(letter):
    assert_cleaned_as_one_by_one(
        [
            letter * before + character + letter * after
            for character in "\0\x1b\x7f\xad\t"
            for before in range(70)
            for after in (0, 1, 15, 16, 31, 40)
        ]
    )


@given(st.lists(odd_texts | st.text("aمक्١، 👩\u200c\u200d\u200b\u0301፡")))
def test_cleaning_only_the_suspects_equals_cleaning_all(strings):
    assert_cleaned_as_one_by_one(strings)


@given(st.lists(odd_texts, min_size=1))
def test_characters_are_counted_by_block(strings):
    ranges, segments = [(0, 0x80), (0x80, 0x3400), (0x3400, 0x10000)], range(0, len(strings), 2)
    expected = [sum(start <= ord(c) < end for c in "".join(strings[::2])) for start, end in ranges]
    assert Texts(strings).count_characters(segments, ranges) == expected


def test_stems_equal_nltks():
    suffixes = """
        s sses ies ss ied eed ed ing at bl iz y ational tional enci anci izer bli alli entli eli ousli
        ization ation ator alism iveness fulness ousness aliti iviti biliti fulli logi icate ative alize
        iciti ical ful ness al ance ence er ic able ible ant ement ment ent sion tion ion ou ism ate iti
        ous ive ize e ll ly""".split()
    words = """
        skies dying lying tying news innings inning outings outing cannings howe proceed exceed
        succeed""".split()
    rng = random.Random(0)
    for _ in range(40_000):
        stem = "".join(rng.choices("aeiouyybcdllsstwxz1", k=rng.randint(0, 6)))
        words.append(stem + "".join(rng.choices(suffixes, k=rng.randint(1, 2))))
    text = " ".join(words)
    assert Tokenizer(Split.ASCII_WORDS, True, stem=True).tokenize([text]) == [
        rouge_tokenize(text, PorterStemmer())
    ]
