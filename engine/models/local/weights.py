"""A model in memory."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from askance.engine.errors import StoppedError
from askance.engine.masking.encoder import Encoder
from askance.engine.models.failures import ModelUnavailableError
from askance.engine.models.local import cpu_kernels, lora
from askance.engine.models.local.architecture import Architecture
from askance.engine.models.local.batching import attention
from askance.engine.models.local.checkpoint import Checkpoint
from askance.engine.models.local.prompting import Prompter
from askance.engine.models.local.runtime import Runtime
from askance.engine.monitor import Monitor
from askance.engine.text import first_line


@dataclass(frozen=True, slots=True)
class Source:
    """What to load, and how to run it."""

    checkpoint: Checkpoint
    runtime: Runtime
    tiles: bool
    batch_size: int | None


@dataclass(frozen=True)
class Weights:
    network: Any
    processor: Any
    architecture: Architecture

    @cached_property
    def encoder(self) -> Encoder:
        return self.architecture.adapter().encoder(self.network, self.processor)

    @cached_property
    def language(self) -> Any:
        """The language model without its output layer. BLIP-2 wraps it once more."""
        return self.network.get_decoder().get_decoder()

    @cached_property
    def unfused(self) -> bool:
        """It rounds scores to bfloat16, which has been measured only on Llama layers."""
        on_cpu = cpu_kernels.suits(self.network.device.type, self.network.dtype)
        return on_cpu and self.network.config.text_config.model_type == "llama"

    @cached_property
    def prompter(self) -> Prompter:
        """A reply ends at any token that a configuration or the tokenizer calls an end."""
        generators = self.network, getattr(self.network, "language_model", self.network)
        ends = {self.processor.tokenizer.eos_token_id}
        for each in generators:
            ids = getattr(each, "generation_config", self.network.generation_config).eos_token_id
            ends |= set(ids if isinstance(ids, list) else [ids])
        return Prompter(self.processor, self.architecture.family, frozenset(ends - {None}))

    def placed(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        device, dtype = self.network.device, self.network.get_input_embeddings().weight.dtype
        return {
            name: each.to(device).to(dtype) if each.is_floating_point() else each.to(device)
            for name, each in inputs.items()
        }


def load_network(source: Source, monitor: Monitor) -> tuple[Any, Any]:
    """The network and its processor."""
    checkpoint, runtime = source.checkpoint, source.runtime
    checkpoint.fetch(monitor)
    lora.check_applicable(checkpoint.source, checkpoint.folder)
    monitor.report(f"Loading {checkpoint.source}")
    import transformers

    transformers.logging.disable_progress_bar()
    folder = str(checkpoint.folder)
    try:
        processor = _load_processor(checkpoint, monitor)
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
    except (ModelUnavailableError, StoppedError):
        raise
    except Exception as error:  # Each file format's reader has errors of its own.
        raise ModelUnavailableError(
            f"Cannot load hf/{checkpoint.source}: {first_line(error)}. askance runs "
            "vision-language models that transformers supports, with safetensors weights that "
            "fit in memory."
        ) from error
    return network, processor


def _load_processor(checkpoint: Checkpoint, monitor: Monitor) -> Any:
    """transformers puts the main tokenizer in the place of a missing one, which changes replies."""
    from transformers import AutoProcessor

    load = partial(AutoProcessor.from_pretrained, str(checkpoint.folder), trust_remote_code=False)
    processor = load()
    if _missing_tokenizer(processor, checkpoint.folder):
        checkpoint.fetch_processor_folders(monitor)
        processor = load()
    if name := _missing_tokenizer(processor, checkpoint.folder):
        raise ModelUnavailableError(
            f"hf/{checkpoint.source} lacks the tokenizer in {name}/, without which its replies "
            "would be wrong. Copy that folder from the model's original repository."
        )
    return processor


def _missing_tokenizer(processor: Any, folder: Path) -> str | None:
    for name, part in vars(processor).items():
        is_second = name != "tokenizer" and hasattr(part, "convert_tokens_to_ids")
        if is_second and not (folder / name / "tokenizer_config.json").exists():
            return str(name)
    return None


def prepared(network: Any, processor: Any, source: Source) -> Weights:
    """Give this one network askance's attention functions, through transformers' registry."""
    from transformers import AttentionInterface

    AttentionInterface.register(attention.NAME, attention.attend)
    AttentionInterface.register(cpu_kernels.BY_HEAD, cpu_kernels.attend_by_head)
    if source.runtime.device_kind == "cuda" and source.runtime.precision == "float32":
        # cuDNN's default would round the patch embedding to ten bits.
        torch.backends.cudnn.allow_tf32 = False
    weights = Weights(network, processor, Architecture(network.config, source.tiles))
    architecture, chosen = weights.architecture, {}
    on_cpu = cpu_kernels.suits(source.runtime.device, source.runtime.dtype)
    if architecture.family and on_cpu:
        chosen["vision_config"] = cpu_kernels.BY_HEAD
    if not architecture.cannot_batch:
        chosen["text_config"] = attention.NAME
        # An adapter's layers read the weights of the linear layers within them.
        if on_cpu and not lora.has_adapter(source.checkpoint.folder):
            cpu_kernels.pack_linear_layers(weights.language)
    if chosen:
        network.set_attn_implementation(chosen)
    return weights
