"""One reply at a time through transformers' `generate`, for models that cannot be batched."""

import time
from collections import deque
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from askance.engine.decoding.beam import Beam
from askance.engine.decoding.interface import Written
from askance.engine.decoding.sampling import Sampling
from askance.engine.models.interface import Reply, Request
from askance.engine.models.local.jobs import Question
from askance.engine.models.local.logits import sharpen
from askance.engine.models.local.weights import Weights


class StockAnswerer:
    def __init__(self, weights: Weights) -> None:
        self.waiting = deque[Question]()
        self._weights = weights

    @property
    def busy(self) -> bool:
        return bool(self.waiting)

    def step(self) -> None:
        question = self.waiting.popleft()
        with question.settling():
            question.future.set_result(_generate(self._weights, question.request))


def _generate(weights: Weights, request: Request) -> Reply:
    network, prompter, decoder = weights.network, weights.prompter, request.decoder
    request.monitor.report("Answering")
    started = time.perf_counter()
    inputs = weights.placed(prompter.inputs(prompter.text(request), request.picture))
    lengths, random = list[int](), np.random.default_rng(request.seed)
    sampling = decoder if isinstance(decoder, Sampling) else Sampling() if request.sampled else None

    def choose(ids: Tensor, scores: Tensor) -> Tensor:
        lengths.append(ids.shape[1])
        request.monitor.report("Answering", text=prompter.spoken(ids[0, lengths[0] :].tolist()))
        if sampling is None:
            return scores
        chosen = torch.full_like(scores, -torch.inf)
        chosen[0, sampling.draw(scores[0].cpu().numpy(), random)] = 0
        return chosen

    search: dict[str, Any] = {"num_beams": 1}
    if isinstance(decoder, Beam) and decoder.beams > 1:
        search = {"num_beams": decoder.beams, "length_penalty": decoder.length_penalty}
    with (
        weights.encoder.masked(request.mask) if request.mask else nullcontext(),
        network.get_output_embeddings().register_forward_hook(sharpen),
    ):
        output = network.generate(
            **inputs,
            **search,
            max_new_tokens=request.max_tokens,
            eos_token_id=sorted(prompter.ends) or None,
            do_sample=False,
            repetition_penalty=1.0,
            logits_processor=[choose],
            output_logits=True,
            return_dict_in_generate=True,
        )
    beams, steps = getattr(output, "beam_indices", None), output.logits
    rows = [0] * len(steps) if beams is None else [row for row in beams[0].tolist() if row >= 0]
    tokens = output.sequences[0, -len(rows) :].tolist()
    logprobs = [
        float(s[row].log_softmax(-1)[t]) for s, row, t in zip(steps, rows, tokens, strict=False)
    ]
    written = Written(tuple(tokens), tuple(logprobs))
    reply = prompter.reply(request, inputs["input_ids"].shape[1], written)
    return replace(reply, seconds=time.perf_counter() - started)
