import click

from textgauge.cli.campaign.options import campaign_arguments
from textgauge.cli.options import metric_option
from textgauge.cli.output import format_option, print_report
from textgauge.cli.resampling import resample_option
from textgauge.core.options import Unit
from textgauge.judging import campaigns
from textgauge.judging.campaigns.status import status_report
from textgauge.report.report import Format, Report


@click.command()
@campaign_arguments
@metric_option("To correlate with the judges. Default: five usual ones.")
@click.option("--no-metrics", is_flag=True, help="Leave out the metrics, which take the longest.")
@resample_option
@format_option
def status(
    database: str,
    name: str,
    metrics: tuple[str, ...],
    no_metrics: bool,
    resample: Unit | None,
    format: Format,
) -> None:
    """Show progress, agreement, the systems' ranking, and which metric agrees best with the judges.

    \b
    Example:
      textgauge campaign status team.db spring -m chrf,bleu
    """
    if metrics and no_metrics:
        raise click.UsageError("-m has no effect with --no-metrics. Leave one of them out.")

    def run() -> Report:
        found = None if no_metrics else campaigns.campaign_metrics(database, name=name, metrics=metrics)
        return status_report(campaigns.campaign_status(database, name=name, resample=resample), found)

    print_report(run, format)
