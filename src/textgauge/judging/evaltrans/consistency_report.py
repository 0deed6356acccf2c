"""The consistency tests as a table, a file of pairs and a plot."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from textgauge.core.arguments import File, Names, names_among
from textgauge.core.errors import InputError
from textgauge.io.output import whole_file
from textgauge.judging.evaltrans.consistency import Consistency
from textgauge.judging.evaltrans.figures import Figure, figure_records, figure_table
from textgauge.report.report import Report
from textgauge.report.table import Table, tsv_line

if TYPE_CHECKING:
    from textgauge.report.plots import Cloud

Test = Literal["extrapolation", "wer"]
TESTS: tuple[Test, ...] = get_args(Test)
NO_NEIGHBOUR = "no source has two judged targets"

_TITLES = {"extrapolation": "Extrapolation consistency", "wer": "WER consistency"}
_PLOT_SUFFIXES = (".svg", ".png", ".html")


def chosen_tests(tests: Names) -> list[Test]:
    """In the order of `TESTS`, and both by default."""
    asked = names_among("test", tests, TESTS)
    return [test for test in TESTS if test in (asked or TESTS)]


def _figures(result: Consistency, name: Test) -> Iterator[Figure]:
    test = getattr(result, name)
    if name == "extrapolation":
        empty, lacking, value = NO_NEIGHBOUR, "judged target", "estimate"
        yield Figure("absolute_difference", "mean absolute difference", result.absolute_difference, empty)
        yield Figure("signed_difference", "mean signed difference", result.signed_difference, empty)
        yield Figure("ee", "|EE|", result.ee, empty)
    else:
        empty, lacking, value = "no judged target has a reference other than itself", "reference", "mWER"
    reason = f"the {value} or the score is the same for all targets" if len(test) else empty
    yield Figure("pearson", f"Pearson's r, {value} and score", test.pearson, reason)
    yield Figure("targets", "targets tested", len(test))
    yield Figure("skipped", f"skipped: no other {lacking}", test.skipped)
    yield Figure("sources", "sources", result.sources)


def _tables(result: Consistency, tests: Sequence[Test], decimals: int) -> Iterator[Table]:
    for name in tests:
        notes = ["Differences are estimated minus true scores, from 0 to 10. |EE| is on the scale of SSER."]
        own = notes if name == "extrapolation" else []
        yield figure_table(list(_figures(result, name)), decimals, own, _TITLES[name])


def consistency_report(result: Consistency, *, tests: Sequence[Test] = TESTS, decimals: int = 2) -> Report:
    return Report(
        records=lambda: (
            {"test": name, **record} for name in tests for record in figure_records(_figures(result, name))
        ),
        tables=lambda: _tables(result, tests, decimals),
    )


def write_consistency_pairs(result: Consistency, *, file: File, tests: Names = None) -> None:
    """A row for each target, with an empty cell where a test has no value. TSV, or CSV by the name."""
    chosen = chosen_tests(tests)
    rows: dict[tuple[int, int, float], list[float | None]] = {}
    for column, name in enumerate(chosen):
        test = getattr(result, name)
        keys = zip(test.sources.tolist(), test.targets.tolist(), test.scores.tolist(), strict=True)
        for key, value in zip(keys, test.values.tolist(), strict=True):
            rows.setdefault(key, [None] * len(chosen))[column] = value
    header = ["source", "target", *("mwer" if name == "wer" else "estimate" for name in chosen), "score"]
    separator = "," if Path(file).suffix.lower() == ".csv" else "\t"
    with whole_file(file) as out:
        out.write(f"{separator.join(header)}\n".encode())
        for (source, target, score), values in rows.items():
            out.write(tsv_line([source, target, *values, score]).replace("\t", separator).encode() + b"\n")


def clouds(result: Consistency, tests: Sequence[Test] = TESTS) -> list["Cloud"]:
    """What `report.plots.cloud_plot` draws."""
    from textgauge.report.plots import Cloud

    estimates, rates = result.extrapolation, result.wer
    drawn = {
        "extrapolation": (estimates.values, estimates.scores, "estimate from the other targets", True),
        "wer": (rates.values, rates.scores, "mWER against the other references (%)", False),
    }
    return [Cloud(_TITLES[name], *drawn[name], "judged score") for name in tests]


def plot_suffix(path: File) -> str:
    if (suffix := Path(path).suffix.lower()) not in _PLOT_SUFFIXES:
        raise InputError(f"a plot's name must end in one of {', '.join(_PLOT_SUFFIXES)}.", file=str(path))
    return suffix


def write_consistency_plot(result: Consistency, *, file: File, tests: Names = None) -> None:
    """SVG, PNG, or a page with the figures too, by the name."""
    from textgauge.report.page import render_page
    from textgauge.report.plots import cloud_image, cloud_plot

    chosen = chosen_tests(tests)
    if (suffix := plot_suffix(file)) == ".html":
        plots = [cloud_plot([cloud._replace(title="")]) for cloud in clouds(result, chosen)]
        sections = zip(_tables(result, chosen, 2), plots, strict=True)
        content = render_page("consistency.html", sections=sections, warnings=result.warnings).encode()
    else:
        content = cloud_image(clouds(result, chosen), suffix[1:])
    with whole_file(file) as out:
        out.write(content)
