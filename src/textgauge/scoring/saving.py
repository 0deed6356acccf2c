"""Keeps results' statistics for a later `meta` or `compare`."""

from collections.abc import Mapping

from textgauge.core.arguments import File
from textgauge.core.errors import InputError
from textgauge.core.scores import Results
from textgauge.formats import statistics_npz as statistics_file


def write_statistics(scores: Mapping[str, Results] | Results, *, file: File) -> None:
    """What `score --statistics` does. `scores` are results with their segments, by system or of one."""
    by_system = {"": scores} if isinstance(scores, Results) else scores
    systems = list(by_system.values()) if isinstance(by_system, Mapping) else []
    if not systems or not all(isinstance(own, Results) for own in systems):
        raise InputError("these are not results. Pass what score_systems or score_files returns.")
    statistics_file.write_statistics(file, (result for own in systems for result in own.values()))
