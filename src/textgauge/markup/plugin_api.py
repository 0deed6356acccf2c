"""What Markup Metrics offers its plug-ins: the objects that they get, and the modules that they import.

Those modules exist only while a plug-in's code runs.
"""

import logging
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
from xml.sax import SAXParseException
from xml.sax.xmlreader import Locator

from textgauge.markup.folder import MARKER, write_text
from textgauge.tokenizers.xml import xml_tokens

PACKAGES = ("markup_engines", "metric_engines", "markup_metrics")


class ProfileLog(NamedTuple):
    name: str
    time: float


class ProfileLogger:
    """The stopwatch of a run, whose times go to timing.tsv."""

    def __init__(self) -> None:
        self.times: list[ProfileLog] = []

    @contextmanager
    def log_time(self, context: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.times.append(ProfileLog(str(context), time.perf_counter() - start))


class InputLogger(logging.Logger):
    """Keeps one input's log. It is a standard logger, and also has the methods of Markup Metrics' own."""

    def __init__(self, outdir: Path) -> None:
        super().__init__(outdir.name)
        self.outdir = outdir
        self.lines: list[str] = []

    def handle(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())

    def log(self, *message: object, **_: object) -> None:
        self.lines.append(" ".join(map(str, message)))

    def write_file(self, name: str, contents: str) -> None:
        path, folder = (self.outdir / name).resolve(), self.outdir.resolve()
        if folder not in path.parents or path.name == MARKER:
            raise ValueError(f"write_file saves files inside {self.outdir} only, not '{name}'")
        write_text(path, contents)


@dataclass(frozen=True)
class InputContext:
    """What an engine gets with each input: a log, and a way to save files beside the output."""

    logger: InputLogger

    def write_file(self, name: str, text: str = "", *, data: str = "") -> None:
        """Save a file beside the output. Markup Metrics calls the text `data`."""
        self.logger.write_file(name, text or data)


class MetricInput(NamedTuple):
    """What a plug-in metric gets for one output and one reference."""

    input_file: Path
    input_text: str
    hypothesis_text: str
    reference_text: str
    hypothesis_tokens: Sequence[str]
    reference_tokens: Sequence[str]
    profile_logger: ProfileLogger


class MetricOutput(NamedTuple):
    """Part of Markup Metrics' interface, which plug-ins import but need not use."""

    input_file: str
    input_text: str
    reference_text: str
    reference_tokens: str
    hypothesis_text: str
    hypothesis_tokens: str


class XMLTokenizer:
    def tokenize(self, xml_string: str) -> list[str]:
        tokens, error = xml_tokens(xml_string)
        if error:  # Plug-ins expect SAX's exception.
            raise SAXParseException(str(error), None, Locator())
        return list(tokens)


class CharacterTokenizer:
    def tokenize(self, text: str) -> list[str]:
        return list(text)


def _interface(name: str) -> type:
    return type(name, (), {"__doc__": "A base that plug-ins may inherit from, or annotate with."})


_MODULE_CONTENTS: dict[str, dict[str, object]] = {
    "markup_engines.types": {
        "Context": InputContext,
        "MarkupEngine": _interface("MarkupEngine"),
        "Tokenizer": _interface("Tokenizer"),
    },
    "metric_engines.types": {
        "MetricEngine": _interface("MetricEngine"),
        "MetricInput": MetricInput,
        "MetricOutput": MetricOutput,
    },
    "markup_metrics.profile_logger": {"ProfileLog": ProfileLog, "ProfileLogger": ProfileLogger},
    "markup_metrics.tokenize_xml": {"XMLTokenizer": XMLTokenizer},
    "markup_metrics.main": {
        "CharacterTokenizer": CharacterTokenizer,
        "MetricInput": MetricInput,
        "ProfileLogger": ProfileLogger,
        "XMLTokenizer": XMLTokenizer,
    },
}


def is_provided(module: str) -> bool:
    """Tell whether we stand in for this module of Markup Metrics."""
    return module in _MODULE_CONTENTS


def package_folders(folder: Path, package: str) -> list[Path]:
    """Give the places of a package's other modules, for a plug-in in `folder`."""
    return [folder / package, folder.parent / package, folder]


@cache
def _modules(folder: Path) -> dict[str, ModuleType]:
    """Make the stand-ins. Other modules of their packages, such as a base engine, are the user's."""
    modules = {}
    for name in (*PACKAGES, *_MODULE_CONTENTS):
        package, _, child = name.partition(".")
        modules[name] = module = module_from_spec(ModuleSpec(name, None, is_package=not child))
        if child:
            vars(module).update(_MODULE_CONTENTS[name])
            setattr(modules[package], child, module)
        else:
            module.__path__ = [str(place) for place in package_folders(folder, name)]
    return modules


def _pop_from_sys_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in PACKAGES}


_LOCK, _IN_FORCE = threading.Lock(), ExitStack()
_callers = 0


@contextmanager
def original_modules(plugin: Path) -> Iterator[None]:
    """Let a plug-in import Markup Metrics' modules within the block.

    An engine may run in several threads. The first puts the modules in place, and the last removes them.
    """
    global _callers
    with _LOCK:
        if not _callers:
            _IN_FORCE.enter_context(_in_sys_modules(plugin))
        _callers += 1
    try:
        yield
    finally:
        with _LOCK:
            _callers -= 1
            if not _callers:
                _IN_FORCE.close()


@contextmanager
def _in_sys_modules(plugin: Path) -> Iterator[None]:
    modules, before = _modules(plugin.resolve().parent), _pop_from_sys_modules()
    sys.modules.update(modules)
    try:
        yield
    finally:
        modules.update(_pop_from_sys_modules())
        sys.modules.update(before)
