"""The native CoNLL-U reader with every attribute, and the pairing and alignment of two treebanks."""

import random

from treebank_twins import ATTRIBUTES, random_tree

from fuzz.inputs import NUMBERS, as_text, choose, ignore, seed, split, written
from textgauge._native_treebank import Tally
from textgauge.formats.conllu import parse_attributes, read_sentences
from textgauge.treebank.api import score_treebank

WORDS = [*NUMBERS, "\t_", "\n\n", "1-2", "1.1", "# sent_id = 1/en\n", "# newdoc\n", "4294967297"]


def spelt(data):
    """A word is one token, whatever its attributes are."""
    attribute, data = choose(data, ATTRIBUTES)
    text = data.decode(errors="replace")  # The callers refuse lone surrogates.

    def sizes(attributes):
        tally = Tally(None)
        parsed = read_sentences(
            text, file="text", attributes=parse_attributes(attributes), tally=tally, warn=ignore
        )
        totals = [tally.add(words, words) for _, _, words, _ in parsed]
        assert all(predicted == gold == correct for predicted, gold, correct in totals)
        tally.commonest(5)
        return totals

    assert sizes([attribute, "form"]) == sizes("form")


def named(data):
    parse_attributes(as_text(data))


def two_files(data):
    predicted, gold = map(written, ("predicted.conllu", "gold.conllu"), split(data, 2))
    result = score_treebank(predicted, gold=gold, attributes="form,p_upos", focus="[a-m].*")
    assert result.correct <= min(result.predicted, result.gold)


def zones(data):
    result = score_treebank(written("zones.conllu", data), gold_zone="en")
    assert result.correct <= min(result.predicted, result.gold)


READERS = [spelt, named, two_files, zones]


def check(data):
    reader, data = choose(data, READERS)
    reader(data)


def seeds():
    dice = random.Random(0)
    for attribute in ATTRIBUTES[::5]:
        yield seed(READERS, spelt, seed(ATTRIBUTES, attribute, random_tree(dice)))
    yield seed(READERS, named, "form,p_feats[Case],c_upos")
    word = "\t_\tX\t_\t_\t0\troot\t_\t_\n"
    tree = f"1-2\tdu{word}1\tde{word}1.1\tx{word}2\tle{word}\n"
    yield seed(READERS, two_files, tree, random_tree(dice))
    yield seed(READERS, two_files, *[f"# sent_id = a\n{tree}# sent_id = b\n{tree}"] * 2)
    yield seed(READERS, zones, f"# sent_id = 1/en\n{tree}# sent_id = 1/en_x\n{random_tree(dice)}")
