"""A model of the user's own, from a function."""

import asyncio
import re
from collections.abc import Callable
from typing import Any

from PIL import Image

from askance.engine.design.options import ModelChoice
from askance.engine.errors import AskanceError, unknown
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Model, Reply, Request
from askance.engine.models.prices import FREE

Answerer = Callable[[Image.Image, tuple[str, ...]], str]

_ADDED: dict[str, tuple[Answerer, str, int]] = {}


def add_model(name: str, answer: Answerer, *, version: str = "1", concurrency: int = 1) -> str:
    """Returns the name to use in a design, which is custom/NAME.

    `answer` gets the image and the turns so far, the user's and the model's by turns. Stored
    answers are reused until `version` changes.
    """
    if not re.fullmatch(r"[^\s,]+", name) or concurrency < 1:
        raise AskanceError("A model needs a name with no space or comma, and a concurrency from 1.")
    _ADDED[name] = answer, version, concurrency
    return f"custom/{name}"


class CustomModel(Model):
    options = frozenset[str]()

    def __init__(self, choice: ModelChoice) -> None:
        super().__init__(choice)
        if not _ADDED:
            raise AskanceError(f"{self.name} exists only in a program that calls `add_model`.")
        if choice.model_id not in _ADDED:
            raise unknown("custom model", choice.model_id, _ADDED)
        self._answer, self._version, self._concurrency = _ADDED[choice.model_id]
        self.rates = FREE

    @property
    def endpoint(self) -> str:
        return self.name

    @property
    def concurrency(self) -> int:
        return self._concurrency

    def settings(self) -> dict[str, Any]:
        return {"revision": self._version}

    async def ask(self, request: Request) -> Reply:
        if request.picture is None:
            raise RequestError("There is no image to show it.")
        try:
            text = await asyncio.to_thread(self._answer, request.picture.to_pil(), request.turns)
        except Exception as error:  # The user's code may raise anything.
            raise RequestError(f"{type(error).__name__}: {error}") from error
        if not isinstance(text, str):
            raise RequestError(f"The function returned {type(text).__name__}, and not text.")
        return Reply(text, "stop", input_tokens=0, output_tokens=0, sent={"turns": request.turns})
