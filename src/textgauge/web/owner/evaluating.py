"""The evaluation window: one judge's score and verdicts for one pair, beside its similar targets."""

import re
from typing import Annotated, Literal
from urllib.parse import unquote, urlencode, urlsplit

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from textgauge.judging.comparison import similar_in
from textgauge.judging.editing import UNJUDGED, judge_pair
from textgauge.model.entries import Entry, Verdict
from textgauge.model.errors import InputError, plural
from textgauge.store.browsing import given_verdicts, language_pairs, shares
from textgauge.web import pages
from textgauge.web.fields import Text
from textgauge.web.owner.items import items_stamp
from textgauge.web.owner.sentences import check_stamp, entry_of, spell_score, stamp_of, target_of
from textgauge.web.site import TheSite

router = APIRouter()

_PATH = "/sources/{source:int}/targets/{target:int}"


@router.get(_PATH)
def window(
    request: Request, site: TheSite, source: int, target: int, back: str = "", then: str = ""
) -> Response:
    with site.reading() as database, database.snapshot():
        entry = neighbours = entry_of(database, source)
        shown = target_of(entry, target)
        # A translation into another language is no neighbour.
        pairs = language_pairs(database, source)
        own = [pair for pair, targets in pairs.items() if target in targets]
        if language := own[0] if len(own) == 1 < len(pairs) else None:
            (neighbours,) = database.entries(numbers=[source], language_pair=language)
        stamp = stamp_of(items_stamp(database, entry), shown.text)
        parts, verdicts = shares(database, source, target), given_verdicts(database, source, target)
    similar = similar_in(neighbours, shown.text)
    ways = {name: path for name, path in (("back", back), ("then", then)) if _is_within_site(path)}
    here = f"/sources/{source}/targets/{target}" + (f"?{urlencode(ways)}" if ways else "")
    back, next_path = _ways_out(entry, target, back, then)
    return pages.page(
        request,
        "sentences/evaluation.html",
        entry=entry,
        target=shown,
        similar=similar,
        language=language,
        mixed=list(pairs) if len(pairs) > 1 and not language else [],
        shares=parts,
        verdicts=verdicts,
        stamp=stamp,
        here=here,
        back=back,
        then=next_path,
        spell_score=spell_score,
        data={
            "draft": stamp_of(entry.source, shown.text),
            "items": entry.items,
            "shares": [share._asdict() for share in parts],
            "verdicts": [verdict._asdict() for verdict in verdicts],
            "diffs": [each.comparison.steps for each in similar],
        },
    )


@router.post(_PATH)
def commit(
    request: Request,
    site: TheSite,
    source: int,
    target: int,
    stamp: Text,
    score: Annotated[float, Form(ge=UNJUDGED, le=10)],
    verdict: Annotated[tuple[Verdict | Literal["none"], ...], Form()] = (),
    judge: Text = "",
    go: Annotated[Literal["back", "then"], Form()] = "back",
    back: str = "",
    then: str = "",
) -> Response:
    verdicts = {at: None if given == "none" else Verdict(given) for at, given in enumerate(verdict)}
    with site.writing() as database, database.transaction():
        entry = entry_of(database, source)
        present = stamp_of(items_stamp(database, entry), target_of(entry, target).text)
        check_stamp(stamp, present, "This pair or its information items have")
        if len(verdicts) != len(entry.items):
            raise InputError(f"give {plural(len(entry.items), 'verdict')}, one for each information item.")
        entry, judged = judge_pair(
            database, source=source, target=target, score=score, verdicts=verdicts, judge=judge
        )
        parts = shares(database, source, target)
    message = f"Saved: target {target} of source {source} " + (
        "is not judged." if judged.score is None else f"has the score {spell_score(judged.score)}."
    )
    if len(parts) > (score != UNJUDGED):
        yours = "You gave none" if score == UNJUDGED else f"You gave {spell_score(score)}"
        message += f" That is the mean of {plural(len(parts), 'judgment')}. {yours}."
    back, next_path = _ways_out(entry, target, back, then)
    return pages.done(request, next_path if go == "then" and next_path else back, message)


def _ways_out(entry: Entry, target: int, back: str, then: str) -> tuple[str, str | None]:
    """Where Ok leads, and where "Ok, next" does. From the list of targets, that is the next unjudged one."""
    home = f"/sources/{entry.number}"
    back = back if _is_within_site(back) else home
    if _is_within_site(then):
        return back, then
    if urlsplit(back).path != home:
        return back, None
    back = back.partition("#")[0]
    waiting = [each.number for each in entry.targets if each.score is None and each.number != target]
    following = min(waiting, key=lambda number: (number < target, number), default=None)
    next_path = None if following is None else f"{home}/targets/{following}?{urlencode({'back': back})}"
    return f"{back}#target-{target}", next_path


def _is_within_site(path: str) -> bool:
    """Browsers drop tabs and line ends, read a backslash as a slash, and climb out by two dots."""
    route = re.split(r"[?#]", path)[0]
    is_plain = re.match(r"/(?!/)", route) and "\\" not in route and not re.search(r"[\x00-\x1f]", path)
    return bool(is_plain) and ".." not in (part.strip() for part in unquote(route).split("/"))
