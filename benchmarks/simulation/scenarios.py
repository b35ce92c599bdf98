"""Each scenario draws one study, and yields its figures with their true values."""

from functools import cache

import numpy as np
from scipy.special import expit

from askance.engine.hallucination.figures import overall_amber_score
from askance.engine.hallucination.marking import Marked, Section
from askance.engine.hallucination.marks import Marks
from askance.engine.hallucination.yes_no import yes_no_counts
from askance.engine.metrics.agreement import cohens_kappa
from askance.engine.metrics.bootstrap import Estimate, mean, proportion
from askance.engine.metrics.correlation import wilcoxon_p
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


def _uncertainty(random, images, link, gain):
    """An image's 16 conditions are pooled. `link` ties its errors to its uncertainty."""

    def draw(random, count):
        own, difficulty = random.standard_normal((2, count))
        for _ in CONDITIONS:
            level = np.exp(0.3 * own + 0.1 * random.standard_normal(count))
            chance = expit(link * own - 0.5)
            yield level, luck(random, difficulty) < chance, luck(random, difficulty) < chance * gain

    image, parts = np.arange(images), []
    for (kind, severity), (level, plain, masked) in zip(
        CONDITIONS, draw(random, images), strict=True
    ):
        asked = {"corruption": kind, "severity": severity}
        parts.append(answers(image, ~plain, **asked))
        parts.append(
            answers(image, ~masked, setup=1, uncertainty=level, masked_fraction=0.1, **asked)
        )
    [group] = build_report(table(parts, masks=("none", "probe")), View(["mask"])).uncertainty
    if (link, gain) not in _UNCERTAINTY_TRUTHS:
        level, plain, _ = next(draw(np.random.default_rng(0), 1_000_000))
        ranks = level.argsort().argsort()[plain].mean()
        auroc = (ranks - (plain.sum() - 1) / 2) / (~plain).sum() if link else 0.5
        _UNCERTAINTY_TRUTHS[link, gain] = level.mean(), plain.mean(), auroc
    level, wrong, auroc = _UNCERTAINTY_TRUTHS[link, gain]
    yield Check("uncertainty", group.uncertainty, level)
    yield Check("wrong", group.wrong, wrong)
    yield Check("masking_effect", group.masking_effect, wrong * (gain - 1))
    yield Check("auroc of uncertainty", group.auroc, auroc)
    p = group.spearman["wrong"].p
    yield Alarm("p of binned uncertainty", None if p is None else p < 0.05, is_null=not link)


_UNCERTAINTY_TRUTHS = {}


def uncertainty_says_nothing(random, images):
    return _uncertainty(random, images, 0, 1)


def uncertainty_foretells_errors(random, images):
    return _uncertainty(random, images, 1, 0.8)


def _caption_counts(random, difficulty, rate):
    count = len(difficulty)
    present, mentions = 1 + random.poisson(2.5, count), 2 + random.poisson(5, count)
    invented = random.binomial(mentions, np.minimum(1, 3 * rate * luck(random, difficulty) ** 2))
    found = random.binomial(present, 0.6)
    return {
        "captions": np.ones(count),
        "hallucinating": (invented > 0) * 1,
        "mentions": mentions,
        "invented": invented,
        "length": np.round(random.lognormal(4.4, 0.3, count)),
        "named": found + (invented + 1) // 2,
        "named_rightly": found,
        "present": present,
        "tempted": random.binomial(4, rate / 2, count),
        "tempting": np.full(count, 4),
    }


@cache
def _caption_truths(rate):
    random = np.random.default_rng(0)
    counts = _caption_counts(random, random.standard_normal(1_000_000), rate)
    total = {name: values.sum() for name, values in counts.items()}
    share, recall = total["invented"] / total["mentions"], total["named_rightly"] / total["present"]
    precision = total["named_rightly"] / total["named"]
    return {
        **dict.fromkeys(["chair_s", "hal"], counts["hallucinating"].mean()),
        **dict.fromkeys(["chair_i", "chair"], share),
        **dict.fromkeys(["recall", "cover"], 0.6),
        "precision": precision,
        "f1": 2 * precision * recall / (precision + recall),
        "cog": rate / 2,
        "length": np.exp(4.4 + 0.3**2 / 2),
    }


def _marked(section, counts):
    rows = zip(*(values.tolist() for values in counts.values()), strict=True)
    every = (Marks(dict(zip(counts, row, strict=True))) for row in rows)
    return [Marked((section,), marks, marks) for marks in every]


