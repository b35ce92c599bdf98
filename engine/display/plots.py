"""What each plot shows, apart from how it is drawn. Every y axis runs from 0 to 1."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from askance.engine.display.hallucination_layout import FIGURE_NAMES
from askance.engine.display.layout import source_key
from askance.engine.display.sheet import describe_keys
from askance.engine.images.conditions import SEVERITIES
from askance.engine.metrics.bootstrap import Estimate
from askance.engine.metrics.intervals import NOMINAL_COVERAGE
from askance.engine.report.curves import Curve, Curves
from askance.engine.report.groups import CalibrationGroup, CountingGroup
from askance.engine.report.hallucination import HallucinationGroup
from askance.engine.report.uncertainty import BINNED_FIGURES, UncertaintyGroup
from askance.engine.text import one_line
from askance.store.records import Interval

_PERCENTS = (0, 25, 50, 75, 100)
_PLOTTED = (
    ("chair_s", "chair_i", "recall"),
    ("hal", "chair", "cover"),
    ("accuracy", "f1", "yes_ratio"),
)


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float | None
    span: Interval | None = None


@dataclass(frozen=True, slots=True)
class Guide:
    """A straight line, by its height at each end of the axis."""

    label: str
    left: float
    right: float


@dataclass(frozen=True, slots=True)
class Series:
    label: str
    points: list[Point]
    fit: Guide | None = None
    joined: bool = True


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    ticks: Sequence[int]
    series: list[Series]
    guide: Guide | None = None
    bar_width: float | None = None
    """Set for a histogram."""
    figure: str = ""
    """The entry of the glossary that explains it."""
    by_bin: bool = False

    @property
    def highest(self) -> float:
        points = [point for series in self.series for point in series.points]
        heights = [max(point.y or 0, point.span[1] if point.span else 0) for point in points]
        return 1 if self.guide else max(heights, default=1)

    @property
    def is_empty(self) -> bool:
        return all(p.y is None and not p.span for series in self.series for p in series.points)


def plots_of(curve: Curve[Any]) -> list[Plot]:
    if isinstance(curve.overall, HallucinationGroup):
        return [_hallucination(curve)]
    if isinstance(curve.overall, CountingGroup):
        series = [_coverage(curve, "coverage"), _series(curve, "refused", _refused, spans=False)]
        return [_coverage_plot("Interval coverage", series)]
    overall = curve.overall
    return [
        replace(_by_severity(curve), figure="confidence"),
        replace(_reliability(overall), figure="reliability", by_bin=True),
        replace(_error(curve), figure="ECE"),
        replace(_histogram(overall), figure="histogram", by_bin=True),
        replace(_risk(overall), figure="AURC"),
    ]


def overview(curves: Curves) -> list[tuple[str, list[Plot]]]:
    """The paper's rows of plots: one figure, a plot for each corruption, a line for each model."""
    rows = defaultdict[str, list[Plot]](list)
    for (dataset, corruption), rivals in _rivals(curves.calibration):
        errors = [_series(curve, name, lambda g: g.ece, fitted="ece") for name, curve in rivals]
        refusals = [_series(curve, name, _refused) for name, curve in rivals]
        rows[f"Calibration error{dataset}"].append(
            Plot(corruption, "severity", "ECE", SEVERITIES, errors)
        )
        rows[f"Refusals{dataset}"].append(
            Plot(corruption, "severity", "refused", SEVERITIES, refusals)
        )
    for (dataset, corruption), counters in _rivals(curves.counting):
        series = [_coverage(curve, name) for name, curve in counters]
        rows[f"Interval coverage{dataset}"].append(_coverage_plot(corruption, series))
    return list(rows.items())


def uncertainty_plot(group: UncertaintyGroup) -> Plot:
    places = range(1, len(group.bins) + 1)
    series = [
        Series(
            FIGURE_NAMES.get(name, name),
            [Point(place, group.bins[place - 1].figures[name]) for place in places],
        )
        for name in BINNED_FIGURES
        if name in group.spearman
    ]
    return Plot("Plain answers", "bin, from least to most uncertain", "", places, series)


def curve_key(curve: Curve[Any]) -> dict[str, Any]:
    return source_key(curve.overall)


def _rivals(
    curves: Sequence[Curve[Any]],
) -> Iterator[tuple[tuple[str, str], list[tuple[str, Curve[Any]]]]]:
    """The curves of each data set and corruption, named by what tells them apart."""
    places = defaultdict[tuple[str, str], list[Curve[Any]]](list)
    for curve in curves:
        dataset = f" on {curve.key['dataset']}" if "dataset" in curve.key else ""
        places[dataset, one_line(curve.key.get("corruption", "all corruptions"))].append(curve)
    for place, rivals in places.items():
        _, varying = describe_keys([curve_key(curve) for curve in rivals])
        if "model" in varying or not varying:
            varying["model"] = [one_line(curve.model) for curve in rivals]
        names = [" · ".join(filter(None, cells)) for cells in zip(*varying.values(), strict=True)]
        yield place, list(zip(names, rivals, strict=True))


