"""A focus: the regular expression that chooses which tokens count."""

import re
from collections.abc import Callable

from textgauge.core.errors import InputError


def focus_test(focus: str | None) -> Callable[[str], object] | None:
    """Return a test of whether a whole token matches the expression, or None if there is no focus."""
    if focus is None or focus == "":
        return None
    if not isinstance(focus, str):
        raise InputError(f"focus must be a regular expression in a string, not {focus!r:.60}.")
    try:
        return re.compile(focus).fullmatch
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(
            f"the focus '{focus}' is not a regular expression ({error}). To match a character such as ( or "
            "?, put a backslash before it."
        ) from None
