"""The evaluation window: one judge's score and verdicts for one pair, beside its similar targets."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from textgauge.core.entries import Entry, Target, Verdict
from textgauge.core.errors import InputError, plural
from textgauge.judging.evaltrans.editing import UNJUDGED, judge_pair
from textgauge.judging.evaltrans.similar import similar_in
from textgauge.store import languages
from textgauge.store.database import Database, spellings_of
from textgauge.store.queries import (
    GivenVerdict,
    ScorePart,
    entries_by_pair,
    given_judgments,
    given_verdicts,
    item_ids,
    pairs_of,
    score_parts,
)
from textgauge.web import pages
from textgauge.web.fields import Text
from textgauge.web.owner.items import items_version
from textgauge.web.owner.selecting import Listing, View
from textgauge.web.owner.sentences import check_version, digest_of, entry_of, format_score, target_of
from textgauge.web.state import AppState, State

router = APIRouter()

_PATH = "/sources/{source:int}/targets/{target:int}"

# A verdict as the form gives it. "none" withdraws the judge's, and "keep" leaves it as it is stored.
FormVerdict = Verdict | Literal["none", "keep"]


@dataclass(frozen=True)
class _TargetView:
    """A target and what is stored about it, in one language pair."""

    entry: Entry  # with the targets of that pair, and those of none
    target: Target
    language: str | None  # None if the target is in no pair, or in several of which none was chosen
    choices: list[str]  # the target's pairs or, if it has none, the source's
    # Whether a judgment without a pair would count for several. The next two are then empty.
    must_choose: bool
    score_parts: list[ScorePart]
    verdicts: list[GivenVerdict]
    version: str

    @classmethod
    def read(cls, database: Database, source: int, number: int, language: str) -> Self:
        entry = entry_of(database, source)
        target_pairs, source_pairs = pairs_of(database, source, number), pairs_of(database, source)
        meant = (languages.chosen(source_pairs, language) or [language]) if language else target_pairs
        if pair := meant[0] if len(meant) == 1 else None:
            entry = database.entry(source, language_pair=pair)
        target, choices = target_of(entry, number), target_pairs or source_pairs
        is_judged_in_none = not target_pairs and (target.score is not None or any(target.verdicts))
        must_choose = len(choices) > 1 and not pair and not is_judged_in_none
        return cls(
            entry,
            target,
            pair,
            choices,
            must_choose,
            [] if must_choose else score_parts(database, source, number, language_pair=pair),
            [] if must_choose else given_verdicts(database, source, number, language_pair=pair),
            digest_of(items_version(database, entry), target.text),
        )

    def score_of(self, judge: str) -> float:
        scores = (part.points for part in self.score_parts if part.by_hand and part.judge == judge)
        return next(scores, UNJUDGED)

    def changed_verdicts(self, judge: str, given: tuple[FormVerdict, ...]) -> dict[int, Verdict | None]:
        """Return those that the judge has not given yet. To give one again would overrule later judges."""
        stored = {
            verdict.position: verdict.verdict
            for verdict in self.verdicts
            if verdict.judge == judge and not verdict.campaign
        }
        return {
            position: None if verdict == "none" else Verdict(verdict)
            for position, verdict in enumerate(given)
            if verdict not in ("keep", stored.get(position, "none"))
        }


@router.get(_PATH)
def window(
    request: Request,
    state: State,
    source: int,
    target: int,
    language: str = "",
    back: str = "",
    then: str = "",
) -> Response:
    return_paths = {name: path for name, path in (("back", back), ("then", then)) if _is_within_site(path)}
    with state.reading() as database, database.snapshot():
        judged = _TargetView.read(database, source, target, language)
        entry, shown = judged.entry, judged.target
        similar = similar_in(entry, shown.text)
        similar_numbers = [neighbour.target.number for neighbour in similar]
        in_a_pair = {number for number in similar_numbers if pairs_of(database, source, number)}
        judgments = given_judgments(database, source, language_pair=judged.language)
        item_keys = [digest_of(item) for item in zip(item_ids(database, source), entry.items, strict=True)]
        back, then_path = _destinations(state, database, judged, back, then)
    here = _address(source, target, language=language, **return_paths)
    return pages.page(
        request,
        "sentences/evaluation.html",
        entry=entry,
        target=shown,
        similar=similar,
        addresses={
            number: _address(source, number, language=number in in_a_pair and judged.language, back=here)
            for number in similar_numbers
        },
        marked={
            number: [judgment for judgment in given if judgment.spans] for number, given in judgments.items()
        },
        language=judged.language,
        choices={pair: _address(source, target, language=pair, **return_paths) for pair in judged.choices},
        must_choose=judged.must_choose,
        shares=judged.score_parts,
        verdicts=judged.verdicts,
        version=judged.version,
        here=here,
        back=back,
        then=then_path,
        format_score=format_score,
        data={
            "draft": digest_of(entry.source, shown.text, judged.language),
            "items": entry.items,
            "itemKeys": item_keys,
            "shares": [part._asdict() for part in judged.score_parts],
            "verdicts": [verdict._asdict() for verdict in judged.verdicts],
            "diffs": [neighbour.comparison.steps for neighbour in similar],
        },
    )


@router.post(_PATH)
def commit(
    request: Request,
    state: State,
    source: int,
    target: int,
    version: Text,
    score: Annotated[float | None, Form(ge=UNJUDGED, le=10)] = None,
    verdict: Annotated[tuple[FormVerdict, ...], Form()] = (),
    judge: Text = "",
    go: Annotated[Literal["back", "then"], Form()] = "back",
    language: str = "",
    back: str = "",
    then: str = "",
) -> Response:
    """Save a score and verdicts. What is left out, or is as this judge has it stored, is not written."""
    with state.writing() as database, database.transaction():
        judged = _TargetView.read(database, source, target, language)
        check_version(version, judged.version, "This pair or its information items have")
        if len(verdict) not in (0, items := len(judged.entry.items)):
            raise InputError(f"give {plural(items, 'verdict')}, one for each information item.")
        if judged.must_choose:
            raise languages.needs_pair(f"source {source}", judged.choices)
        judge = spellings_of(database).judge(judge)
        score = None if score == judged.score_of(judge) else score
        verdicts = judged.changed_verdicts(judge, verdict)
        if is_changed := score is not None or bool(verdicts):
            judge_pair(
                database,
                source=source,
                target=target,
                score=score,
                verdicts=verdicts,
                judge=judge,
                language_pair=language or None,
            )
            judged = _TargetView.read(database, source, target, language)
        back, then_path = _destinations(state, database, judged, back, then)
    message = f"{'Saved' if is_changed else 'Nothing was changed'}: {_outcome(judged, judge)}"
    return pages.done(request, then_path if go == "then" and then_path else back, message)


def _outcome(judged: _TargetView, judge: str) -> str:
    mean, score = judged.target.score, judged.score_of(judge)
    outcome = f"target {judged.target.number} of source {judged.entry.number} "
    outcome += "is not judged" if mean is None else f"has the score {format_score(mean)}"
    outcome += f" in {judged.language}." if judged.language else "."
    if mean is not None and len(judged.score_parts) > (score != UNJUDGED):
        yours = "none" if score == UNJUDGED else format_score(score)
        outcome += f" That is the mean of {plural(len(judged.score_parts), 'judgment')}. You gave {yours}."
    return outcome


def _address(source: int, target: int, **values: object) -> str:
    query = urlencode({name: value for name, value in values.items() if value})
    return f"/sources/{source}/targets/{target}" + (query and f"?{query}")


def _destinations(
    state: AppState, database: Database, judged: _TargetView, back: str, then: str
) -> tuple[str, str | None]:
    """Return where Ok leads, and where "Ok, next" does.

    From the list of targets, that is the next unjudged one that the list shows, in the same language pair.
    """
    source, target = judged.entry.number, judged.target.number
    home = f"/sources/{source}"
    back = back if _is_within_site(back) else home
    if _is_within_site(then):
        return back, then
    if urlsplit(back).path != home:
        return back, None
    back = back.partition("#")[0]
    query = dict(parse_qsl(urlsplit(back).query))
    view = View(search=query.get("search", ""), only_selected="only_selected" in query)
    listed = set(Listing.of(state, database, source).matching(database, view)) - {target}
    waiting = [
        (other.number < target, other.number, pair)
        for pair, entry in entries_by_pair(database, [source], judged.language or query.get("language"))
        for other in entry.targets
        if other.score is None and other.number in listed
    ]
    then_path = None
    if waiting:
        _, number, pair = min(waiting)
        then_path = _address(source, number, language=pair, back=back)
    return f"{back}#target-{target}", then_path


def _is_within_site(path: str) -> bool:
    """Allow only our paths. Browsers drop tabs, take backslashes for slashes, and resolve '..'."""
    route = re.split(r"[?#]", path)[0]
    is_plain = re.match(r"/(?!/)", route) and "\\" not in route and not re.search(r"[\x00-\x1f]", path)
    return bool(is_plain) and ".." not in (part.strip() for part in unquote(route).split("/"))
