"""A protocol is two files and a registration. The one in new_protocol/ shows that nothing else is needed."""

import csv
import runpy
from pathlib import Path

import pytest
from campaign_team import create, give, tasks, texts
from judges import at_task, begin
from playwright.sync_api import expect
from serving import fits

import textgauge
from textgauge.judging import campaigns

FILES = Path(__file__).parent / "new_protocol"
STATIC = Path(textgauge.__file__).parent / "web" / "static"
MAIN_WITH_THE_PROTOCOL = f"""
import runpy
from textgauge.cli import main
from textgauge.judging.campaigns import PROTOCOLS

PROTOCOLS["criteria"] = runpy.run_path({str(FILES / "criteria.py")!r})["PROTOCOL"]
main()
"""


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(
        campaigns.PROTOCOLS, "criteria", runpy.run_path(str(FILES / "criteria.py"))["PROTOCOL"]
    )


def test_a_new_protocol_goes_from_the_form_through_a_judges_page_to_status_and_export(serve, write, new_page):
    server, owner = serve(program=("-c", MAIN_WITH_THE_PROTOCOL)), new_page()
    owner.goto(f"{server.link}campaigns")
    owner.get_by_label("Name", exact=True).fill("spring")
    owner.get_by_label("Source file").set_input_files(write("source.txt", "guten Morgen"))
    owner.get_by_label("System outputs").set_input_files(
        [write("new.txt", "good morning"), write("old.txt", "good tomorrow")]
    )
    owner.get_by_label("Adequacy and fluency").check()
    owner.locator("[name=judges]").fill("1")
    owner.get_by_role("button", name="Make the campaign").click()
    expect(owner.locator("h1 .badge")).to_have_text("Adequacy and fluency")

    page = new_page("phone")
    page.route(
        "**/static/judge/protocols/criteria.js", lambda route: route.fulfill(path=FILES / "criteria.js")
    )
    begin(page, server, campaigns.campaign("team.db", name="spring").judges[0])
    expect(page.locator("#welcome")).to_contain_text("Rate adequacy and fluency")
    ratings = {"good morning": ("5", "4"), "good tomorrow": ("2", "3")}
    for position in (1, 2):
        (output,) = at_task(page, position)
        page.get_by_role("button", name="Save, next").click()
        expect(page.locator("#remark")).to_contain_text("Give both scores.")
        for criterion, score in zip(("adequacy", "fluency"), ratings[output], strict=True):
            page.locator(f"[name={criterion}]").select_option(score)
        page.locator("[name=comment]").fill(f"<b>{output}")
        assert fits(page)
        page.get_by_role("button", name="Save, next").click()
    expect(page.locator("#saved")).to_have_text("✓ 2 saved")

    page.reload()  # so that the answer comes from the database
    expect(page.locator("#place")).to_have_text("Finished")
    page.get_by_role("button", name="Back").click()
    expect(page.locator("#remark")).to_contain_text("adequacy {} and fluency {}".format(*ratings[output]))
    expect(page.locator("[name=comment]")).to_have_value(f"<b>{output}")

    status = campaigns.campaign_status("team.db", name="spring")
    assert [(row.system, row.score) for row in status.systems] == [("new", 5), ("old", 2)]
    owner.reload()
    expect(owner.locator("#ranking tbody tr").first).to_contain_text("5.000")
    with owner.expect_download() as download:
        owner.get_by_role("button", name="Export CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        rows = [(row["system"], row["dimension"], row["score"], row["scale"]) for row in csv.DictReader(file)]
    assert rows == [
        ("new", "adequacy", "5", "adequacy 1..5"),
        ("new", "fluency", "4", "fluency 1..5"),
        ("old", "adequacy", "2", "adequacy 1..5"),
        ("old", "fluency", "3", "fluency 1..5"),
    ]


def test_the_store_reuses_reopens_and_guards_a_new_protocols_dimensions(write):
    with textgauge.Database("team.db", create=True) as team:
        systems = {"a": texts("x", 30)}
        (judge,) = create(write, team, systems, name="first", protocol="criteria", judges=1).judges
        for task in tasks(team, judge):
            give(team, judge, task, adequacy=4, fluency=2)
        assert create(write, team, systems, protocol="criteria", reuse=True).reused == 30 - 20  # the overlap
        table = write("other.csv", "system,segment,dimension,score,scale", "b,1,fluency,50,0..100")
        with pytest.raises(textgauge.InputError, match="while campaign 'first' is judged on it"):
            textgauge.import_judgments(team, files=table, on_conflict="new")
        campaigns.remove_judgments(team, name="first")
        assert campaigns.campaign(team, name="spring").tasks == 30


def test_a_correction_withdraws_the_scores_that_it_no_longer_has(write):
    with textgauge.Database("team.db", create=True) as team:
        (judge,) = create(write, team, {"a": ["x"]}, protocol="criteria", judges=1).judges
        give(team, judge, *tasks(team, judge), adequacy=4, fluency=1)
        give(team, judge, *tasks(team, judge), adequacy=5)
        assert [(judgment.dimension, judgment.value) for judgment in team.judgments().values] == [
            ("adequacy", 5)
        ]


def test_each_built_in_protocol_has_its_script():
    scripts = {path.stem for path in (STATIC / "judge" / "protocols").glob("*.js")}
    assert scripts == {protocol.name for protocol in campaigns.PROTOCOLS.values()} - {"criteria"}
