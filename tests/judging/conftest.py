import pytest

from textgauge import Database


@pytest.fixture
def team(write):
    """An empty database, `team.db` in the working directory."""
    with Database("team.db", create=True) as database:
        yield database
