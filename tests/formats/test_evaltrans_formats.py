import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textgauge.core.entries import Entry, Target, Verdict, sentence, whole_score
from textgauge.core.errors import InputError
from textgauge.core.judgments import Scale
from textgauge.formats import evaltrans
from textgauge.formats.ratings.scales import parse_scale, spell_scale
from textgauge.io.output import escape_formula, unescape_formula
from textgauge.io.text import BLOCK_SIZE, TextFile

ORIGINAL = """
<database>
<version_id>$Id: trains 1.2 $</version_id>
  <source>
    <s_sent> Grüße  & Küsse </s_sent>
    <ielist>
      <iedef id="3"> greeting </iedef>
      <iedef id="1"> kiss </iedef>
[... more information item definitions ...]
    </ielist>
    <targets>
     <tgt><t_sent> hugs & <unk> &amp; &#233; &uuml; </sent>
      <eval val=" 7 "/>
      <ie id="1" val=" miss "/>
     </tgt>
     <tgt><t_sent>love</t_sent></tgt>
    </targets>
   </source>
</database>
"""


def one(targets):
    return f"<database><source><s_sent>a</s_sent><targets>\n{targets}\n</targets></source></database>"


@pytest.fixture
def xml(write, warnings):
    def xml(content, encoding=None):
        path = write("in.xml", content)
        with TextFile(path, encoding=encoding, warn=warnings.append) as file:
            return list(evaltrans.EtdbReader(file))

    return xml


@pytest.fixture
def lines(write, warnings):
    def lines(content):
        with TextFile(write("in.txt", content), warn=warnings.append) as file:
            return list(evaltrans.read_aachen(file))

    return lines


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
def test_the_originals_ill_formed_xml_is_read(xml, warnings, encoding):
    first = Target(0, "hugs & <unk> & é &uuml;", 7, (None, Verdict.MISSING))
    second = Target(1, "love", None, (None, None))
    assert xml(ORIGINAL.encode(encoding), encoding) == [
        Entry(0, "Grüße & Küsse", ("greeting", "kiss"), (first, second))
    ]
    assert any("&uuml; was kept as text" in warning for warning in warnings)


def test_latin_1_that_is_neither_declared_nor_named_is_refused(xml):
    with pytest.raises(InputError, match=r"byte 0xFC is not valid UTF-8.*--encoding"):
        xml(ORIGINAL.encode("latin-1"))


def test_a_late_latin_1_byte_and_a_section_across_blocks_are_read(xml):
    text = "x & </sent>\n" * (BLOCK_SIZE // 6)
    content = one(f"<tgt><t_sent><![CDATA[{text}]]>é<!-- & --></t_sent></tgt>")
    assert xml(content.encode("latin-1"), "latin-1")[0].targets[0].text == sentence(text + "é")


def test_an_external_document_type_is_not_read(xml, write):
    write("own.dtd", '<!ENTITY e "expanded">')
    content = '<!DOCTYPE database SYSTEM "own.dtd">' + one("<tgt><t_sent>&e;</t_sent></tgt>")
    assert xml(content)[0].targets[0].text == "&e;"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE database [<!ENTITY e "x">]>' + one(""), "line 1: entities are never"),
        ('<!DOCTYPE database [<!ENTITY e SYSTEM "own.txt">]>' + one(""), "line 1: entities are never"),
        ("\n\n" + one('<tgt><t_sent>b</t_sent><eval val="11"/></tgt>'), "line 4: the score is '11'"),
        (one('<tgt><t_sent>b</t_sent><evl val="1"/></tgt>'), "line 2: '<evl val=\"1\"/>' before"),
        (one('<tgt><t_sent>b</t_sent><eval val="1"/><eval val="2"/></tgt>'), "a second <eval>"),
        (one('<tgt><t_sent>b</t_sent><ie id="0" val="ok"/></tgt>'), "line 2: the source has no item '0'"),
        (one('<tgt><t_sent>b</t_sent><ie id="0" val="good"/></tgt>'), "'good' is no verdict"),
        (one('<tgt><eval val="1"/></tgt>'), "has no <t_sent>"),
        (one('<tgt><t_sent>b<eval val="1"/></tgt>'), "<eval> belongs in <tgt>"),
        (one("")[:-11], "not well-formed"),
        (
            one("\n".join(f'<tgt><t_sent>b</t_sent><eval val="{score}"/></tgt>' for score in (1, -1, 2))),
            "line 4: the score of 'b' is 2 here, but 1 on line 2",
        ),
        (b'<?xml version="1.0" encoding="UTF-8"?><database>\xe9</database>', "not valid UTF-8"),
    ],
)
def test_bad_xml_is_refused_with_its_line(xml, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        xml(content)


def test_aachen_takes_blank_lines_several_targets_and_any_order(lines):
    content = "SOURCE a  b\n\nTARGET 8 c\r\nTARGET\t-1\nSOURCE a b\nTARGET 0 7 d\nSOURCE e\nTARGET 10 f"
    assert lines(content) == [
        Entry(0, "a b", (), (Target(0, "c", 8), Target(1, "", None), Target(2, "7 d", 0))),
        Entry(1, "e", (), (Target(0, "f", 10),)),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("TARGET 1 a", "line 1: no SOURCE"),
        ("SOURCE a\nTARGET b", "line 2: the score is 'b'"),
        ("SOURCE a\nTARGET 7.5 b", "line 2: the score is '7.5'"),
        ("SOURCE a\n\nmore", "line 3: the line begins with 'more'"),
        (
            "SOURCE a\nTARGET 1 b\nSOURCE c\nSOURCE a\nTARGET 2  b",
            "line 5: the score of 'b' is 2 here, but 1",
        ),
    ],
)
def test_bad_aachen_is_refused_with_its_line(lines, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        lines(content)


PIECES = [*"&<>\"'= aé語", "&amp;", "</sent>", "]]>", "<![CDATA[", "<!--", "<tgt>", "SOURCE", "TARGET", "5"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: sentence("".join(pieces)))


@given(source=TEXTS, text=TEXTS, score=st.none() | st.integers(0, 10))
def test_both_formats_give_back_what_was_written(xml, lines, source, text, score):
    plain = [Entry(0, source, (), (Target(0, text, score),))]
    assert lines("".join(evaltrans.write_aachen(plain))) == plain
    rich = [Entry(0, source, (text, "b"), (Target(0, text, score, (None, Verdict.SYNTAX)),))]
    written = "".join(evaltrans.write_etdb((None, entry) for entry in rich))
    assert xml(written) == rich
    assert ElementTree.fromstring(written).findtext("source/targets/tgt/t_sent") == text


def test_a_mean_rounds_half_up_but_never_to_a_reference():
    assert list(map(whole_score, [None, 0.4, 0.5, 2.5, 9.49, 9.99, 10])) == [-1, 0, 1, 3, 9, 9, 10]


@given(st.text("'=+-@\ta", max_size=4))
def test_the_formula_guard_is_undone_exactly(text):
    assert unescape_formula(escape_formula(text)) == text
    assert not escape_formula(text).startswith(tuple("=+-@\t"))


@pytest.mark.parametrize(
    "scale", [Scale("esa", 0, 100), Scale("esa"), Scale("a b", -0.5, 1e20), Scale("1..5", 1, 5), Scale("z")]
)
def test_a_scale_is_read_as_it_is_spelt(scale):
    assert (parse_scale(spell_scale(scale)) or Scale(spell_scale(scale))) == scale
