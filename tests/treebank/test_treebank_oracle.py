import csv
import gzip
import json

from treebank_twins import ATTRIBUTES, udapi_tokens, udapi_trees

from textgauge import TokenF1, longest_common_subsequence
from textgauge._native_treebank import Reader, Tally
from textgauge.formats.conllu import parse_attributes


def test_the_text_report_is_udapis_byte_for_byte(data, run):
    folder = data / "conllu"
    cases = list(csv.DictReader((folder / "cases.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(cases) == 9
    for case in cases:
        gold = (
            ["--gold-zone", "en_gold"] if case["gold"] == case["pred"] else ["--gold", folder / case["gold"]]
        )
        options = [f"--{name}={case[name]}" for name in ("attributes", "focus", "details")]
        result = run("f1", folder / case["pred"], *gold, *options)
        assert (result.stdout_bytes, result.stderr) == ((folder / case["expected"]).read_bytes(), "")


def test_ties_are_broken_as_by_udapi(data):
    lines = (data / "conllu/expected/alignment-cases.jsonl").read_text().splitlines()
    assert len(lines) == 400
    for case in map(json.loads, lines):
        total = TokenF1(focus=case["focus"])
        added = total.add(case["pred"], gold=case["gold"])
        assert (added.predicted, added.gold, added.correct) == (
            case["n_pred"],
            case["n_gold"],
            case["n_correct"],
        )
        tokens = total.result(details=None).tokens
        assert {token: row.correct for token, row in tokens.items() if row.correct} == case[
            "correct_by_token"
        ]
        if "lcs" in case:
            assert longest_common_subsequence(case["pred"], gold=case["gold"]) == case["lcs"]


def test_every_attribute_and_prefix_is_udapis_on_the_english_treebank(data):
    text = gzip.decompress((data / "conllu/en_ewt-test.gold.conllu.gz").read_bytes()).decode()
    trees = udapi_trees(text)
    for attribute in ATTRIBUTES:
        tally = Tally(None)
        ours = [words for _, _, words, _ in Reader(tally, parse_attributes(attribute)).read(text)]
        assert ours == list(map(tally.encode, udapi_tokens(trees, attribute))), attribute
