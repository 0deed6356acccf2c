import pytest

from textgauge import InputError
from textgauge.core.language import parse_languages


@pytest.mark.parametrize(
    ("tag", "codes"),
    [
        ("de", "de"),
        ("de-en", "de en"),
        ("DE-EN", "de en"),
        ("de_en", "de en"),
        ("zh-en", "zh en"),
        ("zh-TW", "zh"),
        ("zh-EN", "zh en"),
        ("en-ZH", "en zh"),
        ("zh-tw", "zh"),
        ("ZH_CN", "zh"),
        ("zh-Hant-HK", "zh"),
        ("zh-CN-en-US", "zh en"),
        ("en-zh-TW", "en zh"),
        ("en-uk", "en uk"),
        ("en-es-419", "en es"),
        ("pt-BR", "pt"),
        ("eng_Latn-jpn_Jpan", "en ja"),
    ],
)
def test_tags_are_read_as_people_write_them(tag, codes):
    assert [language.code for language in parse_languages(tag)] == codes.split()


@pytest.mark.parametrize("tag", ["", "chinese", "de-", "de en", "deu-eng-fra"])
def test_what_is_no_tag_is_refused(tag):
    with pytest.raises(InputError, match="not a language"):
        parse_languages(tag)
