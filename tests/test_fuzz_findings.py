"""What `make fuzz` found, cut down to its cause, with the other cases of the same kind."""

import pytest

import textgauge
from textgauge import InputError
from textgauge.formats.text import TextFile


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
    with pytest.raises(InputError, match=r"a\.conllu, line 2: U\+D800 is half of a surrogate pair"):
        textgauge.score_treebank(path, gold=path, encoding=encoding)


def test_a_whole_surrogate_pair_is_a_character(saved):
    assert text_of(saved("a", "😀".encode("utf-7")), "utf-7") == "😀"


@pytest.mark.parametrize("encoding", ["idna", "punycode"])
def test_the_codecs_of_host_names_are_no_encodings(saved, encoding):
    with pytest.raises(InputError, match="unknown encoding"):
        text_of(saved("a", "xn--\n"), encoding)
    declared = f'<?xml version="1.0" encoding="{encoding}"?>\n<a/>'
    assert text_of(saved("a.xml", declared)) == declared


def test_an_unfinished_escape_sequence_is_refused(saved):
    with pytest.raises(InputError, match="not valid ISO2022_JP"):
        text_of(saved("a", "\x1b$" + "(" * 9), "iso2022_jp")
