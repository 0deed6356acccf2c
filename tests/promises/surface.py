"""All that a user's program can rely on, as lines of text.

Run this file to add what is new to promised.txt. It never removes a line.
"""

import dataclasses
import enum
import inspect
import json
import os
import pkgutil
import re
import sys
import tempfile
import typing
from contextlib import chdir
from pathlib import Path

import click
from click.testing import CliRunner

import textgauge
from textgauge.bench.catalogue import built_in_datasets
from textgauge.bench.fetching import Fetched, fetch_report
from textgauge.cli import cli
from textgauge.compat import sacrebleu
from textgauge.compat.sacrebleu import _arguments
from textgauge.core.options import option_types
from textgauge.judging.campaigns import Answer, Progress, Task
from textgauge.metrics.catalogue import metric_names, named_metric
from textgauge.web.judge.calls import call_for
from textgauge.web.owner import owner_app

HERE = Path(__file__).parent
PROMISED = HERE / "promised.txt"
DOCS = HERE.parent.parent / "docs"
REQUIRES = " requires "
_MADE_BY_USERS = """
Card Database Dataset Example Judgment Judgments Key Ranking Scale Scorer Scores Selection Span TokenF1
""".split()
# The docs have these words for other things. As members, they serve our own reports.
_NOT_PROMISED = """
Comparison.all_pairs Comparison.alpha Comparison.by Comparison.decimals Comparison.results Comparison.test
Correlations.alpha Correlations.results Judgments.length Scores.length
""".split()


def _arguments_of(name, function):
    for at, each in enumerate(p for p in inspect.signature(function).parameters.values() if p.name != "self"):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name} takes {str(each).partition(':')[0]}"
            continue
        yield f"{name} takes {each.name}"
        if each.kind != each.KEYWORD_ONLY:
            yield f"{name} takes {each.name} at {at}"
        if each.default is each.empty:
            yield f"{name}{REQUIRES}{each.name}"


def _fields(kind):
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if not field.name.startswith("_")]
    return list(kind.__members__ if issubclass(kind, enum.Enum) else getattr(kind, "_fields", ()))


def _our_classes(hint):
    for part in typing.get_args(hint):
        yield from _our_classes(part)
    if inspect.isclass(hint) and hint.__module__.startswith("textgauge."):
        yield hint


def _results(name, hint, documented, seen=()):
    """What a function returns has no public name, so its members go by the way to them."""
    for kind in _our_classes(hint):
        if kind.__name__ in textgauge.__all__ or kind in seen:
            continue
        hints = inspect.get_annotations(kind)
        for member in {*_fields(kind), *vars(kind)} & documented:
            yield f"{name}.{member}"
            yield from _results(f"{name}.{member}", hints.get(member), documented, (*seen, kind))


def _documented_words():
    """Those in the docs' code, and those that an earlier text promised."""
    pages = (page.read_text("utf-8") for page in DOCS.glob("*.md"))
    spans = [span for page in pages for span in re.findall(r"`([^`\n]+)`", page)]
    spans += (line.rpartition(".")[2] for line in promised("python") if "." in line and line.count(" ") == 1)
    return {word for span in spans for word in re.findall(r"\b[a-z]\w*", span)}


def _members(name, kind, documented):
    ours = [vars(base) for base in kind.__mro__ if base.__module__.startswith("textgauge.")]
    yield from (f"{name}.{field}" for field in _fields(kind) if field in documented or field.isupper())
    for member in set().union(*ours) & documented:
        yield f"{name}.{member}"
        if inspect.isfunction(method := getattr(kind, member)):
            yield from _arguments_of(f"{name}.{member}", method)


def python_names():
    documented = _documented_words()
    for name in textgauge.__all__:
        yield name
        thing = getattr(textgauge, name)
        if inspect.isfunction(thing) or name in _MADE_BY_USERS:
            yield from _arguments_of(name, thing)
        if inspect.isfunction(thing):
            yield from _results(f"{name}()", inspect.get_annotations(thing).get("return"), documented)
        elif inspect.isclass(thing):
            yield from _members(name, thing, {w for w in documented if f"{name}.{w}" not in _NOT_PROMISED})


