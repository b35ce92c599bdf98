"""A loopback server that speaks each vendor's wire format, and fails on request."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEYS = {
    "OPENAI_API_KEY": "sk-openai-0123456789",
    "ANTHROPIC_API_KEY": "sk-ant-0123456789",
    "GEMINI_API_KEY": "gemini-0123456789",
}
MODELS = {
    "openai": "openai/gpt-6.2-sol",
    "anthropic": "anthropic/claude-sonnet-5-6",
    "google": "google/gemini-3.8-flash",
    "compatible": "compatible/llava",
}
VERSION = "model-2027-01-01"
INPUT_TOKENS, OUTPUT_TOKENS = 500, 20
_PATHS = {
    "/responses": "openai",
    "/messages": "anthropic",
    ":generateContent": "google",
    "/chat/completions": "compatible",
}


@dataclass
class Call:
    vendor: str
    headers: dict
    raw: bytes
    time: float = field(default_factory=time.monotonic)

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class Say:
    """`ending` is stop, length, blocked or refused."""

    text: str = "A cat (80%)"
    ending: str = "stop"
    tokens: tuple = ()
    delay: float = 0


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)
    cut: bool = False
    delay: float = 0


def error(vendor, status, message="No.", code="error", details=(), **headers):
    inner = {
        "anthropic": {"type": code, "message": message},
        "google": {"code": status, "message": message, "status": code, "details": list(details)},
    }.get(vendor, {"message": message, "type": code, "param": None, "code": code})
    return Raw(
        status,
        {"type": "error", "error": inner},
        {k.replace("_", "-"): v for k, v in headers.items()},
    )


def _openai(say):
    logprobs = [{"token": t, "logprob": p, "bytes": [], "top_logprobs": []} for t, p in say.tokens]
    part = {"type": "output_text", "text": say.text, "annotations": [], "logprobs": logprobs}
    if say.ending == "refused":
        part = {"type": "refusal", "refusal": say.text}
    message = {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    reason = {"length": "max_output_tokens", "blocked": "content_filter"}.get(say.ending)
    return {
        "id": "r",
        "object": "response",
        "created_at": 0,
        "model": VERSION,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": [
            {"type": "reasoning", "id": "t", "summary": []},
            *([message] if say.text else []),
        ],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _anthropic(say):
    thought = {"type": "thinking", "thinking": "Perhaps a dog (10%)", "signature": "s"}
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": VERSION,
        "content": [thought, *([{"type": "text", "text": say.text}] if say.text else [])],
        "stop_reason": {"length": "max_tokens", "blocked": "refusal"}.get(say.ending, "end_turn"),
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _google(say):
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS - 15,
        "thoughtsTokenCount": 15,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    reply = {"modelVersion": VERSION, "usageMetadata": usage}
    if say.ending == "blocked" and not say.text:
        return reply | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    candidate = {
        "finishReason": {"length": "MAX_TOKENS", "blocked": "SAFETY"}.get(say.ending, "STOP")
    }
    if say.text:
        parts = [{"text": "Perhaps a dog (10%)", "thought": True}, {"text": say.text}]
        candidate["content"] = {"role": "model", "parts": parts}
    if say.tokens:
        chosen = [{"token": token, "logProbability": p} for token, p in say.tokens]
        candidate["logprobsResult"] = {"chosenCandidates": chosen}
    return reply | {"candidates": [candidate]}


def _compatible(say):
    said = {"refusal" if say.ending == "refused" else "content": say.text or None}
    logprobs = [{"token": token, "logprob": p, "top_logprobs": []} for token, p in say.tokens]
    choice = {
        "index": 0,
        "message": {"role": "assistant", **said},
        "finish_reason": {"length": "length", "blocked": "content_filter"}.get(say.ending, "stop"),
        "logprobs": {"content": logprobs} if logprobs else None,
    }
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {
        "id": "c",
        "object": "chat.completion",
        "model": VERSION,
        "choices": [choice],
        "usage": usage,
    }


_REPLIES = {
    "openai": _openai,
    "anthropic": _anthropic,
    "google": _google,
    "compatible": _compatible,
}


def on_the_wire(vendor, reply):
    return Raw(200, _REPLIES[vendor](reply)) if isinstance(reply, Say) else reply


def reporting(vendor, counts, say=None):
    """A good reply whose usage is `counts`, of input and output tokens. None leaves it out."""
    say = say or Say()
    body = _REPLIES[vendor](say)
    name, fields = {
        "google": ("usageMetadata", ("promptTokenCount", "candidatesTokenCount")),
        "compatible": ("usage", ("prompt_tokens", "completion_tokens")),
    }.get(vendor, ("usage", ("input_tokens", "output_tokens")))
    del body[name]
    if counts:
        body[name] = dict(zip(fields, counts, strict=True))
    return Raw(200, body, delay=say.delay)


def chat(message, finish="stop", usage=None, **choice):
    """A Chat Completions reply, for the forms that `Say` cannot give."""
    body = _compatible(Say())
    body["choices"][0] |= {"message": message, "finish_reason": finish, **choice}
    body["usage"] |= usage or {}
    return Raw(200, body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, length = self.server, int(self.headers["content-length"] or 0)
        raw = self.rfile.read(length)
        if len(raw) < length:
            return
        path, headers = self.path.partition("?")[0], {k.lower(): v for k, v in self.headers.items()}
        vendor = next((name for end, name in _PATHS.items() if path.endswith(end)), None)
        if vendor is None:
            with server.lock:
                reply = server.other_routes(self.command, self.path, headers, raw)
            self._send(reply)
            return
        call = Call(vendor, headers, raw)
        with server.lock:
            if server.keeps_calls:
                server.calls.append(call)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            reply = server.respond(call)
        time.sleep(reply.delay)
        with server.lock:
            server.in_flight -= 1
        self._send(on_the_wire(vendor, reply))

    do_GET = do_DELETE = do_POST  # noqa: N815

    def _send(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"content-type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut else body)
        self.close_connection = reply.cut

    def log_message(self, *_):
        pass


class Vendors(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, keeps_calls=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.respond = lambda call: Say()
        self.other_routes = lambda *request: Raw(404, {})
        self.keeps_calls, self.calls = keeps_calls, []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def environment(self):
        return KEYS | {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "COMPATIBLE_BASE_URL": f"{self.url}/v1",
        }

    def in_turn(self, *replies):
        """These replies first, and then good ones."""
        waiting = list(replies)
        self.respond = lambda call: waiting.pop(0) if waiting else Say()

    def handle_error(self, request, client_address):
        """A client that was killed, or that gave up waiting, is part of the tests."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
