"""A program that was written for a release keeps working."""

import pytest
from promises.surface import KINDS, broken, offered, promised
from tour import TOUR, commands, words_of


@pytest.mark.parametrize("kind", KINDS)
def test_all_that_was_promised_is_there_and_all_that_is_there_is_promised(kind):
    before, now = promised(kind), offered(kind)
    assert not broken(before, now), "Users rely on these. Keep the old spelling working."
    assert not now - before, "To promise these for good, run: .venv/bin/python tests/promises/surface.py"


def test_a_loss_or_a_new_demand_is_a_break_and_an_addition_is_none():
    before = {"f", "f takes a", "f requires a", "f takes b"}
    assert broken(before, before - {"f takes b"}) == ["f takes b"]
    assert broken(before, before | {"f requires b"}) == ["f requires b"]
    assert broken(before, {"f", "f takes a", "f takes b", "f takes c", "g", "g requires a"}) == []


def test_the_tour_leaves_out_only_the_commands_that_need_a_server():
    runnable = {words for words, command in commands() if not hasattr(command, "list_commands")}
    assert runnable - set(map(words_of, TOUR)) == {("serve",), ("bench", "fetch")}
