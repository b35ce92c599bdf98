"""What a study file holds."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal

Task = Literal["open", "yesno", "count", "caption"]
Outcome = Literal["answered", "declined", "blocked", "truncated", "empty", "failed"]
Verdict = Literal["correct", "incorrect", "declined"]
GraderKind = Literal["rule", "judge", "person"]
ConfidenceSource = Literal["stated", "token", "agreement"]
FinalRule = Literal["queue", "exact"]
"""What becomes of free text that matches no reference: it is graded, or it is wrong."""
Status = Literal["counted", "explored", "removed", "superseded"]
"""Only counted answers are in the figures. A superseded one's item has left its data set."""
Origin = Literal["dataset", "typed", "import", "unknown"]
"""Where an item's question comes from. Format 1 did not say whether it was typed."""
Labels = dict[str, Any]
"""What a hallucination benchmark knows about an item: its objects, or its splits."""
Interval = tuple[float, float]

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def fingerprint(*parts: object) -> str:
    """A 128-bit key for JSON values, the same on every machine."""
    return hashlib.sha256(_CANONICAL.encode(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Condition:
    """How an image is damaged. The defaults stand for the clean image."""

    corruption: str = "none"
    severity: int = 0
    seed: int = 0

    def __str__(self) -> str:
        return f"{self.corruption} {self.severity}" if self.severity else "clean"


@dataclass(frozen=True, slots=True)
class StoredItem:
    id: str
    dataset: str
    name: str
    """The item's id in its data set, if it has one."""
    image: str
    source: str
    """Hash of the image file's bytes."""
    question: str
    task: Task
    references: tuple[str, ...]
    final_rule: FinalRule = "queue"
    labels: Labels = field(default_factory=dict, hash=False)
    origin: Origin = "dataset"
    votes: bool = False
    """Whether the references are people's votes, as in VQA, and not each right by itself."""


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The words that captions are scored with."""

    id: str
    name: str
    words: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Setup:
    """A model with every setting that can change its reply."""

    id: str
    model: str
    prompt: str
    mask: str
    decoder: str
    confidence_source: ConfidenceSource
    """The kind of confidence that figures use unless another is asked for."""
    image_size: int
    settings: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Rendition:
    """What a corrupted image looked like when a model was first shown it."""

    pixels: str
    libraries: str


@dataclass(frozen=True, slots=True)
class Reading:
    """Everything read from a reply's text."""

    outcome: Outcome
    answer: str = ""
    confidence: float | None = None
    interval: Interval | None = None


@dataclass(frozen=True, slots=True)
class NewAnswer:
    trial: str
    item: StoredItem
    setup: Setup
    condition: Condition
    text: str
    reading: Reading
    follow_up: str | None = None
    token_confidence: float | None = None
    agreement: float | None = None
    map_key: str | None = None
    masked_fraction: float | None = None
    uncertainty: float | None = None
    """The level of the image's map, before scaling."""
    mask_seconds: float | None = None
    """What the map took to estimate. Answers that share a map all carry it."""
    error: str | None = None
    model_version: str | None = None
    cost: float | None = None
    seconds: float | None = None
    created: str | None = None
    exchanges: list[dict[str, Any]] = field(default_factory=list)
    """Each request as it was sent, with its raw reply."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A stored answer, with the grade that stands."""

    id: int
    trial: str
    item: StoredItem
    setup: Setup
    condition: Condition
    text: str
    reading: Reading
    follow_up: str | None
    token_confidence: float | None
    agreement: float | None
    map_key: str | None
    error: str | None
    case_key: str | None
    """Shared by the same answer to the same item. None if it cannot be graded."""
    verdict: Verdict | None
    graded_by: GraderKind | None
    status: Status


@dataclass(frozen=True, slots=True)
class Case:
    """The unit of grading, and what the rules make of it."""

    key: str
    rule: str | None = None
    verdict: Verdict | None = None
    soft_accuracy: float | None = None


@dataclass(frozen=True, slots=True)
class Grader:
    kind: GraderKind
    name: str
