"""A textgauge database: its current judgments, on their own scales."""

from textgauge.formats.judgments.collector import Collector, Repeat
from textgauge.io.output import is_sqlite as fits

__all__ = ["fits", "read"]


def read(path: str, collector: Collector) -> None:
    from textgauge.store.database import Database

    with Database(path) as database:
        judgments = database.judgments()
    keeps = collector.pairs.keeps
    collector.has_stored_names = True
    collector.text_pairs.update(judgments.text_pairs)
    values = [judgment for judgment in judgments.values if keeps(judgment.key.language_pair)]
    used = {judgment.dimension for judgment in values}
    for dimension, scale in judgments.scales.items():
        if dimension in used:
            collector.declare(dimension, scale, main=dimension in judgments.main_dimensions)
    for number, judgment in enumerate(values, 1):
        collector.add(judgment, path, number, Repeat.SETTLED)
    for (key, dimension), campaigns in judgments.campaigns.items():
        for campaign in campaigns if keeps(key.language_pair) else ():
            collector.note_campaign(key, dimension, campaign)
    for ranking in judgments.rankings:
        if keeps(ranking.key.language_pair):
            collector.add_ranking(ranking)
    for key, text in judgments.texts.items():
        if keeps(key.language_pair):
            collector.add_text(key, text)
    for key in {**judgments.documents, **judgments.domains}:
        if keeps(key.language_pair):
            document, domain = judgments.documents.get(key, ""), judgments.domains.get(key, "")
            collector.label(key, path, None, document=document, domain=domain)
    if judgments.length is not None:
        collector.lengths[path] = judgments.length
