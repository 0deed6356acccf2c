"""Tables whose rows name their language pair. A corpus has one pair, so one is read at a time."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from textgauge.formats.options import ReadOptions
from textgauge.formats.stream import LINES, PAIRS, SYSTEMS, Batch, Omitted
from textgauge.model.errors import InputError, listing
from textgauge.model.language import is_pair, normal_pair, parse_languages


class SeveralPairs(InputError):
    """A table has rows of these `pairs`, and nothing chose among them."""

    def __init__(self, pairs: Sequence[str], file: str) -> None:
        super().__init__(
            f"the rows are of several language pairs ({listing(pairs)}), which cannot be pooled. Choose one "
            "with -l (language=).",
            file=file,
        )
        self.pairs = pairs


def of_one_pair(
    batches: Iterator[Batch], options: ReadOptions, omitted: Omitted, file: str
) -> Iterator[Batch]:
    """Yield the rows of the pair that the options choose, and note the others in `omitted`."""
    pairs: dict[str, bool] = {}  # whether each is wanted
    for batch in batches:
        if PAIRS not in batch:
            yield batch
            continue
        for spelling in dict.fromkeys(batch[PAIRS]):
            if not is_pair(spelling):
                raise InputError(
                    f"'{spelling[:40]}' is no language pair. Give every row one, such as de-en.",
                    file=file,
                    line=batch[LINES][batch[PAIRS].index(spelling)],
                )
            pair = normal_pair(spelling)
            pairs[pair] = pair == options.pair if options.pair else _fits(pair, options.language)
        if sum(pairs.values()) > 1:
            continue  # Only to name them all.
        batch[PAIRS] = list(map(normal_pair, batch[PAIRS]))
        kept = list(map(pairs.__getitem__, batch[PAIRS]))
        # A table with a row for each system is not parallel to any other file.
        if SYSTEMS not in batch:
            omitted.add(kept)
        if all(kept):
            yield batch
        elif any(kept):
            rows = [row for row, is_kept in enumerate(kept) if is_kept]
            yield {column: [values[row] for row in rows] for column, values in batch.items()}
    wanted = [pair for pair, is_wanted in pairs.items() if is_wanted]
    if len(wanted) > 1:
        raise SeveralPairs(wanted, file)
    if pairs and not wanted:
        raise InputError(
            f"no row is of the language pair {options.pair or options.language}, only of "
            f"{listing(list(pairs))}. Choose one that every file has with -l (language=).",
            file=file,
        )


@lru_cache(maxsize=1024)
def _fits(pair: str, language: str | None) -> bool:
    """A tag fits a pair if it says nothing else: de fits en-de, and en-pt fits en-pt_BR."""
    if language is None:
        return True
    named = parse_languages(language)
    if len(named) == 2 and "_" in normal_pair(language) and "_" in pair:
        return normal_pair(language) == pair
    return [each.code for each in parse_languages(pair)[-len(named) :]] == [each.code for each in named]
