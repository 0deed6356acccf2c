"""Plots as inline SVG. Their text stays text, so the browser's fonts show every script."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from textgauge.model.metric import Array
from textgauge.report.table import printable

_INK = "#1f5fa8"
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


@contextmanager
def _drawing(width: float, height: float, svg: io.StringIO) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), layout="constrained")
        yield figure.subplots()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))


def _inline(svg: io.StringIO) -> Markup:
    """Matplotlib has escaped the texts."""
    text = svg.getvalue()
    return Markup(text[text.index("<svg") :])


def interval_plot(estimates: Sequence[tuple[str, float, float | None, float | None]], axis: str) -> Markup:
    """A line for each name, from the top: its value, and its interval if it has one."""
    svg = io.StringIO()
    with _drawing(5.6, 0.7 + 0.26 * len(estimates), svg) as axes:
        for at, (_, _, low, high) in enumerate(estimates):
            if low is not None and high is not None:
                axes.plot([low, high], [at, at], color=_INK, alpha=0.45, linewidth=3)
        axes.plot(
            [value for _, value, _, _ in estimates], range(len(estimates)), "o", color=_INK, markersize=5
        )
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
