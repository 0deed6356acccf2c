import csv
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from lxml import etree

import textgauge
from textgauge import InputError
from textgauge.metrics.xml.validation import validate

RULES = "<!ELEMENT a (b*)><!ELEMENT b EMPTY>"
OWN = f"<!DOCTYPE a [{RULES}]>"
NAMED = '<!DOCTYPE a PUBLIC "-//T//A//EN" "a.dtd">'
HALF_WRONG = "<a><b/><b/><c/></a>"  # 4 nodes; c is not declared, and a may not hold it
CATALOG = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{}</catalog>'


@pytest.fixture
def catalog(write):
    write(
        "dtd/a.dtd",
        '<!ENTITY % content "(b*)"><!ENTITY % content "ANY"><!ENTITY % lax "IGNORE">',
        "<![%lax;[<!ELEMENT c EMPTY>]]><![INCLUDE[<!ELEMENT a %content;>]]>",
        '<!ENTITY % module SYSTEM "parts/b.mod">%module;',
    )
    write(
        "dtd/parts/b.mod",
        '<!ELEMENT b (#PCDATA)><!ENTITY nbsp "&#160;"><!ENTITY pair "<b/>\n<b>&#38;#60;&nbsp;</b>">',
        '<!NOTATION png SYSTEM "png"><!ENTITY logo SYSTEM "logo.png" NDATA png>',
        "<!ATTLIST b id ID #IMPLIED to IDREF #IMPLIED size (s|m) 's' image ENTITY #IMPLIED",
        "  as NOTATION (png) #IMPLIED x:v CDATA #FIXED '\"1\"' xmlns:x CDATA #FIXED 'urn:x'>",
        "<!ATTLIST b size CDATA #REQUIRED>",
    )
    write("dtd/lax.dtd", "<!ELEMENT a ANY><!ELEMENT b ANY><!ELEMENT c ANY>")
    entries = '<public publicId="-//T//A//EN" uri="dtd/a.dtd"/><system systemId="lax" uri="dtd/lax.dtd"/>'
    return Path(write("catalog.xml", CATALOG.format(entries)))


def counts(result):
    return result.nodes, len(result.well_formedness_errors), len(result.dtd_errors)


def test_own_subset_is_used_and_messages_have_the_documents_lines():
    result = validate(
        f"\ufeff<?xml version='1.0' encoding='UTF-16'?>\r\n<!DOCTYPE a [\n{RULES}\n]>\n{HALF_WRONG}"
    )
    assert (result.error_rate, counts(result)) == (50, (4, 0, 2))
    assert result.dtd_errors[1] == "line 5: No declaration for element c"


@pytest.mark.parametrize("text", ["", " \n", "only words", OWN, "Here it is: <a/>", "\0", "\ud800"])
def test_text_without_a_root_scores_100(text):
    assert validate(text).error_rate == validate(text, reference=OWN).error_rate == 100


def test_syntax_error_counts_once():
    assert counts(validate(f"{OWN}<a><b/><!-- c --><?p?><b x/></a>"))[0] == 5
    body = "<a><b/><b/><b></c></a>"
    assert counts(validate(OWN + body)) == counts(validate(body)) == (4, 1, 0)


@pytest.mark.parametrize(
    "doctype",
    [
        "",
        NAMED,
        "<!DOCTYPE c>",
        '<!DOCTYPE a SYSTEM "lax">',
        '<!DOCTYPE a PUBLIC "-//Made//Up//EN" "made-up.dtd">',
        "<!DOCTYPE a [<!ELEMENT a ANY><!ELEMENT b ANY><!ELEMENT c ANY>]>",
        NAMED[:-1] + ' [<!ENTITY % lax "INCLUDE"><!ENTITY % content "ANY">]>',
    ],
)
def test_no_doctype_escapes_the_references_dtd(catalog, doctype):
    assert validate(doctype + HALF_WRONG, reference=f"{NAMED}<a/>", catalog=catalog).error_rate == 50


def test_another_root_is_an_error():
    assert validate("<!DOCTYPE b><b/>", reference=OWN).dtd_errors == [
        "line 1: The root element is b, but should be a"
    ]


