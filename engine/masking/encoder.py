"""A vision encoder as masking sees it: stock modules, watched and changed through hooks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from askance.engine.masking.maps import Grid, TokenMask


class _DeepEnoughError(Exception):
    """Ends a forward pass after the last module that is wanted."""


@dataclass(frozen=True, slots=True)
class Layer:
    block: nn.Module
    projection: nn.Module
    """The module whose input is softmax(QK^T / sqrt d) V."""
    mlp: nn.Module


@dataclass(frozen=True)
class Encoder:
    tower: Callable[[Tensor], object]
    """Runs the stock encoder on normalised pixels [tiles, 3, height, width]."""
    patch_embedding: nn.Module
    layers: Sequence[Layer]
    """Up to the one that the projector reads."""
    outlet: nn.Module
    """The module whose output the projector gets."""
    mean: Tensor  # [3, 1, 1]
    std: Tensor
    patch_size: int
    class_tokens: int = 0
    unread_tokens: int = 0
    """Leading tokens that the projector is not given."""
    packed: Callable[[Tensor], Tensor] = lambda pixels: pixels
    """From pixels to what the patch embedding takes."""
    order: Callable[[Grid], Tensor] | None = None
    """For each token in the layers, its patch, if they do not run by rows."""
    recordable: bool = False
    """Whether a pass has been shown to run as a CUDA graph, which bars waiting for the device."""

    def denormalise(self, pixels: Tensor) -> Tensor:
        return (pixels * self.std + self.mean).clamp(0, 1)

    def grid(self, image: Tensor) -> Grid:
        return image.shape[-2] // self.patch_size, image.shape[-1] // self.patch_size

    def encode(self, image: Tensor) -> Tensor:
        """What the projector gets, [tiles, tokens, channels], for an image from 0 to 1."""
        return self._outputs(image, [self.outlet])[0][:, self.unread_tokens :]

    def hidden_states(self, image: Tensor, depth: int) -> list[Tensor]:
        """The first layers' outputs, each [tiles, tokens, channels]."""
        return self._outputs(image, [layer.block for layer in self.layers[:depth]])

    def by_rows(self, per_token: Tensor, grid: Grid) -> Tensor:
        """Put the last dimension from the layers' order into the map's."""
        return per_token[..., self.order(grid).argsort()] if self.order else per_token

    @contextmanager
    def masked(self, mask: TokenMask) -> Iterator[None]:
        """Eq. 4: zero the uncertain tokens' rows of the attention result, or of another site."""
        treatment, (rows, columns) = mask.treatment, mask.grid
        factors = torch.where(torch.from_numpy(mask.uncertain), treatment.keep, 1.0)
        factors = factors.to(self.mean.device)  # [tiles, tokens]
        ordered = factors[:, self.order(mask.grid)] if self.order else factors
        missing = self.class_tokens + rows * columns - factors.shape[1]
        per_row = nn.functional.pad(ordered, (missing, 0), value=1).reshape(-1, 1)

        def scaled(tokens: Tensor) -> Tensor:
            # A batch may hold the masked tiles several times over.
            repeats = tokens.reshape(-1, len(per_row), tokens.shape[-1])
            return (repeats * per_row.to(tokens.dtype)).reshape(tokens.shape)

        def scale_output(_module: nn.Module, _inputs: object, output: Any) -> Any:
            if isinstance(output, Tensor):
                return scaled(output)
            output.last_hidden_state = scaled(output.last_hidden_state)
            return output

        def scale_pixels(_module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            patches = factors[:, -rows * columns :].reshape(-1, 1, rows, columns)
            pixels = nn.functional.interpolate(patches, scale_factor=self.patch_size)
            if not self.order:
                # An image may be a few pixels larger than its whole patches.
                (height, width), size = inputs[0].shape[-2:], self.patch_size
                pixels = nn.functional.pad(pixels, (0, width % size, 0, height % size), value=1)
            weights = self.packed(pixels.expand(-1, 3, -1, -1)).to(inputs[0].dtype)
            return (inputs[0].reshape(-1, *weights.shape) * weights).reshape(inputs[0].shape)

        first, last = treatment.masking_layers or (1, 0)
        with ExitStack() as hooks:
            for layer in self.layers[first - 1 : last]:
                if treatment.site == "attention":
                    hook = layer.projection.register_forward_pre_hook(lambda _, x: scaled(x[0]))
                else:
                    module = layer.mlp if treatment.site == "mlp" else layer.projection
                    hook = module.register_forward_hook(scale_output)
                hooks.enter_context(hook)
            if treatment.site == "input":
                hooks.enter_context(self.patch_embedding.register_forward_pre_hook(scale_pixels))
            if treatment.site == "output":
                # Ahead of the hook with which transformers collects hidden states.
                hooks.enter_context(self.outlet.register_forward_hook(scale_output, prepend=True))
            yield

    def _outputs(self, image: Tensor, modules: Sequence[nn.Module]) -> list[Tensor]:
        outputs: list[Tensor] = []

        def keep(_module: nn.Module, _inputs: object, output: Any) -> None:
            tokens = output if isinstance(output, Tensor) else output.last_hidden_state
            outputs.append(tokens.reshape(len(image), -1, tokens.shape[-1]))
            if len(outputs) == len(modules):
                raise _DeepEnoughError

        with ExitStack() as hooks, suppress(_DeepEnoughError):
            for module in modules:
                hooks.enter_context(module.register_forward_hook(keep))
            self.tower((image - self.mean) / self.std)
        return outputs
