"""Scenarios for CHAIR, AMBER and POPE."""

from functools import cache

import numpy as np

from askance.engine.hallucination.figures import overall_amber_score
from askance.engine.hallucination.marking import Marked, Section
from askance.engine.hallucination.marks import Marks
from askance.engine.hallucination.yes_no import yes_no_counts
from askance.engine.report.report import View, build_report
from benchmarks.simulation.models import luck
from benchmarks.simulation.tables import answers, table
from benchmarks.simulation.tallying import Alarm, Check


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
