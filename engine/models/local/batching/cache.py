"""Keys and values in numbered slots, as many as fit in the memory at hand."""

from typing import Any

import psutil
import torch
from torch import Tensor

_FEWEST_SLOTS = 4096
# The rest is for the passes themselves, for the encoder's gradients, and for other programs.
_GPU_SHARE, _SHARED_MEMORY_SHARE = 0.7, 0.3


class Cache:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._layers: dict[int, Tensor] = {}  # [key heads then value heads, slots, channels]
        self._scratch = torch.empty(0)

    def write(self, layer: int, slots: Tensor, entries: Tensor, needed: int) -> None:
        """`entries` are [tokens, key heads then value heads, channels]."""
        entries = entries.transpose(0, 1)
        kept = self._layers.get(layer, entries[:, :0])
        if kept.shape[1] < needed:
            size = max(needed, min(max(2 * needed, _FEWEST_SLOTS), self.capacity))
            grown = entries.new_empty(len(entries), size, entries.shape[2])
            grown[:, : kept.shape[1]] = kept
            kept = self._layers[layer] = grown
        kept.index_copy_(1, slots, entries)

    def read(self, layer: int, slots: Tensor) -> Tensor:
        """Valid until the next read: new memory for each would cost more than the copy."""
        kept = self._layers[layer]
        heads, _, channels = kept.shape
        size = heads * len(slots) * channels
        if len(self._scratch) < size:
            self._scratch = kept.new_empty(size + size // 4)
        return torch.index_select(
            kept, 1, slots, out=self._scratch[:size].view(heads, -1, channels)
        )


def cache_capacity(network: Any) -> int:
    text, table = network.config.text_config, network.get_input_embeddings().weight
    heads = text.num_attention_heads
    channels = getattr(text, "head_dim", None) or text.hidden_size // heads
    numbers = 2 * text.num_hidden_layers * getattr(text, "num_key_value_heads", heads) * channels
    if table.is_cuda:
        torch.cuda.empty_cache()
        room = _GPU_SHARE * torch.cuda.mem_get_info(table.device)[0]
    else:
        room = _SHARED_MEMORY_SHARE * psutil.virtual_memory().available
    return int(room / (numbers * table.element_size()))
