"""What a judge's link does: fetch a task, and answer it."""

from textgauge.store.campaign_records import Answer, Judge, Progress, Task
from textgauge.store.database import Database


def judge_by_token(database: Database, token: str) -> Judge | None:
    """None for a link that is unknown or revoked."""
    raise NotImplementedError


def task(database: Database, judge: Judge, position: int | None = None) -> Task | None:
    """The task at this position, from 1, or the first open one. None if there is none. Raises DeadLink."""
    raise NotImplementedError


def answer(database: Database, judge: Judge, given: Answer) -> Progress:
    """The ticket says which task is meant. Raises DeadLink, StaleTask, or InputError for a bad answer."""
    raise NotImplementedError