def _captions(random, images, benchmark, rates):
    section, difficulty = Section(benchmark, "captions"), random.standard_normal(images)
    marked = [m for r in rates for m in _marked(section, _caption_counts(random, difficulty, r))]
    parts = [answers(np.arange(images), True, setup=setup) for setup in range(2)]
    both = table(parts, task="caption", masks=("none", "probe"), sections=[section], marked=marked)
    report, (before, after) = build_report(both, View()), map(_caption_truths, rates)
    [pair] = report.hallucination_comparisons
    for name, estimate in report.hallucination[1].scores.figures.items():
        yield Check(f"captions' {name}", estimate, after[name])
        yield Check(
            "difference in a figure of captions",
            pair.figures[name],
            after[name] - before[name],
            name,
        )
    for name, p in pair.wilcoxon_p.items():
        yield Alarm(f"Wilcoxon's p for {name}", p is not None and p < 0.05, rates[0] == rates[1])


def chair_unchanged(random, images):
    return _captions(random, images, "chair", (0.1, 0.1))


def chair_halved(random, images):
    return _captions(random, images, "chair", (0.1, 0.05))


def amber_captions(random, images):
    return _captions(random, images, "amber", (0.08, 0.08))


def _yes_or_no(random, difficulty, section, recall):
    """Each image has three present and three absent objects. 5% of the absent ones get a yes."""
    is_present = np.arange(len(difficulty)) % 6 < 3
    says_yes = luck(random, difficulty) < np.where(is_present, recall, 0.05)
    words = np.where([says_yes, is_present], "yes", "no").T
    every = (Marks(yes_no_counts(said, label, "yes")) for said, label in words)
    return [Marked((section,), marks, marks) for marks in every]


def _yes_or_no_truths(recall):
    figures = {"accuracy": (recall + 0.95) / 2, "precision": recall / (recall + 0.05)}
    f1 = 2 * recall / (1 + recall + 0.05)
    return figures | {"recall": recall, "f1": f1, "yes_ratio": (recall + 0.05) / 2}


def _pope(random, images, recalls):
    section, image = Section("pope", "random"), np.arange(images).repeat(6)
    difficulty, question = random.standard_normal(images)[image], np.tile(np.arange(6), images)
    marked = [each for r in recalls for each in _yes_or_no(random, difficulty, section, r)]
    parts = [answers(image, True, question=question, setup=setup) for setup in range(2)]
    both = table(parts, task="yesno", masks=("none", "probe"), sections=[section], marked=marked)
    report, (before, after) = build_report(both, View()), map(_yes_or_no_truths, recalls)
    for name, estimate in report.hallucination[1].scores.figures.items():
        yield Check(f"POPE's {name}", estimate, after[name])
        change = report.hallucination_comparisons[0].figures[name]
        yield Check("difference in a figure of POPE", change, after[name] - before[name], name)
    counts = _caption_counts(random, random.standard_normal(images), 0.08)
    captions = _marked(Section("amber", "captions"), counts)
    score = overall_amber_score(captions, marked[: len(image)], np.append(np.arange(images), image))
    yield Check("amber_score", score, (1 - _caption_truths(0.08)["chair"] + before["f1"]) / 2)


def pope_unchanged(random, images):
    return _pope(random, images, (0.75, 0.75))


def pope_improved(random, images):
    return _pope(random, images, (0.75, 0.9))


def graders(random, images):
    for slips in (0.05, 0.2, 0.5):
        first = random.random(images) < 0.7
        second = first ^ (random.random(images) < slips)
        share = 0.7 * (1 - slips) + 0.3 * slips
        by_chance, image = 0.7 * share + 0.3 * (1 - share), np.arange(images)
        kappa = (1 - slips - by_chance) / (1 - by_chance)
        yield Check("kappa", cohens_kappa(first * 1, second * 1, image), kappa, str(slips))
        yield Check("graders' agreement", proportion(first == second, image), 1 - slips, str(slips))


def maps(random, images):
    """`askance maps` gives means of skewed figures over images, and tests their change."""
    image = np.arange(images)
    yield Check("a mean in `askance maps`", mean(random.beta(8, 1.5, images), image), 8 / 9.5)
    before, after = random.lognormal(0, 0.5, images) * random.lognormal(0, 0.2, (2, images))
    yield Check("a mean in `askance maps`", mean(before, image), np.exp(0.145), "level")
    yield Check("a mean in `askance maps`", mean(after - before, image), 0, "change")
    yield Alarm("Wilcoxon's p in `askance maps`", wilcoxon_p(after - before) < 0.05)


SCENARIOS = {
    scenario.__name__.replace("_", " "): scenario
    for scenario in (
        *(calibrated, calibrated_steep_fall, rarely_wrong, gaps_of_both_signs),
        *(four_points_a_step, four_points_by_tokens, judged_calibrated, judged_worsening),
        *(two_calibrated_models, one_overconfident_model, many_questions_an_image),
        *(two_judged_models, three_identical_models, wrong_answers_truncated),
        *(steady_counting, worsening_counting, vqa_scores),
        *(uncertainty_says_nothing, uncertainty_foretells_errors),
        *(chair_unchanged, chair_halved, amber_captions, pope_unchanged, pope_improved),
        *(graders, maps),
    )
}
