"""Tokenizers by name, and the one that a language or a script calls for."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal
from unicodedata import name as character_name

from textgauge._native import Split
from textgauge.model.metric import Preparation
from textgauge.tokenizers.mecab import Mecab
from textgauge.tokenizers.moses import Moses
from textgauge.tokenizers.sentencepiece import SentencePiece, model_file
from textgauge.tokenizers.tokenizer import Tokenizer

TokenizerName = Literal[
    "auto", "13a", "intl", "zh", "char", "none", "tercom", "unicode", "ascii", "moses",
    "ja-mecab", "ko-mecab", "spm", "flores101", "flores200", "spBLEU-1K", "xml",
]  # fmt: skip

_SPLITS = {
    "13a": Split.MTEVAL_13A,
    "intl": Split.INTERNATIONAL,
    "zh": Split.CHINESE,
    "char": Split.EACH_CHARACTER,
    "none": Split.WHITESPACE,
    "tercom": Split.WHITESPACE,  # TER's options add to it
    "unicode": Split.UNICODE_WORDS,
    "ascii": Split.ASCII_WORDS,
}
# These leave a sentence of Chinese or Thai in a few huge tokens, or none.
NEED_SPACES = frozenset({"13a", "intl", "none", "tercom", "ascii", "moses"})
# Metrics that drop punctuation keep every token of these: the user's own, and tags.
KEEP_ALL_TOKENS = frozenset({"none", "xml"})

_BY_LANGUAGE: dict[str, TokenizerName] = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
_UNSPACED_LANGUAGES = frozenset({"th", "lo", "km", "my", "bo", "dz"})
_SCRIPTS = {
    "CJK": "Hani", "HIRAGANA": "Jpan", "KATAKANA": "Jpan", "THAI": "Thai",
    "LAO": "Laoo", "KHMER": "Khmr", "MYANMAR": "Mymr", "TIBETAN": "Tibt",
}  # fmt: skip


def named_tokenizer(
    name: TokenizerName, spm_model: Path | None = None, moses_language: str | None = None
) -> Tokenizer:
    if name in _SPLITS:
        return Tokenizer(_SPLITS[name])
    if name == "moses":
        return Tokenizer(Split.WHITESPACE, segmenter=Moses(moses_language or "en"), reads_case=True)
    if name == "xml":
        from textgauge.tokenizers.xml import XmlWords

        return Tokenizer(Split.WHITESPACE, segmenter=XmlWords(), reads_case=True)
    if name in ("ja-mecab", "ko-mecab"):
        return Tokenizer(Split.WHITESPACE, segmenter=Mecab(name))
    return Tokenizer(Split.WHITESPACE, segmenter=SentencePiece.load(spm_model or model_file(name)))


def unspaced_script(texts: Iterable[str]) -> str:
    """The ISO 15924 code for texts that are known to be written without spaces."""
    scripts: Counter[str] = Counter()
    for character, count in Counter("".join(text[:200] for text in texts)).items():
        if script := _SCRIPTS.get(character_name(character, "").partition(" ")[0]):
            scripts[script] += count
    # Japanese has at least one kana to four kanji; Chinese has next to none.
    if 4 * scripts["Jpan"] > scripts["Hani"]:
        scripts["Jpan"] += scripts.pop("Hani", 0)
    return scripts.most_common(1)[0][0] if scripts else "Hani"


def _for_script(script: str | None) -> TokenizerName | None:
    if script in ("Hani", "Hans", "Hant"):
        return "zh"
    return "char" if script in _SCRIPTS.values() else None


def choose_tokenizer(preparation: Preparation, *, otherwise: TokenizerName) -> TokenizerName:
    """The language's tokenizer, or `otherwise` for a language that has spaces between its words."""
    language = preparation.language
    if language is None:
        # Japanese gets `char`, so that the choice does not depend on which extras are installed.
        name = _for_script(preparation.unspaced_script)
        if name is not None:
            preparation.warn(
                f"no language was given, and the references are written without spaces (script "
                f"{preparation.unspaced_script}), so the tokenizer '{name}' was chosen. Name the language "
                "(-l, language=) to use its standard tokenizer."
            )
        return name or otherwise
    if language.script == "Latn":
        return otherwise
    if language.code in _UNSPACED_LANGUAGES:
        return "char"
    return _BY_LANGUAGE.get(language.code) or _for_script(language.script) or otherwise
