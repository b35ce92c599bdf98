"""A vision encoder as masking sees it: stock modules, watched and changed through hooks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from askance.engine.design.options import Layers
from askance.engine.masking.maps import TokenMask


class _DeepEnoughError(Exception):
    """Ends a forward pass after the last layer that is wanted."""


@dataclass(frozen=True)
class Encoder:
    encode: Callable[[Tensor], Tensor]
    """From normalised pixels [tiles, 3, height, width] to the tokens that the projector gets."""
    layers: Sequence[nn.Module]
    output_projections: Sequence[nn.Module]
    """For each layer, the module whose input is softmax(QK^T / sqrt d) V."""
    mean: Sequence[float]
    std: Sequence[float]
    patch_size: int

    def normalise(self, image: Tensor) -> Tensor:
        mean, std = self._statistics(image)
        return (image - mean) / std

    def denormalise(self, pixels: Tensor) -> Tensor:
        mean, std = self._statistics(pixels)
        return pixels * std + mean

    def hidden_states(self, image: Tensor, layers: Layers) -> Tensor:
        """The outputs [layers, tiles, tokens, channels] for an image from 0 to 1."""
        wanted = self.layers[layers[0] - 1 : layers[1]]
        states: list[Tensor] = []

        def keep(_layer: nn.Module, _inputs: object, output: Tensor) -> None:
            states.append(output)
            if len(states) == len(wanted):
                raise _DeepEnoughError

        with ExitStack() as hooks, suppress(_DeepEnoughError), torch.no_grad():
            for layer in wanted:
                hooks.enter_context(layer.register_forward_hook(keep))
            self.encode(self.normalise(image))
        return torch.stack(states)

    @contextmanager
    def masked(self, mask: TokenMask) -> Iterator[None]:
        """Eq. 4: zero the uncertain tokens' rows of the attention result, before its projection."""
        uncertain = torch.from_numpy(mask.uncertain).flatten(1)[..., None]  # [tiles, tokens, 1]

        def silence(_projection: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            return inputs[0].masked_fill(uncertain.to(inputs[0].device), 0)

        with ExitStack() as hooks:
            for projection in self.output_projections[mask.layers[0] - 1 : mask.layers[1]]:
                hooks.enter_context(projection.register_forward_pre_hook(silence))
            yield

    def _statistics(self, like: Tensor) -> tuple[Tensor, Tensor]:
        return like.new_tensor(self.mean)[:, None, None], like.new_tensor(self.std)[:, None, None]
