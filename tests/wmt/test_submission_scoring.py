import gzip
import random
import shutil
import sys
from pathlib import Path

import pytest
import sacrebleu

import textgauge
from textgauge import InputError
from textgauge.core.errors import UnsupportedLanguage
from textgauge.formats.statistics_npz import read_statistics
from textgauge.wmt import hybrid_scores
from textgauge.wmt.check import check_submission
from textgauge.wmt.score import score_package

WORDS = "the ferry leaves at noon from old north pier café".split()
REFERENCE = "p/newstest2016-deen-ref.en"
SIZE = 12


def sentences(seed):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(5, 12))) for _ in range(SIZE)]


def hybrid(number):
    return f"p/H{number % 10}/newstest2016.hybrid.{number}.de-en"


def rows(path):
    return [line.split("\t") for line in gzip.decompress(Path(path).read_bytes()).decode().splitlines()]


def system_scores(path):
    return {row[3]: float(row[4]) for row in rows(path)}


@pytest.fixture
def package(write):
    """Three real systems, of which the first is the reference, and twenty hybrids."""
    texts = {f"real.{number}": sentences(number) for number in range(3)}
    write(REFERENCE, *texts["real.0"])
    for name, lines in texts.items():
        write(f"p/newstest2016.{name}.de-en", *lines)
    rng, real = random.Random(0), list(texts.values())
    for number in range(20):
        lines = texts[f"hybrid.{number}"] = list(map(rng.choice, zip(*rng.sample(real, 2), strict=True)))
        write(hybrid(number), *lines)
    return texts


def test_files_have_the_layout_of_the_task_and_sacrebleus_numbers(package, run):
    result = run("wmt", "score", "p", "-o", "out")
    assert "bleu:" in result.stdout
    assert "ter.seg.score.gz" in result.stdout
    references = package["real.0"]
    for metric, oracle, sign in ("chrf", sacrebleu.CHRF(), 1), ("ter", sacrebleu.TER(), -1):
        assert [[*row[:4], float(row[4])] for row in rows(f"out/{metric}.sys.score.gz")] == [
            [
                metric,
                "de-en",
                "newstest2016",
                name,
                pytest.approx(sign * oracle.corpus_score(outputs, [references]).score),
            ]
            for name, outputs in package.items()
        ]
        assert [[*row[3:5], float(row[5])] for row in rows(f"out/{metric}.seg.score.gz")] == [
            [
                name,
                str(index + 1),
                pytest.approx(sign * oracle.sentence_score(text, [references[index]]).score),
            ]
            for name in ("real.0", "real.1", "real.2")
            for index, text in enumerate(package[name])
        ]
    assert rows("out/ter.sys.score.gz")[0][4] == "0.0"
    assert check_submission(sorted(Path("out").iterdir()), package="p") == []


@pytest.mark.parametrize("variant", ["folder", "archive", "only hybrids", "new lines", "no room"])
def test_a_hybrid_scores_exactly_as_its_file_does_alone(package, write, monkeypatch, variant):
    if variant == "only hybrids":
        for path in Path("p").glob("*.real.*"):
            path.unlink()
    if variant in ("new lines", "no room"):
        for number in range(0, 20, 2):
            write(hybrid(number), *sentences(100 + number)[:number], *package[f"hybrid.{number}"][number:])
    if variant == "no room":
        monkeypatch.setattr(hybrid_scores, "POOL_BUDGET", 3000)
    source = shutil.make_archive("a", "bztar", ".", "p") if variant == "archive" else "p"
    metrics = ["bleu", "chrf++", "ter", "rougel"]
    submission = score_package(source, output="out", metrics=metrics)
    alone = textgauge.score_files(
        map(hybrid, range(20)), reference_files=REFERENCE, metrics=metrics, language="de-en", normalize="none"
    )
    for metric, scores in zip(metrics, submission.scores, strict=True):
        assert list(scores.hybrids.values()) == [results[metric].score for results in alone.values()]
        assert scores.signature == next(iter(alone.values()))[metric].signature
    assert Path("out/bleu.seg.score.gz").exists() == (variant != "only hybrids")


def test_the_texts_are_scored_as_they_stand_unless_the_user_says_otherwise(write):
    write(REFERENCE, "the café is open")
    write("p/newstest2016.base.1.de-en", "the cafe\u0301 is open")

    def ter(**options):
        return score_package("p", output="out", **{"metrics": "ter"} | options).scores[0].systems["base.1"]

    assert (ter(), ter(normalize="clean"), ter(metrics="ter:normalize=nfc")) == (25, 0, 0)


def test_decoder_residue_is_refused_unless_forced(package, write, run):
    write("p/newstest2016.real.1.de-en", *(f"{line} </s> <pad> <pad>" for line in package["real.1"]))
    assert "--force" in run("wmt", "score", "p", "-o", "out", status=2).stderr
    run("wmt", "score", "p", "-o", "out", "--force")


