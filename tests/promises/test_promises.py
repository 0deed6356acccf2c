"""A program that follows the manual keeps working."""

import inspect
import re

import pytest
from promises.surface import KINDS, offered, promised
from tour import TOUR, commands, words_of

import textgauge


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_what_the_manual_shows_equals_its_snapshot(kind):
    assert offered(kind) == promised(kind), (
        "Run tests/promises/surface.py and read the difference. A loss needs a step in CHANGELOG.md."
    )


def test_the_tour_leaves_out_only_the_commands_that_need_a_server():
    runnable = {words for words, command in commands() if not hasattr(command, "list_commands")}
    assert runnable - set(map(words_of, TOUR)) == {("serve",), ("bench", "fetch")}


@pytest.mark.parametrize("name", [name for name in textgauge.__all__ if name != "__version__"])
def test_help_describes_each_public_name_and_every_argument_of_a_function(name):
    thing = getattr(textgauge, name)
    assert thing.__doc__
    assert not thing.__doc__.startswith(f"{name}("), "This is the signature that Python puts in for none."
    if inspect.isfunction(thing):
        arguments = {argument for argument in inspect.signature(thing).parameters if argument[0] != "_"}
        assert not arguments - set(re.findall(r"\w+", thing.__doc__))
