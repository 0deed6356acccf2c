"""An import whose conflicts are answered between attempts, so that no writer waits while someone thinks."""

from collections.abc import Callable
from dataclasses import dataclass, field

from textgauge.store.conflicts import Changes, Conflict, Resolver
from textgauge.store.database import Database


class Unsettled(Exception):
    """The attempt met conflicts without an answer, and was undone."""


@dataclass
class StepwiseImport:
    run: Callable[[Database, Resolver], Changes]
    conflicts: list[Conflict] = field(default_factory=list)  # in the order in which they were met
    # True takes the new one. An answer is tied to both values, so it lapses if the old one changes.
    answers: dict[Conflict, bool] = field(default_factory=dict)

    def unanswered(self) -> list[int]:
        return [at for at, conflict in enumerate(self.conflicts) if conflict not in self.answers]

    def attempt(self, database: Database, *, rest: bool | None = None) -> Changes:
        """Import all, or gather every open conflict and change nothing. `rest` answers all open ones."""
        unsettled: dict[Conflict, None] = {}

        def resolve(conflict: Conflict) -> bool:
            if (answer := self.answers.get(conflict, rest)) is None:
                unsettled[conflict] = None
            return bool(answer)

        with database.transaction():
            changes = self.run(database, resolve)
            if unsettled:
                self.conflicts = [*self.answers, *unsettled]
                raise Unsettled
        return changes
