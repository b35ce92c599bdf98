from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.calibration import calibration_curve

from askance.engine.metrics.bootstrap import mean, proportion, wilson
from askance.engine.metrics.calibration import bin_numbers, ece, reliability

ANSWERS = st.lists(st.tuples(st.integers(0, 100), st.booleans()), min_size=1, max_size=40)


def exact_ece(answers, bins):
    """The paper's Eq. 1 in rational numbers."""
    total = Fraction(0)
    for number in range(bins):
        inside = [
            (Fraction(stated, 100), right)
            for stated, right in answers
            if Fraction(number, bins) < Fraction(stated, 100) <= Fraction(number + 1, bins)
            or stated == number == 0
        ]
        if inside:
            accuracy = Fraction(sum(right for _, right in inside), len(inside))
            confidence = sum(stated for stated, _ in inside) / len(inside)
            total += Fraction(len(inside), len(answers)) * abs(accuracy - confidence)
    return float(total)


@given(ANSWERS, st.sampled_from([1, 4, 10, 15, 20, 25, 100]))
def test_ece_equals_the_formula_in_exact_arithmetic(answers, bins):
    stated, right = map(np.array, zip(*answers, strict=True))
    found = ece(stated / 100, right, np.arange(len(right)) % 7, bins)
    assert found.value == pytest.approx(exact_ece(answers, bins), abs=1e-12)


def test_edges_belong_to_the_bin_below_and_zero_to_the_first():
    assert bin_numbers(np.array([0, 0.1, 0.1 + 0.2, 0.7, 0.7001, 1]), 10).tolist() == [
        0,
        0,
        2,
        6,
        7,
        9,
    ]


def test_reliability_equals_scikit_learns():
    random = np.random.RandomState(0)
    confidence = random.rand(500)
    right = random.rand(500) < confidence
    bins = reliability(confidence, right, np.arange(500), 10)
    accuracy, centre = calibration_curve(right, confidence, n_bins=10)
    assert [each.accuracy for each in bins] == pytest.approx(accuracy)
    assert [each.confidence for each in bins] == pytest.approx(centre)


def test_the_interval_agrees_with_scipys_bootstrap():
    values = np.random.RandomState(1).rand(300)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert mean(values, np.arange(300)).interval == pytest.approx(tuple(expected), abs=0.003)


def test_repeating_an_images_answers_does_not_narrow_the_interval():
    right = np.random.RandomState(2).rand(30) < 0.6
    once = proportion(right, np.arange(30))
    assert proportion(np.tile(right, 16), np.tile(np.arange(30), 16)) == once


@pytest.mark.parametrize("images", [10, 39])
def test_intervals_cover_the_truth_when_answers_cluster(images):
    random, covered = np.random.RandomState(3), 0
    for _ in range(600):
        ease = random.beta(2, 1, images).repeat(6)
        low, high = proportion(random.rand(len(ease)) < ease, np.arange(images).repeat(6)).interval
        covered += low <= 2 / 3 <= high
    assert 0.92 <= covered / 600 <= 0.98


@pytest.mark.parametrize("right", [0, 3, 12])
def test_wilson_equals_scipys(right):
    expected = stats.binomtest(right, 12).proportion_ci(method="wilson")
    assert wilson(right / 12, 12) == pytest.approx(tuple(expected))


def test_all_right_does_not_claim_certainty():
    assert proportion(np.ones(24, bool), np.arange(24) % 12).interval == wilson(1, 12)


def test_no_answers_give_no_figure():
    nothing = np.array([])
    assert ece(nothing, nothing, nothing).value is None
    assert proportion(nothing, nothing).value is None
