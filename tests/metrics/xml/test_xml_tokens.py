import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textgauge
from textgauge._native import Split
from textgauge.tokenizers.tokenizer import Tokenizer
from textgauge.tokenizers.xml import as_words, xml_tokens

LAUGHS = '<!ENTITY e0 "lol">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
CHAIN = '<!ENTITY e0 "x">' + "".join(f'<!ENTITY e{n + 1} "&e{n};">' for n in range(50_000))


def test_tokens_equal_the_originals(data):
    for name, tokens in json.loads((data / "markup/expected/tokens.json").read_bytes()).items():
        assert xml_tokens((data / "markup" / name).read_text("utf-8")) == (tokens, None)


def test_attributes_are_sorted_and_an_id_is_its_position():
    tokens = ["<n:a ", 'ID="k" ', 'id="ID 2" ', 'xmlns:n="<" ', ">", "<b ", ">", "</b>", "</n:a>"]
    assert xml_tokens('<n:a xmlns:n="&lt;" id="k" ID="k"> <b/>\n</n:a>') == (tokens, None)


@pytest.mark.parametrize(
    ("prolog", "content", "text"),
    [
        ("", " One\xa0\n two ", "One two"),
        ("", "R&amp;D caf&#233;s", "R & D caf é s"),
        ("", "a<!-- -->b<?pi?>c<![CDATA[d]e]]>f", "a b c d ]e f"),
        ('<!DOCTYPE a SYSTEM "a.dtd">', "a&nbsp;b", "a b"),
        ('<!DOCTYPE a [<!ENTITY e "mid">]>', "a&e;b", "a mid b"),
        ('\ufeff<?xml version="1.0" encoding="UTF-16"?>', "é", "é"),
        ('<?xml version="1.0" encoding="Shift_JIS"?>', "渡", "渡"),
    ],
)
@pytest.mark.parametrize("padding", [0, 2**20])
def test_a_run_of_text_is_one_token(prolog, content, text, padding):
    assert xml_tokens(f"{prolog}<a>{content}</a>{' ' * padding}") == (["<a ", ">", text, "</a>"], None)


def test_defaults_of_the_internal_subset_appear():
    assert xml_tokens('<!DOCTYPE a [<!ATTLIST a k CDATA "v">]><a/>').tokens[1] == 'k="v" '


@pytest.mark.parametrize("shape", ["<a>{}</a>", "<a> {}</a>", "<a><![CDATA[{}]]></a>"])
def test_the_end_of_a_buffer_splits_no_word(shape):
    word = "é" * 1_200_000
    assert xml_tokens(shape.format(word)).tokens.count(word) == 1


def test_no_file_is_read(tmp_path):
    (text := tmp_path / "text").write_text("outside")
    (dtd := tmp_path / "a.dtd").write_text('<!ATTLIST a k CDATA "outside">')
    subset = f'<!ENTITY e SYSTEM "{text}"><!ENTITY % p SYSTEM "{dtd}">%p;'
    start = f'<!DOCTYPE a SYSTEM "{dtd}" [{subset}]><a>&e;'
    assert xml_tokens(start + "</a>") == (["<a ", ">", "</a>"], None)
    assert xml_tokens(start).tokens == ["<a ", ">", "</a>"]


@pytest.mark.parametrize(
    ("text", "tokens", "error"),
    [
        ("<a>\n<b>x</a>", ["<a ", ">", "<b ", ">", "x", "</b>", "</a>"], "line 2: mismatched tag"),
        ("Here it is:\n<a>x</a>", ["<a ", ">", "x", "</a>"], "line 1: syntax error"),
        ("<a>\ud800</a>", ["<a ", ">", "?", "</a>"], "line 1: not well-formed (invalid token)"),
        ("no tags", [], "line 1: syntax error"),
        (" \n", [], "line 1: the document is empty"),
    ],
)
def test_malformed_text_has_a_cause_and_what_can_be_recovered(text, tokens, error):
    assert xml_tokens(text) == (tokens, error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"<!DOCTYPE a [{LAUGHS}]><a>&e12;</a>", "10 times as long"),
        (f'<!DOCTYPE a [{LAUGHS}]><a k="&e12;"/>', "amplification"),
        (f'<!DOCTYPE a [<!ATTLIST b k CDATA "{"x" * 9999}">]><a>{"<b/>" * 9999}</a>', "10 times as long"),
        (f"<!DOCTYPE a [{CHAIN}]><a>&e50000;</a>", "over 500 entities"),
        ("<a>" * 257 + "</a>" * 257, "over 256 deep"),
    ],
    ids=["text", "attribute", "defaults", "chain", "depth"],
)
def test_a_document_over_a_limit_has_no_tokens(text, cause):
    tokens, error = xml_tokens(text)
    assert tokens == []
    assert cause in error


@given(st.lists(st.text(" \t\n\x1c\x85\xa0\u2028▁␛_09a", max_size=3), max_size=12, unique=True))
def test_each_token_is_one_word_of_its_own(tokens):
    text = as_words(tokens)
    assert Tokenizer(Split.WHITESPACE).tokenize([text]) == [text.split()]
    assert len(set(text.split())) == len(text.split()) == len(tokens)


OUTPUTS = ['<!DOCTYPE a>\n<a k="x y">\n<b>Two words.</b>\n<c/></a>', "<a><d>one</d></a>"]
REFERENCES = ['<a k="x y"><b>Two more words.</b><c/></a>', "<a><d>one</d><e/></a>"]


@pytest.mark.parametrize(
    "metric", "bleu ter wer rouge2 rougel rougelsum nist meteor per cder wordf character cider length".split()
)
def test_a_metric_on_words_takes_each_xml_token_as_one(metric):
    outputs, references = ([as_words(xml_tokens(t).tokens) for t in texts] for texts in (OUTPUTS, REFERENCES))
    ours = textgauge.score(OUTPUTS, references=REFERENCES, metrics=[f"{metric}:tokenize=xml:name=m"])
    plain = textgauge.score(outputs, references=references, metrics=[f"{metric}:tokenize=none:name=m"])
    assert ours["m"].score == plain["m"].score > 0


def wer(output, reference, options=""):
    return textgauge.score([output], references=[reference], metrics=[f"wer:tokenize=xml:name=m{options}"])[
        "m"
    ]


def test_case_and_form_are_folded_after_parsing():
    result = wer("<!DOCTYPE A><A>＜X</A>", "<a>＜x</a>", ":lowercase=true:normalize=nfkc")
    assert (result.score, result.warnings) == (0, ())
    assert wer("<a>＜</a>", "<a>&lt;</a>", ":normalize=nfkc").score == 0


def test_malformed_output_is_warned_of_and_a_malformed_reference_refused():
    assert "not well-formed" in wer("<a>x", "<a>x</a>").warnings[0]
    with pytest.raises(textgauge.InputError, match="no element found"):
        wer("<a>x</a>", "<a>x")


def test_sources_must_be_xml_for_a_metric_that_cuts_them():
    with pytest.raises(textgauge.InputError, match=r"sources.*not well-formed"):
        textgauge.score(["<a/>"], references=["<a/>"], sources=["plain"], metrics=["sari:tokenize=xml"])


@pytest.mark.parametrize(
    "metric", ["ter:no_punct=true", "ter:normalized=true", "rougelsum:sentences=punctuation"]
)
def test_options_that_would_cut_xml_tokens_are_refused(metric):
    with pytest.raises(textgauge.InputError, match="tokenize=xml"):
        textgauge.score(["<a/>"], references=["<a/>"], metrics=[f"{metric}:tokenize=xml"])
