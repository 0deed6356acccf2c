"""Which fields of a record hold the output, the references, the source, the id and the labels."""

import re
from collections.abc import Sequence
from itertools import product

from textgauge.core.errors import InputError, advice, listing
from textgauge.core.language import is_pair, normal_pair
from textgauge.formats.corpus.options import ReadOptions, Request, Role, named_fields
from textgauge.io.table import normalise

# The fields' positions, for the roles that have any.
Layout = dict[Role, tuple[int, ...]]

_USUAL = {
    role: names.split()
    for role, names in {
        Role.OUTPUT: "output outputs hypothesis hypotheses hyp prediction predictions pred translation mt "
        "candidate generation generated generatedtext completion response systemoutput modeloutput "
        "mtoutput outputtext machinetranslation",
        Role.REFERENCE: "reference references ref refs target targets tgt gold groundtruth referencetext "
        "targettext referencetranslation",
        Role.SOURCE: "source src sourcetext srctext sourcesentence",
        Role.ID: "id segment segmentid segid seg sentenceid sentid exampleid sampleid uid",
        Role.SYSTEM: "system systemname systemid sysid model modelname",
        Role.DOCUMENT: "docid documentid doc document",
        Role.DOMAIN: "domain genre",
        Role.PAIR: "languagepair langpair lp pair direction languages langs language lang",
    }.items()
}
_LESSER_IDS = ("idx", "index")  # Often a position beside the real id.
_NUMBERED_REFERENCE = re.compile(r"(reference|ref|target|tgt|gold)(?:\d+|[a-e])?")
# These say nothing of their role, so they count only as a file's sole text.
_NEUTRAL = ("text", "sentence", "content", "summary", "answer", "caption", "translation")
_TEXTS = (Role.OUTPUT, Role.REFERENCE, Role.SOURCE)
# A language pair may also be given in halves.
_LANGUAGES = [
    [stem + ending for stem in stems for ending in ("lang", "language")]
    for stems in (("source", "src"), ("target", "tgt", "trg"))
]
_LABELS = (Role.SYSTEM, Role.DOCUMENT, Role.DOMAIN)


def given_names(options: ReadOptions) -> set[str]:
    """The normalised names in the field options."""
    named = named_fields(options)
    names = [name for names in named.values() for name in names]
    return set(map(normalise, names + (options.id_field or "").split(","))) - {""}


def is_usual(name: str) -> bool:
    """Whether a normalised name has a role without any option."""
    return name in _NEUTRAL or any(_fits(name, role) for role in Role if role is not Role.PAIR)


def pair_fields(fields: Sequence[str], values: Sequence[object]) -> tuple[int, ...]:
    """Return the positions of the field with this record's language pair, or of the two with its halves.

    A field such as `lp` or `direction` may hold something else, so the value must be a pair too.
    """
    names = list(map(normalise, fields))
    candidates: list[tuple[int, ...]] = [(names.index(name),) for name in _USUAL[Role.PAIR] if name in names]
    candidates += product(*([names.index(name) for name in half if name in names] for half in _LANGUAGES))
    for indexes in candidates:
        text = "-".join(str(values[index]).strip() for index in indexes)
        is_explicit = len(indexes) == 2 or names[indexes[0]] in ("languagepair", "langpair")
        # Two words of three letters are no languages unless the field's name says so.
        if is_pair(text) and (
            is_explicit or re.search(r"^[a-z]{2}-[a-z]{2}(?![a-z])|\ben\b", normal_pair(text))
        ):
            return indexes
    return ()


def usual_role(name: str) -> Role | None:
    """Return the role that a field of this name has without any option."""
    return next((role for role in Role if _fits(normalise(name), role)), None)


