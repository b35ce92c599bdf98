"""The answers behind a figure, with the most confidently wrong first."""

import numpy as np

from askance.engine.design.options import CALIBRATED_TASKS
from askance.engine.metrics.calibration import bin_numbers
from askance.engine.report.grades import usable
from askance.engine.report.groups import CalibrationGroup, Group, with_confidence
from askance.engine.report.hallucination import HallucinationGroup, section_rows
from askance.engine.report.report import View
from askance.engine.report.sharing import points_of
from askance.engine.report.table import Rows, Table


def cases_behind(
    table: Table, view: View, group: Group, bin_number: int | None = None
) -> list[int]:
    """The ids of a group's answers, or of those in one of its bins of confidence."""
    rows = _members(table, view, group)
    if isinstance(group, CalibrationGroup) and bin_number is not None:
        rows = with_confidence(usable(rows, view.graded_only), group.confidence_source)
        rows = rows[bin_numbers(rows.confidence(group.confidence_source), view.bins) == bin_number]
    wrong = rows.graded("incorrect")
    if isinstance(group, CalibrationGroup):
        weight = rows.confidence(group.confidence_source)
    elif isinstance(group, HallucinationGroup) and group.section.split == "captions":
        marked = (table.marked.get(each) for each in rows.id.tolist())
        counts = [
            each.standard.counts["invented"] if each and each.standard else 0 for each in marked
        ]
        weight = np.array(counts, dtype=float)
        wrong = weight > 0
    else:
        # A narrow interval is a confident one.
        weight = np.where(
            np.isnan(rows.low), np.fmax.reduce(rows.confidences, 1), rows.low - rows.high
        )
    waiting = rows.attempted & rows.graded(None)
    rank = np.select([wrong, waiting, rows.graded("correct")], [0, 1, 2], 3)
    return list(rows.id[np.lexsort((-np.nan_to_num(weight, nan=-np.inf), rank))].tolist())


def _members(table: Table, view: View, group: Group) -> Rows:
    key = dict(group.key)
    if isinstance(group, HallucinationGroup):
        rows = section_rows(table)[group.section]
        key.pop("split", None)
    elif isinstance(group, CalibrationGroup):
        rows = table.where(lambda item: item.task in CALIBRATED_TASKS)
        key |= {} if view.source else {"confidence_source": group.confidence_source}
    else:
        rows = table.where(lambda item: item.task == "count")
    return next(point.rows for point in points_of(table, rows, list(key)) if point.key == key)
