"""The JSON that `textgauge score` prints."""

import json
import math
import re
from collections.abc import Mapping
from itertools import count

from textgauge.core.errors import InputError
from textgauge.core.key import Key
from textgauge.core.language import is_pair, normal_pair
from textgauge.formats.scores.sheet import BREAKDOWN, Sheet
from textgauge.io.numbers import NumberReader, segment_id
from textgauge.io.table import Preview
from textgauge.io.text import TextFile

_REMEDY = (
    "Use the output of one run of textgauge score --format json, or a table of system, segment and score."
)
_OPTIONAL: Mapping[str, type] = {
    **dict.fromkeys(["system", "test_set", "language_pair", "signature"], str),
    **dict.fromkeys(["segments", "segment_ids"], list),
    "higher_is_better": bool,
}


def fits(head: Preview) -> bool:
    return head.first.lstrip().startswith(("{", "["))


def read(file: TextFile, sheet: Sheet) -> None:
    text = file.read()
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause, line = getattr(error, "msg", "too long or deep"), getattr(error, "lineno", None)
        raise InputError(f"this is not valid JSON ({cause}). {_REMEDY}", file=file.name, line=line) from None
    records = whole.get("results") if isinstance(whole, dict) else whole
    if not isinstance(records, list):
        raise InputError(f"the JSON has no list of results. {_REMEDY}", file=file.name)
    with NumberReader(file) as numbers:
        for record, line in zip(records, _lines(text, len(records)), strict=True):
            if not _is_result(record):
                raise InputError(
                    f"this is no result of textgauge score. {_REMEDY}", file=file.name, line=line
                )
            # `-l de` names the target language alone.
            pair = normal_pair(written) if is_pair(written := record.get("language_pair") or "") else None
            if not sheet.pairs.keeps(pair) or record.get("scope") in BREAKDOWN:
                continue
            column = sheet.column(record["metric"], record.get("higher_is_better"))
            column.sign(Key(record.get("test_set"), pair), record.get("signature"))
            ids = [segment_id(str(each)) for each in record.get("segment_ids") or ()]
            column.positions.update(zip(ids, count(1)))
            segments = zip(ids or map(str, count(1)), record.get("segments") or (), strict=False)
            for segment, score in [(None, record["score"]), *segments]:
                key = Key(record.get("test_set"), pair, record.get("system"), segment)
                is_plain = isinstance(score, float) and math.isfinite(score)
                column.add(key, score if is_plain else numbers.read(str(score), line), file.name, line)


def _is_result(record: object) -> bool:
    return (
        isinstance(record, dict)
        and isinstance(record.get("metric"), str)
        and "score" in record
        and all(
            record.get(name) is None or isinstance(record[name], kind) for name, kind in _OPTIONAL.items()
        )
        and len(record.get("segment_ids") or ()) in (0, len(record.get("segments") or ()))
    )


def _lines(text: str, records: int) -> list[int]:
    """The line of each record's metric, or 1 for all if that cannot be told."""
    lines, line, at = [], 1, 0
    for found in re.finditer(r'"metric"\s*:', text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        lines.append(line)
    return lines if len(lines) == records else [1] * records
