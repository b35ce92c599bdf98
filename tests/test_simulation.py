"""A quick version of `benchmarks.simulation`: every interval and p-value, against known truth."""

import pytest
from scipy.stats import binom

from benchmarks.simulation.scenarios import SCENARIOS
from benchmarks.simulation.tallying import simulate

STUDIES = {12: 40, 40: 40, 200: 20}
GOALS = {"coverage": 0.1, "false alarms": 0.08}
"""The most that may miss the truth, and that may raise a false alarm."""


def is_beyond(misses, studies, rate):
    """Whether so many misses would be most unlikely at that rate."""
    return binom.sf(misses - 1, studies, rate) < 0.001


@pytest.mark.parametrize("name", SCENARIOS)
def test_intervals_hold_the_truth_and_false_alarms_are_rare(name):
    scale = 5 if name == "three identical models" else 1
    totals = {kind: [] for kind in GOALS}
    for images, studies in STUDIES.items():
        for (kind, *figure), hits in simulate(SCENARIOS[name], images, studies // scale).items():
            if kind in GOALS:
                misses = [hit != (kind == "coverage") for hit in hits]
                assert not is_beyond(sum(misses), len(misses), GOALS[kind]), (images, figure)
                totals[kind] += misses
    assert any(totals.values())
    for kind, misses in totals.items():
        assert sum(misses) <= GOALS[kind] * len(misses), kind


@pytest.mark.parametrize("name", ["four points a step", "four points by tokens"])
def test_a_real_trend_in_ece_is_found_four_times_in_five(name):
    found = simulate(SCENARIOS[name], 200, 50)["found", "slope of ece", ""]
    assert sum(found) >= 40
