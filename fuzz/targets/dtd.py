"""DOCTYPEs, DTDs, XML catalogs and the XML tokenizer."""

import re
from pathlib import Path
from unittest.mock import patch

from fuzz.inputs import as_text, choose, seed, split, written
from textgauge.metrics.xml import catalog as xml_catalog
from textgauge.metrics.xml import dtd
from textgauge.metrics.xml.doctype import find_doctype
from textgauge.metrics.xml.validation import validate
from textgauge.tokenizers.xml import as_words, xml_error, xml_tokens

WORDS = ["<![CDATA[", "]]>", "<!--", "-->", "<?", "?>", "&#0;", "&#37;", "&#38;", "\ufeff", "xml:id", "a:b"]
WORDS += ["<![IGNORE[", "%00", "//[", "file://", '<?xml version="1.0" encoding="shift_jis"?>', "xmlns:a"]
_local_file = xml_catalog.local_file


def within_the_folder(uri, **options):
    """A catalog is trusted to name any file, and the fuzzer is not."""
    path = _local_file(uri, **options)
    return path if path and Path.cwd() in path.parents else None


def tokens(data):
    text = as_text(data)
    tokenized = xml_tokens(text)
    assert xml_error(text) == tokenized.error
    assert len(as_words(tokenized.tokens).split()) == len(tokenized.tokens)


def documents(data):
    output, reference = map(as_text, split(data, 2))
    doctype = find_doctype(output)
    assert doctype.before + doctype.text + doctype.after == re.sub(
        "\r\n?", "\n", output.removeprefix("\ufeff")
    )
    assert 0 <= validate(output, reference=reference).error_rate <= 100


def catalogued(catalog, main, module):
    # Both caches go by the files' times, which are too coarse here.
    xml_catalog._read.cache_clear()
    dtd._loaded.clear()
    written("note.dtd", main)
    written("note.mod", module)
    path = Path(written("catalog.xml", catalog))
    with (
        patch.object(xml_catalog, "local_file", within_the_folder),
        patch.object(dtd, "local_file", within_the_folder),
    ):
        xml_catalog.Catalog.at(path).files()
        assert 0 <= validate(_PUBLIC + _BODY, catalog=path).error_rate <= 100


def modules(data):
    catalogued(_CATALOG.format(_ENTRIES[0]).encode(), *split(data, 2))


def catalogs(data):
    catalogued(data, _DECLARATIONS.encode(), b"")


READERS = [tokens, documents, modules, catalogs]


def check(data):
    reader, data = choose(data, READERS)
    reader(data)


_DECLARATIONS = """<!ELEMENT note (title?,(p|br)*)><!ELEMENT title ANY><!ELEMENT br EMPTY>
<!ELEMENT p (#PCDATA|br)*><!NOTATION png SYSTEM "png"><!ENTITY map SYSTEM "map.png" NDATA png>
<!ATTLIST p id ID #IMPLIED kind (a|b) "a" of NOTATION (png) #IMPLIED xmlns CDATA #FIXED "">
<!ENTITY ship "a &#102;erry">"""
_BODY = '<note><title>Fähre</title><p id="x">&ship; &amp;<br/><![CDATA[<]]><!-- c --></p></note>'
_PUBLIC = '<!DOCTYPE note PUBLIC "-//Ferry//Note" "dtds/note.dtd">'
_CATALOG = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{}</catalog>'
_ENTRIES = [
    '<public publicId="-//Ferry//Note" uri="note.dtd"/>',
    '<group prefer="system" xml:base="./"><system systemId="dtds/note.dtd" uri="note.dtd"/></group>',
    '<rewriteSystem systemIdStartString="dtds/no" rewritePrefix="no"/><nextCatalog catalog="catalog.xml"/>',
    '<systemSuffix systemIdSuffix=".dtd" uri="note.dtd"/>'
    '<delegatePublic publicIdStartString="-" catalog="b"/>'
    '<delegateSystem systemIdStartString="x" catalog="catalog.xml"/>',
]


def seeds():
    internal_subset = f'<?xml version="1.0"?>\n<!DOCTYPE note [{_DECLARATIONS}]>\n{_BODY}'
    parameters = '<!DOCTYPE a [<!ENTITY % e "<!ELEMENT a ANY>">%e;]><a/>'
    for text in (internal_subset, parameters, _PUBLIC + _BODY, "Here: <a b=c>one<b></a>"):
        yield seed(READERS, tokens, text)
    yield from (
        seed(READERS, documents, *parts)
        for parts in ([internal_subset], [parameters], [_BODY, internal_subset])
    )
    main = '<!ENTITY % on "INCLUDE"><!ENTITY % module SYSTEM "note.mod"><![%on;[%module;]]>'
    yield seed(READERS, modules, main, _DECLARATIONS)
    yield from (seed(READERS, catalogs, _CATALOG.format(entries)) for entries in _ENTRIES)