def test_malformed_doctype_is_one_error_or_else_leaves_nothing_to_check(catalog):
    text = '<!DOCTYPE a PUBLIC "-//T//A//EN">' + HALF_WRONG
    assert counts(validate(text, reference=NAMED, catalog=catalog)) == (4, 1, 2)
    assert validate(text, catalog=catalog).error_rate == 100
    with pytest.raises(InputError, match="reference's DOCTYPE is malformed"):
        validate(HALF_WRONG, reference=text)


def test_only_a_references_parameter_entities_reach_the_dtd(catalog):
    doctype = NAMED[:-1] + ' [<!ENTITY % lax "INCLUDE"><!ENTITY % content "ANY">]>'
    assert validate(HALF_WRONG, reference=doctype, catalog=catalog).error_rate == 0
    assert validate(doctype + HALF_WRONG, catalog=catalog).error_rate == 50


def test_own_subset_extends_the_dtd_and_pays_for_redeclaring(catalog):
    text = NAMED[:-1] + " [<!ELEMENT a ANY><!ELEMENT c EMPTY>]>" + HALF_WRONG
    assert validate(text, catalog=catalog).dtd_errors == ["line 1: Redefinition of element a"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<b>&nbsp;&amp;</b>&pair;", (4, 0, 0)),
        ("<b id=' i ' size=' m '/><b to='i' image='logo' as='png' x:v='\"1\"'/>", (3, 0, 0)),
        ("<b id='i'/><b id='i'/>", (3, 0, 1)),
        ("<b to='nowhere'/>", (2, 0, 1)),
        ("<b size='xl'/>", (2, 0, 1)),
        ("<b image='other'/>", (2, 0, 1)),
        ("<b>&unknown;</b>", (2, 1, 0)),
    ],
)
def test_entities_and_attributes_of_a_modular_dtd_hold(catalog, body, expected):
    assert counts(validate(f"{NAMED}<a>{body}</a>", catalog=catalog)) == expected


def test_own_entities_are_expanded_but_do_not_replace_the_dtds(catalog):
    text = '<!DOCTYPE a [<!ENTITY one "<b/>"><!ENTITY pair "<c/>">]><a>&one;&pair;</a>'
    assert counts(validate(text, reference=NAMED, catalog=catalog)) == (4, 0, 0)


