"""The lists, the item editor, the comparison and the evaluation window, in a browser."""

import re

import pytest
from playwright.sync_api import expect
from serving import ARABIC, CHINESE, HOSTILE, fits

from textgauge.core.entries import Entry, Target, Verdict
from textgauge.store.database import Database
from textgauge.store.merge import merge_entries

TARGETS = (
    Target(0, "thank you very much", 10, (Verdict.OK, Verdict.MISSING)),
    Target(1, "thanks very much", 10),
    Target(2, "thank you", 8),
    Target(3, "thank you very many", 5),
    Target(4, "thank you very", None),
    Target(5, f"{CHINESE} {HOSTILE}", None),
)


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "team.db", create=True) as database:
        merge_entries(database, [Entry(0, ARABIC, ("thanks", HOSTILE), TARGETS)], resolve=lambda _: True)
        database.add_pairs((text, "x") for text in (CHINESE, HOSTILE, "long" * 200))
        yield database


def press(page, name):
    page.get_by_role("button", name=name).click()


def leave(page, act, *arguments, **options):
    """Do something that loads a page, and check that the page it leaves fits and ran no text."""
    assert fits(page)
    assert not page.evaluate("window.ran")
    with page.expect_navigation():
        act(*arguments, **options)


def text_file(name, *lines):
    return {"name": name, "mimeType": "text/plain", "buffer": "\n".join(lines).encode()}


