"""The score files of the metrics task: their names, their rows, and writing all or none of them."""

import gzip
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.io.output import atomic_write, check_writable_folder
from textgauge.io.signals import defer_interrupts
from textgauge.scoring.spec import MetricSpec
from textgauge.wmt.tracks import Level

_LONGEST_NAME = 60
# Higher levels take twice as long, for files that are a tenth smaller.
_COMPRESSION = 2


def submission_names(requests: Sequence[MetricSpec]) -> dict[str, str]:
    """For each label, a name that suits both a file and a column."""
    names: dict[str, str] = {}
    for request in requests:
        label, metric = request.label, request.metric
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
        """A row for each item, a system or a segment, that has a score. `key` is the columns before it."""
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
        """The files appear when the block ends, unless it or the writing of any of them fails."""
        with ExitStack() as drafts:
            for path, (buffer, packer) in self._files.items():
                if path.is_dir():
                    raise InputError("a folder has this name. Remove it, or use another -o.", file=str(path))
                packer.close()
                draft = drafts.enter_context(atomic_write(path))
                draft.write(buffer.getbuffer())
                draft.flush()
            yield
            with defer_interrupts():
                drafts.close()
