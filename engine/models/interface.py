"""What the runner needs from a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from askance.engine.decoding.greedy import Greedy
from askance.engine.decoding.interface import Decoder
from askance.engine.design.options import ModelChoice
from askance.engine.errors import AskanceError
from askance.engine.images.picture import Picture
from askance.engine.masking.maps import TokenMask, UncertaintyMap
from askance.engine.masking.settings import MapSettings, MaskDefaults
from askance.engine.models.prices import FREE, Rates
from askance.engine.monitor import Monitor

Finish = Literal["stop", "length", "blocked", "refused"]


@dataclass(frozen=True, slots=True)
class Request:
    picture: Picture | None
    """None only for a judge of imported answers that came without their images."""
    turns: tuple[str, ...]
    """The user's and the model's, by turns. The picture goes with the first."""
    max_tokens: int
    monitor: Monitor
    mask: TokenMask | None = None
    decoder: Decoder = field(default_factory=Greedy)
    seed: int = 0
    sampled: bool = False
    """Whether a local model draws its tokens, whatever the decoder. Hosted ones do anyway."""
    scored: bool = True
    """Whether the tokens' probabilities are wanted."""


@dataclass(frozen=True, slots=True)
class MapRequest:
    picture: Picture
    settings: MapSettings
    monitor: Monitor
    matched: UncertaintyMap | None = None
    """For a control, the map whose masked share it keeps."""
    under: TokenMask | None = None
    """A mask to hold in place, to see how much uncertainty it leaves."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    finish: Finish
    tokens: list[tuple[str, float]] | None = None
    """Each token with its log-probability under the model itself."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    """Reasoning included."""
    version: str | None = None
    reason: str | None = None
    """The provider's own word for why the reply ended."""
    sent: dict[str, Any] = field(default_factory=dict)
    """The request as it went out, with a hash in place of the image."""
    cost: float | None = None
    seconds: float | None = None
    """A local reply's share of the time of its batch."""
    undercounted: bool = False
    """Whether the server's token counts are too low to be believed."""

    def cost_at(self, rates: Rates | None) -> float | None:
        if self.undercounted and rates != FREE:
            return None
        if rates is None or self.input_tokens is None or self.output_tokens is None:
            return None
        return rates.cost(self.input_tokens, self.output_tokens)


class Model(ABC):
    """Cheap to make: weights load and connections open at the first request."""

    options: ClassVar[frozenset[str]]
    """The fields of `ModelOptions` that it takes."""
    local: ClassVar[bool] = False
    default_prompt: ClassVar[str] = "paper"
    answer_tokens: ClassVar[int] = 1024
    largest_image: ClassVar[int | None] = None
    """The long side, in pixels, above which the provider would shrink an image unannounced."""
    reasoning_tokens: ClassVar[int] = 0
    """Room added to a default token limit, where hidden reasoning counts against it."""

    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        self.name = f"{choice.provider}/{choice.model_id}"
        self.batched = bool(choice.batch_api)
        self.rates: Rates | None = None
        self.list_rates: Rates | None = None
        """The same, unless the user has given a price."""
        self.extra_tokens = 0
        """What it now adds to a request's token limit, having turned out to need more."""
        self.most_extra_tokens = 0

    @property
    def endpoint(self) -> str:
        """Models with the same endpoint share its limits, and its key and quota."""
        return self.choice.provider

    @property
    def concurrency(self) -> int | None:
        """How many trials a worker wants in hand, if that is not for the user's limits to say."""
        return None

    @property
    def workers(self) -> int:
        return 1

    @property
    def label(self) -> str:
        """The name, and how requests go if the name does not say."""
        return f"{self.name}, in batch jobs" if self.batched else self.name

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Whatever about the model can change a reply."""

    @abstractmethod
    async def ask(self, request: Request) -> Reply:
        """One attempt. Failures are raised as the errors in `failures`."""

    def token_limit(self, visible: int) -> int:
        """The user's limit, or else room for a reply of `visible` tokens and for reasoning."""
        return self.choice.max_tokens or visible + self.reasoning_tokens

    def counted_tokens(self, reply: Reply) -> tuple[int, int]:
        """The input and output tokens that count against a spending limit."""
        return reply.input_tokens or 0, reply.output_tokens or 0

    def check_ready(self) -> None:  # noqa: B027
        """Raise if something that requests will need is missing."""

    async def close(self) -> None:  # noqa: B027
        """Release connections and workers. A later request gets new ones."""

    def decoder(self, name: str, given: dict[str, Any]) -> Decoder:
        """The decoder with the user's settings, and the model's presets for the rest."""
        if name != Greedy.name:
            raise AskanceError(
                f"{self.name} cannot be decoded with {name}: a decoder chooses the tokens, "
                "which only a local hf/ model allows."
            )
        return Greedy()

    def mask_defaults(self, decoder: str) -> MaskDefaults:
        raise self._cannot_mask()

    async def estimate(self, request: MapRequest) -> UncertaintyMap:
        raise self._cannot_mask()

    def _cannot_mask(self) -> AskanceError:
        return AskanceError(
            f"{self.name} cannot be masked: masking changes the vision encoder, "
            "which only a local hf/ model exposes."
        )
