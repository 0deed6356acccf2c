"""How the commands' CPU time and peak memory grow, from a usual input to one of ten times the size."""

import os
import shlex
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import BIN, Figure, usage_of
from benchmarks.scaling_inputs import Inputs, Size
from textgauge.report.table import Table

_FACTOR = 10
_SLACK = 1.5  # for sorting, for caches that the larger input outgrows, and for noise
_TRIES = 3


class Cost(NamedTuple):
    seconds: float  # of the processor
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def _noise(start: Cost) -> Cost:
    """Less than this cannot be told from the cost of starting."""
    return Cost(max(0.1, start.seconds / 4), 5)


@dataclass(frozen=True)
class Job:
    """Commands that run in turn in one folder, by their labels."""

    writers: Sequence[Callable[[Inputs], None]]
    commands: dict[str, str]
    usual: Size
    grown: str  # fields of Size, which grow one at a time
    quadratic: str = ""  # the one in which the job itself is

    def sizes(self) -> dict[str, Size]:
        """The least shows what it costs to start."""
        return {
            "least": replace(self.usual, segments=min(20, self.usual.segments // 10)),
            "usual": self.usual,
            **{
                field: replace(self.usual, **{field: _FACTOR * getattr(self.usual, field)})
                for field in self.grown.split()
            },
        }


_CORPUS = "OUTPUTS -r reference.txt -s source.txt -l de-en"
_AGAINST = "j.db -s source.txt"
_TEXTS = "-s source.txt --outputs OUTPUTS"
_ONE = Size(systems=1)
_JUDGED = Size(segments=1000, systems=5)

JOBS = [
    Job(
        [Inputs.plain], {"score, text": f"score {_CORPUS} -m bleu,chrf,ter"}, Size(), "segments systems words"
    ),
    Job(
        [Inputs.json_lines, Inputs.json_array, Inputs.table, Inputs.sgml],
        {
            "score, JSON Lines": "score set.jsonl",
            "score, a JSON array": "score set.json",
            "score, CSV": "score set.csv",
            "score, TSV": "score set.tsv",
            "score, SGML": "score sys0.sgm -r reference.sgm",
        },
        _ONE,
        "segments",
    ),
    Job([Inputs.xml], {"score, XML": "score set.xml"}, Size(), "segments systems"),
    Job(
        [Inputs.plain],
        {"compare": f"compare {_CORPUS}", "compare --html": f"compare {_CORPUS} --html c.html"},
        Size(),
        "segments systems words",
    ),
    Job(
        [Inputs.candidates],
        {"mbr": "mbr candidates.txt -n SYSTEMS"},
        Size(segments=200, systems=32),
        "segments systems",
        quadratic="systems",
    ),
    Job(
        [Inputs.scores, Inputs.human],
        {"meta": "meta scores.tsv --human human.csv --level segment"},
        _JUDGED,
        "segments systems metrics",
    ),
    Job(
        [Inputs.plain, Inputs.human],
        {"tune": f"tune {_CORPUS} --human human.csv -m bleu,chrf,length -o fit.json"},
        _JUDGED,
        "segments systems",
    ),
    Job(
        [Inputs.package, Inputs.assessed],
        {
            "wmt score": "wmt score package -m chrf -o out",
            "wmt check": "wmt check out/chrf.seg.score.gz --package package",
            "wmt hybrids": "wmt hybrids package -n 100 -o hybrids",
            "wmt locate": "wmt locate package --human DA.human.de-en -o located.tsv",
        },
        Size(),
        "segments systems",
    ),
    Job(
        [Inputs.rankings],
        {"wmt rank": "wmt rank rankings.csv --runs 100"},
        Size(systems=10),
        "segments systems",
        quadratic="systems",
    ),
    Job(
        [Inputs.ratings],
        {"bench run": "bench run ratings.tsv -m chrf -o results"},
        Size(segments=100, systems=10),
        "segments systems",
    ),
    Job(
        [Inputs.plain, Inputs.human],
        {
            "db import, a table": f"db import j.db human.csv {_TEXTS} --scale da",
            "db import, a row more": "db import j.db row.csv",
            "db export": "db export j.db all.csv",
            "db sample": f"db sample {_AGAINST} reference.txt -n 100",
            "db estimate": f"db estimate {_AGAINST} sys0.txt",
            # This campaign reuses every judgment, so its status is that of a finished one.
            "campaign create": f"campaign create j.db spring {_CORPUS} --protocol da --judges 5",
            "campaign dashboard": "campaign status j.db spring --no-metrics",
            "campaign status": "campaign status j.db spring",
        },
        _JUDGED,
        "segments systems",
    ),
    Job([Inputs.mqm], {"db import, MQM": "db import j.db mqm.tsv"}, _JUDGED, "segments"),
    Job(
        [Inputs.plain, Inputs.aachen],
        {
            "db import, Aachen": "db import j.db judged.txt",
            "db check": "db check j.db",
            "db extrapolate": f"db extrapolate {_AGAINST} reference.txt",
            "db evaluate": f"db evaluate {_AGAINST} reference.txt",
        },
        _JUDGED,
        "segments systems",
    ),
    Job([Inputs.conllu], {"f1": "f1 sys0.conllu --gold reference.conllu"}, _ONE, "segments words"),
    Job(
        [Inputs.documents],
        {"markup run": "markup run --datadir data -e dummy -m xater"},
        Size(segments=100, systems=1),
        "segments",
    ),
    Job(
        [Inputs.markup],
        {"markup score": "markup score output.xml -r reference.xml -m xater"},
        Size(segments=100, systems=1),
        "segments",
        quadratic="segments",
    ),
]


def costs(job: Job, size: Size) -> list[Cost]:
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder), size)
        for write in job.writers:
            write(inputs)
        outputs = " ".join(f"{name}.txt" for name in inputs.systems)
        return [
            _cost(command.replace("OUTPUTS", outputs).replace("SYSTEMS", str(size.systems)), folder)
            for command in job.commands.values()
        ]


