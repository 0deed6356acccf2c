"""Plug-ins that were written for Markup Metrics: loading, running and finding them."""

import ast
import glob
import hashlib
import inspect
import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from textgauge.core.arguments import File, paths_of
from textgauge.core.errors import InputError, Warn, WarningRecord, users_code
from textgauge.core.metric import Batch, Metric, Normalization, redeclare
from textgauge.io.plugins import load_file
from textgauge.markup.plugin_api import (
    PACKAGES,
    InputContext,
    MetricInput,
    ProfileLogger,
    is_provided,
    original_modules,
    package_folders,
)
from textgauge.markup.testcases import Document, Hypothesis
from textgauge.models.chat import ServiceFault
from textgauge.tokenizers.xml import xml_error

# An exception of one of these comes from a service, or from the way to it.
_CLIENT_PACKAGES = {
    *("openai", "anthropic", "ollama", "google", "botocore", "grpc"),
    *("http", "urllib", "urllib3", "requests", "httpx", "httpx2", "aiohttp"),
}


class Unavailable(Exception):
    """An engine or a metric cannot run here. It is skipped with this message."""


@dataclass(frozen=True)
class Plugin:
    """The instance of a plug-in's class, and the file that it came from."""

    path: Path
    instance: Any
    sha256: str

    @property
    def name(self) -> str:
        return self.path.stem

    @contextmanager
    def running(self) -> Iterator[None]:
        """Surround the plug-in's code: offer the original's modules, and report its exceptions."""
        with original_modules(self.path), users_code(self.name):
            try:
                yield
            except Exception as error:
                if (fault := _service_error(error)) is None or isinstance(error, ServiceFault):
                    raise
                reason = " ".join(str(fault).split())[:300].rstrip(".")
                raise ServiceFault(
                    f"{self.name} got no answer from a service: {type(fault).__name__}: {reason}."
                ) from error


def _service_error(error: BaseException | None) -> BaseException | None:
    """Find the error of a connection or a service's client, also behind one that was raised from it."""
    while error is not None:
        packages = {kind.__module__.partition(".")[0] for kind in type(error).__mro__}
        if isinstance(error, ConnectionError) or packages & _CLIENT_PACKAGES:
            return error
        error = error.__cause__
    return None


def load_plugin(path: Path, class_name: str, method: str) -> Plugin:
    """Make a file's class. Raise `Unavailable` if an assertion in its constructor does not hold."""
    with original_modules(path):
        definition = getattr(load_file(path), class_name, None)
        if not isinstance(definition, type):
            raise InputError(f"there is no class {class_name} in this file. Define it.", file=str(path))
        refusal = None
        with users_code(f"making {class_name}"):
            definition.name = path.stem  # type: ignore[attr-defined]
            try:
                instance = definition()
            except AssertionError as error:
                refusal = str(error) or "an assertion in its constructor does not hold."
    if refusal:
        raise Unavailable(refusal)
    if not callable(getattr(instance, method, None)):
        raise InputError(f"{class_name} has no method {method}. Define it.", file=str(path))
    return Plugin(path, instance, hashlib.sha256(path.read_bytes()).hexdigest()[:12])


# The three kinds of plug-in


@dataclass(frozen=True)
class PluginEngine:
    """A plug-in's `AutoMarkup`, as an `Engine`."""

    plugin: Plugin

    @property
    def concurrency(self) -> int:
        """One, unless the plug-in says that it is thread-safe."""
        declared = getattr(self.plugin.instance, "concurrency", 1)
        return min(declared, 256) if isinstance(declared, int) and declared > 1 else 1

    def automarkup(self, input_text: str, prompt: str, context: InputContext) -> str:
        with self.plugin.running():
            method = self.plugin.instance.automarkup
            signature = inspect.signature(method)
            if _accepts(signature, input_text, prompt, context):
                output: str = method(input_text, prompt, context)
            elif _accepts(signature, input_text, prompt, context=context):
                output = method(input_text, prompt, context=context)
            else:
                output = method(input_text, prompt)
        return output

    def parameters(self) -> Mapping[str, object]:
        return {"file": str(self.plugin.path), "sha256": self.plugin.sha256}

    def output_parameters(self, folder: Path) -> None:
        with self.plugin.running():
            if hasattr(self.plugin.instance, "output_parameters"):
                self.plugin.instance.output_parameters(folder)


def _accepts(signature: inspect.Signature, *arguments: object, **keywords: object) -> bool:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


