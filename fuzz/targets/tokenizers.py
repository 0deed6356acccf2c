"""The native tokenizers against sacreBLEU's, the stemmer against NLTK's, and the survey of texts."""

import unicodedata

from nltk.stem.porter import PorterStemmer
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_ter import TercomTokenizer

from fuzz.inputs import as_text, choose, seed
from textgauge._native import Kernel, Split, Texts, Tokenizer, count_segment
from textgauge._native_meteor import stem

WORDS = [
    *"Σİßǅ\u0301٣€—渡。ーあ한ไ\u3000\u2028\x85\U00020000\U00010400",
    "x" * 15,
    "y" * 63,
    "-\n",
    "ational",
]
NAMES = {
    Split.WHITESPACE: "none",
    Split.MTEVAL_13A: "13a",
    Split.INTERNATIONAL: "intl",
    Split.CHINESE: "zh",
    Split.EACH_CHARACTER: "char",
}
CODE_POINTS = {
    Split.CODE_POINTS: str,
    Split.CODE_POINTS_STRIPPED: str.strip,
    Split.CODE_POINTS_WITHOUT_SPACE: lambda text: "".join(text.split()),
}
_ORACLES = {
    (name, lower): BLEU(tokenize=name, lowercase=lower) for name in NAMES.values() for lower in (0, 1)
}
_PORTER = PorterStemmer()


def splits(flags, text):
    split, lowercase = list(Split)[flags // 2 % len(Split)], bool(flags % 2)
    tokenizer = Tokenizer(split, lowercase)
    folded = text.lower() if lowercase else text
    tokens = CODE_POINTS[split](folded) if split in CODE_POINTS else tokenizer.tokenize(Texts([text]))[0]
    if split in NAMES:
        assert tokens == _ORACLES[NAMES[split], lowercase]._preprocess_segment(text).split()
    elif split is Split.CHRF_WORDS:
        assert tokens == CHRF()._remove_punctuation(folded)
    # Counting has a path of its own through the tokenizer.
    assert count_segment(tokenizer, Kernel.NGRAMS, 1, [text, text])[0] == [len(tokens)] * 3


def tercom(flags, text):
    lowercase, normalized, no_punct, asian = (bool(flags >> bit & 1) for bit in range(4))
    theirs = TercomTokenizer(normalized, no_punct, asian, not lowercase)
    ours = Tokenizer(
        Split.WHITESPACE, lowercase, normalized=normalized, no_punct=no_punct, asian_support=asian
    )
    assert ours.tokenize(Texts([text])) == [theirs(text.rstrip()).split()]
    assert ours.tokenize(Texts([text]), True) == [theirs(theirs(text.rstrip())).split()]


def stems(flags, text):
    for word in text.lower().split()[:8]:
        assert stem(word) == _PORTER.stem(word, to_lowercase=False)
    split = [mode for mode in Split if mode not in CODE_POINTS][flags % 8]
    Tokenizer(split, True, words_only=flags > 127, stem=True).tokenize(Texts([text]))


def survey(_flags, text):
    summary = Texts([text]).survey()
    assert (summary.longest, bool(summary.blank)) == (len(text), not text.strip())
    assert summary.may_compose or unicodedata.is_normalized("NFC", text)
    Texts([[*text.split("|"), None]], True).survey()


CHECKS = [splits, tercom, stems, survey]


def check(data):
    chosen, data = choose(data, CHECKS)
    flags, data = choose(data, range(256))
    chosen(flags, as_text(data))


def seeds():
    texts = ['It\'s 3.5-1,000 &amp; <skipped> (relational ponies), "agreed".', "Fähre ΟΔΟΣ 渡轮。e\u0301 😀"]
    for chosen, count in zip(CHECKS, (2 * len(Split), 16, len(Split), 1), strict=True):
        for flags in range(count):
            yield from (seed(CHECKS, chosen, bytes([flags]) + text.encode()) for text in texts)
