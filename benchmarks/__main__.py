import sys
import warnings
from importlib import import_module
from pathlib import Path

from benchmarks.harness import DATA
from textgauge import InputWarning
from textgauge.report.table import Table, as_markdown

# Every module here that has a table of them.
MODULES = [
    import_module(f"benchmarks.{path.stem}") for path in sorted(Path(__file__).parent.glob("[!_]*.py"))
]
BENCHMARKS = {name: run for module in MODULES for name, run in getattr(module, "BENCHMARKS", {}).items()}


def main() -> None:
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}")
    if not (DATA / "wmt").is_dir():
        sys.exit(f"no real data in {DATA}: set TEXTGAUGE_DATA")
    warnings.simplefilter("ignore", InputWarning)
    figures = []
    for name in names:
        print(f"{name} ...", file=sys.stderr)
        for result in BENCHMARKS[name]():
            if isinstance(result, Table):
                print(as_markdown(result), end="\n\n")
            else:
                figures.append(result)
    print(
        as_markdown(
            Table(["work", "textgauge", "peer", "result", "must", "goal"], [f.row() for f in figures])
        )
    )
    sys.exit(0 if all(figure.meets(figure.must) for figure in figures) else 1)


main()
