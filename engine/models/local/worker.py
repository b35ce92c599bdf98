"""The one thread that touches local weights. Masks are hooks on shared modules, so it is alone."""

import gc
import threading
import time
from collections import deque
from typing import Any, cast

import torch

from askance.engine.models.interface import MapRequest
from askance.engine.models.local.batching.batch import Batch
from askance.engine.models.local.jobs import Estimate, Job, Question
from askance.engine.models.local.mapping import Mapper
from askance.engine.models.local.stock import StockAnswerer
from askance.engine.models.local.weights import Source, load_network, prepared
from askance.engine.monitor import Monitor

_LONGEST_MAPPING_TURN = 20.0


class Resident:
    """The model that is in memory, and the work that it has taken on."""

    def __init__(self, source: Source, monitor: Monitor) -> None:
        self.source = source
        self.weights = weights = prepared(*load_network(source, monitor), source)
        self.mapper = Mapper(weights, source.batch_size)
        is_stock = weights.architecture.cannot_batch
        self.answerer = StockAnswerer(weights) if is_stock else Batch(weights, source.batch_size)
        self.unsettled = set[Job[Any, Any]]()
        self._next_mapping = 0.0

    @property
    def busy(self) -> bool:
        return self.answerer.busy or bool(self.mapper.waiting)

    def take(self, job: Job[Any, Any]) -> None:
        self.unsettled.add(job)
        job.future.add_done_callback(lambda _: self.unsettled.discard(job))
        if isinstance(job.request, MapRequest):
            self.mapper.waiting.append(cast(Estimate, job))
        else:
            self.answerer.waiting.append(cast(Question, job))

    def step(self) -> None:
        """Maps come in runs, so that their questions share a batch. Answers get as long a turn."""
        started = time.monotonic()
        if self.answerer.busy and not (self.mapper.waiting and started >= self._next_mapping):
            self.answerer.step()
            return
        while self.mapper.waiting and time.monotonic() - started < _LONGEST_MAPPING_TURN:
            self.mapper.step()
        self._next_mapping = 2 * time.monotonic() - started


class Worker:
    def __init__(self) -> None:
        self.resident: Resident | None = None
        self._inbox = deque[Job[Any, Any]]()
        self._arrived = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name="askance-model", daemon=True)

    def submit(self, job: Job[Any, Any]) -> None:
        job.future.set_running_or_notify_cancel()
        with self._arrived:
            self._inbox.append(job)
            if not self._thread.is_alive():
                self._thread.start()
            self._arrived.notify()

    def _serve(self) -> None:
        torch.set_grad_enabled(False)
        while True:
            self._take_jobs()
            if self.resident and self.resident.busy:
                self._step()
            elif self._inbox:
                self._load(self._inbox[0])
            else:
                with self._arrived:
                    self._arrived.wait_for(lambda: self._inbox)

    def _step(self) -> None:
        assert self.resident
        try:
            self.resident.step()
        except Exception as error:
            # Whatever went wrong, nobody must be left waiting.
            for job in list(self.resident.unsettled):
                job.fail(error)
            self.resident = None

    def _take_jobs(self) -> None:
        """In order, so that a job for another model is not passed over for ever."""
        while self.resident and self._inbox and self._inbox[0].source == self.resident.source:
            self.resident.take(self._inbox.popleft())

    def _load(self, job: Job[Any, Any]) -> None:
        if self.resident and self.resident.source == job.source:
            return
        try:
            job.request.monitor.check()
            if self.resident:
                self.resident = None
                gc.collect()
            self.resident = Resident(job.source, job.request.monitor)
        except Exception as error:
            with self._arrived:
                cause = job.source, job.request.monitor
                alike = [j for j in self._inbox if (j.source, j.request.monitor) == cause]
                self._inbox = deque(each for each in self._inbox if each not in alike)
            for each in alike:
                each.fail(error)


WORKER = Worker()
