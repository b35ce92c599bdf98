from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, cohen_kappa_score, roc_auc_score

from askance.engine.metrics import calibration, ranking
from askance.engine.metrics.agreement import cohens_kappa
from askance.engine.metrics.bootstrap import UNIT, Resampled, mean, proportion, wilson
from askance.engine.metrics.calibration import bin_numbers, ece_floor
from askance.engine.metrics.correlation import wilcoxon_p
from askance.engine.metrics.intervals import winkler
from askance.engine.metrics.multiplicity import holm
from askance.engine.metrics.outcomes import Outcomes
from askance.engine.metrics.prediction_powered import corrected_outcomes
from askance.engine.metrics.ranking import risk_coverage
from askance.engine.metrics.recalibration import platt, recalibrated
from askance.engine.metrics.trend import fit_line

ANSWERS = st.lists(st.tuples(st.integers(0, 100), st.booleans()), min_size=1, max_size=40)


def ece(confidence, right, images, bins=10):
    return calibration.ece_estimate(confidence, Outcomes.of(right, images), bins)


def brier(confidence, right, images):
    return calibration.brier(confidence, Outcomes.of(right, images)).estimate(UNIT)


def auroc(confidence, right, images):
    return ranking.auroc(confidence, Outcomes.of(right, images)).estimate(UNIT)


def reliability(confidence, right, images, bins):
    return calibration.reliability(confidence, Outcomes.of(right, images), bins)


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


