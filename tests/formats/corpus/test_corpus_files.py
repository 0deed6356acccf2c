import io
import os
import sys
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textgauge.core.corpus import CHUNK_SIZE
from textgauge.core.errors import InputError
from textgauge.formats.corpus import align, read_corpus, records


def keyed(field, ids):
    return f"id,{field}\n" + "".join(f"{row_id},{field}{row_id}\n" for row_id in ids)


def test_plain_lines_are_right_stripped_and_never_dropped(read, write):
    references = [write("r1", "x\n\nz\n"), write("r2", "u\nv\nw")]
    corpus = read(write("o.txt", " a\tb \r\n\nc\u2028d\n"), references, write("s", "1\n2\n3\n"))
    assert corpus.outputs == {"o.txt": [" a\tb", "", "c\u2028d"]}
    assert (corpus.references, corpus.sources) == ([("x", "u"), ("", "v"), ("z", "w")], ["1", "2", "3"])
    assert (corpus.ids, corpus.unit, corpus.reference_name) == (None, "line", "r1, r2")


def test_references_alone_can_be_read(read, write):
    corpus = read([], [write("r.txt", "x\n"), write("r.jsonl", '{"refs": ["y", null]}')])
    assert (corpus.outputs, corpus.references) == ({}, [("x", "y", None)])


def test_unequal_files_are_refused_with_counts_and_blank_lines(read, write):
    with pytest.raises(InputError) as error:
        read(write("o", "a\n" * 5000), write("r", "x\n\n" + "x\n" * 4999 + " \n"))
    assert "o has 5,000 lines (none blank); r has 5,002 lines (blank: lines 2, 5002)" in str(error.value)


def test_an_empty_file_is_refused(read, write):
    with pytest.raises(InputError, match="o: there are no segments"):
        read(write("o", ""), write("r", ""))


def test_parts_are_consecutive_and_bounded(write):
    short = write("short", "".join(f"{n}\n" for n in range(CHUNK_SIZE + 5)))
    parts = list(read_corpus([short], [short], warn=pytest.fail))
    assert [(part.start, len(part)) for part in parts] == [(0, CHUNK_SIZE), (CHUNK_SIZE, 5)]
    assert parts[1].references[0] == str(CHUNK_SIZE)
    # Two segments of 900,000 characters from two files fit into 4,000,000, and three do not.
    long = write("long", ("x" * 900_000 + "\n") * 5)
    assert [len(part) for part in read_corpus([long], [long], warn=pytest.fail)] == [2, 2, 1]


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(write):
    name = write("big", ("word " * 40 + "\n") * 100_000)
    tracemalloc.start()
    try:
        assert sum(map(len, read_corpus([name], [name], warn=pytest.fail))) == 100_000
        assert tracemalloc.get_traced_memory()[1] < os.path.getsize(name) / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["a/x/out.txt", "b/x/out.txt", "b/new.txt"], ["a/x/out.txt", "b/x/out.txt", "new.txt"]),
        (["b/new.txt", "./b/new.txt"], ["new.txt", "new.txt#2"]),
        (["lr=1/out.txt", "best=lr=1/out.txt", "k=2=b/new.txt"], ["out.txt", "best", "k=2"]),
        (["b/new.txt", "new.txt=a/x/out.txt"], ["new.txt#2", "new.txt"]),
        (["-", "b/new.txt"], ["stdin", "new.txt"]),
        (["piped=-"], ["piped"]),
    ],
)
def test_systems_get_distinct_names(read, write, monkeypatch, arguments, names):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a\tb\n")))
    for path in ("a/x/out.txt", "b/x/out.txt", "b/new.txt", "lr=1/out.txt"):
        write(path, "a\tb\n")
    assert list(read(arguments).outputs.items()) == [(name, ["a\tb"]) for name in names]


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        (["n=o", "n=o"], {}, "two outputs are named 'n'"),
        (["n=none"], {}, "no file 'none' either"),
        (["-", "-"], {}, "only once"),
        ([], {}, "nothing to read"),
        (["o"], {"format": "json"}, "Did you mean 'jsonl'"),
        (["o"], {"output_fields": ("mt",)}, "--output-field has no effect"),
        (["o"], {"reference_fields": ("ref",)}, "--reference-field has no effect"),
        (["o"], {"source_field": "src"}, "--source-field has no effect"),
        (["o"], {"id_field": "id"}, "--id-field has no effect"),
        (["o"], {"ignore_ids": True}, "--ignore-ids has no effect"),
        (["o"], {"ignore_ids": True, "id_field": "id"}, "no effect with --ignore-ids"),
    ],
)
def test_unusable_arguments_are_refused(read, write, outputs, options, message):
    write("o", "a\n")
    with pytest.raises(InputError, match=message):
        read(outputs, **options)


