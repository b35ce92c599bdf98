"""Asks the vendors how their jobs stand, and stores the replies of those that have ended."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from askance.engine.design.options import ModelChoice
from askance.engine.errors import AskanceError
from askance.engine.jobs.results import store_results
from askance.engine.jobs.submitter import CREATION_SECONDS, signature
from askance.engine.models.batch_apis.base import BatchApi, UndecidedError, batch_api
from askance.engine.models.failures import ModelUnavailableError, TransientError
from askance.engine.models.registry import make_model
from askance.engine.monitor import Monitor
from askance.engine.running.pacing import sleep_until
from askance.engine.running.progress import Progress
from askance.engine.text import counted
from askance.store.file import Store
from askance.store.jobs import Job

FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 10.0, 300.0
DOUBT_SECONDS = 2 * CREATION_SECONDS
"""A job that the vendor does not list after this long has never arrived."""
_MOST_FAULTS_IN_A_ROW = 12
_FORGETTING = "`askance jobs --forget {}` frees its trials to be asked again."


class Collector:
    """It needs only the study file and the keys, and so collects whichever design submitted."""

    def __init__(self, store: Store, progress: Progress, monitor: Monitor) -> None:
        self.states: dict[str, str] = {}
        """For each job that was looked at, how it stands."""
        self._store = store
        self._progress = progress
        self._monitor = monitor
        self._faults = Counter[str]()
        self._apis: dict[str, BatchApi] = {}

    async def collect(
        self, models: Collection[str] | None = None, *, wait: bool = False, cancel: bool = False
    ) -> None:
        """With `wait`, until no job is left that can end without the user's help."""
        pause = FIRST_POLL_SECONDS
        try:
            while (running := await self._pass(models, cancel)) and wait:
                self._monitor.report(f"Waiting for {counted(running, 'batch job')}")
                await sleep_until(time.monotonic() + pause, self._monitor.check)
                pause = min(2 * pause, LONGEST_POLL_SECONDS)
        finally:
            for api in self._apis.values():
                await api.model.close()

    async def _pass(self, models: Collection[str] | None, cancel: bool) -> int:
        """Returns how many jobs are worth another look."""
        jobs = [job for job in self._store.jobs.all() if models is None or job.model in models]
        jobs = [job for job in jobs if not job.ending or job.upload]
        running, unreachable = 0, dict[str, AskanceError]()
        for place, job in enumerate(jobs):
            self._monitor.report("Checking batch jobs", place / len(jobs))
            try:
                if job.model in unreachable:
                    raise unreachable[job.model]
                running += not await self._visit(job, cancel)
                self._progress.problems.pop(job.id, None)
                self._faults[job.id] = 0
            except AskanceError as error:
                if isinstance(error, TransientError) and not error.maybe_received:
                    unreachable[job.model] = error
                if not job.ending:
                    self._faults[job.id] += 1
                    may_pass = isinstance(error, TransientError)
                    running += may_pass and self._faults[job.id] < _MOST_FAULTS_IN_A_ROW
                    self.states[job.id] = "not collected"
                    self._progress.problems[job.id] = f"Job {job.id} of {job.model}: {error}"
        return running

    async def _visit(self, job: Job, cancel: bool) -> bool:
        """Whether it is over."""
        if job.model not in self._apis:
            self._apis[job.model] = batch_api(make_model(ModelChoice(name=job.model)))
        api = self._apis[job.model]
        try:
            if not job.ending and not await api.call(self._advance(api, job, cancel)):
                return False
        except ModelUnavailableError as error:
            raise AskanceError(
                "the vendor does not know it. Use the key that submitted it. If it is gone, "
                + _FORGETTING.format(job.id)
            ) from error
        if job.upload:
            await self._delete_upload(api, job.id, job.upload)
        return True

    async def _advance(self, api: BatchApi, job: Job, cancel: bool) -> bool:
        if not job.remote:
            return await self._look_for(api, job, cancel)
        status = await api.status(job.remote)
        if cancel and not status.over and not status.word.startswith("cancel"):
            await api.cancel(job.remote)
            status = await api.status(job.remote)
        word = self.states[job.id] = api.model.safe(status.word)
        if not status.over:
            return False
        results = {key: result async for key, result in api.results(job.remote, status)}
        with self._store.transaction():
            stored = store_results(self._store, api.model, job, results, status.complete)
            if not stored.unread:
                self._store.jobs.end(job.id, word)
        for answer in stored.answers:
            self._progress.count(answer)
            if answer.reading.outcome != "failed":
                self._progress.count_cost(answer.cost)
        self._progress.count_lost(stored.lost, stored.lost_cost)
        if stored.unread:
            raise AskanceError(
                f"the results of {counted(stored.unread, 'trial')} are missing or cannot be read. "
                + _FORGETTING.format(job.id)
            )
        if stored.freed:
            ended = f"Job {job.id} of {job.model} {word.rstrip('.')}"
            self._progress.notes.append(
                f"{ended}. It left {counted(stored.freed, 'trial')} to ask."
            )
        return True

    async def _look_for(self, api: BatchApi, job: Job, cancel: bool) -> bool:
        self.states[job.id] = "not yet confirmed"
        known = {each.remote for each in self._store.jobs.all() if each.remote}
        is_overdue = time.time() - job.created > DOUBT_SECONDS
        try:
            remote = await api.find(job, known)
        except UndecidedError:
            return False
        if remote:
            self._store.jobs.confirm(job.id, remote)
            return await self._advance(api, replace(job, remote=remote), cancel)
        if job.signature != signature(job.id, api.model.key):
            raise ModelUnavailableError("Another key submitted it.")
        if is_overdue:
            self.states[job.id] = "never arrived"
            self._store.jobs.end(job.id, "never arrived")
        return is_overdue

    async def _delete_upload(self, api: BatchApi, job_id: str, upload: str) -> None:
        """It holds the images. After a failure the next pass tries again, unless it is gone."""
        with suppress(AskanceError):
            with suppress(ModelUnavailableError):
                await api.call(api.delete(upload))
            self._store.jobs.forget_upload(job_id)
