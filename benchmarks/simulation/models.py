"""Simulated models, and their true figures, which are worked out without askance's code."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

POPULATION = 400_000
# The share of an answer's luck that all answers about one image have in common.
IMAGE_EFFECT = 0.5


def luck(random, difficulty):
    """Uniform from 0 to 1, and correlated through `difficulty`, which is standard normal."""
    own = random.standard_normal(difficulty.shape)
    return ndtr(np.sqrt(IMAGE_EFFECT) * difficulty + np.sqrt(1 - IMAGE_EFFECT) * own)


@dataclass(frozen=True)
class Model:
    level: Callable[[int], float]
    """The mean confidence at each severity."""
    chance: Callable[[np.ndarray, int], np.ndarray] = lambda confidence, _severity: confidence
    """The chance of being right. By default the model is calibrated."""
    stated: bool = True
    """Stated confidences come in steps of 5. Token probabilities spread over the whole scale."""

    def confidences(self, random, count, severity):
        level = self.level(severity)
        if self.stated:
            return np.clip(np.round(random.normal(level, 0.08, count) * 20) / 20, 0.3, 1)
        return random.beta(3 * level, 3 * (1 - level), count)

    def answer(self, random, difficulty, severity):
        confidence = self.confidences(random, len(difficulty), severity)
        return confidence, luck(random, difficulty) < self.chance(confidence, severity)


@cache
def population(model, severity):
    confidence = np.sort(model.confidences(np.random.default_rng(0), POPULATION, severity))
    return confidence, np.clip(model.chance(confidence, severity), 0, 1)


def true_ece(confidence, chance):
    bins = np.searchsorted(np.arange(1, 10) / 10 + 1e-9, confidence)
    return np.abs(np.bincount(bins, chance - confidence)).sum() / len(confidence)


@cache
def truths(model, severity):
    confidence, chance = population(model, severity)
    levels = np.unique(confidence, return_inverse=True)[1]
    right, wrong = np.bincount(levels, chance), np.bincount(levels, 1 - chance)
    top = confidence > 0.9 + 1e-9
    return {
        "accuracy": chance.mean(),
        "confidence": confidence.mean(),
        "overconfidence": (confidence - chance).mean(),
        "ece": true_ece(confidence, chance),
        "brier": (chance * (1 - confidence) ** 2 + (1 - chance) * confidence**2).mean(),
        "auroc": right @ (wrong.cumsum() - wrong / 2) / right.sum() / wrong.sum(),
        "top bin": chance[top].mean() if top.any() else np.nan,
    }


def true_slope(model, figure, severities):
    return np.polyfit(severities, [truths(model, each)[figure] for each in severities], 1)[0]