def _refused(group: Any) -> Estimate:
    rate: Estimate = group.refusal_rate
    return rate


def _series(
    curve: Curve[Any],
    label: str,
    figure: Callable[[Any], Estimate],
    *,
    spans: bool = True,
    fitted: str = "",
) -> Series:
    estimates = zip(curve.severities, map(figure, curve.points), strict=True)
    points = [
        Point(level, each.value, each.interval if spans else None) for level, each in estimates
    ]
    if not curve.is_shared:
        return Series(f"{label} (other items at each severity)", points, joined=False)
    line = curve.lines.get(fitted)
    if not (line and line.slope.value is not None):
        return Series(label, points)
    name = "fit" if line.r_squared is None else f"R² {line.r_squared:.2f}"
    return Series(
        label,
        points,
        Guide(name, line.intercept, line.intercept + line.slope.value * SEVERITIES[-1]),
    )


def _coverage(curve: Curve[Any], label: str) -> Series:
    return _series(curve, label, lambda group: group.coverage, fitted="coverage")


def _coverage_plot(title: str, series: list[Series]) -> Plot:
    nominal = Guide("95%", NOMINAL_COVERAGE, NOMINAL_COVERAGE)
    return Plot(title, "severity", "coverage", SEVERITIES, series, nominal, figure="coverage")


def _hallucination(curve: Curve[Any]) -> Plot:
    """Recall stands beside hallucination, because saying less lowers both."""

    def series(name: str, first: bool) -> Series:
        label = FIGURE_NAMES.get(name, name)
        return _series(curve, label, lambda group: group.scores.figures[name], spans=first)

    names = next(each for each in _PLOTTED if each[0] in curve.overall.scores.figures)
    title = f"{curve.overall.section.benchmark.upper()} by severity"
    lines = [series(name, name == names[0]) for name in names]
    figure = "yes ratio" if "yes_ratio" in names else "CHAIRs"
    return Plot(title, "severity", "", SEVERITIES, lines, figure=figure)


def _by_severity(curve: Curve[CalibrationGroup]) -> Plot:
    def accuracy(group: CalibrationGroup) -> Estimate:
        return Estimate(group.accuracy.value, group.accuracy.interval or group.accuracy_range)

    series = [
        _series(curve, "accuracy", accuracy),
        _series(curve, "confidence", lambda group: group.confidence, spans=False),
        _series(curve, "ECE", lambda group: group.ece, spans=False),
        _series(curve, "refused", _refused, spans=False),
    ]
    return Plot("By severity", "severity", "", SEVERITIES, series)


def _error(curve: Curve[CalibrationGroup]) -> Plot:
    series = [
        _series(curve, "ECE", lambda group: group.ece, fitted="ece"),
        _series(curve, "recalibrated", lambda group: group.recalibrated_ece, spans=False),
        _series(curve, "floor", lambda group: Estimate(group.ece_floor)),
    ]
    return Plot("Calibration error", "severity", "ECE", SEVERITIES, series)


def _reliability(group: CalibrationGroup) -> Plot:
    filled = [each for each in group.bins if each.confidence is not None]
    points = [
        Point(100 * (each.confidence or 0), each.accuracy, each.accuracy_ci) for each in filled
    ]
    series, diagonal = [Series("accuracy in each bin", points)], Guide("calibrated", 0, 1)
    return Plot(
        "Reliability, all severities", "confidence, %", "accuracy", _PERCENTS, series, diagonal
    )


def _histogram(group: CalibrationGroup) -> Plot:
    total, width = sum(each.answers for each in group.bins), 40 / max(len(group.bins), 1)
    right, wrong = Series("right", []), Series("wrong", [])
    for each in group.bins:
        centre = 50 * (each.low + each.high)
        right.points.append(Point(centre - width / 2, each.correct / total))
        wrong.points.append(Point(centre + width / 2, (each.answers - each.correct) / total))
    return Plot(
        "Confidence, all severities",
        "confidence, %",
        "answers",
        _PERCENTS,
        [right, wrong],
        bar_width=width,
    )


def _risk(group: CalibrationGroup) -> Plot:
    series = Series(
        "wrong among those kept", [Point(100 * kept, risk) for kept, risk in group.risk_coverage]
    )
    return Plot(
        "Risk against coverage", "most confident answers kept, %", "risk", _PERCENTS, [series]
    )
