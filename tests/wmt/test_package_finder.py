import bz2
import io
import tarfile
from pathlib import Path

import pytest

from textgauge import InputError
from textgauge.formats.corpus.stream import Role
from textgauge.wmt.package import open_package, roles_of_name

REFERENCE, SYSTEM = "newstest2016-deen-ref.en", "newstest2016.KIT.1.de-en"


def contents(path):
    warnings = []
    with open_package(path, warn=warnings.append) as test_sets:
        by_test_set = {}
        for test_set in test_sets:
            corpus = test_set.read()
            hybrids = {name: test_set.read_hybrid(name, corpus, warnings.append) for name in test_set.hybrids}
            by_test_set[str(test_set)] = (corpus.sources, corpus.references, corpus.outputs, hybrids)
    return by_test_set, warnings


def tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def sgml(kind, **documents):
    inner = "".join(f'<doc docid="{name}"><seg id="1">{text}</seg></doc>' for name, text in documents.items())
    return f"<{kind}>{inner}</{kind}>"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("newstest2016-csen-src.cs.sgm.xz", ("newstest2016", "cs-en", Role.SOURCE, "")),
        ("it-test2016-eneu-ref.eu", ("it-test2016", "en-eu", Role.REFERENCE, "A")),
        ("newstest2016-enfi-ref.fiB", ("newstest2016", "en-fi", Role.REFERENCE, "B")),
        ("newstest2019.MSRA.MASS.6931.en-lt.gz", ("newstest2019", "en-lt", Role.OUTPUT, "MSRA.MASS.6931")),
        ("newstest2016.cs-en.PJATK", ("newstest2016", "cs-en", Role.OUTPUT, "PJATK")),
        ("newstest2021.en-de.hyp.Online-A.de", ("newstest2021", "en-de", Role.OUTPUT, "Online-A")),
        ("newstest2021.en-de.ref.C.de.txt", ("newstest2021", "en-de", Role.REFERENCE, "C")),
        ("newstest2021.src.en-de.xml", ("newstest2021", "en-de", Role.SOURCE, "")),
        ("newstest2021.ru-en.all.xml", ("newstest2021", "ru-en", None, "")),
        ("himl2015.en-cs.en", ("himl2015", "en-cs", Role.SOURCE, "")),
        ("himl2015.en-cs.trans.cs", ("himl2015", "en-cs", Role.OUTPUT, "trans")),
    ],
)
def test_a_name_tells_what_a_file_holds(name, expected):
    assert roles_of_name(name) == [expected]


@pytest.mark.parametrize(
    "name",
    ["README", "himl2015.en-cs.uccascores", "x.de-en.csv", f"{SYSTEM}.bak", "t.de-en.a~", "t.a\tb.de-en"],
)
def test_other_names_tell_nothing(name):
    assert roles_of_name(name) == []


def test_test_set_and_pair_together_identify_a_reference(write):
    for test_set, pair in ("news", "de-en"), ("news", "cs-en"), ("it", "de-en"):
        write(f"p/a/{test_set}-{pair.replace('-', '')}-ref.en", f"{test_set} {pair}")
        write(f"p/b/c/{test_set}.cu-mt.{pair}", "one")
        write(f"p/b/c/{test_set}.{pair}.cu-xy", "two")
    write("p/I3/it.hybrid.7.de-en", "three")
    write("p/README", "")
    write("p/._news.x.1.de-en", b"\0\5")
    by_test_set, warnings = contents("p")
    assert by_test_set == {
        name: (None, [(name,)], {"cu-mt": ["one"], "cu-xy": ["two"]}, hybrids)
        for name, hybrids in [("news cs-en", {}), ("news de-en", {}), ("it de-en", {"hybrid.7": ["three"]})]
    }
    assert warnings == ["p: left out 1 file not named as a source, a reference or an output: README."]


@pytest.mark.parametrize("name", ["newstest2016-enfi-ref.fiB", "newstestB2016-enfi-ref.fi"])
def test_the_second_finnish_reference_is_found_under_either_name(write, name):
    write("p/newstest2016-enfi-ref.fi", "yksi")
    write(f"p/a/{name}", "kaksi")
    assert contents("p") == ({"newstest2016 en-fi": (None, [("yksi", "kaksi")], {}, {})}, [])


def test_sgml_is_paired_by_id_in_the_order_of_the_reference(write):
    write(f"p/{REFERENCE}.sgm", sgml("refset", x="one", y="two"))
    write(f"p/{SYSTEM}.sgm", sgml("tstset", y="2", x="1"))
    write("p/H0/newstest2016.hybrid.1.de-en.sgm", sgml("tstset", y="b", x="a"))
    by_test_set, _ = contents("p")
    assert by_test_set["newstest2016 de-en"][1:] == (
        [("one",), ("two",)],
        {"KIT.1": ["1", "2"]},
        {"hybrid.1": ["a", "b"]},
    )


