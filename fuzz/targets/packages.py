"""Tar archives, WMT's packages and submissions, and BEAMetrics' processed files."""

import bz2
import gzip
import io
import json
import shutil
import tarfile
from pathlib import Path

import textgauge
from fuzz.inputs import CUT, NUMBERS, choose, ignore, retyped, seed, split, written
from textgauge.io.archive import tar_members
from textgauge.wmt.package import open_package

WORDS = [
    *NUMBERS,
    "H0/",
    "../",
    ".sgm",
    ".xml",
    ".gz",
    "testB2016",
    "GNU.sparse.map=",
    "size=",
    "hdrcharset=",
]
WORDS += ["pairs", "better-worse", "NaN", "[]", "{}"]
_BLOCK, _CHECKSUM = tarfile.BLOCKSIZE, slice(148, 156)


def packed(files, form=tarfile.PAX_FORMAT, **fields):
    """Without the padding to 10 kB."""
    out = io.BytesIO()
    archive = tarfile.open(fileobj=out, mode="w", format=form)  # noqa: SIM115
    for name, content in files.items():
        member = tarfile.TarInfo(name)
        member.size = len(content)
        for field, value in fields.items():
            setattr(member, field, value)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue() + bytes(_BLOCK)


def archives(data):
    tar_members(Path(written("archive.tar", data)))


def headers(data):
    """The fuzzer cannot guess checksums, so each header gets its own."""
    blocks = [bytearray(data[offset : offset + _BLOCK]) for offset in range(0, len(data), _BLOCK)]
    for block in blocks:
        if block[257:262] == b"ustar":
            block[_CHECKSUM] = b" " * 8
            block[_CHECKSUM] = b"%06o\0 " % sum(block)
    archives(b"".join(blocks))


def package(data):
    """Each part is a file's name, a line feed, and its content."""
    parts = (part.partition(b"\n") for part in data.split(CUT))
    files = {name.decode(errors="surrogateescape"): content for name, _, content in parts}
    with open_package(written("package.tar", packed(files)), warn=ignore) as test_sets:
        for test_set in test_sets:
            corpus = test_set.read()
            assert all(len(texts) == len(corpus) for texts in corpus.outputs.values())


def submission(data):
    level, data = choose(data, _LEVELS)
    path = written(f"bleu.{level}.score.gz", gzip.compress(data, 1))
    alone = textgauge.check_submission(path)
    assert all(problem.cause and problem.remedy for problem in alone)
    assert textgauge.check_submission(path, package=written("package.tar", _PACKED)) or not alone


def processed(data):
    name, data = choose(data, _SETS)
    records, about = split(data, 2)
    shutil.rmtree("processed", ignore_errors=True)
    Path("processed").mkdir()
    written(f"processed/{name}.json", records)
    if about:
        written(f"processed/{name}.about.json", about)
    for table in textgauge.bench_tables("processed").tables:
        assert all(value is None or abs(value) < 1.001 for row in table.rows for value in row.values)


def retyped_files(data):
    name, data = choose(data, [*_SETS, None])
    parts = [retyped(_RECORDS, data)] if name else [_RECORDS, retyped(_ABOUT, data)]
    processed(seed(_SETS, name or "ferry", *parts))


READERS = [archives, headers, package, submission, processed, retyped_files]


def check(data):
    reader, data = choose(data, READERS)
    reader(data)


_LEVELS = ["sys", "seg"]
_SETS = ["ferry", "processed.pascal50s", "processed.wmt2019.de-en"]
_FILES = {
    "p/test2016-deen-src.de": "Fähre\nBoot\n".encode(),
    "p/test2016-deen-ref.en": b"a ferry\na boat\n",
    "p/test2016.A.1.de-en": b"ferry\nboat\n",
}
_PACKED = packed(_FILES)
_RECORDS = json.dumps(
    {index: {"fluency": index % 2, "ref_1": {"bleu": index * index / 2}} for index in range(4)}
)
_ABOUT = """{"format": 1, "name": "ferry", "family": null, "design": "ratings", "short_name": "F", "task": "",
"dimensions": ["fluency"], "original": false,
"metrics": {"bleu": {"label": "BLEU", "higher_is_better": true, "needs_references": true}}}"""


def seeds():
    for form in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        content = packed({f"top/{'é' * 45}/{'a' * 20}": b"a ferry\n", "top/b": b""}, form)
        yield from (seed(READERS, reader, content) for reader in (archives, headers))
    sparse = [
        {"type": tarfile.GNUTYPE_SPARSE},
        {"pax_headers": {"GNU.sparse.map": "0,1", "GNU.sparse.size": "9"}},
    ]
    sparse.append({"pax_headers": {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}})
    yield from (seed(READERS, headers, packed({"top/a": b"1\n0\n1\n"}, **fields)) for fields in sparse)
    yield from (seed(READERS, archives, module.compress(_PACKED)) for module in (gzip, bz2))

    files = [name.encode() + b"\n" + content for name, content in _FILES.items()]
    sgml = '<refset><doc sysid="ref" docid="d"><seg id="1">a</seg><seg id="2">b</seg></doc></refset>'
    xml = '<dataset id="t"><doc id="d"><src lang="de"><seg id="1">s</seg></src>'
    xml += '<ref lang="en" translator="A"><seg id="1">r</seg></ref>'
    xml += '<hyp lang="en" system="X"><seg id="1">x</seg></hyp></doc></dataset>'
    yield seed(READERS, package, *files, "p/H0/test2016.hybrid.1.de-en\nferry\nship\n")
    yield seed(READERS, package, *files, f"p/testB2016-deen-ref.en.sgm\n{sgml}")
    yield seed(READERS, package, "t.de-en.src.de\na\n", "t.de-en.ref.A.en\nb\n", "t.de-en.hyp.X.en\nc\n")
    yield seed(READERS, package, f"all.xml\n{xml}")

    row = "bleu\tde-en\ttest2016\tA.1\t"
    yield seed(READERS, submission, seed(_LEVELS, "sys", f"{row}0.3\n"))
    yield seed(READERS, submission, seed(_LEVELS, "seg", f"{row}1\t0.3\n{row}2\t-1e-2\n"))

    yield from (seed(READERS, processed, seed(_SETS, name, _RECORDS)) for name in _SETS)
    yield seed(READERS, processed, seed(_SETS, "ferry", _RECORDS, _ABOUT))
    yield from (seed(READERS, retyped_files, bytes([which])) for which in range(4))
