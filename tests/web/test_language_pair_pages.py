"""Language pairs on the corpus and database pages, and what the conflict page says."""

from playwright.sync_api import expect
from serving import fits

from textgauge import Database, export_judgments, import_judgments

SOURCE = "A gift for you, with a tail that is so long that the place of a conflict would cut it off"
MQM = "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n"


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def press(page, name):
    page.wait_for_load_state()
    page.get_by_role("button", name=name).first.click()


def scores(path, pair):
    with Database(path) as database:
        return {target.text: target.score for target in database.entry(0, language_pair=pair).targets}


def test_a_manual_corpus_is_judged_and_exported_in_its_own_pair(new_page, serve, tmp_path):
    path, page = tmp_path / "team.db", new_page()
    with Database(path, create=True) as database:
        database.set_score("gift", "Geschenk", 6, language_pair="en-de")
    server = serve()
    page.goto(f"{server.link}corpus")
    page.set_input_files("[name=source]", file("source.txt", "gift\n"))
    page.set_input_files("[name=target]", file("french.txt", "cadeau\n"))
    page.fill("[name=language]", "en-fr")
    press(page, "Evaluate")
    page.get_by_role("link", name="Judge the unjudged pairs").click()
    page.wait_for_url("**/targets/*")
    page.wait_for_load_state()
    page.keyboard.press("9")
    press(page, "Ok, next")
    expect(page.locator("main")).to_contain_text("Every pair is judged")
    expect(page.locator(".judgments")).to_contain_text("en-fr")
    assert (scores(path, "en-de"), scores(path, "en-fr")) == ({"Geschenk": 6}, {"cadeau": 9})

    page.goto(server.link)
    page.select_option("select[name=format]", "aachen")
    press(page, "Export")
    expect(page.get_by_role("alert")).to_contain_text("would mix en-de, en-fr. Choose one,")
    page.select_option("select[name=language]", "en-fr")
    with page.expect_download() as download:
        press(page, "Export")
    assert download.value.path().read_text() == "SOURCE gift\nTARGET 9 cadeau\n"


def test_conflicts_show_their_sentences_marks_origin_and_outcome(page, serve, tmp_path):
    def errors(marked, severity):
        return f"{MQM}S\td\t1\t1\tr1\t{SOURCE}\t{marked}\tAccuracy/Mistranslation\t{severity}\n"

    path, other = tmp_path / "team.db", tmp_path / "other.db"
    (tmp_path / "old.tsv").write_text(errors("Ein <v>Gift</v> für dich", "Major"))
    import_judgments(path, files=tmp_path / "old.tsv")
    with Database(path) as database:
        database.set_score(SOURCE, "Ein Geschenk", 8, judge="first")
        database.set_score(SOURCE, "Eine Gabe", 7, judge="first")
    export_judgments(path, file=other)
    with Database(other) as database:
        database.set_score(SOURCE, "Eine Gabe", None, judge="first")
    page.goto(serve().link)
    uploads = [
        {"name": "other.db", "mimeType": "application/octet-stream", "buffer": other.read_bytes()},
        file("new.tsv", errors("Ein Gift <v>für</v> dich", "Major")),
        file("a.txt", f"SOURCE {SOURCE}\nTARGET 2 Ein Geschenk\nTARGET 1 Was\n"),
        file("b.txt", f"SOURCE {SOURCE}\nTARGET 3 Was\n"),
    ]
    page.set_input_files("[name=files]", uploads)
    press(page, "Import")
    main = page.locator("main")

    expect(page.locator("#new")).to_have_text("withdrawn")
    expect(main).to_contain_text(SOURCE)
    press(page, "Take new")

    expect(page.locator("#old .marked mark")).to_have_text("Gift")
    expect(page.locator("#new .marked mark")).to_have_text("für")
    expect(main).to_contain_text(SOURCE)
    expect(main).to_contain_text("Old: in the database")
    assert fits(page)
    press(page, "Keep old")

    expect(page.locator("#outcome")).to_contain_text("scores 5, the mean of this and 1 other judgment")
    press(page, "Take new")

    expect(main).to_contain_text("Old: in a.txt")
    expect(main).to_contain_text("New: in b.txt")
    press(page, "Take new")
    expect(main).to_contain_text("Imported")
    major = 10 * (1 - 5 / 25)
    expected = {"Ein Gift für dich": major, "Ein Geschenk": (8 + 2) / 2, "Eine Gabe": None, "Was": 3}
    assert scores(path, None) == expected
