from typing import NamedTuple


class Key(NamedTuple):
    """What a text, a score or a judgment belongs to. A part is None where there is only one.

    A key without a segment stands for a whole system. It is a tuple, not a dataclass, because score
    files are joined on hundreds of thousands of keys.
    """

    test_set: str | None = None
    language_pair: str | None = None
    system: str | None = None
    segment: str | None = None
