"""Chooses the device and the precision."""

from dataclasses import dataclass

import torch

from askance.engine.errors import AskanceError


@dataclass(frozen=True, slots=True)
class Runtime:
    device: str
    precision: str

    @property
    def device_kind(self) -> str:
        return self.device.partition(":")[0]

    @property
    def dtype(self) -> torch.dtype:
        dtype: torch.dtype = getattr(torch, self.precision)
        return dtype


def choose_runtime(device: str | None = None, precision: str | None = None) -> Runtime:
    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    chosen = "cuda:0" if device == "cuda" else device or available[0]
    if chosen not in available:
        raise AskanceError(f"This machine has no device {device}. Use {' or '.join(available)}.")
    return Runtime(chosen, precision or _fastest_precision(chosen))


def _fastest_precision(device: str) -> str:
    """bfloat16 where the hardware has it. float16 is never chosen: it can overflow."""
    if device.startswith("cuda"):
        native = torch.cuda.get_device_capability(device)[0] >= 8
    elif device == "mps":
        native = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bfloat16" if native else "float32"
