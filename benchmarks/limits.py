"""Refusals past the limits: whole commands on made-up files, each in a capped address space."""

import bz2
import gzip
import lzma
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import BIN, Figure, duration, output_of

_PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.compress,
    ".xz": lambda data: lzma.compress(data, preset=1),
    ".bz2": bz2.compress,
}
_GIGABYTES, _PLAIN = 4_000_000_000, 100_000_000
_BLOCK = 20_000_000

# A child's peak memory starts from its parent's, so a small process stands between us and the command.
_MEASURE = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
done = subprocess.run(sys.argv[2:], cwd=sys.argv[1], capture_output=True, text=True, timeout=120)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(done.returncode, used.ru_utime + used.ru_stime, used.ru_maxrss, repr(done.stderr[-400:]))
"""


class Case(NamedTuple):
    """A file of `head` and then `unit`, repeated to `size` bytes. The command has it in place of {}."""

    work: str
    name: str
    command: str
    says: str
    unit: bytes
    size: int = _GIGABYTES
    head: bytes = b""

    def write(self, folder: Path) -> None:
        path = folder / self.name
        pack = _PACKERS.get(path.suffix, bytes)
        block = pack(self.unit * max(1, min(self.size, _BLOCK) // len(self.unit)))
        with path.open("wb") as file:
            file.writelines([pack(self.head), *[block] * max(1, self.size // _BLOCK)])


def _tar_header(kind: bytes) -> bytes:
    member = tarfile.TarInfo("package/README")
    member.type, member.size = kind, _GIGABYTES
    return member.tobuf(tarfile.GNU_FORMAT)


def _sentence(words: int) -> bytes:
    return "".join(f"{n}\tword\t_\tX\t_\t_\t{n - 1}\tdep\t_\t_\n" for n in range(1, words + 1)).encode()


def _entities(root: str) -> bytes:
    """Ten levels of ten references each."""
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE {root} [<!ENTITY e0 "text">{levels}]>\n<{root}>&e10;</{root}>\n'.encode()


_SCORE, _META, _IMPORT = "score {} -r {}", "meta {} --human {}", "db import new.db {}"
_MARKUP, _F1 = "markup score small.xml -r {}", "f1 {} --gold {}"
_TABLE = b"system,segment,score\n"


def cases() -> list[Case]:
    return [
        *(Case(f"one line, {end}", f"a.txt{end}", _SCORE, "longer than", b"a") for end in _PACKERS),
        *(Case(f"empty lines, {end}", f"a.txt{end}", _SCORE, "unpack to", b"\n") for end in _PACKERS),
        *(
            Case(
                f"long lines, {end}",
                f"a.txt{end}",
                "compare {} b={} -r {} -m wer",
                "unpack to",
                b"a" * 9999 + b"\n",
            )
            for end in _PACKERS
        ),
        Case("empty lines in a table", "a.csv.gz", _META, "unpack to", b"\n", head=_TABLE),
        Case("one line in a table", "a.csv.gz", _META, "longer than", b"a", head=_TABLE),
        Case("columns in a header", "a.csv", _SCORE, "columns", b"a,", 20_000_000),
        Case("columns in a row", "a.csv", _META, "columns", b'"ab",', 20_000_000, _TABLE),
        Case("an open quote", "a.csv", _SCORE, "never closed", b"some words\n", _PLAIN, b'output\n"'),
        Case("a JSON record", "a.jsonl", _SCORE, "longer than", b"a", _PLAIN, b'{"output": "'),
        Case("a JSON array", "a.json.gz", _SCORE, "read whole", b"a", 600_000_000, b'[{"output": "'),
        Case("JSON depth", "a.json", _SCORE, "too deeply", b"[", 1_000_000),
        Case("JSON depth in scores", "a.json", "meta {} --human small.txt", "deep", b"[", 1_000_000),
        Case("XML that is read whole", "a.xml.gz", _SCORE, "read whole", b"a", 600_000_000, b"<dataset>"),
        Case("SGML that is read whole", "a.sgm.bz2", _SCORE, "unpack to", b"a", head=b"<tstset>"),
        Case("XML depth, WMT", "a.xml", _SCORE, "too deeply", b"<a>", 30_000_000, b"<dataset>"),
        Case("XML depth, rankings", "a.xml", "wmt rank {}", "too deeply", b"<HIT>", 30_000_000),
        Case("XML depth, EvalTrans", "a.etdb.xml", _IMPORT, "belongs", b"<database>\n", _PLAIN),
        Case("XML depth, markup", "a.xml", _MARKUP, "256", b"<a>", 900_000),
        Case(
            "XML depth, catalog",
            "a.xml",
            "markup score small.xml -r small.xml -m validation --catalog {}",
            "deep",
            b"<group>",
            30_000_000,
            b"<catalog>",
        ),
        Case("entities, WMT", "a.xml", _SCORE, "entities", _entities("dataset"), 1),
        Case("entities, rankings", "a.xml", "wmt rank {}", "entities", _entities("HIT"), 1),
        Case("entities, EvalTrans", "a.etdb.xml", _IMPORT, "entities", _entities("database"), 1),
        Case("entities, markup", "a.xml", _MARKUP, "entit", _entities("a"), 1),
        Case("a markup document", "a.xml", _MARKUP, "longer than", b"<b/>", _PLAIN, b"<a>"),
        Case(
            "an open comment, EvalTrans",
            "a.etdb.xml",
            _IMPORT,
            "longer than",
            b"words\n",
            _PLAIN,
            b"<database><!--",
        ),
        Case(
            "a text, EvalTrans",
            "a.etdb.xml",
            _IMPORT,
            "longer than",
            b"words\n",
            _PLAIN,
            b"<database><source><s_sent>",
        ),
        Case("a line of CoNLL-U", "a.conllu.gz", _F1, "longer than", b"a"),
        Case("a sentence of CoNLL-U", "a.conllu", _F1, "words", b"\n", 1, _sentence(600_000)),
        Case(
            "a tar archive",
            "a.tar.bz2",
            "wmt score {} -m bleu -o out",
            "unpack to",
            b"a",
            head=_tar_header(b"0"),
        ),
        Case(
            "a tar header", "a.tar.gz", "wmt score {} -m bleu -o out", "header", b"a", head=_tar_header(b"L")
        ),
    ]


def attempt(folder: Path, command: str) -> tuple[int, float, float, str]:
    """The exit status, the processor's seconds, the peak in megabytes, and the end of the message."""
    measure = [sys.executable, "-S", "-c", _MEASURE, folder, BIN / "textgauge", *command.split()]
    status, seconds, peak, message = output_of(measure).split(maxsplit=3)
    return int(status), float(seconds), int(peak) / 1e3, message


def refusals() -> Iterator[Figure]:
    for case in cases():
        with tempfile.TemporaryDirectory() as name:
            case.write(folder := Path(name))
            (folder / "small.xml").write_text("<a>text</a>")
            (folder / "small.txt").write_text("1\n2\n")
            status, seconds, peak, message = attempt(folder, case.command.replace("{}", case.name))
        if status != 2 or case.says not in message:
            raise SystemExit(f"{case.work}: status {status}, {message}")
        yield Figure(f"refusal, {case.work}", duration(seconds), "", peak, " MB", 500, lower_is_better=True)


BENCHMARKS = {"limits": refusals}
