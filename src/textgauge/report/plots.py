"""Plots as inline SVG. Their text stays text, so the browser's fonts show every script."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from textgauge.model.metric import Array
from textgauge.report.table import printable

_INK = "#1f5fa8"
# For the lines of one plot: a colour, Matplotlib's marker, and the same shape as a character for a legend.
LINE_STYLES = (
    ("#566170", "o", "●"), ("#009e73", "s", "■"), ("#8a4fbf", "^", "▲"), ("#cc3366", "D", "◆"),
    ("#17a2c4", "v", "▼"), ("#b8860b", "*", "★"),
)  # fmt: skip
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "textgauge",  # The same data gives the same bytes.
    "text.parse_math": False,  # A $ in a name is no formula.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a939e",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
}


class Cloud(NamedTuple):
    """Any number of points, many of them in the same place."""

    title: str
    x: Array
    y: Array
    x_axis: str
    diagonal: bool  # whether x should equal y
    y_axis: str


@contextmanager
def _figure(width: float, height: float, file: io.StringIO | io.BytesIO, format: str) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), layout="constrained")
        yield figure
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(file, format=format, dpi=160, metadata=metadata)


@contextmanager
def _drawing(width: float, height: float, svg: io.StringIO) -> Iterator[Axes]:
    with _figure(width, height, svg, "svg") as figure:
        yield figure.subplots()


def _inline(svg: io.StringIO) -> Markup:
    """Matplotlib has escaped the texts."""
    text = svg.getvalue()
    return Markup(text[text.index("<svg") :])


def interval_plot(
    estimates: Sequence[tuple[str, float, float | None, float | None]],
    axis: str,
    constant: float | None = None,
) -> Markup:
    """A line for each name, from the top: its value, and its interval if it has one.

    `constant` is the value of a constant metric, which gets a dashed line.
    """
    svg = io.StringIO()
    with _drawing(5.6, 0.7 + 0.26 * len(estimates), svg) as axes:
        for at, (_, _, low, high) in enumerate(estimates):
            if low is not None and high is not None:
                axes.plot([low, high], [at, at], color=_INK, alpha=0.45, linewidth=3)
        axes.plot(
            [value for _, value, _, _ in estimates], range(len(estimates)), "o", color=_INK, markersize=5
        )
        if constant is not None:
            axes.axvline(constant, color="#566170", linestyle="--", linewidth=1)
            axis += " (dashed: a constant metric)"
        names = [printable(name if len(name) <= 32 else name[:31] + "…") for name, *_ in estimates]
        axes.set_yticks(range(len(estimates)), names)
        axes.set(xlabel=axis, ylim=(len(estimates) - 0.4, -0.6))
        axes.grid(axis="x")
    return _inline(svg)


def scatter_plot(x: Array, y: Array, x_axis: str, y_axis: str) -> Markup:
    svg = io.StringIO()
    few = len(x) <= 100
    with _drawing(3.2, 2.6, svg) as axes:
        axes.plot(
            x, y, "o", color=_INK, markersize=5 if few else 2.5, alpha=0.85 if few else 0.3, markeredgewidth=0
        )
        axes.set(xlabel=printable(x_axis), ylabel=printable(y_axis))
        axes.grid()
    return _inline(svg)


def line_plot(lines: Array, steps: Sequence[str], x_axis: str, y_axis: str) -> Markup:
    """A line for each row, in the order of `LINE_STYLES`. NaN leaves a gap."""
    svg = io.StringIO()
    with _drawing(4.6, 2.4, svg) as axes:
        for values, (color, marker, _) in zip(lines, LINE_STYLES, strict=False):
            axes.plot(values, color=color, marker=marker, markersize=4.5, linewidth=1.4)
        axes.set_xticks(range(len(steps)), steps)
        axes.set(xlabel=printable(x_axis), ylabel=printable(y_axis))
        axes.grid(axis="y")
    return _inline(svg)


def cloud_plot(clouds: Sequence[Cloud]) -> Markup:
    return _inline(io.StringIO(cloud_image(clouds, "svg").decode()))


def cloud_image(clouds: Sequence[Cloud], format: str) -> bytes:
    """An SVG or PNG file, with the clouds side by side."""
    file = io.BytesIO()
    with _figure(4.4 * len(clouds), 4, file, format) as figure:
        for axes, cloud in zip(figure.subplots(1, len(clouds), squeeze=False)[0], clouds, strict=True):
            axes.set(title=cloud.title, xlabel=cloud.x_axis, ylabel=cloud.y_axis)
            if len(cloud.x):
                _draw_cloud(axes, cloud)
            else:
                axes.set(xticks=[], yticks=[])
                axes.text(0.5, 0.5, "nothing to show", ha="center")
    return file.getvalue()


def _draw_cloud(axes: Axes, cloud: Cloud) -> None:
    """Points in one cell of a grid become a disc at their mean, so a million draw as fast as a hundred."""
    column, row = (
        np.rint(20 * (values - values.min()) / (np.ptp(values) or 1)).astype(int)
        for values in (cloud.x, cloud.y)
    )
    _, cell, counts = np.unique(21 * column + row, return_inverse=True, return_counts=True)
    x, y = (np.bincount(cell, values) / counts for values in (cloud.x, cloud.y))
    most = int(counts.max())
    area = min(60, 220 / most)
    axes.scatter(x, y, np.maximum(area * counts, 2), color=_INK, alpha=0.6, linewidths=0)
    for count in sorted({most, max(1, most // 10)}):
        label = f"{count:,} point{'s' * (count > 1)}"
        axes.scatter([], [], area * count, color=_INK, alpha=0.6, linewidths=0, label=label)
    if cloud.diagonal:
        ends = [min(x.min(), y.min()), max(x.max(), y.max())]
        axes.plot(ends, ends, "--", color="#566170", linewidth=1, label="equal")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False)
    axes.grid()
