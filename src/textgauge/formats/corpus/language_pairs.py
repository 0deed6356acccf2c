"""Select one language pair from records that name their pair or their target language."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from textgauge.core.errors import InputError, advice, listing
from textgauge.core.language import is_pair, normal_pair, pair_in_name, parse_languages
from textgauge.formats.corpus.fields import USUAL_NAMES
from textgauge.formats.corpus.stream import (
    LINES,
    PAIRS,
    SYSTEMS,
    ColumnBatch,
    Omitted,
    ReadOptions,
    Role,
    SeveralPairs,
)
from textgauge.io.table import normalise

_SOURCE_FIELDS = [stem + ending for stem in ("source", "src") for ending in ("lang", "language")]
_TARGET_FIELDS = [stem + ending for stem in ("target", "tgt", "trg") for ending in ("lang", "language")]


def pair_fields(fields: Sequence[str], values: Sequence[object]) -> tuple[int, ...]:
    """Return the positions of the field with this record's language pair, or of the two with its halves.

    A field such as `lp` or `direction` may hold something else, so the value must be a pair too.
    """
    names = list(map(normalise, fields))
    candidates: list[tuple[int, ...]] = [
        (names.index(name),) for name in USUAL_NAMES[Role.PAIR] if name in names
    ]
    sources = [names.index(name) for name in _SOURCE_FIELDS if name in names]
    targets = [names.index(name) for name in _TARGET_FIELDS if name in names]
    candidates += product(sources, targets)
    for indexes in candidates:
        text = "-".join(str(values[index]).strip() for index in indexes)
        is_explicit = len(indexes) == 2 or names[indexes[0]] in ("languagepair", "langpair")
        # Two words of three letters are no languages unless the field's name says so.
        if is_pair(text) and (
            is_explicit or re.search(r"^[a-z]{2}-[a-z]{2}(?![a-z])|\ben\b", normal_pair(text))
        ):
            return indexes
    return ()


def target_field(fields: Sequence[str], values: Sequence[object]) -> tuple[int, ...]:
    """Return the position of the field with this record's target language, if it has one.

    A field called `lang` or `language` may hold something else, so its value must be a well-known language.
    """
    names = list(map(normalise, fields))
    for name in (*_TARGET_FIELDS, "lang", "language"):
        if name in names and (target := _target(str(values[names.index(name)]))):
            code = target.partition("_")[0]
            if name in _TARGET_FIELDS or code == "en" or pair_in_name(f"en-{code}"):
                return (names.index(name),)
    return ()


def _target(spelling: str) -> str | None:
    """Return a single language as it is written in the second half of a pair."""
    pair = f"en-{spelling.strip()}"
    return normal_pair(pair).partition("-")[2] if is_pair(pair) else None


def of_one_pair(
    batches: Iterator[ColumnBatch], options: ReadOptions, omitted: Omitted, file: str
) -> Iterator[ColumnBatch]:
    """Yield the rows of the pair that the options choose, and note the others in `omitted`."""
    pairs: dict[str, bool] = {}  # whether each is wanted
    for batch in batches:
        if PAIRS not in batch:
            yield batch
            continue
        normal: dict[str, str] = {}
        for spelling in dict.fromkeys(batch[PAIRS]):
            pair = normal_pair(spelling) if is_pair(spelling) else _target(spelling)
            # Either all rows have a pair, or all have a target language.
            if pair is None or ("-" in pair) != ("-" in next(iter(pairs), pair)):
                raise InputError(
                    f"'{spelling[:40]}' is no language pair. Give every row one, such as de-en, or every "
                    "row its target language.",
                    file=file,
                    line=batch[LINES][batch[PAIRS].index(spelling)],
                )
            normal[spelling] = pair
            pairs[pair] = pair == options.pair if options.pair else _fits(pair, options.language)
        if sum(pairs.values()) > 1:
            continue  # Only to name them all.
        batch[PAIRS] = list(map(normal.__getitem__, batch[PAIRS]))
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
            f"{listing(list(pairs))}. Choose one that every file has"
            f"{advice(' with -l (language=)', language=' under {}')}.",
            file=file,
        )


@lru_cache(maxsize=1024)
def _fits(pair: str, language: str | None) -> bool:
    """Tell whether a language tag says nothing against a pair: de fits en-de, and en-pt fits en-pt_BR."""
    if language is None:
        return True
    named = parse_languages(language)
    if "-" not in pair:
        target = normal_pair(language).partition("-")[2] if len(named) == 2 else _target(language) or ""
        if "_" in target and "_" in pair:
            return target == pair
        return parse_languages(pair)[-1].code == named[-1].code
    if len(named) == 2 and "_" in normal_pair(language) and "_" in pair:
        return normal_pair(language) == pair
    codes = [half.code for half in parse_languages(pair)]
    return codes[-len(named) :] == [half.code for half in named]
