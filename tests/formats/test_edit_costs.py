import pytest

from textgauge import InputError
from textgauge.formats.edit_costs import read_costs, write_costs

COSTS = {("", "very"): 250_000, ('"', ""): 0, ("many", "much"): 2_000_000}


def read(path):
    warnings = []
    return read_costs(path, warn=warnings.append), warnings


@pytest.mark.parametrize(
    "content",
    [
        b'ins\tvery\t0.25\ndel\t"\t0\nsub\tmany\tmuch\t2\n',
        b'\xef\xbb\xbfINS\tvery\t0,25\t\r\n\t\t\t\r\ndel\t"\t0\t\r\nsub\tmany\tmuch\t2',
        'ins very 2.5e-1\ndel " 0\nsub many much 2\nsub many much 2.0\n'.encode("utf-16"),
        b'"ins"\t"very"\t"0.25"\n"del"\t""""\t"0"\n"sub"\t"many"\t"much"\t"2"\n',
    ],
)
def test_costs_are_read_however_they_were_saved(write, content):
    assert read(write("costs.tsv", content)) == (COSTS, [])


def test_written_costs_read_back_the_same(tmp_path):
    write_costs(tmp_path / "costs.tsv", COSTS | {("a", "b"): 100_000_000, ("b", "a"): 1})
    assert read(tmp_path / "costs.tsv") == (COSTS | {("a", "b"): 100_000_000, ("b", "a"): 1}, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("swap\ta\tb\t1", "'swap' is no kind of edit"),
        ("sub\ta\t1", "Write sub OLD NEW COST"),
        ("ins\ttwo words\t1", "Write ins WORD COST"),
        ("del\ta\t-1", "a number from 0"),
        ("del\ta\tnan", "a number from 0"),
        ("del\ta\t1e9", "a number from 0"),
        ("del\ta\tcheap", "not a finite number"),
        ("del\ta\t1,000", "thousands separator"),
        ("sub\ta\ta\t1", "a match always costs 0"),
        ("ins\tx\t3", "line 1 gives this edit another cost"),
    ],
)
def test_a_bad_line_is_named(write, line, cause):
    with pytest.raises(InputError, match=f"costs.tsv, line 3: .*{cause}"):
        read(write("costs.tsv", f"ins\tx\t2\n\n{line}\n"))


@pytest.mark.parametrize(
    ("line", "warning"),
    [("", "no costs are listed"), ("ins\ta\t0.3333333", "six decimals"), ('ins\t""""\t1', "quotes count")],
)
def test_doubtful_costs_are_warned_of(write, line, warning):
    assert warning in read(write("costs.tsv", line))[1][0]
