from pathlib import Path

import pytest

from textgauge import InputError
from textgauge.report.page import write_page


def test_a_link_named_like_a_page_does_not_cost_the_data_behind_it(write):
    Path("page.html").symlink_to(write("scores.json", "{}"))
    with pytest.raises(InputError, match="not a page"):
        write_page("page.html", "<!doctype html>")
    assert Path("scores.json").read_text() == "{}\n"
