from typing import Any

import click

from textgauge.cli.db.measuring import corpus_options, print_evaluation
from textgauge.cli.destinations import Writes
from textgauge.judging.evaltrans.corpus import evaluate_corpus


@click.command()
@corpus_options
@Writes(files=["report"])
def evaluate(**options: Any) -> None:
    """Add a corpus to the database, and show how far it is judged.

    Every pair of a source and an output line is added, judged or not. DB is created if need be.

    \b
    Examples:
      textgauge db evaluate team.db -s source.txt output.txt --segments
      textgauge db evaluate team.db -s source.txt output.txt --report state.txt --no-texts
    """
    print_evaluation(evaluate_corpus, **options)
