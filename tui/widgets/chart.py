"""Draws a plot in the terminal. Series differ in marker, not only in colour."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static
from textual_plot import HiResMode, PlotWidget

from askance.engine.display.plots import Guide, Plot, Series

_LOOKS = (("●", "success"), ("▲", "primary"), ("■", "error"), ("×", "warning"))
_MOST_MARKERS = 15


class Chart(Vertical):
    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self._legend = Static()
        self._canvas = PlotWidget(allow_pan_and_zoom=False)
        self._canvas.can_focus = False

    def compose(self) -> ComposeResult:
        yield self._legend
        yield self._canvas

    def on_mount(self) -> None:
        canvas = self._canvas
        canvas.margin_top, canvas.margin_bottom, canvas.margin_left = 0, 1, 4

    def draw(self, plot: Plot) -> None:
        canvas, first, last = self._canvas, plot.ticks[0], plot.ticks[-1]
        self.border_title = plot.title
        self.border_subtitle = f"{plot.y_label or 'share'}, % against {plot.x_label}"
        canvas.clear()
        canvas.set_xlimits(first - (last - first) / 25, last + (last - first) / 25)
        top = next(top for top in (10, 20, 50, 100) if top >= min(100 * plot.highest, 100))
        canvas.set_ylimits(-top / 1000, top * 1.001)
        canvas.set_xticks(plot.ticks)
        canvas.set_yticks([0, top / 2, top])
        looks = [(marker, self.app.theme_variables[role]) for marker, role in _LOOKS]
        drawn = list(zip(plot.series, looks, strict=False))
        guides = [guide for guide in (plot.guide, *(each.fit for each in plot.series)) if guide]
        for guide in guides:
            self._guide(plot, guide)
        for series, (_, colour) in drawn:
            self._lines(plot, series, colour)
        for series, (marker, colour) in reversed(drawn):
            known = [
                (p.x, 100 * p.y) for p in series.points if p.y or (p.y == 0 and not plot.bar_width)
            ]
            if 0 < len(known) <= _MOST_MARKERS:
                canvas.scatter([x for x, _ in known], [y for _, y in known], marker, colour)
        legend = [Text.assemble(look, f" {series.label}") for series, look in drawn]
        legend += [Text(f"⠒ {guide.label}", "dim") for guide in guides]
        empty = Text("Nothing to plot: grade the rest, or press g or c.")
        self._legend.update(empty if plot.is_empty else Text("  ").join(legend))

    def _lines(self, plot: Plot, series: Series, colour: str) -> None:
        known = [(point.x, point.y) for point in series.points if point.y is not None]
        if series.joined and not plot.bar_width:
            self._line([x for x, _ in known], [y for _, y in known], colour)
        for point in series.points:
            if span := (0, point.y) if plot.bar_width and point.y else point.span:
                self._line([point.x, point.x], span, colour)

    def _guide(self, plot: Plot, guide: Guide) -> None:
        self._line([plot.ticks[0], plot.ticks[-1]], [guide.left, guide.right], "grey50")

    def _line(self, xs: Sequence[float], fractions: Sequence[float], colour: str) -> None:
        if len(xs) > 1:
            self._canvas.plot(xs, [100 * y for y in fractions], colour, HiResMode.BRAILLE)
