"""What the commands that measure a corpus share."""

from collections.abc import Callable
from typing import Any

import click

from textgauge.cli.inputs import force_option
from textgauge.cli.options import Command, encoding_option, threads_option, with_options
from textgauge.cli.output import decimals_option, format_option, print_report
from textgauge.core.errors import InputError
from textgauge.report.report import Format, Report

costs_option = click.option(
    "--costs", metavar="FILE", help="Weigh edits by this file, such as one from 'textgauge db train'."
)
language_option = click.option(
    "-l", "--language", metavar="PAIR", help="Use the judgments of this language pair, or target language."
)
split_option = click.option(
    "--split",
    type=click.Choice(["auto", "spaces"]),
    default="auto",
    help="What a word is. Default: what spaces separate, and each character of a script that has no spaces.",
)


def corpus_options(command: Command) -> Command:
    options = [
        click.argument("database", metavar="DB"),
        click.argument("output_file", metavar="OUTPUT"),
        click.option("-s", "--source", "source_file", metavar="FILE", help="The source sentences."),
        language_option,
        split_option,
        click.option(
            "--limit",
            type=click.Choice(["auto", "none"]),
            default="auto",
            help="How far an output may be from the nearest judged one, and get an estimate. Default: from "
            "the database's leave-one-out error. EvalTrans has none.",
        ),
        click.option("--segments", is_flag=True, help="List each pair's status, score, distance and mWER."),
        click.option(
            "--report",
            metavar="FILE",
            help="Write the measures and the pairs: as text, or by the name as .json, .tsv, .md or .tex.",
        ),
        click.option(
            "--texts/--no-texts",
            default=None,
            help="Show the sentences of each pair. Default: in the report, but not on the screen.",
        ),
        force_option,
        encoding_option,
        threads_option,
        format_option,
        decimals_option(2),
    ]
    return with_options(command, options)


def print_evaluation(
    measure: Callable[..., Any],
    *,
    database: str,
    segments: bool,
    report: str | None,
    texts: bool | None,
    format: Format,
    decimals: int,
    **options: Any,
) -> None:
    from textgauge.judging.evaltrans.report import evaluation_report, report_title, write_evaluation_report

    if texts is not None and not (segments or report):
        raise InputError("--texts and --no-texts have no effect without a list. Add --segments or --report.")

    def run() -> Report:
        result = measure(database, **options)
        if report:
            title = report_title(
                target=options["output_file"],
                source=options["source_file"],
                language=options["language"],
                costs=options.get("costs"),
            )
            write_evaluation_report(
                result, file=report, title=title, texts=texts is not False, decimals=decimals
            )
        return evaluation_report(result, segments=segments, texts=bool(texts), decimals=decimals)

    print_report(run, format)
