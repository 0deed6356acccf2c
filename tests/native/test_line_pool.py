import os
import random

import numpy as np
import pytest
from search_twins import sum_of_lines

from textgauge._native_lines import LinePool

TEXTS = [b"", b"a", b"b", b"ab", b"a b", b" a", "é渡".encode(), b"a\rb", b"x" * 70, b"x" * 69 + b"y"]


def add(pool, texts, rows):
    pool.add(np.arange(len(texts), dtype=np.int64), texts, np.array(rows, dtype=float))


def mixture(rng, systems):
    parents = rng.choices(systems, k=rng.choice([1, 2, 2, 3]))
    lines = [rng.choice(choices) for choices in zip(*parents, strict=True)]
    position = rng.randrange(len(lines))
    match rng.randrange(8):
        case 0:
            lines[position] = rng.choice(TEXTS)
        case 1:
            del lines[position]
        case 2:
            lines.insert(position, rng.choice(TEXTS))
        case 3:
            lines[position] += rng.choice([b" ", b"\t\x1f", b"\0", b"\xc2\xa0"])
    end = rng.choice([b"\n", b"\n", b"\r\n"])
    return rng.choice([b"", b"", b"\xef\xbb\xbf"]) + end.join(lines) + rng.choice([end, end, b""])


@pytest.mark.parametrize("width", [1, 8, 9, 16, 30, 37])
def test_sums_equal_the_twin_to_the_last_bit(width, tmp_path):
    outcomes = set()
    for seed in range(25):
        rng = random.Random(seed)
        size = rng.choice([1, 2, 40])
        systems = [
            [rng.choice(TEXTS[:7]), *rng.choices(TEXTS, k=size - 1)] for _ in range(rng.choice([1, 3, 70]))
        ]
        pool, known = LinePool(size, width, 1 << 20), [{} for _ in range(size)]
        for texts in systems:
            rows = np.random.default_rng(rng.getrandbits(32)).normal(size=(size, width))
            # Counts are summed apart, as long as all are whole and small.
            counts = rng.choice([0, width, width]) if seed % 2 else 16
            rows[:, :counts] = np.round(np.abs(rows[:, :counts]) * (30_000 if seed % 3 == 0 else 100))
            add(pool, texts, rows)
            for of_segment, text, row in zip(known, texts, rows, strict=True):
                of_segment.setdefault(text, row)
            if seed % 5:
                pool.add_system(texts)
        contents = [mixture(rng, systems) for _ in range(20)]
        paths = [tmp_path / f"{seed}-{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        expected = [sum_of_lines(known, content) for content in contents]
        outcomes |= {total is None for total in expected}
        for totals, are_known in (
            pool.sum_contents(contents, 3),
            pool.sum_files(list(map(os.fsencode, paths)), 3),
        ):
            assert [
                total if ok else None for total, ok in zip(totals.tolist(), are_known, strict=True)
            ] == expected
    assert outcomes == {True, False}


def test_the_sum_of_many_large_counts_does_not_overflow():
    size = 70_000
    pool = LinePool(size, 1, 1 << 25)
    add(pool, [b"a"] * size, [[65_535]] * size)
    assert pool.sum_contents([b"a\n" * size], 1)[0].tolist() == [[size * 65_535]]


def test_a_text_is_known_only_for_its_own_segment():
    pool = LinePool(2, 1, 1 << 20)
    add(pool, [b"a", b"b"], [[1], [2]])
    rows, known = pool.look_up([b"b", b"b"])
    assert (rows.tolist(), known.tolist()) == ([[0], [2]], [False, True])


@pytest.mark.parametrize("text", [b"a\nb", b"a ", b"<srcset>", b"\xef\xbb\xbfa", b"a\rb"])
def test_a_text_that_the_reader_would_change_is_not_kept(text):
    pool = LinePool(1, 1, 1 << 20)
    add(pool, [text], [[1]])
    assert not pool.look_up([text])[1][0]


def test_texts_beyond_the_budget_are_not_kept():
    pool = LinePool(3, 1, 2500)
    texts = [b"a" * 1000] * 3
    add(pool, texts, [[1], [2], [3]])
    pool.add_system(texts)
    assert pool.look_up(texts)[1].tolist() == [True, True, False]
    assert not pool.sum_contents([b"\n".join(texts)], 1)[1][0]


def test_a_file_that_cannot_be_read_is_not_found(tmp_path):
    pool = LinePool(1, 1, 1 << 20)
    add(pool, [b"a"], [[1]])
    (tmp_path / "long").write_bytes(b"a" + b" " * 100 + b"b")
    paths = [tmp_path, tmp_path / "absent", tmp_path / "long"]
    assert not pool.sum_files(list(map(os.fsencode, paths)), 2)[1].any()


def test_arguments_of_the_wrong_shape_are_refused():
    pool = LinePool(1, 2, 1 << 20)
    for texts, rows in ([b"a"], [[1]]), ([b"a", b"b"], [[1, 2], [3, 4]]), ([b"a"], [[1, 2], [3, 4]]):
        with pytest.raises(ValueError, match=r"width|segment|length"):
            add(pool, texts, rows)
