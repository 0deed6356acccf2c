"""Pickles of plain data. Nothing that a pickle names is imported or called.

The few names that NumPy's numbers and the standard containers need are answered by stand-ins of ours.
"""

import io
import math
import pickle
import pickletools
import re
import struct
from collections.abc import Callable, Sequence
from typing import Any

from textgauge.core.errors import InputError

# NumPy's codes, and those of the struct module.
_NUMBERS = dict(zip("b1 f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split(), "?efdbhiqBHIQ", strict=True))


class _Refused(Exception):
    """With the name of what is not plain data."""


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        if code not in _NUMBERS and not re.fullmatch(r"U\d+|O[48]?", code):
            raise _Refused(f"NumPy values of type {code}")
        self.code, self.order = code, "<"

    def __setstate__(self, state: Sequence[object]) -> None:
        self.order = ">" if state[1] == ">" else "<"

    def values(self, data: bytes | str | list[object]) -> list[object]:
        if isinstance(data, list):
            return data
        data = data.encode("latin-1") if isinstance(data, str) else data
        if self.code in _NUMBERS:
            return [value for (value,) in struct.iter_unpack(self.order + _NUMBERS[self.code], data)]
        text = data.decode("utf-32-be" if self.order == ">" else "utf-32-le")
        if not (width := int(self.code.removeprefix("U"))):
            return [""]
        return [text[start : start + width].rstrip("\0") for start in range(0, len(text), width)]


class _Array(list[object]):
    def __setstate__(self, state: Sequence[Any]) -> None:
        shape, dtype, fortran, data = state[-4:]
        self[:] = _from_buffer(data, dtype, shape, "F" if fortran else "C")


def _from_buffer(data: Any, dtype: _Dtype, shape: Sequence[int], order: str) -> list[object]:
    values = dtype.values(data)
    if len(shape) not in (1, 2) or math.prod(shape) != len(values) or (len(shape) == 2 and not values):
        raise _Refused(f"a NumPy array of shape {shape}")
    if len(shape) == 1:
        return values
    rows, width = shape
    by_column = order == "F" and dtype.code[0] != "O"  # Objects are always listed row by row.
    return [
        values[row::rows] if by_column else values[row * width : (row + 1) * width] for row in range(rows)
    ]


def _only_a_name(*_: object) -> None:
    raise _Refused("a call of a type")


_STAND_INS: dict[str, Callable[..., object]] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _only_a_name,
    "numpy.core.multiarray.scalar": lambda dtype, data: dtype.values(data)[0],
    "numpy.core.multiarray._reconstruct": lambda *_: _Array(),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: text.encode("latin-1"),  # bytes, before protocol 3
    "collections.OrderedDict": lambda pairs=(): dict(pairs),
    "collections.defaultdict": lambda _=None: {},
    **dict.fromkeys(["builtins.list", "builtins.dict", "builtins.int", "builtins.float"], _only_a_name),
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Callable[..., object]:
        known = f"{module}.{name}".replace("numpy._core.", "numpy.core.").replace("__builtin__.", "builtins.")
        if (stand_in := _STAND_INS.get(known)) is None:
            raise _Refused(f"{module}.{name}")
        # A pickle can set attributes of what it is given, so that is a new object each time.
        return lambda *arguments: stand_in(*arguments)


def _check_sizes(content: bytes) -> None:
    """The unpickler makes room for any length or place in its memo that a pickle claims, even gigabytes."""
    for operation, argument, _ in pickletools.genops(content):  # which checks the lengths
        if operation.name in ("PUT", "LONG_BINPUT") and (argument or 0) > len(content):
            raise ValueError(f"it numbers an object {argument:,}")


def load_plain(content: bytes, *, file: str) -> object:
    """Containers, text and numbers. NumPy's scalars become Python's, and its arrays become lists."""
    try:
        _check_sizes(content)
        return _Unpickler(io.BytesIO(content), encoding="utf-8").load()
    except _Refused as refused:
        raise InputError(
            f"this pickle needs {str(refused)[:100]!r}, and only plain data is read from pickles, since they "
            "can run code. If you trust it, convert it to JSON yourself.",
            file=file,
        ) from None
    except Exception as error:  # The pickle module names no limit to what damage can raise.
        raise InputError(
            f"this is not a whole pickle of plain data ({error}). Download or write it again.", file=file
        ) from None
