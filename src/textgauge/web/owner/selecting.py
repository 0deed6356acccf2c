"""A list of the sources, or of one source's targets: its selection, and the actions on it.

A selection is a set of sentences, not of numbers, which a clear or a replace would give to other sentences.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import urlencode
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Depends, File, Form, Request, UploadFile
from starlette.responses import JSONResponse, Response

from textgauge.core.entries import Target
from textgauge.core.errors import InputError, plural
from textgauge.judging.evaltrans.editing import delete
from textgauge.judging.evaltrans.listing import selected_targets
from textgauge.judging.evaltrans.selection import Selection, matcher, search, selected_among, sentences_of
from textgauge.store import languages
from textgauge.store.database import Database
from textgauge.store.queries import (
    entries_by_pair,
    language_names,
    pairs_among,
    source_texts,
    sources_with_target,
)
from textgauge.web import pages
from textgauge.web.backups import UNDO_NOTE, backed_up
from textgauge.web.fields import Flag, Text
from textgauge.web.files import received
from textgauge.web.owner.sentences import check_version, digest_of, entry_of
from textgauge.web.pages import page_of
from textgauge.web.request_warnings import collected_warnings
from textgauge.web.state import AppState, State

router = APIRouter()
_Row = TypeVar("_Row")

# By the text of the targets' source, or None for the sources. Each change of a set is one atomic call.
_SELECTIONS: WeakKeyDictionary[AppState, dict[str | None, set[str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class View:
    """The part of a list that is shown. The fields are the parameters of its address."""

    search: str = ""
    in_targets: bool = False
    only_selected: bool = False
    language: str = ""
    page: int = 1

    @property
    def query(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value and name != "page"}

    def address(self, path: str) -> str:
        query = urlencode(self.query | ({"page": self.page} if self.page > 1 else {}))
        return f"{path}?{query}" if query else path


@dataclass(frozen=True)
class Listing:
    """The sentences of one list, and the selection among them."""

    source: int | None  # None for the list of sources
    source_text: str | None
    sentences: dict[int, str]  # in the order of the list
    chosen: set[str]
    # Each language pair's targets, the best first. A target may be in several, with a score in each.
    by_pair: dict[str, list[Target]]

    @classmethod
    def of(cls, state: AppState, database: Database, source: int | None) -> Self:
        by_pair: dict[str, list[Target]] = {}
        if source is None:
            text, sentences = None, source_texts(database)
        else:
            text = entry_of(database, source).source
            by_pair = {pair: selected_targets(entry) for pair, entry in entries_by_pair(database, [source])}
            sentences = {target.number: target.text for targets in by_pair.values() for target in targets}
        return cls(
            source, text, sentences, _SELECTIONS.setdefault(state, {}).setdefault(text, set()), by_pair
        )

    @property
    def noun(self) -> str:
        return "source" if self.source is None else "target"

    @property
    def path(self) -> str:
        return "/sources" if self.source is None else f"/sources/{self.source}"

    def selected(self) -> list[int]:
        return [number for number, text in self.sentences.items() if text in self.chosen]

    def version(self, numbers: Sequence[int]) -> str:
        """Return a digest of these sentences, by which a form shows that its page is up to date."""
        return digest_of(self.source_text, [self.sentences.get(number) for number in sorted(numbers)])

    def pairs(self, database: Database) -> list[str]:
        """Return the language pairs that the list can be narrowed to."""
        return languages.distinct(
            language_names(database) if self.source is None else filter(None, self.by_pair)
        )

    def matching(self, database: Database, view: View) -> list[int]:
        """Return the numbers of the sentences that the view shows, on any page."""
        numbers = search(self.sentences, view.search)
        if view.in_targets and view.search.strip() and self.source is None:
            in_targets = sources_with_target(database, matcher(view.search), view.language)
            numbers = sorted(in_targets.union(numbers))
        if view.language:
            in_pair = (
                sources_with_target(database, language_pair=view.language)
                if self.source is None
                else {target.number for _, target in self.target_rows(view)}
            )
            numbers = [number for number in numbers if number in in_pair]
        if view.only_selected:
            numbers = [number for number in numbers if self.sentences[number] in self.chosen]
        return numbers

    def target_rows(self, view: View) -> list[tuple[str, Target]]:
        """Return each target with its language pair, in the pairs that the view shows."""
        named = [pair for pair in self.by_pair if pair]
        pairs = languages.chosen(named, view.language) if view.language else self.by_pair
        return [(pair, target) for pair in pairs for target in self.by_pair[pair]]

    def paged(
        self, database: Database, view: View, rows: Sequence[_Row], matches: int
    ) -> tuple[list[_Row], dict[str, object]]:
        """Return the rows on the view's page, and the values for the template."""
        on_page, page, last = page_of(rows, view.page)
        return on_page, {
            "listing": self,
            "view": replace(view, page=page),
            "pages": last,
            "found": matches,
            "selected": self.selected(),
            "pairs": self.pairs(database),
        }


def view_of(
    search: str = "",
    in_targets: bool = False,
    only_selected: bool = False,
    language: str = "",
    page: str = "",
) -> View:
    number = int(page) if page.isdecimal() and len(page) < 10 else 1
    return View(search, in_targets, only_selected, language.strip(), number)


RequestedView = Annotated[View, Depends(view_of)]


def source_in_path(request: Request) -> int | None:
    return request.path_params.get("source")


SourceInPath = Annotated[int | None, Depends(source_in_path)]


