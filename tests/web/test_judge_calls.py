import asyncio
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path

import httpx
import pytest
from judges import CAMPAIGN, SYSTEMS, client, events, make_campaign, scores

import textgauge.web
from textgauge.judging.campaigns import TaskAnswer, renew_link, revoke_judge
from textgauge.web import server as web_server
from textgauge.web.judge import service
from textgauge.web.judge.app import explain_to_judge
from textgauge.web.judge.service import DatabaseWorker, JudgeService
from textgauge.web.state import AppState, DatabaseBusy

STATIC = Path(textgauge.web.__file__).parent / "static"


def answer_to(task, score=50, revision=1):
    if task["protocol"] == "ranking":
        return {"task_id": task["task_id"], "revision": revision, "ranks": [1] * len(task["outputs"])}
    return {"task_id": task["task_id"], "revision": revision, "score": score}


def test_a_repeated_save_counts_once_and_a_late_one_undoes_no_correction(serve, write):
    (member,) = make_campaign(write, "da").judges
    with client(serve(), member) as judge:
        task = judge.get("tasks/next").json()
        first, correction = answer_to(task, 20) | {"seconds": 3}, answer_to(task, 80, revision=2)
        for sent, revision in ((first, 1), (first, 1), (correction, 2), (first, 2)):
            progress = judge.post("answers", json=sent).json()
            assert progress == {"done": 1, "total": 3, "next": 2, "revision": revision}
        assert judge.get("tasks/1").json()["answer"]["seconds"] == 3
        assert judge.get("tasks/4").json() is None
    assert (scores(), events()) == ({task["outputs"][0]: 80}, 2)


def test_a_page_that_stayed_open_during_an_upgrade_goes_on(serve, write):
    """Its script calls a task's id `ticket`."""
    (member,) = make_campaign(write, "da").judges
    with client(serve(), member) as judge:
        task = judge.get("tasks/next").json()
        judge.post("answers", json={"ticket": task["ticket"], "revision": 1, "score": 42}).raise_for_status()
    assert scores() == {task["outputs"][0]: 42}


def test_a_bad_answer_is_refused_for_good_and_changes_nothing(serve, write):
    (member,) = make_campaign(write, "da").judges
    with client(serve(), member) as judge:
        good = answer_to(judge.get("tasks/1").json())
        faults = [{"score": score} for score in (101, -1, None, "50", True, [50])]
        faults += [{"revision": 0}, {"revision": 10**30}, {"seconds": -1}, {"ranks": [1]}, {"task_id": "é"}]
        replies = [judge.post("answers", json=good | fault) for fault in faults]
        bodies = (b"", b"[]", b"\xff", b'{"task_id": "1", "revision": 1, "score": NaN}')
        replies += [judge.post("answers", content=body) for body in bodies]
        assert {(reply.status_code, reply.json()["refused"]) for reply in replies} == {(422, True)}
        assert judge.post("answers", content=b" " * 1_100_000).status_code == 413
        assert {judge.get(f"tasks/{place}").status_code for place in (0, -1, "x", 10**30)} == {404}
    assert events() == 0


def test_a_link_in_use_dies_at_once_when_another_program_ends_it(serve, write):
    requests = [("GET", ""), ("GET", "static/base.css"), ("GET", "tasks/1"), ("POST", "answers")]
    cases = list(product([revoke_judge, renew_link], requests))
    team, server = make_campaign(write, "da", lines=40, judges=len(cases)).judges, serve()
    for member, (end, (method, path)) in zip(team, cases, strict=True):
        with client(server, member) as judge:
            sent = answer_to(judge.get("tasks/1").json())
            end("team.db", name=CAMPAIGN, judge=member.name)
            assert judge.request(method, path, json=sent).status_code == 403
    assert events() == 0


@pytest.mark.parametrize("protocol", ["evaltrans", "da", "ranking"])
def test_nothing_that_reaches_a_judge_names_a_system_another_judge_or_the_owners_things(
    serve, write, tmp_path, protocol
):
    member, other = make_campaign(write, protocol, systems=3, judges=["judge1", "judge2"], double=1).judges
    server, replies = serve(), []
    with client(server, other) as judge:
        theirs = [judge.get(f"tasks/{index + 1}").json() for index in range(other.total)]
        for task in theirs:
            judge.post("answers", json=answer_to(task, 7.03125)).raise_for_status()
    with client(server, member) as judge:
        judge.event_hooks["response"].append(replies.append)
        tasks = [judge.get(f"tasks/{index + 1}").json() for index in range(member.total)]
        assert {(task["answer"], task["revision"], task["done"]) for task in tasks} == {(None, 0, 0)}
        assert judge.post("answers", json=answer_to(theirs[0], 1, revision=9)).status_code == 409
        assert judge.post("answers", json=answer_to(tasks[0], 1)).status_code == 200
        assert judge.post("answers", json={}).status_code == 422
        for path in STATIC.rglob("*.*"):
            judge.get(f"static/{path.relative_to(STATIC).as_posix()}").raise_for_status()
        paths = ("", "tasks/1", "tasks/next", "campaigns", "static/absent.js", "answers")
        for damaged in (False, True):
            if damaged:
                with closing(sqlite3.connect("team.db")) as connection:
                    connection.execute("ALTER TABLE campaign_tasks RENAME TO lost")
            for path in paths:
                judge.get(path, headers={"accept": "text/html"})
                judge.get(path)
        failed = judge.post("answers", json=answer_to(tasks[1], 1))
        assert (failed.status_code, failed.json()["refused"]) == (503, False)
    assert "team.db" in server.log.read_text()  # The owner is told the cause.
    assert member.token not in server.log.read_text()
    hidden = [*SYSTEMS, "judge2", other.token, "7.03125", "team.db", str(tmp_path)]
    hidden.append(server.link.split("/")[-2])
    for reply in replies:
        assert [word for word in hidden if word in f"{reply.headers.multi_items()}{reply.text}"] == []


