"""The data folder: schemas, their inputs, and the references of each."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from textgauge.core.errors import InputError, listing, plural
from textgauge.markup.documents import Document, read_document
from textgauge.markup.folder import MARKER

_PROMPT = "prompt.txt"


@dataclass(frozen=True, kw_only=True)
class Case:
    """One input."""

    schema: str  # its folder's path below the data folder
    input: Document
    prompt: str
    references: Sequence[Document]

    @property
    def name(self) -> str:
        return self.input.path.stem

    @property
    def short_path(self) -> str:
        return f"{self.schema}/{self.input.path.name}"


def example_folder() -> Path:
    """The build copies examples/markup into the package. An editable install uses the checkout's."""
    package = Path(__file__).parent.parent
    installed = package / "examples" / "markup"
    return installed if installed.is_dir() else package.parent.parent / "examples" / "markup"


def usual_folder(name: str, warnings: list[str]) -> Path:
    if os.path.lexists(name):
        return Path(name)
    warnings.append(f"there is no folder '{name}' here, so the example is used. Name yours with --datadir.")
    return example_folder() / name


def data_folders(datadir: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files' names, sorted, without what is hidden or is the output of a run."""
    if not datadir.is_dir():
        raise InputError("there is no such data folder. Check --datadir.", file=str(datadir))

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.strerror}. Make the folder readable.", file=error.filename)

    for place, below, files in os.walk(datadir, onerror=refuse, followlinks=True):
        folder = Path(place)
        above = {path.resolve() for path in (folder, *folder.parents)}  # A link may lead back there.
        below[:] = sorted(
            name
            for name in below
            if name[0] != "."
            and not os.path.exists(folder / name / MARKER)
            and (folder / name).resolve() not in above
        )
        yield folder, sorted(name for name in files if name[0] != ".")


def default_catalog(datadir: Path) -> Path | None:
    """In the data folder, beside it, or where Markup Metrics keeps its own."""
    above = datadir.resolve().parent
    places = (datadir / "catalog.xml", above / "catalog.xml", above / "schemas" / "catalog.xml")
    return next((path for path in places if path.is_file()), None)


def reference_suffix(operation: str | None) -> str:
    if operation and re.search(r"[/\\\0]", operation):
        raise InputError(f"the operation '{operation}' becomes part of file names. Leave out the slash.")
    return f".{operation}.xml" if operation else ".xml"


def read_cases(
    datadir: Path,
    *,
    operation: str | None,
    filter_file: Path | None,
    encoding: str | None,
    warnings: list[str],
) -> list[Case]:
    suffix = reference_suffix(operation)
    lines = read_document(filter_file, encoding, warnings).text.split("\n") if filter_file else ["*"]
    patterns = ["*/" + line.strip().removeprefix("./") for line in lines if line.strip()]
    found = list(data_folders(datadir))
    warnings += _miscased(found)
    folders = [(folder, files) for folder, files in found if _input_names(files)]
    if not folders:
        raise InputError(
            "there is no input here. Make a folder for each schema, with inputs NAME.txt and references "
            "NAME.xml (extensions in lower case).",
            file=str(datadir),
        )
    if len(folders) > 1 and folders[0][0] == datadir:
        loose = [f"{name}.txt" for name in _input_names(folders.pop(0)[1])]
        warnings.append(
            f"{datadir}: left out {plural(len(loose), 'text file')} in no schema's folder ({listing(loose)})."
        )
    cases = []
    for folder, files in folders:
        schema = (
            (folder.relative_to(datadir).as_posix())
            if folder != datadir
            else datadir.resolve().name or "data"
        )
        prompt = read_document(folder / _PROMPT, encoding, warnings).text if _PROMPT in files else ""
        for name, own in _references(files, suffix).items():
            path = folder / f"{name}.txt"
            if any(fnmatch(path.absolute().as_posix(), pattern) for pattern in patterns):
                text, *references = (
                    read_document(folder / file, encoding, warnings) for file in (path.name, *own)
                )
                cases.append(Case(schema=schema, input=text, prompt=prompt, references=references))
    if not cases:
        raise InputError(
            "no input matches this filter. Write one glob on each line, such as dita/*.txt, to match the "
            "end of an input's path.",
            file=str(filter_file),
        )
    return cases


def _miscased(folders: Sequence[tuple[Path, Sequence[str]]]) -> Iterator[str]:
    """Windows takes these for inputs, references and prompts, so their owner will too."""
    paths = [
        folder / file
        for folder, files in folders
        for file in files
        if (file.lower().endswith((".txt", ".xml")) and not file.endswith((".txt", ".xml")))
        or (file.lower() == _PROMPT and file != _PROMPT)
    ]
    if paths:
        yield (
            f"only in lower case do .txt, .xml and {_PROMPT} mark inputs, references and prompts. Rename "
            f"{plural(len(paths), 'file')} ({listing(paths, most=3)})."
        )


def _input_names(files: Sequence[str]) -> list[str]:
    return [file.removesuffix(".txt") for file in files if file.endswith(".txt") and file != _PROMPT]


def _references(files: Sequence[str], suffix: str) -> dict[str, list[str]]:
    """Each input's reference files, the plain one first."""
    references: dict[str, list[str]] = {name: [] for name in _input_names(files)}
    stems = {file.removesuffix(suffix) for file in files if file.endswith(suffix)}
    for stem in sorted(stems):
        if (owner := _owner(stem, references, stems)) is not None:
            references[owner].append(stem + suffix)
    return references


def _owner(stem: str, inputs: Collection[str], stems: Collection[str]) -> str | None:
    """The input with the longest name that fits: a.2.xml is not a.txt's if there is an a.2.txt."""
    if stem in inputs:
        return stem
    for number in reversed(list(re.finditer(r"\.[0-9]+", stem))):
        name, rest = stem[: number.start()], stem[number.end() :]
        if name in inputs:
            # Beside a.fix.xml, a.2.fix.xml is a second reference of the operation 'fix'.
            return None if re.match(r"\.\D", rest) and name + rest in stems else name
    return None
