"""What is scored: documents, and the folders that hold the test cases of a run and of a self-test."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, Warn, WarningRecord, listing, plural
from textgauge.io.output import final_path
from textgauge.io.text import TextFile, display_name
from textgauge.markup.folder import MARKER
from textgauge.tokenizers.xml import XmlTokens, xml_tokens

# For a plug-in. To our own metrics a document is a segment, which has a lower limit.
MAX_DOCUMENT_LENGTH = 10_000_000

_PROMPT = "prompt.txt"


@dataclass(frozen=True)
class Document:
    """A whole file's text, which is XML unless it is an engine's input."""

    path: Path
    text: str

    @property
    def name(self) -> str:
        """The path as messages and results give it."""
        return display_name(str(final_path(self.path)))

    @cached_property
    def xml(self) -> XmlTokens:
        return xml_tokens(self.text)

    @property
    def status(self) -> str:
        if not self.xml.error:
            return "ok"
        return "malformed" if self.text.strip() else "empty"


@dataclass(frozen=True, kw_only=True)
class Case:
    """One input of a run, with its schema's prompt and its references."""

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

    def files(self) -> list[Path]:
        """Return the files that it was read from."""
        prompt = self.input.path.with_name(_PROMPT)
        return [self.input.path, prompt, *(reference.path for reference in self.references)]


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    """An output to score, with what it is scored against."""

    output: Document
    references: Sequence[Document]
    source: Document | None
    place: Path  # The metrics' side files are named after this path, and go beside it.

    def files(self) -> list[Path]:
        """Return the files that it was read from."""
        return [document.path for document in (self.output, self.source, *self.references) if document]

    def side_folder(self, metric_name: str) -> Path:
        """Return the folder for one metric's side files."""
        return self.place.with_name(f"{self.place.name}__{metric_name}")


# Documents


def read_document(path: File, encoding: str | None, warn: Warn) -> Document:
    """Read a whole file. A byte-order mark or an XML declaration comes before `encoding`."""
    with TextFile(os.fspath(path), encoding=encoding, warn=warn) as file:
        blocks, length = [], 0
        for block in file.blocks():
            if (length := length + len(block)) > MAX_DOCUMENT_LENGTH:
                raise too_long(file.name, MAX_DOCUMENT_LENGTH)
            blocks.append(block)
    return Document(Path(path), with_line_feeds("".join(blocks)))


def too_long(file: str, limit: int) -> InputError:
    return InputError(f"the document is longer than {limit:,} characters. Score it in parts.", file=file)


def with_line_feeds(text: str) -> str:
    """End every line with LF, as XML itself does."""
    return re.sub("\r\n?", "\n", text)


# The data folder


def example_folder() -> Path:
    """Return the example: the build copies it into the package, and a checkout has its own."""
    package = Path(__file__).parent.parent
    installed = package / "examples" / "markup"
    return installed if installed.is_dir() else package.parent.parent / "examples" / "markup"


def usual_folder(name: str, warn: Warn) -> Path:
    """Return the folder of this name in the working directory, or else the example's."""
    if os.path.lexists(name):
        return Path(name)
    message = f"there is no folder '{name}' here, so the example is used. Name yours with --datadir."
    warn(WarningRecord(message, "example-data"))
    return example_folder() / name


