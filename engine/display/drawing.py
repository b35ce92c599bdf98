"""Draws plots with matplotlib, for the HTML page and for papers."""

import io
import warnings
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from askance.engine.display.plots import Guide, Plot, Series

FORMATS = ("pdf", "png", "svg")

# Okabe and Ito's colours, which survive colour blindness. The markers survive greyscale.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "o^sDvPX*"
_MOST_MARKERS = 15
_STYLE: Any = {
    "text.parse_math": False,  # A $ in a model's name is text.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "askance",
}


def draw(plot: Plot, format: str) -> bytes:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        legend_rows = sum(1 + bool(series.fit) for series in plot.series)
        figure = Figure(figsize=(3.6, 2.9 + 0.09 * legend_rows), layout="constrained")
        axes = figure.subplots()
        # Series sit slightly apart, so that their error bars do not hide each other.
        apart = 0.05 if plot.x_label == "severity" else 0
        looks = zip(plot.series, cycle(_COLOURS), cycle(_MARKERS))
        for place, (series, colour, marker) in enumerate(looks):
            _series(
                axes, plot, series, colour, marker, apart * (place - (len(plot.series) - 1) / 2)
            )
        if plot.guide:
            _guide(axes, plot, plot.guide, "grey", plot.guide.label)
        margin = (plot.ticks[-1] - plot.ticks[0]) / 20
        axes.set_xlim(plot.ticks[0] - margin, plot.ticks[-1] + margin)
        axes.set_ylim(*((0, None) if plot.bar_width else (-0.03, 1.03)))
        axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label, xticks=plot.ticks)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.locator_params(axis="y", steps=[1, 2, 5, 10])
        axes.grid(axis="y", linewidth=0.4, alpha=0.5)
        long_names = any(len(series.label) > 16 for series in plot.series)
        figure.legend(loc="outside lower center", ncols=1 if long_names else 2, frameon=False)
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=300)
    return file.getvalue()


def _series(axes: Any, plot: Plot, series: Series, colour: str, marker: str, shift: float) -> None:
    xs = [point.x + shift for point in series.points]
    ys = [float("nan") if point.y is None else point.y for point in series.points]
    label = f"{series.label} ({series.fit.label})" if series.fit else series.label
    if plot.bar_width:
        hatch = None if series is plot.series[0] else "////"
        axes.bar(
            xs,
            ys,
            plot.bar_width,
            color=colour,
            hatch=hatch,
            edgecolor="white",
            linewidth=0,
            label=label,
        )
        return
    marked = marker if len(xs) <= _MOST_MARKERS else ""
    width = 1.3 if series.joined else 0
    axes.plot(xs, ys, color=colour, marker=marked, markersize=4, linewidth=width, label=label)
    for x, point in zip(xs, series.points, strict=True):
        if point.span:
            axes.plot(
                [x, x], point.span, color=colour, linewidth=0.8, marker="_", markersize=4, alpha=0.7
            )
    if series.fit:
        _guide(axes, plot, series.fit, colour, None)


def _guide(axes: Any, plot: Plot, guide: Guide, colour: str, label: str | None) -> None:
    ends = plot.ticks[0], plot.ticks[-1]
    axes.plot(ends, (guide.left, guide.right), "--", color=colour, linewidth=0.9, label=label)
