import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from serving import Server, free_port

import textgauge
from textgauge.web.owner import owner_app
from textgauge.web.state import AppState


def get(url, method="GET", **headers):
    return httpx.request(method, url, headers=headers, trust_env=False, timeout=60)


@pytest.fixture
def routes(tmp_path):
    """Each of the owner's methods and paths."""
    site = AppState(tmp_path / "routes.db", upload_limit=1, public_url=None)
    paths = owner_app(site).openapi()["paths"]
    site.close()
    endpoints = [
        (method, re.sub("{.*?}", "0", path)) for path, methods in paths.items() for method in methods
    ]
    assert len(endpoints) > 20
    return [*endpoints, ("get", "/static/base.css"), ("get", "/docs"), ("get", "/openapi.json")]


def test_without_a_valid_link_every_route_is_refused(serve, routes):
    server = serve()
    key = server.link.split("/")[-2]
    with httpx.Client(base_url=server.origin, trust_env=False, timeout=60) as stranger:
        for method, path in routes:
            assert stranger.request(method, path).status_code == 401
            for prefix in (f"/owner/{key[:-1]}", f"/owner/{key}x", f"/judge/{key}", "/owner/ü", "/judge/ü"):
                assert stranger.request(method, prefix + path).status_code == 403


def test_a_judges_link_reaches_none_of_the_owners_routes(serve, routes, write):
    files = {"source_file": write("de.txt", "hallo"), "outputs": [write("en.txt", "hello")]}
    made = textgauge.create_campaign("team.db", name="pilot", protocol="da", judges=1, **files)
    link = f"{serve().origin}/judge/{made.judges[0].token}"
    with httpx.Client(base_url=link, trust_env=False, timeout=60) as judge:
        assert judge.get("/").status_code == 200
        for method, path in routes:
            if path not in ("/", "/static/base.css"):
                assert judge.request(method, path).status_code in (403, 404), path


def test_the_database_is_created_and_the_link_printed_into_a_pipe(serve, tmp_path):
    server = serve(tmp_path / "new" / "team.db")
    assert server.link.startswith("http://127.0.0.1:")
    assert get(server.link).status_code == 200
    assert httpx.get(server.link[:-1], follow_redirects=True, trust_env=False, timeout=60).status_code == 200
    with textgauge.Database(tmp_path / "new" / "team.db") as database:
        assert database.counts().sources == 0


def test_other_hosts_and_origins_are_refused(serve):
    server = serve()
    for host in ("elsewhere.test", f"localhost.elsewhere.test:{server.port}", "[", ""):
        assert get(server.link, Host=host).status_code == 403
    assert get(server.link, Host=f"localhost:{server.port}").status_code == 200
    for origin in ("http://elsewhere.test", "null", "http://127.0.0.1:1"):
        assert get(server.link + "campaigns", "POST", Origin=origin).status_code == 403
    assert get(server.link, Origin=server.origin).status_code == 200


def test_behind_a_proxy_the_public_name_is_printed_and_admitted(serve):
    port = free_port()
    server = serve(None, "--public-url", "HTTPS://Judge.test:443/", port=port)
    assert server.origin == "https://judge.test"
    local = server.link.replace(server.origin, f"http://127.0.0.1:{port}")
    assert get(local, Host="judge.test", Origin="https://judge.test").status_code == 200
    assert get(local, Origin="https://judge.test").status_code == 200
    assert get(local, Host="other.test").status_code == 403


@pytest.mark.parametrize(("given", "prefix"), [("/judge", "/judge"), ("/MT/ü b/", "/MT/%C3%BC%20b")])
def test_a_prefix_is_in_every_address_whether_or_not_the_proxy_passes_it_on(serve, given, prefix):
    port = free_port()
    server = serve(None, "--public-url", f"https://judge.test{given}", port=port)
    key = server.link.split("/")[-2]
    assert server.link == f"https://judge.test{prefix}/owner/{key}/"
    for passed in (prefix, "", "/"):
        local = f"http://127.0.0.1:{port}{passed}/owner/{key}"
        assert get(local).headers["location"] == f"{prefix}/owner/{key}/"
        html = get(f"{local}/", Origin="https://judge.test").text
        addresses = re.findall(r'(?:href|src|action)="(/[^"]*)', html)
        assert len(addresses) > 5
        assert all(address.startswith(f"{prefix}/owner/{key}/") for address in addresses)
        assert get(f"http://127.0.0.1:{port}{passed}/judge/{key}/").status_code == 403
    assert get(f"http://127.0.0.1:{port}/other/owner/{key}/").status_code == 401


def test_serving_closes_a_database_whose_links_all_users_could_read(serve, write, tmp_path):
    files = {"source_file": write("de.txt", "hallo"), "outputs": [write("en.txt", "hello")]}
    made = textgauge.create_campaign("team.db", name="pilot", protocol="da", judges=1, **files)
    (tmp_path / "team.db").chmod(0o644)
    server = serve("team.db")
    assert server.log.read_text().startswith("warning: team.db holds judges' links")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("team.db*")] == [0o600] * 3
    assert get(made.judges[0].link(server.origin)).status_code == 200


