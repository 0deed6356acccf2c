from typing import Any

import click

from textgauge.cli.db.measuring import corpus_options, costs_option, print_evaluation
from textgauge.cli.destinations import Writes
from textgauge.cli.options import seed_option
from textgauge.judging.evaltrans.corpus import extrapolate_corpus


@click.command()
@corpus_options
@costs_option
@seed_option
@Writes(files=["report"])
def extrapolate(**options: Any) -> None:
    """Estimate a corpus from the nearest judged translations.

    The database is not changed. Its leave-one-out error is shown beside the estimate, and is often large:
    'db sample' and 'db estimate' give a score with a valid interval. An output that is unlike every judged
    one gets no estimate, and counts against the corpus.

    \b
    Examples:
      textgauge db extrapolate team.db -s source.txt output.txt
      textgauge db extrapolate team.db -s source.txt output.txt --costs costs.tsv --report estimate.txt
    """
    print_evaluation(extrapolate_corpus, **options)
