"""macOS stores 'ä' as two characters, and to a database that is another text."""

from unicodedata import normalize

import pytest

from textgauge import InputWarning
from textgauge.formats.edit_costs import read_costs
from textgauge.formats.text import BLOCK_SIZE
from textgauge.judging.campaigns.texts import read_texts
from textgauge.judging.importing import import_judgments
from textgauge.judging.selection import Selection, sentences_of

WORD = normalize("NFD", "Fähre")
DOUBT = "line 2: the text is not in Unicode's composed form"


@pytest.mark.parametrize(
    "lines",
    [
        ["source,output,score", f"{WORD},ferry,3"],
        ["SOURCE ferry", f"TARGET 3 {WORD}"],
        ["<database>", f"<source><s_sent>{WORD}</s_sent><targets/></source></database>"],
    ],
)
def test_an_import_says_so(write, lines):
    with pytest.warns(InputWarning) as caught:
        import_judgments("a.db", files=write("file", *lines))
    assert any(DOUBT in str(each.message) for each in caught)


def test_a_selection_says_so_once_and_keeps_every_line(write):
    lines = ["a" * BLOCK_SIZE, WORD, "b" * BLOCK_SIZE, f"die {WORD}"]
    with pytest.warns(InputWarning, match=DOUBT) as caught:
        assert sentences_of(Selection(files=[write("file", *lines)])) == set(lines)
    assert len(caught) == 1


def test_edit_costs_say_so(write):
    warnings = []
    read_costs(write("file", "ins Fähre 1", f"del {WORD} 1"), warn=warnings.append)
    assert DOUBT in warnings[0]


def test_a_campaign_says_so(write):
    warnings = []
    read_texts(write("source", "ja", WORD), write("output", "yes", "ferry"), (), None, warnings.append)
    assert "(line 2): the text is not in Unicode's composed form" in warnings[0]