def drop_in_names():
    yield "install"
    for found in pkgutil.walk_packages(sacrebleu.__path__, f"{sacrebleu.__name__}."):
        if "._" not in found.name:
            yield found.name.removeprefix("textgauge.compat.")
    for name in sacrebleu.__all__:
        yield f"sacrebleu.{name}"
        if callable(thing := getattr(sacrebleu, name)):
            yield from _arguments_of(f"sacrebleu.{name}", thing)


def metrics():
    for name in metric_names():
        yield name
        yield from (f"{name} takes {option}" for option in option_types(named_metric(name)))


def flags():
    from tour import commands

    for words, command in [((), cli), *commands()]:
        name = " ".join(("textgauge", *words))
        yield name
        for at, each in enumerate(p for p in command.params if isinstance(p, click.Argument)):
            yield f"{name} takes argument {at}"
            if each.required:
                yield f"{name}{REQUIRES}argument {at}"
        for each in (p for p in command.params if isinstance(p, click.Option)):
            longest = max(each.opts, key=len)
            yield from (f"{name} takes {flag}" for flag in each.opts + each.secondary_opts)
            yield from (f"{name} takes {longest} {choice}" for choice in getattr(each.type, "choices", ()))
            if each.required:
                yield f"{name}{REQUIRES}{longest}"
    for group in _arguments._GROUPS.values():
        yield from (f"textgauge sacrebleu takes {flag}" for spellings in group for flag in spellings.split())


def json_keys():
    from tour import TOUR, lay_out, words_of

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lay_out(folder)
        Path("faulty.sys.score").write_text("bleu\tde-en\n")
        for line in [*TOUR, ["wmt", "check", "faulty.sys.score"]]:
            result = CliRunner().invoke(cli, [*line, "--format", "json"], catch_exceptions=False)
            assert result.exit_code == (2 if "faulty.sys.score" in line else 0), result.output
            printed = json.loads(result.stdout or "[]")
            rows = [printed, *printed["results"]] if isinstance(printed, dict) else printed
            yield from (f"{' '.join(words_of(line))} gives {key}" for row in rows for key in row)
    (row,) = fetch_report([Fetched(dataset=built_in_datasets()[0], folder=Path(), downloaded=0)]).records()
    yield from (f"bench fetch gives {key}" for key in row)


def routes():
    described = owner_app(site=None).openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            yield (name := f"{method.upper()} /owner/KEY{path}")
            fields = [each["name"] for each in route.get("parameters", ()) if each["in"] == "query"]
            for form in re.findall(r"schemas/(\w+)", json.dumps(route.get("requestBody"))):
                fields += described["components"]["schemas"][form]["properties"]
            yield from (f"{name} takes {field}" for field in fields)
    calls = [("GET", "/tasks/next", Task), ("GET", "/tasks/1", Task), ("POST", "/answers", Progress)]
    for method, path, kind in (call for call in calls if call_for(*call[:2])):
        yield from (f"{method} /judge/KEY{path} gives {field}" for field in _fields(kind))
    yield from (f"POST /judge/KEY/answers takes {field}" for field in _fields(Answer))


KINDS = {
    "python": python_names,
    "compat": drop_in_names,
    "metric": metrics,
    "command": flags,
    "json": json_keys,
    "route": routes,
}


def offered(kind):
    return {f"{kind}: {line}" for line in KINDS[kind]()}


def promised(kind):
    return {line for line in PROMISED.read_text("utf-8").splitlines() if line.startswith(f"{kind}: ")}


def broken(before, now):
    """What has gone, and what an old name newly requires."""
    demands = {line for line in now - before if REQUIRES in line and line.partition(REQUIRES)[0] in before}
    return sorted({line for line in before - now if REQUIRES not in line} | demands)


if __name__ == "__main__":
    sys.path.insert(0, str(HERE.parent))
    lines = set()
    with tempfile.TemporaryDirectory() as os.environ["TEXTGAUGE_CACHE"]:
        for kind in KINDS:
            before, now = promised(kind), offered(kind)
            lines |= before | now - set(broken(before, now))
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")
