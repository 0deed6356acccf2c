"""Other tools' interfaces, on our core."""

import sys
from importlib import import_module
from pkgutil import walk_packages

__all__ = ["install"]


def install() -> None:
    """Make `import sacrebleu`, anywhere in this process, give `textgauge.compat.sacrebleu`.

    Call it before anything imports sacreBLEU. It writes no file, and calling it again does nothing.
    """
    package = import_module(f"{__name__}.sacrebleu")
    if sys.modules.get("sacrebleu") not in (None, package):
        raise RuntimeError(
            "sacreBLEU itself is already imported, and the code that imported it would go on using it. "
            "Call textgauge.compat.install() before the other imports."
        )
    # Each submodule needs its alias, or Python would load a second copy, with classes of its own.
    submodules = walk_packages(package.__path__, f"{package.__name__}.")
    for name in [package.__name__, *(module.name for module in submodules)]:
        if not name.rpartition(".")[2].startswith("_"):
            sys.modules[name.removeprefix(f"{__name__}.")] = import_module(name)
