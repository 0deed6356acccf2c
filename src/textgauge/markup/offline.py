"""Which plug-ins may run without being named: those whose code has no means of sending a document.

This guards against a forgotten file, such as an engine that calls a service. It is no sandbox.
"""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path

from textgauge.markup.original_names import PACKAGES, is_provided, package_folders

_OFFLINE_MODULES = frozenset(
    """__future__ abc array base64 bisect calendar cmath codecs collections configparser contextlib copy csv
    dataclasses datetime decimal difflib enum fnmatch fractions functools glob gzip hashlib heapq html io
    itertools json locale logging lxml math numbers numpy operator os pathlib pprint pyter random rapidfuzz re
    regex scipy shutil statistics string struct sys tempfile textwrap threading time tomllib traceback types
    typing typing_extensions unicodedata uuid warnings xml yaml zipfile zlib""".split()
)
# What runs other code or programs: as a built-in, and as a member of the modules above.
_OPEN_BUILT_INS = ("__import__", "eval", "exec")
_OPEN_MEMBERS = ("system", "popen", "startfile", "handlers", "modules", "ctypeslib")
_OPEN_PREFIXES = ("execl", "execv", "spawn", "posix_spawn")


def usual_files(
    home: Path, pattern: str, built_in: Collection[str], *, option: str, warnings: list[str]
) -> list[Path]:
    """Give what the default glob finds, without what we have our own of, and without what could send text."""
    files = []
    for path in sorted(home.glob(pattern)):
        if path.stem in built_in:
            continue
        if means := next(_means_of_sending(path, path.resolve().parent, set()), None):
            warnings.append(
                f"{path} is not run unless it is named, as it could send your documents elsewhere: "
                f"it uses {means}. To run it, add {option} {path}."
            )
        else:
            files.append(path)
    return files


def _means_of_sending(path: Path, folder: Path, seen: set[Path]) -> Iterator[str]:
    """Yield what a file, and the user's files that it imports, use beyond the offline modules."""
    if path in seen:
        return
    seen.add(path)
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return  # It cannot run either, which loading it reports.
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in _OPEN_BUILT_INS:
            yield node.id
        elif isinstance(node, ast.Attribute) and _is_open(node.attr):
            yield node.attr
        elif isinstance(node, ast.Import):
            for alias in node.names:
                yield from _imported(alias.name, [], folder, seen)
        elif isinstance(node, ast.ImportFrom):
            module, members = node.module or "", [alias.name for alias in node.names]
            if node.level:
                yield from _own_files([path.parents[node.level - 1]], module, members, folder, seen)
            else:
                yield from _imported(module, members, folder, seen)


def _imported(module: str, members: list[str], folder: Path, seen: set[Path]) -> Iterator[str]:
    package, _, rest = module.partition(".")
    if is_provided(module):
        return
    if package in PACKAGES:
        yield from _own_files(package_folders(folder, package), rest, members, folder, seen)
    elif package in _OFFLINE_MODULES:
        yield from filter(_is_open, [*rest.split("."), *members])
        if package == "os" and "*" in members:
            yield "all of os"
    elif (folder / f"{package}.py").is_file() or (folder / package / "__init__.py").is_file():
        yield from _own_files([folder], module, members, folder, seen)
    else:
        yield module


def _own_files(
    places: list[Path], module: str, members: list[str], folder: Path, seen: set[Path]
) -> Iterator[str]:
    parts = module.split(".") if module else []
    names = [*(parts[:count] for count in range(1, len(parts) + 1)), *([*parts, each] for each in members)]
    for stem in (place.joinpath(*name) for place in places for name in names):
        for path in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
            if path.is_file():
                yield from _means_of_sending(path, folder, seen)


def _is_open(member: str) -> bool:
    return member in _OPEN_MEMBERS or member.startswith(_OPEN_PREFIXES)
