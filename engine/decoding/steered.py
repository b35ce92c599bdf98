"""What the decoders that change attention have in common."""

from typing import ClassVar, Self

from pydantic import NonNegativeFloat

from askance.engine.decoding.interface import Decoder
from askance.engine.design.options import Layers, LayersField, scaled_layers
from askance.engine.errors import AskanceError

PUBLISHED_DEPTH = 32


class SteeredDecoder(Decoder):
    steers = True
    published_layers: ClassVar[Layers]

    alpha: NonNegativeFloat = 0.5
    layers: LayersField | None = None

    def fitted(self, depth: int) -> Self:
        layers = self.layers or scaled_layers(self.published_layers, PUBLISHED_DEPTH, depth)
        if layers[1] > depth:
            raise AskanceError(f"The language model has layers 1-{depth}. Choose among them.")
        return self.model_copy(update={"layers": layers})
