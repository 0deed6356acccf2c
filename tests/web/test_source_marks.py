"""What the lists say of judgments: error marks, systems, judges and language pairs. In a browser."""

import pytest
from playwright.sync_api import expect
from serving import HOSTILE, fits

from textgauge.core.annotations import Span
from textgauge.core.judgments import JudgedText, Judgment, Judgments, Ranking, Scale
from textgauge.core.key import Key
from textgauge.store.database import Database
from textgauge.store.queries import pairs_of

SOURCE = "It’s the ferry."
SPACED = "😀 Es  ist die Fähre."  # The database stores it with one space.
ARABIC = "BBC تغادر العبّارة الميناء عند الظهر."


@pytest.fixture
def database(tmp_path):
    def key(pair, system, segment="1"):
        return Key("news", pair, system, segment)

    marked = (Span(6, 13, "Grammar", "Major"), Span(9, 14, "Typo", "Minor", in_source=True))
    values = [
        Judgment(key("en-de", "alpha"), -6, "mqm", "rater1", marked),
        Judgment(key("en-de", "alpha"), -1, "mqm", "rater2", (Span(10, 19, HOSTILE, "Minor"),)),
        Judgment(key("en-de", "beta"), -5, "mqm", "rater1", (Span(None, None, "Omission", "Major"),)),
        Judgment(key("en-de", "gamma", "2"), -25, "mqm", "rater1"),
        Judgment(key("en-hi", "gamma", "2"), 0, "mqm", "rater3"),
    ]
    texts = {
        key("en-de", "alpha"): JudgedText(SOURCE, SPACED),
        key("en-de", "beta"): JudgedText(SOURCE, SPACED),
        key("en-de", "ranked"): JudgedText(SOURCE, "Das Boot."),
        key("en-de", "gamma", "2"): JudgedText("Present", "Gift"),
        key("en-hi", "gamma", "2"): JudgedText("Present", "Gift"),
    }
    rankings = [Ranking(key("en-de", None), ((1, ("other",)), (2, ("ranked",))), "rater4")]
    scales = {"mqm": Scale("mqm", high=0)}
    with Database(tmp_path / "team.db", create=True) as database:
        judgments = Judgments(
            values=values, rankings=rankings, texts=texts, scales=scales, main_dimensions=["mqm"]
        )
        database.record(judgments, campaign="spring")
        database.add_pairs([(ARABIC, ARABIC)])
        yield database


def test_a_sentence_leads_to_its_marks_with_their_systems_and_judges(page, database, serve):
    link = serve().link
    page.goto(f"{link}sources?search=it's")
    page.get_by_role("link", name=SOURCE).click()
    for _ in ("on the source's page", "on the comparison"):
        output, source = page.locator(".marked").first, page.locator(".in-source")
        expect(output.locator("mark")).to_have_text(["ist ", "die", " Fähre"])
        assert output.inner_text() == SPACED
        expect(source.locator("mark")).to_have_text("ferry")
        expect(page.locator(".judgments .who")).to_have_text(
            [
                "System alpha · judge rater1 · campaign spring · en-de · mqm -6",
                "System alpha · judge rater2 · campaign spring · en-de · mqm -1",
                "System beta · judge rater1 · campaign spring · en-de · mqm -5",
                "System ranked · judge rater4 · campaign spring · en-de · rank 2",
            ]
        )
        expect(page.locator(".marks li")).to_have_text(
            [
                "1 Major Grammar “ist die”",
                "3 Minor Typo “ferry” in the source",
                f"2 Minor {HOSTILE} “die Fähre”",
                "– Major Omission (no position)",
            ]
        )
        styles = "marks => marks.map(mark => getComputedStyle(mark).borderBottomStyle)"
        assert output.locator("mark").evaluate_all(styles) == ["solid", "solid", "dotted"]
        assert fits(page)
        assert not page.evaluate("window.ran")
        page.goto(f"{link}sources/0/compare?old=0&new=1")


def test_arabic_that_begins_with_a_latin_word_runs_from_right_to_left(new_page, database, serve):
    page, link = new_page(), serve().link
    first_word_is_at_the_right = """text => {
        const letters = document.createTreeWalker(text, NodeFilter.SHOW_TEXT).nextNode();
        const range = document.createRange();
        const left = (start) => (range.setStart(letters, start), range.setEnd(letters, start + 1),
            range.getBoundingClientRect().left);
        return left(0) > left(letters.length - 2);
    }"""
    for path, count in (("sources", 1), ("sources/2", 2)):
        page.goto(link + path)
        texts = page.locator(".text:visible", has_text="BBC").all()
        assert [text.evaluate(first_word_is_at_the_right) for text in texts] == [True] * count
    page.get_by_role("searchbox").fill(ARABIC)
    expect(page.get_by_role("searchbox")).to_have_css("direction", "rtl")


def test_language_pairs_stay_apart_in_the_lists(page, database, serve):
    link = serve().link
    page.goto(f"{link}sources")
    expect(page.locator("tr", has_text="Present").locator(".counts div")).to_have_text(
        ["en-de 1 target, 1 judged", "en-hi 1 target, 1 judged"]
    )
    assert fits(page)
    page.get_by_role("link", name="Present").click()
    expect(page.locator("h2.language")).to_have_text(["en-de", "en-hi"])
    expect(page.locator(".score")).to_have_text(["Score 0", "Score 10"])
    expect(page.locator(".who")).to_contain_text(["rater1", "rater3"])
    page.get_by_label("Select target 0").first.click()
    expect(page.get_by_label("Select target 0").last).to_be_checked()

    page.get_by_role("button", name="Add a target").click()
    page.locator("#add textarea").fill("Geschenk")
    page.get_by_role("button", name="Add and evaluate").click()
    expect(page.locator("#add .notice")).to_contain_text("several language pairs (en-de, en-hi)")
    assert len(database.entry(1).targets) == 1
    page.locator("#add").get_by_label("Language pair").fill("de")
    with page.expect_navigation():
        page.get_by_role("button", name="Add and evaluate").click()
    assert pairs_of(database, 1, 1) == ["en-de"]

    page.goto(f"{link}sources")
    page.locator("select").select_option("en-hi")
    expect(page.locator(".sentence")).to_have_text(["Present"])
    page.get_by_role("link", name="Present").click()
    expect(page.locator(".sentence .text")).to_have_text(["Gift"])
    expect(page.locator(".score")).to_have_text(["Score 10"])
    assert page.get_by_role("link", name="Evaluate target 0").get_attribute("href").endswith("language=en-hi")
    page.get_by_role("button", name="Delete selected").click()
    expect(page.locator("#question")).to_contain_text("from all their language pairs: en-de, en-hi")
