"""Corrupts a picture with the imagecorruptions library, repeatably."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from types import FunctionType
from typing import Any

import numpy as np

from askance.engine.images.opencv import load_opencv
from askance.engine.images.picture import Picture
from askance.store.records import Condition, fingerprint

# These two ignore NumPy's generator and take a seed instead.
_TAKE_A_SEED = ("impulse_noise", "glass_blur")
_LIBRARIES = ("imagecorruptions-imaug", "numpy", "scipy", "scikit-image", "pillow", "numba")


def corrupt(picture: Picture, condition: Condition) -> Picture:
    """The result depends on the pixels and the condition alone, in any process or thread."""
    if condition.severity == 0:
        return picture
    draw = fingerprint(picture.digest, condition.corruption, condition.severity, condition.seed)
    seed = int(draw[:8], 16)
    options = {"seed": seed} if condition.corruption in _TAKE_A_SEED else {}
    function = _with_own_generator(condition.corruption, seed)
    with np.errstate(invalid="ignore"):
        levels = np.asarray(function(picture.to_pil(), condition.severity, **options))
    if condition.corruption == "spatter":
        # It divides by zero when no drop lands on the image, which would turn it black.
        levels = np.where(np.isnan(levels), picture.pixels, levels)
    return Picture(levels.astype(np.uint8))


@cache
def library_versions() -> str:
    versions = [f"{name} {version(name)}" for name in _LIBRARIES]
    return ", ".join([*versions, f"opencv {load_opencv().__version__}"])


class _SeededNumpy:
    """NumPy, except that `random` is a generator that nobody else draws from."""

    def __init__(self, seed: int) -> None:
        # RandomState's stream is frozen across NumPy releases; Generator's is not.
        self.random = np.random.RandomState(seed)

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


def _with_own_generator(name: str, seed: int) -> Callable[..., Any]:
    """The library's function, rebound so that it leaves NumPy's global random state alone.

    A lock would serialise the work, and would not stop other code from drawing in between.
    """
    load_opencv()
    from imagecorruptions import corruptions

    # Its stray prints would land in JSON output or on the app's screen.
    scope = {**vars(corruptions), "np": _SeededNumpy(seed), "print": lambda *_: None}
    for drawer in (name, "plasma_fractal"):
        original = scope[drawer]
        scope[drawer] = FunctionType(original.__code__, scope, argdefs=original.__defaults__)
    function: Callable[..., Any] = scope[name]
    return function
