"""The drop-in's native paths against sacreBLEU, for a segment and for a corpus, and its reader of files."""

import sacrebleu

from fuzz.inputs import as_text, choose, seed, written
from fuzz.targets import tokenizers
from textgauge.compat import sacrebleu as ours
from textgauge.compat.sacrebleu._reading import read_references

WORDS = [*tokenizers.WORDS, "\ufeff", "\r\n", "\xa0"]
ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "latin-1", "shift_jis", "utf-7"]


def bits(flags, *names):
    return {name: bool(flags >> bit & 1) for bit, name in enumerate(names)}


def compare(metric, options, data):
    """A line is a segment: its output and its references, with bars between them."""
    rows = [line.split("|")[:4] for line in as_text(data).split("\n")[:4]]
    rows = [row if len(row) > 1 else row * 2 for row in rows]
    outputs, *streams = ([row[column] if column < len(row) else None for row in rows] for column in range(4))
    streams = [stream for stream in streams if stream != [None] * len(rows)]

    def results(module):
        scorer = getattr(module.metrics, metric)(**options)
        scores = scorer.sentence_score(rows[0][0], rows[0][1:]), scorer.corpus_score(outputs, streams)
        return [(score.score, str(score)) for score in scores]

    assert results(ours) == results(sacrebleu)


def bleu(flags, data):
    tokenize, data = choose(data, list(tokenizers.NAMES.values()))
    options = bits(flags, "lowercase", "effective_order") | {"max_ngram_order": 1 + flags // 16 % 6}
    smoothing = ["exp", "none", "floor", "add-k"][flags // 4 % 4]
    compare("BLEU", options | {"tokenize": tokenize, "smooth_method": smoothing}, data)


def chrf(flags, data):
    orders = {"word_order": flags // 8 % 4, "char_order": 1 + flags // 32}
    compare("CHRF", bits(flags, "lowercase", "whitespace", "eps_smoothing") | orders, data)


def ter(flags, data):
    """sacreBLEU's takes too long for more."""
    compare("TER", bits(flags, "normalized", "no_punct", "asian_support", "case_sensitive"), data[:60])


def files(flags, data):
    encoding = ENCODINGS[flags // 2 % len(ENCODINGS)]
    streams = read_references([written("references.txt", data)], 1 + flags % 2, encoding)
    with sacrebleu.utils.smart_open("references.txt", encoding=encoding) as file:
        assert list(map("\t".join, zip(*streams, strict=True))) == [line.rstrip() for line in file]


CHECKS = [bleu, chrf, ter, files]


def check(data):
    chosen, data = choose(data, CHECKS)
    chosen(*choose(data, range(256)))


def seeds():
    text = "The ferry, at 3.5|at 3.5 the ferry|A boat\nFähre 渡轮。|渡轮 Fähre"
    for flags in (0, 5, 51, 170, 255):
        yield from (seed(CHECKS, bleu, bytes([flags, split]) + text.encode()) for split in range(5))
        yield from (seed(CHECKS, chosen, bytes([flags]) + text.encode()) for chosen in (chrf, ter))
    for flags in range(2 * len(ENCODINGS)):
        yield seed(CHECKS, files, bytes([flags]) + "a\tb \r\nc\td\n".encode(ENCODINGS[flags // 2]))
