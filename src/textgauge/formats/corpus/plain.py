"""Plain text: one segment on each line."""

from collections.abc import Iterator

from textgauge.core.corpus import MAX_SEGMENT_LENGTH
from textgauge.core.errors import listing
from textgauge.formats.corpus.options import Request
from textgauge.formats.corpus.stream import SIZES, Batch, Column, Stream
from textgauge.io.text import TextFile

_BLANKS_SHOWN = 5


def read(file: TextFile, request: Request) -> Stream:
    """Lines without trailing whitespace, as sacreBLEU's command reads them."""
    first_blanks: list[int] = []
    blanks = 0

    def batches() -> Iterator[Batch]:
        nonlocal blanks
        before = 0
        for batch in file.batches(MAX_SEGMENT_LENGTH):
            lines = list(map(str.rstrip, batch))
            sizes = list(map(len, lines))
            if found := sizes.count(0):
                blanks += found
                if len(first_blanks) < _BLANKS_SHOWN:
                    first_blanks.extend(number for number, size in enumerate(sizes, before + 1) if not size)
            before += len(lines)
            yield {Column(request.role.value): lines, SIZES: sizes}

    def remark() -> str:
        if not blanks:
            return "none blank"
        return f"blank: line{'s' * (blanks > 1)} {listing(first_blanks, total=blanks, most=_BLANKS_SHOWN)}"

    return Stream(name=file.name, batches=batches(), unit="line", remark=remark)