def data_folders(datadir: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder with its files' names, sorted, without what is hidden or a run's output."""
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
    """Find a catalog in the data folder, beside it, or where Markup Metrics keeps its own."""
    above = datadir.resolve().parent
    places = (datadir / "catalog.xml", above / "catalog.xml", above / "schemas" / "catalog.xml")
    return next((path for path in places if path.is_file()), None)


def reference_suffix(operation: str | None) -> str:
    """Return how the names of an operation's references end."""
    if operation and re.search(r"[/\\\0]", operation):
        raise InputError(f"the operation '{operation}' becomes part of file names. Leave out the slash.")
    return f".{operation}.xml" if operation else ".xml"


def read_cases(
    datadir: Path, *, operation: str | None, filter_file: File | None, encoding: str | None, warn: Warn
) -> list[Case]:
    """Read the inputs of every schema that pass the filter, with their prompts and references."""

    def read(path: File) -> Document:
        return read_document(path, encoding, warn)

    suffix = reference_suffix(operation)
    globs = ["*"] if filter_file is None else read(filter_file).text.split("\n")
    patterns = ["*/" + glob.strip().removeprefix("./") for glob in globs if glob.strip()]
    cases = []
    for folder, files in _schema_folders(datadir, warn):
        if folder == datadir:
            schema = datadir.resolve().name or "data"
        else:
            schema = folder.relative_to(datadir).as_posix()
        prompt = read(folder / _PROMPT).text if _PROMPT in files else ""
        for name, reference_files in _references(files, suffix).items():
            path = folder / f"{name}.txt"
            if any(fnmatch(path.absolute().as_posix(), pattern) for pattern in patterns):
                text, references = read(path), [read(folder / file) for file in reference_files]
                cases.append(Case(schema=schema, input=text, prompt=prompt, references=references))
    if not cases:
        raise InputError(
            "no input matches this filter. Write one glob on each line, such as dita/*.txt, to match the "
            "end of an input's path.",
            file=str(filter_file),
        )
    return cases


def _schema_folders(datadir: Path, warn: Warn) -> list[tuple[Path, list[str]]]:
    """Return the folders that have inputs. The data folder itself counts only if no other does."""
    everything = list(data_folders(datadir))
    _check_letter_case(everything, warn)
    folders = [(folder, files) for folder, files in everything if _input_names(files)]
    if not folders:
        raise InputError(
            "there is no input here. Make a folder for each schema, with inputs NAME.txt and references "
            "NAME.xml (extensions in lower case).",
            file=str(datadir),
        )
    if len(folders) > 1 and folders[0][0] == datadir:
        _, files = folders.pop(0)
        loose = [f"{name}.txt" for name in _input_names(files)]
        message = (
            f"{datadir}: left out {plural(len(loose), 'text file')} in no schema's folder ({listing(loose)})."
        )
        warn(WarningRecord(message, "ignored-file"))
    return folders


def _check_letter_case(folders: Sequence[tuple[Path, Sequence[str]]], warn: Warn) -> None:
    """Warn of names such as A.TXT. Windows takes them for inputs, so their owner will too."""
    paths = [
        folder / file
        for folder, files in folders
        for file in files
        if (file.lower().endswith((".txt", ".xml")) and not file.endswith((".txt", ".xml")))
        or (file.lower() == _PROMPT and file != _PROMPT)
    ]
    if paths:
        message = (
            f"only in lower case do .txt, .xml and {_PROMPT} mark inputs, references and prompts. Rename "
            f"{plural(len(paths), 'file')} ({listing(paths, most=3)})."
        )
        warn(WarningRecord(message, "ignored-file"))


def _input_names(files: Sequence[str]) -> list[str]:
    return [file.removesuffix(".txt") for file in files if file.endswith(".txt") and file != _PROMPT]


def _references(files: Sequence[str], suffix: str) -> dict[str, list[str]]:
    """Return each input's reference files, the plain one first."""
    references: dict[str, list[str]] = {name: [] for name in _input_names(files)}
    stems = {file.removesuffix(suffix) for file in files if file.endswith(suffix)}
    for stem in sorted(stems):
        if (owner := _owner(stem, references, stems)) is not None:
            references[owner].append(stem + suffix)
    return references


def _owner(stem: str, inputs: Collection[str], stems: Collection[str]) -> str | None:
    """Return the input with the longest name that fits: a.2.xml is not a.txt's beside an a.2.txt."""
    if stem in inputs:
        return stem
    for number in reversed(list(re.finditer(r"\.[0-9]+", stem))):
        name, rest = stem[: number.start()], stem[number.end() :]
        if name in inputs:
            # Beside a.fix.xml, a.2.fix.xml is a second reference of the operation 'fix'.
            return None if re.match(r"\.\D", rest) and name + rest in stems else name
    return None


# The self-test's folder


def read_selftests(datadir: Path, encoding: str | None, warn: Warn) -> list[Hypothesis]:
    """Read each P.NAME.xml with the P.reference.xml beside it, and the source P.txt if there is one.

    Their places are relative to the output folder.
    """

    def read(path: Path) -> Document:
        return read_document(path, encoding, warn)

    tests = []
    for folder, files in data_folders(datadir):
        for reference_file in (file for file in files if file.endswith("reference.xml")):
            prefix = reference_file.partition(".")[0]
            reference = read(folder / reference_file)
            source = read(folder / f"{prefix}.txt") if f"{prefix}.txt" in files else None
            # Each reference gets a folder of side files, because two may share their documents.
            side_folder = reference.path.relative_to(datadir).with_suffix("")
            for file in files:
                start, _, rest = file.partition(".")
                if start == prefix and rest.endswith(".xml") and file != reference_file:
                    output, place = read(folder / file), side_folder / file
                    tests.append(
                        Hypothesis(output=output, references=[reference], source=source, place=place)
                    )
    if not tests:
        message = "there is no test here. Put documents P.NAME.xml beside a P.reference.xml."
        raise InputError(message, file=str(datadir))
    return tests
