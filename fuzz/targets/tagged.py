"""WMT's SGML and XML, and EvalTrans's two formats, which must also give back what they were written from."""

from fuzz.inputs import NUMBERS, choose, ignore, seed, written
from fuzz.targets.records import check_corpus
from textgauge.core.errors import InputError
from textgauge.formats import evaltrans
from textgauge.formats.corpus import ReadOptions
from textgauge.io.text import TextFile

WORDS = [*NUMBERS, "<![CDATA[", "]]>", "<!--", "-->", "<?", "?>", "&#0;", "&#xD800;", "&#13;", "</sent>"]
WORDS += ['<!DOCTYPE a [<!ENTITY e "x">]>', "&e;", ' encoding="utf-16"', ' xmlns="a"', "[...]"]
KINDS = ["sgm", "xml", "etdb", "aachen"]


def entries(kind, content):
    path = written("judged", content)
    with TextFile(path, warn=ignore) as file:
        return list(evaltrans.EtdbReader(file) if kind == "etdb" else evaltrans.read_aachen(file))


def check(data):
    kind, data = choose(data, KINDS)
    if kind in ("sgm", "xml"):
        check_corpus(kind, data, ReadOptions())
        return
    read_entries = entries(kind, data)
    text = "".join(
        evaltrans.write_etdb((None, entry) for entry in read_entries)
        if kind == "etdb"
        else evaltrans.write_aachen(read_entries)
    )
    try:
        assert entries(kind, text.encode()) == read_entries
    except InputError as error:
        raise AssertionError("what was written is refused") from error


_SGML = """<{0}set setid="ferry" srclang="de" trglang="en">
<DOC sysid="{0}" docid='d1' genre=news><p>
<seg id="1">R&D &amp; a < b</seg>
<SEG id=2>
a boat
</SEG></p></doc>
<doc sysid="{0}" docid="d2"><seg id="1"/></doc>
</{0}set>
"""
_XML = """<?xml version='1.0' encoding='utf-8'?>
<dataset id="ferry"><collection id="general"><doc id="d1" domain="news">
<src lang="de"><p><seg id="1">Fähre</seg></p></src>
<ref lang="en" translator="A"><p><seg id="1">a &amp; <!-- note -->b</seg></p></ref>
<hyp lang="en" system="X"><p><seg id="1">x</seg></p></hyp><hyp lang="en" system="Y"><seg id="1"/></hyp>
</doc><doc id="d2" testsuite="t"><src lang="de"><seg id="1">s</seg></src></doc></collection></dataset>
"""
_ETDB = """<?xml version="1.0"?>
<database><version_id>1</version_id><source><s_sent>Fähre & Boot</s_sent>
<ielist><iedef id="0">ferry</iedef></ielist><targets>
<tgt><t_sent>a <unk> &lt; b</t_sent><eval val="7"/><ie id="0" val="miss"/></tgt>
<tgt><t_sent>a ferry</t_sent><eval val="-1"/></tgt>
</targets></source></database>
"""


def seeds():
    yield seed(KINDS, "sgm", _SGML.format("tst"))
    yield seed(KINDS, "sgm", _SGML.format("tst"), _SGML.format("ref"))
    yield seed(KINDS, "xml", _XML)
    yield seed(KINDS, "xml", _XML, _XML)
    yield seed(KINDS, "etdb", _ETDB)
    yield seed(KINDS, "etdb", _ETDB.replace("?>", ' encoding="ISO-8859-1"?>').encode("latin-1"))
    yield seed(KINDS, "aachen", "SOURCE Fähre\nTARGET 10 a ferry\nSOURCE Fähre\nTARGET -1 a\nSOURCE Boot\n")
