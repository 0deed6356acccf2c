"""Engines turn plain text into XML: what one is, how those of a run are chosen, and how one is run."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Protocol, runtime_checkable

from textgauge.core.arguments import File, expanded, names_of, paths_of
from textgauge.core.errors import InputError, Warn, WarningRecord, choices
from textgauge.core.options import format_spec, option_types, parse_spec, read_options, require_options
from textgauge.markup.folder import write_text
from textgauge.markup.plugin_api import InputContext, InputLogger, ProfileLogger
from textgauge.markup.plugins import PluginEngine, Unavailable, load_plugin, plugin_files, usual_files
from textgauge.markup.testcases import Case, Document, with_line_feeds
from textgauge.models.chat import ServiceFault

# The class of each in builtin.py.
BUILT_IN = {
    "dummy": "Dummy",
    "buggy": "Buggy",
    "chat": "Chat",
    "gpt-4": "Gpt4",
    "gpt-3.5-turbo": "Gpt35Turbo",
}
_ORIGINAL_NAMES = {
    "dummy_automarkup": "dummy",
    "buggy_automarkup__disabled": "buggy",
    "gpt4_am1_automarkup": "gpt-4",
    "gpt3.5_am1_automarkup": "gpt-3.5-turbo",
}
_OTHER_ENCODING = re.compile(r"""\A(<\?xml[^>]*?encoding\s*=\s*["'])(?!(?i:utf-8)["'])[\w.-]+""")


class Engine(Protocol):
    """A built-in one is a frozen dataclass whose fields are its options, spelt as those of a metric are."""

    @property
    def concurrency(self) -> int:
        """How many calls may run at once, in threads."""

    def automarkup(self, input_text: str, prompt: str, context: InputContext) -> str:
        """Return the text as an XML document, or raise `EngineFailure`."""

    def parameters(self) -> Mapping[str, object]:
        """Return the settings to record with the results, and never a secret."""


@runtime_checkable
class WarningEngine(Protocol):
    """An engine that has something to say after its last input."""

    def warnings(self) -> Iterable[str]: ...


class EngineFailure(Exception):
    """There is no usable output for this input. The run goes on, and scores `output`."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output  # as far as it got


@dataclass(frozen=True, kw_only=True)
class EngineOutput:
    """What one engine made of one input."""

    engine: str
    case: Case
    document: Document  # as far as the engine got
    failure: str | None

    @property
    def status(self) -> str:
        return self.document.status if self.failure is None else "failed"

    @property
    def problem(self) -> str | None:
        return self.failure or self.document.xml.error


# Choosing engines


def load_engines(
    named: File | Iterable[File], globs: File | Iterable[File], *, home: Path, warn: Warn
) -> dict[str, Engine]:
    """Return the engines by label. The default is the dummy, and the plug-ins in `home` that send nothing."""
    specs = names_of(paths_of(named))
    files = plugin_files(globs, "--automarkup-engines")
    if not specs and not files:
        specs = ["dummy"]
        files = usual_files(home, "markup_engines/*_automarkup.py", _ORIGINAL_NAMES, option="-e", warn=warn)
    wanted = list(map(parse_engine, specs))
    wanted += [(file.stem, partial(_plugin, file)) for file in files]
    engines: dict[str, Engine] = {}
    skipped = []
    for label, make in wanted:
        if label in engines:
            raise InputError(f"two engines are labelled '{label}'. Give one another label with name=.")
        try:
            engines[label] = make()
        except Unavailable as reason:
            message = f"the engine {label} is skipped: {reason}"
            skipped.append(WarningRecord(message, "skipped-engine", system=label))
    if not engines:
        raise InputError("\n".join(["no engine can run.", *skipped]))
    for warning in skipped:
        warn(warning)
    return engines


def parse_engine(spec: str) -> tuple[str, Callable[[], Engine]]:
    """Return the label of the engine that a value of -e names, and a call that makes it."""
    if spec.endswith(".py") and ("=" not in spec or os.path.isfile(spec)):
        return Path(spec).stem, partial(_plugin, _existing(spec))
    try:
        name, options = parse_spec(spec)
    except InputError:
        raise InputError(
            f"the options of the engine '{spec.partition(':')[0]}' cannot be read. Write each once, "
            "as in chat:model=local. Inside a value, write : as %3A and , as %2C."
        ) from None
    label = options.pop("name", "")
    if name.lower() == "custom":
        if list(options) != ["file"]:
            raise InputError("the engine 'custom' has the options file and name. Write custom:file=FILE.")
        return label or Path(options["file"]).stem, partial(_plugin, _existing(options["file"]))
    built_in = _ORIGINAL_NAMES.get(name.lower(), name.lower())
    if built_in not in BUILT_IN:
        raise InputError(
            f"there is no engine '{name}'. {choices(name, BUILT_IN)} For your own, name FILE.py."
        )
    # An address may hold a password, and a label is written everywhere.
    shown = {option: value for option, value in options.items() if option != "base_url"}
    return label or format_spec(name, shown), partial(_built_in, built_in, options)


def _existing(file: str) -> Path:
    if not os.path.isfile(path := expanded(file)):
        raise InputError("there is no such engine file. Check the path.", file=file)
    return path


def _plugin(path: Path) -> Engine:
    try:
        return PluginEngine(load_plugin(path, "AutoMarkup", "automarkup"))
    except InputError as error:  # Such as a library that only this engine needs.
        raise Unavailable(str(error)) from error


def _built_in(name: str, options: dict[str, str]) -> Engine:
    engine_class = getattr(import_module("textgauge.markup.engines.builtin"), BUILT_IN[name])
    try:
        values = read_options(option_types(engine_class), options)
        require_options(engine_class, values)
        engine: Engine = engine_class(**values)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return engine


# Running an engine


def record_parameters(engine: Engine, folder: Path, warn: Warn) -> None:
    """Save an engine's settings in its folder, and let a plug-in add files of its own."""
    _write_parameters(engine, folder)
    if isinstance(engine, PluginEngine):
        try:
            engine.output_parameters(folder)
        except InputError as error:
            warn(WarningRecord(str(error), "engine", system=engine.plugin.name))


def _write_parameters(engine: Engine, folder: Path) -> None:
    write_text(folder / "parameters.json", json.dumps(engine.parameters(), indent=2) + "\n")


def mark_up(
    label: str, engine: Engine, cases: Sequence[Case], folder: Path, profile: ProfileLogger
) -> Iterator[EngineOutput]:
    """Yield the engine's outputs in the order in which they are done. A service's fault ends them."""
    faults: list[ServiceFault] = []

    def run_case(case: Case) -> EngineOutput:
        if faults:
            raise faults[0]
        try:
            return _mark_up_case(label, engine, case, folder / case.schema / case.name, profile)
        except ServiceFault as fault:
            faults.append(ServiceFault(f"{label}, at {case.short_path}: {fault}"))
            raise faults[0] from fault

    pool = ThreadPoolExecutor(engine.concurrency)
    try:
        if engine.concurrency == 1:  # In the caller's thread, where the engine was made.
            yield from map(run_case, cases)
        else:
            for future in as_completed([pool.submit(run_case, case) for case in cases]):
                yield future.result()
    except Exception:
        pool.shutdown(cancel_futures=True)  # The calls under way finish, and their outputs can be kept.
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C waits for nothing.
        _write_parameters(engine, folder)  # They now include what the replies said.


def _mark_up_case(
    label: str, engine: Engine, case: Case, folder: Path, profile: ProfileLogger
) -> EngineOutput:
    """Run the engine on one input, and save its output and its log in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    logger, failure = InputLogger(folder), None
    text: object = ""
    try:
        with profile.log_time(f"{label} for: {case.input.name}"):
            text = engine.automarkup(case.input.text, case.prompt, InputContext(logger))
    except EngineFailure as error:
        text, failure = error.output, str(error)
    except ServiceFault:
        raise
    except InputError as error:  # a plug-in's exception
        failure = str(error)
    if not isinstance(text, str):
        text, failure = "", f"automarkup gave {type(text).__name__}. Return the XML as a string."
    document = Document(folder / f"{case.name}.xml", _as_saved(text))
    write_text(document.path, document.text)
    if lines := [*logger.lines, *filter(None, [failure])]:
        write_text(folder / "log.txt", "\n".join(lines) + "\n")
    return EngineOutput(engine=label, case=case, document=document, failure=failure)


def _as_saved(text: str) -> str:
    # Its lines end as the references' do, or tokenizers of the raw text would count line ends as errors.
    text = with_line_feeds(text.removeprefix("\ufeff"))
    # We save everything as UTF-8, and a declaration that says otherwise would garble it.
    return _OTHER_ENCODING.sub(r"\1UTF-8", text)
