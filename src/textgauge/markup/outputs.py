"""Running one engine on every input, once."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.markup.cases import Case
from textgauge.markup.context import InputContext, InputLogger, ProfileLogger
from textgauge.markup.documents import Document, declared_utf8, with_line_feeds
from textgauge.markup.engine import Engine, EngineFailure
from textgauge.markup.folder import write_text
from textgauge.markup.plugins import PluginEngine
from textgauge.models.chat import ServiceFault


@dataclass(frozen=True, kw_only=True)
class Output:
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


def write_parameters(engine: Engine, folder: Path) -> None:
    write_text(folder / "parameters.json", json.dumps(engine.parameters(), indent=2) + "\n")


def record_parameters(engine: Engine, folder: Path, warnings: list[str]) -> None:
    write_parameters(engine, folder)
    if isinstance(engine, PluginEngine):
        try:
            engine.output_parameters(folder)
        except InputError as error:
            warnings.append(str(error))


def mark_up(
    label: str, engine: Engine, cases: Sequence[Case], folder: Path, clock: ProfileLogger
) -> Iterator[Output]:
    """The outputs in the order in which they are done, each saved. A service's fault ends them."""
    faults: list[ServiceFault] = []

    def one(case: Case) -> Output:
        if faults:
            raise faults[0]
        place = folder / case.schema / case.name
        place.mkdir(parents=True, exist_ok=True)
        logger, failure = InputLogger(place), None
        text: object = ""
        try:
            with clock.log_time(f"{label} for: {case.input.name}"):
                text = engine.automarkup(case.input.text, case.prompt, InputContext(logger))
        except EngineFailure as error:
            text, failure = error.output, str(error)
        except ServiceFault as fault:
            faults.append(ServiceFault(f"{label}, at {case.short_path}: {fault}"))
            raise faults[0] from fault
        except InputError as error:  # a plug-in's exception
            failure = str(error)
        if not isinstance(text, str):
            text, failure = "", f"automarkup gave {type(text).__name__}. Return the XML as a string."
        # As the references are read, or tokenizers of the raw text would count line ends as errors.
        plain = with_line_feeds(text.removeprefix("\ufeff"))
        document = Document(place / f"{case.name}.xml", declared_utf8(plain))
        write_text(document.path, document.text)
        if lines := [*logger.lines, *filter(None, [failure])]:
            write_text(place / "log.txt", "\n".join(lines) + "\n")
        return Output(engine=label, case=case, document=document, failure=failure)

    pool = ThreadPoolExecutor(engine.concurrency)
    try:
        if engine.concurrency == 1:  # In the caller's thread, where the engine was made.
            yield from map(one, cases)
        else:
            yield from (done.result() for done in as_completed([pool.submit(one, case) for case in cases]))
    finally:
        pool.shutdown(cancel_futures=True)
        write_parameters(engine, folder)  # They now include what the replies said.