def test_a_bins_interval_rests_on_its_own_images():
    confidence = np.repeat([0.15, 0.55, 0.95], [12, 300, 300])
    images = np.concatenate([np.arange(12) % 3, np.arange(600) // 2])
    right = np.random.RandomState(0).rand(612) < 0.6
    few, empty, many = (reliability(confidence, right, images, 10)[n] for n in (1, 2, 5))
    assert (
        few.accuracy_ci == pytest.approx(wilson(right[:12].mean(), 3)) and empty.accuracy_ci is None
    )
    by_image = right[12:312].reshape(-1, 2).mean(axis=1)
    expected = stats.bootstrap([by_image], np.mean, method="percentile", rng=0).confidence_interval
    assert many.accuracy_ci == pytest.approx(tuple(expected), abs=0.008)


@pytest.mark.parametrize("pairs", [2, 3, 6, 9, 14])
def test_the_signed_rank_test_equals_scipys_with_and_without_ties(pairs):
    random = np.random.RandomState(pairs)
    for changes in (random.choice([-1, -0.5, 0.5, 1, 2], pairs), random.randn(pairs)):
        assert wilcoxon_p(np.append(changes, 0)) == pytest.approx(stats.wilcoxon(changes).pvalue)
    assert (wilcoxon_p(np.zeros(pairs)), wilcoxon_p(np.ones(1))) == (None, 1)


def test_the_interval_agrees_with_scipys_bootstrap():
    values = np.random.RandomState(1).rand(300)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert mean(values, np.arange(300)).interval == pytest.approx(tuple(expected), abs=0.003)


def test_repeating_an_images_answers_does_not_narrow_the_interval():
    right = np.random.RandomState(2).rand(30) < 0.6
    once = proportion(right, np.arange(30))
    repeated = proportion(np.tile(right, 16), np.tile(np.arange(30), 16))
    assert repeated.interval == pytest.approx(once.interval, abs=0.005)


@pytest.mark.parametrize("images", [10, 39])
def test_intervals_cover_the_truth_when_answers_cluster(images):
    random, covered = np.random.RandomState(3), 0
    for _ in range(600):
        ease = random.beta(2, 1, images).repeat(6)
        low, high = proportion(random.rand(len(ease)) < ease, np.arange(images).repeat(6)).interval
        covered += low <= 2 / 3 <= high
    assert 0.92 <= covered / 600 <= 0.99


@pytest.mark.parametrize("right", [0, 3, 12])
def test_wilson_equals_scipys(right):
    expected = stats.binomtest(right, 12).proportion_ci(method="wilson")
    assert wilson(right / 12, 12) == pytest.approx(tuple(expected))


def test_all_right_does_not_claim_certainty():
    assert proportion(np.ones(24, bool), np.arange(24) % 12).interval == pytest.approx(
        wilson(1, 12)
    )


def test_no_answers_give_no_figure():
    confidence, right, images = np.array([]), np.array([], bool), np.array([], int)
    assert ece(confidence, right, images).value is auroc(confidence, right, images).value is None
    assert proportion(right, images).value is ece_floor(confidence, 10) is None


def overconfident(count, seed=0):
    random = np.random.RandomState(seed)
    confidence = random.uniform(0.3, 0.99, count)
    return confidence, random.rand(count) < confidence**3, np.arange(count) // 4


@given(ANSWERS)
def test_brier_and_auroc_equal_scikit_learns(answers):
    stated, right = map(np.array, zip(*answers, strict=True))
    arrays = stated / 100, right, np.arange(len(right))
    assert brier(*arrays).value == pytest.approx(
        brier_score_loss(right, stated / 100, pos_label=True)
    )
    expected = pytest.approx(roc_auc_score(right, stated)) if 0 < right.mean() < 1 else None
    assert auroc(*arrays).value == expected


def test_the_auroc_interval_agrees_with_scipys_bootstrap():
    confidence, right, _ = overconfident(400)
    found = auroc(confidence, right, np.arange(400))
    options = {
        "paired": True,
        "vectorized": False,
        "method": "percentile",
        "n_resamples": 800,
        "rng": 0,
    }
    expected = stats.bootstrap([right, confidence], roc_auc_score, **options).confidence_interval
    assert found.value == pytest.approx(roc_auc_score(right, confidence))
    assert found.interval == pytest.approx(tuple(expected), abs=0.008)


def test_bundling_many_images_keeps_the_interval():
    right = np.random.RandomState(4).rand(20_000) < 0.3
    assert proportion(right, np.arange(20_000)).interval == pytest.approx(
        wilson(right.mean(), 20_000), abs=6e-4
    )


def test_risk_against_coverage_by_hand():
    curve, area = risk_coverage(
        np.array([0.5, 0.9, 0.7, 0.7]), np.array([False, True, True, False])
    )
    assert curve == [(0.25, 0), (0.75, pytest.approx(1 / 3)), (1, 0.5)]
    assert area == pytest.approx((0 + 0.5 / 2 + 1 / 3 + 2 / 4) / 4)


@pytest.mark.parametrize(("count", "bins"), [(1, 10), (40, 10), (40, 1), (3000, 10)])
def test_the_ece_floor_equals_a_simulation(count, bins):
    random = np.random.RandomState(5)
    confidence = random.choice([0, 0.2, 0.5, 0.75, 0.8, 0.99, 1], count)
    outcomes = random.rand(4000, count) < confidence
    numbers = bin_numbers(confidence, bins)
    gaps = sum(np.abs((outcomes - confidence)[:, numbers == n].sum(axis=1)) for n in range(bins))
    assert ece_floor(confidence, bins) == pytest.approx(gaps.mean() / count, rel=0.04)


def test_platt_scaling_equals_a_logistic_regression_on_platts_targets():
    confidence, right, _ = overconfident(200)
    soft = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    x = logit(confidence)[:, None]
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(
        [*x, *x], [1] * 200 + [0] * 200, [*soft, *(1 - soft)]
    )
    assert platt(confidence, right, confidence) == pytest.approx(
        fit.predict_proba(x)[:, 1], abs=1e-4
    )


def test_recalibration_removes_overconfidence_without_seeing_an_images_own_grades():
    confidence, right, images = overconfident(4000)
    mapped = recalibrated(confidence, right, images)
    assert ece(mapped, right, images).value < ece(confidence, right, images).value / 3
    flipped = np.where(images == 7, ~right, right)
    assert np.array_equal(
        recalibrated(confidence, flipped, images)[images == 7], mapped[images == 7]
    )


def test_winkler_by_hand():
    assert winkler(
        np.array([10.0] * 3), np.array([20.0] * 3), np.array([20, 7, 22])
    ) == pytest.approx([10, 130, 90])


def test_the_line_equals_scipys():
    x, y = np.arange(6.0), np.random.RandomState(6).rand(6)
    line = fit_line([(level, Resampled(y[[level]], 1)) for level in range(6)])
    expected = stats.linregress(x, y)
    assert (line.slope.value, line.intercept, line.r_squared) == pytest.approx(
        (expected.slope, expected.intercept, expected.rvalue**2)
    )


def test_kappa_equals_scikit_learns():
    random = np.random.RandomState(7)
    first = random.randint(3, size=90)
    second = np.where(random.rand(90) < 0.7, first, random.randint(3, size=90))
    assert cohens_kappa(first, second, np.arange(90)).value == pytest.approx(
        cohen_kappa_score(first, second)
    )
    assert cohens_kappa(first * 0, second * 0, np.arange(90)).value is None


@pytest.mark.parametrize("overconfidence", [1, 1.3, 3])
def test_the_ece_interval_covers_the_truth_for_a_calibrated_model_too(overconfidence):
    random, covered, images = np.random.RandomState(8), 0, np.arange(39).repeat(6)
    truth = 2 / 3 - 2 / (2 + overconfidence)  # E[c - c^k] for c ~ Beta(2, 1).
    for _ in range(300):
        confidence = random.beta(2, 1, 39)[images]
        luck = np.where(random.rand(234) < 0.6, random.rand(39)[images], random.rand(234))
        low, high = ece(confidence, luck < confidence**overconfidence, images).interval
        covered += low <= truth <= high
        assert overconfidence < 3 or low > 0
    assert covered / 300 >= (0.88 if truth == 0 else 0.92)


@given(st.lists(st.floats(0, 0.2), max_size=8))
def test_holm_equals_the_closed_test_of_every_subset(p_values):
    def is_rejected(place):
        others = [p for number, p in enumerate(p_values) if number != place]
        subsets = (each for size in range(len(others) + 1) for each in combinations(others, size))
        return all(min([p_values[place], *each]) * (len(each) + 1) < 0.05 for each in subsets)

    assert holm(p_values) == [is_rejected(place) for place in range(len(p_values))]


@given(st.integers(0, 1000))
def test_a_differences_p_is_small_exactly_when_its_interval_excludes_zero(seed):
    random = np.random.RandomState(seed)
    draws = random.normal(0, 0.2) + np.append(0, random.gamma(4, 0.03, 2000) - 0.12)
    found = Resampled(draws, 30, 0.02, tuple(random.rand(2) / 10)).difference()
    assert (found.p < 0.05) == (not found.interval[0] <= 0 <= found.interval[1])


@pytest.mark.parametrize(
    ("accuracy", "checked", "value", "interval"),
    [
        (0.9, 200, 0.8528750224, (0.8092, 0.8965)),
        (0.6, 100, 0.6068570411, (0.5436, 0.6701)),
        (0.75, 400, 0.7789859654, (0.7484, 0.8096)),
    ],
)
def test_a_corrected_judge_equals_ppi_pythons(accuracy, checked, value, interval):
    """The figures are those of `ppi_mean_pointestimate` and `ppi_mean_ci` in ppi-python 0.2.3."""
    random = np.random.RandomState(checked)
    person = (random.rand(1000) < accuracy).astype(float)
    judge, drawn = np.where(random.rand(1000) < 0.1, 1 - person, person), np.arange(1000) < checked
    outcomes = Outcomes.of(corrected_outcomes(judge, person * drawn, drawn * 1.0), np.arange(1000))
    found = outcomes.mean(outcomes.correct).estimate()
    assert found.value == pytest.approx(value, abs=1e-9)
    assert found.interval == pytest.approx(interval, abs=0.008)
