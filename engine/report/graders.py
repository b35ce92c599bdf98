"""Agreement between the people and the judge models that graded the same cases."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, get_args

import numpy as np

from askance.engine.metrics.agreement import cohens_kappa
from askance.engine.metrics.bootstrap import Estimate, proportion
from askance.store.records import Grader, Verdict

_VERDICTS = get_args(Verdict)


@dataclass(frozen=True, slots=True)
class GraderAgreement:
    first: Grader
    second: Grader
    cases: int
    agreed: Estimate
    kappa: Estimate


def grader_agreement(opinions: Iterable[Any], images: Mapping[str, int]) -> list[GraderAgreement]:
    """On the cases that `images` has, each with the number of its image."""
    verdicts = defaultdict[Grader, dict[str, int]](dict)
    for kind, name, case, verdict in opinions:
        if case in images:
            verdicts[Grader(kind, name)][case] = _VERDICTS.index(verdict)
    found = []
    for first, second in combinations(sorted(verdicts, key=lambda each: (each.kind, each.name)), 2):
        if cases := sorted(verdicts[first].keys() & verdicts[second].keys()):
            one, other = (
                np.array([verdicts[each][case] for case in cases]) for each in (first, second)
            )
            numbers = np.array([images[case] for case in cases])
            figures = proportion(one == other, numbers), cohens_kappa(one, other, numbers)
            found.append(GraderAgreement(first, second, len(cases), *figures))
    return found
