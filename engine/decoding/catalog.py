"""The decoders by name."""

from askance.engine.decoding.beam import Beam
from askance.engine.decoding.devils import Devils
from askance.engine.decoding.greedy import Greedy
from askance.engine.decoding.interface import Decoder
from askance.engine.decoding.opera import OPERA
from askance.engine.decoding.pai import PAI
from askance.engine.decoding.sampling import Sampling
from askance.engine.decoding.vcd import VCD

DECODERS: dict[str, type[Decoder]] = {
    kind.name: kind for kind in (Greedy, Sampling, Beam, OPERA, VCD, PAI, Devils)
}


def seeded(name: str, seed: int) -> dict[str, int]:
    """The seed as a setting, for a decoder that draws."""
    return {"seed": seed} if "seed" in DECODERS[name].model_fields else {}
