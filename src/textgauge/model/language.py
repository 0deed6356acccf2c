"""Language tags as people write them: de, de-en, zh_CN, en-zh-TW, eng_Latn-zho_Hans."""

import re
from functools import lru_cache
from typing import NamedTuple

from textgauge.model.errors import InputError

# Other codes for the languages that textgauge treats specially. Cantonese and the other Sinitic
# languages are written like Chinese; cn, jp and kr are countries, but are often typed for the language.
_SAME_AS = {
    other: code
    for code, others in {
        "zh": "zho chi cmn yue wuu lzh hak nan gan cn",
        "ja": "jpn jp",
        "ko": "kor",
        "th": "tha",
        "lo": "lao",
        "km": "khm",
        "my": "mya bur",
        "bo": "bod tib",
        "dz": "dzo",
        "en": "eng",
    }.items()
    for other in others.split()
}

# Regions that are recognised in lower case too, where they could be the second language of a pair.
_REGIONS = """
    zh-cn zh-tw zh-hk zh-sg zh-mo ja-jp ko-kr km-kh lo-la my-mm
    en-us en-gb en-au pt-br es-mx de-at de-ch""".split()


class Language(NamedTuple):
    code: str  # lower case; two letters for the languages that textgauge treats specially
    script: str | None = None  # ISO 15924, if the tag names one


@lru_cache(maxsize=256)
def parse_languages(tag: str) -> tuple[Language, ...]:
    """The languages of a tag: the target alone, or the source and the target."""
    languages: list[Language] = []
    first_is_lower = tag.lstrip()[:1].islower()
    for separator, part in re.findall(r"(^|[-_])([^-_]*)", tag.strip()):
        is_code = re.fullmatch(r"[A-Za-z]{2,3}", part) is not None
        if languages and re.fullmatch(r"[A-Za-z]{4}", part):
            languages[-1] = languages[-1]._replace(script=part.title())
        elif languages and (
            re.fullmatch(r"\d{3}", part)
            or (is_code and len(part) == 2 and len(languages) == 2)
            or (is_code and len(part) == 2 and part.isupper() and (first_is_lower or separator == "_"))
            or f"{languages[-1].code}-{part.lower()}" in _REGIONS
        ):
            continue
        elif is_code and len(languages) < 2:
            languages.append(Language(_SAME_AS.get(part.lower(), part.lower())))
        else:
            raise InputError(
                f"'{tag}' is not a language or a pair of languages. "
                "Use codes, such as de, de-en, en-zh_CN or eng_Latn-zho_Hans."
            )
    return tuple(languages)
