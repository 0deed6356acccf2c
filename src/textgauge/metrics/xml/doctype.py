"""Finds a document's DOCTYPE, even if the rest is not well-formed, so that another can take its place."""

import re
from dataclasses import dataclass

_QUOTED = r""" "[^"]*+" | '[^']*+' """
_PROLOG = re.compile(r"(?: [ \t\r\n]++ | <\?xml\s[^>]*+> | <\?.*?\?> | <!--.*?--> )*+", re.S | re.X)
_DOCTYPE = re.compile(
    rf"""<!DOCTYPE \s++ (?P<name>[^\s\[<>"']++)
    (?: \s++ (?: SYSTEM | PUBLIC \s++ (?P<public>{_QUOTED}) ) \s++ (?P<system>{_QUOTED}) )? \s*+
    (?: \[ (?P<subset> (?: <!--.*?--> | <\?.*?\?> | {_QUOTED} | (?!<!--|<\?)[^\]"'] )*+ ) \] \s*+ )? >""",
    re.S | re.X | re.A,
)
_BROKEN = re.compile(r"<!DOCTYPE[^<>\[]*+(?:\[.*?\]\s*+>|>)?", re.S)


@dataclass(frozen=True)
class Doctype:
    """A document in three pieces. Without a DOCTYPE, the middle one is empty and lies where it belongs."""

    before: str
    text: str
    after: str
    name: str | None = None
    public: str | None = None
    system: str | None = None
    subset: str = ""

    @property
    def is_malformed(self) -> bool:
        return bool(self.text) and self.name is None

    @property
    def line(self) -> int:
        return self.before.count("\n") + 1

    def replaced(self, subset: str) -> str:
        """Return the document with only this internal subset, of one line. Lines keep their numbers."""
        breaks = "\n" * self.text.count("\n")
        return f"{self.before}<!DOCTYPE document [{subset}]{breaks}>{self.after}"


def find_doctype(document: str) -> Doctype:
    """Cut a document around its DOCTYPE, after making its line ends LF."""
    document = document.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    prolog = _PROLOG.match(document)
    assert prolog is not None
    start = prolog.end()
    if match := _DOCTYPE.match(document, start):
        public, system = (literal and literal[1:-1] for literal in match.group("public", "system"))
        pieces = document[:start], match[0], document[match.end() :]
        return Doctype(*pieces, match["name"], public, system, match["subset"] or "")
    broken = _BROKEN.match(document, start)
    end = broken.end() if broken else start
    return Doctype(document[:start], document[start:end], document[end:])
