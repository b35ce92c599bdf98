"""How slow work says what it is doing, and learns that it should stop."""

import threading
from dataclasses import dataclass
from typing import Self

from askance.engine.errors import StoppedError


@dataclass(frozen=True, slots=True)
class Activity:
    label: str
    fraction: float | None = None
    text: str = ""
    """A reply as far as it has been written."""


class Monitor:
    """Workers write and front ends poll, so a slow screen never holds up the work."""

    def __init__(self) -> None:
        self.activity: Activity | None = None
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Work that outlives the block, as after Ctrl-C, is no longer wanted."""
        self.stop()

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    def stop(self) -> None:
        self._stop.set()

    def report(self, label: str, fraction: float | None = None, text: str = "") -> None:
        """Publish progress. Raises `StoppedError` if the work is no longer wanted."""
        self.check()
        self.activity = Activity(label, fraction, text)

    def check(self) -> None:
        if self.stopped:
            raise StoppedError
