"""Platt scaling, cross-validated by image."""

import numpy as np

from askance.engine.metrics.bootstrap import MIN_IMAGES, Codes, Flags, Floats

FOLDS = 5
_EDGE = 0.005  # A stated 100% stands for anything from 99.5%, and has no logit.
_MAX_STEPS, _TOLERANCE = 100, 1e-10


def recalibrated(confidence: Floats, correct: Flags, images: Codes) -> Floats:
    """Each confidence under a map that was fitted on other images. NaN if there are too few."""
    distinct, numbers = np.unique(images, return_inverse=True)
    mapped = np.full(len(confidence), np.nan)
    for fold in range(FOLDS if len(distinct) >= MIN_IMAGES else 0):
        held_out = numbers % FOLDS == fold
        mapped[held_out] = platt(confidence[~held_out], correct[~held_out], confidence[held_out])
    return mapped


def platt(confidence: Floats, correct: Flags, new: Floats) -> Floats:
    from scipy.special import expit, logit

    def features(values: Floats) -> Floats:
        return np.column_stack([logit(values.clip(_EDGE, 1 - _EDGE)), np.ones(len(values))])

    # Platt's (1999) softened targets keep the fit finite when confidence separates perfectly.
    right, wrong = correct.sum(), (~correct).sum()
    softened = np.where(correct, (right + 1) / (right + 2), 1 / (wrong + 2))
    # Answers with the same confidence enter the loss as one term.
    values, levels = np.unique(confidence, return_inverse=True)
    inputs = features(values)
    shares, targets = (np.bincount(levels, each) / len(levels) for each in (None, softened))

    def loss(weights: Floats) -> float:
        scores = inputs @ weights
        return float((shares * np.logaddexp(0, scores) - targets * scores).sum())

    # Newton's method with backtracking (Lin, Lin and Weng, 2007). SciPy's optimisers take longer
    # to import than this takes to run.
    weights = np.zeros(2)
    for _ in range(_MAX_STEPS):
        fitted = expit(inputs @ weights)
        gradient = inputs.T @ (shares * fitted - targets)
        hessian = (inputs.T * (shares * fitted * (1 - fitted))) @ inputs
        step = np.linalg.lstsq(hessian, gradient)[0]  # Singular if every confidence is the same.
        if step @ gradient < _TOLERANCE:
            weights -= step
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights -= step
    return np.asarray(expit(features(new) @ weights))
