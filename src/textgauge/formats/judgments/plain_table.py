# ruff: noqa
# TEMPORARY
"""CSV or TSV with the columns system, segment and score, and perhaps judge, dimension and texts."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b

from textgauge.core.annotations import Span
from textgauge.core.entries import sentence, sentence_key
from textgauge.core.errors import InputError, listing, plural
from textgauge.core.judgments import STANDARDISED, JudgedText, Judgment, Scale
from textgauge.core.key import Key
from textgauge.formats.judgments.collector import Collector, Repeat, Shared
from textgauge.formats.ratings.scales import parse_scale
from textgauge.formats.ratings.scales import spell_range
from textgauge.formats.judgments.text_rows import has_texts, text_rows
from textgauge.formats.scores import plain_table
from textgauge.formats.scores.other_columns import TIME
from textgauge.formats.scores.plain_table import COLUMNS, Entry, entries
from textgauge.formats.scores.sheet import describe
from textgauge.io.numbers import NumberReader, truth
from textgauge.io.table import Preview
from textgauge.io.text import TextFile, with_row_ends
from textgauge.store.scales import negation_advice

_MORE = {
    "judge": "judge judgeid rater raterid annotator annotatorid evaluator worker workerid username",
    "dimension": "dimension aspect criterion metric",
    "document": "document documentid docid doc",
    "domain": "domain",
    "scale": "scale",
    "main": "maindimension",
    "spans": "spans",
    "campaign": "campaign",
    "time": TIME,
    # A campaign's export has these.
    "reused": "reused",
    "ranked_by": "zscore correctedscore",
}
_OF_JUDGES = f"{_MORE['judge']} dimension aspect criterion"
# Of a campaign that reused judgments, and corrected them for their judges.
CORRECTED = Scale("corrected")


def fits(head: Preview) -> bool:
    return plain_table.fits(head) or has_texts(head.text)


def has_own_columns(head: Preview) -> bool:
    """Whether it has a column that only the reader of judgments knows."""
    return fits(head) and head.has(COLUMNS["score"], f"{_OF_JUDGES} {_MORE['document']} domain")


def read(
    file: TextFile,
    collector: Collector,
    *,
    collector_of: Callable[[str], Collector] | None = None,
    scale_of: Callable[[str], Scale] = Scale,
) -> None:
    """`collector_of` keeps campaigns apart. `scale_of` gives a dimension's scale, if the table does not."""
    scales: dict[tuple[str, str, bool | None], Scale] = {}
    declared: dict[tuple[Collector, str], list[tuple[Scale, bool | None, bool]]] = {}
    texts: dict[Key, tuple[JudgedText, int]] = {}
    seen: dict[tuple[object, ...], tuple[float, int]] = {}
    revised: list[str] = []
    ranked_by: list[tuple[Judgment, Entry]] = []
    shared = Shared()
    file = with_row_ends(file)
    with_texts = has_texts(file.head())
    head = Preview(file)
    # Only what a database exported has these columns.
    is_export = head.has(COLUMNS["score"], "scale", "campaign")
    names_reused, reused = head.has(COLUMNS["score"], "campaign", "reused"), 0
    is_of_judges = head.has(COLUMNS["score"], f"{_OF_JUDGES} scale")
    pairs = collector.pairs
    for row in (
        text_rows(file, pairs, _MORE) if with_texts else entries(file, pairs, _MORE, filled="dimension")
    ):
        line, key, value, higher_is_better, cells = row
        if cells["signature"]:
            raise InputError("these are a metric's scores. Give a file of human judgments.", file=file.name)
        if value is None:
            continue
        if collector_of and names_reused and truth(cells["reused"], "reused", file=file.name, line=line):
            reused += 1
            continue
        own = collector_of(cells["campaign"]) if collector_of else collector
        own.has_stored_names |= is_export
        dimension, judge = shared[cells["dimension"] or "score"], shared[cells["judge"]] or None
        key = shared.key(key)
        if (scale := scales.get(stated := (dimension, cells["scale"], higher_is_better))) is None:
            scale = scales[stated] = _scale(row, scale_of(dimension), file.name)
        if not scale.low <= value <= scale.high:
            raise InputError(
                f"{value:g} is not on the scale of '{dimension}', which is {spell_range(scale)}. "
                + (negation_advice(scale, value) or "Correct it, or give these judgments another dimension."),
                file=file.name,
                line=line,
            )
        main = truth(cells["main"], "main_dimension", file=file.name, line=line) is not False
        statement = (scale, higher_is_better, main)
        if statement not in (statements := declared.setdefault((own, dimension), [])):
            if statements and replace(statements[0][0], higher_is_better=scale.higher_is_better) != scale:
                message = f"'{dimension}' has another scale here than before. Give each dimension one scale."
                raise InputError(message, file=file.name, line=line)
            statements.append(statement)
        spans = _spans(cells["spans"], file.name, line) if cells["spans"] else ()
        if with_texts and (text := _text(row, file.name)):
            text = JudgedText(shared[text.source], text.output)
            if not key.segment:
                key = _key_of_texts(key, text, dimension == "evaltrans" and not spans)
                if not cells["system"]:
                    own.text_pairs.add(key)
            earlier, earlier_line = texts.setdefault(key, (text, line))
            if earlier != text and list(map(sentence_key, earlier)) != list(map(sentence_key, text)):
                raise InputError(
                    f"{describe(key)} has other texts on line {earlier_line}. Give each output a system and "
                    "segment of its own.",
                    file=file.name,
                    line=line,
                )
            own.add_text(key, text)
        if judge and collector_of:
            old, old_line = seen.get(slot := (own, key, dimension, judge), (value, line))
            revised += [f"{old_line} and {line}"] if old != value else []
            seen[slot] = value, line
        repeat = Repeat.REVISION if judge else Repeat.OTHER_JUDGE
        if is_export and not collector_of:  # One campaign's judge1 does not revise another's.
            repeat = Repeat.SETTLED
        own.add(
            Judgment(key, value, dimension, judge, spans), file.name, line, repeat, float(cells["time"] or 0)
        )
        if names_reused and cells["ranked_by"] and not collector_of:
            ranked_by.append((Judgment(key, value, dimension, judge), row))
        if is_export and key.segment and not collector_of:
            collector.note_campaign(key, dimension, cells["campaign"])
        if key.segment and (cells["document"] or cells["domain"]):
            own.label(key, file.name, line, document=cells["document"], domain=cells["domain"])
    for (own, dimension), statements in declared.items():
        for scale, _, main in [each for each in statements if each[1] is not None] or statements:
            own.declare(dimension, scale, main=main and not ranked_by)
        if not is_of_judges and all(direction is None for _, direction, _ in statements):
            own.undirected.add(dimension)
    if ranked_by:
        _add_campaign_scores(ranked_by, file, collector, are_z_scores=head.has(COLUMNS["score"], "zscore"))
    if reused:
        file.warn(
            f"{file.name}: left out {plural(reused, 'reused judgment')}, which earlier judges gave outside "
            "this campaign. To bring those along, import their own export, or the database."
        )
    if revised:
        file.warn(f"{file.name}: one judge gives one output two values on lines {listing(revised)}.")


