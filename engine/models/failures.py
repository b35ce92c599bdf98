"""The ways a request can fail, by what the runner should do about it."""

from askance.engine.errors import AskanceError
from askance.engine.models.interface import Reply


class RequestError(AskanceError):
    """This trial failed. The next run tries it again."""

    def __init__(
        self, message: str, *, maybe_billed: bool = False, maybe_received: bool = False
    ) -> None:
        super().__init__(message)
        self.maybe_billed = maybe_billed
        self.maybe_received = maybe_received or maybe_billed
        """Whether the provider may have acted on the request."""


class TransientError(RequestError):
    """Worth another attempt."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        throttled: bool = False,
        **doubts: bool,
    ) -> None:
        super().__init__(message, **doubts)
        self.retry_after = retry_after
        self.throttled = throttled


class NoRoomToReasonError(TransientError):
    """Reasoning used up the token limit. The reply is paid for, and the next one gets more room."""

    def __init__(self, reply: Reply) -> None:
        super().__init__("Its reasoning used up the token limit.", retry_after=0)
        self.reply = reply


class ModelUnavailableError(AskanceError):
    """No request to this model can succeed."""


class ProviderUnavailableError(AskanceError):
    """No request to this provider can succeed: a bad key or a spent quota."""
