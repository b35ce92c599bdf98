"""Beam search, with the stopping rule and the length penalty that transformers uses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from askance.engine.decoding.choosing import leading
from askance.engine.decoding.interface import Decoder, Decoding, Opening, Scores, Written

UNWRITTEN = Written((), ())


@dataclass(frozen=True, slots=True)
class Hypothesis:
    written: Written
    score: float
    parent: int = 0
    """The place of the beam that it continues."""

    @property
    def token(self) -> int:
        return self.written.tokens[-1]

    def continued(self, place: int, token: int, logprob: float, gain: float) -> "Hypothesis":
        written = Written((*self.written.tokens, token), (*self.written.logprobs, logprob))
        return Hypothesis(written, self.score + gain, place)


@dataclass(frozen=True, slots=True)
class Search:
    running: tuple[Hypothesis, ...] = (Hypothesis(UNWRITTEN, 0),)
    """Empty when the search is over."""
    finished: tuple[Hypothesis, ...] = ()
    """From the best down, with the length penalty in their scores."""


class Beam(Decoder):
    name = "beam"
    needs_engine = False

    beams: Annotated[int, Field(ge=1, le=32)] = 5
    length_penalty: Annotated[float, Field(ge=-10, le=10)] = 1.0

    @property
    def can_sample(self) -> bool:
        return False

    @property
    def rows(self) -> int:
        return self.beams

    def decode(self, opening: Opening) -> Decoding:
        search, contexts = Search(), [opening.context()]
        while search.running:
            logprobs = [each.logprobs for each in (yield contexts)]
            options = list(self.continuations(search, logprobs, logprobs, opening))
            search = self.advance(search, options, opening)
            contexts = [contexts[each.parent].then(each.token) for each in search.running]
        return search.finished[0].written

    def continuations(
        self, search: Search, logprobs: Sequence[Scores], gains: Sequence[Scores], opening: Opening
    ) -> Iterator[Hypothesis]:
        """Enough of each beam's best to fill the beams, even if every end token is among them."""
        for place, (beam, gain) in enumerate(zip(search.running, gains, strict=True)):
            for token in leading(gain, self.beams + len(opening.ends)).tolist():
                yield beam.continued(
                    place, token, float(logprobs[place][token]), float(gain[token])
                )

    def advance(self, search: Search, options: list[Hypothesis], opening: Opening) -> Search:
        length = len(options[0].written.tokens)
        scale = length**self.length_penalty
        running, finished = [], list(search.finished)
        for rank, option in enumerate(sorted(options, key=lambda each: -each.score)):
            if option.token not in opening.ends and length < opening.limit:
                running.append(option)
            elif rank < self.beams:
                finished.append(Hypothesis(option.written, option.score / scale))
        finished = sorted(finished, key=lambda each: -each.score)[: self.beams]
        is_full = len(finished) == self.beams
        if running and is_full and running[0].score / scale <= finished[-1].score:
            running = []
        return Search(tuple(running[: self.beams]), tuple(finished))
