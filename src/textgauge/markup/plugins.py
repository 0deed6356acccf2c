"""Engines, metrics and tokenizers that were written for Markup Metrics."""

import glob
import hashlib
import inspect
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textgauge.core.arguments import File, paths_of
from textgauge.core.errors import InputError
from textgauge.io.plugins import load_file, users_code
from textgauge.markup.engine import Context, Unavailable
from textgauge.markup.original_names import original_names
from textgauge.models.chat import ServiceFault

# An exception of one of these comes from a service, or from the way to it.
_CLIENT_PACKAGES = {
    *("openai", "anthropic", "ollama", "google", "botocore", "grpc"),
    *("http", "urllib", "urllib3", "requests", "httpx", "httpx2", "aiohttp"),
}


@dataclass(frozen=True)
class Plugin:
    path: Path
    instance: Any
    sha256: str

    @property
    def name(self) -> str:
        return self.path.stem

    @contextmanager
    def running(self) -> Iterator[None]:
        with original_names(self.path), users_code(self.name):
            try:
                yield
            except Exception as error:
                if (fault := _service_error(error)) is None or isinstance(error, ServiceFault):
                    raise
                said = " ".join(str(fault).split())[:300].rstrip(".")
                raise ServiceFault(
                    f"{self.name} got no answer from a service: {type(fault).__name__}: {said}."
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
    """Raises Unavailable if the class's constructor asserts something that does not hold."""
    with original_names(path):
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


def plugin_files(patterns: File | Iterable[File], option: str) -> list[Path]:
    files: dict[Path, Path] = {}
    for pattern in paths_of(patterns):
        found = [pattern] if os.path.isfile(pattern) else glob.glob(os.path.expanduser(pattern))
        if not found:
            raise InputError(f"no file matches {option} '{pattern}'. Check the path.")
        files |= {Path(file).resolve(): Path(file) for file in sorted(found)}
    return list(files.values())


@dataclass(frozen=True)
class PluginEngine:
    plugin: Plugin

    @property
    def concurrency(self) -> int:
        """One, unless the plug-in says that it is thread-safe."""
        declared = getattr(self.plugin.instance, "concurrency", 1)
        return min(declared, 256) if isinstance(declared, int) and declared > 1 else 1

    def automarkup(self, input_text: str, prompt: str, context: Context) -> str:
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
