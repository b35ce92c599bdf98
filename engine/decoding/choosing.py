"""From scores over the vocabulary to a token."""

import numpy as np
from numpy.typing import NDArray

from askance.engine.decoding.interface import Opening, Scores


def pick(scores: Scores, opening: Opening) -> int:
    """The best token, unless the reply is to be a sample."""
    return draw(scores, opening.random) if opening.sampled else int(scores.argmax())


def draw(
    scores: Scores,
    random: np.random.Generator,
    temperature: float = 1,
    top_k: int | None = None,
    top_p: float = 1,
) -> int:
    if temperature == 0:
        return int(scores.argmax())
    weights = np.exp((scores - scores.max()) / temperature, dtype=np.float64)
    if top_k or top_p < 1:
        ranked = leading(scores, top_k or len(scores))
        before = weights[ranked].cumsum() - weights[ranked]
        kept = np.zeros(len(weights), bool)
        kept[ranked[before < top_p * weights[ranked].sum()]] = True
        weights *= kept
    running = weights.cumsum()
    return int(running.searchsorted(random.random() * running[-1], side="right"))


def leading(scores: Scores, count: int) -> NDArray[np.intp]:
    """The best tokens, from the best down."""
    count = min(count, len(scores))
    best = np.sort(np.argpartition(-scores, count - 1)[:count])
    return best[np.argsort(-scores[best], kind="stable")]


def plausible(scores: Scores, logprobs: Scores, cutoff: float) -> Scores:
    """Forbid the tokens that are less than `cutoff` times as likely as the likeliest."""
    if not cutoff:
        return scores
    return np.where(logprobs < logprobs.max() + np.log(cutoff), -np.inf, scores)


def normalised(scores: Scores) -> Scores:
    shifted = scores.astype(np.float64) - scores.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))
