"""Long lists are shown a page at a time."""

import math
from collections.abc import Sequence
from typing import TypeVar

PER_PAGE = 50
_Row = TypeVar("_Row")


def page_of(rows: Sequence[_Row], page: int) -> tuple[list[_Row], int, int]:
    """The rows on the nearest page that exists, its number from 1, and the number of pages."""
    last = max(1, math.ceil(len(rows) / PER_PAGE))
    page = min(max(page, 1), last)
    return list(rows[(page - 1) * PER_PAGE : page * PER_PAGE]), page, last
