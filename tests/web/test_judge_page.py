import re
import shutil

from judges import Connection, at_task, begin, client, events, make_campaign, scores, type_at
from playwright.sync_api import expect
from serving import HOSTILE, fits

import textgauge
from textgauge.judging.campaigns import create_campaign, revoke_judge


def finished(page):
    expect(page.get_by_role("heading", name="All done")).to_be_visible()


def test_direct_assessment_by_keys_and_slider_with_a_correction_and_another_browser(
    serve, write, page, new_page
):
    (seat,) = make_campaign(write, "da", lines=4).judges
    server = serve()
    begin(page, server, seat)
    (first,) = at_task(page, 1)
    assert HOSTILE in first
    assert fits(page)
    for part, lang, direction in ((".source", "zh", "ltr"), (".translation", "ar", "rtl")):
        expect(page.locator(f"{part} .sentence")).to_have_attribute("lang", lang)
        expect(page.locator(f"{part} .sentence")).to_have_css("direction", direction)
        assert page.locator(f"{part} .context p").count() >= 2
    height = page.locator(".source .sentence").bounding_box()["y"]
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_have_text("no score")
    expect(page.locator("#remark")).to_contain_text("Give a score first")
    page.keyboard.type("100\n")
    (second,) = at_task(page, 2)
    assert page.locator(".source .sentence").bounding_box()["y"] == height
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowLeft", "Enter"):  # 50, 55, 54
        page.keyboard.press(key)
    type_at(page, 3, "bb")
    at_task(page, 1)
    expect(page.locator("output")).to_have_text("100")
    page.get_by_role("button", name="Help").click()
    page.keyboard.type("9")
    page.keyboard.press("Escape")
    for key in ("7", "3", "Backspace", "5", "Enter"):
        page.keyboard.press(key)
    at_task(page, 3)
    expect(page.locator("#saved")).to_have_text("✓ 2 saved")
    assert page.evaluate("window.ran") is None

    page = new_page("phone")
    page.goto(seat.link(server.origin))
    type_at(page, 3, "f")
    (fourth,) = at_task(page, 4)
    page.get_by_role("slider").tap()  # in the middle, where the hidden thumb is
    page.get_by_role("button", name="Save, next").tap()
    third = type_at(page, 3, "0\n")  # The skipped one returns.
    finished(page)
    assert scores() == {first: 75, second: 54, third: 0, fourth: 50}
    page.reload()
    finished(page)
    page.keyboard.press("b")
    assert at_task(page, 4) == [fourth]


def test_evaltrans_takes_one_key_for_a_score_and_one_for_each_item(serve, write, page):
    (seat,) = make_campaign(write, "evaltrans", lines=4).judges
    server = serve()
    with client(server, seat) as judge, textgauge.Database("team.db") as database:
        (number,) = database.numbers(sources=[judge.get("tasks/3").json()["source"]])
        database.set_items(number, [(None, HOSTILE), (None, "中午")])
    begin(page, server, seat)
    first, second = type_at(page, 1, "7"), type_at(page, 2, "10")
    third = type_at(page, 3, "4c")
    expect(page.locator(".items")).to_contain_text(HOSTILE)
    assert fits(page)
    page.keyboard.press("w")
    type_at(page, 4, "b")
    type_at(page, 3, "1m\n")
    (fourth,) = at_task(page, 4)
    page.get_by_role("radio", name="0: nonsense").click()
    finished(page)
    assert scores() == {first: 7, second: 10, third: 1, fourth: 0}
    with textgauge.Database("team.db") as database:
        assert database.entry(number).targets[0].verdicts == ("miss", "mean")
    assert page.evaluate("window.ran") is None


def test_ranks_reach_the_systems_whose_outputs_were_shown(serve, write, page):
    (seat,) = make_campaign(write, "ranking", lines=2, systems=3).judges
    begin(page, serve(), seat)
    given = dict(zip(at_task(page, 1), (2, 1, 2), strict=True))
    assert fits(page)
    page.keyboard.type("293\n")  # There is no rank 9.
    expect(page.locator("#remark")).to_contain_text("Translation C has no rank yet")
    page.keyboard.press("ArrowUp")
    page.keyboard.type("12\n")
    given |= zip(at_task(page, 2), (3, 2, 1), strict=True)
    for name, rank in zip("ABC", (3, 2, 1), strict=True):
        page.get_by_role("group", name=f"Translation {name}").get_by_label(f"Rank {rank}").click()
    page.get_by_role("button", name="Save, next").click()
    finished(page)
    with textgauge.Database("team.db") as database:
        rankings = database.judgments().rankings
    stored = {}
    for ranking in rankings:
        for rank, (system,) in ranking.entries:
            with open(f"{system}.txt", encoding="utf-8") as file:
                stored[file.read().splitlines()[int(ranking.key.segment) - 1]] = rank
    assert stored == given


def test_a_long_translation_is_not_hidden_unannounced_and_an_empty_one_is_named(serve, write, new_page):
    files = {
        "source_file": write("in.txt", "a"),
        "outputs": [write("long.txt", "word " * 900), write("no.txt", "")],
    }
    (seat,) = create_campaign("team.db", name="edge", protocol="ranking", judges=1, double=0, **files).judges
    page = new_page()
    begin(page, serve(), seat)
    assert "(empty)" in at_task(page, 1)
    expect(page.locator(".source .sentence")).to_have_attribute("dir", "ltr")
    expect(page.get_by_text("More below")).to_be_visible()
    page.keyboard.press("End")
    expect(page.get_by_text("More below")).to_be_hidden()


