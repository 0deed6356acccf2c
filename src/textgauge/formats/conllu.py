"""CoNLL-U and CoNLL-U Plus: sentences whose words are spelt by chosen attributes, read by native/treebank."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Final

from textgauge._native_treebank import Field, Reader, Tally
from textgauge.core.errors import InputError, Warn, WarningRecord, choices, plural
from textgauge.io.text import TextFile

# A prefix, a field and a key.
Attribute = tuple[str, Field, str]
# The id (or ""), the first line, the tally's numbers for the words, and a hash of their letters.
# A plain tuple, since making an object for each would take longer than aligning it.
Sentence = tuple[str, int, bytes, int]
ID: Final = 0
LINE: Final = 1
WORDS: Final = 2
LETTERS: Final = 3

ZONE = re.compile(r"(?!all$)[a-z-]*(_[A-Za-z0-9-]+)?")

_ATTRIBUTE = re.compile(r"(?:([plrc])_)?(?:(feats|misc)\[([^\]]+)\]|(.*))", re.DOTALL)
_FAULTS = {
    "tabs": "'{found}' is neither a comment nor a word. CoNLL-U has ten columns with tabs between them. "
    "For plain text, use: textgauge score -m lcsf1",
    "columns": "the line has {found} columns, and CoNLL-U has ten. Look for a tab inside a value, or name "
    "the columns in a first line '# global.columns = ID FORM ...'.",
    "short": "the line has {expected} columns, and so no {found}, which the attributes need. Give it all "
    "ten, or name the columns in a first line '# global.columns = ID FORM ...'.",
    "declared": "the number of columns is {found}, but global.columns names {expected}. Put one tab between "
    "values, and _ for an empty one.",
    "undeclared": "global.columns names no {found}, which the attributes need. Choose other --attributes.",
    "twice": "global.columns names {found} twice. Give each column a name of its own.",
    "id": "the ID '{found}' is not a word's number (1), a range (1-2) or an empty node's (1.1). Correct it, "
    "or begin the line with # if it is a comment.",
    "order": "the ID is {found}, but this is word {expected} of its sentence. Number the words from 1, with "
    "a blank line between sentences and nowhere else.",
    "length": "the sentence has over {expected:,} words. Split it, with a blank line between sentences.",
    "head": "the HEAD '{found}' is not a number. It must be a word's number, 0 or _.",
    "range": "the HEAD is {found}, but the sentence ends at word {expected}. Correct it, or look for lines "
    "that were lost.",
    "cycle": "word {found} is its own ancestor. Correct the HEADs, so that every word leads to 0.",
}


def parse_attributes(attributes: str | Iterable[str]) -> list[Attribute]:
    """Return the attributes that are named in a list such as 'form,p_upos,feats[Case]'."""
    names = attributes.split(",") if isinstance(attributes, str) else list(attributes)
    return [_attribute(str(name).strip()) for name in names or [""]]


def _attribute(name: str) -> Attribute:
    match = _ATTRIBUTE.fullmatch(name)
    assert match  # The last alternative takes anything.
    prefix, keyed, key, plain = match.groups("")
    if (keyed or plain) in Field.__members__:
        return prefix, Field[keyed or plain], key
    remedy = "For the head's number, use p_ord." if plain == "head" else choices(plain, Field.__members__)
    raise InputError(
        f"there is no attribute '{name}'. {remedy} There are also feats[NAME] and misc[NAME], and each may "
        "have one of the prefixes p_, l_, r_ and c_."
    )


def read_sentences(
    source: TextFile | str,
    *,
    file: str,
    attributes: Sequence[Attribute],
    tally: Tally,
    warn: Warn,
) -> Iterator[Sentence]:
    """Yield the sentences in a file or a text, with their words numbered by `tally`."""
    reader = Reader(tally, attributes)
    batches = [source] if isinstance(source, str) else source.joined_batches()

    def read() -> Iterator[list[Sentence]]:
        try:
            yield from map(reader.read, chain(batches, [""]))
        except SyntaxError as error:
            kind, line, value, expected = error.args[0]
            message = _FAULTS[kind].format(found=value[:40] + "..." * (len(value) > 40), expected=expected)
            raise InputError(message, file=file, line=line) from None
        _check_gaps(reader, file, warn)

    return chain.from_iterable(read())


def _check_gaps(reader: Reader, file: str, warn: Warn) -> None:
    """Warn of the columns and the heads that the words of a whole file lacked."""
    count, line = reader.short_lines()
    if count:
        message = (
            f"{file}, line {line}: the word has fewer than ten columns ({plural(count, 'word')} in all). The "
            "missing ones were read as _."
        )
        warn(WarningRecord(message, "missing-columns"))
    count, line = reader.missing_heads()
    if count and reader.needs_heads():
        if not reader.heads():
            message = "no word has a HEAD, which the attributes need. Parse it, or choose other --attributes."
            raise InputError(message, file=file, line=line)
        message = (
            f"{file}, line {line}: the word has no HEAD ({plural(count, 'word')} in all). Such a word is "
            "attached to the root."
        )
        warn(WarningRecord(message, "missing-heads"))
