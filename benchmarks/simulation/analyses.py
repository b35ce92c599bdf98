"""Scenarios for token uncertainty, maps and the agreement of graders."""

import numpy as np
from scipy.special import expit

from askance.engine.metrics.agreement import cohens_kappa
from askance.engine.metrics.bootstrap import mean, proportion
from askance.engine.metrics.correlation import wilcoxon_p
from askance.engine.report.report import View, build_report
from benchmarks.simulation.calibration import CONDITIONS
from benchmarks.simulation.models import luck
from benchmarks.simulation.tables import answers, table
from benchmarks.simulation.tallying import Alarm, Check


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
