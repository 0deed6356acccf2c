"""WordNet's synonyms, from the tables that the build makes with native/meteor/pack_wordnet.py.

A table starts with its number of entries. Each further line is a word, a tab, and words between spaces.
"""

from functools import cache, lru_cache
from pathlib import Path

from textgauge._native_meteor import __file__ as _extension
from textgauge.core.errors import InputError

VERSION = "3.0"

# Morphy's rules, with NLTK's addition of -ves: an ending, and what takes its place in the lemma.
_ENDINGS = {
    "noun": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "adj": "er> est> er>e est>e",
    "adv": "",
}


class WordNet:
    """The synonyms of English words, looked up as NLTK does for each part of speech."""

    def __init__(self, folder: Path) -> None:
        self._parts = []
        for part, endings in _ENDINGS.items():
            by_last_letter: dict[str, list[tuple[str, str]]] = {}
            for rule in endings.split():
                old, new = rule.split(">")
                by_last_letter.setdefault(old[-1], []).append((old, new))
            tables = _table(folder / f"{part}.synonyms"), _table(folder / f"{part}.exceptions")
            self._parts.append((*tables, by_last_letter))
        self.synonyms = lru_cache(maxsize=1 << 17)(self._synonyms)

    def _synonyms(self, word: str) -> tuple[str, ...]:
        """Return the other single words in lower case that share a synset with a lemma of this one."""
        related: list[str] = []
        last_letter = word[-1:]
        for synonyms, exceptions, rules in self._parts:
            lemmas = [word]
            if word in exceptions:
                lemmas += exceptions[word].split()
            elif last_letter in rules:
                lemmas += [word[: -len(old)] + new for old, new in rules[last_letter] if word.endswith(old)]
            for lemma in lemmas:
                if lemma in synonyms:
                    related += synonyms[lemma].split()
        return tuple({*related} - {word}) if related else ()


@cache
def installed_wordnet() -> WordNet:
    """Return the WordNet that was installed with the package."""
    # The build puts the tables beside its modules, which an editable install keeps apart from the sources.
    return WordNet(Path(_extension).with_name("wordnet"))


def _table(path: Path) -> dict[str, str]:
    try:
        count, *fields, end = path.read_text("ascii").replace("\t", "\n").split("\n")
        if not end and len(fields) == 2 * int(count):
            return dict(zip(fields[::2], fields[1::2], strict=True))
    except (OSError, ValueError):
        pass
    raise InputError(
        f"WordNet's table {path} is missing or damaged. Install textgauge again, or set synonyms=false "
        "to match words and stems only."
    )