def test_every_acknowledged_answer_survives_a_kill_in_the_middle_of_judging(serve, write):
    team = make_campaign(write, "da", lines=400, systems=3, judges=6).judges
    acknowledged, unanswered, busy = {judge.name: {} for judge in team}, {}, threading.Semaphore(0)

    def work(server, member):
        with client(server, member) as judge, pytest.raises(httpx.TransportError):  # noqa: PT012
            while task := judge.get("tasks/next").json():
                unanswered[member.name] = task, answer_to(task, task["position"] % 101)
                judge.post("answers", json=unanswered[member.name][1]).raise_for_status()
                acknowledged[member.name][task["outputs"][0]] = unanswered.pop(member.name)[1]["score"]
                busy.release()

    server = serve()
    with ThreadPoolExecutor(len(team)) as pool:
        working = [pool.submit(work, server, member) for member in team]
        reached = all(busy.acquire(timeout=60) for _ in range(150))
        server.kill()
        assert reached
        for future in working:
            future.result()
    server = serve()
    for member in team:
        assert acknowledged[member.name].items() <= scores(member.name).items()
        if member.name in unanswered:  # It may or may not have been saved.
            task, sent = unanswered[member.name]
            with client(server, member) as judge:
                judge.post("answers", json=sent).raise_for_status()
            acknowledged[member.name][task["outputs"][0]] = sent["score"]
        assert scores(member.name) == acknowledged[member.name]
    assert events() == sum(map(len, acknowledged.values()))


def test_during_the_owners_long_change_tasks_load_and_saves_are_put_off(write, monkeypatch):
    (member,) = make_campaign(write, "da").judges
    monkeypatch.setattr(service, "_SAVE_TIMEOUT", 0.05)

    async def judge(state, judges):
        with state.writing() as database, database.transaction():
            task = await judges.load_task(member, 1)
            given = TaskAnswer(task_id=task.task_id, revision=1, fields={"score": 5})
            with pytest.raises(DatabaseBusy) as refusal:
                await judges.save_answer(member, given)
        assert explain_to_judge(refusal.value)[0] == 503
        return await judges.save_answer(member, given)

    with (
        closing(AppState(Path("team.db"), upload_limit=1, public_url=None)) as state,
        closing(JudgeService(state)) as judges,
    ):
        assert asyncio.run(judge(state, judges)).done == 1


@pytest.mark.parametrize("commit_fails", [False, True])
def test_waiting_jobs_share_a_commit_and_its_fate_but_fail_alone(commit_fails):
    started, proceed, commits = threading.Event(), threading.Event(), []

    @contextmanager
    def session():
        yield None
        commits.append(True)
        if commit_fails:
            raise OSError

    async def crowd(worker):
        first = asyncio.create_task(worker.run(lambda _: started.set() or proceed.wait()))
        await asyncio.to_thread(started.wait)
        rest = [asyncio.create_task(worker.run(lambda _, n=n: 6 // n)) for n in (1, 0, 2)]
        await asyncio.sleep(0)
        proceed.set()
        return await asyncio.gather(first, *rest, return_exceptions=True)

    with closing(DatabaseWorker(session)) as worker:
        outcomes = [
            type(outcome) if isinstance(outcome, Exception) else outcome
            for outcome in asyncio.run(crowd(worker))
        ]
    assert outcomes == ([OSError] * 4 if commit_fails else [True, 6, ZeroDivisionError, 3])
    assert len(commits) == 2


def test_threads_take_short_turns_only_while_the_server_runs(tmp_path):
    def stop(_link):
        raise SystemExit(sys.getswitchinterval())

    usual = sys.getswitchinterval()
    with pytest.raises(SystemExit) as stopped:
        web_server.serve(tmp_path / "team.db", port=0, on_start=stop)
    assert stopped.value.code < usual == sys.getswitchinterval()
