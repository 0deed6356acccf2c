"""The stubs against the modules. mypy's stubtest cannot read nanobind's signatures."""

import ast
import enum
import re
from importlib import import_module
from pathlib import Path

import pytest

import textgauge

STUBS = sorted(Path(textgauge.__file__).parent.glob("_native*.pyi"))


def arguments(function):
    """How many go by position only, the names of the others, and the defaults."""
    given = function.args
    unnamed = [argument.arg for argument in given.posonlyargs if argument.arg != "self"]
    names = [argument.arg for argument in given.args if argument.arg != "self"]
    return len(unnamed), names, [ast.literal_eval(value) for value in given.defaults]


def stated(body):
    members = {}
    for node in body:
        match node:
            case ast.ClassDef(name=name):
                members[name] = stated(node.body)
            case ast.FunctionDef(name=name, decorator_list=[]):
                members[name] = arguments(node)
            case (
                ast.FunctionDef(name=name)
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.Assign(targets=[ast.Name(id=name)])
            ) if not name.startswith("_"):
                members[name] = "value"
    return members


def bound(owner):
    if isinstance(owner, enum.EnumType):
        return dict.fromkeys(owner.__members__, "value")
    members = {}
    for name, member in vars(owner).items():
        if hasattr(member, "__nb_signature__"):
            ((signature, _, defaults),) = member.__nb_signature__
            # Arrays' annotations are no Python, and a default is spelled as its index.
            plain = re.sub(r"ndarray\[.*?\]", "ndarray", signature)
            plain = re.sub(r"\\(\d+)", lambda index, values=defaults: repr(values[int(index[1])]), plain)
            members[name] = arguments(ast.parse(f"{plain}: ...").body[0])
        elif not name.startswith("_"):
            members[name] = bound(member) if isinstance(member, type) else "value"
    return members


@pytest.mark.parametrize("stub", STUBS, ids=lambda stub: stub.stem)
def test_a_stub_has_its_modules_names_arguments_and_defaults(stub):
    assert stated(ast.parse(stub.read_text("utf-8")).body) == bound(import_module(f"textgauge.{stub.stem}"))
