"""How a metric and its options are written: `name:option=value:option=value`."""

import re
from collections.abc import Mapping

from textgauge.core.errors import InputError

_RESERVED = re.compile(r"[:,=%\s]")


def _encode(value: str) -> str:
    return _RESERVED.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), value)


def _decode(value: str) -> str:
    if "%" not in value:
        return value
    from urllib.parse import unquote

    return unquote(value)


def spell(name: str, options: Mapping[str, str]) -> str:
    return ":".join([name, *(f"{option}={_encode(value)}" for option, value in options.items())])


def parse_spelling(spelling: str) -> tuple[str, dict[str, str]]:
    """FILE.json alone stands for tuned:file=FILE.json."""
    if spelling.lower().endswith(".json") and not re.match(r"[^:/]+:[\w -]+=", spelling):
        return "tuned", {"file": spelling}
    name, *parts = spelling.split(":")
    options: dict[str, str] = {}
    for part in parts:
        option, equals, value = part.partition("=")
        option = option.strip().replace("-", "_")
        if not equals or not option:
            raise InputError(
                f"in the metric '{spelling}', '{part}' is not an option. Write NAME:OPTION=VALUE, as in "
                "bleu:lowercase=true. Inside a value, write : as %3A and , as %2C."
            )
        if option in options:
            raise InputError(f"the metric '{spelling}' sets '{option}' twice. Keep one.")
        options[option] = _decode(value.strip())
    return name.strip(), options
