"""The real OpenAI client, against a server on the loopback."""

import json
import logging
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from textgauge import InputError
from textgauge.markup.engine import EngineFailure, Unavailable
from textgauge.markup.engines.chat import Chat

KEY = "made-up-key-123"
DOCUMENT = "<!DOCTYPE p [<!ELEMENT p (#PCDATA)>]><p>Fähre</p>"
DECLARED = f'<?xml version="1.0" encoding="UTF-8"?>\n{DOCUMENT}\n'


def completion(text, ending="stop"):
    choice = {"index": 0, "finish_reason": ending, "message": {"role": "assistant", "content": text}}
    return 200, json.dumps({"id": "1", "object": "chat.completion", "choices": [choice]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "key": self.headers["Authorization"]})
        answer = self.server.answers.pop(0) if self.server.answers else completion(DOCUMENT)
        if answer := answer() if callable(answer) else answer:
            self.send_response(answer[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(answer[1].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answers = [], []
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("TEXTGAUGE_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Context:
    logger = logging.getLogger(__name__)

    def write_file(self, name, text):
        pass


def mark_up(text="Fähre", **options):
    return Chat(**{"model": "small", **options}).automarkup(text, "Use p.", Context())


@pytest.mark.parametrize(
    "reply",
    [DOCUMENT, f"Here:\n```xml\n<?xml version='1.0'?>\n{DOCUMENT}\n```\nI closed `</p>`.", f"`{DOCUMENT}`"],
)
def test_the_document_is_cut_out_of_the_reply(server, reply):
    server.answers.append(completion(reply))
    assert mark_up() == DECLARED
    (request,) = server.requests
    assert (request["path"], request["key"], request["temperature"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        0,
    )
    assert [message["role"] for message in request["messages"]] == ["system", "user"]
    assert request["messages"][1]["content"] == "Use p.\n\nFähre"


def test_a_fence_inside_the_document_is_its_text(server):
    document = "<!DOCTYPE a><a><b>```</b>```</a>"
    server.answers.append(completion(f"```\n{document}\n```"))
    assert mark_up().endswith(f"\n{document}\n")


def test_a_reply_without_a_doctype_fails_unless_none_is_needed(server):
    server.answers.append(completion("Sure: <p>a</p>"))
    with pytest.raises(EngineFailure, match="no <!DOCTYPE"):
        mark_up()
    assert mark_up(needs_doctype=False).endswith("?>\n<p>a</p>\n")


def test_replies_are_cached_by_all_that_decides_them(server):
    assert mark_up() == mark_up(timeout=9) == DECLARED
    assert len(server.requests) == 1
    mark_up("other"), mark_up(model="large"), mark_up(temperature=0.5), mark_up(cache=False)
    assert len(server.requests) == 5


def test_a_cut_off_reply_fails_keeps_its_text_and_is_not_cached(server):
    server.answers.append(completion(DOCUMENT[:-6], "length"))
    with pytest.raises(EngineFailure, match="cut off") as failure:
        mark_up()
    assert DOCUMENT[:-6] in failure.value.output
    assert mark_up() == DECLARED


def test_passing_faults_are_retried_as_often_as_asked(server):
    server.answers += [(429, "{}"), (503, "{}")]
    assert mark_up(retries=2) == DECLARED
    server.answers += [(503, "{}"), (503, "{}")]
    with pytest.raises(EngineFailure, match="status 503"):
        mark_up("other", retries=1)


def test_a_silent_server_times_out(server):
    over = threading.Event()
    server.answers.append(lambda: over.wait() and None)
    try:
        with pytest.raises(EngineFailure, match="did not answer within"):
            mark_up(timeout=0.05, retries=0)
    finally:
        over.set()


@pytest.mark.parametrize(
    "answer", [(200, "<html>"), (200, "{}"), (200, '{"choices": []}'), (401, f"bad key {KEY}")]
)
def test_an_answer_that_is_no_completion_is_a_failure_without_the_key(server, answer):
    server.answers.append(answer)
    with pytest.raises(EngineFailure) as failure:
        mark_up()
    assert KEY not in str(failure.value)


def test_what_keeps_the_engine_from_running_is_said(server, monkeypatch):
    with pytest.raises(InputError, match="not an address"):
        mark_up(base_url="localhost:8080")
    with pytest.raises(Unavailable, match="OTHER_KEY is not set"):
        mark_up(key_variable="OTHER_KEY")
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(Unavailable, match=r"\[llm\]"):
        mark_up()


def test_a_run_sends_its_requests_at_once_and_stores_no_key(server, write, results):
    for name in "abc":
        write(f"data/plain/{name}.txt", name), write(f"data/plain/{name}.xml", DOCUMENT)
    together = threading.Barrier(3, timeout=60)
    server.answers += [lambda: (together.wait(), completion(DOCUMENT))[1]] * 3
    rows = results("markup", "run", "-e", "gpt-4", "-m", "xater")
    assert [request["model"] for request in server.requests] == ["gpt-4"] * 3
    assert {row["score"] for row in rows} == {0}
    assert not [path for path in Path().rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
