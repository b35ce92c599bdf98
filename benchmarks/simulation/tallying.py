"""Runs a scenario many times, and notes what became of each of its checks."""

import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from askance.engine.metrics.bootstrap import Difference, Estimate

# The truths come from a large sample too, so one this near to 0 is a null.
NULL = 1e-3


@dataclass
class Check:
    figure: str
    estimate: Estimate
    truth: float
    where: str = ""
    counts_power: bool = False


@dataclass
class Alarm:
    """A test with no interval, or the marks of a whole table."""

    figure: str
    raised: bool | None
    is_null: bool = True


def simulate(scenario, images, studies):
    """By (coverage, false alarms or found; figure; where), whether it happened in each study."""
    random = np.random.default_rng([zlib.crc32(scenario.__name__.encode()), images])
    outcomes = defaultdict(list)
    for _ in range(studies):
        for each in scenario(random, images):
            for key, happened in _outcomes(each):
                outcomes[key].append(happened)
    return outcomes


def _outcomes(check):
    if isinstance(check, Alarm):
        if check.raised is not None:
            yield ("false alarms" if check.is_null else "found", check.figure, ""), check.raised
        return
    interval, is_null = check.estimate.interval, abs(check.truth) < NULL
    truth = 0 if is_null else check.truth
    excludes_zero = bool(interval) and not interval[0] <= 0 <= interval[1]
    if interval:
        yield ("coverage", check.figure, check.where), interval[0] <= truth <= interval[1]
    if interval and is_null and isinstance(check.estimate, Difference):
        yield ("false alarms", check.figure, check.where), excludes_zero
    if check.counts_power:
        yield ("found", check.figure, check.where), excludes_zero
