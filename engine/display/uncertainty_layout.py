"""The tables of token uncertainty."""

from collections.abc import Iterator, Sequence

from askance.engine.display.hallucination_layout import FIGURE_NAMES
from askance.engine.display.sheet import (
    MARKS_NOTE,
    MISSING,
    Cell,
    Cells,
    Sheet,
    count_of,
    make_sheet,
    shown,
)
from askance.engine.metrics.bootstrap import Estimate
from askance.engine.report.uncertainty import BINNED_FIGURES, UncertaintyGroup, distinct_bins
from askance.engine.text import percent

_CELLS: Cells = {
    "pairs": count_of("pairs"),
    "uncertainty": lambda group: shown(group.uncertainty, ".3g", 1, ""),
    "masked": lambda group: percent(group.masked_fraction),
    "wrong": lambda group: shown(Estimate(group.wrong.value)),
    "AUROC": lambda group: shown(group.auroc, ".2f", 1, ""),
    "with the mask": lambda group: shown(group.masking_effect, "+.1f", 100, ""),
}


def uncertainty_sheets(groups: Sequence[UncertaintyGroup]) -> Iterator[Sheet]:
    notes = [
        "Wrong: plain answers that are incorrect, or captions that hallucinate. AUROC: how well",
        "the image's uncertainty foretells them. With the mask: the change in wrong, in points.",
        MARKS_NOTE,
    ]
    keys = [{"replies": group.replies} | group.key for group in groups]
    ungraded = {"ungraded": count_of("ungraded")}
    yield make_sheet("Token uncertainty", groups, keys, _CELLS, ungraded, notes)

    binned = distinct_bins(groups)
    yield make_sheet(
        "Plain answers against binned uncertainty",
        binned,
        [{"replies": group.replies} | group.key for group in binned],
        {"bins": lambda group: str(len(group.bins))},
        {FIGURE_NAMES.get(name, name): _correlation(name) for name in BINNED_FIGURES},
        [
            "Spearman's rho over the bins. p tests a trend across them, with images resampled.",
            "* stands after allowing for all the tests here. `--json` has each bin's figures.",
        ],
    )


def _correlation(name: str) -> Cell:
    def cell(group: UncertaintyGroup) -> str:
        found = group.spearman.get(name)
        if not found or found.rho is None:
            return MISSING
        mark = "*" if found.trend.significant else ""
        return f"{mark}{found.rho:+.2f}" + ("" if found.p is None else f" (p {found.p:.2g})")

    return cell
