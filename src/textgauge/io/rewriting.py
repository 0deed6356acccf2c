"""What only some readers want done to a file's text. Each function gives a file to read in its place."""

from collections.abc import Iterator

from textgauge.io.text import TextFile


class _Rewritten(TextFile):
    def __init__(self, file: TextFile, blocks: Iterator[str]) -> None:
        self._rewritten = blocks
        super().__init__(file.path, encoding=file.encoding, warn=file.warn)
        self.name, self.is_normalized_later = file.name, file.is_normalized_later

    def _decode(self, encoding: str | None) -> Iterator[str]:
        return self._rewritten


def with_row_ends(file: TextFile) -> TextFile:
    """With LF for each CR if CR alone ends the rows, as in Excel's "CSV (Macintosh)"."""
    head = file.head()
    if "\n" in head or "\r" not in head.rstrip("\r"):
        return file
    return _Rewritten(file, _line_feeds(file.blocks()))


def without_marks(file: TextFile) -> TextFile:
    """Without the byte-order marks that begin lines where files were joined."""
    return _Rewritten(file, _unmarked(file.blocks()))


def _line_feeds(blocks: Iterator[str]) -> Iterator[str]:
    after_return = False
    for block in blocks:
        text = block.removeprefix("\n") if after_return else block
        after_return = block.endswith("\r")
        if text:
            yield text.replace("\r\n", "\n").replace("\r", "\n")


def _unmarked(blocks: Iterator[str]) -> Iterator[str]:
    at_line_start = True
    for block in blocks:
        text = block.removeprefix("\ufeff") if at_line_start else block
        at_line_start = block.endswith("\n")
        if text:
            yield text.replace("\n\ufeff", "\n")
