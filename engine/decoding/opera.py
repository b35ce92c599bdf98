"""OPERA (Huang et al., 2024): beam search that resists trusting one summary token too much."""

from collections import Counter, defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from statistics import mode
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from askance.engine.decoding.beam import Beam, Hypothesis, Search
from askance.engine.decoding.choosing import leading, normalised
from askance.engine.decoding.context import Context
from askance.engine.decoding.interface import Decoding, Opening, Prediction, Scores

_EARLY_TOKENS = 10
_COLUMN_FACTOR = 1e-7
_LARGEST_EXPONENT = 300.0

T = TypeVar("T")
Asking = Generator[list[Context], list[Prediction], T]


@dataclass(frozen=True, slots=True)
class Trail:
    """A beam as the model has read it."""

    context: Context
    columns: Scores
    """For each token of the reply, the log of the product of the scaled attention paid to it."""
    on_image: float = 0

    @property
    def summary_token(self) -> int:
        return int(self.columns.argmax())


@dataclass(frozen=True, slots=True)
class State:
    search: Search
    trails: tuple[Trail, ...]
    votes: Counter[tuple[int, int]]
    """How often each beam slot has pointed at each summary token."""


Read = tuple[Trail, Scores]


class OPERA(Beam):
    name = "opera"
    needs_engine = True

    candidates: Annotated[int, Field(ge=1, le=100)] = 5
    scale: PositiveFloat = 50.0
    penalty: NonNegativeFloat = 1.0
    threshold: NonNegativeInt = 15
    rollbacks: NonNegativeInt = 5
    """For each position. 0 turns rollback off."""

    @property
    def rows(self) -> int:
        return self.beams * self.candidates

    @property
    def sequences(self) -> int:
        return self.beams

    def decode(self, opening: Opening) -> Decoding:
        prompt = opening.context()
        logprobs = [each.logprobs for each in (yield [prompt])]
        states = [State(Search(), (Trail(prompt, np.zeros(0)),), Counter())]
        tried = defaultdict[int, set[tuple[int, int]]](set)
        rolled_back = Counter[int]()
        while True:
            state = states[-1]
            options, read, summaries = yield from self._look_ahead(state, logprobs)
            votes = state.votes + Counter(enumerate(summaries))
            position = self._rollback_position(summaries, votes, rolled_back, len(states) - 1)
            if position is None:
                search = self.advance(state.search, options, opening)
                chosen = [read[each.parent, each.token] for each in search.running]
            else:
                rolled_back[position] += 1
                for later in range(position + 1, len(states)):
                    tried.pop(later, None)
                del states[position + 1 :]
                votes = states[-1].votes
                search, chosen = yield from self._choose_again(states[-1], tried[position], opening)
            if not search.running:
                return search.finished[0].written
            tried[len(states) - 1] |= {(each.parent, each.token) for each in search.running}
            states.append(State(search, tuple(trail for trail, _ in chosen), votes))
            logprobs = [scores for _, scores in chosen]

    def _look_ahead(
        self, state: State, logprobs: list[Scores]
    ) -> Asking[tuple[list[Hypothesis], dict[tuple[int, int], Read], list[int]]]:
        """One pass reads every candidate, so the chosen ones need no pass of their own."""
        candidates = [leading(scores, self.candidates).tolist() for scores in logprobs]
        pairs = [(place, token) for place, tokens in enumerate(candidates) for token in tokens]
        read = dict(zip(pairs, (yield from self._read(state, pairs)), strict=True))
        options, summaries = [], []
        for place, (beam, tokens) in enumerate(zip(state.search.running, candidates, strict=True)):
            trails, own = [read[place, token][0] for token in tokens], logprobs[place][tokens]
            gains = normalised(own + self.penalty * _merit(trails))
            for token, logprob, gain in zip(tokens, own.tolist(), gains.tolist(), strict=True):
                options.append(beam.continued(place, token, logprob, gain))
            summaries.append(mode(sorted(trail.summary_token for trail in trails)))
        return options, read, summaries

    def _read(self, state: State, pairs: list[tuple[int, int]]) -> Asking[list[Read]]:
        contexts = [state.trails[place].context.then(token, watched=True) for place, token in pairs]
        predictions = (yield contexts) if contexts else []
        read = []
        for (place, _), context, prediction in zip(pairs, contexts, predictions, strict=True):
            assert prediction.attention is not None
            row = prediction.attention.astype(np.float64) / prediction.attention.sum()
            columns = np.append(state.trails[place].columns, 0)
            with np.errstate(divide="ignore"):
                columns += np.log(self.scale * row[-len(columns) :])
            on_image = float(row[context.root.image_places].sum())
            read.append((Trail(context, columns, on_image), prediction.logprobs))
        return read

    def _rollback_position(
        self, summaries: list[int], votes: Counter[tuple[int, int]], spent: Counter[int], now: int
    ) -> int | None:
        summary = mode(sorted(summaries))
        agreed = all(votes[slot, summary] > self.threshold for slot in range(len(summaries)))
        if summary < _EARLY_TOKENS or not agreed:
            return None
        open_positions = (each for each in (summary + 1, summary) if spent[each] < self.rollbacks)
        return next((position for position in open_positions if position < now), None)

    def _choose_again(
        self, state: State, barred: set[tuple[int, int]], opening: Opening
    ) -> Asking[tuple[Search, list[Read]]]:
        # Asking again is cheaper than keeping a vocabulary of scores for every position.
        contexts = [trail.context for trail in state.trails]
        again = [each.upto(len(each) - 1).then(each.tokens[-1]) for each in contexts]
        logprobs = [each.logprobs for each in (yield again)]
        allowed = [scores.copy() for scores in logprobs]
        for place, token in barred:
            allowed[place][token] = -np.inf
        gains = [normalised(scores) for scores in allowed]
        options = list(self.continuations(state.search, logprobs, gains, opening))
        search = self.advance(state.search, options, opening)
        pairs = [(each.parent, each.token) for each in search.running]
        return search, (yield from self._read(state, pairs))


def _merit(candidates: list[Trail]) -> Scores:
    """Early on, the attention on the image; later, minus the over-trust."""
    if len(candidates[0].columns) <= _EARLY_TOKENS:
        return np.array([each.on_image for each in candidates])
    logs = np.array([each.columns.max() for each in candidates]) + np.log(_COLUMN_FACTOR)
    # Only differences count. Taken from the least, they survive where the products overflow.
    least = logs.min()
    excess = np.expm1(np.minimum(logs - least, _LARGEST_EXPONENT))
    return np.asarray(-np.exp(min(least, _LARGEST_EXPONENT)) * excess)
