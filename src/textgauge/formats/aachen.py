"""The Aachen Evaluation Database format: lines of `SOURCE sentence` and `TARGET score sentence`."""

import re
from collections.abc import Iterable, Iterator

from textgauge.core.entries import Entry, Target, sentence
from textgauge.core.errors import InputError, listing, plural
from textgauge.formats.judged_pairs import Contradiction, Duplicates, read_score, refuse
from textgauge.io.columns import Head
from textgauge.io.text import TextFile, with_row_ends, without_boms
from textgauge.store.scales import whole_score

_SOURCE = re.compile(r"\s*SOURCE(\s|$)")
_TARGET = re.compile(r"\s*TARGET(\s|$)")


def fits(head: Head) -> bool:
    # A table's header may begin with SOURCE too, but then the next line does not.
    marked = [bool(_SOURCE.match(line) or _TARGET.match(line)) for line in head.lines]
    return sum(marked) >= 2 or (marked[0] and not head.has("score value rating"))


def read(file: TextFile, contradiction: Contradiction = refuse) -> Iterator[Entry]:
    """An entry for each run of lines with one source. A source may come again later."""
    duplicates = Duplicates(file.name, contradiction)
    count, written = 0, None
    source: str | None = None
    targets: list[Target] = []
    alone: list[int] = []  # the lines of sources that no target follows
    source_line = 0
    for number, line in enumerate(without_boms(with_row_ends(file)).lines(), 1):
        if line == written:
            continue
        if not (words := line.split()):
            continue
        if words[0] == "TARGET" and source is not None:
            score = read_score(words[1] if len(words) > 1 else "", file.name, number)
            text = " ".join(words[2:])
            duplicates.score(source, text, score, number)
            targets.append(Target(len(targets), text, score))
        elif words[0] != "SOURCE":
            raise _bad_line(words[0], file.name, number)
        else:
            written, text = line, " ".join(words[1:])
            if source is not None and text != source:
                alone += [] if targets else [source_line]
                yield Entry(count, source, (), tuple(targets))
                count, targets = count + 1, []
            source, source_line = text, number
    if source is not None:
        alone += [] if targets else [source_line]
        yield Entry(count, source, (), tuple(targets))
    if alone:
        file.warn(f"{file.name}: no TARGET follows {plural(len(alone), 'SOURCE')} (line {listing(alone)}).")


def write(entries: Iterable[Entry]) -> Iterator[str]:
    """The file's text, in pieces. Items and verdicts have no place in it."""
    for entry in entries:
        source = f"SOURCE {sentence(entry.source)}".rstrip() + "\n"
        targets = (
            f"TARGET {whole_score(each.score)} {sentence(each.text)}".rstrip() for each in entry.targets
        )
        yield "".join(f"{source}{target}\n" for target in targets) or source


def _bad_line(word: str, file: str, line: int) -> InputError:
    if word == "TARGET":
        return InputError("no SOURCE comes before this TARGET. Add its source.", file=file, line=line)
    return InputError(
        f"the line begins with '{word[:40]}'. Write 'SOURCE sentence' or 'TARGET score sentence', with each "
        "sentence on one line.",
        file=file,
        line=line,
    )
