"""A campaign's results as a file that `meta` reads, and for rankings `wmt rank` too."""

from textgauge.judging.opening import DatabaseLike
from textgauge.scoring.api import File


def export_campaign(database: DatabaseLike, *, name: str, file: File) -> int:
    """To a .csv or .tsv file; rankings to .csv only. Gives the number of rows."""
    raise NotImplementedError
