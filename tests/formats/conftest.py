import pytest

from textgauge.core.corpus import whole_corpus
from textgauge.formats.corpus import ReadOptions, read_corpus


@pytest.fixture
def write(write):
    """Takes a file's exact content, not its lines: here the line ends are under test."""
    return lambda name, content: write(name, content.encode() if isinstance(content, str) else content)


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def read(warnings):
    """The whole corpus as one part. Keywords are those of ReadOptions."""

    def paths(files):
        return list(map(str, files if isinstance(files, list) else [files]))

    def read(outputs, references=None, source=None, **options):
        parts = read_corpus(
            paths(outputs),
            paths(references or []),
            source and str(source),
            options=ReadOptions(**options),
            warn=warnings.append,
        )
        return whole_corpus(list(parts))

    return read
