"""What `textgauge mbr` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

from textgauge.core.errors import InputError
from textgauge.report.report import Format, Record, Report
from textgauge.report.table import Table, printable
from textgauge.scoring.decoding.mbr import Choice


@dataclass(frozen=True, kw_only=True)
class _ChoicesReport(Report):
    """As text it is a system's output, with a line for each segment, which `textgauge score` can read."""

    lines: Sequence[str]

    def write(self, format: Format, out: TextIO, warnings: Sequence[str] = ()) -> None:
        if format != "text":
            super().write(format, out, warnings)
            return
        for number, line in enumerate(self.lines, 1):
            if "\n" in line:
                raise InputError(
                    f"the choice for segment {number} has a line break, so it cannot be printed as one line. "
                    "Use --format json."
                )
        out.writelines(f"{line}\n" for line in (map(printable, self.lines) if out.isatty() else self.lines))


def choices_report(choices: Sequence[Choice], *, metric: str, decimals: int) -> Report:
    def records() -> Iterator[Record]:
        for number, choice in enumerate(choices, 1):
            yield {
                "segment": number,
                "candidate": choice.index + 1,
                "text": choice.text,
                "metric": metric,
                "score": choice.score,
                "signature": choice.signature,
            }

    def tables() -> list[Table]:
        rows = [(number, own.index + 1, own.score, own.text) for number, own in enumerate(choices, 1)]
        return [Table(["segment", "candidate", metric, "text"], rows, [choices[0].signature], decimals)]

    return _ChoicesReport(records=records, tables=tables, lines=[choice.text for choice in choices])