def test_each_distinct_line_is_scored_once(package, write):
    calls = []

    def counted(output, references):
        calls.append((output, references[0]))
        return len(output) / 7

    for number in (3, 4):
        write(hybrid(number), "a new line", *package["real.1"][1:])
    score_package("p", output="out", metrics=counted)
    assert len(calls) == len(set(calls)) == 3 * SIZE + 1


def as_sgml(text):
    segments = "".join(
        f'<seg id="{number}">{line}</seg>\n' for number, line in enumerate(text.splitlines(), 1)
    )
    return f'<tstset><doc docid="d">{segments}</doc></tstset>'.encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", " \t\n").encode(),
        lambda text: text.replace("\n", "\u3000\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: f"{text}\n".encode(),
        as_sgml,
    ],
)
def test_a_hybrid_saved_another_way_gives_the_same_bytes(package, write, save):
    clean = score_package("p", output="clean", metrics="bleu,cer")
    write(hybrid(7), save(Path(hybrid(7)).read_text("utf-8")))
    saved = score_package("p", output="saved", metrics="bleu,cer")
    assert [file.read_bytes() for file in saved.files] == [file.read_bytes() for file in clean.files]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data + b"more\n", r"has 12 segments; .*hybrid.7.de-en has 13 lines"),
        (lambda data: data.partition(b"\n")[2], r"hybrid.7.de-en has 11 lines"),
        (lambda data: data.replace(b"\n", b"\n\xe9 ", 1), r"hybrid.7.de-en, line 2: .*--encoding"),
        (lambda data: b"", r"hybrid.7.de-en: there are no segments"),
    ],
)
def test_one_broken_hybrid_is_named_and_no_file_is_left(package, write, damage, message):
    write(hybrid(7), damage(Path(hybrid(7)).read_bytes()))
    with pytest.raises(InputError, match=message):
        score_package("p", output="out")
    assert not Path("out").exists()


def test_no_score_file_appears_if_the_statistics_cannot_be_written(package):
    with pytest.raises(InputError, match="can be written"):
        score_package("p", output="out", statistics=f"{REFERENCE}/s.npz")
    assert not Path("out").exists()


def test_statistics_are_keyed_by_test_set_pair_and_system(package, run):
    run("wmt", "score", "p", "-m", "bleu", "-o", "out", "--statistics", "s.npz")
    saved = [(entry.key[:3], len(entry.rows)) for entry in read_statistics("s.npz")]
    assert saved == [(("newstest2016", "de-en", f"real.{number}"), SIZE) for number in range(3)]


def test_warnings_about_hybrids_are_counted(package, write):
    for number in range(20):
        write(hybrid(number), f"cafe\u0301 {number}", *package["real.1"][1:])
    warnings = score_package("p", output="out").warnings
    assert ["NFC" in warning for warning in warnings] == [True, True, False]
    assert "18 more hybrids" in warnings[2]


def test_a_warning_that_real_systems_share_is_given_once(package, write):
    for name in "real.1", "real.2":
        write(f"p/newstest2016.{name}.de-en", "", *package[name][1:])
    (warning,) = score_package("p", output="out").warnings
    assert warning.startswith(
        "newstest2016 de-en: real.1 in 1 of 12 segments (segment 1): the output is empty"
    )
    assert warning.endswith("Likewise for real.2.")


def test_a_track_marks_the_rows_of_its_level_and_test_set(package, write, run):
    write("p/ittest2016-deen-ref.en", "a")
    write("p/ittest2016.real.0.de-en", "a")
    run("wmt", "score", "p", "-m", "chrf", "-o", "out", "--track", "RRsysNews")
    assert {row[2] for row in rows("out/chrf.sys.score.gz")} == {"RRsysNews+newstest2016", "ittest2016"}
    assert {row[2] for row in rows("out/chrf.seg.score.gz")} == {"newstest2016", "ittest2016"}


def test_a_set_up_for_one_track_joins_the_general_one_without_repeats(package, write, run, results):
    write("p/ittest2016-deen-ref.en", "a")
    write("p/ittest2016.real.0.de-en", "a")
    run("wmt", "score", "p", "-m", "chrf:name=mine", "-o", "out")
    only = ["-m", "ter:name=mine", "--track", "DAsegNews", "--tracks-only", "-o", "own"]
    write(hybrid(0), "A broken hybrid does not matter to a track of segments.")
    run("wmt", "score", "p", *only)
    assert [path.name for path in Path("own").iterdir()] == ["mine.seg.score.gz"]
    assert {row[2] for row in rows("own/mine.seg.score.gz")} == {"DAsegNews+newstest2016"}
    parts = (Path(folder, "mine.seg.score.gz").read_bytes() for folder in ("out", "own"))
    joined = write("mine.seg.score.gz", b"".join(parts))
    assert len(rows(joined)) == 2 * 3 * SIZE + 1
    assert results("wmt", "check", joined, "--package", "p") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tracks-only"], "needs a --track"),
        (["--track", "rrsysnews"], "Write RRsysNews"),
        (["--track", "HUMEseg"], "only newstest2016"),
        (["-l", "en-de"], "no language pair 'en-de'"),
        (["-m", "bleu:name=x,chrf:name=X"], "both be written"),
        (["-o", REFERENCE], f"{REFERENCE}: this is a file, not a folder"),
    ],
)
def test_options_that_cannot_work_are_refused(package, run, options, message):
    assert message in run("wmt", "score", "p", "-o", "out", *options, status=2).stderr


