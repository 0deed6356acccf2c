"""Who settles an import's conflicts: a rule, the person at the terminal, or nobody."""

import sys
from typing import Literal

from textgauge.core.errors import InputError, choices, plural
from textgauge.report.table import printable
from textgauge.store.conflicts import Conflict, Resolver, circumstances

OnConflict = Literal["ask", "old", "new"] | Resolver

_ANSWERS = {"o": "old", "n": "new", "ao": "all old", "an": "all new", "q": "abort"}


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def resolver(on_conflict: OnConflict) -> Resolver:
    if callable(on_conflict):
        return on_conflict
    if on_conflict == "ask":
        return Asker() if can_ask() else refuse
    if on_conflict not in ("old", "new"):
        raise InputError(
            f"on_conflict is {on_conflict!r}. {choices(str(on_conflict), ('ask', 'old', 'new'))}"
        )
    return lambda _: on_conflict == "new"


def refuse(conflict: Conflict) -> bool:
    raise InputError(
        f"conflict of {conflict.kind} at {conflict.place}: {conflict.old!r} in "
        f"{circumstances(conflict).old_file or 'the database'}, {conflict.new!r} in the import. Nothing was "
        "changed. Choose with --on-conflict old or new."
    )


def outcome_of_new(conflict: Conflict) -> str | None:
    """Say what the target scores if the new one is taken, where that is not the new score itself."""
    known = circumstances(conflict)
    if known.mean_with_new is None:
        return None
    others = plural(known.other_judgments, "other judgment")
    return f"The target then scores {known.mean_with_new:.3g}, the mean of this and {others}."


class Asker:
    """Asks on standard error, until an answer is given for all."""

    def __init__(self) -> None:
        self._answer = ""

    def __call__(self, conflict: Conflict) -> bool:
        if not self._answer.startswith("all"):
            old_file, outcome = circumstances(conflict).old_file, outcome_of_new(conflict)
            lines = (
                f"Conflict of {conflict.kind} at {conflict.place}",
                f"  old: {conflict.old}" + (f" (from {old_file})" if old_file else ""),
                f"  new: {conflict.new}" + (f" ({outcome})" if outcome else ""),
            )
            print(*map(printable, lines), sep="\n", file=sys.stderr)
            self._answer = _answer()
        if self._answer == "abort":
            raise InputError(
                "the import was aborted. Nothing was changed. --on-conflict settles all conflicts."
            )
        return self._answer.endswith("new")


def _answer() -> str:
    while True:
        offered = ", ".join(f"{answer} ({short})" for short, answer in _ANSWERS.items())
        print(f"Take {offered}? ", end="", file=sys.stderr, flush=True)
        typed = " ".join((sys.stdin.readline() or "abort").lower().split())
        if (answer := _ANSWERS.get(typed, typed)) in _ANSWERS.values():
            return answer
