"""Who settles an import's conflicts: a fixed rule, the caller's function, or a person between attempts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from textgauge.core.errors import InputError, choices, plural
from textgauge.store.conflicts import Changes, Conflict, Resolver, conflict_details
from textgauge.store.database import Database

OnConflict = Literal["ask", "old", "new"] | Resolver


def resolver(on_conflict: OnConflict) -> Resolver:
    """Return the function that settles conflicts as `on_conflict` says."""
    if callable(on_conflict):
        return on_conflict
    if on_conflict == "ask":
        return refuse
    if on_conflict not in ("old", "new"):
        raise InputError(
            f"on_conflict is {on_conflict!r}. {choices(str(on_conflict), ('ask', 'old', 'new'))}"
        )
    return lambda _: on_conflict == "new"


def refuse(conflict: Conflict) -> bool:
    """End the import at a conflict that nobody can be asked about."""
    raise InputError(
        f"conflict of {conflict.kind} at {conflict.place}: {conflict.old!r} in "
        f"{conflict_details(conflict).old_file or 'the database'}, {conflict.new!r} in the import. "
        "Nothing was changed. Choose with --on-conflict old or new."
    )


def outcome_of_new(conflict: Conflict) -> str | None:
    """Return what the target scores if the new one is taken, where that is not the new score itself."""
    details = conflict_details(conflict)
    if details.mean_with_new is None:
        return None
    others = plural(details.other_judgments, "other judgment")
    return f"The target then scores {details.mean_with_new:.3g}, the mean of this and {others}."


class UnansweredConflicts(Exception):
    """An attempt to import met conflicts that have no answer yet, and was rolled back."""


@dataclass
class StepwiseImport:
    """An import whose conflicts are answered between attempts, so no writer waits while someone thinks."""

    run: Callable[[Database, Resolver], Changes]
    conflicts: list[Conflict] = field(default_factory=list)  # in the order in which they were met
    # True takes the new one. An answer is tied to both values, so it lapses if the old one changes.
    answers: dict[Conflict, bool] = field(default_factory=dict)

    def unanswered(self) -> list[int]:
        """Return the positions of the conflicts that still need an answer."""
        return [index for index, conflict in enumerate(self.conflicts) if conflict not in self.answers]

    def attempt(self, database: Database, *, rest: bool | None = None) -> Changes:
        """Import everything, or gather every open conflict and raise `UnansweredConflicts`.

        `rest` is the answer to all conflicts that have none of their own.
        """
        unanswered: dict[Conflict, None] = {}

        def resolve(conflict: Conflict) -> bool:
            if (answer := self.answers.get(conflict, rest)) is None:
                unanswered[conflict] = None
            return bool(answer)

        with database.transaction():
            changes = self.run(database, resolve)
            if unanswered:
                self.conflicts = [*self.answers, *unanswered]
                raise UnansweredConflicts
        return changes
