"""Gives line numbers to judgments that know a segment's place in its document."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgments
from textgauge.core.key import Key

_Value = TypeVar("_Value")


def lines_of(
    positions: Mapping[Key, int], documents: Mapping[Key, str], labels: Sequence[tuple[str, str]], file: str
) -> dict[Key, int]:
    """The line of each of these segments, given the document and domain of every line of the test set."""
    lines: dict[str, list[int]] = defaultdict(list)
    for line, (document, domain) in enumerate(labels, 1):
        lines[document].append(line)
        lines[f"{domain}_{document}"].append(line)  # as the MQM files call it
    first = 0 if 0 in positions.values() else 1
    for key, position in positions.items():
        if position - first >= len(lines[documents[key]]):
            raise InputError(
                f"it lacks segment {position} of the judged document '{documents[key]}'. Give the documents "
                "of the test set that was judged.",
                file=file,
            )
    return {key: lines[documents[key]][position - first] for key, position in positions.items()}


def renumbered(judgments: Judgments, lines: Mapping[Key, int]) -> Judgments:
    def moved(key: Key) -> Key:
        line = lines.get(key._replace(system=None))
        return key._replace(segment=str(line)) if line else key

    def rekeyed(by_key: Mapping[Key, _Value]) -> dict[Key, _Value]:
        return {moved(key): value for key, value in by_key.items()}

    return replace(
        judgments,
        values=[each._replace(key=moved(each.key)) for each in judgments.values],
        texts=rekeyed(judgments.texts),
        documents=rekeyed(judgments.documents),
        domains=rekeyed(judgments.domains),
    )


def counts_rated_only(segments: Sequence[Key]) -> bool:
    """Whether some language pair's segments are numbered without a gap, which a sample's lines are not."""
    ids: dict[tuple[str | None, ...], set[str | None]] = defaultdict(set)
    for key in segments:
        ids[key[:2]].add(key.segment)
    return any(numbers == set(map(str, range(1, len(numbers) + 1))) for numbers in ids.values())
