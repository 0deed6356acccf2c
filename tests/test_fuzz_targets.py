"""The targets of `make fuzz` on their seeds, without the fuzzer, so that they keep up with the code."""

import pytest

from fuzz import TARGETS, attempt, load


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.slow
def test_every_seed_is_accepted(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = load(name)
    seeds = list(target.seeds())
    assert seeds
    for seed in seeds:
        target.check(seed)
    for cut_short in (b"", seeds[0][:1], seeds[-1][:-9]):
        attempt(target, cut_short)
