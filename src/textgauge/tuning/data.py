"""The judged outputs that a metric is fitted on, from each of the ways in which they can be given."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from textgauge.core.corpus import Corpus, References
from textgauge.core.errors import InputError, Warn, choices, listing, plural
from textgauge.core.judgments import Judgments
from textgauge.core.key import Key
from textgauge.core.language import normal_pair, pair_in_name
from textgauge.core.scores import Scores
from textgauge.formats.corpus import ReadOptions, read_corpus
from textgauge.formats.ratings.examples import read_judged_examples
from textgauge.meta.api import Human, load_judgments
from textgauge.meta.human import HumanTable
from textgauge.meta.join import join
from textgauge.meta.judged_scores import judged_references, references_by_source, with_compact_keys
from textgauge.meta.metric_tables import metric_tables
from textgauge.meta.places import Place
from textgauge.meta.selection import places, select_judgments, without_mere_pairs
from textgauge.scoring.checks.content import checked
from textgauge.scoring.iterables import corpus_parts
from textgauge.stats.fitting import restricted
from textgauge.stats.method import Gold, Preferences


class Row(NamedTuple):
    output: str
    references: Sequence[str]
    source: str | None
    segment: str  # its id within the set


@dataclass(frozen=True, kw_only=True, eq=False)
class JudgedSet:
    """Outputs in one language. In `gold`, higher is better."""

    name: str
    language: str | None
    dimension: str
    rows: Sequence[Row]
    gold: Gold


@dataclass(frozen=True, kw_only=True)
class Reading:
    language: str | None
    dimension: str | None
    lower_is_better: bool
    needs_references: bool
    aliases: Mapping[str, str]
    encoding: str | None
    force: bool = False
    warn: Warn


def listed_set(
    outputs: Iterable[str],
    references: Iterable[References] | None,
    sources: Iterable[str] | None,
    judgments: Iterable[float | None],
    reading: Reading,
) -> JudgedSet:
    parts = corpus_parts({"outputs": outputs}, references=references, sources=sources)
    rows = [row for part in parts for _, row in _rows(part)]
    if isinstance(judgments, str | Mapping) or not isinstance(judgments, Iterable):
        raise InputError("judgments must be a list of numbers. Give files or Judgments as human=.")
    values = list(judgments)
    if len(values) != len(rows):
        raise InputError(
            f"there are {plural(len(rows), 'output')} and {plural(len(values), 'judgment')}. Give one for "
            "each output, or None."
        )
    for number, value in enumerate(values, 1):
        if value is not None and (not isinstance(value, Real) or math.isinf(value)):
            raise InputError(f"judgment {number} is {value!r:.40}. Give a finite number, or None.")
    return _scored_set("lists", reading.language, reading.dimension or "score", rows, values, reading)


def example_sets(path: str, reading: Reading) -> Iterator[JudgedSet]:
    examples = read_judged_examples(path, encoding=reading.encoding, warn=reading.warn)
    present = list(dict.fromkeys(name for example in examples for name in example.scores))
    if reading.dimension and reading.dimension not in present:
        # It may be a field that was taken for a label.
        examples = read_judged_examples(
            path, dimensions=[reading.dimension], encoding=reading.encoding, warn=reading.warn
        )
        if not any(example.scores for example in examples):
            advice = choices(reading.dimension, present)
            raise InputError(f"there is no dimension '{reading.dimension}'. {advice}", file=path)
    dimension, name = reading.dimension or _only_dimension(present), os.path.basename(path)
    wanted = Place(None, reading.language and normal_pair(reading.language))
    stated = dict.fromkeys(example.language for example in examples)
    if not (kept := [own for own in stated if wanted.fits(Place(None, own and normal_pair(own)))]):
        raise InputError(f"no example is in {wanted}, only in {listing(list(stated))}. Check -l.", file=path)
    for language in kept:
        own = [example for example in examples if example.language == language]
        rows = [
            Row(e.hypothesis, e.references, _one_text(e.source), f"input {e.input}" if e.input else e.key)
            for e in own
        ]
        yield _scored_set(
            f"{name} {language}" if language else name,
            language or reading.language or pair_in_name(name),
            dimension,
            rows,
            [example.scores.get(dimension) for example in own],
            reading,
        )


def _one_text(source: str | Sequence[str] | None) -> str | None:
    return source if source is None or isinstance(source, str) else "\n".join(source)


def _scored_set(
    name: str,
    language: str | None,
    dimension: str,
    rows: Sequence[Row],
    values: Sequence[float | None],
    reading: Reading,
) -> JudgedSet:
    gold = np.array(values, dtype=np.float64) * (-1 if reading.lower_is_better else 1)
    judged = ~np.isnan(gold)
    if not judged.all():
        reading.warn(f"{name}: left out, as not judged: {plural(int((~judged).sum()), 'output')}.")
    rows = [row for row, known in zip(rows, judged, strict=True) if known]
    return JudgedSet(name=name, language=language, dimension=dimension, rows=rows, gold=gold[judged])


def joined_sets(
    outputs: Sequence[str], references: Sequence[str], source: str | None, human: Human, reading: Reading
) -> Iterator[JudgedSet]:
    """Files of outputs, or without any the texts in the judgments, joined with the judgments as by `meta`."""
    pair = reading.language and normal_pair(reading.language)
    judgments = load_judgments(human, language_pair=pair, encoding=reading.encoding, warn=reading.warn)
    lines: dict[str, int] = {}
    texts: dict[Key, Row] = {}
    if outputs:
        options = ReadOptions(encoding=reading.encoding, force=reading.force, language=reading.language)
        parts = read_corpus(outputs, references, source, options=options, warn=reading.warn)
        for part in checked(parts, warn=reading.warn, language=reading.language, force=reading.force):
            texts |= {key._replace(language_pair=pair or key.language_pair): row for key, row in _rows(part)}
            lines |= {id: line for line, id in enumerate(part.ids or (), part.start + 1)}
    else:
        judgments = with_compact_keys(judgments)
        texts = _judged_texts(judgments, references, source, reading)
    # The join lays scores over the judgments. With each text's number as its score, it lays the texts.
    numbers = {key: float(number) for number, key in enumerate(texts)}
    tables = metric_tables(
        Scores(metric="the output file", values=numbers, higher_is_better=True, line_numbers=lines),
        language_pair=None,
        lower_is_better=(),
        encoding=None,
        warn=reading.warn,
    )
    humans = without_mere_pairs(_humans(judgments, Place(None, pair), reading), tables, reading.warn)
    if not (found := [joined for table in humans for joined in join(table, tables, reading.aliases)]):
        raise InputError(
            f"no output matches a judged one. The judgments are of {places(humans)}, by the systems "
            f"{listing(humans[0].systems)}; the outputs of {places(tables)}, by "
            f"{listing(tables[0].systems)}. Name them with NAME=FILE or --alias."
        )
    rows = list(texts.values())
    for joined in found:
        place = joined.human.place.completed(joined.table.place)

        def remark(_: str, text: str, place: Place = place) -> None:
            reading.warn(f"{place}: {text}" if str(place) else text)

        if outputs:
            joined.check_systems(remark, lambda _: False)
            joined.check_segments(remark, expects_unjudged=True)  # Few outputs are ever judged.
        cells, values = joined.cells.ravel(), joined.human.cells.ravel()
        both = ~np.isnan(cells) & ~np.isnan(values)
        yield JudgedSet(
            name=str(place) or os.path.basename(outputs[0] if outputs else "judgments"),
            language=place.language_pair,
            dimension=joined.human.dimension,
            rows=[rows[number] for number in cells[both].astype(int).tolist()],
            gold=restricted(joined.human.preferences if joined.human.rankings else values, both),
        )


def _rows(part: Corpus) -> Iterator[tuple[Key, Row]]:
    for at in range(len(part)):
        entry = part.references[at] if part.references else ()
        references = [entry] if isinstance(entry, str) else [text for text in entry if text is not None]
        source, id = part.sources[at] if part.sources else None, part.segment_id(at)
        for system, texts in part.outputs.items():
            yield Key(part.test_set, part.language_pair, system, id), Row(texts[at], references, source, id)


def _judged_texts(
    judgments: Judgments, references: Sequence[str], source: str | None, reading: Reading
) -> dict[Key, Row]:
    if not judgments.texts:
        raise InputError("these judgments have no texts. Name the files of the outputs that were judged.")
    if bool(source) != bool(references):
        raise InputError("references are found by their source text. Give both -s and -r.")
    known = references_by_source(source, references, reading.encoding, reading.warn) if source else None
    by_pair = judged_references(judgments, known, needed=reading.needs_references, warn=reading.warn)
    return {
        key: Row(judgments.texts[key].output, own, judgments.texts[key].source, key.segment or "")
        for _, by_key in by_pair
        for key, own in by_key.items()
    }


def _humans(judgments: Judgments, wanted: Place, reading: Reading) -> list[HumanTable]:
    asked = [reading.dimension] if reading.dimension else []
    lower = list({own.dimension for own in judgments.values}) if reading.lower_is_better else []

    def warn(text: str) -> None:  # Here the flag takes no name.
        reading.warn(re.sub(r"(--lower-is-better) .*", r"\1.", text))

    tables = select_judgments(judgments, asked, wanted, lower, warn)
    if not (tables := [table for table in tables if table.by_segment or table.rankings]):
        raise InputError("these are judgments of whole systems. Give judgments of single segments.")
    _only_dimension(list(dict.fromkeys(table.dimension for table in tables)))
    if reading.lower_is_better and tables[0].rankings:
        raise InputError("--lower-is-better has no effect on rankings, where 1 is best. Leave it out.")
    return tables


def _only_dimension(names: Sequence[str]) -> str:
    if len(names) != 1:
        raise InputError(
            f"the judgments have the dimensions {listing(names, most=12)}. Choose one with --dimension."
        )
    return names[0]


def pooled_gold(sets: Sequence[JudgedSet]) -> Gold:
    """For the sets' rows, one after the other."""
    kinds = list(dict.fromkeys((own.dimension, isinstance(own.gold, Preferences)) for own in sets))
    if len(kinds) > 1:
        raise InputError(
            f"the sets are judged in different dimensions ({listing([name for name, _ in kinds])}). Give "
            "them one name if they share a scale, or else fit them apart."
        )
    starts = np.cumsum([0, *(len(own.rows) for own in sets)])
    ranked = [
        (own.gold.first + start, own.gold.second + start, own.gold.sign)
        for own, start in zip(sets, starts, strict=False)
        if isinstance(own.gold, Preferences)
    ]
    if ranked:
        return Preferences(*map(np.concatenate, zip(*ranked, strict=True)))
    return np.concatenate([own.gold for own in sets])
