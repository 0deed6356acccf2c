"""The spreadsheet that judges fill in, with keys that `db import` will accept."""

import os
from collections import defaultdict
from collections.abc import Sequence

from textgauge.core.arguments import File
from textgauge.core.entries import sentence_key
from textgauge.core.errors import InputError
from textgauge.core.judgments import Judgments, Scale
from textgauge.core.key import Key
from textgauge.formats.judgments.scale_names import spell_scale
from textgauge.io.output import whole_file
from textgauge.io.spreadsheet import spreadsheet_text
from textgauge.store.database import Database
from textgauge.store.known import known_texts

Rows = Sequence[tuple[str, str, str]]  # segment, source and output


def sheet_place(judgments: Judgments, ids: Sequence[str], sources: Sequence[str], given: Key) -> Key:
    """Unless one is given, the test set under which these sources are judged with these same ids."""
    known: dict[str, set[Key]] = defaultdict(set)
    for key, (source, _) in judgments.texts.items():
        if key not in judgments.text_pairs and key.language_pair in (None, given.language_pair):
            known[sentence_key(source)].add(key)
    test_sets = [
        {key.test_set for key in known[source] if key.segment == id}
        for id, source in zip(ids, map(sentence_key, sources), strict=True)
        if source in known
    ]
    shared = set.intersection(*test_sets) if test_sets else set()
    return given._replace(test_set=given.test_set or (shared.pop() if len(shared) == 1 else None))


def refuse_taken_keys(database: Database, place: Key, rows: Rows) -> None:
    """The import would refuse them too, but only after the judges had done their work."""
    taken = list(known_texts(database, (place._replace(segment=segment) for segment, *_ in rows)))
    for (segment, *texts), old in zip(rows, taken, strict=True):
        if old and list(map(sentence_key, old)) != list(map(sentence_key, texts)):
            raise InputError(
                f"the database has other texts for segment {segment} of {place.system}. Name this system "
                "apart with --system, or its test set with --test-set."
            )


def write_sheet(file: File, place: Key, dimension: str, scale: Scale, rows: Rows) -> None:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    if os.path.isfile(path := os.fspath(file)):
        raise InputError(
            "this file exists, and may hold a judge's work. Name another, or remove it.", file=path
        )
    constant = {
        "dimension": dimension,
        "scale": spell_scale(scale),
        "system": place.system,
        "test_set": place.test_set,
        "language_pair": place.language_pair,
    }
    constant["higher_is_better"] = None if scale.higher_is_better else "false"
    stated = {name: value for name, value in constant.items() if value}
    header = ["segment", "source", "output", "score", "judge", *stated]
    table = [header, *((*row, "", "", *stated.values()) for row in rows)]
    with whole_file(path) as out:
        out.write(spreadsheet_text(table, "," if path.lower().endswith(".csv") else "\t").encode())
