"""Small campaigns, and judges who work through them by a rule."""

from textgauge.judging import campaigns
from textgauge.judging.campaigns import Answer


def texts(label, count):
    return [f"{label} {line}" for line in range(1, count + 1)]


def create(write, database, systems, *, name="spring", sources=None, protocol="da", judges=2, **options):
    """`systems` maps names to outputs."""
    sources = sources or texts("quelle", len(next(iter(systems.values()))))
    outputs = {system: write(f"out{at}.txt", *own) for at, (system, own) in enumerate(systems.items())}
    return campaigns.create_campaign(
        database,
        name=name,
        source_file=write("source.txt", *sources),
        outputs=outputs,
        protocol=protocol,
        judges=judges,
        **{"seed": 1, "double": 0, **options},
    )


def tasks(database, judge):
    total = campaigns.judge_by_token(database, judge.token).total
    return [campaigns.task(database, judge, position) for position in range(1, total + 1)]


def give(database, judge, task, **answer):
    given = Answer(**{"ticket": task.ticket, "revision": task.revision + 1, **answer})
    return campaigns.answer(database, judge, given)


def work(database, rule, name="spring"):
    """`rule` gives a score or a rank for a judge's name and an output."""
    with database.transaction():
        for judge in campaigns.campaign(database, name=name).judges:
            while not judge.revoked and (task := campaigns.task(database, judge)):
                values = [rule(judge.name, output) for output in task.outputs]
                kind = {"ranks": values} if task.protocol == "ranking" else {"score": values[0]}
                give(database, judge, task, seconds=task.position, **kind)
