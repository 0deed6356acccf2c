import os
from dataclasses import replace

import pytest

from textgauge.formats.corpus import ReadOptions, read_corpus


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write text or bytes to a file in an empty working directory, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def read(warnings):
    """The whole corpus as one part. Keywords are those of ReadOptions."""

    def paths(files):
        return list(map(str, files if isinstance(files, list) else [files]))

    def read(outputs, references=None, source=None, **options):
        parts = list(
            read_corpus(
                paths(outputs),
                paths(references or []),
                source and str(source),
                options=ReadOptions(**options),
                warn=warnings.append,
            )
        )
        first = parts[0]
        return replace(
            first,
            outputs={name: [text for part in parts for text in part.outputs[name]] for name in first.outputs},
            **{
                column: [entry for part in parts for entry in getattr(part, column)]
                for column in ("references", "sources", "documents", "domains", "ids")
                if getattr(first, column) is not None
            },
        )

    return read
