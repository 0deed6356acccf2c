"""Making a campaign from a source file and the systems' outputs."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from random import Random
from typing import Literal

from textgauge.core.arguments import File
from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError, choices, emit, plural
from textgauge.core.language import is_pair, normal_pair
from textgauge.core.options import require_range, require_seed
from textgauge.formats.corpus.options import ReadOptions
from textgauge.judging.campaigns.assignment import assign, make_questions
from textgauge.judging.campaigns.management import MOST_JUDGES, checked_name
from textgauge.judging.campaigns.reuse import OVERLAP, draw_overlap
from textgauge.judging.campaigns.samples import Saved, saved_samples, shared_sample
from textgauge.judging.campaigns.texts import Texts, read_texts
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.store.campaigns import campaigns as book
from textgauge.store.campaigns.opinions import opinions
from textgauge.store.campaigns.records import Campaign, Protocol, Question
from textgauge.store.database import Database


def create_campaign(
    database: DatabaseLike,
    *,
    name: str,
    source_file: File,
    outputs: File | Iterable[File] | Mapping[str, File],
    protocol: str,
    judges: int | Sequence[str],
    reference_files: File | Iterable[File] = (),
    documents_file: File | None = None,
    language: str | None = None,
    test_set: str | None = None,
    double: float = 0.1,
    sample: int | Literal["saved"] | None = None,
    reuse: bool = False,
    overlap: float = OVERLAP,
    seed: int | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> Campaign:
    """Make a campaign, in one transaction. `judges` is their number, or their names.

    With `reuse`, an output that was judged before needs no task, except for the share `overlap`, which shows
    how the earlier judges differ from these.

    The seed is random by default, since a judge who knew it could work out the order of the systems.
    """
    names = _judge_names(judges)
    require_range("the share for two judges (--double)", double, 0, 1)
    require_range("the share to judge again (--overlap)", overlap, 0, 1)
    seed = secrets.randbits(53) if seed is None else int(seed)
    require_seed(seed)
    if isinstance(sample, int):
        require_range("the sample's size", sample, 2, 1e9)
    elif sample not in (None, "saved"):
        raise InputError(f"the sample cannot be {sample!r}. Give a number of segments, or 'saved'.")
    warnings: list[str] = []
    options = ReadOptions(encoding=encoding, force=force, language=language)
    texts = read_texts(source_file, outputs, reference_files, documents_file, options, warnings.append)
    header, lines, random = _header(name, protocol, texts, language, test_set), texts.lines, Random(seed)
    with opened(database, create=True) as store, store.transaction():
        first_texts = book.check_free(store, header, lines)
        saved = saved_samples(store, header, lines, reuse=reuse) if sample == "saved" else None
        chosen: Sequence[int] = range(len(lines))
        if isinstance(sample, int):
            chosen = shared_sample(
                store, header, lines, size=sample, seed=seed, reuse=reuse, warn=warnings.append
            )
        places: Iterable[tuple[int, int]] = product(chosen, range(len(header.systems)))
        if saved:
            places = sorted((line, at) for at, plan in enumerate(saved.plans) for line in plan.chosen)
        cells = book.bind(store, header, lines, places)
        earlier = book.splits(store) if reuse and header.protocol is Protocol.RANKING else {}
        if not (questions := make_questions(cells, header.protocol, random, earlier)):
            cause = "the samples are empty" if saved else "the systems' outputs are all the same"
            raise InputError(f"there is nothing to judge: {cause}. Check the files.")
        if reuse:
            questions = _with_reuse(store, header, questions, saved)
        # A ranking compares outputs within one judge's mind, so it does not matter how strict that judge is.
        needs_overlap = header.protocol.scale is not None and not saved
        again = draw_overlap(questions, overlap, random) if needs_overlap else set()
        worklists = assign(questions, again, len(names), double, random)
        rejudged = sum(bool(question.reused) and question.source in again for question in questions)
        reused = sum(bool(question.reused) for question in questions) - rejudged
        facts = {
            "seed": seed,
            "total_segments": len(lines),
            "segments": len({cell.place.line for cell in cells}),
            "doubled": sum(map(len, worklists)) - (len(questions) - reused),
            "merged": len(cells) - sum(len(question.outputs) for question in questions),
            "reused": reused,
            "rejudged": rejudged,
            **first_texts,
        }
        book.write(
            store,
            header,
            facts=facts,
            plans=list(map(asdict, saved.plans)) if saved else None,
            lines=lines,
            questions=questions,
            worklists=dict(zip(names, worklists, strict=True)),
        )
        made = book.read(store, header.name)
    if not made.tasks:
        warnings.append("all of this was judged before, so there is no task. To ask again, do not reuse.")
    elif idle := worklists.count([]):
        warnings.append(f"there are too few segments to go round, which leaves {plural(idle, 'judge')} idle.")
    emit(warnings)
    return made


def _judge_names(judges: int | Sequence[str]) -> list[str]:
    if isinstance(judges, str):
        raise InputError("give the judges as a number, or as a list of names.")
    require_range("the number of judges", judges if isinstance(judges, int) else len(judges), 1, MOST_JUDGES)
    if isinstance(judges, int):
        return [f"judge{number}" for number in range(1, judges + 1)]
    names = [checked_name(name, "judge") for name in judges]
    keys = [sentence_key(name) for name in names]
    if repeated := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise InputError(f"two judges are named '{repeated[0]}'. Give each a name of their own.")
    return names


def _header(
    name: str, protocol: str, texts: Texts, language: str | None, test_set: str | None
) -> book.Header:
    if protocol not in list(Protocol):
        raise InputError(f"there is no protocol '{protocol}'. {choices(str(protocol), Protocol)}")
    if protocol == Protocol.RANKING and len(texts.systems) < 2:
        raise InputError("a ranking needs at least two systems. Give more outputs, or use another protocol.")
    if language and not is_pair(language):
        raise InputError(f"'{language}' is not a language pair. Give both languages, as in de-en.")
    pair = language or texts.language_pair or ""
    name = checked_name(name, "campaign")
    test_set = (test_set or "").strip() or texts.test_set or name
    return book.Header(name, Protocol(protocol), test_set, normal_pair(pair) * is_pair(pair), texts.systems)


def _with_reuse(
    database: Database, header: book.Header, questions: Sequence[Question], saved: Saved | None
) -> list[Question]:
    """A saved sample has settled already what it takes over from other systems."""
    earlier = opinions(
        database, questions, campaign=header.name, protocol=header.protocol, pair=header.language_pair
    )
    return [
        question
        if saved and any(place[:2] in saved.unjudged for place in question.outputs[0].places)
        else question._replace(reused=[opinion[:2] for opinion in own])
        for question, own in zip(questions, earlier, strict=True)
    ]
