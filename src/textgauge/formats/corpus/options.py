"""How the user wants files read, and what each reader is asked for."""

from dataclasses import dataclass, field
from enum import Enum

from textgauge.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The input flags of `textgauge score`. Without a `format`, each file's is detected."""

    encoding: str | None = None
    format: str | None = None
    output_fields: tuple[str, ...] = ()
    reference_fields: tuple[str, ...] = ()
    source_field: str | None = None
    id_field: str | None = None
    ignore_ids: bool = False
    # Whether to read on where a file is plainly not the text to score, and whether XML is that text.
    force: bool = False
    markup: bool = False
    # Of a table with several language pairs, the rows that fit this tag, and the rows of just this pair.
    language: str | None = None
    pair: str | None = None


class Role(Enum):
    """What a file or a field is for."""

    OUTPUT = "output"
    REFERENCE = "reference"
    SOURCE = "source"
    ID = "id"
    SYSTEM = "system"
    DOCUMENT = "document"
    DOMAIN = "domain"
    PAIR = "language pair"

    @property
    def flag(self) -> str:
        return f"--{self.value}-field"


def named_fields(options: ReadOptions) -> dict[Role, tuple[str, ...]]:
    """The fields that the user named, for the roles that have any."""
    names = {
        Role.OUTPUT: options.output_fields,
        Role.REFERENCE: options.reference_fields,
        Role.SOURCE: () if options.source_field is None else (options.source_field,),
        Role.ID: () if options.id_field is None else (options.id_field,),
    }
    return {role: tuple(dict.fromkeys(fields)) for role, fields in names.items() if fields}


@dataclass(frozen=True, kw_only=True)
class Request:
    """A file must hold its `role`. Roles in `also` are read if it has them, as no other file gives them."""

    role: Role
    also: frozenset[Role] = frozenset()
    options: ReadOptions = ReadOptions()
    # Filled in by readers, so that an option without effect can be refused with the best explanation.
    found: set[Role] = field(default_factory=set)
    missed: dict[Role, InputError] = field(default_factory=dict)

    def wants(self, role: Role) -> bool:
        return role is self.role or role in self.also

    def named(self, role: Role) -> tuple[str, ...]:
        return named_fields(self.options).get(role, ())
