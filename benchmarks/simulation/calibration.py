"""Scenarios for the figures of answers that have a confidence, and of counts."""

import numpy as np

from askance.engine.metrics.bootstrap import Estimate
from askance.engine.metrics.recalibration import FOLDS, platt
from askance.engine.report.report import View, build_report
from benchmarks.simulation.models import Model, luck, population, true_ece, true_slope, truths
from benchmarks.simulation.tables import answers, table
from benchmarks.simulation.tallying import Alarm, Check

SEVERITIES = range(6)
FIGURES = ("accuracy", "confidence", "overconfidence", "ece", "brier", "auroc")
CONDITIONS = [(0, 0), *((kind, level) for kind in range(3) for level in range(1, 6))]

FALLING = Model(lambda severity: 0.9 - 0.04 * severity)
STEEP = Model(lambda severity: 0.92 - 0.1 * severity, stated=False)
RARELY_WRONG = Model(lambda _: 0.98)
WORSENING = Model(lambda _: 0.85, lambda confidence, severity: confidence - 0.04 * severity)
WORSENING_TOKENS = Model(lambda _: 0.7, lambda c, severity: c * (1 - 0.04 / 0.7 * severity), False)
TOO_EXTREME = Model(lambda _: 0.55, lambda confidence, _: 0.25 + confidence / 2, stated=False)
AT_90, AT_70 = Model(lambda _: 0.9), Model(lambda _: 0.7)
OVERCONFIDENT = Model(lambda _: 0.9, lambda confidence, _: confidence - 0.137)


def _sweep(random, images, model, *, counts_power=False, judge=None):
    image, difficulty = np.arange(images), random.standard_normal(images)
    drawn = [model.answer(random, difficulty, severity) for severity in SEVERITIES]
    parts = [
        answers(image, **(judge or _by_rule)(right), confidence=confidence, severity=severity)
        for severity, (confidence, right) in enumerate(drawn)
    ]
    report, prefix = build_report(table(parts), View()), "corrected judge's " if judge else ""
    for group in (report.calibration[0], report.calibration[-1]):
        severity = group.key["severity"]
        truth, where = truths(model, severity), f"at {severity}"
        for name in FIGURES:
            yield Check(prefix + name, getattr(group, name), truth[name], where)
        top = Estimate(group.bins[-1].accuracy, group.bins[-1].accuracy_ci)
        yield Check("a bin's accuracy", top, truth["top bin"], where)
    for trend in report.trends:
        slope = true_slope(model, trend.figure, SEVERITIES)
        yield Check(f"{prefix}slope of {trend.figure}", trend.line.slope, slope, "", counts_power)
    truth = _recalibrated_truth(model, drawn)
    yield Check("recalibrated_ece", report.calibration[-1].recalibrated_ece, truth)


def _by_rule(right):
    return {"correct": right}


def _recalibrated_truth(model, drawn):
    """That of the five fitted maps, at the last severity."""
    confidence, right = (np.concatenate(each) for each in zip(*drawn, strict=True))
    fold = np.tile(np.arange(len(drawn[0][0])), len(drawn)) % FOLDS
    new, chance = (each[100::200] for each in population(model, SEVERITIES[-1]))
    mapped = [platt(confidence[fold != k], right[fold != k], new) for k in range(FOLDS)]
    return true_ece(np.concatenate(mapped), np.tile(chance, FOLDS))


def calibrated(random, images):
    return _sweep(random, images, FALLING)


def calibrated_steep_fall(random, images):
    return _sweep(random, images, STEEP)


def rarely_wrong(random, images):
    return _sweep(random, images, RARELY_WRONG)


def gaps_of_both_signs(random, images):
    return _sweep(random, images, TOO_EXTREME)


def four_points_a_step(random, images):
    return _sweep(random, images, WORSENING, counts_power=True)


def four_points_by_tokens(random, images):
    return _sweep(random, images, WORSENING_TOKENS, counts_power=True)


