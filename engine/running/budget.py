"""Holds a run to its spending limit."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from askance.engine.errors import AskanceError
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Model, Reply, Request
from askance.engine.models.prices import FREE
from askance.engine.models.token_estimates import most_image_tokens, most_text_tokens
from askance.engine.planning.plan import Workload
from askance.engine.running.progress import Progress
from askance.store.jobs import Job

_INPUT_MARGIN = 1.5
_OUTPUT_MARGIN = 2


class BudgetSpentError(AskanceError):
    """The next request could pass the limit."""


@dataclass
class Charge:
    """How a request ended, for the sender to fill in. With neither, it has cost nothing."""

    reply: Reply | None = None
    loss: RequestError | None = None
    """An error after which the server may still have billed the request."""


@dataclass(eq=False)
class _Account:
    """One limit, and what counts against it."""

    limit: float = 0
    spent: float = 0
    committed: float = 0
    """The part of `spent` that is for batch jobs."""
    reserved: list[float] = field(default_factory=list)


@dataclass
class _Seen:
    """The largest of each that a model's replies have shown."""

    pixels: int = 0
    input_tokens: int = 0
    excess_output: int = 0
    """Of replies that passed their token limit, which some servers do not apply to reasoning."""


class Budget:
    """A request goes out only if its worst case, and that of all in flight, fits the limit.

    The limit is `max_cost`, for all models together. Without one, each model has the ceiling
    that was announced for it.
    """

    def __init__(
        self, max_cost: float | None, workloads: Iterable[Workload], progress: Progress
    ) -> None:
        self._max_cost = max_cost
        self._progress = progress
        self._shared = None if max_cost is None else _Account(max_cost)
        self._own = defaultdict[str, _Account](_Account)
        for load in workloads:
            self._own[load.model.name].limit += load.cost.ceiling if load.cost else 0
        self._seen: dict[str, _Seen] = {}
        self._last_loss: dict[str, RequestError] = {}
        self._in_flight = Counter[Model]()
        self._changed = asyncio.Condition()

    async def wait_for_first_reply(self, model: Model) -> None:
        """Until a model has shown what a request costs, it gets one at a time."""
        async with self._changed:
            await self._changed.wait_for(lambda: self._may_overlap(model))

    @asynccontextmanager
    async def charged(self, model: Model, request: Request) -> AsyncIterator[Charge]:
        account = self._account(model.name)
        if _is_priced(model):
            await self._wait_for_room(model, request, account)
        worst, charge = self._worst_case(model, request), Charge()
        token_limit = request.max_tokens + model.extra_tokens
        account.reserved.append(worst)
        self._in_flight[model] += 1
        try:
            yield charge
        finally:
            account.reserved.remove(worst)
            self._in_flight[model] -= 1
            if charge.reply:
                self._learn(model, request, charge.reply, token_limit)
                account.spent += self._count_reply(model, charge.reply, worst)
            elif charge.loss:
                self._last_loss[model.name] = charge.loss
                self._progress.count_lost(1, worst)
                account.spent += worst
            async with self._changed:
                self._changed.notify_all()

    def can_commit(self, model: Model, request: Request) -> bool:
        """Under `max_cost`, only once the model has said what a picture of this size costs it."""
        seen = self._seen.get(model.name, _Seen())
        return self._max_cost is None or _pixels(request) <= seen.pixels * _INPUT_MARGIN

    def commit(self, model: Model, request: Request, count: int) -> float:
        """For requests whose cost comes to light later. Each counts at the worst case returned."""
        account, worst = self._account(model.name), self._worst_case(model, request)
        if worst and account.spent + sum(account.reserved) + count * worst > account.limit:
            raise self._refusal(model, account)
        account.spent += count * worst
        account.committed += count * worst
        return worst

    def settle(self, jobs: Iterable[Job]) -> None:
        """All that has been committed is now known to come to these jobs' costs, at most."""
        for account in [self._shared] if self._shared else self._own.values():
            account.spent -= account.committed
            account.committed = 0
        for job in jobs:
            account = self._account(job.model)
            account.spent += job.cost
            account.committed += job.cost

    def _account(self, model_name: str) -> _Account:
        return self._shared or self._own[model_name]

    def _may_overlap(self, model: Model) -> bool:
        return not _is_priced(model) or model.name in self._seen or not self._in_flight[model]

    async def _wait_for_room(self, model: Model, request: Request, account: _Account) -> None:
        async with self._changed:
            while True:
                left = account.limit - account.spent - self._worst_case(model, request)
                if left < 0:
                    raise self._refusal(model, account)
                if self._may_overlap(model) and sum(account.reserved) <= left:
                    return
                await self._changed.wait()

    def _worst_case(self, model: Model, request: Request) -> float:
        seen = self._seen.get(model.name, _Seen())
        token_limit = request.max_tokens + model.extra_tokens
        size = request.picture.size if request.picture else None
        most_input = most_image_tokens(model.choice.model_id, size)
        most_input += most_text_tokens("".join(request.turns[::2]))
        most_input += sum(min(most_text_tokens(own), token_limit) for own in request.turns[1::2])
        return (model.rates or FREE).cost(
            max(most_input, int(seen.input_tokens * _INPUT_MARGIN)),
            max(token_limit, seen.excess_output * _OUTPUT_MARGIN),
        )

    def _learn(self, model: Model, request: Request, reply: Reply, token_limit: int) -> None:
        if reply.finish == "blocked" and not reply.input_tokens:
            return  # It never reached the model.
        seen = self._seen.setdefault(model.name, _Seen())
        seen.pixels = max(seen.pixels, _pixels(request))
        seen.input_tokens = max(seen.input_tokens, reply.input_tokens or 0)
        _, output_tokens = model.counted_tokens(reply)
        if output_tokens > token_limit:
            seen.excess_output = max(seen.excess_output, output_tokens)

    def _count_reply(self, model: Model, reply: Reply, worst: float) -> float:
        """Returns what it counts against the limit."""
        counted = (model.rates or FREE).cost(*model.counted_tokens(reply))
        cost = reply.cost_at(model.rates)
        if cost is None and _is_priced(model):
            counted = max(counted, worst)
            self._progress.count_unmetered(counted)
        else:
            self._progress.count_cost(cost)
        return counted

    def _refusal(self, model: Model, account: _Account) -> BudgetSpentError:
        if self._shared:
            limit = f"the limit of ${account.limit:g}"
            cure = "Run again, or raise --max-cost" if account.spent else "Raise --max-cost"
        else:
            limit = f"the ${account.limit:,.2f} that was announced"
            cure = "Run again, or allow more with --max-cost"
        loss = self._last_loss.get(model.name)
        lost = f" Lost replies count too. The last: {loss}" if loss else ""
        return BudgetSpentError(
            f"the next request could pass {limit}, with ${account.spent:.2f} counted so far. "
            f"{cure}.{lost}"
        )


def _is_priced(model: Model) -> bool:
    return model.rates not in (None, FREE)


def _pixels(request: Request) -> int:
    return math.prod(request.picture.size) if request.picture else 0
