import csv
import lzma

import pytest
import sacrebleu

from textgauge.core.errors import InputError

TSTSET = """<tstset trglang="en" setid="ferry" srclang="any">
<DOC sysid="mine" sysid="ref" docid="d1" genre="news">
<p>
<seg id="1">R&D &amp; <unk> a < b</seg>
<SEG id=2>
on its own line
</SEG>
</p>
</doc>
<doc sysid="mine" docid='d2' genre="chat"><seg id="1"/></doc>
</tstset>
"""
REFSET = """<refset trglang="en" setid="ferry" srclang="de">
<doc sysid="A" docid="d2"><seg id="1">a3</seg></doc>
<doc sysid="A" docid="d1"><seg id="1">a1</seg><seg id="2">a2</seg></doc>
<doc sysid="B" docid="d1"><seg id="1">b1</seg><seg id="2">b2</seg></doc>
</refset>
"""
XML = """<?xml version='1.0' encoding='utf-8'?>
<dataset id="ferry"><collection id="general">
<doc id="d1" domain="news">
<src lang="en"><p><seg id="1">s1</seg></p></src>
<ref lang="pt-BR" translator="A"><p><seg id="1">café &amp; <!-- note -->chá</seg></p></ref>
<ref lang="pt-BR" translator="B"><p><seg id="1">b1</seg></p></ref>
<hyp lang="pt-BR" system="X"><p><seg id="1">x1</seg></p></hyp>
<hyp lang="pt-BR" system="Y"><p><seg id="1"/></p></hyp>
</doc>
<doc id="suite" testsuite="t"><src lang="en"><p><seg id="1">left out</seg></p></src></doc>
<doc id="d2" domain="chat">
<src lang="en"><p><seg id="1">s2</seg></p></src>
<hyp lang="pt-BR" system="Y"><p><seg id="1">y2</seg></p></hyp>
<hyp lang="pt-BR" system="X"><p><seg id="1">x2</seg></p></hyp>
<ref lang="pt-BR" translator="B"><p><seg id="1">b2</seg></p></ref>
</doc>
</collection></dataset>
"""


@pytest.mark.parametrize("name", ["out.sgm", "out.txt"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_sgml_is_read_as_written_and_joined_by_id(read, write, warnings, name, end):
    corpus = read(write(name, TSTSET.replace("\n", end)), write("ref.sgm", REFSET))
    assert corpus.outputs == {name: ["R&D &amp; <unk> a < b", "on its own line", ""]}
    assert corpus.references == [("a1", "b1"), ("a2", "b2"), ("a3", None)]
    assert (corpus.ids, corpus.documents) == (["d1::1", "d1::2", "d2::1"], ["d1", "d1", "d2"])
    assert (corpus.test_set, corpus.language_pair, corpus.domains) == (
        "ferry",
        "de-en",
        ["news", "news", "chat"],
    )
    assert not warnings


def test_sgml_gives_the_target_alone_if_the_source_is_any(read, write):
    assert read(write("out.sgm", TSTSET)).language_pair == "en"


def test_several_sysids_are_several_systems(read, write):
    documents = "".join(f'<doc sysid="{s}" docid="d"><seg id="1">{s}1</seg></doc>' for s in "ab")
    assert read(write("out.sgm", f"<tstset>{documents}</tstset>")).outputs == {"a": ["a1"], "b": ["b1"]}


def test_swapped_sets_and_other_languages_get_warnings(read, write, warnings):
    corpus = read(write("a.sgm", TSTSET), write("b.sgm", TSTSET.replace('"en"', '"fi"')))
    assert corpus.references == corpus.outputs["a.sgm"]
    assert "b.sgm holds outputs, but was given as reference" in warnings[0]
    assert "its language is en, but b.sgm says fi" in warnings[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSTSET.replace("b</seg>", "b"), "line 4: <seg> is never closed"),
        (TSTSET[: TSTSET.index("own")], "line 5: <seg> is never closed"),
        (TSTSET[: TSTSET.index("</p>")], "line 2: <doc> is never closed"),
        (TSTSET.replace("</tstset>", ""), "line 1: <tstset> is never closed"),
        (TSTSET.replace("</p>", "stray"), "line 8: there is text outside"),
        (TSTSET.replace("id=2", "id=1"), "line 5: id 'd1::1' is repeated: line 4"),
        (TSTSET.replace("docid='d2'", ""), "line 10: <doc> has no docid"),
        ("<tstset></tstset>", "no segments"),
    ],
)
def test_broken_sgml_is_refused_with_its_line(read, write, content, message):
    with pytest.raises(InputError, match=message):
        read(write("out.sgm", content))


