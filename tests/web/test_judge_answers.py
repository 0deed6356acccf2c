"""The judge's page stores the number that was typed, and keeps every answer to a task that it showed."""

import hashlib
import json

import pytest
from judges import CAMPAIGN, Connection, at_task, begin, client, make_campaign, scores, type_at
from playwright.sync_api import expect
from serving import ARABIC, CHINESE, fits

from textgauge.judging.campaigns import add_judge, campaign, create_campaign, renew_link, revoke_judge


def finished(page):
    expect(page.get_by_role("heading", name="All done")).to_be_visible()


def stop_the_clock(page, server, member):
    """Time then passes only by `page.clock.run_for`, so each new task stays fresh until that."""
    page.clock.install(time=0)
    begin(page, server, member)
    at_task(page, 1)
    page.wait_for_load_state("networkidle")
    page.clock.pause_at(3600)


def type_slowly(page, position, *bursts):
    """Starts as soon as the task appears, and waits a minute between the bursts. Gives the translation."""
    page.locator("main[aria-busy=false] #place", has_text=f"Task {position} of").wait_for()
    translation = page.locator(".translation .sentence").text_content()
    for number, keys in enumerate(bursts):
        page.clock.run_for(60_000 if number else 0)
        expect(page.locator("#place")).to_contain_text(f"Task {position} of")
        page.keyboard.type(keys)
    return translation


def test_one_and_zero_are_ten_at_any_speed(serve, write, new_page):
    (member,) = make_campaign(write, "evaltrans", lines=6).judges
    page = new_page()
    stop_the_clock(page, serve(), member)
    typed = [(["1", "0"], 10), (["1", "0"], 10), (["10"], 10), (["1\n"], 1), (["1", "\n"], 1), (["", "0"], 0)]
    meant = {type_slowly(page, position, *keys): score for position, (keys, score) in enumerate(typed, 1)}
    finished(page)
    assert scores() == meant


def test_direct_assessment_saves_a_typed_number_whole_or_not_at_all(serve, write, new_page):
    (member,) = make_campaign(write, "da", lines=4).judges
    page = new_page("phone")
    stop_the_clock(page, serve(), member)
    first = type_slowly(page, 1, "7", "80")
    expect(page.locator("output")).to_have_text("780")
    page.keyboard.press("Enter")
    expect(page.locator("#remark")).to_contain_text("780 is no whole number from 0 to 100")
    assert fits(page)
    page.keyboard.type("7.5\n")
    expect(page.locator("#remark")).to_contain_text("7.5 is no whole number")
    page.keyboard.type("80\n")
    second, third = type_slowly(page, 2, "7", "5\n"), type_slowly(page, 3, "100\n\n")
    fourth = type_slowly(page, 4, "655")
    for key in ("Backspace", "Enter"):
        page.keyboard.press(key)
    finished(page)
    assert scores() == {first: 80, second: 75, third: 100, fourth: 65}


def test_answers_given_offline_are_kept_though_their_tasks_went_to_a_new_judge(serve, write, new_page):
    (member,) = make_campaign(write, "da", lines=6).judges
    page, server = new_page(), serve()
    connection = Connection(page.context)
    begin(page, server, member)
    connection.fault = "offline"
    meant = {type_at(page, position, f"{position}\n"): position for position in range(1, 7)}
    newcomer = add_judge("team.db", name=CAMPAIGN)
    assert newcomer.total == 3
    with client(server, newcomer) as judge:
        task = judge.get("tasks/1").json()
        judge.post(
            "answers", json={"task_id": task["task_id"], "revision": 1, "score": 99}
        ).raise_for_status()
    connection.fault = None
    finished(page)
    expect(page.locator("#refused")).to_be_hidden()
    assert (scores(), scores(newcomer.name)) == (meant, {task["outputs"][0]: 99})
    judges = campaign("team.db", name=CAMPAIGN).judges
    assert [(judge.done, judge.total) for judge in judges] == [(6, 6), (1, 1)]


def test_a_renewed_link_sends_what_the_old_one_could_not(serve, write, new_page):
    (member,) = make_campaign(write, "da").judges
    page, server = new_page(), serve()
    page.on("dialog", lambda dialog: dialog.accept())
    begin(page, server, member)
    at_task(page, 1)
    page.wait_for_load_state("networkidle")
    renewed = renew_link("team.db", name=CAMPAIGN, judge=member.name)
    first = type_at(page, 1, "11\n")
    expect(page.locator("#trouble")).to_contain_text("no longer valid")
    page.goto(renewed.link(server.origin))
    expect(page.locator("#saved")).to_have_text("✓ 1 saved")
    assert scores() == {first: 11}


def test_an_answer_that_an_earlier_release_left_in_the_browser_is_sent(serve, write, new_page):
    (member,) = make_campaign(write, "da", lines=1).judges
    page, server = new_page(), serve()
    page.goto(member.link(server.origin))
    (output,) = at_task(page, 1)
    entry = {"answer": {"ticket": "1", "revision": 5, "score": 42}, "position": 1}
    key = f"textgauge:{hashlib.sha256(member.token.encode()).hexdigest()[:20]}:5:1"
    page.evaluate("([key, entry]) => localStorage.setItem(key, entry)", [key, json.dumps(entry)])
    page.reload()
    expect(page.locator("#saved")).to_have_text("✓ 1 saved")
    assert (scores(), page.evaluate("localStorage.length")) == ({output: 42}, 0)


@pytest.mark.parametrize("lines", [1, 2], ids=["without tasks", "finished"])
def test_a_waiting_page_shows_new_tasks(serve, write, new_page, lines):
    make_campaign(write, "da", lines=lines)
    page, member = new_page(), add_judge("team.db", name=CAMPAIGN)
    if member.total:
        begin(page, serve(), member)
        type_at(page, 1, "50\n")
        finished(page)
    else:
        page.goto(member.link(serve().origin))
        expect(page.locator("#end")).to_contain_text("nothing for you to judge")
    revoke_judge("team.db", name=CAMPAIGN, judge="judge1")
    at_task(page, lines)
    expect(page.locator(".translation .sentence")).to_have_attribute("lang", "ar")
    expect(page.locator("#welcome")).to_contain_text("from 0 to 100")


def test_a_refused_answer_is_not_called_done(serve, write, new_page, run):
    (member,) = make_campaign(write, "da", lines=1).judges
    page = new_page()
    begin(page, serve(), member)
    at_task(page, 1)
    run("db", "delete", "team.db", "--select", "0", "--yes")
    page.keyboard.type("5\n")
    expect(page.locator("#end")).to_contain_text("not every answer was saved")


def test_without_a_language_a_texts_letters_give_its_direction(serve, write, new_page):
    directions = {
        f"BBC {ARABIC}": "rtl",
        "iPhone 15 הוא הטלפון החדש": "rtl",
        "https://example.org/a/long/latin/address انظر": "rtl",
        "سلام is the word for peace": "ltr",
        f"1 {CHINESE}": "ltr",
    }
    files = {"source_file": write("in.txt", f"CNN {ARABIC}"), "name": "plain", "protocol": "ranking"}
    outputs = [write(f"{number}.txt", text) for number, text in enumerate(directions)]
    (member,) = create_campaign("team.db", outputs=outputs, judges=1, double=0, **files).judges
    page = new_page()
    begin(page, serve(), member)
    at_task(page, 1)
    shown = page.locator(".sentence").evaluate_all(
        "all => all.map(each => [each.textContent, getComputedStyle(each).direction])"
    )
    assert dict(shown) == directions | {f"CNN {ARABIC}": "rtl"}
