"""Makes sure that a LoRA or other PEFT adapter beside a model's weights is never passed over."""

from importlib.util import find_spec
from pathlib import Path

from askance.engine.models.failures import ModelUnavailableError

ADAPTER_CONFIG = "adapter_config.json"
_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_MERGING = "merge it into its base model with peft's merge_and_unload, and name the merged folder"


def has_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_CONFIG).exists() or any(folder.glob("adapter_model.*"))


def check_has_base(source: str, folder: Path) -> None:
    if has_adapter(folder) and not (folder / "config.json").exists():
        raise ModelUnavailableError(f"hf/{source} is an adapter alone. First {_MERGING}.")


def check_applicable(source: str, folder: Path) -> None:
    """transformers applies an adapter if peft is installed, and otherwise leaves it out unsaid."""
    if not has_adapter(folder):
        return
    if find_spec("peft") is None:
        raise ModelUnavailableError(
            f"hf/{source} has an adapter, which needs peft. Run `pip install peft`, or {_MERGING}."
        )
    for name in (ADAPTER_CONFIG, _ADAPTER_WEIGHTS):
        if not (folder / name).exists():
            raise ModelUnavailableError(
                f"hf/{source} has an adapter with no {name}. Add that file, or {_MERGING}."
            )
