"""How far a run has come."""

import time
from dataclasses import dataclass, field

from askance.engine.models.prices import whole_cents
from askance.store.records import NewAnswer


@dataclass
class Progress:
    """Written by the run's thread, and read by anyone at any time."""

    total: int
    """The trials that had no answer at the start."""
    answered: int = 0
    failed: int = 0
    elsewhere: int = 0
    """Answered by another run in the meantime."""
    submitted: int = 0
    """Waiting in batch jobs."""
    unusable: int = 0
    """About an image that turned out to be broken."""
    cost: float = 0
    """US dollars, for the replies whose cost is known."""
    unpriced: int = 0
    """Replies that may have cost any amount."""
    unmetered: int = 0
    """Replies whose token counts are missing, or too low to be true."""
    lost: int = 0
    """Requests that brought no reply, and may have been billed all the same."""
    possible_cost: float = 0
    """The most that unmetered and lost replies may add to `cost`."""
    last_error: str | None = None
    skipped: list[str] = field(default_factory=list)
    stops: dict[str, str] = field(default_factory=dict)
    """For each provider or model that was given up, the reason."""
    problems: dict[str, str] = field(default_factory=dict)
    """For each batch job that could not be collected, the reason."""
    notes: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    @property
    def done(self) -> int:
        return min(self.total, self.answered + self.failed + self.elsewhere + self.unusable)

    @property
    def remaining(self) -> int:
        """The trials that a later run would ask."""
        return max(0, self.total - self.answered - self.elsewhere - self.submitted - self.unusable)

    @property
    def per_second(self) -> float:
        return (self.answered + self.failed) / max(time.monotonic() - self.started, 1e-9)

    @property
    def seconds_left(self) -> float | None:
        return (self.total - self.done) / self.per_second if self.per_second else None

    @property
    def may_have_spent(self) -> bool:
        return bool(self.cost or self.unpriced or self.unmetered or self.lost)

    def count(self, answer: NewAnswer) -> None:
        if answer.reading.outcome == "failed":
            self.failed += 1
            self.last_error = answer.error
        else:
            self.answered += 1

    def count_cost(self, cost: float | None) -> None:
        self.cost += cost or 0
        self.unpriced += cost is None

    def count_unmetered(self, worst: float) -> None:
        self.unmetered += 1
        self.possible_cost += worst

    def count_lost(self, requests: int, worst: float) -> None:
        """`worst` is for all of them, and is 0 if the price is unknown."""
        self.lost += requests
        self.possible_cost += worst

    def summary(self) -> str:
        """Rate, time left, cost and failures, as far as each is known."""
        parts = []
        if self.submitted:
            parts.append(f"{self.submitted:,} in batch jobs")
        elif (left := self.seconds_left) is not None:
            minutes, seconds = divmod(round(left), 60)
            parts += [f"{self.per_second:.1f}/s", f"{minutes}:{seconds:02} left"]
        if self.may_have_spent:
            parts.append(self.spending())
        if self.failed:
            parts.append(f"{self.failed:,} failed")
        return " · ".join(parts)

    def spending(self) -> str:
        known = f"${self.cost:,.2f}" + (" plus unknown" if self.unpriced else "")
        if not self.cost and (self.unpriced or (self.lost and not self.possible_cost)):
            known = "cost unknown"
        kinds = {"lost": self.lost, "unmetered": self.unmetered}
        doubtful = " and ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        if not doubtful:
            return known
        doubtful += " reply" if self.lost + self.unmetered == 1 else " replies"
        if not self.possible_cost:
            return f"{known}, with {doubtful}"
        possible = f"up to ${whole_cents(self.possible_cost):,.2f} for {doubtful}"
        return f"{known}, and {possible}" if self.cost or self.unpriced else possible
