"""Plain twins of the kernels in native/lines, meteor, nearest and xater."""

import math
from itertools import product
from statistics import fmean

from twins import common_prefix, edit_distance

UNIT = 4  # the cost of an edit that is not in the table


def sum_of_lines(known, content):
    """The sum of the rows of a file's lines, or None unless each is a known text of its segment."""
    lines = content.removeprefix(b"\xef\xbb\xbf").split(b"\n")
    if not lines[-1]:
        lines.pop()
    texts = [line.rstrip(b" \t\r\v\f\x1c\x1d\x1e\x1f") for line in lines]
    if len(texts) != len(known) or any(
        text not in row_by_text for text, row_by_text in zip(texts, known, strict=True)
    ):
        return None
    return sum(row_by_text[text] for text, row_by_text in zip(texts, known, strict=True)).tolist()


def meteor_alignment(output, reference, stems, synonyms):
    partners = {}
    for fits in (
        lambda a, b: a == b,
        lambda a, b: stems[a] == stems[b],
        lambda a, b: stems[b] in synonyms[stems[a]],
    ):
        for i in reversed(range(len(output))):
            free = [j for j, b in enumerate(reference) if j not in partners.values() and fits(output[i], b)]
            if free and i not in partners:
                partners[i] = free[-1]
    return [len(partners), sum(partners.get(i - 1) != j - 1 for i, j in partners.items())]


def weighted_distance(old, new, table):
    """The least cost, and minus the most matches at that cost."""
    cells = {}
    for i in range(len(old) + 1):
        for j in range(len(new) + 1):
            ways = [] if i or j else [(0, 0)]
            for di, dj in ((1, 1), (1, 0), (0, 1)):
                if i >= di and j >= dj:
                    pair = (old[i - 1] if di else "", new[j - 1] if dj else "")
                    cost, matches = cells[i - di, j - dj]
                    same = pair[0] == pair[1]
                    ways.append((cost, matches - 1) if same else (cost + table.get(pair, UNIT), matches))
            cells[i, j] = min(ways)
    return cells[len(old), len(new)]


def nearest_row(stored, sought, table):
    plain = [edit_distance(words, sought) for words, _ in stored]
    costs = (
        plain
        if table is None or 0 in plain
        else [weighted_distance(w, sought, table)[0] / UNIT for w, _ in stored]
    )
    scores = [score for (_, score), cost in zip(stored, costs, strict=True) if cost == min(costs)]
    references = [(edits, -len(w)) for (w, score), edits in zip(stored, plain, strict=True) if score == 10]
    edits, length = min(references, default=(math.nan, math.nan))
    return [
        fmean(scores or [math.nan]),
        min(costs, default=math.nan),
        0 in plain,
        len(sought),
        edits,
        -length,
    ]


def plain_edits(output, reference, distance=edit_distance):
    shifts = 0
    while True:
        candidates = []
        for start, target in product(range(len(output)), range(len(reference))):
            if start != target and output[start] == reference[target]:
                end = start + common_prefix(output[start:], reference[target:])
                rest = output[:start] + output[end:]
                candidates.append(rest[:target] + output[start:end] + rest[target:])
        now = distance(output, reference)
        gain, best = max(
            ((now - distance(candidate, reference), candidate) for candidate in candidates),
            default=(0, output),
        )
        if gain <= 0:
            return shifts + now
        output, shifts = best, shifts + 1