@pytest.mark.parametrize("systems", [["A&B"], ["A&B", "C"]])
@pytest.mark.parametrize("name", ["t.de-en.all.xml", "anything.xml"])
def test_one_xml_file_may_hold_everything(write, name, systems):
    def part(tag, attributes, text):
        return f'<{tag} {attributes}><seg id="1">{text}</seg></{tag}>'

    parts = [part("src", 'lang="de"', "eins"), *(part("ref", f'lang="en" translator="{t}"', t) for t in "AB")]
    parts += [part("hyp", f'lang="en" system="{system.replace("&", "&amp;")}"', "one") for system in systems]
    write(f"p/{name}", f'<dataset id="t"><doc id="d">{"".join(parts)}</doc></dataset>')
    expected = (["eins"], [("A", "B")], {system: ["one"] for system in systems}, {})
    assert contents("p") == ({"t de-en": expected}, [])


def test_copies_of_a_file_count_once_and_are_compared(write):
    write(f"p/txt/{REFERENCE}", "a & b", "c")
    write(f"p/sgm/{REFERENCE}.sgm", sgml("refset", x="a  &  b", y="c"))
    assert contents("p") == ({"newstest2016 de-en": (None, [("a & b",), ("c",)], {}, {})}, [])
    write(f"p/sgm/{REFERENCE}.sgm", sgml("refset", x="a &amp; b", y="c"))
    assert "differ in 1 segment (1). The plain text is used." in contents("p")[1][0]
    write(f"p/old/{REFERENCE}", "a & b", "d")
    with pytest.raises(InputError, match=r"old.*txt.* differ in 1 segment \(2\)"):
        contents("p")


@pytest.mark.parametrize("budget", [0, 1 << 20])
def test_an_archive_is_read_in_any_order_and_from_several_streams(write, monkeypatch, budget):
    monkeypatch.setattr("textgauge.wmt.package._LINE_BUDGET", budget)
    data = tar(
        {
            "./x/H0/newstest2016.hybrid.1.de-en": b"a\r\nb",
            "./x/H9/newstest2016.hybrid.2.de-en": "b\nb\n".encode("utf-16"),
            f"./x/{SYSTEM}.bz2": bz2.compress(b"a\nb\n"),
            f"./x/._{SYSTEM}": b"\0",
            f"./x/{REFERENCE}": b"r\ns\n",
        }
    )
    write("p.tar.bz2", bz2.compress(data[:1500]) + bz2.compress(data[1500:]))
    hybrids = {"hybrid.1": ["a", "b"], "hybrid.2": ["b", "b"]}
    expected = (None, [("r",), ("s",)], {"KIT.1": ["a", "b"]}, hybrids)
    assert contents("p.tar.bz2") == ({"newstest2016 de-en": expected}, [])


def test_an_archive_writes_nothing_by_its_names_and_its_links_are_not_followed(write, tmp_path):
    write("outside", "text")
    write("in/p.tar", tar({f"../{REFERENCE}": b"r\n", SYSTEM: str(tmp_path / "outside")}))
    by_test_set, warnings = contents("in/p.tar")
    assert by_test_set == {"newstest2016 de-en": (None, [("r",)], {}, {})}
    assert f"1 link that cannot be followed: {SYSTEM}" in warnings[0]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["in", "outside", "p.tar"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:1024], "damaged"),
        (lambda data: data[:1024] + b"x" * 512 + data[1536:], "damaged"),
        (lambda data: data[:1537], "damaged"),
        (lambda data: bz2.compress(data)[:-3], "truncated"),
        (lambda data: b"some text\n", "not a tar archive"),
        (lambda data: b"", "not a tar archive"),
    ],
)
def test_a_damaged_archive_is_refused(write, damage, message):
    write("p.tar", damage(tar({REFERENCE: b"r\n", SYSTEM: b"a\n"})))
    with pytest.raises(InputError, match=f"p.tar: .*{message}"):
        contents("p.tar")


def test_a_fault_in_a_member_names_it(write):
    write("p.tar", tar({REFERENCE: b"r\ns\n", f"x/{SYSTEM}": b"a\n\xe9\n"}))
    with pytest.raises(InputError, match=f"p.tar/x/{SYSTEM}, line 2: .*--encoding"):
        contents("p.tar")


def test_a_folder_that_links_to_itself_is_read_once(write):
    write(f"p/{REFERENCE}", "r")
    Path("p/again").symlink_to(".")
    assert contents("p") == ({"newstest2016 de-en": (None, [("r",)], {}, {})}, [])


def test_a_place_without_test_sets_is_refused(write):
    write("p/notes.txt", "")
    with pytest.raises(InputError, match=r"no test set here, only notes\.txt"):
        contents("p")
    with pytest.raises(InputError, match="no such folder or archive"):
        contents("absent")


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("wmt16-news", {"cs-en": (2999, 1, 5), "de-en": (2999, 1, 10)}),
        ("wmt16-enfi-two-refs", {"en-fi": (3000, 2, 0)}),
        (
            "wmt21-news",
            {"en-de": (1002, 3, 20), "en-ja": (1000, 1, 15), "en-zh": (1002, 2, 29), "ru-en": (1000, 2, 10)},
        ),
    ],
)
def test_published_packages_have_their_segments_references_and_systems(data, folder, expected):
    by_test_set, _ = contents(data / "wmt" / folder)
    sizes = {
        name[-5:]: (len(parts[0]), len(parts[1][0]), len(parts[2])) for name, parts in by_test_set.items()
    }
    assert sizes == expected
