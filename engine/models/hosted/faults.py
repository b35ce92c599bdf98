"""What an HTTP error from a provider means for the run."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz

from askance.engine.errors import AskanceError
from askance.engine.models.failures import (
    ModelUnavailableError,
    ProviderUnavailableError,
    RequestError,
    TransientError,
)

_OUT_OF_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_(?:not_active|error|hard_limit)"
    r"|_spend_limit_(?:exceeded|reached)|credit balance is too low|PerDay|models-per-day"
    r"|(?i:credits are depleted|key limit exceeded|specified API usage limits"
    r"|(?:exceeded|reached) (?:its|your) [\w ]{0,20}spend(?:ing)? (?:cap|limit)"
    r"|insufficient[ _](?:balance|credit|funds))"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (?:not valid|expired)")
_UNKNOWN_MODEL = re.compile(r"model_not_found|[Ii]nvalid model|unexpected model name")
_TEXT_ONLY = re.compile(r"image input is not supported|not a multimodal model|support image input")
_BAD_SETTING = re.compile(
    r"unsupported_(?:parameter|value)|unknown_parameter"
    r"|(?:temperature|effort|logprobs|thinking.level).{0,60}not (?:supported|enabled)",
    re.IGNORECASE,
)
_BLOCKED = re.compile(
    r"content_policy_violation|content_filter|content filtering policy|invalid_prompt"
    r"|bio_policy|misalignment_policy_violation|ResponsibleAIPolicyViolation"
    r"|requires moderation|input was flagged|flagged_input|data_?inspection_?failed"
    r"|ContentPolicyViolation|content management policy|PROHIBITED_CONTENT",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class HttpFault:
    status: int
    message: str
    body: str
    """The whole error, where each vendor keeps its codes under names of its own."""
    headers: Mapping[str, str] = field(default_factory=dict)
    after_start: bool = False
    """Whether it came inside a 200, when the model may already have been at work."""

    @property
    def is_block(self) -> bool:
        """A safety block is a reply, not a failure: asking again would only be blocked again."""
        return self.status in (200, 400, 403, 422, 451) and bool(_BLOCKED.search(self.body))


def message_of(body: object) -> str:
    """From an error's body, however deep the vendor has put it."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return body if isinstance(body, str) else ""


def explain(fault: HttpFault, key_cure: str) -> AskanceError:
    status = fault.status
    said = f"HTTP {status}: {fault.message.rstrip('.')}."
    if status == 402 or (status < 500 and _OUT_OF_MONEY.search(fault.body)):
        return ProviderUnavailableError(f"The quota or credit is spent ({said}) Resume later.")
    if _TEXT_ONLY.search(fault.body):  # llama.cpp says so with a 500.
        return ModelUnavailableError(f"The model takes no images ({said}) Choose one that does.")
    if status == 404 or (status < 500 and _UNKNOWN_MODEL.search(fault.body)):
        return ModelUnavailableError(f"The model was not found ({said}) Check its name and URL.")
    if status in (401, 403) or _BAD_KEY.search(fault.body):
        return ProviderUnavailableError(f"The key was refused ({said}) {key_cure}")
    if status in (400, 422) and _BAD_SETTING.search(fault.body):
        return ModelUnavailableError(f"A setting was refused ({said}) Remove it.")
    if 300 <= status < 400:
        return ProviderUnavailableError(f"The server redirects ({said}) Give its final URL.")
    if status in (408, 409, 429) or status >= 500:
        return TransientError(
            said,
            retry_after=_retry_after(fault),
            throttled=status in (429, 529),
            # A gateway that gave up waiting says nothing of whether the model answered.
            maybe_billed=status in (408, 504, 524) or (fault.after_start and status >= 500),
            maybe_received=status not in (429, 529),
        )
    return RequestError(said)


def _retry_after(fault: HttpFault) -> float | None:
    """In seconds, from the header as a number or a date, or from Gemini's RetryInfo."""
    header = fault.headers.get("retry-after", "")
    if date := parsedate_tz(header):
        return max(0, mktime_tz(date) - time.time())
    in_body = re.search(r"retryDelay\W+([\d.]+)s", fault.body)
    milliseconds = fault.headers.get("retry-after-ms", "")
    for text, unit in ((milliseconds, 1e-3), (header, 1), (in_body[1] if in_body else "", 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", text) and math.isfinite(float(text)):
            return float(text) * unit
    return None
