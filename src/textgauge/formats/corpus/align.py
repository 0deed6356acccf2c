"""Pairing the segments of several files: by id if all have ids, and otherwise by position."""

import marshal
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, compress
from typing import Any

from textgauge.core.corpus import CHUNK_SIZE
from textgauge.core.errors import InputError, Warn, advice, listing, plural
from textgauge.formats.corpus.stream import (
    DOCUMENTS,
    IDS,
    LINES,
    PAIRS,
    SIZES,
    Batch,
    Column,
    Stream,
    or_by_position,
    repeated_id,
)

# Characters in one part, over all files.
PART_LENGTH = 4_000_000


class Cursor:
    """A stream, and the segments that were read from it but are not yet taken."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.name = stream, stream.name
        first = next(stream.batches, None)
        if first is None:
            raise InputError(
                "there are no segments in it. Check the path, and the step that wrote it.", file=self.name
            )
        self.columns = list(first)
        self.taken = 0
        self.is_read = False  # to its end
        # A line with an id or a document is a segment, even without a text.
        self.may_end_in_blanks = first.keys() != {SIZES} and not first.keys() & {IDS, DOCUMENTS}
        self._held: Batch = first
        self._at = 0

    def ready(self, length: int) -> int:
        """How many segments come within `length` characters: at least one, until the end."""
        while (
            len(sizes := self.peek(SIZES, CHUNK_SIZE)) < CHUNK_SIZE and sum(sizes) < length and self._extend()
        ):
            pass
        if sum(sizes) <= length:
            return len(sizes)
        return max(1, bisect_right(list(accumulate(sizes)), length))

    def peek(self, column: Column, count: int | None = None) -> list[Any]:
        return self._held[column][self._at : None if count is None else self._at + count]

    def take(self, count: int) -> Batch:
        batch = {column: self.peek(column, count) for column in self.columns}
        self._at += count
        self.taken += count
        return batch

    def load(self) -> None:
        while self._extend():
            pass

    def reorder(self, positions: list[int]) -> None:
        self._held = {column: list(map(self.peek(column).__getitem__, positions)) for column in self.columns}
        self._at = 0

    def rest(self) -> tuple[int, bool]:
        """Use up the file, and return how many segments were left, and whether all of them were blank."""
        count, is_blank = 0, self.may_end_in_blanks
        for sizes in chain([self.peek(SIZES)], (batch[SIZES] for batch in self.stream.batches)):
            count, is_blank = count + len(sizes), is_blank and not any(sizes)
        return count, is_blank or not count

    def _extend(self) -> bool:
        if (batch := next(self.stream.batches, None)) is None:
            self.is_read = True
            return False
        for column, values in self._held.items():
            del values[: self._at]
            values += batch[column]
        self._at = 0
        return True


def join(cursors: Sequence[Cursor], warn: Warn = lambda _: None) -> Iterator[list[Batch]]:
    """Parts of the corpus in the first file's order, each as one batch for every file."""
    keyed = [cursor for cursor in cursors if IDS in cursor.columns]
    unkeyed = [cursor for cursor in cursors if IDS not in cursor.columns]
    ledger = _Ledger()
    may_omit = len(cursors) > 1
    while any(counts := [cursor.ready(PART_LENGTH // len(cursors)) for cursor in cursors]):
        if may_omit and any(cursor.stream.omitted.kept for cursor in cursors):
            may_omit = False
            _omit_alike(cursors, warn)
            continue
        count = _without_blank_end(cursors, min(counts)) if min(counts) < max(counts) else counts[0]
        if not count and unkeyed:
            _require_blank_ends(cursors, warn)
            break
        ids = [cursor.peek(IDS, count) for cursor in keyed]
        if not count or any(other != ids[0] for other in ids[1:]):
            if unkeyed:
                raise _differently_ordered(keyed, ids, unkeyed[0])
            ledger.refuse_repeats(keyed[0].name)
            _put_in_one_order(keyed, ledger)
            continue
        if keyed:
            ledger.add(ids[0], keyed[0].peek(LINES, count))
        yield [cursor.take(count) for cursor in cursors]
    if keyed:
        ledger.refuse_repeats(keyed[0].name)
        if unkeyed:
            _refuse_shuffled_numbers(ledger, keyed[0], unkeyed[0])


def _omit_alike(cursors: Sequence[Cursor], warn: Warn) -> None:
    """A file that has a line for every segment of another loses those that were left out of the other."""
    if not (
        others := [each for each in cursors if not each.stream.omitted.kept and PAIRS not in each.columns]
    ):
        return
    leader = next(cursor for cursor in cursors if cursor.stream.omitted.kept)
    leader.load()
    omitted = leader.stream.omitted
    kept = (b"\1" * omitted.leading + omitted.kept)[leader.taken :]
    for cursor in others:
        cursor.load()
        sizes = cursor.peek(SIZES)
        has_all = len(sizes) == len(kept) or (
            len(sizes) > len(kept) and cursor.may_end_in_blanks and not any(sizes[len(kept) :])
        )
        # Otherwise it has the wanted segments alone, and perhaps blank lines after them.
        if has_all and (any(sizes[kept.count(1) :]) or not cursor.may_end_in_blanks):
            if IDS in cursor.columns and IDS in leader.columns:
                wanted = set(leader.peek(IDS))
                cursor.reorder([at for at, segment in enumerate(cursor.peek(IDS)) if segment in wanted])
            else:
                cursor.reorder(list(compress(range(len(kept)), kept)))
            if PAIRS not in leader.columns:
                warn(
                    f"{cursor.name}: left out the {plural(kept.count(0), cursor.stream.unit)} of the test "
                    f"suites in {leader.name}."
                )


def _without_blank_end(cursors: Sequence[Cursor], count: int) -> int:
    """Of files that differ only in the blank lines at their ends, return the segments before those."""
    if all(cursor.is_read and cursor.may_end_in_blanks for cursor in cursors):
        rests = [cursor.peek(SIZES) for cursor in cursors]
        if not any(any(sizes[count:]) for sizes in rests):
            while count and not any(sizes[count - 1] for sizes in rests):
                count -= 1
    return count


def _require_blank_ends(cursors: Sequence[Cursor], warn: Warn) -> None:
    rests = [cursor.rest() for cursor in cursors]
    if not cursors[0].taken or not all(is_blank for _, is_blank in rests):
        raise _unequal(cursors, [count for count, _ in rests])
    for cursor, (count, _) in zip(cursors, rests, strict=True):
        if count:
            warn(f"{cursor.name}: left out {plural(count, 'blank line')} at the end.")


class _Ledger:
    """The ids so far with their lines, packed: a set of a million ids would take 100 MB."""

    def __init__(self) -> None:
        self._hashes = array("q")
        self._parts: list[bytes] = []

    def add(self, ids: list[str], lines: list[int]) -> None:
        self._hashes.extend(map(hash, ids))
        self._parts.append(marshal.dumps((ids, lines)))

    def __iter__(self) -> Iterator[tuple[str, int]]:
        return chain.from_iterable(zip(*marshal.loads(part), strict=True) for part in self._parts)

    def refuse_repeats(self, file: str) -> None:
        import numpy as np

        hashes = np.sort(self._hashes)
        if suspects := set(hashes[1:][hashes[1:] == hashes[:-1]].tolist()):
            _refuse_repeats((entry for entry in self if hash(entry[0]) in suspects), file)


def _refuse_repeats(entries: Iterator[tuple[str, int]], file: str) -> None:
    lines: dict[str, int] = {}
    for segment, line in entries:
        if segment in lines:
            raise repeated_id(segment, file=file, line=line, first_line=lines[segment])
        lines[segment] = line


def _put_in_one_order(cursors: Sequence[Cursor], ledger: _Ledger) -> None:
    first = cursors[0]
    order: list[str] = []
    for cursor in cursors:
        cursor.load()
        ids, lines = cursor.peek(IDS), cursor.peek(LINES)
        positions = {segment: index for index, segment in enumerate(ids)}
        if len(positions) < len(ids):
            _refuse_repeats(zip(ids, lines, strict=True), cursor.name)
        for position, (segment, _) in enumerate(ledger, 1):
            if segment in positions:
                raise InputError(
                    f"id '{segment}' is repeated: segment {position} of the file has it too. Remove the "
                    f"repeat{or_by_position()}.",
                    file=cursor.name,
                    line=lines[positions[segment]],
                )
        if cursor is first:
            order = ids
            continue
        missing = [segment for segment in order if segment not in positions]
        if missing or len(ids) != len(order):
            wanted = set(order)
            raise _different_ids(cursor, first, missing, [each for each in ids if each not in wanted])
        cursor.reorder([positions[segment] for segment in order])


def _different_ids(cursor: Cursor, first: Cursor, missing: list[str], extra: list[str]) -> InputError:
    faults = [
        f"{lacking.name} lacks {plural(len(ids), 'id')} that {having.name} has: {listing(ids)}. "
        for lacking, having, ids in ((cursor, first, missing), (first, cursor, extra))
        if ids
    ]
    return InputError(
        "".join(faults) + "Give every file the same segments, or, if they are in the same order under "
        f"other ids, {advice('pair them by position with --ignore-ids', page='remove the ids')}."
    )


def _unequal(cursors: Sequence[Cursor], rests: Sequence[int]) -> InputError:
    described = []
    for cursor, rest in zip(cursors, rests, strict=True):
        total = plural(cursor.taken + rest, cursor.stream.unit)
        remark = cursor.stream.remark()
        described.append(f"{cursor.name} has {total}" + (f" ({remark})" if remark else ""))
    return InputError(
        f"the files differ in length: {'; '.join(dict.fromkeys(described))}. Each needs one entry for every "
        "segment, even an empty one. Look for a missing or extra line, or for a line break inside a "
        "segment, which needs JSON Lines or CSV."
    )


def _differently_ordered(keyed: Sequence[Cursor], ids: list[list[str]], unkeyed: Cursor) -> InputError:
    other = next(index for index, each in enumerate(ids) if each != ids[0])
    at = next(index for index, segment in enumerate(ids[other]) if segment != ids[0][index])
    return InputError(
        f"the id is '{ids[other][at]}' where {keyed[0].name} has '{ids[0][at]}', and {unkeyed.name} has no "
        "ids to show which order it follows. Put the files in one order, give all of them ids"
        f"{or_by_position()}.",
        file=keyed[other].name,
        line=keyed[other].peek(LINES, at + 1)[at],
    )


def _refuse_shuffled_numbers(ledger: _Ledger, keyed: Cursor, unkeyed: Cursor) -> None:
    """Parallel workers write rows as they finish, and then the ids, not the positions, are the order."""
    numbered = re.compile(r"(|\D{0,30}[^\d-])(-?\d{1,30})").fullmatch
    prefixes: set[str] = set()
    previous, last, fault = None, "", None
    for segment, line in ledger:
        if not (match := numbered(segment)):
            return
        prefixes.add(match[1])
        if len(prefixes) > 1:
            return
        number = abs(int(match[2])) if match[1] else int(match[2])
        if not fault and previous is not None and number < previous:
            fault = InputError(
                f"id {segment} comes after id {last}, and {unkeyed.name} has no ids, so it may follow "
                f"either the ids or the order of this file. Sort this file by id{or_by_position()}.",
                file=keyed.name,
                line=line,
            )
        previous, last = number, segment
    if fault:
        raise fault
