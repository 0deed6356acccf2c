"""A small database to try the pages on: some judged sentences, and a campaign of each protocol."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from textgauge.core.errors import InputWarning
from textgauge.judging.campaigns import Protocol, create_campaign
from textgauge.judging.exchange.importing import import_judgments
from textgauge.store.database import Database


def make_demo_database(path: Path, sample: Path, systems: Sequence[str]) -> None:
    with Database(path, create=True) as database, database.transaction(), warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # They are about the sample being small.
        import_judgments(database, files=sample / "judged.etdb.xml")
        for protocol in Protocol:
            create_campaign(
                database,
                name=f"sample-{protocol}",
                source_file=sample / "source.txt",
                outputs={Path(name).stem: sample / name for name in systems},
                reference_files=sample / "reference.txt",
                language="de-en",
                protocol=protocol,
                judges=2,
                double=0.25,
                reuse=True,  # so that one dashboard has results from the start
            )
