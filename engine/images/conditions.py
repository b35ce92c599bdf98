"""The corruptions on offer, and the conditions that they form."""

from collections.abc import Iterable

from askance.engine.errors import AskanceError, unknown
from askance.store.records import Condition

# The paper's three come first.
CORRUPTIONS = (
    "gaussian_noise",
    "defocus_blur",
    "jpeg_compression",
    "shot_noise",
    "impulse_noise",
    "speckle_noise",
    "gaussian_blur",
    "glass_blur",
    "motion_blur",
    "zoom_blur",
    "snow",
    "frost",
    "fog",
    "spatter",
    "brightness",
    "contrast",
    "saturate",
    "elastic_transform",
    "pixelate",
)
DEFAULT_CORRUPTIONS = CORRUPTIONS[:3]
SEVERITIES = (0, 1, 2, 3, 4, 5)

# These draw no random numbers, so a new seed must not make a new trial of them.
SEEDLESS = frozenset(
    {
        "defocus_blur",
        "jpeg_compression",
        "gaussian_blur",
        "zoom_blur",
        "brightness",
        "contrast",
        "saturate",
        "pixelate",
    }
)


def corruption_name(typed: str) -> str:
    name = typed.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in CORRUPTIONS:
        raise unknown("corruption", typed, CORRUPTIONS)
    return name


def make_condition(corruption: str, severity: int, seed: int = 0) -> Condition:
    name = corruption_name(corruption)
    if severity not in SEVERITIES:
        raise AskanceError(f"Severity {severity} does not exist. Use 0 (clean) to 5.")
    if severity == 0:
        return Condition()
    return Condition(name, severity, 0 if name in SEEDLESS else seed)


def make_conditions(
    corruptions: Iterable[str], severities: Iterable[int], seed: int
) -> list[Condition]:
    """Every pairing, with the clean image once."""
    ordered = sorted(severities)
    pairs = (make_condition(name, severity, seed) for name in corruptions for severity in ordered)
    return list(dict.fromkeys(pairs))
