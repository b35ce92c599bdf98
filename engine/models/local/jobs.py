"""Work that waits for a local model."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import torch

from askance.engine.masking.maps import UncertaintyMap
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import MapRequest, Reply, Request
from askance.engine.models.local.weights import Source

Asked = TypeVar("Asked", Request, MapRequest)
Result = TypeVar("Result")


@dataclass(eq=False)
class Job(Generic[Asked, Result]):
    source: Source
    request: Asked
    future: Future[Result] = field(default_factory=Future)

    def fail(self, error: Exception) -> None:
        if is_out_of_memory(error):
            device = self.source.runtime.device
            error = RequestError(f"{device} ran out of memory. Free some, or use smaller images.")
        if not self.future.done():
            self.future.set_exception(error)

    @contextmanager
    def settling(self) -> Iterator[None]:
        """An error goes to whoever asked, and leaves the other jobs alone."""
        try:
            yield
        except Exception as error:
            self.fail(error)


Question = Job[Request, Reply]
Estimate = Job[MapRequest, UncertaintyMap]


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an error class for it."""
    phrases = ("out of memory", "can't allocate memory")
    said = isinstance(error, RuntimeError) and any(each in str(error) for each in phrases)
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)
