"""The owner and a judge in a browser, behind nginx with HTTPS, configured as the manual says."""

import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from judges import at_task, scores
from playwright.sync_api import expect
from serving import free_port, program

MANUAL = Path(__file__).parents[2] / "docs/web.md"


def configuration(folder, replacements):
    (server,) = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    for documented, tested in replacements.items():
        assert documented in server
        server = server.replace(documented, tested)
    # One process as the user who runs the test, which writes only to the test's folder.
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {folder / kind};\n" for kind in kinds)
    return f"daemon off; master_process off; pid {folder}/pid; events {{}}\nhttp {{\n{folders}{server}}}\n"


@pytest.fixture
def nginx(tmp_path):
    processes, folder = [], tmp_path / "nginx"

    def nginx(port, location, upstream):
        folder.mkdir()
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
        files = ["-keyout", folder / "judge.key", "-out", folder / "judge.pem"]
        subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
        replacements = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "judge.example.org": "localhost",
            "/etc/ssl": str(folder),
            "location / ": f"location {location} ",
            "http://127.0.0.1:8000": upstream,
        }
        (folder / "nginx.conf").write_text(configuration(folder, replacements))
        processes.append(subprocess.Popen([program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]))
        while processes[-1].poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.01)
        pytest.fail("nginx did not start")

    yield nginx
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("prefix", "passed_on"), [("", ""), ("/mt", ""), ("/mt", "/")], ids=["root", "prefix kept", "prefix cut"]
)
def test_a_campaign_is_made_judged_and_exported_through_https(
    serve, nginx, new_page, write, prefix, passed_on
):
    inner_port = free_port()
    public = f"https://localhost:{(port := free_port())}{prefix}"
    server = serve(None, "--public-url", public, port=inner_port)
    nginx(port, f"{prefix}/", f"http://127.0.0.1:{inner_port}{passed_on}")
    owner, judge = new_page(ignore_https_errors=True), new_page("phone", ignore_https_errors=True)
    responses = []
    for page in (owner, judge):
        page.on("response", lambda response: responses.append((response.url, response.status)))

    owner.goto(server.link.rstrip("/"))
    for name in ("Sources", "Evaluate a corpus", "Consistency", "Campaigns"):
        owner.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
        owner.wait_for_load_state()
    owner.fill("[name=name]", "spring")
    owner.set_input_files("[name=source]", write("de.txt", "Guten Morgen", "Danke schön"))
    owner.set_input_files("[name=outputs]", write("ours.txt", "Good morning", "Thank you"))
    owner.fill("[name=judges]", "1")
    owner.check("[name=protocol][value=da]")
    owner.press("[name=name]", "Enter")
    owner.wait_for_url("**/dashboard*")
    (link,) = set(re.findall(rf"{public}/judge/\w+/", owner.content()))

    judge.goto(link)
    judge.get_by_role("heading", name="Before you start").wait_for()
    judge.keyboard.press("Enter")
    judge.locator("#welcome").wait_for(state="hidden")
    given = {}
    for position, score in ((1, 30), (2, 85)):
        given[at_task(judge, position)[0]] = score
        judge.keyboard.type(f"{score}\n")
    expect(judge.locator("#saved")).to_have_text("✓ 2 saved")
    assert scores() == given

    owner.goto(server.link)
    owner.select_option("[aria-label='Format of the export']", "csv")
    with owner.expect_download() as download:
        owner.locator("form.export:has(select) button").click()
    assert "Thank you" in Path(download.value.path()).read_text()
    assert [(url, status) for url, status in responses if status >= 400 or not url.startswith(public)] == []
