"""The masking paper's analyses of the maps themselves."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from askance.engine.masking.agreement import overlap, rank_correlation
from askance.engine.masking.settings import MapSettings
from askance.engine.metrics.bootstrap import Estimate, Floats, mean
from askance.engine.metrics.correlation import wilcoxon_p
from askance.engine.report.grouping import Key
from askance.engine.report.plain import plain
from askance.engine.report.sheet import MISSING, Cell, Cells, Sheet, make_sheet, shown
from askance.engine.running.survey import Series, Survey
from askance.engine.text import counted, percent


@dataclass(frozen=True, slots=True)
class Agreement:
    """With the reference's map of the same image."""

    key: Key
    masked_fraction: float
    spearman: Estimate
    iou: Estimate
    spearman_beyond_seed: Estimate
    iou_beyond_seed: Estimate
    """The figure minus that of the reference's second seed, paired by image."""


@dataclass(frozen=True, slots=True)
class Deviation:
    key: Key
    by_layer: list[float]


@dataclass(frozen=True, slots=True)
class Reduction:
    key: Key
    before: Estimate
    after: Estimate
    change: Estimate
    wilcoxon_p: float | None


@dataclass(frozen=True, slots=True)
class SurveyReport:
    model: str
    condition: str
    images: int
    reference: dict[str, Any]
    gauge: MapSettings | None
    agreement: list[Agreement]
    deviation: list[Deviation]
    reduction: list[Reduction]

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self))


def build_survey_report(survey: Survey) -> SurveyReport:
    reference, *others = survey.series
    figures = [_alike(reference, each) for each in others]
    has_seed = others and others[0].settings.map.name == reference.settings.map.name
    agreement = [
        Agreement(
            _key(each),
            float(np.mean([m.masked_fraction(each.settings.threshold) for m in each.maps])),
            *map(_mean, own),
            *(map(_mean, own - figures[0]) if has_seed and place else [Estimate()] * 2),
        )
        for place, (each, own) in enumerate(zip(others, figures, strict=True))
    ]
    deviation = [
        Deviation(_key(each), np.mean(layers, axis=0).tolist())
        for each in survey.series
        if (layers := [m.by_layer for m in each.maps if m.by_layer is not None])
    ]
    return SurveyReport(
        *(survey.model, survey.condition, len(reference.maps), asdict(reference.settings)),
        *(survey.gauge, agreement, deviation),
        reduction=[_reduction(each) for each in survey.series if each.levels],
    )


def _key(series: Series) -> Key:
    return {"estimator": series.settings.map.name, "seed": series.settings.map.seed}


def _alike(reference: Series, other: Series) -> Floats:
    """[2, images]: rank correlation, and overlap."""
    pairs = [(a.values, b.values) for a, b in zip(reference.maps, other.maps, strict=True)]
    threshold = reference.settings.threshold
    return np.array([(rank_correlation(*pair), overlap(*pair, threshold)) for pair in pairs]).T


def _mean(by_image: Floats) -> Estimate:
    images = np.flatnonzero(np.isfinite(by_image))
    return mean(by_image[images], images)


def _reduction(series: Series) -> Reduction:
    before, after = np.array(series.levels).T
    change = after - before
    return Reduction(_key(series), _mean(before), _mean(after), _mean(change), wilcoxon_p(change))


def _figure(name: str, form: str) -> Cell:
    return lambda row: shown(getattr(row, name), form, 1, "")


def survey_sheets(report: SurveyReport) -> Iterator[Sheet]:
    own = report.reference["map"]
    name = f"{own['control'] or own['estimator']}, seed {own['seed']}"
    if rows := report.agreement:
        cells: Cells = {"masked": lambda row: percent(row.masked_fraction)}
        cells |= {"Spearman": _figure("spearman", ".2f"), "IoU": _figure("iou", ".2f")}
        beyond = {
            "Spearman - seed's": _figure("spearman_beyond_seed", "+.2f"),
            "IoU - seed's": _figure("iou_beyond_seed", "+.2f"),
        }
        title = f"Agreement with {name}, over {counted(report.images, 'image')}"
        notes = ["IoU is of the masked tokens. Seed's: the same figure for the second seed."]
        yield make_sheet(title, rows, [row.key for row in rows], cells, beyond, notes)
    if series := report.deviation:
        headers = ["layer", *("{estimator}, seed {seed}".format(**each.key) for each in series)]
        lines = [
            [
                str(n + 1),
                *(f"{s.by_layer[n]:.3f}" if n < len(s.by_layer) else MISSING for s in series),
            ]
            for n in range(max(len(each.by_layer) for each in series))
        ]
        notes = ["How far a token moves, as a share of its length."]
        yield Sheet("Deviation by layer", "", 1, headers, lines, notes)
    if report.gauge and (reduced := report.reduction):
        cells = {name: _figure(name, ".3g") for name in ("before", "after")}
        cells["change"] = _figure("change", "+.3g")
        cells["p"] = lambda row: MISSING if row.wilcoxon_p is None else f"{row.wilcoxon_p:.2g}"
        notes = [f"At the last layer, by {report.gauge.name}. p is Wilcoxon's, over images."]
        title = "Uncertainty before and after masking"
        yield make_sheet(title, reduced, [row.key for row in reduced], cells, {}, notes)
