"""Commands at and past their limits. Those of the readers are in tests/formats/test_limits.py."""

import gzip

import pytest
import tour

from textgauge.compat.sacrebleu import _resampling
from textgauge.io import text
from textgauge.markup import score, testcases
from textgauge.stats.ranking import comparisons
from textgauge.wmt import rank

SCORE = "score fluent.txt -r reference.txt"


@pytest.fixture
def files(write, tmp_path):
    tour.lay_out(tmp_path)


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        (f"{SCORE} -m bleu:max_ngram_order={{}}", 32),
        (f"{SCORE} -m chrf:char_order={{}}", 32),
        (f"{SCORE} --threads {{}}", 4096),
        ("meta scores.tsv --human human.csv --resamples {}", 10_000_000),
    ],
)
def test_an_option_may_be_at_its_limit_and_no_higher(files, run, command, limit):
    run(*command.format(limit).split())
    message = run(*command.format(limit + 1).split(), status=2).stderr.replace(",", "").replace("'", "")
    assert f" to {limit} not {limit + 1}." in message


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        (f"{SCORE} --ci --resamples", 1_000_000),
        ("compare fluent.txt literal.txt -r reference.txt --resamples", 1_000_000),
        ("bench run ratings.tsv -m chrf -o out --resamples", 20_000),
        ("wmt hybrids package -o out -n", 1_000_000),
        ("wmt rank rankings.csv --runs", 100_000),
        ("mbr fluent.txt -n", 10_000),
    ],
)
def test_a_count_past_its_limit_is_refused(files, run, command, limit):
    assert f"from 1 to {limit:,}, not" in run(*command.split(), limit + 1, status=2).stderr


def test_wmt_rank_has_limits_on_runs_and_systems(files, run, results, monkeypatch):
    monkeypatch.setattr(rank, "MAX_RUNS", 5)
    command = ("wmt", "rank", "rankings.csv", "--runs")
    monkeypatch.setattr(comparisons, "MAX_SYSTEMS", systems := len(tour.SYSTEMS))
    assert len(results(*command, 5)) == systems
    assert "from 1 to 5, not 6" in run(*command, 6, status=2).stderr
    monkeypatch.setattr(comparisons, "MAX_SYSTEMS", systems - 1)
    assert f"{systems} systems, and the limit is {systems - 1}" in run(*command, 5, status=2).stderr


@pytest.mark.parametrize("flags", ["-ci -cin", "literal.txt -pbs -pbsn", "literal.txt -par -parn"])
def test_the_drop_in_has_a_limit_on_draws(files, run, monkeypatch, flags):
    monkeypatch.setattr(_resampling, "MAX_DRAWS", 50)
    command = f"sacrebleu reference.txt -i fluent.txt {flags}".split()
    run(*command, 50)
    assert "51 resamples or trials are over the limit of 50" in run(*command, 51, status=1).stderr


def test_the_drop_in_has_limits_on_decimals_and_on_unpacking(run, write, monkeypatch):
    monkeypatch.setattr(text, "MAX_WHOLE_LENGTH", 8)
    command = ("sacrebleu", write("r", "a b c d"), "-i", "o.gz", "-w")
    write("o.gz", gzip.compress(b"a b c d\n"))
    run(*command, 100)
    assert "from 0 to 100" in run(*command, 101, status=1).stderr
    write("o.gz", gzip.compress(b"a b c de\n"))
    assert "o.gz: the file would be read whole" in run(*command, 1, status=1).stderr


def test_a_sentence_of_conllu_has_half_a_million_words(run, results, write):
    words = [f"{number}\ta\t_\t_\t_\t_\t0\t_\t_\t_" for number in range(1, 500_002)]
    assert results("f1", write("a", *words[:-1]), "--gold", write("b", words[0]))[0]["predicted"] == 500_000
    message = run("f1", write("a", *words), "--gold", "b", status=2).stderr
    assert "a, line 500001: the sentence has over 500,000 words. Split it" in message


@pytest.mark.parametrize("limit", [(testcases, "MAX_DOCUMENT_LENGTH"), (score, "MAX_SEGMENT_LENGTH")])
def test_a_markup_document_that_is_too_long_is_named(run, write, monkeypatch, limit):
    monkeypatch.setattr(*limit, 10)
    fits, long = write("fits.xml", b"<a>bcd</a>"), write("long.xml", b"<a>bcde</a>")
    run("markup", "score", fits, "-r", write("same.xml", b"<a>bcd</a>"))
    for output, reference in [(fits, long), (long, fits)]:
        message = run("markup", "score", output, "-r", reference, status=2).stderr
        assert "long.xml: the document is longer than 10 characters" in message
