"""Reads a Chat Completions body, in the dialects of servers and gateways."""

import json
import math
import re
from typing import Any

from askance.engine.models.failures import TransientError
from askance.engine.models.hosted.faults import HttpFault, message_of
from askance.engine.models.hosted.usage import billed_output, reported
from askance.engine.models.interface import Finish, Reply
from askance.engine.models.token_estimates import fewest_text_tokens

Body = dict[str, Any]

# Gateways hand on the finish reasons of the vendors behind them, in any case and spelling.
_BLOCKED = re.compile(
    r"filter|safety|block|prohibited|recitation|spii|guardrail|moderat|sensitive|refusal|policy"
    r"|armor|toxic"
)
_TRUNCATED = re.compile(r"length|max\w*tokens|token_limit|context")
_BROKEN_OFF = re.compile(r"error|abort|cancel|time_?out|insufficient_system_resource")
_TEXT_PARTS = ("text", "output_text", None)
_REASONING_PARTS = ("thinking", "reasoning", "reasoning_text")
# A model with its reasoning switched off may still write the marks, with nothing between them.
_REASONING_IN_TEXT = re.compile(
    r"(?:<think(?:ing)?>|\[THINK\]|◁think▷)\s*[^\s<\[◁]|[^\s>]\s*</think>|<\|channel\|>analysis"
)


def fault_in(body: Body) -> HttpFault | None:
    """Gateways report a failure further up inside a 200."""
    failure = body.get("error") or body["choices"][0].get("error")
    if not failure:
        return None
    code = str(failure.get("code")) if isinstance(failure, dict) else ""
    message, whole = message_of(failure) or "No reason was given", json.dumps(failure)
    if re.fullmatch(r"[45]\d\d", code):
        return HttpFault(int(code), message, whole, after_start=True)
    block = HttpFault(200, message, whole)
    return block if block.is_block else HttpFault(502, message, whole, after_start=True)


def reply_in(body: Body) -> Reply:
    choice = body["choices"][0]
    finish = _finish(choice)
    # A blocked reply may have no message at all.
    message = choice["message"] if finish == "stop" else choice.get("message") or {}
    parts = _parts(message)
    refusal = message.get("refusal") or "".join(part.get("refusal") or "" for part in parts)
    text = "".join(part.get("text") or "" for part in parts if _is_text(part))
    output = _output_tokens(body)
    written = fewest_text_tokens(f"{_reasoning(message)} {text}")
    return Reply(
        text=refusal or text,
        finish="refused" if refusal and finish == "stop" else finish,
        tokens=_tokens(choice),
        input_tokens=reported(body, "usage", "prompt_tokens"),
        output_tokens=output,
        version=body.get("model"),
        reason=choice.get("finish_reason"),
        undercounted=output is not None and output < written,
    )


def shows_reasoning(body: Body) -> bool:
    message = body["choices"][0].get("message") or {}
    text = "".join(part.get("text") or "" for part in _parts(message))
    visible = reported(body, "usage", "completion_tokens") or 0
    return bool(
        _reasoning(message).strip()
        or _reasoning_tokens(body)
        or (_output_tokens(body) or 0) > visible
        or _REASONING_IN_TEXT.search(text)
    )


def _finish(choice: Body) -> Finish:
    reasons = f"{choice.get('finish_reason')} {choice.get('native_finish_reason')}".lower()
    if _BLOCKED.search(reasons):
        return "blocked"
    if _TRUNCATED.search(reasons):
        return "length"
    if _BROKEN_OFF.search(reasons):
        raise TransientError("The server broke off its reply.", maybe_billed=True)
    return "stop"


def _parts(message: Body) -> list[Body]:
    content = message.get("content") or []
    listed = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in listed]


def _is_text(part: Body) -> bool:
    return part.get("type") in _TEXT_PARTS and not part.get("thought")


def _reasoning(message: Body) -> str:
    """The reasoning that the server has set apart from the answer."""
    texts = [message.get("reasoning_content") or message.get("reasoning")]
    for part in _parts(message):
        if part.get("type") in _REASONING_PARTS or part.get("thought"):
            inner = _parts({"content": part.get("thinking") or part.get("text")})
            texts += [each.get("text") for each in inner]
    return " ".join(text for text in texts if isinstance(text, str))


def _reasoning_tokens(body: Body) -> int | None:
    detailed = reported(body, "usage", "completion_tokens_details", "reasoning_tokens")
    return detailed or reported(body, "usage", "reasoning_tokens")


def _output_tokens(body: Body) -> int | None:
    return billed_output(
        reported(body, "usage", "prompt_tokens"),
        reported(body, "usage", "completion_tokens"),
        _reasoning_tokens(body),
        reported(body, "usage", "total_tokens"),
    )


def _tokens(choice: Body) -> list[tuple[str, float]]:
    """None of them if one has no probability, since a product of the rest would be too high."""
    listed = (choice.get("logprobs") or {}).get("content") or ()
    tokens = [(each.get("token"), each.get("logprob")) for each in listed]
    is_whole = all(
        isinstance(token, str) and isinstance(logprob, int | float) and math.isfinite(logprob)
        for token, logprob in tokens
    )
    return tokens if is_whole else []
