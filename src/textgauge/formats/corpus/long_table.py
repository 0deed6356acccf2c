"""Tables with one row for each system and segment, turned into one row for each segment."""

from collections import Counter
from collections.abc import Iterator

from textgauge.core.errors import InputError, advice, listing, plural
from textgauge.formats.corpus.options import Role
from textgauge.formats.corpus.stream import (
    IDS,
    LINES,
    REFERENCES,
    SIZES,
    SYSTEMS,
    Batch,
    output_column,
    repeated_id,
)


def by_system(batches: Iterator[Batch], file: str) -> Iterator[Batch]:
    """A table with a system field has its rows in any order, so it is read whole."""
    for batch in batches:
        if SYSTEMS in batch:
            for further in batches:
                for column, values in further.items():
                    batch[column] += values
            systems = batch.pop(SYSTEMS)
            if len(set(systems)) > 1:
                batch = _side_by_side(batch, systems, file)
        yield batch


def _side_by_side(table: Batch, systems: list[str], file: str) -> Batch:
    """One row for each segment. Without ids, a system's nth row is the nth segment."""
    lines = table[LINES]
    counts: Counter[str] = Counter()
    rows: dict[str, dict[str, int]] = {system: {} for system in systems}
    first: dict[str, int] = {}
    for row, system in enumerate(systems):
        counts[system] += 1
        segment = table[IDS][row] if IDS in table else str(counts[system])
        if (earlier := rows[system].setdefault(segment, row)) != row:
            raise repeated_id(segment, file=file, line=lines[row], first_line=lines[earlier])
        earlier = first.setdefault(segment, row)
        if REFERENCES in table and table[REFERENCES][row] != table[REFERENCES][earlier]:
            raise InputError(
                f"the references of segment {segment} differ from those on line {lines[earlier]}, which is "
                "another system's. Give all systems the same references, and each segment an id.",
                file=file,
                line=lines[row],
            )
    for system, own in rows.items():
        if missing := [segment for segment in first if segment not in own]:
            raise InputError(
                f"system '{system[:60]}' lacks {plural(len(missing), 'segment')}: {listing(missing)}. Give "
                "every system a row for each. If ids only number the rows, "
                f"{advice('use --ignore-ids', page='remove them')}. If the field "
                "'system' or 'model' does not name systems, rename it.",
                file=file,
            )
    outputs = [column for column in table if column.kind == Role.OUTPUT.value]
    batch = {
        column: [table[column][row] for row in first.values()] for column in table if column not in outputs
    }
    for system, own in rows.items():
        for column in outputs:
            name = f"{system}:{column.system}" if column.system else system
            batch[output_column(name)] = [table[column][own[segment]] for segment in first]
    batch[SIZES] = [sum(table[SIZES][own[segment]] for own in rows.values()) for segment in first]
    return batch
