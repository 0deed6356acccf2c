import json
import random
from statistics import fmean

import pytest
from sacrebleu import sentence_chrf, sentence_ter

import textgauge
from textgauge import InputError, InputWarning, mbr

FERRY = ["a boat leaves at noon", "the ferry leaves at noon", "the ferry leaves at twelve"]
COAT = ["bring a coat", "take a warm coat", "take a warm coat"]


@pytest.mark.parametrize(
    ("metric", "oracle", "best"), [("chrf", sentence_chrf, max), ("ter", sentence_ter, min)]
)
def test_the_choice_has_the_best_mean_by_sacrebleu(metric, oracle, best):
    rng = random.Random(0)
    words = "the ferry boat leaves at noon".split()
    pools = [[" ".join(rng.choices(words, k=rng.randint(2, 7))) for _ in range(size)] for size in range(1, 9)]
    pools = [rng.choices(pool, k=len(pool)) for pool in pools]
    for pool, choice in zip(pools, mbr(pools, metric=metric), strict=True):
        means = [round(fmean(oracle(text, [other]).score for other in pool), 9) for text in pool]
        assert (choice.index, choice.text) == (means.index(best(means)), pool[choice.index])
        assert choice.score == pytest.approx(best(means))


def test_duplicates_keep_their_weight():
    (choice,) = mbr([["a", "b", "c", "c"]], metric="wer")
    assert (choice.index, choice.score) == (2, 50)


def test_the_first_wins_a_tie_that_rounding_would_break():
    rows = {"a": [0.3, 0.2, 0.1], "b": [0.1, 0.2, 0.3]}
    table = textgauge.metric(higher_is_better=True)(lambda output, reference: rows[output][int(reference)])
    choices = mbr([["a", "b"], ["b", "a"]], against=[["0", "1", "2"]] * 2, metric=table)
    assert [choice.text for choice in choices] == ["a", "b"]


def test_pairs_without_a_score_are_left_out_with_a_warning():
    @textgauge.metric(higher_is_better=False)
    def size(output, reference):
        return None if "?" in (output, reference) else len(output)

    with pytest.warns(InputWarning, match=r"no score \(segments 1, 2\)"):
        first, second = mbr([["?", "ccc", "bb"], ["?", "?"]], metric=size)
    assert (first.text, first.score, second.index, second.score) == ("bb", 2, 0, None)


def test_each_segment_gets_its_source_and_a_metric_may_read_no_references():
    gap = textgauge.metric(higher_is_better=False)(lambda output, source: abs(len(output) - len(source)))
    choices = mbr(iter(["a", "bbb"] * 2), per_segment=2, sources=iter(["xxx", "x"]), metric=gap)
    assert [choice.text for choice in choices] == ["bbb", "a"]


def test_corpus_wide_weights_come_from_all_segments():
    scorer = textgauge.Scorer(references=[FERRY, COAT], metrics="cider")
    for index, choice in enumerate(mbr(iter([FERRY, COAT]), metric="cider")):
        # CIDEr with several references is the mean of its scores with each.
        assert choice.score == pytest.approx(scorer([choice.text], indices=[index])["cider"].score)
        assert choice.score > 0


def test_candidates_are_streamed():
    read, lead = [], []
    pools = (read.append(0) or ["a"] * 2000 for _ in range(12))
    mbr(pools, progress=lambda done, total: lead.append(len(read) - done))
    assert len(lead) == 12
    assert max(lead) <= 3


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        (FERRY, {}, "segment 1: found one string where a list"),
        ([FERRY, []], {}, "segment 2: there are no texts"),
        ([["a"] * 10_001], {}, "too many texts"),
        ([["a", None]], {}, "found None"),
        (FERRY, {"per_segment": 1.5}, "must be a whole number"),
        ("samples.txt", {}, "how many lines each segment has"),
    ],
)
def test_wrong_shapes_are_refused(candidates, options, message):
    with pytest.raises(InputError, match=message):
        mbr(candidates, **options)


