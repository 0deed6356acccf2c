"""An engine for seeing what becomes of bad output."""

from dataclasses import dataclass

from textgauge.markup.engine import Context
from textgauge.markup.engines.dummy import XHTML, Dummy


@dataclass(frozen=True)
class Buggy(Dummy):
    """Invalid XHTML, with no head and an undeclared element. A < or & in the input makes it malformed."""

    def automarkup(self, input_text: str, prompt: str, context: Context) -> str:
        first, _, rest = input_text.partition("\n")
        return f"{XHTML}\n<html>\n<title>{first}</title>\n<body><p>{rest}</p><blah/></body>\n</html>\n"
