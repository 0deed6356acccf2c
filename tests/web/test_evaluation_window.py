"""The evaluation window saves what a judge changed, under that judge's name and in one language pair."""

import re

import pytest
from playwright.sync_api import expect
from serving import ARABIC, fits

from textgauge.core.annotations import Span
from textgauge.core.entries import Verdict
from textgauge.core.judgments import JudgedText, Judgment, Judgments, Scale
from textgauge.core.key import Key
from textgauge.store.database import Database

SOURCE, TARGET = "um zwölf am Hafen", "at noon at the port"


@pytest.fixture
def database(tmp_path):
    with Database(tmp_path / "team.db", create=True) as database:
        database.add_pairs([(SOURCE, TARGET)])
        database.set_items(0, [(None, "when"), (None, "where")])
        yield database


def give(database, judge, score, *verdicts):
    database.set_score(SOURCE, TARGET, score, judge=judge)
    database.set_verdicts(SOURCE, TARGET, dict(enumerate(map(Verdict, verdicts))), judge=judge)


def current(database, judge):
    """The judge's score and verdicts, in the order in which they were given."""
    events = database.history()
    return [event.value for event in events if (event.judge or "") == judge and event.superseded is None]


def judge_as(page, name):
    page.get_by_label("Judging as").fill(name)
    page.keyboard.press("Enter")


def checked(page):
    return page.locator("#evaluation :checked").evaluate_all("all => all.map(each => each.value)")


def leave(page, act, *arguments):
    with page.expect_navigation():
        act(*arguments)


def save(page, keys=""):
    page.keyboard.type(keys)
    leave(page, page.keyboard.press, "Enter")


def test_saving_changes_only_what_the_judge_changed(database, serve, new_page):
    give(database, "first", 6, "ok", "ok")
    give(database, "later", 2, "miss", "miss")
    page, window = new_page(), f"{serve().link}sources/0/targets/0"
    before = list(database.history())
    page.goto(window)
    judge_as(page, "first")
    assert checked(page) == ["6", "ok", "ok"]
    save(page)
    expect(page.locator(".notice")).to_contain_text("Nothing was changed")
    assert list(database.history()) == before

    page.goto(window)
    save(page, "8")
    assert database.entry(0).targets[0][2:] == (5, ("miss", "miss"))

    page.goto(window)
    give(database, "first", 4, "oth")  # in another window, after this one was loaded
    save(page, "cs")  # C repeats what this window shows, on the way to the second item.
    assert database.entry(0).targets[0][2:] == (3, ("oth", "syn"))


def test_a_form_that_repeats_the_judges_verdicts_overrules_nobody(database, serve):
    give(database, "first", 6, "ok", "ok")
    give(database, "later", 2, "miss", "miss")
    owner = serve().owner
    version = re.search(r'data-version="(\w+)"', owner.get("sources/0/targets/0").text)[1]
    form = {"version": version, "judge": "first", "score": 8, "verdict": ["ok", "syn"]}
    owner.post("sources/0/targets/0", data=form).raise_for_status()
    assert database.entry(0).targets[0][2:] == (5, ("miss", "syn"))


def test_db_judge_changes_only_what_it_is_given(database, run):
    give(database, "first", 6, "ok", "ok")
    give(database, "later", 2, "miss", "miss")
    pair = ("db", "judge", database.path, "--source", "0", "--target", "0", "--judge", "first")
    run(*pair, "--score", "8")
    run(*pair, "--verdict", "1=syn")
    assert database.entry(0).targets[0][2:] == (5, ("miss", "syn"))


def test_unsaved_edits_stay_with_their_judge_and_their_item(database, serve, new_page):
    give(database, None, 3, "miss", "mean")
    page, window = new_page(), f"{serve().link}sources/0/targets/0"
    page.goto(window)
    judge_as(page, "first")
    page.keyboard.type("7c")
    leave(page, page.get_by_role("link", name="Edit the items").click)
    leave(page, page.get_by_role("button", name="Move item 0 down").click)
    other_tab = page.context.new_page()
    other_tab.goto(window)
    judge_as(other_tab, "third")
    page.goto(window)
    expect(page.get_by_label("Judging as")).to_have_value("first")
    assert checked(page) == ["7", "", "ok"]

    judge_as(page, "second")
    assert checked(page) == ["", "", ""]
    expect(page.locator("#effect")).to_contain_text("unsaved edits of “first”")
    save(page, "o")
    page.goto(window)
    judge_as(page, "first")
    save(page)
    assert [current(database, name) for name in ("", "first", "second")] == [
        [3, "miss", "mean"],
        [7, "ok"],
        ["oth"],
    ]
    assert database.entry(0).targets[0].verdicts == ("oth", "ok")


def test_one_and_zero_are_ten_unless_something_comes_between(database, serve, new_page):
    page, window = new_page(), f"{serve().link}sources/0/targets/0"
    page.clock.install()
    page.goto(window)
    for keys, score in (("10", "10"), ("100", "0"), ("1c0", "0"), ("70", "0"), ("1", "1")):
        page.keyboard.type(keys)
        assert checked(page)[0] == score
    page.clock.run_for(60_000)
    page.keyboard.down("0")
    page.keyboard.down("0")  # as a held key repeats
    page.keyboard.up("0")
    save(page)
    assert database.entry(0).targets[0].score == 10
    page.goto(window)
    page.keyboard.press("1")
    with page.expect_navigation():
        page.get_by_role("radio", name="0: nonsense").click(button="right")
    assert database.entry(0).targets[0].score == 0


