"""The paper's attack on the vision encoder: projected gradient ascent (Eq. 1)."""

from collections.abc import Callable

import torch
from torch import Tensor

from askance.engine.masking.encoder import Encoder

GREY_LEVEL = 1 / 255
_STEPS_BEFORE_RECORDING = 2
_STEPS_WORTH_RECORDING = 10


def attack(
    encoder: Encoder,
    image: Tensor,
    start: Tensor,
    budget: float,
    steps: int,
    progress: Callable[[float], None],
) -> Tensor:
    """The tiles [tiles, 3, height, width] that move the output furthest within the budget.

    The gradient at the clean image is exactly zero, so it starts from `start`, from -1 to 1.
    """
    reach = budget * GREY_LEVEL
    floor, ceiling = (image - reach).clamp_min(0), (image + reach).clamp_max(1)
    target = encoder.encode(image).float()
    attacked = (image + reach * start).clamp(floor, ceiling)

    def ascend() -> None:
        with torch.enable_grad():
            leaf = attacked.detach().requires_grad_()
            # The sum has the mean's gradient signs, does not underflow in half precision,
            # and keeps each tile's gradient its own.
            loss = (encoder.encode(leaf).float() - target).square().sum()
            (gradient,) = torch.autograd.grad(loss, leaf)
        attacked.add_(GREY_LEVEL * gradient.nan_to_num().sign()).clamp_(floor, ceiling)

    if image.is_cuda and encoder.recordable and steps >= _STEPS_WORTH_RECORDING:
        with torch.cuda.device(image.device):
            _replay(ascend, steps, progress)
    else:
        for step in range(steps):
            progress(step / steps)
            ascend()
    return attacked


def _replay(ascend: Callable[[], None], steps: int, progress: Callable[[float], None]) -> None:
    """A step is a thousand small kernels, which Python launches slower than the GPU runs them."""
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(_STEPS_BEFORE_RECORDING):
            ascend()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
        ascend()
    for step in range(_STEPS_BEFORE_RECORDING, steps):
        progress(step / steps)
        graph.replay()
        # Or the whole attack would be queued at once, past any chance to cancel it.
        torch.cuda.current_stream().synchronize()
