"""The output layer, with its leading logits in full precision."""

import torch
from torch import Tensor, nn

from askance.engine.models.failures import RequestError

_SHARPENED = 32


def sharpen(head: nn.Linear, inputs: tuple[Tensor], logits: Tensor) -> Tensor:
    """A forward hook that works out the leading logits again in float32.

    bfloat16 holds a logit near 20 only to the nearest 0.125, which moves a probability by up to
    three points and lets "Yes" and "No" tie exactly.
    """
    if logits.dtype == torch.float32:
        return logits
    leading = logits.topk(min(_SHARPENED, logits.shape[-1])).indices  # [..., k]
    exact = (head.weight[leading].float() @ inputs[0].float()[..., None])[..., 0]
    if head.bias is not None:
        exact += head.bias[leading]
    return logits.float().scatter(-1, leading, exact)


def overflow() -> RequestError:
    return RequestError("The model's numbers overflowed. Try --precision float32.")
