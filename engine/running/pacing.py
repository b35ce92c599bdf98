"""Keeps requests to one provider within its limits."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

_POLL_SECONDS = 0.1


async def sleep_until(moment: float, check: Callable[[], None]) -> None:
    """Sleep, but let `check` cut it short by raising."""
    while (left := moment - time.monotonic()) > 0:
        check()
        await asyncio.sleep(min(left, _POLL_SECONDS))
    check()


class Pacer:
    """Halves the requests in flight when the provider says "too fast", then widens them again."""

    def __init__(self, concurrency: int, requests_per_minute: float | None) -> None:
        self.window = float(concurrency)
        self._concurrency = concurrency
        self._spacing = 60 / requests_per_minute if requests_per_minute else 0
        self._in_flight = 0
        self._next_start = 0.0
        self._slowed_at = 0.0
        self._door = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self, check: Callable[[], None]) -> AsyncIterator[float]:
        """Wait for room, first come first served. Gives the moment that the request began."""
        async with self._door:
            while True:
                await sleep_until(self._next_start, check)
                if self._in_flight >= int(self.window):
                    self._freed.clear()
                    await self._freed.wait()
                elif time.monotonic() >= self._next_start:
                    break
            began = time.monotonic()
            self._next_start = began + self._spacing
            self._in_flight += 1
        try:
            yield began
        finally:
            self._in_flight -= 1
            self._freed.set()

    def succeeded(self) -> None:
        self.window = min(self._concurrency, self.window + 1 / self.window)

    def throttled(self, began: float, pause: float) -> None:
        now = time.monotonic()
        self._next_start = max(self._next_start, now + pause)
        # Requests that were already out when it slowed down bring no news.
        if began >= self._slowed_at:
            self.window = max(1, self.window / 2)
            self._slowed_at = now
