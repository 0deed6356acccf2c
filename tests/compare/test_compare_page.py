import warnings
from pathlib import Path

import pytest
import sacrebleu
from lxml import html

import textgauge

REFERENCES = [
    "the ferry leaves the old pier at noon",
    "the harbour stays closed until next Thursday",
    "tickets that were bought remain valid",
    "go home",
    "come back",
    "not today",
]
BASE = ["the boat leaves the old pier at noon", *REFERENCES[1:3], "go away", "come back", "not now"]
NEW = [REFERENCES[0], "the port stays shut until next Thursday", "", *REFERENCES[3:]]
SOURCES = [f"Quelle {number}" for number in range(6)]


@pytest.fixture
def page(tmp_path):
    def page(systems=None, *, compare=None, **options):
        systems = systems or {"base": BASE, "new": NEW}
        options = {"references": REFERENCES, "metrics": "bleu,chrf", "keep_texts": True} | options
        with warnings.catch_warnings(action="ignore", category=textgauge.InputWarning):
            scored = textgauge.score_systems(systems, **options)
            test = "bootstrap" if len(systems) > 1 else None
            comparison = textgauge.compare_systems(scored, test=test, **compare or {})
        textgauge.write_compare_page(comparison, file=tmp_path / "page.html")
        return read(tmp_path / "page.html")

    return page


def read(path):
    return html.fromstring(Path(path).read_text("utf-8"))


def sections(page):
    return page.xpath("//h2/@id")


def table(page, section, number=1):
    rows = page.xpath(f"(//h2[@id='{section}']/following::table)[{number}]//tr")
    return [[" ".join(" ".join(cell.itertext()).split()) for cell in row] for row in rows]


def marks(page):
    return [example.xpath(".//mark/text()") for example in page.find_class("example")]


def test_groups_are_scored_as_corpora(page):
    made = page(domains=list("xxxyyy"), documents=list("aabbcc"), sources=SOURCES)
    assert sections(made) == ["scores", "faults", "length", "frequency", "domain", "document", "examples"]

    def chrf(outputs, start, end):
        return f"{sacrebleu.corpus_chrf(outputs[start:end], [REFERENCES[start:end]]).score:.2f}"

    assert table(made, "length")[:2] == [
        ["chrf ↑ segments", "2–4 3", "5+ 3"],
        ["● base", chrf(BASE, 3, 6), chrf(BASE, 0, 3)],
    ]
    assert table(made, "domain")[2][1].startswith(chrf(NEW, 0, 3) + " −")
    assert table(made, "document")[2][:3] == ["b", "2", chrf(BASE, 2, 4)]
    # 27 words in the references, of which the empty output lacks 6.
    assert table(made, "faults")[2] == ["new", "1", "0", "0", "0.778"]


@pytest.mark.parametrize("metric", ["chrf", "ter"])
def test_better_means_lower_for_an_error_rate(page, metric):
    made = page(metrics=metric)
    (contrast,) = made.find_class("contrast")
    assert "new against base: better on 3 segments, worse on 2" in contrast.text_content()
    # Short segments come last, however much they differ.
    assert marks(contrast)[0] == ["ferry", "boat"]
    assert marks(contrast)[3:] == [[REFERENCES[2]], ["harbour", "closed", "port", "shut"]]
    short, long = made.xpath("(//h2[@id='length']/following::table)[1]//tbody/tr[2]/td/@class")
    assert "-" not in short
    assert "-" in long


def test_the_baseline_and_the_tests_are_the_comparisons(page):
    systems = {"bad": ["the pier"] * 30, "good": [REFERENCES[0]] * 30, "twin": [REFERENCES[0]] * 30}
    options = {"baseline": "good", "all_pairs": True, "by": "domain"}
    made = page(systems, references=systems["good"], metrics="wer", domains=list("xy") * 15, compare=options)
    # WER: 6 of 8 words are missing. No resample differs, so p = 3 / 1,001 after Holm's correction.
    assert [row[:2] + row[-4:] for row in table(made, "scores")[1:]] == [
        ["good", "0.00", "baseline", "", "", "1"],
        ["twin", "0.00", "+0.00", "1.000", "", "1"],
        ["bad", "75.00", "+75.00", ".003", "worse", "2"],
    ]
    assert table(made, "scores", 2)[1:] == [["good", "1.000", ".003"], ["twin", "", ".003"]]
    assert table(made, "domain")[0][-1].startswith("macro-average")
    assert table(made, "domain")[3] == ["bad", *["75.00 +75.00*"] * 3]


def test_one_system_is_held_against_the_reference(page):
    made = page({"base": BASE})
    assert marks(made.find_class("contrast")[0])[0] == ["ferry", "boat"]
    assert table(made, "examples")[:2] == [
        ["n-gram", "missed", "matched"],
        ["the ferry leaves the", "1", "0"],
    ]


def test_twenty_systems_each_meet_the_baseline_under_short_names(page):
    made = page({f"newstest.de-en.run{number}.txt": NEW if number else BASE for number in range(20)})
    assert [contrast.get("open") is not None for contrast in made.find_class("contrast")] == [True] + [
        False
    ] * 18
    assert [row[0] for row in table(made, "faults")[1:]] == [f"run{number}" for number in range(20)]
    assert "run7 is newstest.de-en.run7.txt" in made.text_content()


def test_absent_references_are_passed_over(page):
    made = page(
        references=[[text, "a ship goes" if index == 0 else None] for index, text in enumerate(REFERENCES)]
    )
    counts = [
        example.text_content().count("reference")
        for example in made.find_class("contrast")[0].find_class("example")
    ]
    assert counts == [2, 1, 1, 1, 1]


