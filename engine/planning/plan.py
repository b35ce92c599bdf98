"""What a run will ask, and what it would cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from askance.engine.design.design import Design
from askance.engine.errors import AskanceError
from askance.engine.models.interface import Model
from askance.engine.planning.costs import Cost, trial_cost
from askance.engine.planning.dataset_changes import DatasetUpdate
from askance.engine.planning.keys import trial_key
from askance.engine.planning.reuse import Twins, find_twins
from askance.engine.planning.trials import Arm, Subject, Trial
from askance.engine.text import counted
from askance.store.file import Store
from askance.store.records import Condition, StoredItem, Vocabulary

State = Literal["pending", "submitted", "reused"]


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
    submitted: int = 0
    """Waiting in batch jobs, and so not pending."""
    reused: int = 0
    """Answered, or to be asked, for another data set that has the same image and question."""
    max_cost: float | None = None

    def check_priced(self, max_cost: float | None) -> None:
        if max_cost is not None and (self.pending or self.submitted) and self.cost is None:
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
            price = self.cost.describe(self.max_cost)
        if (listed := self.model.list_rates) and listed != self.model.rates:
            price += f"; at your price, not the listed {listed.input:g},{listed.output:g}"
        return f"{self.model.label}: {counted(self.requests, 'request')} ({price})"


@dataclass
class Plan:
    design: Design
    subjects: list[Subject]
    conditions: list[Condition]
    arms: list[Arm]
    store: Store
    skipped: list[str] = field(default_factory=list)
    """Why each unusable image was left out."""
    notes: list[str] = field(default_factory=list)
    vocabularies: list[Vocabulary] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    """Where the masks' default settings come from."""
    record: dict[str, Any] | None = None
    """The design as the run is recorded. None while exploring, when no run is recorded."""
    updates: list[DatasetUpdate] = field(default_factory=list)

    @cached_property
    def items(self) -> list[StoredItem]:
        return [item for subject in self.subjects for item in subject.items]

    @cached_property
    def workloads(self) -> list[Workload]:
        """As things stood when the plan was made."""
        loads = {
            arm.model: Workload(
                arm.model, cost=Cost() if arm.model.rates else None, max_cost=self.design.max_cost
            )
            for arm in self.arms
        }
        for item in self.items:
            states = Counter(
                (trial.arm, state) for trial, state, _ in self._unanswered(item, self.arms)
            )
            for arm in self.arms:
                load, count = loads[arm.model], states[arm, "pending"]
                load.trials += len(self.conditions) * arm.serves(item.task)
                load.pending += count
                load.submitted += states[arm, "submitted"]
                load.reused += states[arm, "reused"]
                load.requests += count * arm.prompt.requests(item.task)
                # A run that waits also sends what the open jobs leave to ask.
                priced = count + states[arm, "submitted"] if self.design.wait else count
                if priced and load.cost is not None:
                    load.cost += trial_cost(arm, item) * priced
        return list(loads.values())

    @property
    def trials(self) -> int:
        return sum(load.trials for load in self.workloads)

    @property
    def pending(self) -> int:
        return sum(load.pending for load in self.workloads)

    @property
    def submitted(self) -> int:
        return sum(load.submitted for load in self.workloads)

    @property
    def reused(self) -> int:
        return sum(load.reused for load in self.workloads)

    @property
    def spends(self) -> bool:
        """Whether requests would leave this program, and so may cost money."""
        return self._follows_jobs or not all(model.local for model in self.busy_models)

    @property
    def busy_models(self) -> list[Model]:
        return [load.model for load in self.workloads if load.pending]

    def check_ready(self) -> None:
        """Raise if a model that has work to do lacks its key."""
        for model in self.busy_models:
            model.check_ready()

    def describe(self) -> list[str]:
        answered = self.trials - self.pending - self.submitted - self.reused
        in_jobs = f" {self.submitted:,} in batch jobs," if self.submitted else ""
        reused = f" {self.reused:,} shared with another data set," if self.reused else ""
        counts = f"{answered:,} answered,{reused}{in_jobs} {self.pending:,} to ask"
        loads = [
            load.describe()
            for load in self.workloads
            if load.pending or (load.submitted and self.design.wait)
        ]
        if self._follows_jobs:
            loads.append("As those jobs end, further turns and unanswered requests are sent too.")
        return [f"{counted(self.trials, 'trial')}: {counts}.", *loads]

    def pending_trials(self, subject: Subject, arms: Sequence[Arm]) -> list[Trial]:
        """The subject's trials that have no answer now, or a failed one, and are in no job."""
        found = (each for item in subject.items for each in self._unanswered(item, arms))
        return [trial for trial, state, _ in found if state == "pending"]

    def reusable(self) -> Iterator[tuple[Trial, str]]:
        """Each unanswered trial that another data set has an answer for, with that answer's key."""
        for item in self.items if self._twins else ():
            for trial, _, original in self._unanswered(item, self.arms):
                if original:
                    yield trial, original

    @property
    def _follows_jobs(self) -> bool:
        return self.design.wait and self.submitted > 0

    @cached_property
    def _twins(self) -> dict[str, Twins]:
        return find_twins(self.store.catalog, self.items)

    def _unanswered(
        self, item: StoredItem, arms: Sequence[Arm]
    ) -> Iterator[tuple[Trial, State, str | None]]:
        """Each with its state, and the key of another data set's answer to it, if there is one."""
        twins = self._twins.get(item.id, Twins([], asked_first=False))
        ids, answered, in_jobs = [item.id, *twins.ids], set[str](), set[str]()
        for item_id in ids:
            answered |= self.store.answers.answered_trials(item_id)
            in_jobs |= self.store.jobs.waiting(item_id)
        hashed = ids if answered or in_jobs else []
        for arm in arms:
            for condition in self.conditions if arm.serves(item.task) else ():
                keys = [trial_key(item_id, condition, arm.setup.id) for item_id in hashed]
                if keys and keys[0] in answered:
                    continue
                trial = Trial(item, condition, arm)
                if original := next((key for key in keys if key in answered), None):
                    yield trial, "reused", original
                elif not in_jobs.isdisjoint(keys):
                    yield trial, "submitted", None
                else:
                    yield trial, "reused" if twins.asked_first else "pending", None
