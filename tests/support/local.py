"""A tiny model through askance, and the same one through stock transformers as the oracle."""

import asyncio
from functools import cached_property

import numpy as np
import torch
import transformers as t

from askance.engine.design.options import ModelChoice
from askance.engine.images.picture import Picture
from askance.engine.masking.maps import TokenMask
from askance.engine.masking.settings import Treatment
from askance.engine.models.interface import MapRequest, Request
from askance.engine.models.local.architecture import Architecture
from askance.engine.models.local.weights import Weights
from askance.engine.models.registry import make_model
from askance.engine.monitor import Monitor
from tests.support.scripted import pixels

PICTURES = [Picture(pixels(0, 64, 48)), Picture(pixels(1, 48, 72)), Picture(pixels(2, 64, 48))]


class Tiny:
    def __init__(self, folder, device="cpu", **options):
        self.folder, self.name, self.device = folder, f"hf/{folder}", device
        choice = {"precision": "float32", "device": device} | options
        self.model = make_model(ModelChoice(name=self.name, **choice))
        self.tiles = options.get("tiles", False)

    @cached_property
    def stock(self):
        network = t.AutoModelForImageTextToText.from_pretrained(
            self.folder, attn_implementation="eager"
        )
        network.requires_grad_(False).to(self.device)
        processor = t.AutoProcessor.from_pretrained(self.folder)
        return Weights(network, processor, Architecture(network.config, self.tiles))

    def ask(self, *requests):
        async def together():
            return await asyncio.gather(*map(self.model.ask, requests))

        return asyncio.run(together())

    def maps(self, pictures, settings, **further):
        monitor = Monitor()

        async def together():
            requests = [MapRequest(each, settings, monitor, **further) for each in pictures]
            return await asyncio.gather(*map(self.model.estimate, requests))

        return asyncio.run(together())

    def inputs(self, request):
        prompter = self.stock.prompter
        return self.stock.placed(prompter.inputs(prompter.text(request), request.picture))

    def generate(self, request, **options):
        """The text and the tokens' log-probabilities, from plain `generate`."""
        output = self.stock.network.generate(
            **self.inputs(request),
            max_new_tokens=request.max_tokens,
            eos_token_id=sorted(self.stock.prompter.ends),
            output_logits=True,
            return_dict_in_generate=True,
            **options,
        )
        rows = output.get("beam_indices", torch.zeros(1, len(output.logits), dtype=int))[0]
        rows = rows[rows >= 0]
        tokens = output.sequences[0, -len(rows) :].tolist()
        steps = zip(output.logits, rows, tokens, strict=False)
        logprobs = [float(logits[row].log_softmax(-1)[token]) for logits, row, token in steps]
        said = len(tokens) - (tokens[-1] in self.stock.prompter.ends)
        return self.stock.prompter.spoken(tokens[:said]), logprobs[:said]


def request(question="What is it?", picture=PICTURES[0], limit=12, **further):
    turns = (question,) if isinstance(question, str) else question
    return Request(picture, turns, limit, further.pop("monitor", None) or Monitor(), **further)


def logprobs(reply):
    return [logprob for _, logprob in reply.tokens]


def framed(model, picture=PICTURES[0]):
    stock = model.stock
    pixels, boxes = stock.architecture.adapter().frame(stock.processor, picture.to_pil())
    return stock.encoder.denormalise(pixels.to(model.device)), boxes


def mask_of(model, where, site="attention", layers=(2, 2), keep=0):
    image, _ = framed(model)
    grid = model.stock.encoder.grid(image)
    uncertain = np.zeros((len(image), *grid), bool)
    uncertain[where] = True
    treatment = Treatment(None if site in ("input", "output") else layers, site, keep)
    return TokenMask(uncertain.reshape(len(image), -1), grid, treatment)
