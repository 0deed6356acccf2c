import bz2
import gzip

import pytest

from textgauge.wmt.check import check_submission

SYS = ["m de-en newstest2016 a.1 0.5", "m de-en newstest2016 b.2 -1e-3", "m de-en newstest2016 hybrid.1 7"]
SEG = [f"m de-en newstest2016 {system} {segment} .5" for system in ("a.1", "b.2") for segment in (1, 2)]


def text(rows):
    return "".join(row.replace(" ", "\t").replace("_", " ") + "\n" for row in rows).encode()


@pytest.fixture
def check(write):
    """Checks rows against a package of two pairs. In a row, a space stands for a tab and _ for a space."""
    for name in "newstest2016-deen-ref.en", "newstest2016-csen-ref.en", "H0/newstest2016.hybrid.1.de-en":
        write(f"p/{name}", "one", "two")
    for name in "a.1.de-en", "b.2.de-en", "c.3.cs-en":
        write(f"p/newstest2016.{name}", "one", "two")

    def check(level, rows, package=None):
        file = write(f"m.{level}.score.gz", gzip.compress(text(rows)))
        return [(p.line, p.count, f"{p.cause} {p.remedy}") for p in check_submission(file, package=package)]

    return check


def test_a_whole_pair_or_level_may_be_left_out(check):
    assert check("sys", SYS, "p") == []
    assert check("seg", [row.replace("news", "DAsegNews+news") for row in SEG], "p") == []


@pytest.mark.parametrize(
    ("level", "row", "message"),
    [
        ("sys", "m de-en newstest2016 x 1 0.5", "6 tab-separated columns, not 5"),
        ("seg", "m de-en newstest2016 x 0.5", "5 tab-separated columns, not 6"),
        ("sys", "m_de-en_newstest2016_x_0.5", "single tabs"),
        ("sys", "", "blank"),
        ("sys", "n de-en newstest2016 x 1", "'n' here, but 'm' before"),
        ("sys", "m_2 de-en newstest2016 x 1", "white space"),
        ("sys", "m de-en newstest2016 x_ 1", "white space"),
        *[
            ("sys", f"m {pair} newstest2016 x 1", "not a language pair")
            for pair in ("deen", "DE-EN", "en-en")
        ],
        ("sys", "m de-en RRSysNews+newstest2016 x 1", "Write RRsysNews"),
        ("sys", "m de-en RRsegNews+newstest2016 x 1", "Use RRsysNews or DAsysNews or no track"),
        ("sys", "m de-en RRsysNews+ittest2016 x 1", "Use RRsysIT or no track"),
        ("sys", "m de-en newstest2016+RRsysNews x 1", "not a test set"),
        ("sys", "m de-en newstest2016 a.1 0.5", "on line 1 too"),
        ("seg", "m de-en newstest2016 a.1 2 0.5", "on line 2 too"),
        *[
            ("sys", f"m de-en newstest2016 x {n}", "not a number")
            for n in ("nan", "-inf", "1e999", "0,5", "٣", "")
        ],
        *[
            ("seg", f"m de-en newstest2016 x {n} 1", "not a segment number")
            for n in ("0", "1.0", "-1", "d::1")
        ],
    ],
)
def test_a_bad_row_is_found_with_its_line(check, level, row, message):
    good = SYS if level == "sys" else SEG
    ((line, count, said),) = check(level, [*good, row])
    assert (line, count) == (len(good) + 1, 1)
    assert message in said


@pytest.mark.parametrize(
    ("level", "rows", "line", "message"),
    [
        ("sys", SYS[:2], None, "lacks 1 system: hybrid.1"),
        ("seg", SEG[:2], None, "lacks 1 system: b.2"),
        ("seg", SEG[1:], None, "a.1 (newstest2016 de-en) lacks 1 segment: 1"),
        ("sys", [*SYS, "m de-en newstest2016 c.3 1"], 4, "no system 'c.3'"),
        ("sys", [*SYS, "m en-de newstest2016 a.1 1"], 4, "has no newstest2016 en-de"),
        ("seg", [*SEG, "m de-en newstest2016 a.1 3 1"], 5, "no segment 3"),
        ("seg", [*SEG, "m de-en newstest2016 hybrid.1 1 1"], 5, "system level only"),
    ],
)
def test_the_package_shows_what_is_missing_or_unknown(check, level, rows, line, message):
    assert check(level, rows) == []
    ((reported_line, _, said),) = check(level, rows, "p")
    assert reported_line == line
    assert message in said


def test_many_faults_of_a_kind_are_counted(check):
    problems = check("sys", ["metric lp testset system score", *(f"m de-en t s{n} nan" for n in range(500))])
    assert [problem[:2] for problem in problems] == [(1, 1), (2, 500)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.score.gz", gzip.compress(text(SEG)), "not named as the task asks"),
        ("m.sys.score.gz", text(SYS), "not compressed"),
        ("m.sys.score.gz", bz2.compress(text(SYS)), "compressed with bzip2"),
        ("m.sys.score.gz", gzip.compress(text(SYS))[:-5], "the gzip archive is truncated."),
        ("m.sys.score.gz", gzip.compress(b""), "no scores"),
        ("m.sys.score.gz", gzip.compress(b"\xef\xbb\xbf" + text(SYS)), "byte-order mark"),
        ("m.sys.score.gz", gzip.compress(text(SYS) + b"\xe9\n"), "not valid UTF-8"),
    ],
    ids=range(7),
)
def test_the_file_itself_is_checked(write, name, content, message):
    (problem,) = check_submission(write(name, content))
    assert message in problem.cause


def test_the_command_exits_with_2_if_anything_would_be_rejected(write, run, results):
    good = write("m.sys.score.gz", gzip.compress(text(SYS)))
    bad = write("m.seg.score.gz", gzip.compress(text([*SEG, SEG[0]])))
    assert "ok" in run("wmt", "check", good).stdout
    assert f"{bad}, line 5: " in run("wmt", "check", good, bad, status=2).stdout
    assert [(row["file"], row["line"]) for row in results("wmt", "check", good, bad, status=2)] == [(bad, 5)]
    assert "no such file" in run("wmt", "check", "absent.sys.score.gz", status=2).stderr
