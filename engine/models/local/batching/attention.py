"""The language model's attention, over keys and values that lie in numbered slots."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from askance.engine.decoding.context import Span
from askance.engine.decoding.interface import Scores
from askance.engine.models.local.batching.cache import Cache
from askance.engine.models.local.batching.layout import Bucket, Layout

NAME = "askance_shared_cache"


@dataclass(frozen=True, slots=True)
class _Placed:
    """A bucket on the device."""

    bucket: Bucket
    queries: Tensor
    slots: Tensor
    bias: Tensor  # [1, groups, heads for each key head * queries, keys]
    on_image: Tensor  # [groups, 1, 1, keys]


class Pass:
    """What one forward pass hands to each layer's attention."""

    def __init__(
        self, layout: Layout, cache: Cache, device: torch.device, depth: int, unfused: bool
    ) -> None:
        self.attention: dict[Span, Scores] = {}
        self._layout = layout
        self._cache = cache
        self._depth = depth
        self._unfused = unfused
        slots = np.concatenate([span.slots for span in layout.spans], dtype=np.int64)
        self._needed = layout.spans[0].root.slots.count
        self._slots = torch.from_numpy(slots).to(device)
        self._results = torch.from_numpy(layout.results).to(device)
        self._placed: list[_Placed] = []

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """From [tokens, heads, channels] to the same shape."""
        if not self._placed:
            sharing = query.shape[1] // key.shape[1]
            self._placed = [_place(bucket, query, sharing) for bucket in self._layout.buckets]
        self._cache.write(layer, self._slots, torch.cat([key, value], 1), self._needed)
        results = [self._bucket(each, layer, query, scale) for each in self._placed]
        whole = torch.cat(results) if len(results) > 1 else results[0]
        return whole.index_select(0, self._results)

    def _bucket(self, placed: _Placed, layer: int, query: Tensor, scale: float) -> Tensor:
        bucket, (_, heads, channels) = placed.bucket, query.shape
        groups, height, width = bucket.visible.shape
        entries = self._cache.read(layer, placed.slots).view(2, -1, groups, width, channels)
        keys, values = entries  # [key heads, groups, keys, channels]
        # Heads that share keys count as more queries, so the keys are never repeated.
        by_head = (len(keys), groups, heads // len(keys), height, -1)
        queries = query.index_select(0, placed.queries).view(
            groups, height, len(keys), -1, channels
        )
        queries = queries.permute(2, 0, 3, 1, 4).reshape(len(keys), groups, -1, channels)
        bias, steering = placed.bias, bucket.steering
        if steering and steering.layers[0] <= layer + 1 <= steering.layers[1]:
            scores = (queries @ keys.mT * scale).view(by_head).transpose(0, 1)
            boost = steering.boost(scores.flatten(1, 2)) * placed.on_image
            bias = bias + boost.reshape(scores.shape).transpose(0, 1).flatten(2, 3)
        if bucket.watched and layer + 1 == self._depth:
            weights = (queries.float() @ keys.float().mT * scale + bias).softmax(-1)
            largest = weights.view(by_head).amax(dim=(0, 2)).cpu().numpy()
            for span, group, row, own in bucket.watched:
                self.attention[span] = largest[group, row, own]
        mixed: Tensor
        if self._unfused:
            mixed = torch.add(bias, queries @ keys.mT, alpha=scale).softmax(-1) @ values
        else:
            mixed = nn.functional.scaled_dot_product_attention(
                queries, keys, values, bias, scale=scale
            )
        return mixed.reshape(by_head).permute(1, 3, 0, 2, 4).reshape(-1, heads, channels)


def _place(bucket: Bucket, like: Tensor, sharing: int) -> _Placed:
    def moved(array: Any) -> Tensor:
        return torch.from_numpy(array).to(like.device)

    visible = moved(bucket.visible).repeat(1, sharing, 1)[None]
    bias = torch.where(visible, 0, -torch.inf).to(like.dtype)
    on_image = moved(bucket.on_image)[:, None, None]
    return _Placed(
        bucket, moved(bucket.queries.ravel()), moved(bucket.slots.ravel()), bias, on_image
    )


def attend(
    module: Any,
    query: Tensor,  # [1, heads, tokens, channels]
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    scaling: float,
    askance_pass: Pass,
    **_: Any,
) -> tuple[Tensor, None]:
    query, key, value = (each[0].transpose(0, 1) for each in (query, key, value))
    return askance_pass.attend(module.layer_idx, query, key, value, scaling)[None], None
