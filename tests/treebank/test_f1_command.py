import gzip
import lzma
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import textgauge
from textgauge import InputError, InputWarning, TokenF1


def sentence(words, id=None):
    lines = [
        f"{position}\t{word}\t_\tX\t_\t_\t0\troot\t_\t_" for position, word in enumerate(words.split(), 1)
    ]
    lines = lines or ["1\t_\t_\t_\t_\t_\t0\t_\t_\tEmpty=Yes"]
    return "\n".join([*([f"# sent_id = {id}"] if id else []), *lines, ""])


def counts(row):
    return row["predicted"], row["gold"], row["correct"]


@pytest.fixture
def zoned(write):
    texts = {"1/gold": "we ca n't stay", "1/pred": "we can't stay", "2/pred": "", "2/gold": "stay"}
    return write("zoned.conllu", *(sentence(words, id) for id, words in texts.items()))


@pytest.mark.parametrize("focus", [None, "stay|ca", "nothing"])
@pytest.mark.parametrize("details", [0, 3])
@pytest.mark.parametrize("rule", ["process", "skip", "delete"])
@pytest.mark.slow
def test_the_report_is_udapis(zoned, run, capsys, focus, details, rule):
    from udapi.block.eval.f1 import F1
    from udapi.core.document import Document

    block = F1(gold_zone="gold", focus=focus, details=details, if_empty_tree=rule)
    block.process_document(Document(zoned))
    block.process_end()
    expected = capsys.readouterr().out
    options = [f"--details={details}", f"--focus={focus or ''}", f"--if-empty-tree={rule}"]
    assert run("f1", zoned, "--gold-zone=gold", *options).stdout == expected


def test_other_formats_have_the_totals_and_then_the_tokens(zoned, run, results):
    total, stay = results("f1", zoned, "--gold-zone=gold", "--details=1")
    assert total == pytest.approx(
        {"token": None, "predicted": 3, "gold": 5, "correct": 2, "precision": 200 / 3, "recall": 40, "f1": 50}
    )
    assert (stay["token"], *counts(stay)) == ("stay", 1, 2, 1)
    for format in ("tsv", "markdown", "latex"):
        text = run("f1", zoned, "--gold-zone=gold", "-f", format).stdout
        assert text.index("40.0") < text.index("stay")


def test_the_report_goes_to_a_file_but_never_over_an_input(zoned, run):
    assert run("f1", zoned, "--gold-zone=gold", "-o", "report").stdout == ""
    assert Path("report").read_text() == f"{textgauge.score_treebank(zoned, gold_zone='gold')}\n"
    assert "also an input" in run("f1", zoned, "--gold-zone=gold", "-o", zoned, status=2).stderr


def test_a_wordless_prediction_can_warn_or_fail(zoned, run):
    command = ("f1", zoned, "--gold-zone=gold", "--if-empty-tree")
    assert "line 12: skipped 1 predicted sentence" in run(*command, "skip_warn").stderr
    assert (
        "zoned.conllu, line 12: the predicted sentence has no words" in run(*command, "fail", status=2).stderr
    )


def test_several_zones_are_pooled_with_a_warning(write, run, results):
    file = write("three", sentence("x y", "1/a"), sentence("x y", "1/gold"), sentence("x", "1/b"))
    assert counts(results("f1", file, "--gold-zone=gold")[0]) == (3, 4, 3)
    assert "a, b were pooled" in run("f1", file, "--gold-zone=gold").stderr
    assert counts(results("f1", file, "--gold-zone=gold", "--zones=b")[0]) == (1, 2, 1)
    assert counts(results("f1", file, "--gold", file, "--gold-zone=gold", "--zones=b")[0]) == (1, 2, 1)


def test_a_focus_of_digits_is_a_pattern(write, results):
    file = write("year", sentence("in 1999 19990"))
    assert counts(results("f1", file, "--gold", file, "--focus", "1999")[0]) == (1, 1, 1)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: ("# only a comment\n\n\n" + text.replace("\n", " \n")).encode(),
        lambda text: text.replace("1\tcafé", "1-2\tx" + "\t_" * 8 + "\n0.1\ty\n1\tcafé").encode(),
    ],
)
def test_a_file_scores_the_same_however_it_is_saved(write, results, save):
    text = sentence("café noir", "a") + "\n" + sentence("oui", "b") + "\n"
    options = ("--gold", write("gold", text), "--attributes=form,misc")
    assert counts(results("f1", write("saved", save(text)), *options)[0]) == (3, 3, 3)
    assert counts(results("f1", "-", *options, input=save(text))[0]) == (3, 3, 3)