def test_a_backup_keeps_the_links_privately_and_no_download_has_them(serve, write, tmp_path):
    files = {"source_file": write("de.txt", "hallo"), "outputs": [write("en.txt", "hello")]}
    made = textgauge.create_campaign("team.db", name="pilot", protocol="da", judges=1, **files)
    server, token = serve(), made.judges[0].token.encode()
    copy = server.owner.post("exports", data={"format": "database"}).json()["file"]
    server.owner.post("clear", data={"confirmed": "true"}).raise_for_status()
    (backup,) = (tmp_path / "team.db.backups").iterdir()
    assert (backup.parent.stat().st_mode & 0o777, backup.stat().st_mode & 0o777) == (0o700, 0o600)
    assert token in backup.read_bytes()
    for address in (server.origin + copy, f"backups/{backup.name}"):
        content = server.owner.get(address).content
        assert b"judge1" in content
        assert token not in content


def test_an_upload_over_the_limit_is_refused_whether_or_not_it_states_its_size(serve):
    server = serve(None, "--upload-limit", 1)
    stated = server.owner.build_request("POST", "campaigns", files={"source": ("a.txt", b"a\n" * 500_001)})
    chunked = server.owner.build_request(
        "POST",
        "campaigns",
        content=iter([stated.read()]),
        headers={"Content-Type": stated.headers["Content-Type"]},
    )
    for request in (stated, chunked):
        answer = server.owner.send(request)
        assert answer.status_code == 413
        assert "limit of 1 MB" in answer.json()["error"]


def test_a_form_has_limits_on_its_fields(serve):
    owner = serve().owner

    def error(fields):
        return owner.post("sources", data=fields).json()["error"]

    for fits, over in [
        ({"target": "a" * (2**20 - 10)}, {"target": "a" * (2**20 + 1)}),
        ({"target": ["a"] * 1000}, {"target": ["a"] * 1001}),
    ]:
        assert error(fits).startswith("the source is empty.")
        assert error(over).endswith("Send less at once, or use the command line.")


def test_the_log_has_no_secret_and_ctrl_c_is_quiet(serve, tmp_path):
    server = serve()
    for path in ("", "nothing", "sources/x"):
        server.owner.get(path)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait() == -signal.SIGINT
    assert server.link.split("/")[-2] not in server.log.read_text() + server.process.stdout.read()
    assert not (tmp_path / "team.db-wal").exists()


def test_what_prevents_a_start_is_said_in_one_line(run, write, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("serve", "a.db", "--port", taken.getsockname()[1], status=2).stderr
    for address in ("a.test", "https://a.test/b?c", "https://a.test//b", "https://a.test/b/../c"):
        assert "https://HOST/PATH" in run("serve", "a.db", "--public-url", address, status=2).stderr
    assert not (tmp_path / "a.db").exists()
    assert "not a textgauge database" in run("serve", write("b.txt", "text"), "--port", 0, status=2).stderr
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install '.[web]'" in run("serve", "a.db", status=2).stderr


@pytest.mark.parametrize("command", [("serve", "team.db"), ("demo", "--serve")])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_kill_and_a_closed_terminal_leave_no_log_and_no_folder(command, stop, tmp_path, monkeypatch):
    (passing := tmp_path / "passing").mkdir()
    monkeypatch.setenv("TMPDIR", str(passing))
    monkeypatch.chdir(tmp_path)
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    server = Server(*command, "--port", 0, log=tmp_path / "server.log")
    signal.signal(signal.SIGHUP, inherited)
    try:
        server.owner.post("sources", data={"source": "a", "target": "b"}).raise_for_status()
        assert any(passing.iterdir())
        server.process.send_signal(stop)
        assert server.process.wait(60) == -stop
    finally:
        server.kill()
    assert [*passing.iterdir(), *tmp_path.glob("team.db-*")] == []


def test_a_stop_in_the_middle_of_an_upload_is_quiet_and_leaves_one_file(serve, tmp_path):
    server = serve()
    server.owner.post("sources", data={"source": "a", "target": "b"}).raise_for_status()
    with socket.create_connection(("127.0.0.1", server.port)) as upload:
        upload.sendall(
            f"POST {server.link.removeprefix(server.origin)}campaigns HTTP/1.1\r\n"
            f"Host: 127.0.0.1:{server.port}\r\nContent-Type: multipart/form-data; boundary=b\r\n"
            "Content-Length: 1000\r\nExpect: 100-continue\r\n\r\n".encode()
        )
        assert b"100 Continue" in upload.recv(100)
        said = server.log.read_text()
        server.process.terminate()
        assert server.process.wait() == -signal.SIGTERM
    assert server.log.read_text() == said
    assert not list(tmp_path.glob("team.db-*"))


def test_a_number_of_any_length_in_a_path_is_refused(serve):
    owner = serve().owner
    assert [owner.get(f"sources/{'9' * digits}").status_code for digits in (30, 5000)] == [404, 414]


HANG_UP_IN_A_REQUEST = """
import signal, sys
from textgauge.cli import main
from textgauge.web.auth import AuthMiddleware

async def hang_up(self, scope, receive, send):
    signal.raise_signal(signal.SIGHUP)

signal.signal(signal.SIGHUP, signal.SIG_DFL)
AuthMiddleware.__call__ = hang_up
sys.argv[1:] = ["serve", "team.db", "--port", "0"]
main()
"""


def test_a_terminal_that_closes_during_a_request_ends_the_server(tmp_path):
    command = [sys.executable, "-c", HANG_UP_IN_A_REQUEST]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = re.search(r":(\d+)/owner/", server.stdout.readline())[1]
            with socket.create_connection(("127.0.0.1", int(port))) as connection:
                connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
                assert server.wait(30) == -signal.SIGHUP
        finally:
            server.kill()
    assert list(tmp_path.glob("team.db-*")) == []
