"""The corpus page gives no estimate for an output that is unlike everything judged."""

import pytest
from playwright.sync_api import expect
from serving import fits

from textgauge import Database


@pytest.fixture
def db(tmp_path):
    with Database(tmp_path / "team.db", create=True) as database:
        database.set_score("guten Morgen", "good morning", 10)
    return tmp_path / "team.db"


def test_nonsense_is_counted_and_gets_no_score(page, serve, db, write):
    page.goto(f"{serve().link}corpus")
    page.set_input_files("[name=source]", write("source.txt", "guten Morgen", "guten Morgen"))
    page.set_input_files("[name=target]", write("out.txt", "good morning all", "Banane Banane Banane"))
    page.check("[value=extrapolated]")
    page.get_by_role("button", name="Evaluate").click()
    expect(page.locator(".pairs .badge")).to_have_text(["extrapolated", "too far"])
    expect(page.locator(".pairs [data-label=score]")).to_have_text(["10.00", "n/a"])
    expect(page.locator("dt:text-is('eSSER') + dd")).to_have_text("n/a")
    expect(page.locator("dt:text-is('too far to estimate') + dd")).to_have_text("1")
    expect(page.get_by_role("region", name="Statistics")).not_to_contain_text("textgauge db")
    assert fits(page)