def test_the_named_encoding_is_that_of_each_file_without_a_mark(run, write, results):
    text = sentence("café noir", "a") + "\n"
    command = ("f1", write("saved", text.encode("latin-1")), "--encoding=latin-1", "--gold")
    for gold in (text.encode("latin-1"), text.encode("utf-8-sig")):
        assert counts(results(*command, write("gold", gold))[0]) == (2, 2, 2)
    assert "gold: its text is UTF-8" in run(*command, write("gold", text), status=2).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2 b _ _", "neither a comment nor a word"),
        ("2" + "\t_" * 10, "11 columns"),
        ("two\tb", "the ID 'two'"),
        ("1\tb", "this is word 2"),
        ("2\tb\t_\t_\t_\t_\t-1", "the HEAD '-1'"),
        ("2\tb\t_\t_\t_\t_\t3", "ends at word 2"),
        ("2\tb\t_\t_\t_\t_\t2", "its own ancestor"),
    ],
)
def test_a_malformed_line_is_named(write, run, line, message):
    error = run(
        "f1", write("bad", sentence("a") + line), "--gold", write("gold", sentence("a")), status=2
    ).stderr
    assert error.startswith("error: bad, line 2: ")
    assert message in error


def test_lines_are_counted_beyond_the_first_block(write, run):
    sentence = "1\tné\t_\t_\t_\t_\t0\t_\t_\t_\r\n\r\n"
    coloured = write("coloured.conllu", 20_000 * sentence + sentence.replace("né", "\x1b[1m"))
    as_it_stands = run("f1", coloured, "--gold", coloured, "--normalize=none")
    assert "line 40001: found a terminal escape" in as_it_stands.stderr
    broken = write("broken.conllu", 20_000 * sentence + "words")
    assert "line 40001: 'words' is neither" in run("f1", broken, "--gold", broken, status=2).stderr


def test_short_lines_are_padded_with_a_warning(write, run):
    result = run("f1", write("short", "1\ta"), "--gold", write("gold", sentence("a")))
    assert "F1        = 100.00%" in result.stdout
    assert "fewer than ten columns" in result.stderr
    assert "no UPOS" in run("f1", "short", "--gold", "gold", "--attributes=upos", status=2).stderr


def test_heads_matter_only_to_attributes_that_use_them(write, run):
    tagged = write("tagged", sentence("a b").replace("\t0\t", "\t_\t"))
    assert run("f1", tagged, "--gold", tagged).stderr == ""
    assert "no word has a HEAD" in run("f1", tagged, "--gold", tagged, "--attributes=p_ord", status=2).stderr
    partly = write("partly", sentence("a b").replace("\t0\t", "\t_\t", 1))
    assert "no HEAD (1 word in all)" in run("f1", partly, "--gold", partly, "--attributes=p_ord").stderr


@pytest.mark.parametrize(
    "lines",
    [
        ["ID\xa0FORM UPOS", "1\t#\tX", "2\tb\tY"],
        ["ID LEMMA UPOS FORM", "1\tl\tX\t#", "2-3\t_\t_\tbc", "2\tl\tY\tb"],
        ["FORM UPOS", "# sent_id = 1", "#\tX", "b\tY"],
        ["ID A B C D E F G H I FORM UPOS", "1" + "\t*" * 9 + "\t#\tX", "2" + "\t*" * 9 + "\tb\tY"],
    ],
)
def test_conllu_plus_is_read_by_its_columns(write, results, lines):
    plus = write("plus.conllup", f"# global.columns = {lines[0]}", *lines[1:])
    gold = write("gold", sentence("# b"))  # Both its words are X.
    assert results("f1", plus, "--gold", gold)[0]["f1"] == 100
    assert results("f1", plus, "--gold", gold, "--attributes=form,upos")[0]["f1"] == 50


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["ID LEMMA", "1\ta"], "line 1: global.columns names no FORM"),
        (["ID FORM FORM", "1\ta\tb"], "line 1: global.columns names FORM twice"),
        (["ID FORM UPOS", "1\ta"], "line 2: the number of columns is 2, but global.columns names 3"),
    ],
)
def test_conllu_plus_that_does_not_fit_is_refused(write, run, lines, message):
    plus = write("plus.conllup", f"# global.columns = {lines[0]}", *lines[1:])
    assert message in run("f1", plus, "--gold", plus, status=2).stderr


def test_a_token_is_the_same_in_any_unicode_form(write, run, results):
    files = (
        write("pred", sentence("Fa\u0308hre Ha\xadfen \xad")),
        "--gold",
        write("gold", sentence("Fähre Hafen \u1361")),
    )
    assert counts(results("f1", *files)[0]) == (3, 3, 2)
    assert counts(results("f1", *files, "--focus=Fa\u0308hre")[0]) == (1, 1, 1)
    assert "--normalize none" in run("f1", *files).stderr
    assert counts(results("f1", *files, "--normalize=none")[0]) == (3, 3, 0)
    assert TokenF1().add(["Fa\u0308hre"], gold=["Fähre"]).correct == 1


@pytest.mark.parametrize("ids", [("1", "2", "3"), (None,) * 3])
def test_sentences_in_another_order_are_refused(write, run, results, ids):
    first, second, third = map(sentence, ("a b", "c d", "e f"), ids)
    files = write("pred", first, third, second), "--gold", write("gold", first, second, third)
    assert "different orders" in run("f1", *files, status=2).stderr
    assert counts(results("f1", *files, "--force")[0]) == (6, 6, 2)


