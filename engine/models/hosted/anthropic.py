"""anthropic/ models, through the Messages API."""

from typing import Any

import anthropic
import httpx2

from askance.engine.models.failures import RequestError
from askance.engine.models.hosted.base import HostedModel, messages, present
from askance.engine.models.hosted.faults import HttpFault
from askance.engine.models.hosted.usage import reported
from askance.engine.models.interface import Finish, Reply, Request

_FINISHES: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "blocked",  # The safety classifier's word. The model's own refusal is plain text.
}


class AnthropicModel(HostedModel):
    options = HostedModel.options - {"temperature", "logprobs"}
    efforts = ("low", "medium", "high", "xhigh", "max")

    def connect(self, http: httpx2.AsyncClient) -> Any:
        return anthropic.AsyncAnthropic(
            api_key=self.key, http_client=http, timeout=http.timeout, max_retries=0
        )

    def parameters(self, request: Request, image: str | None) -> dict[str, Any]:
        effort = self.choice.reasoning_effort
        picture = {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": image},
            "transformations": {"oversized_image": "error"},
        }
        return present(
            model=self.choice.model_id,
            messages=messages(request, picture, "text"),
            max_tokens=request.max_tokens,
            output_config=effort and {"effort": effort},
        )

    async def call(self, parameters: dict[str, Any]) -> Any:
        return await self.sdk.messages.create(**parameters)

    def read(self, response: Any) -> Reply | HttpFault:
        text = "".join(block.text for block in response.content if block.type == "text")
        if response.stop_reason not in _FINISHES:
            raise RequestError("Anthropic did not complete the reply.", maybe_billed=True)
        return Reply(
            text=text,
            finish=_FINISHES[response.stop_reason],
            input_tokens=reported(response.usage, "input_tokens"),
            output_tokens=reported(response.usage, "output_tokens"),
            version=response.model,
            reason=response.stop_reason,
        )