@router.post("/sources/selection/tick")
@router.post("/sources/{source:int}/selection/tick")
def tick(
    state: State,
    source: SourceInPath,
    number: Annotated[list[int], Form()],
    version: Annotated[list[str], Form()],
    selected: Flag,
) -> Response:
    with state.reading() as database:
        listing = Listing.of(state, database, source)
    check_version(" ".join(version), " ".join(listing.version([ticked]) for ticked in number), "The list has")
    texts = [listing.sentences[ticked] for ticked in number]
    (listing.chosen.update if selected else listing.chosen.difference_update)(texts)
    numbers = listing.selected()
    return JSONResponse({"count": len(numbers), "version": listing.version(numbers)})


@router.post("/sources/selection")
@router.post("/sources/{source:int}/selection")
def select(
    request: Request,
    state: State,
    source: SourceInPath,
    view: RequestedView,
    action: Annotated[Literal["all", "none", "invert", "found"], Form()],
) -> Response:
    with state.reading() as database, database.snapshot():
        listing = Listing.of(state, database, source)
        numbers = listing.matching(database, view) if action == "found" else list(listing.sentences)
    texts = [listing.sentences[number] for number in numbers]
    if action == "none":
        listing.chosen.clear()
    elif action == "invert":
        listing.chosen.symmetric_difference_update(texts)
    else:
        listing.chosen.update(texts)
    return pages.done(request, view.address(listing.path))


@router.post("/sources/selection/files")
@router.post("/sources/{source:int}/selection/files")
def select_in_files(
    request: Request,
    state: State,
    source: SourceInPath,
    view: RequestedView,
    files: Annotated[list[UploadFile], File()],
    encoding: Text = "",
) -> Response:
    with state.reading() as database:
        listing = Listing.of(state, database, source)
    with received(state, *files) as paths, collected_warnings() as warnings:
        if not paths:
            raise InputError(f"choose a file with one {listing.noun} sentence on each line.")
        selection = Selection(files=paths, encoding=encoding or None)
        lines = sentences_of(selection)
        in_files = [number for number, text in listing.sentences.items() if text in lines]
        numbers = selected_among(selection, list(listing.sentences), in_files, listing.noun)
    texts = {listing.sentences[number] for number in numbers}
    message = f"Found {plural(len(texts), listing.noun)}, {len(texts - listing.chosen):,} newly selected."
    if unknown := len(lines - texts - {""}):
        message += f" Not in this list: {plural(unknown, 'sentence')}."
    listing.chosen.update(texts)
    return pages.done(request, view.address(listing.path), message, warnings=warnings)


def _as_shown(listing: Listing, version: str) -> list[int]:
    """Return the selected numbers, if they stand for the sentences that the page counted."""
    numbers = listing.selected()
    check_version(version, listing.version(numbers), "The selection has")
    if not numbers:
        raise InputError(f"nothing is selected. Tick a {listing.noun} first.")
    return numbers


@router.post("/sources/selection/numbers")
def selected_numbers(state: State, view: RequestedView, version: Text) -> Response:
    """Return the selection as `db check --select` takes it."""
    with state.reading() as database:
        listing = Listing.of(state, database, None)
    chosen = set(_as_shown(listing, version))
    parts: list[str] = []
    for is_chosen, group in groupby(listing.sentences, key=chosen.__contains__):
        if is_chosen and (run := list(group)):
            # To read a range takes a pass over all sources, so there are at most a hundred.
            is_long = len(run) > max(2, len(listing.sentences) // 100)
            parts += [f"{run[0]}-{run[-1]}"] if is_long else map(str, run)
    return JSONResponse({"select": ",".join(parts)} | ({"language": view.language} if view.language else {}))


@router.post("/sources/{source:int}/selection/compare")
def compare_selected(
    request: Request, state: State, source: int, view: RequestedView, version: Text
) -> Response:
    with state.reading() as database:
        numbers = _as_shown(Listing.of(state, database, source), version)
    if len(numbers) != 2:
        raise InputError(f"select two targets to compare, not {len(numbers):,}.")
    query = {"old": numbers[0], "new": numbers[1]} | ({"language": view.language} if view.language else {})
    return pages.done(request, f"/sources/{source}/compare?{urlencode(query)}")


@router.post("/sources/selection/delete")
@router.post("/sources/{source:int}/selection/delete")
def delete_selected(
    request: Request,
    state: State,
    source: SourceInPath,
    view: RequestedView,
    version: Text,
    confirmed: Flag = False,
) -> Response:
    with state.writing() as database:
        listing = Listing.of(state, database, source)
        numbers = _as_shown(listing, version)
        selection = Selection(numbers=numbers)
        if not confirmed:
            return pages.ask(_question(database, numbers, source), "Delete")
        reason = f"deleting {plural(len(numbers), listing.noun)}"
        with backed_up(state, database, reason) as undo, collected_warnings() as warnings:
            lost = delete(database, selection=selection, source=source)
        listing.chosen.clear()
    rest = replace(view, only_selected=False).address(listing.path)
    return pages.done(request, rest, f"Deleted {lost}.", warnings=warnings, undo=undo)


class _RollBack(Exception):
    pass


def _question(database: Database, numbers: Sequence[int], source: int | None) -> str:
    """Word the confirmation from a trial of the deletion, which alone knows what campaigns would lose."""
    selection = Selection(numbers=numbers)
    pairs = pairs_among(database, numbers) if source is None else pairs_among(database, [source], numbers)
    with collected_warnings() as warnings, suppress(_RollBack), database.transaction():
        loss = delete(database, selection=selection, source=source)
        raise _RollBack
    effects = "".join(f" Warning: {warning}" for warning in warnings)
    if len(pairs) > 1:  # The list may show one of them only.
        effects = f" They go from all their language pairs: {', '.join(pairs)}.{effects}"
    return f"Delete {loss}?{effects} {UNDO_NOTE}"
