"""The ways a request can fail, by what the runner should do about it."""

from askance.engine.errors import AskanceError


class RequestError(AskanceError):
    """This trial failed. The next run tries it again."""

    def __init__(self, message: str, *, maybe_billed: bool = False) -> None:
        super().__init__(message)
        self.maybe_billed = maybe_billed


class TransientError(RequestError):
    """Worth another attempt."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        throttled: bool = False,
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(message, maybe_billed=maybe_billed)
        self.retry_after = retry_after
        self.throttled = throttled


class ModelUnavailableError(AskanceError):
    """No request to this model can succeed."""


class ProviderUnavailableError(AskanceError):
    """No request to this provider can succeed: a bad key or a spent quota."""
