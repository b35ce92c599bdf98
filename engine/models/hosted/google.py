"""google/ models, through the Gemini API's generateContent."""

from typing import Any

import httpx2
from google import genai

from askance.engine.models.failures import ProviderUnavailableError, RequestError
from askance.engine.models.hosted.base import HostedModel, present
from askance.engine.models.hosted.faults import HttpFault
from askance.engine.models.hosted.usage import billed_output, reported
from askance.engine.models.interface import Finish, Reply, Request

_BLOCKS = (
    *("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "LANGUAGE", "OTHER"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "MODEL_ARMOR", "ESCALATION"),
)
_FINISHES: dict[str, Finish] = {
    "STOP": "stop",
    "MAX_TOKENS": "length",
    "CONTINUATION": "length",
    **dict.fromkeys(_BLOCKS, "blocked"),
}


class GoogleModel(HostedModel):
    efforts = ("minimal", "low", "medium", "high", "xhigh")
    largest_image = 768  # One tile. The API cannot be told to refuse an image instead.

    def connect(self, http: httpx2.AsyncClient) -> Any:
        options = genai.types.HttpOptions(
            httpx_async_client=http, retry_options=genai.types.HttpRetryOptions(attempts=1)
        )
        return genai.Client(vertexai=False, api_key=self.key, http_options=options)

    def parameters(self, request: Request, image: str | None) -> dict[str, Any]:
        choice = self.choice
        contents: list[dict[str, Any]] = [
            {"role": "model" if place % 2 else "user", "parts": [{"text": turn}]}
            for place, turn in enumerate(request.turns)
        ]
        if image:
            contents[0]["parts"].insert(
                0, {"inline_data": {"mime_type": "image/png", "data": image}}
            )
        effort = choice.reasoning_effort
        config = present(
            max_output_tokens=request.max_tokens,
            media_resolution="MEDIA_RESOLUTION_HIGH",
            store=False,
            # Either would send, and bill, further requests unseen.
            automatic_continuation=False,
            automatic_function_calling={"disable": True},
            temperature=choice.temperature,
            thinking_config=effort and {"thinking_level": effort.upper()},
            response_logprobs=choice.logprobs or None,
        )
        return {"model": choice.model_id, "contents": contents, "config": config}

    async def call(self, parameters: dict[str, Any]) -> Any:
        return await self.sdk.aio.models.generate_content(**parameters)

    def read(self, response: Any) -> Reply | HttpFault:
        usage = response.usage_metadata
        prompt, total = reported(usage, "prompt_token_count"), reported(usage, "total_token_count")
        visible = reported(usage, "candidates_token_count") or 0
        thoughts = reported(usage, "thoughts_token_count") or 0
        common = {
            "input_tokens": prompt,
            "output_tokens": usage and billed_output(prompt, visible + thoughts, None, total),
            "version": response.model_version,
        }
        if block := getattr(response.prompt_feedback, "block_reason", None):
            return Reply("", "blocked", reason=block.value, **common)
        first = response.candidates[0]
        parts = getattr(first.content, "parts", None) or ()
        tokens = getattr(first.logprobs_result, "chosen_candidates", None) or ()
        return Reply(
            text="".join(part.text or "" for part in parts if not part.thought),
            finish=_finish(first.finish_reason.value),
            # The wire format leaves out a number that is zero.
            tokens=[(each.token or "", each.log_probability or 0.0) for each in tokens],
            reason=first.finish_reason.value,
            **common,
        )


def _finish(reason: str) -> Finish:
    if reason == "PUP_LIMITED_DISABLED":
        raise ProviderUnavailableError("Google has limited this account under its use policy.")
    if reason not in _FINISHES:
        raise RequestError("Gemini did not complete the reply.", maybe_billed=True)
    return _FINISHES[reason]