def test_metric_names_suit_files_and_columns(package, write, results):
    write("mine.py", "def words(output):", "    return len(output.split())")
    metrics = "bleu:lowercase=true,chrf++,ter:name=../My%20TER,custom:file=mine.py"
    names = ["bleu-lowercase-true", "chrf++", "My-TER", "words"]
    assert [row["metric"] for row in results("wmt", "score", "p", "-m", metrics, "-o", "out")] == names
    assert [rows(f"out/{name}.sys.score.gz")[0][0] for name in names] == names


def test_all_references_are_used_unless_only_the_first_is_asked_for(write):
    write("p/newstest2016-enfi-ref.fi", "aaa")
    write("p/newstest2016-enfi-ref.fiB", "bbb")
    write("p/newstest2016.x.1.en-fi", "bbb")
    for first, expected in (False, 100), (True, 0):
        score_package("p", output="out", metrics="chrf", first_reference=first)
        assert system_scores("out/chrf.sys.score.gz") == {"x.1": expected}


class EnglishOnly(textgauge.Metric):
    higher_is_better = True

    def prepare(self, preparation):
        if preparation.language.code != "en":
            raise UnsupportedLanguage("only English is supported.")
        return self

    def statistics(self, batch):
        return [(1, 1)] * len(batch.outputs)


def test_a_pair_that_a_metric_cannot_score_is_skipped_with_a_warning(package, write, monkeypatch):
    @textgauge.metric(higher_is_better=True)
    def copied(output, source):
        return float(output == source)

    monkeypatch.setitem(sys.modules, "mecab_ko", None)
    monkeypatch.setattr("textgauge.tokenizers.mecab._threads", type("Fresh", (), {})())
    for name in "newstest2016-enko-ref.ko", "newstest2016-enko-src.en", "newstest2016.x.1.en-ko":
        write(f"p/{name}", "배")
    write("p/newstest2016.lost.1.cs-en", "a")
    submission = score_package("p", output="out", metrics=["bleu", EnglishOnly, copied])
    scored = [(scored_metric.language_pair, scored_metric.metric) for scored_metric in submission.scores]
    assert scored == [("de-en", "bleu"), ("de-en", "englishonly"), ("en-ko", "copied")]
    for warning in [
        "cs-en: skipped 1 output (lost.1), because there is no reference",
        "de-en: skipped copied, which needs a source",
        "en-ko: skipped bleu: ko-mecab needs the extra",
        "en-ko: skipped englishonly: only English",
    ]:
        assert warning in "".join(submission.warnings)
    with pytest.raises(InputError, match=r"nothing could be scored.\n.*only English"):
        score_package("p", output="none", metrics=EnglishOnly, language="en-ko")


def test_an_undefined_score_is_left_out_and_counted(package):
    @textgauge.metric(higher_is_better=True)
    def partial(output, reference):
        return None if output == reference else 1.0

    warnings = score_package("p", output="out", metrics=partial).warnings
    assert "real.0" not in system_scores("out/partial.sys.score.gz")
    assert len(rows("out/partial.seg.score.gz")) == 2 * SIZE
    assert "no score for 1 system" in warnings[0]
    assert f"no score for {SIZE} segments" in warnings[1]


def test_published_wmt16_scores_are_reproduced(data, tmp_path):
    score_package(data / "wmt/wmt16-news", output=tmp_path, metrics="bleu,ter", language="de-en")
    assert round(system_scores(tmp_path / "bleu.sys.score.gz")["uedin-nmt.4313"], 1) == 38.6
    assert round(system_scores(tmp_path / "ter.sys.score.gz")["KIT.4482"], 1) == -52.9


@pytest.mark.parametrize(("first", "expected"), [(True, [31.2581, 35.9416]), (False, [61.9962, 49.9342])])
def test_published_wmt21_scores_are_reproduced(data, tmp_path, first, expected):
    options = {"metrics": "bleu", "language": "en-de,en-zh", "first_reference": first}
    submission = score_package(data / "wmt/wmt21-news", output=tmp_path, **options)
    assert [round(scored_metric.systems["Facebook-AI"], 4) for scored_metric in submission.scores] == expected
