"""The files that `tune` reads. In a path, {pair} stands for each language pair."""

import glob
import os
from collections.abc import Iterator, Sequence

from textgauge.core.arguments import paths_of
from textgauge.core.errors import InputError, listing
from textgauge.core.judgments import Judgments
from textgauge.formats.corpus.system_names import parse_argument
from textgauge.meta.api import Human, load_judgments
from textgauge.meta.places import place_of
from textgauge.metrics.tuned import Fitted
from textgauge.scoring.requests import Request, request_metrics
from textgauge.tuning.data import JudgedSet, Reading, example_sets, joined_sets
from textgauge.tuning.features import input_files

_PAIR = "{pair}"


def metric_files(requests: Sequence[Request], depth: int = 0) -> Iterator[str]:
    for request in requests:
        yield from input_files(request.metric).values()
        if isinstance(request.metric, Fitted) and depth < 16:
            yield from metric_files(request_metrics(request.metric.components()), depth + 1)


def require_told_apart(outputs: Sequence[str], human: Human | None, encoding: str | None) -> None:
    """A file that serves several languages must say which is which, or it would be taken for each."""
    advice = f"there are several languages. Write {_PAIR} for them in the path."
    if shared := [path for path in outputs if _PAIR not in path]:
        raise InputError(advice, file=shared[0])
    sources: list[Human] = [human] if isinstance(human, Judgments) else [*paths_of(human or ())]
    for source in (own for own in sources if _PAIR not in str(own)):
        found = load_judgments(source, language_pair=None, encoding=encoding, warn=lambda _: None)
        keys = {own.key for own in found.values} | {own.key for own in found.rankings}
        if not all(place_of(*key[:3]).language_pair for key in keys):
            file = source if isinstance(source, str) else None
            raise InputError(f"these judgments name no language pair, but {advice}", file=file)


def file_sets(
    outputs: Sequence[str],
    references: Sequence[str],
    sources: Sequence[str],
    human: Human | None,
    reading: Reading,
    read: list[str],
) -> list[JudgedSet]:
    """Adds the paths to `read`."""

    def filled(paths: Sequence[str]) -> list[str]:
        found = []
        for path in paths:
            if _PAIR not in path:
                found.append(path)
            elif reading.language is None:
                raise InputError(f"nothing says what {_PAIR} is. Add -l, as in -l cs-en,de-en.", file=path)
            else:  # A shell cannot expand wildcards beside the placeholder.
                own = path.replace(_PAIR, reading.language)
                found += [own] if os.path.exists(own) else sorted(glob.glob(own)) or [own]
        read.extend(parse_argument(path).path for path in found)
        return found

    outputs, references, sources = filled(outputs), filled(references), filled(sources)
    if len(sources) > 1:
        raise InputError(f"several files match as the source: {listing(sources)}. Name one.")
    if not isinstance(human, Judgments):
        human = filled(paths_of(human or ()))
    if human:
        return list(joined_sets(outputs, references, next(iter(sources), None), human, reading))
    if not outputs or references or sources:
        raise InputError("there are no judgments. Add --human FILE, or give files of judged examples alone.")
    distinct = {os.path.realpath(path): path for path in outputs}
    return [own for path in distinct.values() for own in example_sets(path, reading)]
