"""One forward pass of the language model, for whatever many sequences have not read yet."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from askance.engine.decoding.context import Context, Span
from askance.engine.decoding.interface import Prediction
from askance.engine.models.local.batching.attention import Pass
from askance.engine.models.local.batching.cache import Cache
from askance.engine.models.local.batching.embedding import embed_images
from askance.engine.models.local.batching.layout import Layout, lay_out, unread_spans
from askance.engine.models.local.batching.sights import ImageRoot
from askance.engine.models.local.logits import sharpen
from askance.engine.models.local.weights import Weights

# Not cuDNN's, which makes a plan for each new shape, and the shapes change at every step.
_UNPLANNED_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def predict(weights: Weights, cache: Cache, contexts: Sequence[Context]) -> list[Prediction]:
    """Each context must end in a token that has not been read."""
    layout = lay_out(unread_spans(contexts))
    images = _images(weights, layout.spans)
    started = time.perf_counter()
    embeddings, positions = _inputs(weights, layout, images)
    this = Pass(
        layout, cache, embeddings.device, weights.architecture.language_depth, weights.unfused
    )
    inputs = {"inputs_embeds": embeddings[None], "position_ids": positions, "askance_pass": this}
    with sdpa_kernel(_UNPLANNED_KERNELS):
        hidden = weights.language(**inputs, use_cache=False).last_hidden_state[0]
    ends = [context.last for context in contexts if context.last]
    last = hidden[[layout.last_token(span) for span in ends]]
    head = weights.network.get_output_embeddings()
    logprobs = sharpen(head, (last,), head(last)).log_softmax(-1).cpu().numpy()
    for_each_token = (time.perf_counter() - started) / len(embeddings)
    for span in layout.spans:
        span.visible = None
        span.bill.seconds += for_each_token * len(span.tokens)
    return [Prediction(row, this.attention.get(s)) for row, s in zip(logprobs, ends, strict=True)]


Embedded = dict[Span, tuple[Tensor, Tensor | None]]


def _images(weights: Weights, spans: list[Span]) -> Embedded:
    heads = {s.root: s for s in spans if isinstance(s.root, ImageRoot) and s.parent is None}
    started, embedded = time.perf_counter(), {}
    for root, embeddings, positions in embed_images(weights, list(heads)):
        embedded[heads[root]] = embeddings, positions
        root.inputs = {}
        if positions is not None:
            root.shift = int(positions.max()) + 1 - len(embeddings)
    for span in embedded:
        span.bill.seconds += (time.perf_counter() - started) / len(embedded)
    return embedded


def _inputs(weights: Weights, layout: Layout, images: Embedded) -> tuple[Tensor, Tensor]:
    """Embeddings [tokens, channels], and positions [1, tokens] or [axes, 1, tokens]."""
    table, spans = weights.network.get_input_embeddings(), layout.spans
    tokens = np.concatenate([span.tokens for span in spans], dtype=np.int64)
    places = np.concatenate([s.start + s.root.shift + np.arange(len(s.tokens)) for s in spans])
    embeddings = table(torch.from_numpy(tokens).to(table.weight.device))
    positions = torch.from_numpy(places).to(table.weight.device)[None]
    for span, (image, own) in images.items():
        where = slice(layout.offsets[span], layout.last_token(span) + 1)
        embeddings[where] = image
        if own is not None:
            if positions.ndim == 2:
                positions = positions.repeat(len(own), 1, 1)
            positions[:, 0, where] = own
    return embeddings, positions
