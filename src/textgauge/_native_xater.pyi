"""xater's search for shifts."""

from collections.abc import Sequence

def shift_edits(output: Sequence[int], reference: Sequence[int], max_steps: int) -> int | None:
    """Shifts plus edit distance, as in pyter3, or None after `max_steps` steps of 64 table cells.

    A token is given by its rank among the distinct tokens of both texts.
    """
