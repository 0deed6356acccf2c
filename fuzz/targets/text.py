"""The text reader, with its encodings and compressions, and the files of plain lines."""

import bz2
import gzip
import json
import lzma
from unittest.mock import patch

from fuzz.inputs import NUMBERS, choose, ignore, seed, written
from textgauge.core.errors import InputError
from textgauge.formats.corpus import read_corpus, records
from textgauge.formats.edit_costs import cost_lines, read_costs
from textgauge.io import text
from textgauge.metrics.neural.bertscore_models import read_baseline

WORDS = NUMBERS
ENCODINGS = [None, "utf-8", "latin-1", "cp1252", "utf-16", "utf-16-le", "shift_jis", "gb18030", "iso2022_jp"]


def lines_of(path, encoding=None):
    with text.TextFile(path, encoding=encoding, warn=ignore) as file:
        return list(file.lines())


def lines(data):
    encoding, data = choose(data, ENCODINGS)
    read_lines = lines_of(written("lines.txt", data), encoding)
    assert not any(b"\n" in line.encode() for line in read_lines)
    if encoding is None and data.isascii() and b"\0" not in data and not data.startswith(b"BZh"):
        assert read_lines == (
            data.decode().replace("\r\n", "\n").removesuffix("\n").split("\n") if data else []
        )
    # Where the blocks end changes nothing.
    if encoding in (None, "utf-8"):  # In any other, a small block may happen to be UTF-8, which is refused.
        with patch.object(text, "BLOCK_SIZE", 16 + len(data) % 7):
            assert lines_of("lines.txt", encoding) == read_lines


def compressed(data):
    """The fuzzer cannot guess checksums, so the archive is made here."""
    read_lines = lines_of(written("lines.txt", b"a" + data))
    members = b"".join(gzip.compress(piece, 1) for piece in (b"a" + data[:9], data[9:]))
    try:
        assert lines_of(written("lines.gz", members)) == read_lines
    except InputError as error:
        raise AssertionError("only the compressed file is refused") from error


def json_array(data):
    """Element by element, it has the values or the fault that it has when it is parsed whole."""
    with text.TextFile(written("array.json", b"[" + data), warn=ignore) as file:
        whole = file.read()
    try:
        expected = records._DECODER.decode(whole)
    except (json.JSONDecodeError, RecursionError):
        expected = None
    try:
        values = [value for _, value, _ in records._array_values(whole, file.name)]
    except InputError:
        values = None
    assert values == expected


def documents(data):
    outputs = written("output.txt", b"a\nb\nc\n")
    for piece in read_corpus([outputs], documents=written("documents.tsv", data), warn=ignore):
        assert len(piece.documents) == len(piece)


def costs(data):
    first = cost_lines(read_costs(written("costs.tsv", data), warn=ignore))
    assert cost_lines(read_costs(written("costs.tsv", first), warn=ignore)) == first


def baselines(data):
    assert len(read_baseline(written("baseline.tsv", data), 1, ignore)) == 3


READERS = [lines, compressed, json_array, documents, costs, baselines]


def check(data):
    reader, data = choose(data, READERS)
    reader(data)


def seeds():
    sample = "The ferry leaves.\r\n\nDie Fähre 渡\n"
    for encoding in ENCODINGS:
        yield seed(READERS, lines, seed(ENCODINGS, encoding, sample.encode(encoding or "utf-8", "replace")))
    packed = (module.compress(sample.encode()) for module in (gzip, bz2, lzma))
    for content in (*packed, *map(sample.encode, ("utf-8-sig", "utf-16"))):
        yield seed(READERS, lines, seed(ENCODINGS, None, content))
    yield seed(READERS, compressed, sample)
    record = '{"a": "\\u00e9 \\ud83d\\ude00 渡", "b": [-1.5e3, true, null, -Infinity], "c": {}}'
    yield seed(READERS, json_array, f"\n{record},\r\n {record} ]\n")
    yield seed(READERS, documents, "letter\tnews\nletter\tnews\ndiary\ttravel\n")
    yield seed(READERS, documents, "document,domain\nletter,news\nletter,news\ndiary,travel\n")
    yield seed(READERS, costs, "ins\tthe\t0.5\ndel\ta\t2\nsub\tboat\tferry\t0.25\n")
    yield seed(READERS, baselines, "LAYER,P,R,F\n0,0.7,0.7,0.7\n1,0.8,0.8,0.8\n")
