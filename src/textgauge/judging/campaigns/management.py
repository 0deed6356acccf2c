"""Looking after campaigns: their judges, links and references. `name` is always the campaign's."""

from collections.abc import Iterable

from textgauge.judging.opening import DatabaseLike
from textgauge.scoring.api import File
from textgauge.store.campaign_records import Campaign, Judge


def list_campaigns(database: DatabaseLike) -> list[Campaign]:
    raise NotImplementedError


def campaign(database: DatabaseLike, *, name: str) -> Campaign:
    """An unknown name is an InputError, here and below."""
    raise NotImplementedError


def add_judge(database: DatabaseLike, *, name: str, judge: str | None = None) -> Judge:
    raise NotImplementedError


def revoke_judge(database: DatabaseLike, *, name: str, judge: str) -> Campaign:
    raise NotImplementedError


def renew_link(database: DatabaseLike, *, name: str, judge: str) -> Judge:
    raise NotImplementedError


def add_references(
    database: DatabaseLike, *, name: str, reference_files: File | Iterable[File], encoding: str | None = None
) -> Campaign:
    raise NotImplementedError


def delete_campaign(database: DatabaseLike, *, name: str) -> Campaign:
    raise NotImplementedError