def test_ok_next_keeps_to_the_search_in_a_list_of_targets(database, serve, new_page):
    database.add_pairs((SOURCE, text) for text in ("the ferry", "at twelve", "a ferry", "some boat"))
    page = new_page()
    page.goto(f"{serve().link}sources/0?search=ferry")
    leave(page, page.get_by_label("Evaluate target 3").click)
    save(page, "3")
    expect(page.locator(".judged")).to_have_text("the ferry")
    save(page, "4")
    expect(page.get_by_role("searchbox")).to_have_value("ferry")
    assert [target.score for target in database.entry(0).targets] == [None, 4, None, 3, None]


def upload_corpus(server, sources, outputs, **fields):
    files = {"source": ("in.txt", "\n".join(sources)), "target": ("out.txt", "\n".join(outputs))}
    location = server.owner.post("corpus", data={"mode": "manual", **fields}, files=files).json()["location"]
    return server.origin + location.partition("?")[0]


@pytest.mark.parametrize(
    ("query", "start", "visited"),
    [
        ("", 3, ["red boat", "blue boat", "red ferry", "blue ferry"]),
        ("?status=unjudged&search=red", 3, ["red boat", "red ferry"]),
        ("?status=judged", 5, ["old ship", "new ship"]),
    ],
)
def test_ok_next_in_a_corpus_keeps_the_filter_and_returns_to_earlier_pairs(
    database, serve, new_page, query, start, visited
):
    sources = ["rote Fähre", "blaue Fähre", "rotes Boot", "blaues Boot", "altes Schiff", "neues Schiff"]
    outputs = ["red ferry", "blue ferry", "red boat", "blue boat", "old ship", "new ship"]
    for source, output in zip(sources[4:], outputs[4:], strict=True):
        database.set_score(source, output, 9)
    page, corpus = new_page(), upload_corpus(serve(), sources, outputs)
    page.goto(corpus + query)
    leave(page, page.get_by_role("link", name=f"segment {start}").click)
    for output in visited:
        expect(page.locator(".judged")).to_have_text(output)
        save(page, "5")
    assert re.sub(r".notice=\w+", "", page.url) == corpus + query


def test_a_judgment_keeps_its_language_pair(database, serve, new_page, run):
    texts = ("--source-text", "Gift", "--target-text", "Gift")
    for pair, score in (("en-de", "0"), ("en-hi", "10")):
        run("db", "judge", database.path, *texts, "--score", score, "-l", pair)
    page, server = new_page("phone"), serve()
    page.goto(f"{server.link}sources/1/targets/0")
    expect(page.locator("#score")).to_be_hidden()
    assert fits(page)
    leave(page, page.get_by_role("link", name="en-hi").click)
    assert checked(page) == ["10"]
    expect(page.locator("#stored")).to_contain_text("1 judgment, score 10")
    save(page, "8")
    page.goto(upload_corpus(server, ["Gift"], ["Gift"], language="en-fr") + "/next")
    assert checked(page) == [""]
    save(page, "2")
    scores = [database.entry(1, language_pair=pair).targets[0].score for pair in ("en-de", "en-hi", "en-fr")]
    assert scores == [0, 8, 2]


def test_error_marks_are_shown_and_text_runs_in_its_own_direction(database, serve, page):
    source, item = f"CNN {ARABIC}", f"UN {ARABIC}"
    outputs = {Key(None, None, "zebra", "1"): f"BBC {ARABIC}", Key(None, None, "quokka", "1"): "the fairy"}
    spans = [(Span(0, 3, "Accuracy/Addition", "major"),), (Span(4, 9, "Fluency/Spelling", "minor"),)]
    database.record(
        Judgments(
            values=[
                Judgment(key, 60, "da", "rater", spans=marks)
                for key, marks in zip(outputs, spans, strict=True)
            ],
            scales={"da": Scale("da", 0, 100)},
            main_dimensions=("da",),
            texts={key: JudgedText(source, output) for key, output in outputs.items()},
        )
    )
    database.set_items(1, [(None, item)])
    page.goto(f"{serve().link}sources/1/targets/0")
    expect(page.locator(".judged .text mark")).to_have_text("BBC")
    for word in ("zebra", "rater", "major", "Accuracy/Addition"):
        expect(page.locator(".judged")).to_contain_text(word)
    expect(page.locator(".neighbours .text mark.minor")).to_have_text("fairy")
    assert fits(page)
    page.locator(".neighbours tr", has_text="this one").click()
    for text in ("dd.text", ".judged .text", ".verdict .text", "#diff"):
        expect(page.locator(text)).to_have_css("direction", "rtl")
    leave(page, page.get_by_role("link", name="Edit the items").click)
    page.get_by_label("New item").fill(item)
    for text in ("p.text", "#item-0", "#new"):
        expect(page.locator(text)).to_have_css("direction", "rtl")
