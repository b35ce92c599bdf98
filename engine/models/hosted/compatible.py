"""compatible/ models: any Chat Completions server, such as vLLM, Ollama or llama.cpp."""

import os
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import httpx2
import openai

from askance.engine.design.options import ModelChoice
from askance.engine.errors import AskanceError
from askance.engine.models.failures import NoRoomToReasonError
from askance.engine.models.hosted import chat_replies
from askance.engine.models.hosted.base import HostedModel, messages, present
from askance.engine.models.hosted.faults import HttpFault
from askance.engine.models.hosted.keys import find_key
from askance.engine.models.interface import Reply, Request

URL_VARIABLE = "COMPATIBLE_BASE_URL"

_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_OTHER_LIMIT_NAME = "max_completion_tokens"
_UNSUPPORTED = re.compile(r"unsupported|not supported|deprecated|instead", re.IGNORECASE)
_TOO_LONG = re.compile(r"max_\w*tokens|context|max_model_len|too (?:long|large)", re.IGNORECASE)


class CompatibleModel(HostedModel):
    options = HostedModel.options - {"batch_api"} | {"base_url"}
    # Only a model that turns out to reason gets room for it. The others' captions would grow.
    reasoning_tokens = 0

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        own = os.getenv(URL_VARIABLE)
        self._url = _checked_url(choice.base_url or own)
        from_file = choice.base_url is not None and choice.base_url == choice.url_from_file
        self._gets_key = not from_file or self._url == (own or "").rstrip("/")
        self._limit_name = "max_tokens"
        self.most_extra_tokens = 0 if choice.max_tokens else HostedModel.reasoning_tokens
        if choice.reasoning_effort not in (None, "none"):
            self.extra_tokens = self.most_extra_tokens

    @property
    def endpoint(self) -> str:
        return self._url

    @property
    def label(self) -> str:
        return f"{self.name} at {self._url}"

    @cached_property
    def key(self) -> str | None:
        return find_key("compatible") if self._gets_key else None

    @property
    def key_cure(self) -> str:
        if self._gets_key:
            return super().key_cure
        return "A server that a study file names gets no key. If you trust it, pass --base-url."

    def settings(self) -> dict[str, Any]:
        # Two servers may give one name to different weights.
        return super().settings() | {"base_url": self._url}

    def connect(self, http: httpx2.AsyncClient) -> Any:
        async def only_our_headers(request: httpx2.Request) -> None:
            # The SDK adds OpenAI's organisation, project and custom headers from the environment.
            for name in request.headers.keys() - _HEADERS:
                del request.headers[name]
            if self.key:
                request.headers["authorization"] = f"Bearer {self.key}"

        http.event_hooks["request"].append(only_our_headers)
        return openai.AsyncOpenAI(
            api_key="unused",
            base_url=self._url,
            http_client=http,
            timeout=http.timeout,
            max_retries=0,
        )

    def parameters(self, request: Request, image: str | None) -> dict[str, Any]:
        choice = self.choice
        picture = {"url": f"data:image/png;base64,{image}", "detail": "high"}
        return present(
            model=choice.model_id,
            messages=messages(request, {"type": "image_url", "image_url": picture}, "text"),
            **{self._limit_name: request.max_tokens},
            temperature=choice.temperature,
            reasoning_effort=choice.reasoning_effort,
            logprobs=choice.logprobs or None,
        )

    async def call(self, parameters: dict[str, Any]) -> Any:
        return await self.sdk.chat.completions.create(**parameters)

    def read(self, response: Any) -> Reply | HttpFault:
        body = response.to_dict(warnings=False)
        if fault := chat_replies.fault_in(body):
            return fault
        if chat_replies.shows_reasoning(body):
            self.extra_tokens = self.most_extra_tokens
        return chat_replies.reply_in(body)

    async def ask(self, request: Request) -> Reply:
        extra = self.extra_tokens
        reply = await super().ask(request)
        if reply.finish != "length":
            return reply
        # A limit that is used up with nothing to show has gone on reasoning.
        if not reply.text.strip() and (reply.output_tokens or 0) >= request.max_tokens:
            self.extra_tokens = self.most_extra_tokens
        if self.extra_tokens > extra:
            raise NoRoomToReasonError(reply)
        return reply

    async def exchange(self, request: Request) -> tuple[Reply | HttpFault, dict[str, Any]]:
        """With as much room for reasoning as fits the context window. A refusal costs nothing."""
        room = self.extra_tokens
        for extra in dict.fromkeys([room, room // 2, room // 4, 0]):
            longer = replace(request, max_tokens=request.max_tokens + extra)
            said, sent = await super().exchange(longer)
            if _OTHER_LIMIT_NAME not in sent and _wants_other_limit_name(said):
                # Not from the start, since a server that does not know it would apply no limit.
                self._limit_name = _OTHER_LIMIT_NAME
                said, sent = await super().exchange(longer)
            if not _TOO_LONG.search(_objection(said)):
                break
        return said, sent


def _objection(said: Reply | HttpFault) -> str:
    """What the server says is wrong with the request, if it has refused it as invalid."""
    if isinstance(said, HttpFault) and said.status in (400, 413, 422) and not said.is_block:
        return said.body
    return ""


def _wants_other_limit_name(said: Reply | HttpFault) -> bool:
    objection = _objection(said)
    return _OTHER_LIMIT_NAME in objection and bool(_UNSUPPORTED.search(objection))


def _checked_url(text: str | None) -> str:
    cure = f"Give it with --base-url or {URL_VARIABLE}, as in http://localhost:8000/v1."
    if not text:
        raise AskanceError(f"compatible/ models need their server's URL. {cure}")
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise AskanceError(f"The server's URL cannot be read. {cure}")
    if url.userinfo or url.query:
        raise AskanceError(
            "The server's URL is saved in the study, so it cannot hold a password or a query. "
            "Put the key in COMPATIBLE_API_KEY."
        )
    return text.rstrip("/").removesuffix("/chat/completions")
