"""The two consistency checks, with their plots and their files of pairs."""

import threading
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from textgauge.judging.evaltrans.consistency import Consistency, check_database
from textgauge.judging.evaltrans.report import (
    TESTS,
    Test,
    clouds,
    consistency_report,
    write_consistency_pairs,
)
from textgauge.judging.evaltrans.selection import Selection
from textgauge.web import pages
from textgauge.web.fields import Flag, Text, Upload, cost_file, languages
from textgauge.web.files import download, received
from textgauge.web.session_store import SessionStore
from textgauge.web.state import AppState, State

router = APIRouter(prefix="/consistency")


@dataclass(frozen=True)
class ConsistencyRun:
    """The form's values, and the result once the check has been run."""

    select: str = ""
    language: str = ""
    costs: str | None = None  # the name of the cost file
    result: Consistency | None = None
    plots: tuple[str, ...] = ()


_CHECKS = SessionStore[ConsistencyRun](
    10, "This result is no longer held. Run the check again under Consistency."
)
_DRAWING = threading.Lock()  # Matplotlib is not thread-safe.


@router.get("")
def choose(request: Request, state: State) -> Response:
    return _page(request, state, "", ConsistencyRun())


@router.post("")
def run(
    request: Request,
    state: State,
    select: Text = "",
    language: Text = "",
    weighted: Flag = False,
    costs: Upload = None,
) -> Response:
    with state.reading() as database, received(state, cost_file(weighted, costs)) as paths:
        if not language and languages(database).needed:  # The source list has no field for it.
            message = "The same sources are judged in several language pairs. Choose one."
            return pages.done(request, f"/consistency/{_CHECKS.put(state, ConsistencyRun(select))}", message)
        result = check_database(
            database,
            selection=Selection(numbers=[select] if select else []),
            language=language or None,
            costs=paths[0] if paths else None,
        )
    check = ConsistencyRun(select, language, paths[0].name if paths else None, result, _plots(result))
    return pages.done(request, f"/consistency/{_CHECKS.put(state, check)}")


def _plots(result: Consistency) -> tuple[str, ...]:
    from textgauge.report.plots import cloud_plot

    with _DRAWING:
        return tuple(
            cloud_plot([cloud._replace(title="")]) if len(cloud.x) else "" for cloud in clouds(result)
        )


@router.get("/{name}")
def show(request: Request, state: State, name: str) -> Response:
    return _page(request, state, name, _CHECKS.get(state, name))


def _page(request: Request, state: AppState, name: str, check: ConsistencyRun) -> Response:
    result = check.result
    with state.reading() as database:
        return pages.page(
            request,
            "consistency.html",
            section="/consistency",
            name=name,
            check=check,
            tests=zip(TESTS, consistency_report(result).tables(), check.plots, strict=True) if result else (),
            warnings=[pages.without_server_paths(state, warning) for warning in result.warnings]
            if result
            else [],
            languages=languages(database),
            is_judged=database.counts().judged_targets > 0,
        )


@router.get("/{name}/pairs")
def pairs(state: State, name: str, test: Test, format: Literal["tsv", "csv"] = "tsv") -> Response:
    if (result := _CHECKS.get(state, name).result) is None:
        raise HTTPException(404, "This check has not been run yet.")
    return download(
        state, f"{test}-pairs.{format}", lambda path: write_consistency_pairs(result, file=path, tests=[test])
    )
