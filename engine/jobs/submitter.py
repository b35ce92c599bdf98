"""Gathers one model's requests in a file, and submits it as a job whenever it is full."""

import json
import os
import time
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile

from askance.engine.asking.conversation import next_turns, parallel_requests
from askance.engine.design.options import Price
from askance.engine.errors import AskanceError, StoppedError
from askance.engine.images.picture import Picture
from askance.engine.models.batch_apis.base import CALL_SECONDS, batch_api
from askance.engine.models.failures import ModelUnavailableError, RequestError
from askance.engine.models.interface import Model, Reply, Request
from askance.engine.models.registry import make_model
from askance.engine.monitor import Monitor
from askance.engine.planning.trials import Trial
from askance.engine.running.asker import Asker
from askance.engine.running.budget import Budget, BudgetSpentError
from askance.engine.running.gateway import Gateway
from askance.engine.running.progress import Progress
from askance.engine.text import counted
from askance.store.claims import Claims
from askance.store.file import Store
from askance.store.jobs import Job, Submitted
from askance.store.records import fingerprint

MOST_REQUESTS = 10_000
"""A job is collected in one transaction, which must not keep other writers waiting for long."""
CREATION_SECONDS = 900.0
_JOBS_WATCHED = 4
_SLOWEST_BYTES_A_SECOND = 100_000


def request_id(job_id: str, trial: str, place: int) -> str:
    return f"{job_id}-{trial}-{place}"


def signature(job_id: str, key: str | None) -> str:
    return fingerprint(job_id, key)[:6]


class _Draft:
    """A job that is still being written."""

    def __init__(self) -> None:
        self.id = uuid.uuid4().hex[:12]
        self.lines = TemporaryFile()  # noqa: SIM115
        self.trials: list[Submitted] = []
        self.requests = 0
        self.worst = 0.0


class Submitter:
    """Takes one trial at a time."""

    def __init__(
        self,
        model: Model,
        store: Store,
        gateway: Gateway,
        asker: Asker,
        budget: Budget,
        claims: Claims,
        progress: Progress,
        monitor: Monitor,
    ) -> None:
        self._api = batch_api(model)
        self._model = self._api.model
        self._store = store
        self._gateway = gateway
        self._budget = budget
        self._claims = claims
        self._progress = progress
        self._monitor = monitor
        self._asker = asker
        self._direct = _without_jobs(model)
        self._draft: _Draft | None = None
        self._latest = deque[str](maxlen=_JOBS_WATCHED)

    async def take(self, trial: Trial, picture: Picture) -> None:
        prompt, item = trial.arm.prompt, trial.item
        earlier = self._store.answers.transcript(trial.key)
        replies = [Reply(**exchange) for exchange in earlier]
        turns = next_turns(prompt, item, replies) or ()
        request = Request(picture, turns, trial.arm.max_tokens, self._monitor)
        if not turns or not self._budget.can_commit(self._model, request):
            direct = replace(trial, arm=replace(trial.arm, model=self._direct))
            await self._asker.take(direct, picture)
            return
        parameters = self._model.parameters(request, picture.png_base64)
        count = parallel_requests(prompt, item.task, replies)
        if (draft := self._draft) and (
            draft.requests + count > MOST_REQUESTS
            or draft.lines.tell() + count * _size(request) > self._api.most_bytes
        ):
            await self.finish()
            self._gateway.check(self._model)
        try:
            worst = self._budget.commit(self._model, request, count)
        except BudgetSpentError as error:
            await self.finish()
            raise ModelUnavailableError(str(error)) from error
        self._draft = draft = self._draft or _Draft()
        for place in range(count):
            line = self._api.line(request_id(draft.id, trial.key, place), parameters)
            draft.lines.write(json.dumps(line).encode() + b"\n")
        where = trial.key, item.id, trial.arm.setup.id, trial.condition
        draft.trials.append(Submitted(*where, earlier, self._model.as_recorded(request), worst))
        draft.worst += count * worst
        draft.requests += count

    async def finish(self) -> None:
        """Submit what has been gathered. If that fails, the model gets no more in this round."""
        draft, self._draft = self._draft, None
        await self._direct.close()
        if draft is None:
            return
        try:
            with draft.lines:
                await self._submit(draft)
        except RequestError as error:
            self._gateway.shut(self._model, str(error))
        except StoppedError:
            pass
        finally:
            with self._store.transaction():
                for each in draft.trials:
                    self._claims.release(each.trial)

    async def _submit(self, draft: _Draft) -> None:
        model, carry = self._model, partial(self._gateway.carry, self._model)
        self._monitor.report(f"Submitting {counted(draft.requests, 'request')} to {model.name}")
        await self._check_latest()
        upload = await carry(partial(self._upload, draft))
        job = Job(
            draft.id,
            model.name,
            draft.requests,
            input_price=model.rates.input if model.rates else None,
            output_price=model.rates.output if model.rates else None,
            cost=draft.worst,
            signature=signature(draft.id, model.key),
            created=time.time(),
            run_id=self._asker.run_id,
            upload=upload,
        )
        try:
            await carry(partial(self._create, job, draft))
        finally:
            if self._store.jobs.trials(job.id):
                self._progress.submitted += len(draft.trials)
            elif upload:
                with suppress(AskanceError):
                    await self._api.call(self._api.delete(upload))

    async def _check_latest(self) -> None:
        """OpenAI accepts a job that overfills its queue, and fails it a little later."""
        for remote in self._latest:
            word = ""
            with suppress(AskanceError):
                word = (await self._api.call(self._api.status(remote))).word
            if word.startswith("failed"):
                raise RequestError(f"a job has {self._model.safe(word)}")

    async def _upload(self, draft: _Draft) -> str | None:
        seconds = CALL_SECONDS + draft.lines.seek(0, os.SEEK_END) / _SLOWEST_BYTES_A_SECOND
        draft.lines.seek(0)
        return await self._api.call(self._api.upload(draft.lines), seconds)

    async def _create(self, job: Job, draft: _Draft) -> None:
        jobs = self._store.jobs
        jobs.add(job := replace(job, created=time.time()), draft.trials)
        draft.lines.seek(0)
        try:
            remote = await self._api.call(self._api.create(job, draft.lines), CREATION_SECONDS)
        except AskanceError as error:
            if isinstance(error, RequestError) and error.maybe_received:
                raise RequestError(
                    f"job {job.id} may or may not have arrived ({error}) "
                    "The next run looks for it, and does not submit it twice."
                ) from error
            jobs.withdraw(job.id)
            raise
        jobs.confirm(job.id, remote)
        self._latest.append(remote)


def _without_jobs(model: Model) -> Model:
    """A price that the user gave is the batch rate, which is half of the full one."""
    given = model.choice.price
    price = given and Price(input=2 * given.input, output=2 * given.output)
    return make_model(model.choice.model_copy(update={"batch_api": None, "price": price}))


def _size(request: Request) -> int:
    """At most, as a line of JSON, where a character may take twelve bytes."""
    image = len(request.picture.png_base64) if request.picture else 0
    return image + 12 * sum(map(len, request.turns)) + 2000