def test_repeated_sgml_ids_can_be_ignored(read, write):
    corpus = read(write("out.sgm", TSTSET.replace("id=2", "id=1")), ignore_ids=True)
    assert (len(corpus), corpus.ids) == (3, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_xml_gives_systems_ragged_references_and_sources(read, write, warnings, encoding):
    corpus = read(write("all", XML.replace("utf-8", encoding).encode(encoding)))
    assert corpus.outputs == {"X": ["x1", "x2"], "Y": ["", "y2"]}
    assert corpus.references == [("café & chá", "b1"), (None, "b2")]
    assert (corpus.sources, corpus.ids, corpus.domains) == (
        ["s1", "s2"],
        ["d1::1", "d2::1"],
        ["news", "chat"],
    )
    assert (corpus.test_set, corpus.language_pair) == ("ferry", "en-pt_BR")
    assert len(warnings) == 1
    assert "left out 1 document" in warnings[0]


def test_field_options_pick_systems_and_translators(read, write, warnings):
    name = write("all.xml", XML)
    corpus = read(name, name, output_fields=("X",), reference_fields=("B",))
    assert (corpus.outputs, corpus.references, len(warnings)) == ({"X": ["x1", "x2"]}, ["b1", "b2"], 1)
    with pytest.raises(InputError, match=r"no 'C'.*A, B"):
        read(name, reference_fields=("C",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XML.replace('<seg id="1">y2</seg>', ""), "system 'Y' lacks 1 segment: d2::1"),
        (XML.replace("x1", "R&D"), "line 7: the XML is not well-formed"),
        (XML[:-30], "not well-formed"),
        (XML.replace("x1", "a <b>bold</b> one"), "line 7: <seg> holds an element"),
        (XML.replace("<dataset", '<!DOCTYPE d [<!ENTITY e "text">]><dataset'), "declares entities"),
        (XML.replace("<dataset", '<!DOCTYPE d SYSTEM "d.dtd"><dataset').replace("x1", "&e;"), "ntity"),
        (XML.replace("hyp", "other"), "no outputs in it"),
        (XML.replace('"pt-BR" system="X"', '"es" system="X"'), "mixes languages"),
        ("<html/>", "its root is <html>"),
        ("<task/>", "textgauge markup score"),
        ("", "no segments"),
    ],
)
def test_broken_xml_is_refused(read, write, content, message):
    write("d.dtd", '<!ENTITY e "text">')
    with pytest.raises(InputError, match=message):
        read(write("all.xml", content))


def test_wmt16_sgml_equals_its_published_plain_text(read, data):
    folder = data / "wmt/wmt16-news"
    corpus = read(
        [],
        folder / "sgm/references/newstest2016-csen-ref.en.sgm.xz",
        folder / "sgm/sources/newstest2016-csen-src.cs.sgm.xz",
    )
    plain = lzma.decompress((folder / "txt/references/newstest2016-csen-ref.en.xz").read_bytes())
    assert corpus.references == plain.decode().removesuffix("\n").split("\n")


def test_wmt16_submissions_give_the_published_bleu(read, data, warnings):
    folder = data / "wmt/wmt16-news/sgm"
    outputs = sorted((folder / "system-outputs/de-en").iterdir())
    corpus = read(outputs, folder / "references/newstest2016-deen-ref.en.sgm.xz")
    assert (len(corpus), len(corpus.outputs), warnings) == (2999, 10, [])
    kit = corpus.outputs["newstest2016.KIT.4482.de-en.sgm.xz"]
    assert round(sacrebleu.corpus_bleu(kit, [corpus.references]).score, 1) == 33.9


def test_wmt21_xml_gives_the_published_bleu(read, data):
    folder = data / "wmt/wmt21-news"
    with (folder / "automatic-scores.tsv").open(encoding="utf-8") as scores:
        rows = csv.DictReader(scores, delimiter="\t")
        published = {(row["pair"], row["system"], row["metric"]): float(row["score"]) for row in rows}
    corpus = read(folder / "xml/newstest2021.ru-en.all.xml.xz")
    assert (corpus.language_pair, corpus.test_set) == ("ru-en", "newstest2021")
    bleu = sacrebleu.corpus_bleu(corpus.outputs["Facebook-AI"], list(zip(*corpus.references, strict=True)))
    assert bleu.score == pytest.approx(published["ru-en", "Facebook-AI", "bleu-all"], abs=1e-9)
