"""The saved plans of samples, as JSON by name."""

import json
from collections.abc import Mapping
from typing import Any

from textgauge.store.database import Database, changing, querying
from textgauge.store.history import SAMPLES


def save_sample(database: Database, name: str, data: Mapping[str, object]) -> None:
    """An earlier sample of this name is superseded, and kept."""
    with changing(database) as change:
        change.settle(SAMPLES, (name,), [(json.dumps(dict(data)),)])


def load_sample(database: Database, name: str) -> Mapping[str, Any] | None:
    with querying(database) as connection:
        found = connection.execute(SAMPLES.current, (name,)).fetchall()
        return dict(json.loads(found[0][0])) if found else None


def sample_names(database: Database) -> list[str]:
    with querying(database) as connection:
        query = "SELECT name FROM samples WHERE superseded IS NULL ORDER BY name"
        return [name for (name,) in connection.execute(query)]
