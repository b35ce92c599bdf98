"""Finds the files of one split of a data set."""

import re
from collections import defaultdict
from pathlib import Path

from askance.engine.errors import AskanceError, unknown
from askance.engine.text import some_of

# What marks a folder as more than a folder of images, in order of preference.
_INDEXES = (
    "labels.json",
    "*_questions.json",
    *(f"{within}metadata.{kind}" for within in ("", "*/") for kind in ("jsonl", "csv", "parquet")),
    "*.parquet",
    "data/*.parquet",
)
_SHARD = re.compile(r"-\d+-of-(\d+).*")


def unsharded(stem: str) -> str:
    return _SHARD.sub("", stem)


def split_files(path: Path, split: str | None) -> tuple[list[Path], list[str]]:
    """The files to read, which a folder of images has none of, and notes on what is left out."""
    if path.is_dir():
        files, notes = _in_folder(path, split)
    else:
        files = _shards_like(path)
        notes = [f"its whole split is read, from {len(files)} shards."] if len(files) > 1 else []
    if split and (not files or _split_of(files[0]) != split):
        raise AskanceError(f"{path} has no split {split!r}. Leave out --split, or name a folder.")
    shard = _SHARD.search(files[0].stem) if files else None
    if shard and len(files) > int(shard[1]):
        raise AskanceError(f"{files[0].parent} has two files for one shard. Remove the older ones.")
    if shard and len(files) < int(shard[1]):
        notes = [f"only {len(files)} of the split's {int(shard[1])} shards are there.", *notes]
    return files, notes


def _in_folder(folder: Path, split: str | None) -> tuple[list[Path], list[str]]:
    found = [
        sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        for pattern in _INDEXES
    ]
    everything = list(dict.fromkeys(path for files in found for path in files))
    if split and everything:
        found = [[path for path in files if _split_of(path) == split] for files in found]
        if not any(found):
            raise unknown("split", split, dict.fromkeys(map(_split_of, everything)))
    files = next(filter(None, found), [])
    by_set = defaultdict[tuple[Path, str], list[Path]](list)
    for path in files:
        by_set[path.parent, unsharded(path.stem)].append(path)
    if len(by_set) > 1:
        splits = [_split_of(paths[0]) for paths in by_set.values()]
        raise AskanceError(
            f"{folder} holds several data sets ({some_of(splits)}). "
            f"Choose one, as in --split {splits[0]}, or name its file."
        )
    others = [path.relative_to(folder).as_posix() for path in everything if path not in files]
    return files, [f"these files are not used: {some_of(others)}."] if others and not split else []


def _shards_like(path: Path) -> list[Path]:
    def split(file: Path) -> object:
        shard = _SHARD.search(file.stem)
        return shard and (unsharded(file.stem), shard[1], file.suffix)

    if not split(path):
        return [path]
    return sorted(file for file in path.parent.iterdir() if split(file) == split(path))


def _split_of(path: Path) -> str:
    if path.stem in ("labels", "metadata"):
        return path.absolute().parent.name
    if path.stem.endswith("_questions"):
        return path.stem.split("_")[-2]
    return unsharded(path.stem)
