"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_DB = Path("askance.db")

Db = Annotated[Path, Option(metavar="FILE", help="The study file.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Where = Annotated[
    str,
    Option(metavar="QUERY", help="Only the answers that match, such as 'run:2 severity:3-5'."),
]
Seed = Annotated[int | None, Option(help="Seeds the corruptions and subsets.  [default: 0]")]
ImageSize = Annotated[
    int | None, Option(help="Shrink the long side to this before corrupting.  [default: 640]")
]
Tiles = Annotated[
    bool | None, Option("--tiles", help="Let SmolVLM split the image, at about 8 times the cost.")
]
Device = Annotated[str | None, Option(help="cuda, mps or cpu.  [default: the fastest]")]
Precision = Annotated[
    str | None, Option(help="bfloat16, float16 or float32.  [default: by the hardware]")
]
Preset = Annotated[
    str | None, Option(help="Published settings, such as shikra-7b.  [default: by the model]")
]
LocalModel = Annotated[str | None, Option(help="[default: hf/HuggingFaceTB/SmolVLM-500M-Instruct]")]
Steps = Annotated[
    str | None,
    Option(metavar="N", help="PGD's steps (200), the probe's draws (4), dropout's passes (1000)."),
]
Budget = Annotated[
    str | None, Option(metavar="K", help="The largest change to a pixel, of 255.  [default: 3]")
]
Threshold = Annotated[
    str | None,
    Option(metavar="Z", help="Mask tokens this many standard deviations above the image's mean."),
]
SourceLayers = Annotated[
    str | None, Option(metavar="A-B", help="The encoder's layers that the map is read from.")
]
MaskingLayers = Annotated[
    str | None, Option(metavar="A-B", help="The encoder's layers in which tokens are masked.")
]
BaseUrl = Annotated[
    str | None, Option(help="The server of compatible/ models, such as http://localhost:8000/v1")
]
MaxCost = Annotated[float | None, Option(help="A run's spending limit, in US dollars.")]
MaxTokens = Annotated[int | None, Option(help="The limit for each reply.")]
ReasoningEffort = Annotated[str | None, Option(help="Such as low, medium or high.")]
Concurrency = Annotated[
    int | None, Option(help="Requests in flight for each provider.  [default: 8]")
]
Price = Annotated[
    str | None,
    Option(metavar="INPUT,OUTPUT", help="Dollars per million tokens. Replaces a list price."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Count and price it; ask nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Spend without asking first.")]
Benchmark = Annotated[
    str | None, Option(help="chair, pope or amber, where the path does not say which.")
]
Synonyms = Annotated[str | None, Option(metavar="FILE", help="CHAIR's vocabulary, or your own.")]
Data = Annotated[
    str | None, Option(metavar="DIR", help="A benchmark's official files, instead of a download.")
]
Images = Annotated[str | None, Option(metavar="DIR", help="Where a benchmark's images are.")]
Column = Annotated[
    list[str] | None,
    Option(
        metavar="ROLE=NAME",
        help="Say which column holds what, as in question=Frage. ignore=NAME leaves one out.",
    ),
]
Split = Annotated[str | None, Option(help="One split of a folder that holds several.")]
Draws = Annotated[str | None, Option(metavar="N", help="The probe's draws, whatever --steps is.")]
Passes = Annotated[str | None, Option(metavar="N", help="Dropout's passes, whatever --steps is.")]
Limit = Annotated[int | None, Option(help="A seeded subset of this many items.")]
Ids = Annotated[str | None, Option(help="Only these items, by id or image name.")]
Corruption = Annotated[str, Option(help="Applied if --severity is above 0.")]
Severity = Annotated[int, Option(help="0 (clean) to 5.")]
Graphics = Annotated[
    str | None, Option(help="auto, kitty, sixel or blocks.  [default: ASKANCE_GRAPHICS, or auto]")
]


def as_query(words: list[str]) -> str:
    """A query may be one quoted argument or several. Among several, each stays one term."""
    if len(words) == 1:
        return words[0]
    return " ".join(map(_one_term, words))


def _one_term(word: str) -> str:
    """The shell has taken the quotation marks from `question:"What is it"`."""
    if " " not in word or '"' in word:
        return word
    name, colon, value = word.partition(":")
    return f'{name}:"{value}"' if colon and " " not in name else f'"{word}"'
