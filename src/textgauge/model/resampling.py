"""The names of what can be resampled. Kept apart, so that a command can offer them without loading `stats`."""

from typing import Literal

# A block is a run of consecutive lines.
Unit = Literal["document", "block", "segment"]
