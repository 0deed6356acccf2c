"""The inputs that `score` and `compare` share."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import click

from textgauge.cli.options import Command, encoding_option, metric_options, threads_option, with_options
from textgauge.core.errors import InputError
from textgauge.metrics.catalogue import BUILT_IN
from textgauge.report.report import Report
from textgauge.report.table import Cell, Table

cluster_option = click.option(
    "--cluster",
    "client",
    metavar="ADDRESS",
    help="Score on this Dask scheduler's workers, or on 'local' processes. For slow metrics.",
)

force_option = click.option(
    "--force", is_flag=True, help="Take the files as they stand, even with markup, ids or shifted lines."
)


class ScoringCommand(click.Command):
    """sacreBLEU takes lists after one flag. Here their later items would be read as outputs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = list(args)
        rest = super().parse_args(ctx, args)
        outputs: tuple[str, ...] = ctx.params.get("outputs") or ()
        for flag, value, following in zip(typed, typed[1:], typed[2:], strict=False):
            if following not in outputs:
                continue
            if flag in ("-r", "--reference") and following not in (*outputs[:1], "-"):
                raise InputError(
                    f"'{following}' follows '{flag} {value}', and could be a reference or an output. Repeat "
                    f"{flag} for each reference, and put all outputs first."
                )
            if flag in ("-m", "--metric") and following.lower() in BUILT_IN and not os.path.exists(following):
                raise InputError(
                    f"'{following}' is read as a file. List metrics with commas: {flag} {value},{following}"
                )
        return rest


def input_options(command: Command) -> Command:
    """Named as the arguments of `score_files`."""
    options: list[Callable[[Command], Command]] = [
        click.option(
            "-r",
            "--reference",
            "reference_files",
            metavar="FILE",
            multiple=True,
            help="References. Repeat for more.",
        ),
        click.option(
            "-s",
            "--source",
            "source_file",
            metavar="FILE",
            help="Source texts, for the metrics that need them.",
        ),
        click.option(
            "-l",
            "--language",
            metavar="PAIR",
            help="Language pair, or target language. Picks the tokenizer, and a table's rows.",
        ),
        metric_options,
        click.option(
            "--documents",
            "documents_file",
            metavar="FILE",
            help="On each line a document and, after a tab, optionally a domain.",
        ),
        encoding_option,
        click.option(
            "--input-format",
            type=click.Choice(["text", "sgml", "xml", "jsonl", "csv", "tsv"], case_sensitive=False),
            help="Format of all files. Default: by each file's name and content.",
        ),
        click.option(
            "--output-field",
            "output_fields",
            metavar="NAME",
            multiple=True,
            help="Field that holds a system's outputs.",
        ),
        click.option(
            "--reference-field",
            "reference_fields",
            metavar="NAME",
            multiple=True,
            help="Field that holds references.",
        ),
        click.option("--source-field", metavar="NAME", help="Field that holds the sources."),
        click.option("--id-field", metavar="NAME", help="Field that holds the segment ids."),
        click.option(
            "--ignore-ids", is_flag=True, help="Pair segments by their position, even if they have ids."
        ),
        force_option,
        threads_option,
        cluster_option,
    ]
    return with_options(command, options)


def joined_reports(reports: Mapping[str | None, Report]) -> Report:
    """Return one report for those of several language pairs, with the pair in each table's title."""
    if len(reports) == 1:
        return next(iter(reports.values()))

    def tables() -> Iterator[Table]:
        for pair, report in reports.items():
            yield from (replace(table, title=f"{pair} {table.title}".strip()) for table in report.tables())

    def flat_rows() -> Iterator[Sequence[Cell]]:
        for position, report in enumerate(reports.values()):
            assert report.flat_rows is not None
            yield from islice(report.flat_rows(), min(position, 1), None)  # One header serves all.

    return Report(
        records=lambda: (record for report in reports.values() for record in report.records()),
        tables=tables,
        flat_rows=flat_rows,
    )