@pytest.mark.parametrize("sources", [None, SOURCES])
def test_without_references_there_are_no_matches(page, sources):
    made = page(references=None, sources=sources, metrics="length")
    assert "frequency" not in sections(made)
    assert not made.find_class("ngrams")
    assert "higher on 0 segments, lower on 1" in made.text_content()


def test_nothing_but_blanks_gives_a_page(page):
    made = page({"a": ["", ""], "b": ["", "x"]}, references=["", ""], metrics="chrf")
    assert [row[1] for row in table(made, "faults")] == ["empty", "0", "0"]


def test_without_texts_there_is_a_warning_and_the_rest(page):
    with pytest.warns(textgauge.InputWarning, match="keep_texts=True"):
        made = page(keep_texts=False, domains=list("xxxyyy"))
    assert sections(made) == ["scores", "domain"]
    assert "keep_texts=True" in made.text_content()


def test_files_of_scores_give_the_scores_alone(write, run):
    rows = (f"{name},{index},{index + gain}" for name, gain in (("a", 0), ("b", 2)) for index in range(1, 10))
    run("compare", "--scores", write("s.csv", "system,segment,score", *rows), "--html", "page.html")
    assert sections(read("page.html")) == ["scores"]
    assert [(row[0], float(row[1])) for row in table(read("page.html"), "scores")[1:]] == [("b", 7), ("a", 5)]


@pytest.mark.parametrize(
    ("reference", "other"),
    [
        ("BBC قالت إن الميناء مغلق", "BBC ذكرت إن الميناء مغلق"),
        ("BBC אמר כי הנמל סגור", "BBC מסר כי הנמל סגור"),
    ],
)
def test_right_to_left_text_may_start_with_a_latin_name(page, reference, other):
    made = page(
        {"a": [reference] * 2, "b": [other] * 2}, references=[reference] * 2, sources=["BBC said"] * 2
    )
    assert made.xpath("//div[@class='example']//p/@dir") == ["ltr", "rtl", "rtl", "rtl"]
    assert set(made.xpath("//table[@class='ngrams']/tbody//th/@dir")) == {"rtl"}


def test_japanese_is_cut_into_characters_without_bleu(page):
    systems = {"a": ["船は正午に出る"] * 2, "b": ["船は明日に出る"] * 2}
    made = page(systems, references=systems["a"], metrics="chrf", language="en-ja")
    assert marks(made) == [["正午", "明日"]]
    assert table(made, "examples")[1] == ["船は正午", "2", "0"]
    assert set(made.xpath("//div[@class='example']//p/@lang")) == {"ja"}


def test_users_text_stays_text_and_nothing_is_fetched(page):
    text = """"><script>alert(1)</script><img src=x> {{ 7 * 7 }} $x^$ &amp;"""
    labels = [text, text + "2"] * 3
    made = page(
        {text: [text] * 6, "b": [""] * 6},
        references=[text] * 6,
        sources=[text + "\ud800"] * 6,
        documents=labels,
        domains=labels,
        metrics="chrf:name=<img>",
        compare={"by": "domain"},
    )
    assert not made.xpath("//script | //img | //link | //*[@src]")
    assert all(link.startswith("#") for link in made.xpath("//@href"))
    assert text in [mark for of_line in marks(made) for mark in of_line]


def test_long_segments_are_cut_short(page, tmp_path):
    page({"a": ["one two " * 20_000] * 2, "b": ["three " * 20_000] * 2}, references=["one two"] * 2)
    assert (tmp_path / "page.html").stat().st_size < 50_000


def test_results_are_no_comparison(tmp_path):
    with pytest.raises(textgauge.InputError, match="compare_systems"):
        textgauge.write_compare_page(
            textgauge.score(BASE, references=REFERENCES), file=tmp_path / "page.html"
        )


@pytest.mark.slow
def test_the_demo_writes_the_page_but_not_over_another(write, run):
    plain = run("demo").stdout
    for _ in range(2):
        done = run("demo", "-o", "sample")
        assert done.stdout == plain
        assert f"Wrote {Path('sample/compare.html')}" in done.stderr
    assert [row[0] for row in table(read("sample/compare.html"), "scores")[1:]] == [
        "fluent.txt",
        "literal.txt",
        "careless.txt",
    ]
    write("sample/compare.html", "my own")
    assert "left as it is" in run("demo", "-o", "sample").stderr
    assert Path("sample/compare.html").read_text() == "my own\n"


def test_the_command_writes_a_page_for_one_system(write, results):
    (row,) = results(
        "compare", write("a", *BASE), "-r", write("r", *REFERENCES), "-mchrf", "--html", "p.html"
    )
    assert row["low"] < row["score"] < row["high"]
    assert read("p.html").xpath("//h1/text()") == ["Where the system fails"]


@pytest.mark.parametrize(("name", "cause"), [(".", "folder"), ("", "folder"), ("-", "name")])
def test_the_page_needs_a_file(write, run, name, cause):
    files = write("a", *BASE), write("b", *NEW), "-r", write("r", *REFERENCES)
    assert cause in run("compare", *files, "--html", name, status=2).stderr


def test_writing_the_page_reports_progress(tmp_path):
    scored = textgauge.score_systems({"a": BASE, "b": REFERENCES}, references=REFERENCES, keep_texts=True)
    steps = []
    textgauge.write_compare_page(
        textgauge.compare_systems(scored), file=tmp_path / "p", progress=steps.append
    )
    assert steps == [1, 2, 3, 4]  # Each system's words, then its faults.