def _judge(random, images):
    """It errs one time in ten, and a person checks a quarter of its grades, or at least ten."""

    def grade(right):
        said = right ^ (random.random(images) < 0.1)
        checked = random.permutation(images) < max(10, images // 4)
        grades = {"correct": np.where(checked, right, said), "judged": ~checked}
        return grades | {"judge_correct": said * 1.0, "check_weight": checked * 4.0}

    return grade


def judged_calibrated(random, images):
    return _sweep(random, images, FALLING, judge=_judge(random, images))


def judged_worsening(random, images):
    return _sweep(random, images, WORSENING, judge=_judge(random, images))


def _pair(random, images, first, second, *, questions=1, judge=None):
    image = np.arange(images).repeat(questions)
    difficulty, parts = random.standard_normal(images)[image], []
    for setup, model in enumerate((first, second)):
        confidence, right = model.answer(random, difficulty, 0)
        asked = {"question": np.tile(np.arange(questions), images), "setup": setup}
        parts.append(answers(image, **(judge or _by_rule)(right), confidence=confidence, **asked))
    report = build_report(table(parts, models="ab"), View(compare="model"))
    [pair], prefix = report.comparisons, "corrected judge's " if judge else ""
    for name in FIGURES:
        truth = truths(second, 0)[name] - truths(first, 0)[name]
        is_headline = name == "ece" and second is OVERCONFIDENT and not judge
        yield Check(f"{prefix}difference in {name}", getattr(pair, name), truth, "", is_headline)
        if questions > 1:
            yield Check(name, getattr(report.calibration[0], name), truths(first, 0)[name])


def two_calibrated_models(random, images):
    return _pair(random, images, AT_90, AT_70)


def one_overconfident_model(random, images):
    return _pair(random, images, AT_70, OVERCONFIDENT)


def many_questions_an_image(random, images):
    return _pair(random, images, AT_90, AT_90, questions=16)


def two_judged_models(random, images):
    return _pair(random, images, AT_90, AT_90, judge=_judge(random, images))


def three_identical_models(random, images):
    image, difficulty, parts = np.arange(images), random.standard_normal(images), []
    for setup in range(3):
        for kind, level in CONDITIONS:
            confidence, right = FALLING.answer(random, difficulty, level)
            asked = {"setup": setup, "corruption": kind, "severity": level}
            parts.append(answers(image, right, confidence=confidence, **asked))
    report = build_report(table(parts, models="abc"), View(compare="model"))
    marks = [getattr(pair, name).significant for pair in report.comparisons for name in FIGURES]
    yield Alarm("any mark among 324 differences", any(marks))
    yield Alarm("any mark among 18 slopes", any(t.line.slope.significant for t in report.trends))


def wrong_answers_truncated(random, images):
    """Half of the answers are wrong, and a twelfth of those run out of tokens."""
    right = random.random(images) < 0.5
    outcome = np.where(~right & (random.random(images) < 1 / 12), "truncated", "answered")
    part = answers(np.arange(images), right, confidence=0.5, outcome=outcome)
    [group] = build_report(table([part]), View()).calibration
    yield Check("accuracy", group.accuracy, 0.5)


def _counting(random, images, step):
    image, difficulty, parts = np.arange(images), random.standard_normal(images), []
    for severity in SEVERITIES:
        holds = luck(random, difficulty) < 0.9 - step * severity
        outcome = np.where(random.random(images) < 0.1, "declined", "answered")
        ends = {"low": np.where(outcome == "answered", 1.0, np.nan), "high": 9.0, "truth": 5.0}
        parts.append(answers(image, holds, outcome=outcome, severity=severity, **ends))
    report = build_report(table(parts, task="count"), View())
    yield Check("coverage of counts", report.counting[-1].coverage, 0.9 - 5 * step)
    yield Check("refusal_rate", report.counting[0].refusal_rate, 0.1)
    yield Check("slope of coverage", report.trends[0].line.slope, -step)


def steady_counting(random, images):
    return _counting(random, images, 0)


def worsening_counting(random, images):
    return _counting(random, images, 0.1)


def vqa_scores(random, images):
    scores = random.choice([0, 0.3, 0.6, 0.9, 1], images, p=[0.1, 0.03, 0.03, 0.04, 0.8])
    part = answers(np.arange(images), scores > 0.5, soft_accuracy=scores)
    yield Check(
        "soft_accuracy", build_report(table([part]), View()).calibration[0].soft_accuracy, 0.863
    )
