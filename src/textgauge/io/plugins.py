"""Loading users' own code, from a file or an entry point."""

import hashlib
import sys
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from textgauge.core.errors import InputError, users_code


def load_file(path: Path) -> ModuleType:
    """Run a Python file as a module, once for each content."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Name a Python file.", file=str(path)) from None
    name = "textgauge_plugin_" + hashlib.sha256(bytes(path.resolve()) + source).hexdigest()[:16]
    return load_source(name, path, source)


def load_source(name: str, path: Path, source: bytes) -> ModuleType:
    """Run a file's content as the module `name`, on a machine that need not have the file."""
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
    """Return the loaders of what installed packages offer under `textgauge.GROUP`, by name."""
    from importlib import metadata

    return {point.name.lower(): point.load for point in metadata.entry_points(group=f"textgauge.{group}")}
