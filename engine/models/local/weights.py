"""Keeps one model's weights in memory, for one thread at a time."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from askance.engine.models.failures import ModelUnavailableError
from askance.engine.models.local.checkpoint import Checkpoint
from askance.engine.models.local.runtime import Runtime
from askance.engine.monitor import Monitor


@dataclass
class Weights:
    network: Any
    processor: Any
    last_image: tuple[object, Any] | None = None
    """The key-value cache of the latest image, and what identifies it."""


_in_use = threading.Lock()
_loaded: dict[tuple[Checkpoint, Runtime], Weights] = {}


@contextmanager
def borrowed(checkpoint: Checkpoint, runtime: Runtime, monitor: Monitor) -> Iterator[Weights]:
    """Masks are hooks on shared modules, so two requests must never overlap."""
    while not _in_use.acquire(timeout=0.1):
        monitor.check()
    try:
        if (checkpoint, runtime) not in _loaded:
            if _loaded:
                _loaded.clear()
                gc.collect()
            _loaded[checkpoint, runtime] = _load(checkpoint, runtime, monitor)
        yield _loaded[checkpoint, runtime]
    finally:
        _in_use.release()


def _load(checkpoint: Checkpoint, runtime: Runtime, monitor: Monitor) -> Weights:
    checkpoint.fetch(monitor)
    monitor.report(f"Loading {checkpoint.source}")
    import transformers

    transformers.logging.disable_progress_bar()
    folder = str(checkpoint.folder)
    try:
        processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        loader: Any = transformers.AutoModelForImageTextToText
        network, loading = loader.from_pretrained(
            folder,
            dtype=runtime.dtype,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
        )
        if loading["missing_keys"]:
            raise ValueError(f"{len(loading['missing_keys'])} of its weights are missing")
        network.requires_grad_(False).to(runtime.device).eval()
    except Exception as error:  # Each file format's reader has errors of its own.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelUnavailableError(
            f"Cannot load hf/{checkpoint.source}: {cause}. askance runs vision-language models "
            "that transformers supports, with safetensors weights that fit in memory."
        ) from error
    return Weights(network, processor)