class PluginTokenizer:
    """A plug-in's `Tokenizer`, which is called once for each text."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin
        self._tokens: dict[str, list[str]] = {}

    def __call__(self, text: str) -> list[str]:
        if text not in self._tokens:
            self._tokens[text] = self._tokenize(text)
        return self._tokens[text]

    def _tokenize(self, text: str) -> list[str]:
        try:
            with self.plugin.running():
                result = self.plugin.instance.tokenize(text)
                is_sequence = isinstance(result, Iterable) and not isinstance(result, str)
                tokens = list(result) if is_sequence else None
        except InputError:
            if xml_error(text):  # Malformed output must get a score.
                return []
            raise
        if tokens is None or not all(isinstance(token, str) for token in tokens):
            raise InputError("tokenize must return a list of strings.", file=str(self.plugin.path))
        return [str(token) for token in tokens]


class _MetricCall(NamedTuple):
    hypothesis: Hypothesis
    reference: Document
    folder: Path  # for the plug-in's side files


class PluginMetric(Metric):
    """A plug-in's `MetricEngine`. A row is its score against one reference, and 1.

    Such a plug-in reads whole files, which may be longer than a segment, and writes files of its own. So
    each of its segments is the name of a call, which `segment` gives.
    """

    normalize: Normalization = "none"
    _plugin: Plugin
    _tokens: Callable[[Document], Sequence[str]]
    _catalog: Path | None
    _profile: ProfileLogger
    _calls: dict[str, _MetricCall] = field(default_factory=dict)
    # When one call fails, the others of its batch are asked for again. They may have cost money.
    _scores: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        declared = getattr(self._plugin.instance, "higher_is_better", None)
        redeclare(self, name=self._plugin.name, higher_is_better=None if declared is None else bool(declared))

    @property
    def plugin(self) -> Plugin:
        return self._plugin

    def files(self) -> Sequence[Path]:
        return [self._plugin.path]

    def segment(self, hypothesis: Hypothesis, reference: Document, folder: Path) -> str:
        """Return the segment that stands for a call with these documents and this folder."""
        name = str(len(self._calls))
        self._calls[name] = _MetricCall(hypothesis, reference, folder)
        return name

    def statistics(self, batch: Batch) -> list[tuple[float, float]]:
        for name in batch.outputs:
            if name not in self._scores:
                self._scores[name] = self._calculate(*self._calls[name])
        return [(self._scores[name], 1.0) for name in batch.outputs]

    def _calculate(self, hypothesis: Hypothesis, reference: Document, folder: Path) -> float:
        output, source = hypothesis.output, hypothesis.source
        metric_input = MetricInput(
            input_file=(source or output).path,
            input_text=source.text if source else "",
            hypothesis_text=output.text,
            reference_text=reference.text,
            hypothesis_tokens=list(self._tokens(output)),
            reference_tokens=list(self._tokens(reference)),
            profile_logger=self._profile,
        )
        folder.mkdir(parents=True, exist_ok=True)
        with (
            self._profile.log_time(f"{self.name} for: {output.name}"),
            _catalog_for_libxml2(self._catalog),
            self._plugin.running(),
        ):
            value = self._plugin.instance.calculate(metric_input, folder)
            if not hasattr(value, "__float__") or not math.isfinite(value):
                message = f"calculate gave {value!r:.60}. Return a number."
                raise InputError(message, file=str(self._plugin.path))
            return float(value)


@contextmanager
def _catalog_for_libxml2(catalog: Path | None) -> Iterator[None]:
    """Name the catalog in the environment, where plug-ins that validate expect it."""
    before = os.environ.get("XML_CATALOG_FILES")
    if catalog is not None:
        os.environ["XML_CATALOG_FILES"] = catalog.resolve().as_uri()
    try:
        yield
    finally:
        os.environ.pop("XML_CATALOG_FILES", None)
        if before is not None:
            os.environ["XML_CATALOG_FILES"] = before


# Finding plug-ins
#
# One that is not named may run only if its code has no means of sending a document. This guards against a
# forgotten file, such as an engine that calls a service. It is no sandbox.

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


def plugin_files(patterns: File | Iterable[File], option: str) -> list[Path]:
    """Return the files that the globs of an option match, each once."""
    files: dict[Path, Path] = {}
    for pattern in paths_of(patterns):
        matches = [pattern] if os.path.isfile(pattern) else glob.glob(os.path.expanduser(pattern))
        if not matches:
            raise InputError(f"no file matches {option} '{pattern}'. Check the path.")
        files |= {Path(file).resolve(): Path(file) for file in sorted(matches)}
    return list(files.values())


def usual_files(
    home: Path, pattern: str, built_in: Collection[str], *, option: str, warn: Warn
) -> list[Path]:
    """Return what the default glob finds, but not what we have built in, nor what could send text."""
    files = []
    for path in sorted(home.glob(pattern)):
        if path.stem in built_in:
            continue
        if means := next(_means_of_sending(path, path.resolve().parent, set()), None):
            message = (
                f"{path} is not run unless it is named, as it could send your documents elsewhere: "
                f"it uses {means}. To run it, add {option} {path}."
            )
            warn(WarningRecord(message, "skipped-plugin"))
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
                yield from _in_users_files([path.parents[node.level - 1]], module, members, folder, seen)
            else:
                yield from _imported(module, members, folder, seen)


def _imported(module: str, members: list[str], folder: Path, seen: set[Path]) -> Iterator[str]:
    package, _, rest = module.partition(".")
    if is_provided(module):
        return
    if package in PACKAGES:
        yield from _in_users_files(package_folders(folder, package), rest, members, folder, seen)
    elif package in _OFFLINE_MODULES:
        yield from filter(_is_open, [*rest.split("."), *members])
        if package == "os" and "*" in members:
            yield "all of os"
    elif (folder / f"{package}.py").is_file() or (folder / package / "__init__.py").is_file():
        yield from _in_users_files([folder], module, members, folder, seen)
    else:
        yield module


def _in_users_files(
    places: list[Path], module: str, members: list[str], folder: Path, seen: set[Path]
) -> Iterator[str]:
    parts = module.split(".") if module else []
    names = [
        *(parts[:count] for count in range(1, len(parts) + 1)),
        *([*parts, member] for member in members),
    ]
    for stem in (place.joinpath(*name) for place in places for name in names):
        for path in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
            if path.is_file():
                yield from _means_of_sending(path, folder, seen)


def _is_open(member: str) -> bool:
    return member in _OPEN_MEMBERS or member.startswith(_OPEN_PREFIXES)
