"""What a small change must know of a large database, without reading its judgments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from textgauge.core.judgments import JudgedText, Scale
from textgauge.core.key import Key
from textgauge.store.database import Database, querying
from textgauge.store.dimensions import SCALE_COLUMNS, scale_of
from textgauge.store.recording import FIND_KEY


class Dimensions(NamedTuple):
    """As `Database.judgments` gives them."""

    scales: Mapping[str, Scale]
    main_dimensions: Sequence[str]


def known_dimensions(database: Database) -> Dimensions:
    query = f"""SELECT name, main, {SCALE_COLUMNS} FROM dimensions d WHERE superseded IS NULL
        AND EXISTS (SELECT 1 FROM judgments WHERE +dimension = d.id AND superseded IS NULL) ORDER BY id"""
    with querying(database) as connection:
        rows = connection.execute(query).fetchall()
    scales = {row[0]: scale_of(row[2:]) for row in rows}
    return Dimensions(scales, [row[0] for row in rows if row[1]] or list(scales))


def known_texts(database: Database, keys: Iterable[Key]) -> Iterator[JudgedText | None]:
    """For each key, as written."""
    with querying(database) as connection:
        for key in keys:
            found = connection.execute(FIND_KEY, [part or "" for part in key]).fetchall()
            yield JudgedText(*found[0][2:]) if found and found[0][1] is not None else None
