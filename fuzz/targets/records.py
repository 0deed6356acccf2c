"""Corpora and judged examples in CSV, TSV and JSON, and the join of two files."""

import math

from fuzz.inputs import NUMBERS, choose, ignore, seed, split, written
from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.formats.ratings.examples import read_examples

WORDS = [*NUMBERS, "sep=;\n", "[]", "{}", "[null]", "document", "domain", "language"]
NAMED = ReadOptions(output_fields=("a", "b"), reference_fields=("c.d",), id_field="n")
# A file's suffix, and the options of a corpus or None for judged examples.
KINDS = [
    *((suffix, ReadOptions()) for suffix in ("csv", "tsv", "jsonl", "txt")),
    *((suffix, NAMED) for suffix in ("csv", "jsonl")),
    *((suffix, None) for suffix in ("csv", "tsv", "json", "jsonl")),
]


def check_corpus(suffix, data, options):
    """An output file and perhaps a reference file give columns of texts, all of one length."""
    output, reference = split(data, 2)
    references = [written(f"reference.{suffix}", reference)] if reference else []
    for part in read_corpus([written(f"output.{suffix}", output)], references, options=options, warn=ignore):
        columns = [*part.outputs.values(), part.references, part.sources, part.ids, part.documents]
        assert len({len(column) for column in columns if column is not None}) == 1
        assert all(isinstance(text, str) for texts in part.outputs.values() for text in texts)


def check(data):
    (suffix, options), data = choose(data, KINDS)
    if options is not None:
        check_corpus(suffix, data, options)
        return
    for example in read_examples(written(f"examples.{suffix}", data), warn=ignore):
        assert all(isinstance(text, str) for text in (example.hypothesis, *example.references))
        assert all(map(math.isfinite, example.scores.values()))


def seeds():
    table = 'id,source,output,reference\n1,Fähre,"a ferry, ""old""",the ferry\n2,Boot,"two\nlines",a boat\n'
    long = "system,id,output,reference\nA,1,a,r\nB,1,b,r\nA,2,c,s\nB,2,d,s\n"
    judged = "input,system,hypothesis,reference,adequacy\n1,A,a boat,\"['x', 'y']\",4.5\n1,B,a ferry,x,3\n"
    example = '{"hypothesis": "a boat", "references": ["a ferry"], "source": "s", "fluency": 4}'
    for suffix, separator in (("csv", ","), ("csv", ";"), ("tsv", "\t")):
        for content in (table, long):
            yield seed(KINDS, (suffix, ReadOptions()), content.replace(",", separator))
    yield seed(KINDS, ("csv", ReadOptions()), "id,output\n1,a\n2,b\n", "id,ref1,ref2\n2,c,\n1,d,e\n")
    yield seed(KINDS, ("txt", ReadOptions()), "a, b\nc\n", "one\ntwo\n")
    record = '{"id": 1, "output": "a \\u00e9", "references": ["b", null], "source": "c"}'
    yield seed(KINDS, ("jsonl", ReadOptions()), f"{record}\n{record.replace('1', '2.5')}\n")
    yield seed(KINDS, ("jsonl", ReadOptions()), f"[\n{record}\n]")
    yield seed(KINDS, ("csv", NAMED), "n,a,b,c.d\n1,x,y,z\n")
    yield seed(KINDS, ("jsonl", NAMED), '{"n": "k", "a": "x", "b": 7, "c.d": ["z"]}\n')
    yield seed(KINDS, ("csv", None), judged)
    yield seed(KINDS, ("tsv", None), "hypothesis\treference\tadequacy\na\tb\t1\nc\td\t2\n")
    yield seed(KINDS, ("json", None), f'{{"0": {example}, "1": {example}}}')
    yield seed(KINDS, ("json", None), f"[{example}]")
    yield seed(KINDS, ("jsonl", None), f"{example}\n{example}\n")