def _add_campaign_scores(
    rows: Sequence[tuple[Judgment, Entry]], file: TextFile, collector: Collector, *, are_z_scores: bool
) -> None:
    """Add what a campaign ranks its systems by as the main dimension, so that `meta` agrees with it."""
    has_reused = any(truth(row.cells["reused"], "reused", file=file.name, line=row.line) for _, row in rows)
    scale = STANDARDISED if are_z_scores and not has_reused else CORRECTED
    collector.declare(scale.name, scale)
    with NumberReader(file) as numbers:
        for judgment, row in rows:
            if (value := numbers.read(row.cells["ranked_by"], row.line)) is not None:
                judgment = judgment._replace(value=value, dimension=scale.name)
                collector.add(judgment, file.name, row.line, Repeat.SETTLED)


def _scale(row: Entry, otherwise: Scale, file: str) -> Scale:
    try:
        scale = (parse_scale(text) or Scale(text)) if (text := row.cells["scale"]) else otherwise
    except InputError as error:
        raise InputError(str(error), file=file, line=row.line) from None
    return scale if row.higher_is_better is None else replace(scale, higher_is_better=row.higher_is_better)


def _text(row: Entry, file: str) -> JudgedText | None:
    text = JudgedText(row.cells["source"], row.cells["output"])
    if not any(text) and (row.key.system or row.key.segment):
        return None
    if not any(text) and not row.cells["scale"]:
        raise InputError("the row has a score but no texts. Say what was judged.", file=file, line=row.line)
    return text


def _key_of_texts(key: Key, text: JudgedText, is_evaltrans: bool) -> Key:
    """A key that is made up from the texts, and so is the same in every file."""
    source, output = (blake2b(sentence(each).encode(), digest_size=8).hexdigest() for each in text)
    system = key.system or (f"target {int(output, 16)}" if is_evaltrans else f"text {output}")
    return key._replace(system=system, segment=f"text {source}")


def spell_spans(spans: tuple[Span, ...]) -> str:
    return json.dumps([span._asdict() for span in spans], ensure_ascii=False) if spans else ""


def _spans(cell: str, file: str, line: int) -> tuple[Span, ...]:
    try:
        spans = tuple(Span(**span) for span in json.loads(cell))
        if all(map(_is_sound, spans)):
            return spans
    except (ValueError, TypeError, RecursionError):
        pass
    raise InputError(
        'the spans are not a JSON list like [{"start": 0, "end": 4, "category": "Style", "severity": '
        '"Minor"}]. Correct them, or rename the column.',
        file=file,
        line=line,
    )


def _is_sound(span: Span) -> bool:
    places, names = set(map(type, span[:2])), set(map(type, span[2:4]))
    return places in ({int}, {type(None)}) and names <= {str, type(None)} and type(span.in_source) is bool


from textgauge.formats.ratings.scales import CORRECTED  # noqa  MOVED