def _cost(command: str, folder: str) -> Cost:
    alone = {"TEXTGAUGE_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TEXTGAUGE_CACHE": f"{folder}/cache"}
    used = usage_of([BIN / "textgauge", *shlex.split(command)], folder=folder, env=os.environ | alone)
    return Cost(used.processor_seconds, used.megabytes)


@dataclass(frozen=True)
class Row:
    job: Job
    label: str
    costs: dict[str, Cost]  # by the names of the job's sizes

    def growth(self, field: str) -> float:
        """Of time or of memory, whichever is more. The cost of starting would hide it, and is taken off."""
        start = self.costs["least"]
        return max(
            (grown - least) / max(usual - least, noise)
            for least, usual, grown, noise in zip(
                start, self.costs["usual"], self.costs[field], _noise(start), strict=True
            )
        )

    def figures(self) -> Iterator[Figure]:
        for field in self.job.grown.split():
            yield Figure(
                f"{self.label}: growth at ten times the {field}",
                str(self.costs[field]),
                "",
                self.growth(field),
                "x",
                must=_SLACK * _FACTOR ** (2 if field == self.job.quadratic else 1),
                lower_is_better=True,
            )

    def cells(self) -> list[str]:
        shown = {
            field: f"{self.costs[field]} ({self.growth(field):.0f}x)" for field in self.job.grown.split()
        }
        usual = self.job.usual
        return [
            self.label,
            f"{usual.segments:,} × {usual.systems}",
            str(self.costs["least"]),
            str(self.costs["usual"]),
            shown.pop("segments"),
            shown.pop("systems", ""),
            "".join(f"{field}: {cost}" for field, cost in shown.items()),
        ]


def measure(job: Job) -> list[Row]:
    """The median of each cost counts. The lowest would favour short runs, which can fall in a quiet moment.

    All sizes run again if the job misses.
    """
    sizes = job.sizes()
    runs: dict[str, list[list[Cost]]] = {name: [] for name in sizes}
    for _ in range(_TRIES):
        for name in ["least", "usual"] * _TRIES + job.grown.split():
            runs[name].append(costs(job, sizes[name]))
        rows = [
            Row(
                job, label, {name: _median([run[index] for run in repeats]) for name, repeats in runs.items()}
            )
            for index, label in enumerate(job.commands)
        ]
        if all(figure.meets(figure.must) for row in rows for figure in row.figures()):
            break
    return rows


def _median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def scaling(jobs: Sequence[Job] = JOBS) -> Iterator[Figure | Table]:
    with ProcessPoolExecutor(2) as pool:
        rows = [row for job_rows in pool.map(measure, jobs) for row in job_rows]
    yield Table(
        ["command", "segments × systems", "start", "usual", "10 × segments", "10 × systems", "10 × other"],
        [row.cells() for row in rows],
    )
    figures = [figure for row in rows for figure in row.figures()]
    missed = [figure for figure in figures if not figure.meets(figure.must)]
    yield from missed or [max(figures, key=lambda figure: figure.value / (figure.must or 1))]


BENCHMARKS = {"scaling": scaling}
