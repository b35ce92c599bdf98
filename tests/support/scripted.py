"""A model that says what a test tells it to, and small inputs to ask it about."""

import asyncio
import inspect

import numpy as np
from PIL import Image

from askance.engine import Dataset, Design, ImageSource, Item
from askance.engine.models.interface import Model, Reply
from askance.engine.models.prices import FREE


class Script:
    def __init__(self):
        self.requests = []
        self.reply = lambda request: "A cat (80%)"
        self.delay = 0


class ScriptedModel(Model):
    options = frozenset({"max_tokens"})
    script = Script()

    def __init__(self, choice):
        super().__init__(choice)
        self.rates = FREE

    def settings(self):
        return {}

    async def ask(self, request):
        self.script.requests.append(request)
        await asyncio.sleep(self.script.delay)
        reply = self.script.reply(request)
        if inspect.isawaitable(reply):
            reply = await reply
        return (
            Reply(reply, "stop", input_tokens=1, output_tokens=1)
            if isinstance(reply, str)
            else reply
        )


def pixels(seed=0, width=64, height=48):
    return np.random.RandomState(seed).randint(256, size=(height, width, 3), dtype=np.uint8)


def write_images(folder, count, first=0):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.png" for number in range(count)]
    for number, path in enumerate(paths):
        Image.fromarray(pixels(first + number)).save(path)
    return paths


def pets(folder, count=2, question="What is it?", task="open", references=("cat",), first=0):
    paths = write_images(folder / f"pets{first}", count, first)
    return Dataset(
        "pets", [Item(ImageSource.from_path(p), question, task, references) for p in paths]
    )


def design(**fields):
    defaults = {"models": "scripted/a", "corruptions": "gaussian_noise", "severities": "0,3"}
    return Design(**defaults | fields)
