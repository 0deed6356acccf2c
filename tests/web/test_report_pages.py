"""The pages that compare, meta, bench and markup write, in a browser."""

import warnings

import pytest
from playwright.sync_api import expect
from serving import fits

import textgauge
from textgauge.bench.tables import BenchColumn, BenchRow, BenchTable, BenchTables

# Only the ends of these names differ, and not all names share their start.
NAMES = [f"transformer_big-backtranslated_finetuned_averaged_checkpoint_{step}" for step in range(28)]
NAMES.append("production")


def compare_page(path, gains, **options):
    """Each system's segment scores are 1 to 30 plus its gain, which is thus the same on every segment."""
    rows = (
        f"chrf,{name},{segment},{segment + gain}" for name, gain in gains.items() for segment in range(1, 31)
    )
    table = path.with_suffix(".csv")
    table.write_text("\n".join(["metric,system,segment,score", *rows]))
    with warnings.catch_warnings(action="ignore", category=textgauge.InputWarning):
        comparison = textgauge.compare_systems(table, test="bootstrap", **options)
    textgauge.write_compare_page(comparison, file=path)
    return path.as_uri()


def test_a_matrix_of_29_long_names_keeps_them_whole_and_in_view(page, tmp_path):
    page.goto(compare_page(tmp_path / "page.html", dict(zip(NAMES, range(29), strict=True)), all_pairs=True))
    expect(page.locator("#scores + p")).to_contain_text("better than every system of all later clusters")
    page.get_by_text("All pairs by").click()
    assert fits(page)
    assert page.locator(".matrix thead .name").all_text_contents() == NAMES[-2::-1]
    is_cut = "name => name.scrollWidth > name.clientWidth + 1 || name.scrollHeight > name.clientHeight + 1"
    assert not page.locator(".name").evaluate_all(f"names => names.some({is_cut})")
    box = page.locator(".scroll:has(.matrix)")
    box.evaluate("box => { box.scrollIntoView(); box.scrollTo(box.scrollWidth, box.scrollHeight) }")
    assert box.evaluate("box => box.scrollLeft") > 0
    expect(page.locator(".matrix tbody th").last).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".matrix thead th").last).to_be_in_viewport(ratio=0.9)


def test_a_phone_says_in_words_which_differences_are_significant(new_page, tmp_path):
    page = new_page("phone")
    page.goto(compare_page(tmp_path / "page.html", {"base": 5, "ahead": 9, "same": 5, "behind": 1}))
    words = "cells => cells.map(cell => getComputedStyle(cell, '::after').content)"
    assert page.locator(".difference").evaluate_all(words) == ['"better"', "none", "none", '"worse"']


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["wmt_big_finetuned_beam4", "wmt_big_finetuned_beam12"], ["beam4", "beam12"]),
        (["wmt-big-finetuned-step-100-out", "wmt-big-finetuned-step-200-out"], ["step-100", "step-200"]),
        (["newstest2019.online-A.de-en", "newstest2019.online-B.de-en"], ["online-A", "online-B"]),
    ],
)
def test_long_names_lose_what_they_share_but_keep_a_word(new_page, tmp_path, names, shown):
    page = new_page()
    page.goto(compare_page(tmp_path / "page.html", dict(zip(names, (1, 0), strict=True))))
    expect(page.locator(".standings .name")).to_have_text(shown)


def test_the_meta_page_names_the_systems_that_it_plots_and_leaves_out(page, tmp_path):
    people = {"alpha": 1, "<b>$beta$": 4, "gamma": 2, "Human-A": 9, "delta": 3}
    for name in ("human", "chrf"):
        rows = (f"{system},{score}" for system, score in people.items())
        (tmp_path / f"{name}.csv").write_text("\n".join(["system,score", *rows]))
    with warnings.catch_warnings(action="ignore", category=textgauge.InputWarning):
        correlations = textgauge.correlate(
            tmp_path / "chrf.csv", human=tmp_path / "human.csv", preset="wmt20"
        )
    textgauge.write_meta_page(correlations, file=tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert fits(page)
    expect(page.get_by_text("left out by the preset: Human-A.")).to_be_visible()
    labels = [label for label in page.locator(".gallery text").all() if label.text_content() in people]
    labels.sort(key=lambda label: label.bounding_box()["y"])
    assert [label.text_content() for label in labels] == ["<b>$beta$", "delta", "gamma", "alpha"]
    # A cluster is what the compare page defines, which is something else.
    assert "cluster" not in page.locator("th").all_text_contents()


def test_the_bench_page_explains_its_short_names(page, tmp_path):
    columns = (
        BenchColumn("webnlg", "semantics", "Web", "data to text", ("webnlg",), False),
        BenchColumn("asset", "meaning", "Asv", "simplification", ("asset",), False),
    )
    table = BenchTable("correctness", "pearson", columns, (BenchRow("all", "BLEU", False, (0.6, 0.4), 0.5),))
    textgauge.write_bench_page(BenchTables((table,), False, ()), file=tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert fits(page)
    expect(page.locator(".legend > *")).to_contain_text(["Web", "WebNLG", "Asv", "ASSET"])


@pytest.mark.parametrize(
    ("scale", "meaning"), [("error", "An error rate: lower is better"), ("original", "higher is better")]
)
def test_the_markup_page_says_which_way_is_better(new_page, tmp_path, monkeypatch, scale, meaning):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(action="ignore", category=textgauge.InputWarning):
        textgauge.run_markup(engines="dummy", scale=scale)
    page = new_page("phone")
    page.goto((tmp_path / "out/index.html").as_uri())
    assert fits(page)
    expect(page.locator(".legend dd")).to_contain_text([meaning, meaning])
