"""Loading users' own code, from a file or an entry point, and reporting its failures."""

import hashlib
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from textgauge.core.errors import InputError


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Report an exception at the deepest line of the first of the user's files that it went through."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        file, line, cause = None, None, str(error)
        for frame, number in traceback.walk_tb(error.__traceback__):
            name, package = frame.f_code.co_filename, frame.f_globals.get("__name__", "").partition(".")[0]
            theirs = package != "textgauge" and package not in sys.stdlib_module_names and name[:1] != "<"
            if theirs and file in (None, name):
                file, line = name, number
        if isinstance(error, SyntaxError):
            file, line, cause = error.filename, error.lineno, error.msg
        missing = isinstance(error, ModuleNotFoundError)
        remedy = "Install it where textgauge is, or correct the import" if missing else "Correct that code"
        message = f"{what} failed with {type(error).__name__}: {cause}. {remedy}."
        raise InputError(message, file=file, line=line) from error


def load_file(path: Path) -> ModuleType:
    """Run a Python file as a module, once for each content."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Name a Python file.", file=str(path)) from None
    name = "textgauge_plugin_" + hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:16]
    return load_source(name, path, source)


def load_source(name: str, path: Path, source: bytes) -> ModuleType:
    """Likewise for a file's content, on a machine that need not have the file."""
    if name not in sys.modules:
        spec = spec_from_loader(name, loader=None)
        assert spec is not None
        module = sys.modules[name] = module_from_spec(spec)
        module.__file__ = str(path)
        if (folder := str(path.resolve().parent)) not in sys.path:
            sys.path.append(folder)  # For the modules beside it, which must not hide any others.
        try:
            with users_code("loading this file"):
                exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def entry_points(group: str) -> dict[str, Callable[[], object]]:
    """Loaders of what installed packages offer under `textgauge.GROUP`, by name."""
    from importlib import metadata

    return {point.name.lower(): point.load for point in metadata.entry_points(group=f"textgauge.{group}")}
