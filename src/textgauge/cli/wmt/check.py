import click

from textgauge.cli.options import encoding_option
from textgauge.cli.output import format_option, print_report
from textgauge.report.report import Format, Report
from textgauge.wmt.check import Problem, check_submission
from textgauge.wmt.submission_report import check_report


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--package", metavar="PACKAGE", help="Also check the systems and segments against this package."
)
@encoding_option
@format_option
def check(files: tuple[str, ...], package: str | None, encoding: str | None, format: Format) -> None:
    """Find what an organiser would reject in score files.

    Leaving out a whole language pair or level is allowed. The exit status is 2 if there is a problem.

    \b
    Example:
      textgauge wmt check submission/*.score.gz --package wmt16-metrics-inputs-for-de-en.tar.bz2
    """
    files = tuple(dict.fromkeys(files))
    problems: list[Problem] = []

    def run() -> Report:
        problems.extend(check_submission(files, package=package, encoding=encoding))
        return check_report(files, problems)

    print_report(run, format)
    if problems:
        click.get_current_context().exit(2)
