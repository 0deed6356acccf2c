"""Putting a campaign right in the browser, and a dashboard that stays true."""

import httpx
from campaign_team import create, give, tasks, texts, work
from playwright.sync_api import expect
from serving import fits

from textgauge import Database
from textgauge.judging import campaigns

GOOD = [f"the ferry leaves at {hour} today" for hour in range(6)]
TWO = {"good": GOOD, "poor": texts("boat", 6)}


def press(page, name, within="main"):
    page.wait_for_load_state()
    page.locator(within).get_by_role("button", name=name, exact=True).first.click()


def test_undo_leaves_another_campaigns_answers_and_a_bad_judge_is_removed(serve, page, write):
    server = serve()
    with Database("team.db") as team:
        create(write, team, TWO, name="autumn")
        judge, _ = create(write, team, TWO).judges
        work(team, lambda *_: 10)
        page.goto(server.link + "campaigns/dashboard?name=spring")
        expect(page.locator("#ranking")).to_contain_text("scores that never vary")
        press(page, "Delete")
        page.get_by_label("Remove its judgments too").check()
        press(page, "Delete", "dialog[open]")
        expect(page.get_by_text("spring was deleted. Removed: 12 judgments.")).to_be_visible()
        work(team, lambda *_: 90, "autumn")
        press(page, "Undo")
        expect(page.get_by_text("Undid deleting a campaign")).to_be_visible()
        assert sorted(judgment.value for judgment in team.judgments().values) == [10] * 12 + [90] * 12
        assert httpx.get(judge.link(server.origin), trust_env=False, timeout=60).status_code == 200

        page.goto(server.link + "campaigns/dashboard?name=spring")
        press(page, "Remove judgments")
        expect(page.locator("#question")).to_contain_text("Remove 6 judgments of judge1 in spring?")
        press(page, "Remove", "dialog[open]")
        expect(page.locator("#done")).to_have_text("6 of 12")
        assert fits(page)
        press(page, "Delete")
        press(page, "Delete", "dialog[open]")
        expect(page.locator("#others")).to_contain_text("6 judgments")
        assert fits(page)
        press(page, "Remove judgments")
        press(page, "Remove", "dialog[open]")
        expect(page.get_by_text("Removed 6 judgments in spring.")).to_be_visible()
        assert {judgment.value for judgment in team.judgments().values} == {90}


def test_a_wrong_upload_is_redone(serve, new_page, write):
    page = new_page()
    page.goto(serve().link + "campaigns")

    def make(outputs, judges):
        page.wait_for_load_state()
        page.get_by_label("Name", exact=True).fill("spring")
        page.get_by_label("Source file").set_input_files(write("source.txt", *texts("quelle", 6)))
        page.get_by_label("System outputs").set_input_files(write("system.txt", *outputs))
        page.locator("[name=references]").set_input_files(write("wrong.txt", *texts("wrong", 6)))
        page.locator("[name=judges]").fill(judges)
        press(page, "Make the campaign")

    expect(page.locator("[name=reuse]")).not_to_be_checked()
    make(TWO["poor"], "-1")
    expect(page.get_by_role("alert")).to_contain_text("number of judges")
    make(TWO["poor"], "甲、乙")
    expect(page.locator("#judges tbody th")).to_have_text(["甲", "乙"])
    press(page, "Delete")
    press(page, "Delete", "dialog[open]")
    expect(page.get_by_text("spring was deleted")).to_be_visible()
    make(GOOD, "A; B")
    expect(page.locator("#judges tbody th")).to_have_text(["A", "B"])
    page.get_by_label("Reference files").set_input_files(write("right.txt", *GOOD))
    press(page, "Replace references")
    expect(page.get_by_text("The references were replaced")).to_be_visible()
    with Database("team.db") as team:
        assert [target.text for entry in team.entries() for target in entry.targets] == GOOD


def test_the_dashboard_follows_answers_and_corrections_after_a_link_is_copied(serve, new_page, write):
    server, page = serve(), new_page()
    with Database("team.db") as team:
        references = write("reference.txt", *GOOD)
        (judge,) = create(write, team, TWO, protocol="evaltrans", judges=1, reference_files=references).judges
        page.clock.install()
        page.goto(server.link + "campaigns/dashboard?name=spring")
        expect(page.locator("#metrics")).to_contain_text("Not known yet")
        copy = page.locator("[data-copies]")
        copy.click()
        work(team, lambda _, output: 9 if output in GOOD else 1)
        page.clock.fast_forward(3_600_000)
        expect(page.locator("#judges")).to_contain_text("12 of 12")
        expect(copy).to_be_focused()
        correlation = page.locator("#metrics tr", has_text="bleu").locator("td.number").first
        expect(correlation).to_have_text("1.000")  # BLEU is 100 for each good output, and 0 for the others.
        for task in tasks(team, judge):
            give(team, judge, task, score=10 - task.answer.fields["score"])
        campaigns.add_judge(team, name="spring", judge="late")
        page.clock.fast_forward(3_600_000)
        expect(correlation).to_have_text("-1.000")
        expect(page.locator("#judges tbody th")).to_have_text(["judge1", "late"])
