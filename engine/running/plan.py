"""What a run will ask, and what it would cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from askance.engine.design.design import Design
from askance.engine.errors import AskanceError
from askance.engine.models.interface import Model
from askance.engine.running.costs import Cost, trial_cost
from askance.engine.running.trials import Arm, Subject, Trial
from askance.engine.text import counted
from askance.store.answers import Answers
from askance.store.records import Condition, StoredItem, Vocabulary


@dataclass
class Workload:
    """One model's share of a plan."""

    model: Model
    trials: int = 0
    pending: int = 0
    requests: int = 0
    """A pending trial takes more than one if its prompt has further turns."""
    cost: Cost | None = None
    """None if the model's price is unknown."""

    def check_priced(self, max_cost: float | None) -> None:
        if max_cost is not None and self.pending and self.cost is None:
            raise AskanceError(
                f"--max-cost cannot be kept, because {self.model.name} has no known price. "
                "Give it with --price INPUT,OUTPUT, in dollars for a million tokens."
            )

    def describe(self) -> str:
        if self.model.local:
            price = "local, free"
        elif self.cost is None:
            price = "cost unknown"
        else:
            price = f"about ${self.cost.likely:,.2f}, at most ${self.cost.ceiling:,.2f}"
        return f"{self.model.label}: {counted(self.requests, 'request')} ({price})"


@dataclass
class Plan:
    design: Design
    subjects: list[Subject]
    conditions: list[Condition]
    arms: list[Arm]
    stored: Answers
    skipped: list[str] = field(default_factory=list)
    """Why each unusable image was left out."""
    notes: list[str] = field(default_factory=list)
    vocabularies: list[Vocabulary] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    """Where the masks' default settings come from."""

    @cached_property
    def workloads(self) -> list[Workload]:
        """As things stood when the plan was made."""
        loads = {
            arm.model: Workload(arm.model, cost=Cost() if arm.model.rates else None)
            for arm in self.arms
        }
        for subject in self.subjects:
            for item in subject.items:
                pending = Counter(trial.arm for trial in self._pending_of(item, self.arms))
                for arm in self.arms:
                    load, count = loads[arm.model], pending[arm]
                    load.trials += len(self.conditions) * arm.serves(item.task)
                    load.pending += count
                    load.requests += count * arm.prompt.requests(item.task)
                    if count and load.cost is not None:
                        load.cost += trial_cost(arm, item) * count
        return list(loads.values())

    @property
    def trials(self) -> int:
        return sum(load.trials for load in self.workloads)

    @property
    def pending(self) -> int:
        return sum(load.pending for load in self.workloads)

    @property
    def spends(self) -> bool:
        """Whether requests would leave this program, and so may cost money."""
        return not all(model.local for model in self.busy_models)

    @property
    def busy_models(self) -> list[Model]:
        return [load.model for load in self.workloads if load.pending]

    def check_ready(self) -> None:
        """Raise if a model that has work to do lacks its key."""
        for model in self.busy_models:
            model.check_ready()

    def describe(self) -> list[str]:
        answered = self.trials - self.pending
        counts = f"{counted(self.trials, 'trial')}: {answered:,} answered, {self.pending:,} to ask."
        return [counts, *(load.describe() for load in self.workloads if load.pending)]

    def pending_trials(self, subject: Subject, arms: Sequence[Arm]) -> list[Trial]:
        """The subject's trials that have no answer now, or a failed one."""
        return [trial for item in subject.items for trial in self._pending_of(item, arms)]

    def _pending_of(self, item: StoredItem, arms: Sequence[Arm]) -> Iterator[Trial]:
        outcomes = self.stored.outcomes(item.id)
        for arm in arms:
            for condition in self.conditions if arm.serves(item.task) else ():
                trial = Trial(item, condition, arm)
                if not outcomes or outcomes.get(trial.key, "failed") == "failed":
                    yield trial
