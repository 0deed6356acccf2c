"""Named test sets, which textgauge does not have."""

from collections.abc import Iterator, Mapping
from typing import NoReturn

from textgauge.core.errors import InputError


class NoTestSets(InputError, NotImplementedError):
    """A named test set was asked for."""


def refuse(asked: str) -> NoReturn:
    """Raise NoTestSets for the function or flag that asked for a named test set."""
    raise NoTestSets(
        f"{asked}: textgauge has no named test sets. Save the references with sacreBLEU "
        "(sacrebleu -t wmt21 -l de-en --echo ref > ref.txt), and give that file."
    )


class _Datasets(Mapping[str, NoReturn]):
    """A mapping that refuses every use. An empty one would make a program skip its test sets in silence."""

    def __getitem__(self, name: str) -> NoReturn:
        refuse(f"DATASETS[{name!r}]")

    def __iter__(self) -> Iterator[str]:
        refuse("DATASETS")

    def __len__(self) -> int:
        refuse("DATASETS")


DATASETS = _Datasets()
