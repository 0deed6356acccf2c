"""How long after Ctrl-C a busy command is gone, with all its children."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.harness import BIN, Figure, duration, output_of
from benchmarks.scaling_inputs import Inputs, Size

_PATIENCE = 20  # seconds


@dataclass(frozen=True)
class Job:
    work: str
    folder: str
    line: str  # the command's arguments, or a call of the API
    busy: float = 0.8  # CPU seconds before the signal
    waits: float = 0  # and seconds on the clock

    @property
    def is_command(self) -> bool:
        return not self.line.startswith("textgauge.")


_CORPUS = "sys0.txt sys1.txt sys2.txt -r reference.txt -s source.txt -l de-en"
_FILES = (
    "['sys0.txt', 'sys1.txt'], reference_files='reference.txt', source_file='source.txt', language='de-en'"
)
# With the folder whose segments are about as long as the kernel takes.
_KERNELS = {
    **dict.fromkeys(["bleu,chrf,nist,cider,sari", "ter", "cer,cder", "rougel", "meteor"], "long"),
    "character": "pages",
}
_META = "meta scores.tsv --human human.csv --level segment --resamples 100000"

JOBS = [
    Job("start-up", "usual", f"score {_CORPUS}", busy=0.06),
    Job("waiting on standard input", "usual", "score - -r reference.txt", busy=0, waits=1),
    *(
        Job(f"{name}, long segments", folder, f"score {_CORPUS} -m {name}")
        for name, folder in _KERNELS.items()
    ),
    *(
        Job(f"{name}, from Python", folder, f"textgauge.score_files({_FILES}, metrics={name!r})")
        for name, folder in _KERNELS.items()
    ),
    Job("xater, from Python", "pages", "textgauge.score_markup('sys0.xml', reference_files='source.xml')"),
    Job("f1, from Python", "long", "textgauge.score_treebank('sys0.conllu', gold='reference.conllu')"),
    Job("large corpus, n-grams", "large", f"score {_CORPUS} -m bleu,chrf,nist,cider,sari"),
    Job("large corpus, edits", "large", f"score {_CORPUS} -m ter,cer,cder,rougel,character,meteor"),
    Job("sacrebleu", "large", "sacrebleu reference.txt -i sys0.txt sys1.txt -m bleu chrf ter --paired-bs"),
    Job("a Python metric", "usual", f"score {_CORPUS} -m custom:file=../busy.py"),
    Job("a local cluster, starting", "large", f"score {_CORPUS} -m character --cluster local", busy=1.5),
    Job("a local cluster, scoring", "large", f"score {_CORPUS} -m character --cluster local", busy=6),
    Job("compare", "usual", f"compare {_CORPUS} --resamples 1000000 --html page.html"),
    Job("mbr", "large", "mbr sys0.txt -n 3000 -m ter"),
    Job("meta", "usual", f"{_META} --ci --test permutation", busy=1.5),
    Job("tune", "usual", f"tune {_CORPUS} --human human.csv --folds 1000 -o fit.json", busy=1.5),
    Job("wmt rank", "usual", "wmt rank rankings.csv --runs 100000"),
    Job("wmt hybrids", "usual", "wmt hybrids package -n 10000 -o hybrids"),
    Job("bench run", "usual", "bench run ratings.tsv -m chrf --resamples 20000 -o results", busy=2),
    Job("db import", "large", "db import new.db judged.txt"),
    Job("db train", "usual", "db train judged.db --rounds 1000 -o costs.tsv"),
    Job("f1", "long", "f1 sys0.conllu --gold reference.conllu"),
    Job("markup score", "pages", "markup score sys0.xml -r source.xml -m xater"),
    Job("serve", "usual", "serve judged.db --port 0", busy=0.5, waits=2),
]


def _lay_out(root: Path) -> None:
    def inputs(name: str, size: Size) -> Inputs:
        (root / name).mkdir()
        return Inputs(root / name, size)

    def repeat(path: Path, times: int) -> None:
        path.write_bytes(path.read_bytes() * times)

    usual = inputs("usual", Size())
    for write in "plain human scores rankings package ratings aachen".split():
        getattr(usual, write)()
    output_of([BIN / "textgauge", "db", "import", usual.folder / "judged.db", usual.folder / "judged.txt"])
    long = inputs("long", Size(segments=1, words=100_000))
    long.plain()
    long.conllu()
    pages = inputs("pages", Size(segments=20, words=4500))
    pages.plain()
    for name in "sys0", "source":
        words = (pages.folder / f"{name}.txt").read_text("utf-8").split()[:2400]
        elements = "".join(f"<p>{word[0]}</p>" for word in words)
        (pages.folder / f"{name}.xml").write_text(f"<text>{elements}</text>", "utf-8")
    large = inputs("large", Size(segments=30_000))
    large.plain()
    for path in [*long.folder.iterdir(), *pages.folder.glob("*.txt"), *large.folder.iterdir()]:
        repeat(path, 10)
    for path in long.folder.glob("*.txt"):
        repeat(path, 5)
    large.aachen()
    (root / "busy.py").write_text("def busy(output):\n    while True:\n        pass\n")


def _cpu_seconds(process: psutil.Process) -> float:
    total = 0.0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:2])
    return total


def _delay(job: Job, root: Path) -> float:
    """As a terminal does, we signal the whole group. All in it share the output, which ends with the last."""
    folder = root / job.folder
    before = set(folder.iterdir())
    command: list[str | Path] = [sys.executable, "-c", f"import textgauge; {job.line}"]
    with subprocess.Popen(
        [BIN / "textgauge", *shlex.split(job.line)] if job.is_command else command,
        cwd=folder,
        env=os.environ | {"TEXTGAUGE_CACHE": str(root / "cache"), "TMPDIR": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout
        try:
            time.sleep(job.waits)
            while process.poll() is None and _cpu_seconds(psutil.Process(process.pid)) < job.busy:
                time.sleep(0.01)
            if process.returncode is not None:
                raise SystemExit(f"{job.work} ended before the signal: {process.stdout.read()[-500:]!r}")
            sent = time.perf_counter()
            os.killpg(process.pid, signal.SIGINT)
            printed = process.communicate(timeout=_PATIENCE)[0]
            delay = time.perf_counter() - sent
        except subprocess.TimeoutExpired:
            return _PATIENCE
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    left = sorted(path.name for path in set(folder.iterdir()) - before)
    if process.returncode != -signal.SIGINT or left or (job.is_command and b"Traceback" in printed):
        raise SystemExit(
            f"{job.work} ended with {process.returncode}, left {left}, and printed {printed[-500:]!r}"
        )
    return delay


def interrupts(jobs: Sequence[Job] = JOBS) -> Iterator[Figure]:
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    try:
        with tempfile.TemporaryDirectory() as root:
            _lay_out(Path(root))
            for job in jobs:
                delay = _delay(job, Path(root))
                yield Figure(f"Ctrl-C: {job.work}", duration(delay), "", delay, " s", 1, lower_is_better=True)
    finally:
        signal.signal(signal.SIGINT, inherited)


BENCHMARKS = {"interrupts": interrupts}