def test_a_selection_spans_pages_searches_and_files_and_its_deletion_can_be_undone(page, database, serve):
    database.add_pairs((f"Satz {number}", "x") for number in range(4, 60))
    link, count = serve().link, page.locator("#count")
    page.goto(f"{link}sources")
    expect(page.locator(".sentences .text").nth(2)).to_have_text(HOSTILE)
    expect(page.locator(".sentences .text").first).to_have_css("direction", "rtl")
    page.get_by_label("Select source 4", exact=True).click()
    page.get_by_label("Select source 6", exact=True).click(modifiers=["Shift"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    leave(page, page.get_by_role("link", name="Next").click)
    expect(count).to_have_text("4")
    page.get_by_label("Select source 59").click()
    page.keyboard.press("/")
    page.keyboard.type("SATZ 1")
    leave(page, page.keyboard.press, "Enter")
    leave(page, press, page, "Select the 10 found")
    for lines in ([ARABIC, "Satz 10"], [CHINESE, "unknown"]):
        press(page, "Select those in file")
        page.get_by_label("Files").set_input_files(text_file("keep.txt", *lines))
        leave(page, page.get_by_role("button", name="Select", exact=True).click)
    expect(page.locator(".notice")).to_contain_text("1 newly selected. Not in this list: 1 sentence.")
    page.goto(f"{link}sources/0")
    expect(count).to_have_text("0")
    page.goto(f"{link}sources")
    expect(count).to_have_text("17")

    leave(page, press, page, "Invert")
    press(page, "Delete selected")
    expect(page.locator("#question")).to_contain_text("Delete 43 sources, 43 targets and 0 judgments?")
    leave(page, page.get_by_role("button", name="Delete", exact=True).click)
    assert database.numbers() == [0, 1, 4, 5, 6, 7, *range(10, 20), 59]
    leave(page, press, page, "Undo")
    assert database.numbers() == list(range(60))

    page.goto(f"{link}sources")
    leave(page, press, page, re.compile("^Select all"))
    expect(count).to_have_text("60")
    leave(page, press, page, "Deselect all")
    expect(page.get_by_role("button", name="Delete selected")).to_be_disabled()
    page.get_by_label("Select source 0").click()
    expect(count).to_have_text("1")
    with page.expect_request(f"{link}consistency") as sent:
        press(page, "Check consistency")
    assert sent.value.post_data == "select=0"
    page.wait_for_url(f"{link}consistency/*")


def test_targets_are_compared_and_deleted_and_items_are_edited(page, database, serve):
    link = serve().link
    page.goto(f"{link}sources/0")
    expect(page.locator(".sentences .text")).to_have_text([target.text for target in TARGETS])
    page.get_by_label("Select target 1").click()
    page.get_by_label("Select target 3").click()
    leave(page, press, page, "Compare two")
    expect(page.locator("#plain output")).to_have_text("3")
    page.get_by_label("File of edit costs").set_input_files(text_file("costs.tsv", "swap\ta\t1"))
    press(page, "Compare weighted")
    expect(page.get_by_role("alert")).to_contain_text("costs.tsv, line 1: 'swap' is no kind of edit")
    costs = text_file("costs.tsv", "sub\tthanks\tyou\t0.25", "sub\tmuch\tmany\t0.5")
    page.get_by_label("File of edit costs").set_input_files(costs)
    press(page, "Compare weighted")
    expect(page.locator("#weighted output")).to_have_text("1.75")  # with 1 for inserting "thank"
    expect(page.locator("#weighted ins")).to_have_text(["thank"])
    expect(page.locator("#weighted mark")).to_have_text(["thanks you", "much many"])
    leave(page, page.get_by_role("link", name="Source 0").click)
    press(page, "Delete selected")
    expect(page.locator("#question")).to_contain_text("Delete 2 targets and 2 judgments?")
    leave(page, page.get_by_role("button", name="Delete", exact=True).click)
    assert [target.number for target in database.entry(0).targets] == [0, 2, 4, 5]

    leave(page, page.get_by_role("link", name="2 information items").click)
    page.get_by_label("New item").fill(CHINESE)
    leave(page, page.keyboard.press, "Enter")
    expect(page.get_by_label("New item")).to_be_focused()
    page.get_by_label("New item").fill("half typed")
    leave(page, press, page, "Move item 0 down")
    leave(page, page.keyboard.press, "Enter")  # The focus moves with the item.
    expect(page.get_by_label("New item")).to_have_value("half typed")
    assert database.entry(0).items == (HOSTILE, CHINESE, "thanks")
    page.locator("#item-2").fill(ARABIC)
    page.keyboard.press("Enter")
    expect(page.locator("#question")).to_contain_text("Item 2 has 1 verdict.")
    leave(page, press, page, "Reword")
    assert database.entry(0).targets[0].verdicts == (Verdict.MISSING, None, Verdict.OK)
    press(page, "Delete item 0")
    leave(page, page.get_by_role("button", name="Delete", exact=True).click)
    assert database.entry(0).items == (CHINESE, ARABIC)
    leave(page, press, page, "Undo")
    assert database.entry(0).targets[0].verdicts == (Verdict.MISSING, None, Verdict.OK)


def test_pairs_are_evaluated_by_key_and_mouse_and_no_edit_is_lost(page, database, serve):
    database.set_score(ARABIC, "thank you", 5, judge="j1")
    link, keys = serve().link, page.keyboard
    page.goto(f"{link}sources/0")
    leave(page, page.get_by_label("Evaluate target 4").click)
    # Edits over the longer length: 1/4, 3/3, 1/3 and 1/4.
    expect(page.locator(".marks")).to_have_text(["!!!", "–", "!!", "!!!"])
    rows = page.locator(".neighbours tbody .text")
    rows.nth(0).tap() if page.viewport_size["width"] < 400 else rows.nth(0).hover()
    expect(page.locator("#diff ins")).to_have_text(["much"])
    page.mouse.move(0, 0)
    page.get_by_label("Evaluate target 2").focus()
    expect(page.locator("#diff del")).to_have_text(["very"])
    keys.type("7cw")

    leave(page, keys.press, "Enter")  # on the neighbour's arrow
    expect(page.get_by_role("radio", name="8", exact=True)).to_be_checked()
    keys.press("x")
    expect(page.locator("#effect")).to_contain_text("1 other judgment, which makes the pair's score 7.5")
    leave(page, keys.press, "Escape")
    assert database.entry(0).targets[2].score == 6.5
    expect(page.get_by_role("radio", name="7", exact=True)).to_be_checked()
    expect(page.locator("#unsaved")).to_be_visible()

    # Fails the next request as a lost connection does. A route that was only just set can miss it.
    page.evaluate("""() => {
        const real = window.fetch;
        window.fetch = async () => { window.fetch = real; throw new TypeError("Failed to fetch"); };
    }""")
    keys.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved.")
    assert database.entry(0).targets[4].score is None
    leave(page, keys.press, "Enter")
    assert database.entry(0).targets[4] == Target(4, "thank you very", 7, (Verdict.OK, Verdict.MEANING))

    expect(page.locator(".judged")).to_have_text(TARGETS[5].text)
    keys.press("l")
    leave(page, page.get_by_role("radio", name="0: nonsense").click, button="right")
    assert database.entry(0).targets[5].score == 0
    expect(page.get_by_label("Evaluate target 5")).to_be_focused()

    leave(page, page.get_by_label("Evaluate target 2").click)
    expect(page.locator("#window")).to_have_class("stacked")
    expect(page.locator("#unsaved")).to_be_hidden()
    page.get_by_label("Judging as").fill("j1")
    keys.press("Enter")
    expect(page.get_by_role("radio", name=re.compile("^5"))).to_be_checked()
    keys.press("u")
    leave(page, press, page, "Ok")
    assert database.entry(0).targets[2].score == 8


def test_an_empty_database_gets_its_first_pair_target_and_item(new_page, serve, tmp_path):
    page = new_page()
    page.goto(f"{serve().link}sources")
    expect(page.locator(".empty")).to_contain_text("no sentences yet")
    press(page, "Add a pair")
    page.get_by_label("Source", exact=True).fill(CHINESE)
    page.get_by_label("Target", exact=True).fill(ARABIC)
    leave(page, press, page, "Add and evaluate")
    page.keyboard.press("9")
    leave(page, page.get_by_role("link", name="Add some").click)
    page.get_by_label("New item").fill("noon")
    leave(page, page.keyboard.press, "Enter")
    leave(page, page.get_by_role("link", name="To the targets").click)
    press(page, "Add a target")
    page.get_by_label("Target", exact=True).fill(ARABIC)
    leave(page, press, page, "Add and evaluate")
    expect(page.locator(".notice")).to_contain_text("in the database already")
    page.keyboard.press("s")
    leave(page, page.keyboard.press, "Enter")
    with Database(tmp_path / "team.db") as database:
        assert database.entry(0) == Entry(0, CHINESE, ("noon",), (Target(0, ARABIC, 9, (Verdict.SYNTAX,)),))
