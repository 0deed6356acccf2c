"""Looking after campaigns: their judges, links and references. `name` is always the campaign's."""

import re
from collections.abc import Iterable
from itertools import count

from textgauge.core.arguments import File
from textgauge.core.entries import sentence, sentence_key
from textgauge.core.errors import InputError, choices, emit, plural
from textgauge.formats.corpus.options import ReadOptions
from textgauge.judging.campaigns.texts import read_references
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.report.table import printable
from textgauge.store import removing
from textgauge.store.campaigns import campaigns as book
from textgauge.store.campaigns.records import Campaign, Judge
from textgauge.store.removing import Contribution

MOST_JUDGES = 1000
_LONGEST_NAME = 100
_COMMAS, _SEMICOLONS = ",，،、､", ";；؛"
# What looks like a number, or like several people, rather than like one name.
_DOUBTFUL_JUDGES = re.compile(r"^[-+−–.]?\s*\d|\bjudges$|\s(and|[&/|+])\s", re.IGNORECASE)


def checked_name(name: str, of: str) -> str:
    name = sentence(name)
    if not 0 < len(name) <= _LONGEST_NAME or printable(name) != name:
        raise InputError(f"a {of} needs a name of 1 to {_LONGEST_NAME} printable characters.")
    return name


def parse_judges(text: str) -> int | list[str]:
    """Read the judges as people type them: their number, or a list of names."""
    text = text.strip()
    if number := re.fullmatch(r"([-+]?\d{1,9})(\s*judges?)?", text, re.IGNORECASE):
        return int(number[1])
    if set(text) & set(_COMMAS) and set(text) & set(_SEMICOLONS):
        raise InputError("the judges have both commas and semicolons between them. Use only one of the two.")
    parts = re.split(f"[{_COMMAS}{_SEMICOLONS}\t\r\n]", text)
    if len(parts) == 1 and _DOUBTFUL_JUDGES.search(text):
        raise InputError(
            f"'{text}' is not clear as the judges. Give a whole number, or names with commas between. If it "
            "is the name of one judge, put a comma after it."
        )
    return [part.strip() for part in parts if part.strip()]


def list_campaigns(database: DatabaseLike) -> list[Campaign]:
    """The oldest first."""
    with opened(database) as store, store.snapshot():
        return [book.read(store, name) for name in book.names(store)]


def campaign(database: DatabaseLike, *, name: str) -> Campaign:
    """An unknown name is an InputError, here and below."""
    with opened(database) as store:
        return book.read(store, name)


def add_judge(database: DatabaseLike, *, name: str, judge: str | None = None) -> Judge:
    """A new judge, who takes over an even share of the open tasks."""
    with opened(database) as store, store.transaction():
        taken = {sentence_key(own.name) for own in book.read(store, name).judges}
        if judge is None:
            judge = next(own for number in count(len(taken) + 1) if (own := f"judge{number}") not in taken)
        if sentence_key(judge := checked_name(judge, "judge")) in taken:
            raise InputError(f"the campaign has a judge '{judge}'. Choose another name, or renew that link.")
        book.add_judge(store, name, judge)
        return book.read(store, name).judges[-1]


def revoke_judge(database: DatabaseLike, *, name: str, judge: str) -> Campaign:
    """The link dies, the judgments stay, and the open tasks go to the other judges."""
    with opened(database) as store, store.transaction():
        book.revoke(store, name, judge)
        left = book.read(store, name)
    if left.unassigned:
        emit([f"no other judge can take {plural(left.unassigned, 'open task')}. Add a judge."])
    return left


def renew_link(database: DatabaseLike, *, name: str, judge: str) -> Judge:
    """A new link in place of the old. A revoked judge comes back, to a share of the open tasks."""
    with opened(database) as store, store.transaction():
        book.renew(store, name, judge)
        return next(own for own in book.read(store, name).judges if own.name == judge)


def add_references(
    database: DatabaseLike,
    *,
    name: str,
    reference_files: File | Iterable[File],
    encoding: str | None = None,
    force: bool = False,
) -> Campaign:
    """They take the place of any that the campaign had. Judges never see them."""
    warnings: list[str] = []
    with opened(database) as store, store.transaction():
        stored, lines = book.read(store, name), book.lines(store, name)
        options = ReadOptions(encoding=encoding, force=force, language=stored.language_pair)
        references = read_references(reference_files, stored.systems, lines, options, warnings.append)
        book.set_references(store, name, references)
        changed = book.read(store, name)
    emit(warnings)
    return changed


def delete_campaign(database: DatabaseLike, *, name: str, remove_judgments: bool = False) -> Campaign:
    """Delete a campaign with its links, tasks, times and unjudged texts, and return it as it was.

    Its judgments stay, unless `remove_judgments` is set. Without judgments, its name is free again.
    """
    with opened(database) as store, store.transaction():
        last = book.read(store, name)
        if remove_judgments:
            removing.remove_judgments(store, name, None)
        book.delete(store, name)
        return last


def contribution(database: DatabaseLike, *, name: str, judge: str | None = None) -> Contribution:
    """Count what `remove_judgments` would remove."""
    with opened(database) as store, store.snapshot():
        totals = {each.campaign: each for each in removing.contributions(store, by_judge=False)}
        live = book.names(store)
        if name not in totals and name not in live:
            remedy = choices(name, known) if (known := sorted({*totals, *live} - {""})) else ""
            raise InputError(f"there is no campaign '{name}', nor any judgment of one. {remedy}".rstrip())
        if judge is None:
            return totals.get(name, Contribution(campaign=name, judge=None))
        judges = [each.name for each in book.read(store, name).judges] if name in live else []
        by_judge = {each: Contribution(campaign=name, judge=each) for each in judges}
        by_judge |= {
            each.judge or "": each for each in removing.contributions(store) if each.campaign == name
        }
        for stored in sorted(by_judge, key=lambda stored: stored != judge):
            if sentence_key(stored) == sentence_key(judge):
                return by_judge[stored]
        raise InputError(f"the campaign has no judge '{judge}'. {choices(judge, by_judge)}")


def remove_judgments(database: DatabaseLike, *, name: str, judge: str | None = None) -> Contribution:
    """Remove the scores, rankings and verdicts of a campaign, or of one of its judges, and count them.

    The campaign may have been deleted. The name "" with a `judge` means that judge's work outside campaigns.
    Without `judge`, all tasks are open again under the same links. With one, that link ends and the tasks go
    to the others. Campaigns that reused the removed judgments get tasks in their place.
    """
    if not name and judge is None:
        raise InputError("name a campaign, or the judge whose judgments outside campaigns are to be removed.")
    with opened(database) as store, store.transaction():
        removed = contribution(store, name=name, judge=judge)
        removing.remove_judgments(store, name, removed.judge)
        unassigned = book.read(store, name).unassigned if name in book.names(store) else 0
    if unassigned:
        emit([f"no other judge can take {plural(unassigned, 'open task')}. Add a judge."])
    return removed
