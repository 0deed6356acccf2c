from typing import Any

import click

from textgauge.cli.campaign.options import campaign_arguments, url_option
from textgauge.cli.inputs import force_option
from textgauge.cli.options import encoding_option, refuse_idle
from textgauge.cli.output import format_option, print_report
from textgauge.judging.campaigns import Protocol, create_campaign
from textgauge.judging.campaigns.manage import parse_judges
from textgauge.judging.campaigns.reuse import OVERLAP
from textgauge.judging.campaigns.status import creation_report
from textgauge.report.report import Format


@click.command()
@campaign_arguments
@click.argument("outputs", metavar="OUTPUT...", nargs=-1, required=True)
@click.option("-s", "--source", "source_file", metavar="FILE", required=True, help="The source texts.")
@click.option(
    "-r",
    "--reference",
    "reference_files",
    metavar="FILE",
    multiple=True,
    help="For metrics; judges see none.",
)
@click.option(
    "--documents",
    "documents_file",
    metavar="FILE",
    help="On each line a document, for context and intervals.",
)
@click.option("-l", "--language", metavar="PAIR", help="Language pair, such as de-en.")
@click.option(
    "--protocol",
    type=click.Choice([protocol.value for protocol in Protocol], case_sensitive=False),
    required=True,
    help="A score from 0 to 10 with information items, one from 0 to 100, or a ranking.",
)
@click.option("--judges", metavar="N|NAMES", required=True, help="Their number, or their names with commas.")
@click.option(
    "--double", type=float, default=0.1, show_default=True, metavar="SHARE", help="Goes to two judges."
)
@click.option("--sample", metavar="N|saved", help="Judge N segments, or those that `db sample` has drawn.")
@click.option("--reuse/--no-reuse", help="Take over earlier judgments of the same texts. Default: no.")
@click.option(
    "--overlap",
    type=float,
    default=OVERLAP,
    show_default=True,
    metavar="SHARE",
    help="With --reuse: judged again, to correct the rest for the earlier judges.",
)
@click.option("--test-set", metavar="NAME", help="Default: that of the files, or the campaign's name.")
@click.option("--seed", type=int, metavar="N", help="Of the sample and the shuffling. Default: a random one.")
@encoding_option
@force_option
@url_option
@format_option
def create(judges: str, sample: str | None, url: str, format: Format, **options: Any) -> None:
    """Make a campaign, and print a secret link for each judge.

    An OUTPUT is FILE or NAME=FILE, as in `score`. The database is created if need be.

    \b
    Example:
      textgauge campaign create team.db spring base.txt new.txt -s source.txt -r reference.txt \\
        -l de-en --protocol da --judges first,second --sample 200
    """
    options["judges"] = parse_judges(judges)
    if not options["reuse"]:
        refuse_idle({"overlap"}, "without --reuse")
    options["sample"] = int(sample) if sample and sample.isdecimal() else sample
    print_report(lambda: creation_report(create_campaign(**options), url), format)
