"""The one way out to a provider: paced, paid for, timed and retried."""

import asyncio
import math
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from askance.engine.design.design import Design
from askance.engine.design.options import Limits
from askance.engine.errors import StoppedError
from askance.engine.models.failures import (
    ModelUnavailableError,
    NoRoomToReasonError,
    ProviderUnavailableError,
    RequestError,
    TransientError,
)
from askance.engine.models.interface import Model, Reply, Request
from askance.engine.monitor import Monitor
from askance.engine.running.budget import Budget, BudgetSpentError
from askance.engine.running.pacing import Pacer, sleep_until

DEFAULT_CONCURRENCY = 8
DEFAULT_TIMEOUT = 180.0
MAX_FAULTS = 6
MAX_THROTTLES = 12
FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
LONGEST_RETRY_AFTER = 600.0
MAX_FAILURES_IN_A_ROW = 20

T = TypeVar("T")


def limits_for(model: Model, design: Design) -> Limits:
    own = design.providers.get(model.choice.provider, Limits()).model_dump(exclude_none=True)
    if model.local or model.concurrency:
        # Work in this process cannot be abandoned half way, so it has no time limit.
        in_hand = (model.concurrency or 1) * model.workers
        return Limits.model_construct(concurrency=in_hand, timeout=math.inf)
    if model.batched:
        return Limits(concurrency=1)
    return design.limits.model_copy(update=own)


class Gateway:
    def __init__(
        self, provider: str, limits: Limits, budget: Budget, monitor: Monitor, stops: dict[str, str]
    ) -> None:
        """`stops` is shared with the run: for each provider or model that gave up, the reason."""
        self.concurrency = limits.concurrency or DEFAULT_CONCURRENCY
        self._provider = provider
        self._timeout = limits.timeout or DEFAULT_TIMEOUT
        self._pacer = Pacer(self.concurrency, limits.requests_per_minute)
        self._budget = budget
        self._monitor = monitor
        self._stops = stops
        self._failures_in_a_row = Counter[Model]()

    def is_open(self, model: Model) -> bool:
        stopped = self._provider in self._stops or model.name in self._stops
        return not stopped and not self._monitor.stopped

    def check(self, model: Model) -> None:
        if not self.is_open(model):
            raise StoppedError

    def shut(self, model: Model, reason: str) -> None:
        self._stops.setdefault(model.name, reason)

    def note_failure(self, model: Model, error: RequestError) -> None:
        self._failures_in_a_row[model] += 1
        if self._failures_in_a_row[model] >= MAX_FAILURES_IN_A_ROW:
            self.shut(model, f"{MAX_FAILURES_IN_A_ROW} trials in a row failed. The last: {error}")

    async def send(self, model: Model, request: Request) -> Reply:
        # Before the pacer, or all that had waited would go out at once.
        await self._budget.wait_for_first_reply(model)
        return await self.carry(model, partial(self._attempt, model, request))

    async def carry(self, model: Model, attempt: Callable[[], Awaitable[T]]) -> T:
        """Raises `RequestError` if it failed, and `StoppedError` if the model is out of use."""
        try:
            reply = await self._retrying(model, attempt)
        except ProviderUnavailableError as error:
            self._stops.setdefault(self._provider, str(error))
            raise StoppedError from error
        except (ModelUnavailableError, BudgetSpentError) as error:
            self.shut(model, str(error))
            raise StoppedError from error
        self._failures_in_a_row[model] = 0
        return reply

    async def _retrying(self, model: Model, attempt: Callable[[], Awaitable[T]]) -> T:
        check = partial(self.check, model)
        faults = throttles = 0
        while True:
            async with self._pacer.turn(check) as began:
                try:
                    reply = await attempt()
                    self._pacer.succeeded()
                    return reply
                except TransientError as error:
                    throttles += error.throttled
                    faults += not error.throttled
                    wait = _wait_after(error, faults + throttles)
                    if error.throttled:
                        self._pacer.throttled(began, wait)
                    if faults >= MAX_FAULTS or throttles >= MAX_THROTTLES:
                        raise
                    self._monitor.report(f"{model.name} will be asked again: {error}")
            await sleep_until(time.monotonic() + wait, check)

    async def _attempt(self, model: Model, request: Request) -> Reply:
        async with self._budget.charged(model, request) as charge:
            self.check(model)
            try:
                async with asyncio.timeout(self._timeout if self._timeout < math.inf else None):
                    charge.reply = reply = await model.ask(request)
            except TimeoutError as error:
                charge.loss = TransientError(f"No reply within {self._timeout:g} seconds.")
                raise charge.loss from error
            except NoRoomToReasonError as error:
                charge.reply = error.reply
                raise
            except RequestError as error:
                charge.loss = error if error.maybe_billed else None
                raise
            return replace(reply, cost=reply.cost_at(model.rates))


def _wait_after(error: TransientError, attempts: int) -> float:
    if error.retry_after is None:
        return min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** (attempts - 1)) * random.uniform(0.5, 1)
    if error.retry_after > LONGEST_RETRY_AFTER:
        minutes = error.retry_after / 60
        raise ProviderUnavailableError(f"{error} It asks to wait {minutes:,.0f} minutes.")
    return error.retry_after
