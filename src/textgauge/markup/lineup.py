"""From what a user asks for to the engines of a run."""

import os
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from pathlib import Path

from textgauge.core.arguments import File, expanded, names_of, paths_of
from textgauge.core.errors import InputError, choices
from textgauge.core.options import format_spec, option_types, parse_spec, read_options, require_options
from textgauge.markup.engine import Engine, Unavailable
from textgauge.markup.offline import usual_files
from textgauge.markup.plugins import PluginEngine, load_plugin, plugin_files

BUILT_IN = {
    "dummy": "dummy.Dummy",
    "buggy": "buggy.Buggy",
    "chat": "chat.Chat",
    "gpt-4": "chat.Gpt4",
    "gpt-3.5-turbo": "chat.Gpt35Turbo",
}
_ORIGINAL_NAMES = {
    "dummy_automarkup": "dummy",
    "buggy_automarkup__disabled": "buggy",
    "gpt4_am1_automarkup": "gpt-4",
    "gpt3.5_am1_automarkup": "gpt-3.5-turbo",
}


def load_engines(
    named: File | Iterable[File], globs: File | Iterable[File], *, home: Path, warnings: list[str]
) -> dict[str, Engine]:
    """By label. With none asked for, the dummy, and those plug-ins in `home` that send nothing."""
    spellings = names_of(paths_of(named))
    files = plugin_files(globs, "--automarkup-engines")
    if not spellings and not files:
        spellings, pattern = ["dummy"], "markup_engines/*_automarkup.py"
        files = usual_files(home, pattern, _ORIGINAL_NAMES, option="-e", warnings=warnings)
    wanted = [*map(_request, spellings), *((f.stem, partial(_plugin, f)) for f in files)]
    engines: dict[str, Engine] = {}
    skipped = []
    for label, make in wanted:
        if label in engines:
            raise InputError(f"two engines are labelled '{label}'. Give one another label with name=.")
        try:
            engines[label] = make()
        except Unavailable as reason:
            skipped.append(f"the engine {label} is skipped: {reason}")
    if not engines:
        raise InputError("\n".join(["no engine can run.", *skipped]))
    warnings += skipped
    return engines


def _request(spelling: str) -> tuple[str, "partial[Engine]"]:
    if spelling.endswith(".py") and ("=" not in spelling or os.path.isfile(spelling)):
        return Path(spelling).stem, partial(_plugin, _existing(spelling))
    try:
        name, options = parse_spec(spelling)
    except InputError:
        raise InputError(
            f"the options of the engine '{spelling.partition(':')[0]}' cannot be read. Write each once, "
            "as in chat:model=local. Inside a value, write : as %3A and , as %2C."
        ) from None
    label = options.pop("name", "")
    if name.lower() == "custom":
        if list(options) != ["file"]:
            raise InputError("the engine 'custom' has the options file and name. Write custom:file=FILE.")
        return label or Path(options["file"]).stem, partial(_plugin, _existing(options["file"]))
    known = _ORIGINAL_NAMES.get(name.lower(), name.lower())
    if known not in BUILT_IN:
        raise InputError(
            f"there is no engine '{name}'. {choices(name, BUILT_IN)} For your own, name FILE.py."
        )
    # An address may hold a password, and a label is written everywhere.
    shown = {option: value for option, value in options.items() if option != "base_url"}
    return label or format_spec(name, shown), partial(_built_in, known, options)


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
    module, _, attribute = BUILT_IN[name].partition(".")
    engine_class = getattr(import_module(f"textgauge.markup.engines.{module}"), attribute)
    try:
        values = read_options(option_types(engine_class), options)
        require_options(engine_class, values)
        engine: Engine = engine_class(**values)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return engine