@given(st.integers(0, 7), st.permutations(range(10, 17)), st.permutations(range(10, 17)), st.integers(1, 5))
@pytest.mark.slow
def test_files_with_ids_are_joined_by_id_wherever_they_diverge(read, write, shared, first, second, size):
    order = [*range(shared), *first]
    with patch.object(align, "CHUNK_SIZE", size), patch.object(records, "BLOCK_SIZE", 10):
        corpus = read(
            write("o.csv", keyed("mt", order)), write("r.csv", keyed("ref", [*range(shared), *second]))
        )
    assert corpus.ids == list(map(str, order))
    assert corpus.outputs == {"o.csv": [f"mt{row_id}" for row_id in order]}
    assert corpus.references == [f"ref{row_id}" for row_id in order]


@pytest.mark.parametrize("size", [1, 2, 100])
@pytest.mark.parametrize(
    ("outputs", "references", "message"),
    [
        ("abc", "ab", "r.csv lacks 1 id that o.csv has: c"),
        ("ab", "abc", "o.csv lacks 1 id that r.csv has: c"),
        ("abc", "axy", "r.csv lacks 2 ids .*: b, c. o.csv lacks 2 ids .*: x, y"),
        ("aba", "aba", "o.csv, line 4: id 'a' is repeated"),
        ("abc", "abca", "r.csv, line 5: id 'a' is repeated"),
        ("abcd", "adcd", "r.csv, line 5: id 'd' is repeated"),
    ],
)
def test_ids_that_do_not_match_are_named(read, write, monkeypatch, size, outputs, references, message):
    monkeypatch.setattr(align, "CHUNK_SIZE", size)
    with pytest.raises(InputError, match=message + ".*--ignore-ids"):
        read(write("o.csv", keyed("mt", outputs)), write("r.csv", keyed("ref", references)))


def test_ids_can_be_ignored(read, write):
    corpus = read(write("o.csv", keyed("mt", "aa")), write("r.csv", keyed("ref", "21")), ignore_ids=True)
    assert (corpus.references, corpus.ids, corpus.unit) == (["ref2", "ref1"], None, "record")


@pytest.mark.parametrize("ids", [[9, 10, 12], "cab", "21x"])
def test_a_file_without_ids_is_paired_by_position(read, write, ids):
    corpus = read(write("o.csv", keyed("mt", ids)), write("r.txt", "x\ny\nz\n"))
    assert (corpus.ids, corpus.references) == (list(map(str, ids)), ["x", "y", "z"])


def test_position_is_not_trusted_when_ids_suggest_another_order(read, write):
    plain = write("r.txt", "x\ny\nz\n")
    with pytest.raises(InputError, match=r"line 4: id 2 comes after id 3, and r\.txt has no ids"):
        read(write("o.csv", keyed("mt", "132")), plain)
    with pytest.raises(InputError, match=r"p\.csv, line 3: the id is 'c' where o\.csv has 'b'"):
        read([write("o.csv", keyed("mt", "abc")), write("p.csv", keyed("mt", "acb"))], plain)


def test_output_files_must_agree_on_their_references(read, write):
    files = [write("a.csv", "mt,ref\na,x\nb,y\n"), write("b.csv", "mt,ref\nc,x\nd,z\n")]
    with pytest.raises(InputError, match=r"b\.csv: the references of segment 2 differ from those in a\.csv"):
        read(files)
    assert read(files, "b.csv").references == ["x", "z"]
    assert read(["a.csv", "a.csv", write("c.txt", "e\nf\n")]).references == ["x", "y"]
