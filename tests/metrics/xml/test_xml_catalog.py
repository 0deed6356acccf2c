from pathlib import Path

import pytest

from textgauge import InputError
from textgauge.metrics.xml.catalog import Catalog, local_file

CATALOG = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{}</catalog>'


@pytest.fixture
def catalog(write):
    write(
        "more/next.xml",
        CATALOG.format(
            '<public publicId="Next" uri="next.dtd"/><public publicId="Away 2" uri="hidden.dtd"/>'
            '<nextCatalog catalog="../catalog.xml"/>'
        ),
    )
    write(
        "away.xml", CATALOG.format('<public publicId="Away 1" uri="p"/><system systemId="away/1" uri="s"/>')
    )
    entries = """<!-- a comment -->
        <nextCatalog catalog="absent.xml"/><nextCatalog catalog="more/next.xml"/>
        <public publicId="The  One" uri="first.dtd"/><public publicId="The One" uri="second.dtd"/>
        <system systemId="my%20s.dtd" uri="my system.dtd"/>
        <rewriteSystem systemIdStartString="urn:r/" rewritePrefix="short/"/>
        <rewriteSystem systemIdStartString="urn:r/long/" rewritePrefix="long/"/>
        <systemSuffix systemIdSuffix="/end.dtd" uri="suffix.dtd"/>
        <delegatePublic publicIdStartString="Away" catalog="away.xml"/>
        <delegateSystem systemIdStartString="away/" catalog="away.xml"/>
        <group xml:base="plugins/x/" prefer="system"><public publicId="Shy" uri="shy.dtd"/></group>"""
    return Catalog.at(Path(write("catalog.xml", CATALOG.format(entries))))


@pytest.mark.parametrize(
    ("public", "system", "expected"),
    [
        (" The\nOne", "other", "first.dtd"),
        ("The One", "my s.dtd", "my system.dtd"),
        (None, "urn:r/a.dtd", "short/a.dtd"),
        (None, "urn:r/long/a.dtd", "long/a.dtd"),
        (None, "urn:r/../a.dtd", None),
        (None, "urn:r/%2e%2e/a.dtd", None),
        (None, "urn:r/%252e%252e/a.dtd", None),
        (None, "any/end.dtd", "suffix.dtd"),
        ("Away 1", "other", "p"),
        (None, "away/1", "s"),
        ("Away 2", None, None),
        ("Shy", None, "plugins/x/shy.dtd"),
        ("Shy", "other", None),
        ("Next", "other", "more/next.dtd"),
        ("Unknown", "other", None),
    ],
)
def test_identifiers_resolve_in_the_standards_order(catalog, public, system, expected):
    uri = catalog.resolve(public, system)
    assert (uri and local_file(uri)) == (expected and Path.cwd() / expected)


def test_files_are_the_catalogs_their_targets_and_those_modules(catalog, write):
    write("first.dtd", "<!ENTITY % m PUBLIC 'M'\n 'more/m.mod'>")
    for name in ("more/m.mod", "long/deep/a.dtd", "long/notes.txt", "unnamed.dtd"):
        write(name, "")
    expected = "catalog.xml more/next.xml away.xml first.dtd long/deep/a.dtd more/m.mod".split()
    assert catalog.files() == [Path.cwd() / name for name in expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ("", "Give an XML catalog"),
        ("<!ELEMENT a ANY>", "Give an XML catalog"),
        ("<html/>", "not a catalog"),
        (CATALOG.format('\n<public uri="a"/>'), "line 2: <public> lacks publicId"),
    ],
)
def test_bad_catalog_is_a_message(write, content, message):
    if content is not None:
        write("bad.xml", content)
    with pytest.raises(InputError, match=message):
        Catalog.at(Path("bad.xml"))
