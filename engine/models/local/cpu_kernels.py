"""Quicker attention and linear layers for a CPU in bfloat16.

PyTorch's fused attention does not use AVX-512's bfloat16 instructions, and its matrix product does.
"""

from typing import Any

import torch
from torch import Tensor, nn

BY_HEAD = "askance_by_head"
_FEWEST_TOKENS = 256


def suits(device: str, dtype: torch.dtype) -> bool:
    if device != "cpu" or dtype != torch.bfloat16 or not torch.backends.mkldnn.is_available():
        return False
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16")) and not capabilities.get("amx_bf16")


def attend_by_head(
    _module: nn.Module,
    query: Tensor,  # [tiles, heads, tokens, channels]
    key: Tensor,
    value: Tensor,
    *_: object,
    scaling: float,
    **__: Any,
) -> tuple[Tensor, None]:
    """For a vision encoder, whose tiles no adapter pads. One head's scores fit a core's cache."""
    if query.shape[2] < _FEWEST_TOKENS:
        fused = nn.functional.scaled_dot_product_attention(query, key, value, scale=scaling)
        return fused.transpose(1, 2), None
    nothing = query.new_zeros(())

    def tile(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        heads = [
            torch.addmm(nothing, q, k.T, beta=0, alpha=scaling).softmax(-1) @ v
            for q, k, v in zip(queries, keys, values, strict=True)
        ]
        return torch.stack(heads, dim=1)

    return torch.stack([tile(*each) for each in zip(query, key, value, strict=True)]), None


class PackedLinear(nn.Module):
    """A linear layer in oneDNN's own layout, which the stock one rebuilds at every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight, None)
        self._bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        product = torch.ops.mkldnn._linear_pointwise
        outputs: Tensor = product(inputs, self._weight, self._bias, "none", [], "")
        return outputs


def can_pack() -> bool:
    """The two operators are private to PyTorch, so any release may drop or change them."""
    linear = nn.Linear(64, 32, device="meta")
    random = torch.Generator().manual_seed(0)
    inputs, weight, bias = (
        torch.randn(shape, generator=random).bfloat16() for shape in [(2, 3, 64), (32, 64), (32,)]
    )
    linear.weight, linear.bias = nn.Parameter(weight, False), nn.Parameter(bias, False)
    try:
        torch.testing.assert_close(
            PackedLinear(linear)(inputs), linear(inputs), rtol=0.02, atol=0.1
        )
    except Exception:  # A changed operator may raise anything.
        return False
    return True


def pack_linear_layers(language: nn.Module) -> None:
    """Where they cannot be packed, the stock layers stay. They are only slower."""
    if not can_pack():
        return
    for name, module in list(language.named_modules()):
        if isinstance(module, nn.Linear):
            language.set_submodule(name, PackedLinear(module))
