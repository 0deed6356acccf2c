import pytest

import textgauge
from textgauge import InputError

DOCUMENTS, DOMAINS = ["a", "a", "b", "c"], ["news", "news", "news", "talk"]


def labels(write, *lines, name="labels"):
    results = textgauge.score_files(
        write("out", *"wxyz"), reference_files="out", documents_file=write(name, *lines), segments=True
    )
    result = results["out"]["chrf"]
    return result.documents, result.domains


@pytest.mark.parametrize("separator", ["\t", ",", ";", " ", ", "])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_any_separator_and_either_order(write, separator, header, order):
    rows = [("Doc ID" if separator != " " else "doc_id", "Domain")] * header + list(
        zip(DOCUMENTS, DOMAINS, strict=True)
    )
    assert labels(write, *(separator.join(row[::order]) for row in rows), "") == (DOCUMENTS, DOMAINS)


@pytest.mark.parametrize(
    "names", [DOCUMENTS, ["The ferry", "The ferry", "Rain", "A long day"], ["doc", "doc", "x", "y"]]
)
def test_documents_alone(write, names):
    assert labels(write, *names) == (names, None)
    assert labels(write, "document", *names) == (names, None)


def test_wmts_own_file_has_the_domain_first_even_if_each_has_one_document(write):
    assert labels(write, "n\t1", "n\t1", "t\t2", "t\t2", name="en-de.docs") == (list("1122"), list("nntt"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a\tn", "\tn", "b\tn", "c\tn"], "line 2: no document"),
        (["a", "", "b", "c"], "differ in length"),
        (["a", "b", "c"], "differ in length"),
        (["1\tnews", "2\tnews", "1\ttalk", "2\ttalk"], "line 3: the document '1' has a second domain"),
        (["a\tb\tc"] * 4, "3 fields"),
        ([], "no segments"),
    ],
)
def test_faults(write, lines, message):
    with pytest.raises(InputError, match=message):
        labels(write, *lines)


def test_labels_that_look_alike(write):
    assert labels(write, "caf\u00e9", "cafe\u0301", "", "b", "c")[0] == ["caf\u00e9", "caf\u00e9", "b", "c"]
    with pytest.warns(textgauge.InputWarning, match="'news' and 'News' count as two"):
        labels(write, "a\tnews", "b\tnews", "c\tNews", "d\tNews")