def test_the_command_prints_the_chosen_lines(write, run):
    expected = f"{FERRY[1]}\n{COAT[1]}\n"
    assert run("mbr", write("samples.txt", *FERRY, *COAT), "-n", 3, "-m", "wer").stdout == expected
    assert run("mbr", "-", "-n", 3, "-m", "wer", input="\r\n".join(FERRY + COAT)).stdout == expected


def test_other_formats_give_the_number_and_the_score(write, run, results):
    arguments = ("mbr", write("samples.txt", *FERRY), "-n", 3, "-m", "wer:name=errors")
    (row,) = results(*arguments)
    signature = row.pop("signature")
    # Two, no and one edit in five words.
    assert row == {"segment": 1, "candidate": 2, "text": FERRY[1], "metric": "errors", "score": 20}
    assert results(*arguments[:-1], signature)[0]["score"] == 20
    for format in ("tsv", "markdown", "latex"):
        assert FERRY[1] in run(*arguments, "--format", format).stdout


def test_separate_pseudo_references_and_sources(write, run):
    write("samples.txt", *FERRY, *COAT)
    write("against.txt", FERRY[2], COAT[0])
    write("sources.txt", "the ferry departs at twelve", "fetch a coat")
    options = ("--against", "against.txt", "--against-per-segment", 1, "-s", "sources.txt", "-m", "sari")
    assert run("mbr", "samples.txt", "-n", 3, *options).stdout.splitlines() == [FERRY[2], COAT[0]]


def test_records_may_hold_line_breaks_which_text_cannot_print(write, run, results):
    write("samples.jsonl", *(json.dumps({"id": 1, "sample": text}) for text in ("x", "a\nb", "a\nb")))
    arguments = ("mbr", "samples.jsonl", "-n", 3, "--output-field", "sample", "--ignore-ids")
    assert results(*arguments)[0]["text"] == "a\nb"
    assert "Use --format json" in run(*arguments, status=2).stderr


def test_an_n_best_list_is_refused_and_empty_lines_get_a_warning(write, run):
    write("best.txt", "0 ||| a boat ||| lm=-2 ||| -1", "0 ||| a ferry ||| lm=-3 ||| -2")
    assert "--force" in run("mbr", "best.txt", "-n", 2, status=2).stderr
    assert "|||" in run("mbr", "best.txt", "-n", 2, "--force").stdout
    assert "1 of 4 candidates (line 3)" in run("mbr", write("gaps.txt", "a", "b", "", "c"), "-n", 2).stderr


def test_a_fault_at_the_end_of_a_file_is_found_before_scoring(write):
    write("samples.txt", *["a"] * 10_001)
    done = []
    with pytest.raises(InputError, match="10,001 lines, which is not a multiple of 2"):
        mbr("samples.txt", per_segment=2, progress=lambda *state: done.append(state))
    assert not done


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-n 4", "samples.txt: there are 6 lines, which is not a multiple of 4"),
        ("-n 0", "from 1 to 10,000"),
        ("-n 10001", "from 1 to 10,000"),
        ("-n 3 -m length", "whether higher or lower is better"),
        ("-n 3 -m bleu -m chrf", "takes one metric"),
        ("-n 3 -m sari", "needs the source texts"),
        ("-n 3 -s samples.txt", "samples.txt has 2 segments of 3, samples.txt has 6 segments"),
        ("-n 3 --against samples.txt --against-per-segment 6", "has 1 segment of 6"),
        ("-n 3 --against-per-segment 2", "no effect without --against"),
        ("-n 3 --against samples.txt -m repetition1", "reads no references"),
    ],
)
def test_the_command_refuses_bad_input_and_prints_nothing(write, run, options, message):
    result = run("mbr", write("samples.txt", *FERRY, *COAT), *options.split(), status=2)
    assert message in result.stderr
    assert not result.stdout
