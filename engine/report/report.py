"""A study's figures, by any grouping."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from askance.engine.errors import AskanceError, unknown
from askance.engine.grading.rules import true_count
from askance.engine.metrics.calibration import DEFAULT_BINS
from askance.engine.report.grouping import DEFAULT_BY, check_fields, pooled_fields, split
from askance.engine.report.groups import (
    CalibrationGroup,
    CountingGroup,
    Group,
    calibration_group,
    common,
    counting_group,
)
from askance.engine.report.table import CONFIDENCE_SOURCES, Table

MAX_BINS = 100


@dataclass(frozen=True, slots=True)
class Report:
    by: tuple[str, ...]
    pooled: list[str]
    """Fields that `by` leaves out, and whose values some group therefore mixes."""
    graded_only: bool
    calibration: list[CalibrationGroup]
    counting: list[CountingGroup]
    hallucination: list[Group]

    def to_json(self) -> dict[str, Any]:
        sections: dict[str, Sequence[Group]] = {
            "calibration": self.calibration,
            "counting": self.counting,
            "hallucination": self.hallucination,
        }
        return {"by": self.by, "pooled": self.pooled, "graded_only": self.graded_only} | {
            name: [group.to_json() for group in groups] for name, groups in sections.items()
        }


def build_report(
    table: Table,
    by: Sequence[str] | None = None,
    *,
    confidence: str | None = None,
    bins: int = DEFAULT_BINS,
    graded_only: bool = False,
) -> Report:
    """`confidence` picks one kind for every model; by default each uses its own."""
    fields = DEFAULT_BY if by is None else check_fields(by)
    if confidence not in (None, *CONFIDENCE_SOURCES):
        raise unknown("kind of confidence", str(confidence), CONFIDENCE_SOURCES)
    if not 1 <= bins <= MAX_BINS:
        raise AskanceError(f"Use between 1 and {MAX_BINS} bins.")

    questions = table.where(lambda item: item.task in ("open", "yesno"))
    calibration = []
    # Kinds of confidence are never pooled, whatever the grouping.
    for key, rows in split(
        table, questions, fields if confidence else (*fields, "confidence_source")
    ):
        source = key.pop("confidence_source", confidence)
        calibration.append(calibration_group(key, rows, source, bins, graded_only))

    truths = np.array(
        [true_count(item) if item.task == "count" else None for item in table.items], dtype=float
    )
    counts = split(table, table.where(lambda item: item.task == "count"), fields)
    captions = table.where(lambda item: item.task == "caption")
    others = table.where(lambda item: item.task != "caption")
    pooled = [name for rows in (others, captions) for name in pooled_fields(table, rows, fields)]
    return Report(
        by=fields,
        pooled=list(dict.fromkeys(pooled)),
        graded_only=graded_only,
        calibration=calibration,
        counting=[counting_group(key, rows, truths, graded_only) for key, rows in counts],
        hallucination=[Group(*common(key, rows)) for key, rows in split(table, captions, fields)],
    )
