"""Making a campaign from a source file and the systems' outputs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from textgauge.judging.opening import DatabaseLike
from textgauge.scoring.api import File
from textgauge.store.campaign_records import Campaign


def create_campaign(
    database: DatabaseLike,
    *,
    name: str,
    source_file: File,
    outputs: File | Iterable[File] | Mapping[str, File],
    protocol: str,
    judges: int | Sequence[str],
    reference_files: File | Iterable[File] = (),
    language: str | None = None,
    test_set: str | None = None,
    double: float = 0.1,
    sample: int | Literal["saved"] | None = None,
    reuse: bool = True,
    seed: int | None = None,
    encoding: str | None = None,
) -> Campaign:
    """What `campaign create` does, in one transaction. Remarks are InputWarnings."""
    raise NotImplementedError
