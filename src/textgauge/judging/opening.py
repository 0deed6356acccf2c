"""Functions take a database by its path, or one that is open already."""

from contextlib import AbstractContextManager, nullcontext

from textgauge.core.arguments import File
from textgauge.store.database import Database

DatabaseLike = File | Database


def opened(database: DatabaseLike, *, create: bool = False) -> AbstractContextManager[Database]:
    """The caller's own database stays open."""
    return nullcontext(database) if isinstance(database, Database) else Database(database, create=create)
