"""Language pairs may share a source, and a translation into one language says nothing of another."""

import json
import sqlite3
from collections.abc import Sequence

from textgauge.model.errors import InputError, listing
from textgauge.model.language import Language, is_pair, normal_pair, parse_languages

_NAMED = "target IS NOT NULL AND superseded IS NULL AND language_pair != ''"


class LanguagePairs:
    """Those of the keys that have texts, in one state of a database."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        # Most databases have one pair, and to find no other is faster than to gather them.
        first = self._run(f"SELECT language_pair FROM keys WHERE {_NAMED} LIMIT 1").fetchall()
        query = f"SELECT DISTINCT language_pair FROM keys NOT INDEXED WHERE language_pair != ? AND {_NAMED}"
        self.names: list[str] = sorted(
            name for (name,) in first + (self._run(query, first[0]).fetchall() if first else [])
        )

    def others(self, language: str | None) -> list[str]:
        """Those that a pair, or a target language, leaves out."""
        if language is None:
            return []
        if language in self.names or is_pair(language):
            return [name for name in self.names if normal_pair(name) != normal_pair(language)]
        wanted = parse_languages(language)[-1]
        same = [name for name in self.names if _target(name).code == wanted.code]
        same = [name for name in same if wanted.script and _target(name) == wanted] or same
        return [name for name in self.names if name not in same]

    def check(self, language: str | None, file: str, *, may_be_new: bool) -> None:
        others = self.others(language)
        chosen = [name for name in self.names if name not in others]
        if others and not chosen and not may_be_new and not self._has_unnamed():
            raise InputError(
                f"nothing is judged for {language}, only for {listing(others, most=20)}. "
                "Check -l (language=).",
                file=file,
            )
        if len(chosen) > 1 and (shared := self._sharing(chosen)):
            remedy = (
                f"Choose one, as in -l {shared[0]} (language=)."
                if language is None
                else f"Name the whole pair, as in -l {shared[0]}, or for a metric esser:language={shared[0]}."
            )
            raise InputError(
                f"the same source is judged in several language pairs ({listing(shared, most=20)}), whose "
                f"scores must not be mixed. {remedy}",
                file=file,
            )

    def _has_unnamed(self) -> bool:
        query = """SELECT 1 FROM judgments j LEFT JOIN keys k ON k.id = j.key
            WHERE j.target IS NOT NULL AND j.superseded IS NULL AND coalesce(language_pair, '') = ''
            LIMIT 1"""
        return bool(self._run(query).fetchall())

    def _sharing(self, names: Sequence[str]) -> list[str]:
        query = f"""SELECT json_group_array(DISTINCT language_pair) AS names
            FROM keys JOIN targets t ON t.id = target
            WHERE {_NAMED} AND language_pair IN (SELECT value FROM json_each(?))
            GROUP BY source HAVING min(language_pair) != max(language_pair)"""
        rows = self._run(f"SELECT DISTINCT names FROM ({query})", (json.dumps(names),))
        return sorted({name for (group,) in rows for name in json.loads(group)})


def _target(pair: str) -> Language:
    try:
        return parse_languages(normal_pair(pair))[-1]
    except (InputError, IndexError):  # A table may call its pairs anything.
        return Language(pair)
