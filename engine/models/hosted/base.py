"""What hosted models share: keys, prices, one HTTP client and the handling of faults."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, ClassVar

import httpx2
from pydantic import TypeAdapter

from askance.engine.design.options import ModelChoice
from askance.engine.errors import AskanceError, StoppedError, unknown
from askance.engine.models.failures import TransientError
from askance.engine.models.hosted import usage
from askance.engine.models.hosted.faults import HttpFault, explain, message_of
from askance.engine.models.hosted.keys import VARIABLES, require_key, safe_error, without_key
from askance.engine.models.interface import Model, Reply, Request
from askance.engine.models.prices import Rates, list_price
from askance.engine.models.token_estimates import image_tokens, text_tokens
from askance.engine.text import one_line, storable

_LONGEST_ERROR = 300
_MOST_SHORTFALL = 2
_WELL_FORMED = TypeAdapter(Reply)


class HostedModel(Model):
    options = frozenset(
        {"max_tokens", "temperature", "reasoning_effort", "logprobs", "price", "batch_api"}
    )
    reasoning_tokens = 4096
    efforts: ClassVar[tuple[str, ...]] = (
        "none",
        "minimal",
        "low",
        "medium",
        "high",
        "xhigh",
        "max",
    )

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        if choice.revision:
            raise AskanceError(f"{self.name} takes no revision. Put the version in its name.")
        if choice.reasoning_effort not in (None, *self.efforts):
            raise unknown(f"effort for {self.name}:", str(choice.reasoning_effort), self.efforts)
        given = Rates(choice.price.input, choice.price.output) if choice.price else None
        self.list_rates = list_price(choice.provider, choice.model_id, self.batched)
        self.rates = given or self.list_rates
        self._undercounts = False

    @abstractmethod
    def connect(self, http: httpx2.AsyncClient) -> Any:
        """The SDK's client, with its own retries and time limit off: the runner has both."""

    @abstractmethod
    def parameters(self, request: Request, image: str | None) -> dict[str, Any]:
        """The SDK call's arguments. `image` is the PNG in base64."""

    @abstractmethod
    async def call(self, parameters: dict[str, Any]) -> Any:
        """The SDK's response."""

    @abstractmethod
    def read(self, response: Any) -> Reply | HttpFault: ...

    @cached_property
    def http(self) -> httpx2.AsyncClient:
        # Redirects are off because they would carry a key in a custom header to another host.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        return httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=15), limits=limits)

    @cached_property
    def sdk(self) -> Any:
        return self.connect(self.http)

    @cached_property
    def key(self) -> str | None:
        return require_key(self.choice.provider)

    @property
    def key_cure(self) -> str:
        return f"Check {VARIABLES[self.choice.provider][0]}."

    def settings(self) -> dict[str, Any]:
        choice = self.choice
        return present(
            temperature=choice.temperature,
            reasoning_effort=choice.reasoning_effort,
            logprobs=choice.logprobs or None,
        )

    def check_ready(self) -> None:
        _ = self.key

    async def ask(self, request: Request) -> Reply:
        with self.explained():
            return self.accepted(*await self.exchange(request))

    async def exchange(self, request: Request) -> tuple[Reply | HttpFault, dict[str, Any]]:
        """What the server said, and the request as it is recorded."""
        picture, sent = request.picture, self.as_recorded(request)
        parameters = self.parameters(request, picture.png_base64 if picture else None)
        try:
            return self.read(await self.call(parameters)), sent
        except Exception as error:
            if (fault := _fault_of(error)) is None:
                raise
            return fault, sent

    def counted_tokens(self, reply: Reply) -> tuple[int, int]:
        """Never below askance's own estimate, as counts may be too low and still look possible."""
        image = image_tokens(self.choice.model_id, usage.sent_size(reply.sent))
        least_input = image + text_tokens(usage.sent_text(reply.sent))
        input_tokens, output_tokens = reply.input_tokens or 0, reply.output_tokens or 0
        if 0 < input_tokens < least_input and not reply.undercounted:
            # Hidden reasoning cannot be checked, so it is taken to fall short as the input does.
            output_tokens = int(output_tokens * min(_MOST_SHORTFALL, least_input / input_tokens))
        return max(input_tokens, least_input), max(output_tokens, text_tokens(reply.text))

    async def close(self) -> None:
        vars(self).pop("sdk", None)
        if http := vars(self).pop("http", None):
            await http.aclose()

    def as_recorded(self, request: Request) -> dict[str, Any]:
        picture = request.picture
        return self.parameters(request, usage.stand_in(picture) if picture else None)

    def accepted(self, said: Reply | HttpFault, sent: dict[str, Any]) -> Reply:
        """The reply to keep. A fault is raised, unless it is a safety block."""
        if isinstance(said, HttpFault):
            if not said.is_block:
                raise self._explain(said)
            return Reply("", "blocked", None, 0, 0, reason=self.safe(said.message), sent=sent)
        reply = _WELL_FORMED.validate_python({f.name: getattr(said, f.name) for f in fields(said)})
        reply = replace(reply, text=storable(without_key(reply.text, self.key)), sent=sent)
        undercounted = reply.undercounted or usage.is_undercounted(reply)
        # A zero gives itself away each time. Counts that are merely too low do not.
        if undercounted and reply.input_tokens and reply.output_tokens:
            self._undercounts = True
        return replace(reply, undercounted=undercounted or self._undercounts)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the SDK's errors into those of `failures`, with no key in them."""
        try:
            yield
        except (AskanceError, StoppedError):
            raise
        except Exception as error:  # The SDKs check little, so a bad body can raise anything.
            fault = _fault_of(error)
            raise self._explain(fault) if fault else self._lost(error) from None

    def safe(self, message: str) -> str:
        return one_line(storable(safe_error(message, self.key)))[:_LONGEST_ERROR]

    def _explain(self, fault: HttpFault) -> AskanceError:
        return explain(replace(fault, message=self.safe(fault.message)), self.key_cure)

    def _lost(self, error: BaseException) -> TransientError:
        while not isinstance(error, httpx2.TransportError) and error.__cause__:
            error = error.__cause__
        cause = self.safe(f"{type(error).__name__}: {error}").rstrip(".: ")
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return TransientError(f"Cannot connect to {self.endpoint} ({cause}).")
        what = "was cut off" if isinstance(error, httpx2.TransportError) else "could not be read"
        return TransientError(f"The reply {what} ({cause}).", maybe_billed=True)


def present(**values: Any) -> dict[str, Any]:
    """What is not set is not sent: some models refuse even a parameter's default value."""
    return {name: value for name, value in values.items() if value is not None}


def messages(request: Request, picture: dict[str, Any], text_type: str) -> list[dict[str, Any]]:
    """The turns in the shape that OpenAI and Anthropic share."""
    text = {"type": text_type, "text": request.turns[0]}
    first_content = [picture, text] if request.picture else [text]
    return [
        {"role": "assistant" if place % 2 else "user", "content": turn if place else first_content}
        for place, turn in enumerate(request.turns)
    ]


def _fault_of(error: Exception) -> HttpFault | None:
    """All three SDKs hand on the response that they have found fault with."""
    response = getattr(error, "response", None)
    if not isinstance(response, httpx2.Response) or response.is_success:
        return None
    body = error.body if hasattr(error, "body") else getattr(error, "message", None)
    message = message_of(body) or response.reason_phrase
    return HttpFault(response.status_code, message, response.text, response.headers)
