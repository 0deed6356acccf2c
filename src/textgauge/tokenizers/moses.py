"""The Moses tokenizer, by sacremoses."""

from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from textgauge.core.errors import InputError, WarningRecord, option_hint
from textgauge.core.language import Language, parse_languages
from textgauge.core.metric import Preparation


def moses_language(given: str | None, preparation: Preparation) -> str:
    """Return the code of the language whose rules apply: as given, or else the target's."""
    language = preparation.language
    if given is not None:
        language, *others = parse_languages(given)
        if others:
            raise InputError(f"moses_language is one language, not the pair '{given}'. Keep the target.")
    if language is None:
        message = (
            "no language was given, so the tokenizer 'moses' applies its rules for English. Name the "
            f"language ({option_hint('language')})."
        )
        preparation.warn(WarningRecord(message, "guessed-language"))
        language = Language("en")
    return language.code


class Moses(NamedTuple):
    """The segmenter of `tokenize=moses`, with one language's abbreviations and apostrophes."""

    language: str

    def __call__(self, text: str) -> str:
        return (_spaced_cached if len(text) < 2000 else _spaced)(self.language, text)


def _spaced(language: str, text: str) -> str:
    # Escaping moves no boundary, but would make a word of six characters out of a quotation mark.
    spaced: str = _tokenizer(language).tokenize(text, escape=False, return_str=True)
    return spaced


# sacremoses is slow, and the benchmark scores each output again with more references.
_spaced_cached = lru_cache(maxsize=1 << 14)(_spaced)


def moses_version() -> str:
    """Return the version of sacremoses, for a signature."""
    return str(import_module("sacremoses").__version__)


@cache
def _tokenizer(language: str) -> Any:
    tokenizer = import_module("sacremoses").MosesTokenizer(language)
    # Its own two tests build these sets anew at every full stop.
    lower, letters = frozenset(tokenizer.IsLower), frozenset(tokenizer.IsAlpha)
    tokenizer.islower = lower.issuperset
    tokenizer.isanyalpha = lambda text: not letters.isdisjoint(text)
    return tokenizer
