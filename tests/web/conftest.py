import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import Server

WIDTHS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 740}}
PATIENCE = 20_000  # in milliseconds

expect.set_options(timeout=PATIENCE)  # Assertions do not follow a context's timeout.


@pytest.fixture
def serve(tmp_path):
    """Starts `textgauge serve` on a database, by default team.db in the test's folder."""
    servers = []

    def serve(database=None, *options, port=0, **starting):
        arguments = ("serve", database or tmp_path / "team.db", "--port", port, *options)
        servers.append(Server(*arguments, log=tmp_path / "server.log", **starting))
        return servers[-1]

    yield serve
    for server in servers:
        server.kill()
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def browser():
    """The Chromium on the PATH, or else Playwright's own."""
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def new_page(browser):
    """Opens a browser of its own. The test fails if a script fails, or if a user's text runs as one."""
    contexts, faults = [], []

    def new_page(width="desktop", **options):
        contexts.append(browser.new_context(viewport=WIDTHS[width], has_touch=width == "phone", **options))
        contexts[-1].set_default_timeout(PATIENCE)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(params=WIDTHS)
def page(request, new_page):
    """At each width in turn."""
    return new_page(request.param)