def test_a_double_or_held_key_judges_one_task_and_only_active_time_counts(serve, write, new_page):
    (seat,) = make_campaign(write, "evaltrans").judges
    page, server = new_page(), serve()
    page.clock.install(time=0)
    begin(page, server, seat)
    (first,) = at_task(page, 1)
    page.clock.pause_at(3600)  # An hour's break counts as two minutes.
    page.keyboard.type("88")
    expect(page.locator("#place")).to_have_text("Task 2 of 3")
    page.keyboard.down("8")
    page.clock.run_for(1000)
    page.keyboard.down("8")  # as a held key repeats
    page.keyboard.up("8")
    page.keyboard.press("?")
    page.clock.run_for(50_000)
    page.keyboard.press("Escape")
    page.clock.run_for(4000)
    second = type_at(page, 2, "3")
    expect(page.locator("#saved")).to_have_text("✓ 2 saved")
    assert scores() == {first: 8, second: 3}
    with client(server, seat) as judge:
        seconds = [judge.get(f"tasks/{position}").json()["answer"]["seconds"] for position in (1, 2)]
    assert 120 <= seconds[0] < 240
    assert seconds[1] == 5


def test_the_outbox_survives_a_kill_and_a_reload_and_two_tabs_drain_it_once(serve, write, new_page):
    (seat,) = make_campaign(write, "evaltrans", lines=4).judges
    page, server = new_page(), serve()
    page.on("dialog", lambda dialog: dialog.accept())
    connection = Connection(page.context)
    begin(page, server, seat)
    other = page.context.new_page()
    other.goto(seat.link(server.origin))
    at_task(other, 1)

    connection.fault = "lost acknowledgement"
    first = type_at(page, 1, "2")
    expect(page.locator("#saved")).to_have_text("⚠ 1 not saved")
    assert scores() == {first: 2}
    connection.fault = "offline"
    page.reload()
    at_task(page, 2)
    page.wait_for_load_state("networkidle")
    server.kill()
    second, third = type_at(page, 2, "3"), type_at(page, 3, "4")
    type_at(page, 4, "b")
    type_at(page, 3, "5")
    fourth = type_at(page, 4, "6")
    expect(page.locator("#end")).to_contain_text("not saved yet")
    kept = page.evaluate("JSON.stringify(localStorage)")
    assert fourth[-3:] in kept
    assert seat.token not in kept

    serve(port=server.port)
    page.reload()
    expect(page.locator("#trouble")).to_contain_text(re.compile(r"[45] answers are not saved yet"))
    connection.fault = None
    finished(page)
    assert (scores(), events()) == ({first: 2, second: 3, third: 5, fourth: 6}, 5)
    assert page.evaluate("localStorage.length") == 0
    expect(other.locator("#saved")).to_have_text("✓ 4 saved")


def test_without_storage_answers_wait_in_the_tab_and_the_page_says_so(serve, write, new_page):
    (seat,) = make_campaign(write, "da", lines=2).judges
    page = new_page("phone")
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error('denied') }})")
    connection = Connection(page.context)
    begin(page, serve(), seat)
    connection.fault = "bad gateway"
    first, second = type_at(page, 1, "11\n"), type_at(page, 2, "22\n")
    expect(page.locator("#trouble")).to_contain_text("2 answers are not saved yet, and kept only in this tab")
    assert fits(page)
    connection.fault = None
    finished(page)
    assert scores() == {first: 11, second: 22}


def test_a_refused_answer_and_a_revoked_link_are_shown_and_kept(serve, write, new_page):
    seat, _ = make_campaign(write, "evaltrans", lines=3, judges=["judge1", "judge2"], double=1).judges
    page, server = new_page(), serve()
    with client(server, seat) as judge, textgauge.Database("team.db") as database:
        (number,) = database.numbers(sources=[judge.get("tasks/1").json()["source"]])
        database.set_items(number, [(None, "ferry")])
        begin(page, server, seat)
        at_task(page, 1)
        database.set_items(number, [(None, "noon")])
    first, second = type_at(page, 1, "c9"), type_at(page, 2, "8")
    expect(page.locator("#refused")).to_contain_text("Task 1 (score 9) was not saved")
    expect(page.locator("#progress")).to_have_js_property("value", 1)
    page.reload()
    expect(page.locator("#refused")).to_contain_text("Task 1 (score 9) was not saved")
    expect(page.locator(".items")).to_contain_text("noon")
    type_at(page, 1, "m6")
    expect(page.locator("#saved")).to_have_text("✓ 2 saved")
    expect(page.locator("#refused")).to_be_hidden()

    at_task(page, 3)
    revoke_judge("team.db", name=seat.campaign, judge="judge1")
    third = type_at(page, 3, "5")
    expect(page.locator("#trouble")).to_contain_text("no longer valid. 1 answer is not saved yet")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download unsaved answers").click()
    assert third in download.value.path().read_text(encoding="utf-8")
    assert scores() == {first: 6, second: 8}


def test_answers_that_a_restored_backup_lacks_are_asked_again_without_a_reload(serve, write, new_page):
    (seat,) = make_campaign(write, "evaltrans").judges
    shutil.copy("team.db", "backup.db")
    page = new_page()
    begin(page, serve(), seat)
    first, second = type_at(page, 1, "9"), type_at(page, 2, "8")
    expect(page.locator("#saved")).to_have_text("✓ 2 saved")
    with textgauge.Database("team.db") as database, textgauge.Database("backup.db") as backup:
        database.restore(backup)
    third = type_at(page, 3, "7")
    assert (type_at(page, 1, "6"), type_at(page, 2, "5")) == (first, second)
    finished(page)
    assert scores() == {first: 6, second: 5, third: 7}
