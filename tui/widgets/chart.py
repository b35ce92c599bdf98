"""A plot from 0 to 100% whose series differ in marker, not only in colour."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static
from textual_plot import HiResMode, PlotWidget

_LOOKS = (("●", "success"), ("▲", "primary"), ("■", "error"), ("×", "warning"))


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float | None
    span: tuple[float, float] | None = None
    """Drawn as a vertical line."""


@dataclass(frozen=True, slots=True)
class Guide:
    label: str
    left: float
    right: float


class Chart(Vertical):
    def __init__(self, ticks: Sequence[float], id: str) -> None:
        super().__init__(id=id, classes="panel")
        self._ticks = ticks
        self._legend = Static()
        self._plot = PlotWidget(allow_pan_and_zoom=False)
        self._plot.can_focus = False

    def compose(self) -> ComposeResult:
        yield self._legend
        yield self._plot

    def on_mount(self) -> None:
        self._plot.margin_top, self._plot.margin_bottom, self._plot.margin_left = 0, 2, 4

    def draw(self, series: dict[str, list[Point]], guide: Guide | None = None) -> None:
        plot, first, last = self._plot, self._ticks[0], self._ticks[-1]
        plot.clear()
        plot.set_xlimits(first - (last - first) / 25, last + (last - first) / 25)
        plot.set_ylimits(-0.1, 100.1)
        plot.set_xticks(self._ticks)
        plot.set_yticks([0, 50, 100])
        legend = []
        if guide:
            self._line([first, last], [guide.left, guide.right], "grey50")
        markers = []
        for (label, points), (marker, role) in zip(series.items(), _LOOKS, strict=False):
            colour = self.app.theme_variables[role]
            known = [(point.x, point.y) for point in points if point.y is not None]
            xs, ys = [x for x, _ in known], [y for _, y in known]
            self._line(xs, ys, colour)
            for point in points:
                if point.span:
                    self._line([point.x, point.x], point.span, colour)
            markers.append((xs, [100 * y for y in ys], marker, colour))
            legend.append(Text.assemble((marker, colour), f" {label}"))
        for xs, ys, marker, colour in reversed(markers):
            if xs:
                plot.scatter(xs, ys, marker, colour)
        if guide:
            legend.append(Text(f"⠒ {guide.label}", "dim"))
        self._legend.update(Text("  ").join(legend))

    def _line(self, xs: Sequence[float], fractions: Sequence[float], colour: str) -> None:
        if len(xs) > 1:
            self._plot.plot(xs, [100 * y for y in fractions], colour, HiResMode.BRAILLE)