@pytest.mark.parametrize("reference", [None, NAMED])
@pytest.mark.parametrize(
    "text",
    [
        '<!DOCTYPE a [<!ENTITY e SYSTEM "FILE">]><a>&e;</a>',
        '<!DOCTYPE a [<!ENTITY % e SYSTEM "FILE">%e;]><a/>',
        NAMED[:-1] + ' [<!ENTITY % module SYSTEM "FILE">]><a/>',
        NAMED[:-1] + " [<!ENTITY % content \"ANY><!ENTITY &#37; module SYSTEM 'FILE'\">]><a/>",
        '<!DOCTYPE a PUBLIC "-//T//A//EN" "FILE"><a/>',
        '<!DOCTYPE a><!DOCTYPE a SYSTEM "FILE"><a/>',
    ],
)
def test_no_file_that_the_document_names_is_opened(catalog, tmp_path, text, reference):
    # Whoever opens a pipe waits for a writer, and opening it to write fails unless someone is waiting.
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    opened = False
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(validate, text.replace("FILE", pipe.as_uri()), reference=reference, catalog=catalog)
        while not job.done():
            try:
                os.close(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
                opened = True
            except OSError:
                pass
    assert not opened
    assert job.result().nodes <= 1


def test_use_of_an_external_entity_is_an_error(write):
    write("more.xml", "<b/>")
    text = f'<!DOCTYPE a [{RULES}<!ENTITY e SYSTEM "more.xml">]><a>&e;</a>'
    assert counts(validate(text)) == (1, 1, 0)


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
EXCESSIVE = {
    "bomb": f"<!DOCTYPE a [{LAUGHS}]><a>{'<b/>' * 9}<b>&e12;</b></a>",
    "bomb in a default": f'<!DOCTYPE a [{LAUGHS}<!ATTLIST a x CDATA "&e12;">]><a/>',
    "loop": f'<!DOCTYPE a [<!ENTITY e "&e;">]><a>{"<b/>" * 9}&e;</a>',
    "parameters": '<!DOCTYPE a [<!ENTITY % p "&#37;q;&#37;q;">]><a/>',
    "chain": "<!DOCTYPE a [" + "".join(f'<!ENTITY e{n} "&e{n + 1};">' for n in range(30_000)) + "]><a/>",
    "elements": "<a>" * 100_000 + "</a>" * 100_000,
    "model": f"<!DOCTYPE a [<!ELEMENT a {'(' * 100_000}b{')' * 100_000}>]><a/>",
}


@pytest.mark.parametrize("reference", [None, OWN])
@pytest.mark.parametrize("case", EXCESSIVE)
def test_excessive_documents_score_100(case, reference):
    result = validate(EXCESSIVE[case], reference=reference)
    assert (result.error_rate, result.complete) == (100, False)


def test_errors_against_the_dtd_are_counted_beyond_100():
    assert counts(validate(OWN + "<a>" + "<b x='1'/>" * 350 + "<b/>" * 649 + "</a>")) == (1000, 0, 350)


def test_syntax_errors_beyond_the_parsers_log_score_100_with_a_warning():
    few, many = ("<a>" + "<b>&u;</b>" * n + "<b/>" * (999 - n) + "</a>" for n in (99, 350))
    result = textgauge.score([few, many], metrics=["validation"])["validation"]
    assert list(result.segments) == [9.9, 100]
    assert any("in 1 document the errors could not all be counted" in text for text in result.warnings)
    assert any("in 2 documents neither the output nor a reference has" in text for text in result.warnings)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (None, r"parts/b\.mod.* is not a file"),
        ("\n<!ELEMENT b>", r"b\.mod, line 2: .*cannot be loaded"),
        ("%absent;", "%absent; is not declared"),
        ("<!ATTLIST b %absent;><!ATTLIST b x CDATA #IMPLIED>", "parameter entity that is not declared"),
        ("<!ELEMENT b ((a,a)|(a,b))>", "not determinist"),
        ('<!ENTITY % far SYSTEM "urn:example:far">%far;', "nothing is downloaded"),
        ("%module;", "recursive"),
    ],
)
def test_dtd_that_cannot_be_loaded_is_a_message(catalog, write, module, message):
    assert validate(f"{NAMED}<a/>", catalog=catalog).error_rate == 0
    os.remove("dtd/parts/b.mod")
    if module:
        write("dtd/parts/b.mod", module)
    with pytest.raises(InputError, match=message):
        validate(f"{NAMED}<a/>", catalog=catalog)


def test_unknown_dtd_is_a_message_with_the_remedy(catalog):
    with pytest.raises(InputError, match=r"-//T//A//EN.*--catalog"):
        validate("<a/>", reference=NAMED)
    with pytest.raises(InputError, match=r'not in this catalog\. Add <system systemId="dtd/a\.dtd"'):
        validate('<!DOCTYPE a SYSTEM "dtd/a.dtd"><a/>', catalog=catalog)


def test_metric_is_the_mean_and_takes_the_best_reference_with_a_dtd(catalog):
    lax = '<!DOCTYPE a SYSTEM "lax"><a/>'
    metrics = ["validation:catalog=catalog.xml:name=v"]
    scorer = textgauge.Scorer(references=[[NAMED, "<a/>"], [NAMED, lax]], metrics=metrics)
    result = pickle.loads(pickle.dumps(scorer)).score([HALF_WRONG] * 2)["v"]
    assert (result.score, list(result.segments)) == (25, [50, 0])
    assert "nrefs=2" in result.signature


def test_signature_follows_the_modules_and_names_libxml2(catalog, write):
    def signature():
        return textgauge.score(["<a/>"], metrics=["validation:catalog=catalog.xml:name=v"])["v"].signature

    before = signature()
    assert signature() == before
    assert "libxml2_version={}.{}.{}".format(*etree.LIBXML_VERSION) in before
    write("dtd/parts/b.mod", "<!ELEMENT b ANY>")
    assert signature() != before


def test_validation_score_has_the_other_direction(write, results):
    output = write("output.txt", OWN + HALF_WRONG, OWN + "<a/>")
    rows = results("score", output, "-m", "validation,validation-score")
    assert [(row["score"], row["higher_is_better"]) for row in rows] == [(25, False), (75, True)]


def test_dtd_holds_after_an_error_before_the_root(catalog):
    text = f"\n<?xml version='1.0'?>{NAMED}<a><b size=' m ' x:v='\"1\"'>&nbsp;</b><b size='xl'/></a>"
    assert counts(validate(text, catalog=catalog)) == (3, 1, 1)


