"""A campaign, its judges, and what passes between a judge and the database."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from textgauge.core.entries import Verdict
from textgauge.core.errors import InputError
from textgauge.core.judgments import Scale
from textgauge.store.scales import EVALTRANS

MOST_RANKED = 5
LOCAL_URL = "http://127.0.0.1:8000"


class Protocol(StrEnum):
    EVALTRANS = "evaltrans"  # a score from 0 to 10, and a verdict for each information item
    DA = "da"  # a score from 0 to 100
    RANKING = "ranking"  # of up to five outputs, with ties

    @property
    def scale(self) -> Scale | None:
        """Its name is that of the dimension too."""
        return {"evaltrans": EVALTRANS, "da": Scale("da", 0, 100)}.get(self.value)


class DeadLink(InputError):
    """The judge's link was revoked or renewed, or the campaign was deleted."""


class StaleTask(InputError):
    """The task has changed since it was shown, so nothing was saved. To send the answer again is no use."""


@dataclass(frozen=True, kw_only=True)
class Judge:
    campaign: str
    name: str
    token: str = field(repr=False)  # the secret in the link
    revoked: bool
    done: int  # tasks, when this was read
    total: int

    def link(self, url: str = LOCAL_URL) -> str:
        return f"{url.rstrip('/')}/judge/{self.token}/"


@dataclass(frozen=True, kw_only=True)
class Campaign:
    name: str
    protocol: Protocol
    test_set: str
    language_pair: str | None
    systems: tuple[str, ...]
    judges: tuple[Judge, ...]
    made: datetime
    seed: int
    has_references: bool
    total_segments: int  # in the source file
    segments: int  # those chosen to be judged
    tasks: int  # of all judges, so a double one counts twice
    done: int
    unassigned: int  # open tasks of revoked judges that no other judge can take
    doubled: int  # outputs, or rankings, that go to two judges
    merged: int  # outputs that need no task of their own, because they are identical to another
    reused: int  # distinct outputs, or rankings, that need no task, because they were judged before
    rejudged: int = 0  # distinct outputs that were judged before and have a task, to compare the judges


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`score` for evaltrans and da, with any `verdicts` for evaltrans; `ranks` for ranking."""

    ticket: str  # that of the task as it was shown
    # Higher than the task's, and than that of any earlier answer to it. A retry repeats the number.
    revision: int
    score: float | None = None
    ranks: Sequence[int] = ()  # for each output as shown: 1 is best, and equal ranks tie
    verdicts: Sequence[Verdict | str | None] = ()  # for each item as shown, or none at all
    seconds: float = 0.0  # spent since the task was last shown


@dataclass(frozen=True, kw_only=True)
class Task:
    """All of it may go to the judge: nothing here tells which system wrote an output."""

    ticket: str  # names this task and its items, even if they move
    revision: int  # of the latest answer, or 0
    position: int  # from 1 to total
    total: int
    done: int
    protocol: Protocol
    language_pair: str | None
    source: str
    sources_before: tuple[str, ...]  # up to two on each side, in the order of the text
    sources_after: tuple[str, ...]
    outputs: tuple[str, ...]  # one, or for ranking two to five
    outputs_before: tuple[str, ...]  # the same system's, parallel to the sources; none for ranking
    outputs_after: tuple[str, ...]
    items: tuple[str, ...]  # for evaltrans
    answer: Answer | None  # the judge's latest, with all the time spent so far


@dataclass(frozen=True, kw_only=True)
class Progress:
    done: int
    total: int
    next: int | None  # the first open position
    revision: int  # the task's now: higher than the answer's if a later one had been saved already


class Line(NamedTuple):
    """A segment of the test set, as written."""

    segment: str
    document: str | None
    source: str
    outputs: Sequence[str]  # for each system
    references: Sequence[str]


class Place(NamedTuple):
    line: int  # from 0
    system: int  # its position in the campaign
    key: int


class Output(NamedTuple):
    """One text, and all the places that have it. A judge sees it in the first."""

    target: int
    places: Sequence[Place]


class Question(NamedTuple):
    """One output to score, or several to rank. Each judge who is asked it has a task."""

    source: int
    outputs: Sequence[Output]
    # The judges and campaigns whose earlier judgments answer it, unless it has tasks that are answered too.
    reused: Sequence[tuple[str, str]] = ()


def read_outputs(stored: str) -> list[Output]:
    return [Output(target, [Place(*place) for place in places]) for target, places in json.loads(stored)]
