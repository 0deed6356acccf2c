"""What is submitted to the WMT16 metrics task: its tracks, and the score files with their names and rows."""

import gzip
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from textgauge.core.errors import InputError, choices
from textgauge.io.output import atomic_write, check_writable_folder
from textgauge.io.signals import defer_interrupts

if TYPE_CHECKING:
    from textgauge.scoring.spec import MetricSpec

Level = Literal["sys", "seg"]
LEVEL_NAMES: dict[Level, str] = {"sys": "system", "seg": "segment"}

_DOMAINS = {"news": "newstest", "IT": "it-?test", "HimL": "himl"}
_LONGEST_NAME = 60
# Higher levels take twice as long, for files that are a tenth smaller.
_COMPRESSION = 2


class Track(NamedTuple):
    """A track of the task, which takes scores of one level on the test sets of one domain."""

    level: Level
    domain: str

    def takes(self, test_set: str) -> bool:
        """Tell whether the track is for this test set. One that the task lacks may be of any domain."""
        domains = (domain for domain, start in _DOMAINS.items() if re.match(start, test_set))
        return next(domains, self.domain) == self.domain

    def __str__(self) -> str:
        return f"{LEVEL_NAMES[self.level]} scores on the {self.domain} test set"


TRACKS = {
    "RRsysNews": Track("sys", "news"),
    "RRsysIT": Track("sys", "IT"),
    "DAsysNews": Track("sys", "news"),
    "RRsegNews": Track("seg", "news"),
    "DAsegNews": Track("seg", "news"),
    "HUMEseg": Track("seg", "HimL"),
}


class EnteredTracks(NamedTuple):
    """The tracks that one set-up of a metric is meant for."""

    names: Sequence[str]
    only: bool  # it has no rows outside them

    def test_set_labels(self, level: Level, test_set: str) -> list[str]:
        """Return what the test set's column says. The rows are written once for each of these."""
        tracks = [name for name in self.names if TRACKS[name].level == level and TRACKS[name].takes(test_set)]
        return [f"{name}+{test_set}" for name in tracks] or ([] if self.only else [test_set])


def track_choices(given: str) -> str:
    """Return the remedy for a misspelt track."""
    meant = [name for name in TRACKS if name.lower() == given.lower()]
    return f"Write {meant[0]}." if meant else choices(given, TRACKS)


def submission_names(specs: Sequence["MetricSpec"]) -> dict[str, str]:
    """Return for each metric's label a name that suits both a file and a column."""
    names: dict[str, str] = {}
    for spec in specs:
        label, metric = spec.label, spec.metric
        is_unwieldy = label.lower().startswith("custom:") or (":" in label and len(label) > _LONGEST_NAME)
        name = re.sub(r"[^\w+.-]+", "-", metric.name if is_unwieldy else label).strip(".-") or "metric"
        # Some file systems ignore case.
        if other := next((other for other, taken in names.items() if taken.lower() == name.lower()), None):
            raise InputError(
                f"'{other}' and '{label}' would both be written to {name}.sys.score.gz. "
                "Give one another name with :name=NAME."
            )
        names[label] = name
    return names


class ScoreFiles:
    """Collects rows in memory, compressed. The same rows give the same bytes."""

    def __init__(self, folder: Path) -> None:
        check_writable_folder(folder)
        self._folder = folder
        self._files: dict[Path, tuple[io.BytesIO, gzip.GzipFile]] = {}

    def path(self, metric: str, level: Level) -> Path:
        return self._folder / f"{metric}.{level}.score.gz"

    def add(
        self, metric: str, level: Level, key: Sequence[str], items: Iterable[object], scores: Iterable[float]
    ) -> None:
        """Add a row for each item, a system or a segment, that has a score. `key` is what comes before."""
        start = "\t".join([metric, *key])
        rows = "".join(
            [
                f"{start}\t{item}\t{score!r}\n"
                for item, score in zip(items, scores, strict=True)
                if math.isfinite(score)
            ]
        )
        if not rows:
            return
        path = self.path(metric, level)
        if path not in self._files:
            buffer = io.BytesIO()
            self._files[path] = buffer, gzip.GzipFile("", "wb", _COMPRESSION, buffer, mtime=0)
        self._files[path][1].write(rows.encode())

    @property
    def paths(self) -> list[Path]:
        return list(self._files)

    @contextmanager
    def written(self) -> Iterator[None]:
        """Write the files when the block ends, unless it or the writing of any of them fails."""
        with ExitStack() as writes:
            for path, (buffer, packer) in self._files.items():
                if path.is_dir():
                    raise InputError("a folder has this name. Remove it, or use another -o.", file=str(path))
                packer.close()
                file = writes.enter_context(atomic_write(path))
                file.write(buffer.getbuffer())
                file.flush()
            yield
            with defer_interrupts():
                writes.close()
