"""Reads the data files that ship with askance."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


def packaged_text(name: str) -> str:
    return files("askance.assets").joinpath(name).read_text(encoding="utf-8")


@cache
def packaged_toml(name: str) -> dict[str, Any]:
    return tomllib.loads(packaged_text(name))


def example_studies() -> dict[str, str]:
    names = sorted(file.name for file in files("askance.assets").joinpath("studies").iterdir())
    return {name.removesuffix(".toml"): packaged_text(f"studies/{name}") for name in names}
