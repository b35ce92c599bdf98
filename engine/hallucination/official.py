"""The benchmarks' own files, fetched on first use from their publishers at a pinned commit."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from askance.engine.errors import AskanceError

HOST = "https://raw.githubusercontent.com"

_CHAIR = "LisaAnne/Hallucination/6e4d33c4bedf6dfcd24c61bf527f40714717be47/data"
_AMBER = "junyangwang0410/AMBER/534babf6bbfcce2e735c26289dedfb21cef3c939/data"
_POPE = "RUCAIBox/POPE/3df3ba1b110ecce25696989577fad583b67d4239/output/coco"


@dataclass(frozen=True, slots=True)
class Published:
    folder: str
    sha256: str


FILES = {
    "synonyms.txt": Published(
        _CHAIR, "b685537b36fe21b791c87151b96a991ceb582edff19f3da204dcc7a7905502f2"
    ),
    "annotations.json": Published(
        _AMBER, "db22a436c4836fbb295e60b4e80d519573077579fb7032f01b193c1bd022b797"
    ),
    "query_discriminative-existence.json": Published(
        f"{_AMBER}/query", "657cce3b3ccd02303998d7d27d1ce06bd210a7a55aa6c888b1b86d5a9dfd9849"
    ),
    "query_generative.json": Published(
        f"{_AMBER}/query", "b7e4c36596126ee36d2c3922638b7fa98743c26efda78fea2315f4425258d087"
    ),
    "relation.json": Published(
        _AMBER, "c4c1491e9bbc3209abc1888c12a1bf8413bdbab8a0d8be04b990a2e7680cf23e"
    ),
    "safe_words.txt": Published(
        _AMBER, "f92cf1123f4578a2630832fac3e6ac4de36212ea55859d3bed4fd233723f4043"
    ),
    "coco_pope_random.json": Published(
        _POPE, "ac25245170b975a5bdf9080b23fd431dfe6be458bc038259c1f4f09a6bef7994"
    ),
    "coco_pope_popular.json": Published(
        _POPE, "72c1a8ad45d0c13514f5f22598261df41d3b533854d29682e924db50ed8aa753"
    ),
    "coco_pope_adversarial.json": Published(
        _POPE, "420b3407db1fa9f1187a805dca41cb7b97fd91504e6c2179706188c107fb8ef8"
    ),
}


def official_file(name: str, folder: Path | None = None) -> Path:
    """From the user's `folder` if one is given, and then from nowhere else; or else downloaded."""
    if folder is None:
        return _download(name)
    if found := find_in(folder, name):
        return found
    raise AskanceError(f"{folder} has no {name}. Put it there, or leave out --data to download it.")


def find_in(folder: Path, name: str) -> Path | None:
    within = ("", "data", "query", "data/query", "coco", "output/coco")
    return next((path for part in within if (path := folder / part / name).is_file()), None)


def _download(name: str) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)
    url = f"{HOST}/{FILES[name].folder}/{name}"
    cache = os.getenv("ASKANCE_CACHE") or pooch.os_cache("askance")
    try:
        return Path(pooch.retrieve(url, f"sha256:{FILES[name].sha256}", name, cache))
    except (OSError, ValueError) as error:
        cause = (
            "it is not the published file" if type(error) is ValueError else type(error).__name__
        )
        flag = "--synonyms FILE" if name == "synonyms.txt" else "--data FOLDER"
        raise AskanceError(
            f"Cannot download {name} ({cause}). Get it from {url} and pass {flag}."
        ) from error
