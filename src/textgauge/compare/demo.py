"""The sample that ships with the package, and the folder that `textgauge demo -o` makes of it."""

import warnings
from pathlib import Path

from textgauge.core.errors import InputError, InputWarning
from textgauge.io.output import atomic_folder
from textgauge.scoring.api import score_files

SAMPLE = Path(__file__).parent.parent / "sample"
SYSTEMS = ("fluent.txt", "literal.txt", "careless.txt")
METRICS = "bleu,chrf,ter"


def write_demo(folder: Path) -> str:
    """The sample's files, and the comparison's page. Gives a note on what became of the page."""
    with atomic_folder(folder) as draft:
        _copy_sample(draft, folder)
        return _write_page(draft / "compare.html", folder / "compare.html")


def _write_page(draft: Path, path: Path) -> str:
    from textgauge.compare.api import compare_systems
    from textgauge.compare.page import write_compare_page

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # The page has them.
        scored = score_files(
            {name: SAMPLE / name for name in SYSTEMS},
            reference_files=SAMPLE / "reference.txt",
            source_file=SAMPLE / "source.txt",
            metrics=METRICS,
            language="de-en",
            segments=True,
            keep_texts=True,
        )
        write_compare_page(compare_systems(scored, baseline="literal.txt", all_pairs=True), file=draft)
    if _differs(path, draft):
        draft.unlink()
        return f"{path} was left as it is. Remove it to get the sample's page."
    return f"Wrote {path}. Open it in a browser to see why the systems differ."


def _copy_sample(draft: Path, folder: Path) -> None:
    for file in sorted(SAMPLE.glob("*.txt")):
        if _differs(path := folder / file.name, file):
            raise InputError(
                "this file is not the sample's, and would be lost. Name another folder.", file=str(path)
            )
        (draft / file.name).write_bytes(file.read_bytes())


def _differs(path: Path, ours: Path) -> bool:
    try:
        return path.exists() and not (path.is_file() and path.read_bytes() == ours.read_bytes())
    except OSError:
        return True
