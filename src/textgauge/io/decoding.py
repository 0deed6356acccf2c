"""Bytes to text: which encoding a file is in, and what to say when it is in none."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from textgauge.core.errors import InputError, advice
from textgauge.io.compression import with_long_head

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV UTF-8",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file. Save it as CSV UTF-8 or as plain text",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive. Unpack it with unzstd",
    b"PAR1\x15": "a Parquet file. Convert it to JSON Lines",
}
_WIDE = ("utf-16", "utf-32")
# Only these decoders let half of a surrogate pair through.
_LAX = ("utf-7", "unicode-escape", "raw-unicode-escape")
# Enough for a mark or an XML declaration, and to tell UTF-8 from a legacy encoding.
_EVIDENCE = 4096


class NotUtf8(InputError):
    """The file was only assumed to be UTF-8, so another encoding may read it."""


def codec_name(encoding: str) -> str:
    """Python's own name for a text encoding."""
    try:
        "a".encode(encoding)
        if (name := codecs.lookup(encoding).name) in ("idna", "punycode"):  # These are for host names.
            raise LookupError
    except (LookupError, ValueError):
        raise InputError(
            f"unknown encoding '{encoding}'. Give{advice(' --encoding', encoding=' {}')} a name such as "
            "utf-8, cp1252, latin-1, utf-16-le, gb18030 or shift_jis."
        ) from None
    return "utf-8" if name == "utf-8-sig" else name


def decode(
    chunks: Iterator[bytes], *, file: str, encoding: str | None, warn: Callable[[str], None]
) -> Iterator[str]:
    """The text in pieces, none of them empty, without a byte-order mark.

    `encoding` is one setting for many files, so what a file shows about itself comes first.
    """
    head, chunks = with_long_head(chunks, _EVIDENCE)
    for signature, what in _NOT_TEXT.items():
        if head.startswith(signature):
            raise InputError(f"this is not text but {what}.", file=file)
    marked = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    name = marked or _declared(head) or encoding or "utf-8"
    if not marked and name.startswith(_WIDE):
        name = _unmarked_wide(head, name, file, warn)
    settled = bool(marked) or name.startswith(("utf-8", *_WIDE))
    remedy = f"The file's byte-order mark says {name}, so it is damaged. Save it again." if marked else None
    decoder = codecs.getincrementaldecoder(name)()
    line, begun = 1, False
    while True:
        chunk = next(chunks, None)
        if not settled and chunk and not chunk.isascii():
            settled = True
            more, _ = with_long_head(chunks, _EVIDENCE)
            chunk += more
            if _is_utf8(chunk, whole=len(more) < _EVIDENCE):
                warn(f"{file}: its text is valid UTF-8, so it was read as UTF-8, not as {name}.")
                remedy = "Earlier lines are UTF-8, so the file mixes encodings. Convert all of it to UTF-8."
                name, decoder = "utf-8", codecs.getincrementaldecoder("utf-8")()
        try:
            text = decoder.decode(chunk or b"", final=chunk is None)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(name, "replace")
            _refuse_nul(before, file, line)
            kind = NotUtf8 if name == "utf-8" and not remedy else InputError
            remedy = remedy or advice(
                "Name the file's encoding with --encoding (cp1252 is usual for Western text from Windows), "
                "or convert it to UTF-8.",
                page="Convert the file to UTF-8.",
                encoding="Name the file's encoding under {} (cp1252 is usual for Western text from Windows), "
                "or convert it to UTF-8.",
            )
            raise kind(
                f"byte 0x{error.object[error.start]:02X} is not valid {name.upper()}. {remedy}",
                file=file,
                line=line + before.count("\n"),
            ) from None
        except UnicodeError:  # ISO 2022's decoders say no more of a long, unfinished escape sequence.
            raise InputError(f"this is not valid {name.upper()}. Convert it to UTF-8.", file=file) from None
        _refuse_nul(text, file, line)
        if name in _LAX and (half := re.search(r"[\ud800-\udfff]", text)):
            raise InputError(
                f"U+{ord(half[0]):04X} is half of a surrogate pair, which is no character. Remove it.",
                file=file,
                line=line + text.count("\n", 0, half.start()),
            )
        if text := text if begun else text.lstrip("\ufeff"):
            begun = True
            line += text.count("\n")
            yield text
        if chunk is None:
            return


def _declared(head: bytes) -> str | None:
    """The legacy encoding that an XML declaration names."""
    if head.startswith(b"<?xml") and (found := re.match(rb"[^>]*encoding\s*=\s*[\"']([\w.-]+)", head)):
        with suppress(InputError):
            name = codec_name(found[1].decode())
            return None if name.startswith("utf-") else name
    return None


def _unmarked_wide(head: bytes, name: str, file: str, warn: Callable[[str], None]) -> str:
    """What to use when UTF-16 or UTF-32 was asked for: nearly any bytes would decode, to nonsense."""
    if b"\0" not in head and b"\n" in head and _is_utf8(head, whole=len(head) < _EVIDENCE):
        warn(f"{file}: its text is valid UTF-8, so it was read as UTF-8, not as {name}.")
        return "utf-8"
    # U+0A00, which is unassigned, is a line feed with its bytes swapped.
    if name in _WIDE or "\u0a00" in head.decode(name, "replace"):
        raise InputError(
            f"there is no byte-order mark, and '{name}' does not give the file's byte order. "
            f"Use {advice('--encoding ')}{name[:6]}-le (usual on Windows) or {name[:6]}-be.",
            file=file,
        )
    return name


def _is_utf8(data: bytes, *, whole: bool) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=whole)
    except UnicodeDecodeError:
        return False
    return True


def _refuse_nul(text: str, file: str, line: int) -> None:
    if (at := text.find("\0")) >= 0:
        raise InputError(
            "found a NUL byte, so this is a binary file, or UTF-16 without a byte-order mark. "
            "Save it as UTF-8 text"
            + advice(", or use --encoding utf-16-le.", page=".", encoding=", or enter utf-16-le under {}."),
            file=file,
            line=line + text.count("\n", 0, at),
        )
