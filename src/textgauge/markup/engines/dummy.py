"""An engine for trying things out: it ignores its input."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from textgauge.markup.engine import Context

XHTML = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd">'


@dataclass(frozen=True)
class Dummy:
    """Always the same small, valid XHTML page."""

    concurrency: ClassVar[int] = 1

    def automarkup(self, input_text: str, prompt: str, context: Context) -> str:
        return (
            f'{XHTML}\n<html xmlns="http://www.w3.org/1999/xhtml">\n'
            "<head><title>Placeholder</title></head>\n"
            "<body><p>The dummy engine gives this page for every input.</p></body>\n</html>\n"
        )

    def parameters(self) -> Mapping[str, object]:
        return {}
