"""Checks the language that was named against the files' own, and against the references' script."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from textgauge.core.errors import InputError, advice
from textgauge.core.language import Language, parse_languages

# Scripts go by the first word of their letters' names in Unicode. For each: its ISO 15924 codes, and the
# languages that are commonly written in it.
_SCRIPTS = {
    "LATIN": (
        "Latn",
        "af az bs ca cs cy da de en eo es et eu fi fr ga gl ha hr hu id is it iu kk liv lt lv ms mt nb nl nn "
        "no pl pt ro sk sl sq sr sv sw tl tr uz vi xh yo zu",
    ),
    "CYRILLIC": ("Cyrl", "az be bg bs kk ky mk mn ru sr tg uk uz"),
    "ARABIC": ("Arab", "ar az fa ha kk ms pa ps ur"),
    "CJK": ("Hani Hans Hant Jpan Kore", "ja zh"),
    "HIRAGANA": ("Jpan Hira", "ja"),
    "KATAKANA": ("Jpan Kana", "ja"),
    "HANGUL": ("Hang Kore", "ko"),
    "DEVANAGARI": ("Deva", "hi mr ne"),
    "BENGALI": ("Beng", "as bn"),
    "GUJARATI": ("Gujr", "gu"),
    "GURMUKHI": ("Guru", "pa"),
    "TAMIL": ("Taml", "ta"),
    "TELUGU": ("Telu", "te"),
    "KANNADA": ("Knda", "kn"),
    "MALAYALAM": ("Mlym", "ml"),
    "SINHALA": ("Sinh", "si"),
    "GREEK": ("Grek", "el"),
    "HEBREW": ("Hebr", "he"),
    "ARMENIAN": ("Armn", "hy"),
    "GEORGIAN": ("Geor", "ka"),
    "ETHIOPIC": ("Ethi", "am ti"),
    "CANADIAN": ("Cans", "iu"),
    "MONGOLIAN": ("Mong", "mn"),
    "THAI": ("Thai", "th"),
    "LAO": ("Laoo", "lo"),
    "KHMER": ("Khmr", "km"),
    "MYANMAR": ("Mymr", "my"),
    "TIBETAN": ("Tibt", "bo dz"),
}
# The language picks a tokenizer of their own for these, so the wrong one changes the score.
_UNSPACED = frozenset("CJK HIRAGANA KATAKANA HANGUL THAI LAO KHMER MYANMAR TIBETAN".split())
# These are cut into characters, which suits any text without spaces.
_BY_CHARACTER = frozenset("THAI LAO KHMER MYANMAR TIBETAN".split())
_LEAST_LETTERS = 8  # Fewer may be a name.
_KEPT_LINES = 256  # which show whether the references are running text
_NAMES = {"CJK": "Chinese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Korean"}


@lru_cache(maxsize=256)
def _scripts_of(language: Language) -> frozenset[str]:
    wanted = language.script or language.code
    return frozenset(script for script, names in _SCRIPTS.items() if wanted in " ".join(names).split())


@lru_cache(maxsize=8192)
def _script_of(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0]
    return script if script in _SCRIPTS and character.isalpha() else ""


def _count_scripts(text: str) -> Counter[str]:
    if text.isascii():
        return Counter({"LATIN": letters} if (letters := sum(map(str.isalpha, text))) else {})
    return Counter(filter(None, map(_script_of, text)))


def _is_running_text(line: str) -> bool:
    """Return whether a line has three words, or about as much of a script without spaces."""
    words = sum(len(word) > 1 and any(map(str.isalpha, word)) for word in line.split())
    return words >= 3 or sum(_script_of(character) in _UNSPACED for character in line) >= _LEAST_LETTERS


class ScriptCheck:
    """Counts the letters of each script in samples of the references."""

    def __init__(self, language: str, name: str) -> None:
        self._language, self._name = language, name
        self._expected = _scripts_of(parse_languages(language)[-1])
        self._letters: Counter[str] = Counter()
        self._segments = self._sampled_letters = 0
        self._lines: list[str] = []

    def add(self, sample: Sequence[str], segments: int) -> None:
        """Count a sample of so many segments."""
        self._segments += segments
        if not self._expected:
            return
        self._lines += sample[: _KEPT_LINES - len(self._lines)]
        few = "".join([line[len(line) >> 1 :][:8] for line in sample[:: len(sample) // 6 + 1]])
        scripts = _count_scripts(few)
        if len(few) < 32 or sum(scripts[name] for name in self._expected) <= 0.6 * scripts.total():
            scripts = _count_scripts("".join([line[:80] for line in sample]))
        self._sampled_letters += scripts.total()
        for script, count in scripts.items():
            self._letters[script] += round(1000 * segments * count / scripts.total())

    def contradiction(self) -> str | None:
        """Return the fault in words, if the references are in another script than the language's."""
        letters, expected = self._letters, self._expected
        if self._sampled_letters < _LEAST_LETTERS:
            return None
        ((script, _),) = letters.most_common(1)
        share = sum(letters[name] for name in expected) / letters.total()
        kana = (letters["HIRAGANA"] + letters["KATAKANA"]) / letters.total()
        if script == "LATIN":
            # Any language has names and terms in Latin letters, so a few lines of them show little.
            is_contradicted = share < 0.02 and (self._segments >= 20 or bool(expected & _UNSPACED))
        elif expected == {"CJK"} and kana > 0.25:
            script, is_contradicted = "HIRAGANA", True
        elif script == "CJK" and "HIRAGANA" in expected:
            is_contradicted = not kana and self._segments >= 20
        elif script in _UNSPACED - {"HANGUL"} and expected <= _BY_CHARACTER:
            return None
        else:
            # Latin letters do not speak for the language either, as two or three make one of Chinese.
            is_contradicted = share < (0.4 if "LATIN" in expected and script in _UNSPACED else 0.1)
        if not is_contradicted:
            return None
        # Labels, names and short answers may be in any script.
        if 3 * sum(_is_running_text(line[:200]) for line in self._lines) < sum(map(bool, self._lines)):
            return None
        return (
            f"{self._name}: the language is {self._language}, but the references are in "
            f"{_NAMES.get(script, script.title())} script. Check that these are the references, and that "
            f"their language comes last in {_language_option()}. An unusual script follows the language, as "
            "in hi_Latn."
        )


def contradicted_pair(given: str, stated: str | None) -> str | None:
    """Return the fault in words, if the files state another target language than the user did."""
    code = parse_languages(given)[-1].code
    try:
        stated_code = parse_languages(stated)[-1].code if stated else code
    except InputError:
        return None
    # Only the languages that we know are sure to have one code.
    if stated_code == code or not all(
        _scripts_of(Language(language_code)) for language_code in (code, stated_code)
    ):
        return None
    return f"the language was given as {given}, but the files say {stated}. Correct {_language_option()}."


def _language_option() -> str:
    return advice("-l (language=)", page="the language pair", language="{}")
