"""What `make fuzz` found, cut down to its cause, with the other cases of the same kind."""

import io
import json
import tarfile
import zipfile

import numpy as np
import pytest

import textgauge
from textgauge import InputError
from textgauge.io.archive import tar_members
from textgauge.io.text import TextFile
from textgauge.markup.engines import load_engines


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return save


def text_of(path, encoding=None):
    with TextFile(path, encoding=encoding, warn=pytest.fail) as file:
        return file.read()


@pytest.mark.parametrize(
    ("encoding", "half"),
    [("utf-7", "+2AA-"), ("unicode_escape", r"\ud800"), ("raw_unicode_escape", r"\ud800")],
)
def test_no_encoding_lets_half_of_a_surrogate_pair_in(saved, encoding, half):
    path = saved("a.conllu", f"# text\n1\t{half}\t_\tX\t_\t_\t0\troot\t_\t_\n\n")
    with pytest.raises(InputError, match=f"the encoding '{encoding}' is not read"):
        textgauge.score_treebank(path, gold=path, encoding=encoding)


@pytest.mark.parametrize("encoding", ["idna", "punycode"])
def test_the_codecs_of_host_names_are_no_encodings(saved, encoding):
    with pytest.raises(InputError, match="unknown encoding"):
        text_of(saved("a", "xn--\n"), encoding)
    declared = f'<?xml version="1.0" encoding="{encoding}"?>\n<a/>'
    assert text_of(saved("a.xml", declared)) == declared


def test_an_unfinished_escape_sequence_is_refused(saved):
    with pytest.raises(InputError, match="not valid ISO2022_JP"):
        text_of(saved("a", "\x1b$" + "(" * 9), "iso2022_jp")


def npy(array):
    np.save(out := io.BytesIO(), array)
    return out.getvalue()


def correlated_statistics(saved, rows, **changes):
    entry = {"label": "m", "signature": "bleu:max_ngram_order=1", "key": [None, None, "A", None]}
    entry |= {"higher_is_better": True, "is_ratio": False, "segment_ids": None} | changes
    index = json.dumps({"format": "textgauge statistics", "version": 1, "entries": [entry]})
    with zipfile.ZipFile(path := saved("a.npz", b""), "w") as archive:
        archive.writestr("index.npy", npy(np.frombuffer(index.encode(), np.uint8)))
        archive.writestr("rows0.npy", rows)
    human = saved("human.csv", "system,segment,score\nA,1,1\nA,2,2\nA,3,3\n")
    (correlation,) = textgauge.correlate(path, human=human, level="segment", statistics=["pearson"])
    return correlation.value


# Both lengths, the matches and the unigrams, so BLEU is 25, 50 and 75.
ROWS = np.array([[4.0, 4, matches, 4] for matches in (1, 2, 3)])


def test_statistics_that_were_written_by_hand_are_read(saved):
    assert correlated_statistics(saved, npy(ROWS)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("rows", "changes"),
    [
        (npy(ROWS).replace(b"}  ", b"} ("), {}),
        (npy(ROWS[0]), {}),
        (npy(ROWS[:, :1]), {"is_ratio": True}),
        (npy(ROWS.astype("U3")), {}),
        (npy(ROWS * [1e-320, 1, 1, 1]), {}),
        (npy(ROWS), {"signature": "bleu:max_ngram_order=8"}),
        (npy(ROWS), {"signature": 7}),
        (npy(ROWS), {"label": None}),
        (npy(ROWS), {"key": [None, None, [], None]}),
        (npy(ROWS), {"segment_ids": ["1", "2"]}),
        (npy(ROWS), {"higher_is_better": "no"}),
    ],
    ids=range(11),
)
def test_statistics_that_do_not_fit_together_are_damaged(saved, rows, changes):
    with pytest.raises(InputError, match=r"a\.npz: this statistics file is damaged"):
        correlated_statistics(saved, rows, **changes)


@pytest.mark.parametrize(
    "changes",
    [{"name": []}, {"family": {"a": 1}}, {"task": 1}, {"design": "a"}, {"dimensions": [None]}],
    ids=str,
)
def test_a_description_with_wrong_types_is_refused(saved, tmp_path, changes):
    about = {"format": 1, "name": "ferry", "family": None, "design": "ratings", "short_name": "F", "task": ""}
    about |= {"dimensions": ["fluency"], "original": False}
    about |= {"metrics": {"m": {"label": "M", "higher_is_better": True, "needs_references": True}}}
    saved(
        "ferry.json", json.dumps({index: {"fluency": index, "ref_1": {"m": 2 * index}} for index in range(4)})
    )
    saved("ferry.about.json", json.dumps(about))
    assert textgauge.bench_tables(tmp_path).tables[0].rows[0].values == pytest.approx([1])
    saved("ferry.about.json", json.dumps(about | changes))
    with pytest.raises(InputError, match=r"does not describe ferry\.json"):
        textgauge.bench_tables(tmp_path)


def test_a_tilde_that_names_no_user_is_part_of_a_file_name(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for metric in ("~no such user.json", "custom:file=~no such user.py", "validation:catalog=~no such user"):
        with pytest.raises(InputError, match="~no such user"):
            textgauge.score(["<a/>"], references=["<a/>"], metrics=[metric])
    with pytest.raises(InputError, match="no such engine file"):
        load_engines("~no such user.py", (), home=tmp_path, warn=pytest.fail)


def test_an_engine_whose_name_is_too_long_for_a_file_does_not_exist(tmp_path):
    with pytest.raises(InputError, match="no such engine file"):
        load_engines("a" * 300 + ".py", (), home=tmp_path, warn=pytest.fail)


@pytest.mark.parametrize(
    "fields",
    [
        {"GNU.sparse.map": "0,x"},
        {"GNU.sparse.realsize": "x"},
        {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"},
    ],
    ids=str,
)
def test_an_archive_with_a_garbled_extended_header_is_refused(tmp_path, fields):
    with tarfile.open(path := tmp_path / "a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("top/a"))
        member = tarfile.TarInfo("top/b")
        member.pax_headers = fields
        archive.addfile(member)
    with pytest.raises(InputError, match="the archive is damaged"):
        tar_members(path)
