"""A campaign's results as a file that `meta` reads, and for rankings `wmt rank` too."""

import os
from collections.abc import Iterator, Sequence

from textgauge.core.arguments import File
from textgauge.core.errors import InputError, emit
from textgauge.formats.judgments.system_names import split_group
from textgauge.io.output import refuse_overwriting, whole_file
from textgauge.io.spreadsheet import guarded, spreadsheet_text
from textgauge.judging.campaigns.results import Results, read_results
from textgauge.judging.campaigns.reuse import score_table
from textgauge.judging.opening import DatabaseLike, opened
from textgauge.store.campaigns import campaigns as book
from textgauge.store.campaigns.opinions import Opinion
from textgauge.store.campaigns.records import MOST_RANKED, Line

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_Row = Sequence[str | float | None]


def export_campaign(database: DatabaseLike, *, name: str, file: File) -> int:
    """What `campaign export` does, to a .csv or .tsv file. Gives the number of rows."""
    path = os.fspath(file)
    if (delimiter := _DELIMITERS.get(path[-4:].lower())) is None:
        raise InputError("the name must end in .csv or .tsv, which chooses the format.", file=path or "''")
    with opened(database) as store, store.snapshot():
        refuse_overwriting(path, store.path)
        results, lines = read_results(store, name), book.lines(store, name)
    warnings: list[str] = []
    has_scores = results.campaign.protocol.scale is not None
    header, *rows = _score_rows(results, lines) if has_scores else _ranking_rows(results, lines, warnings)
    with whole_file(path) as out:
        out.write(spreadsheet_text([header, *rows], delimiter).encode())
    emit(warnings)
    return len(rows)


def _judge(results: Results, opinion: Opinion) -> str:
    """An earlier campaign's judge1 is not this one's."""
    if not results.is_reused(opinion):
        return opinion.judge
    return " ".join(filter(None, (opinion.judge, f"({opinion.campaign or 'earlier'})")))


def _score_rows(results: Results, lines: Sequence[Line]) -> Iterator[_Row]:
    """Where systems are not ranked by the scores as given, the last column has what they are ranked by."""
    campaign, table = results.campaign, score_table(results)
    ranked_by = ["z_score"] if results.is_standardised else ["corrected_score"] * bool(table.is_reused.any())
    yield [
        *"system segment source output dimension score judge scale test_set language_pair campaign".split(),
        *["document"] * bool(results.documents),
        *("reused", *ranked_by),
    ]
    shifts = table.shifts[:, 0].tolist()
    placed = [
        (place, answered.opinions)
        for answered in results.answered
        for place in answered.question.outputs[0].places
    ]
    for place, opinions in sorted(placed, key=lambda entry: entry[0]):
        line = lines[place.line]
        for opinion in opinions:
            score, is_reused = opinion.values[0], results.is_reused(opinion)
            comparable = results.z_score(opinion) if results.is_standardised else score
            if comparable is None or not table.is_comparable[place.system, place.line]:
                comparable = None
            elif is_reused:
                comparable += shifts[place.system]
            yield [
                *(campaign.systems[place.system], line.segment, line.source, line.outputs[place.system]),
                *(campaign.protocol.value, int(score) if score.is_integer() else score),
                *(_judge(results, opinion), campaign.protocol.value),
                *(campaign.test_set, campaign.language_pair, campaign.name),
                *[line.document] * bool(results.documents),
                str(is_reused).lower(),
                *[comparable] * len(ranked_by),
            ]


def _ranking_rows(results: Results, lines: Sequence[Line], warnings: list[str]) -> Iterator[_Row]:
    """WMT's CSV, which numbers segments, and joins the systems of one output with +."""
    names = {}
    for name in results.campaign.systems:
        names[name] = (
            name if split_group(name, "+") == (name,) else name.replace("+", "\N{FULLWIDTH PLUS SIGN}")
        )
        if (written := guarded(names[name])) != name:
            warnings.append(f"this format cannot hold the name {name}, so it is written as {written}.")
    are_numbers = all(line.segment.isdecimal() and int(line.segment) for line in lines)
    languages = (results.campaign.language_pair or "-").split("-", 1)
    rows: list[tuple[_Row, _Row]] = []
    for answered in results.answered:
        for opinion, ranking in zip(answered.opinions, results.rankings(answered), strict=True):
            entries: list[str | int] = []
            for rank, systems in ranking.entries:
                group = tuple(names[system] for system in systems)
                joined = ["+".join(group)] if split_group("+".join(group), "+") == group else group
                entries += (cell for name in joined for cell in (name, rank))
            line = answered.question.outputs[0].places[0].line
            index = int(lines[line].segment) if are_numbers else line + 1
            document = [lines[line].document] * bool(results.documents)
            reused = str(results.is_reused(opinion)).lower()
            rows.append(([*languages, index, _judge(results, opinion), reused, *document], entries))
    width = max([MOST_RANKED, *(len(entries) // 2 for _, entries in rows)])
    columns = (f"system{number}{part}" for number in range(1, width + 1) for part in ("Id", "rank"))
    yield [
        "srclang",
        "trglang",
        "srcIndex",
        "judgeID",
        "reused",
        *["documentId"] * bool(results.documents),
        *columns,
    ]
    for start, ranks in rows:
        yield [*start, *ranks, *[None] * (2 * width - len(ranks))]
