"""A column of target languages keeps their rows apart, as a column of pairs does."""

import pytest

from textgauge import score_files


def error_rates(tmp_path, column, first, second, language=None):
    path = tmp_path / "rows.csv"
    path.write_text(f"{column},output,reference\n{first},a b,a b\n{second},c x,c d\n")
    results = score_files(path, metrics="wer", language=language)
    return [scored["wer"].score for scored in results.values()]


@pytest.mark.parametrize("column", ["tgt_lang", "target_language", "lang", "language"])
@pytest.mark.parametrize(("language", "expected"), [(None, [0, 50]), ("en", [0]), ("de-fr", [50])])
def test_target_languages_are_not_pooled(tmp_path, column, language, expected):
    assert error_rates(tmp_path, column, "en", "French", language) == expected


def test_a_programming_language_is_no_target_language(tmp_path):
    assert error_rates(tmp_path, "lang", "go", "python") == [25]