def test_lower_case_is_refused():
    with pytest.raises(InputError, match="lowercase=false"):
        textgauge.score([OWN], metrics=["validation"], lowercase=True)


@pytest.mark.slow
def test_threads_share_a_dtd(catalog):
    def errors(n):
        return len(validate(NAMED + "<a>" + "<b y=''/>" * n + "</a>", catalog=catalog).dtd_errors)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(errors, range(200))) == list(range(200))


def test_counts_equal_the_original_tools(data):
    folder = data / "markup"
    with (folder / "expected/validation.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 36
    for row in rows:
        text = (folder / row["document"]).read_text()
        if row["document"].endswith(".html"):  # The original counts its failure to load their DTD.
            with pytest.raises(InputError, match="about:legacy-compat"):
                validate(text, catalog=folder / "dtd/catalog.xml")
            continue
        result = validate(text, catalog=folder / "dtd/catalog.xml")
        assert counts(result) == (int(row["nodes"]), 0, int(row["errors"])), row["document"]
        assert result.error_rate == pytest.approx(100 - float(row["valid_percent"]), abs=5e-5)


def _damaged(text, generator):
    root = etree.fromstring(text.encode())
    for _ in range(generator.randrange(4)):
        element = generator.choice(list(root.iter("*")))
        match generator.randrange(4):
            case 0:
                element.tag = generator.choice(["p", "step", "title", "xyzzy"])
            case 1:
                name = generator.choice(["id", "importance", "odd", "scale"])
                element.set(name, generator.choice(["1 2", " high ", "same"]))
            case 2:
                element.text = "stray"
            case 3:
                element[:] = list(element)[:0:-1]
    return etree.tostring(root, encoding="unicode")


def test_modular_dita_equals_flat_dita_and_libxml2s_validating_parser(data, write):
    folder = data / "markup"
    original = folder / "dtd/dita-original/technicalContent"
    entry = f'<public publicId="-//OASIS//DTD DITA Task//EN" uri="{(original / "dtd/task.dtd").as_uri()}"/>'
    catalogs = [Path(write("own.xml", CATALOG.format(entry))), original / "catalog.xml"]
    generator, seen = random.Random(0), set()
    for path in sorted((folder / "data/ditatask").glob("*.md.xml")) * 4:
        reference = path.read_text()
        text = _damaged(reference, generator)
        flat = validate(text, reference=reference, catalog=folder / "dtd/catalog.xml")
        for catalog in catalogs:
            assert counts(validate(text, reference=reference, catalog=catalog)) == counts(flat)
        parser = etree.XMLParser(dtd_validation=True, recover=True, resolve_entities=True)
        etree.fromstring(f'<!DOCTYPE task SYSTEM "{folder / "dtd/dita-flat/task.dtd"}">{text}', parser)
        assert len(flat.dtd_errors) == len(parser.error_log), text
        seen.add(len(flat.dtd_errors))
    assert seen >= {0, 1, 2, 3}


@pytest.mark.parametrize("version", ["1.0 Strict", "1.1"])
def test_xhtml_entities_are_no_errors(data, version):
    reference = f'<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML {version}//EN" "x.dtd">'
    text = "<html><head><title>&euro;</title></head><body><p title='&eacute;'>&nbsp;&lt;</p></body></html>"
    assert counts(validate(text, reference=reference, catalog=data / "markup/dtd/catalog.xml")) == (5, 0, 0)


def test_the_errors_are_annotations_that_name_the_reference_with_the_dtd():
    references = ["<a/>", "<!DOCTYPE a [<!ELEMENT a EMPTY>]><a/>"]
    results = textgauge.score(
        ["<a><c/></a>", "<a>"], references=[references, "<a/>"], metrics="validation", annotations=True
    )
    invalid, cut_off = (annotation.details for annotation in results["validation"].annotations)
    # c is not declared, and a must be empty.
    assert (len(invalid["dtd_errors"]), invalid["well_formedness_errors"], invalid["reference"]) == (2, [], 1)
    assert (len(cut_off["well_formedness_errors"]), cut_off["dtd_errors"], cut_off["reference"]) == (
        1,
        [],
        None,
    )
