"""openai/ models, through the Responses API."""

from typing import Any

import httpx2
import openai

from askance.engine.models.failures import RequestError
from askance.engine.models.hosted.base import HostedModel, messages, present
from askance.engine.models.hosted.faults import HttpFault
from askance.engine.models.hosted.usage import billed_output, reported
from askance.engine.models.interface import Finish, Reply, Request

# Every model takes "high", and leaves an image alone up to this size. "auto" may choose "low".
_LARGEST_AT_HIGH = 768
_STATUS_OF_CODE = {"server_error": 500, "rate_limit_exceeded": 429}


class OpenAIModel(HostedModel):
    largest_image = 3200  # The 10,000 patches of 32 px that "original" allows.

    def connect(self, http: httpx2.AsyncClient) -> Any:
        return openai.AsyncOpenAI(
            api_key=self.key, http_client=http, timeout=http.timeout, max_retries=0
        )

    def parameters(self, request: Request, image: str | None) -> dict[str, Any]:
        choice = self.choice
        is_large = request.picture and max(request.picture.size) > _LARGEST_AT_HIGH
        picture = {
            "type": "input_image",
            "image_url": f"data:image/png;base64,{image}",
            "detail": "original" if is_large else "high",
        }
        return present(
            model=choice.model_id,
            input=messages(request, picture, "input_text"),
            max_output_tokens=request.max_tokens,
            store=False,
            temperature=choice.temperature,
            reasoning=choice.reasoning_effort and {"effort": choice.reasoning_effort},
            include=["message.output_text.logprobs"] if choice.logprobs else None,
        )

    async def call(self, parameters: dict[str, Any]) -> Any:
        return await self.sdk.responses.create(**parameters)

    def read(self, response: Any) -> Reply | HttpFault:
        if failure := response.error:
            status = _STATUS_OF_CODE.get(failure.code, 400)
            return HttpFault(status, failure.message, failure.code, after_start=True)
        parts = [
            part for item in response.output if item.type == "message" for part in item.content
        ]
        texts = [part for part in parts if part.type == "output_text"]
        refusals = [part.refusal for part in parts if part.type == "refusal"]
        reason = getattr(response.incomplete_details, "reason", None) or response.status
        usage = response.usage
        prompt = reported(usage, "input_tokens")
        return Reply(
            text="".join([*(part.text for part in texts), *refusals]),
            finish=_finish(response.status, reason, bool(refusals)),
            tokens=[(each.token, each.logprob) for part in texts for each in part.logprobs or ()],
            input_tokens=prompt,
            output_tokens=billed_output(
                prompt,
                reported(usage, "output_tokens"),
                reported(usage, "output_tokens_details", "reasoning_tokens"),
                reported(usage, "total_tokens"),
            ),
            version=response.model,
            reason=reason,
        )


def _finish(status: str, reason: str, refused: bool) -> Finish:
    if status == "incomplete":
        return "blocked" if reason == "content_filter" else "length"
    if status != "completed":
        raise RequestError("OpenAI did not complete the reply.", maybe_billed=True)
    return "refused" if refused else "stop"