@pytest.mark.parametrize(
    ("kept", "with_ids", "message"),
    [
        (
            "ab",
            True,
            "pred has 2 sentences, but gold has 3. Sentence 3 is the first without a partner: gold,",
        ),
        (
            "abcd",
            True,
            "pred has 4 sentences, but gold has 3. Sentence 4 is the first without a partner: pred",
        ),
        ("ac", True, "The ids first differ at sentence 2: pred, line 4 (id c) against gold, line 4 (id b)"),
        ("ac", False, "The words first differ at sentence 2: pred, line 3 against gold, line 4"),
    ],
)
def test_unequal_counts_are_an_error_with_the_first_disagreement(write, run, kept, with_ids, message):
    write("gold", *(sentence(word, word) for word in "abc"))
    write("pred", *(sentence(word, with_ids and word) for word in kept))
    assert message in run("f1", "pred", "--gold", "gold", status=2).stderr


def test_different_ids_are_warned_of_but_different_zones_are_not(write, run):
    write("gold", sentence("x", "a/gold"), sentence("y", "b/1"))
    write("pred", sentence("x", "a/pred"), sentence("y", "b/2"))
    assert (
        "for 1 sentence of 2. The ids first differ at sentence 2" in run("f1", "pred", "--gold=gold").stderr
    )


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ("1/g 1/p 2/g", "line 7: the zone 'p' has 1 sentence, and the gold zone 'g' has 2"),
        ("1/g 2/g 2/p", "line 1: the zone 'p' has 1 sentence, and the gold zone 'g' has 2"),
        ("1/g 1/p 2/p", "line 7: the zone 'p' has 2 sentences, and the gold zone 'g' has 1"),
        ("1/g 2/p", "line 1: the zone 'p' has 1 sentence"),
        ("1/g 1/p 1/p", "also that of the sentence on line 4"),
        ("1/g 1/all", "'all' cannot be a zone"),
        ("1/g 2/g", "nothing was compared"),
        ("1/a 1/b", "The zones are: 'a', 'b'"),
        ("", "nothing was compared"),
    ],
)
def test_zones_that_do_not_pair_up_are_an_error(write, run, ids, message):
    file = write("zones", *(sentence("x", id) for id in ids.split()))
    assert message in run("f1", file, "--gold-zone=g", status=2).stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [("--attributes=head", "p_ord"), ("--attributes=p_lema", "'lemma'?"), ("--focus=(", "backslash")],
)
def test_a_bad_option_has_a_remedy(zoned, run, option, message):
    assert message in run("f1", zoned, "--gold-zone=gold", option, status=2).stderr


def test_the_command_starts_without_numpy(zoned):
    command = [sys.executable, "-X", "importtime", "-m", "textgauge", "f1", zoned, "--gold-zone=gold"]
    assert "numpy" not in subprocess.run(command, check=True, capture_output=True, text=True).stderr


def test_sentences_add_up_from_tokens_and_conllu():
    total = TokenF1(attributes=["form", "upos"])
    assert total.add(sentence("a b"), gold=["a_X", "c_X"]).f1 == 50
    with pytest.warns(InputWarning, match="different ids"):
        total.add(sentence("a", "1"), gold=sentence("a", "2"))
    for bad in ("a b", [1], None, sentence("a") + "\n" + sentence("b")):
        with pytest.raises(InputError):
            total.add(bad, gold=["a"])
    result = total.result()
    assert (result.predicted, result.gold, result.correct, result.sentences) == (3, 3, 2, 2)
    with pytest.raises(InputError, match="nothing was compared"):
        TokenF1().result()


def test_the_subsequence_takes_any_hashable_tokens():
    assert textgauge.longest_common_subsequence([(1,), None, 3], gold=iter([(1,), 3, None])) == [(1,), 3]


@pytest.mark.parametrize("metric", ["lcsf1", "lcsf1:focus=.*"])
def test_lcsf1_sums_the_counts_of_the_best_references(metric):
    outputs, references = ["a b c", "x", "q"], [["z", "a c"], "x y y y", ["r r r", "r"]]
    result = textgauge.score(outputs, references=references, metrics=metric)[metric]
    assert result.score == pytest.approx(100 * 2 * 3 / (5 + 7))
    assert list(result.segments) == pytest.approx([80, 40, 0])
    (again,) = textgauge.score(outputs, references=references, metrics=result.signature).values()
    assert (again.score, again.signature) == (result.score, result.signature)


def test_lcsf1_with_a_focus_counts_between_anchors_and_keeps_its_statistics():
    metric = "lcsf1:focus=%2C"
    result = textgauge.score(["a , c", "x , y"], references=["a c ,", "x x , y"], metrics=metric)[metric]
    assert list(result.segments) == [0, 100]
    assert (pickle.loads(pickle.dumps(result.statistics)) + result.statistics).score == 50
