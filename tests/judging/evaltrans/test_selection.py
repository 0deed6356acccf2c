"""What is typed on a keyboard finds what is printed."""

import pytest

from textgauge.judging.evaltrans.selection import matcher


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("it's", "It’s"),
        ("geht's", "geht´s"),
        ('"ja"', "„Ja“"),
        ('"oui"', "«\u202fOui\u00a0»"),
        ("quoi?", "Quoi\u202f?"),
        ("1914-18", "1914–18"),
        ("so -- what", "so—what"),
        ("e-mail", "e\u2011mail"),
        ("10 km", "10\u2009km"),
        ("wait...", "Wait…"),
        ("office", "oﬃce"),
        ("abc123", "ＡＢＣ１２３"),
        ('צה"ל', "צה״ל"),
    ],
)
def test_either_spelling_finds_the_other(typed, printed):
    assert matcher(typed)(f"Und {printed} hier")
    assert matcher(printed)(f"Und {typed} hier")


@pytest.mark.parametrize(
    ("query", "text"), [("it's", "its"), ("e-mail", "e mail"), ("a b", "ab"), ("e", "é")]
)
def test_marks_spaces_and_accents_still_count(query, text):
    assert not matcher(query)(text)