def find_layout(fields: Sequence[str], request: Request, *, file: str, line: int) -> Layout:
    """Fields by the names given, or else by their usual names. Anything unclear is an error."""
    finder = _Finder(fields, request, file, line)
    layout = {
        role: finder.find(role) for role in (*_TEXTS, Role.ID) if role is Role.ID or request.wants(role)
    }
    # Labels have no option that could settle a tie, so the most usual name wins.
    layout |= {role: finder.usual(role)[:1] for role in _LABELS}
    if not layout[request.role]:
        taken = {index for indexes in layout.values() for index in indexes}
        taken |= set(finder.usual(Role.PAIR))
        rest = [index for index, name in enumerate(fields) if name and index not in taken]
        if len(rest) != 1 or normalise(fields[rest[0]]) not in _NEUTRAL:
            usual = listing([name for name in _USUAL[request.role] if not name.endswith("es")], most=6)
            raise finder.error(
                f"no field has a usual name for the {request.role.value} ({usual})",
                advice(f"Name it with {request.role.flag}.", page="Give it one of these.")
                + " A CSV or TSV file needs a header.",
            )
        layout[request.role] = (rest[0],)
    request.found.update(role for role in layout if layout[role])
    if request.options.ignore_ids:
        del layout[Role.ID]
    return {role: indexes for role, indexes in layout.items() if indexes}


def _fits(name: str, role: Role) -> bool:
    return name in _USUAL[role] or (role is Role.REFERENCE and bool(_NUMBERED_REFERENCE.fullmatch(name)))


class _Finder:
    def __init__(self, fields: Sequence[str], request: Request, file: str, line: int) -> None:
        self.fields, self.request, self.file, self.line = fields, request, file, line
        self.names = list(map(normalise, fields))

    def error(self, cause: str, remedy: str) -> InputError:
        shown = [f"'{name[:40]}'" for name in self.fields if name]
        return InputError(
            f"{cause}. The fields are: {listing(shown, most=30) or 'none'}. {remedy}",
            file=self.file,
            line=self.line,
        )

    def find(self, role: Role) -> tuple[int, ...]:
        if names := self.request.named(role):
            return self._named(role, names)
        found = self.usual(role)
        ignored = role is Role.ID and self.request.options.ignore_ids
        if len(found) > 1 and not ignored and not (role is Role.REFERENCE and self._are_numbered(found)):
            rivals = " and ".join(f"'{self.fields[index]}'" for index in found)
            raise self.error(
                f"{rivals} could each be the {role.value}",
                advice(f"Choose with {role.flag}.", page="Rename all but one."),
            )
        return found

    def usual(self, role: Role) -> tuple[int, ...]:
        claimed = given_names(self.request.options)
        if role in _LABELS:
            claimed -= set(map(normalise, (self.request.options.id_field or "").split(",")))
        found = [i for i, name in enumerate(self.names) if _fits(name, role) and name not in claimed]
        if role is Role.ID and not found:
            found = [i for i, name in enumerate(self.names) if name in _LESSER_IDS and name not in claimed]
        if role in _LABELS:
            found.sort(key=lambda index: _USUAL[role].index(self.names[index]))
        return tuple(found)

    def _are_numbered(self, indexes: tuple[int, ...]) -> bool:
        """Whether the names are like ref1, ref2: distinct, and with one stem."""
        matches = [_NUMBERED_REFERENCE.fullmatch(self.names[index]) for index in indexes]
        stems = {match[1] if match else None for match in matches}
        distinct = len({self.names[index] for index in indexes}) == len(indexes)
        return distinct and len(stems) == 1 and None not in stems

    def _named(self, role: Role, names: Sequence[str]) -> tuple[int, ...]:
        if role is Role.ID and not self._matches(names[0]):
            names = names[0].split(",")
        matches = [self._matches(name) for name in names]
        for name, found in zip(names, matches, strict=True):
            if len(found) > 1:
                raise self.error(f"{len(found)} fields are called '{name}'", "Rename all but one.")
            if not found:
                error = self.error(f"there is no field '{name}'", f"Correct {role.flag}.")
                if role not in self.request.also or any(matches):
                    raise error
                # Another file may have it.
                self.request.missed[role] = error
                return ()
        return tuple(dict.fromkeys(found[0] for found in matches))

    def _matches(self, name: str) -> list[int]:
        exact = [index for index, field in enumerate(self.fields) if field == name]
        return exact or [index for index, field in enumerate(self.names) if field == normalise(name)]
