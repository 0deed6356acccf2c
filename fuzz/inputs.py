"""From the fuzzer's bytes to files, choices and tokens."""

import json
import random
from pathlib import Path

# Separates the parts of an input, such as two files.
CUT = b"\n~~\n"
# Cells that are hard on a reader of numbers and tables.
NUMBERS = [
    *"nan inf -inf 1e999 1e308 -1e308 1e-320 -0 0x1 1_0 1,5 1.000,5 50% ٣ ² − None null true NA".split(),
    *["9" * 40, "\ufeff", "\r\n", '""', "\\ud800", "\\u0000", "\xa0", "\u2028", "\x85", "İ"],
]
_JSON_VALUES = r'null true 0 -1 1.5 1e308 1e-320 NaN "" "a" "\ud800" [] [1] ["a"] [[]] {} {"a":1}'.split()


def ignore(_warning):
    pass


def choose(data, options):
    """The option that the first byte selects, and the other bytes."""
    return options[data[0] % len(options) if data else 0], data[1:]


def seed(options, option, *parts):
    """The input from which `choose` takes this option and `split` these parts."""
    encoded = (part.encode() if isinstance(part, str) else part for part in parts)
    return bytes([options.index(option)]) + CUT.join(encoded)


def split(data, count):
    return [*data.split(CUT, count - 1), *[b""] * count][:count]


def written(name, content):
    Path(name).unlink(missing_ok=True)  # Truncating it would wait for the disk.
    Path(name).write_bytes(content)
    return name


def as_text(data):
    """Any string can come of it: of each width, and with lone surrogates, as Python's callers may pass."""
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeError:
        return data.decode("latin-1") if len(data) % 2 else data.decode(errors="surrogateescape")


class Draws:
    """Small values, a byte each. Zeros follow the last byte."""

    def __init__(self, data):
        self._bytes = iter(data)

    def below(self, bound):
        return next(self._bytes, 0) % bound

    def pick(self, options):
        return options[self.below(len(options))]

    def numbers(self, most, bound):
        return [self.below(bound) for _ in range(self.below(most + 1))]

    def sequence(self, most, like=()):
        """Up to `most` numbers in runs, some copied from `like`. Few bytes make long and similar ones."""
        items = []
        for _ in range(self.below(12)):
            kind, start, size = (
                self.below(4),
                self.below(256),
                self.pick([1, 1, 2, 3, 5, 11, 31, 63, 64, 129]),
            )
            runs = [start % 4] * size, range(start, start + size), [start % 8], like[start:][:size]
            items += runs[kind]
        return items[:most]


def retyped(document, data):
    """JSON in which each two bytes replace a value. Changing its text seldom gives another valid type."""
    top = [json.loads(document)]
    for place, choice in zip(data[:6:2], data[1::2], strict=False):
        places = [(top, 0)]
        for owner, key in places:
            if isinstance(inner := owner[key], dict | list):
                places += [
                    (inner, slot) for slot in (inner if isinstance(inner, dict) else range(len(inner)))
                ]
        owner, key = places[place % len(places)]
        owner[key] = json.loads(_JSON_VALUES[choice % len(_JSON_VALUES)])
    return json.dumps(top[0]).encode()


def random_seeds(options, per_option=4):
    dice = random.Random(0)
    return [seed(options, option, dice.randbytes(200)) for option in options for _ in range(per_option)]
