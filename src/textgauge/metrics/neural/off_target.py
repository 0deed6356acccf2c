"""Finds outputs that are in another language than their references, such as an untranslated source."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from textgauge.core.errors import import_extra

# Text without a clue gives 1 / 140 languages, or .007. On WMT15 into English, this limit catches 97% of
# the sources and 1 of 2,000 translations.
_LEAST_CHANCE = 0.003


@cache
def _identifier() -> Any:
    langid = import_extra("py3langid.langid", extra="neural", needed_by="this metric")
    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)


def rules_out(language: str, text: str) -> bool:
    """Whether the text is most unlikely to be in this language."""
    return bool(dict(_identifier().rank(text))[language] < _LEAST_CHANCE)


def is_off_target(output: str, references: Sequence[str], language: str | None) -> bool:
    """Whether the output is most unlikely to be in `language`, or in that of any reference."""
    chances = dict(_identifier().rank(output))
    if chances.get(language, 0) >= _LEAST_CHANCE or output in references:
        return False
    shared = (sum(chances[code] * own for code, own in _identifier().rank(text)) for text in references)
    return all(chance < _LEAST_CHANCE for chance in shared)
