"""The names that plug-ins import from Markup Metrics. They exist only while a plug-in's code runs."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
from xml.sax import SAXParseException
from xml.sax.xmlreader import Locator

from textgauge.markup.context import InputContext, ProfileLog, ProfileLogger
from textgauge.tokenizers.xml import xml_tokens

PACKAGES = ("markup_engines", "metric_engines", "markup_metrics")


class MetricInput(NamedTuple):
    input_file: Path
    input_text: str
    hypothesis_text: str
    reference_text: str
    hypothesis_tokens: Sequence[str]
    reference_tokens: Sequence[str]
    profile_logger: ProfileLogger


class MetricOutput(NamedTuple):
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


_CONTENTS: dict[str, dict[str, object]] = {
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
    return module in _CONTENTS


def package_folders(folder: Path, package: str) -> list[Path]:
    """Give the places of a package's other modules, for a plug-in in `folder`."""
    return [folder / package, folder.parent / package, folder]


@cache
def _modules(folder: Path) -> dict[str, ModuleType]:
    """Other modules of these packages, such as an engine that another extends, are the user's own files."""
    modules = {}
    for name in (*PACKAGES, *_CONTENTS):
        package, _, child = name.partition(".")
        modules[name] = module = module_from_spec(ModuleSpec(name, None, is_package=not child))
        if child:
            vars(module).update(_CONTENTS[name])
            setattr(modules[package], child, module)
        else:
            module.__path__ = [str(place) for place in package_folders(folder, name)]
    return modules


def _take_out() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in PACKAGES}


_LOCK, _IN_FORCE = threading.Lock(), ExitStack()
_callers = 0


@contextmanager
def original_names(plugin: Path) -> Iterator[None]:
    """An engine may run in several threads. The first puts the names in place, and the last removes them."""
    global _callers
    with _LOCK:
        if not _callers:
            _IN_FORCE.enter_context(_in_place(plugin))
        _callers += 1
    try:
        yield
    finally:
        with _LOCK:
            _callers -= 1
            if not _callers:
                _IN_FORCE.close()


@contextmanager
def _in_place(plugin: Path) -> Iterator[None]:
    modules, before = _modules(plugin.resolve().parent), _take_out()
    sys.modules.update(modules)
    try:
        yield
    finally:
        modules.update(_take_out())
        sys.modules.update(before)
