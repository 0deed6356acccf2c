import sys
import warnings

from benchmarks import scoring
from benchmarks.harness import DATA
from textgauge import InputWarning
from textgauge.report.table import Table, as_markdown

BENCHMARKS = {**scoring.BENCHMARKS}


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
        figures += BENCHMARKS[name]()
    print(
        as_markdown(
            Table(["work", "textgauge", "peer", "result", "must", "goal"], [f.row() for f in figures])
        )
    )
    sys.exit(0 if all(figure.meets(figure.must) for figure in figures) else 1)


main()
