"""Generates one reply, with the probability of each token."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from askance.engine.masking.maps import TokenMask
from askance.engine.models.failures import RequestError
from askance.engine.models.interface import Reply, Request
from askance.engine.models.local.families import Family
from askance.engine.models.local.weights import Weights

_TEXT_INPUTS = ("input_ids", "attention_mask")
_SHARPENED = 32


@torch.no_grad()
def generate(weights: Weights, family: Family | None, tiles: bool, request: Request) -> Reply:
    network, tokenizer = weights.network, weights.processor.tokenizer
    request.monitor.report("Answering")
    inputs = _inputs(weights, family.image_options(tiles) if family else {}, request)
    prompt_length = inputs["input_ids"].shape[1]
    if family and request.picture:
        # transformers 5 renamed this argument part way through.
        is_new = "cache" in inspect.signature(network.forward).parameters
        argument = "cache" if is_new else "past_key_values"
        identity = (request.picture.digest, tiles, request.mask and request.mask.identity)
        cache = _image_cache(weights, family, identity, request.mask, inputs, argument)
        inputs = {name: inputs[name] for name in _TEXT_INPUTS} | {argument: cache}

    def watch(ids: Tensor, *_: object, **__: object) -> Tensor:
        so_far = tokenizer.decode(ids[0, prompt_length:], skip_special_tokens=True)
        request.monitor.report("Answering", text=so_far)
        return ids.new_zeros(1, dtype=torch.bool)

    with network.get_output_embeddings().register_forward_hook(_sharpen):
        output = network.generate(
            **inputs,
            max_new_tokens=request.max_tokens,
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,
            logits_processor=[] if request.sample_seed is None else [_sampler(request.sample_seed)],
            stopping_criteria=[watch],
            output_logits=True,
            return_dict_in_generate=True,
        )
    ids = output.sequences[0, prompt_length:].tolist()
    end_ids = network.generation_config.eos_token_id
    ended = ids[-1] in (end_ids if isinstance(end_ids, list) else [end_ids])
    spoken = ids[:-1] if ended else ids
    logprobs = [
        float(logits[0].float().log_softmax(-1)[token])
        for token, logits in zip(spoken, output.logits, strict=False)
    ]
    if not torch.tensor(logprobs).isfinite().all():
        raise RequestError("The model's numbers overflowed. Try --precision float32.")
    return Reply(
        text=tokenizer.decode(spoken, skip_special_tokens=True),
        finish="stop" if ended else "length",
        tokens=[(tokenizer.decode([token]), p) for token, p in zip(spoken, logprobs, strict=True)],
        input_tokens=prompt_length,
        output_tokens=len(ids),
        sent={"turns": request.turns, "image": request.picture and request.picture.digest},
    )


def _sampler(seed: int) -> Callable[[Tensor, Tensor], Tensor]:
    """The argmax under Gumbel noise is a draw from the softmax, with no global random state."""
    generator = torch.Generator().manual_seed(seed)

    def add_noise(_ids: Tensor, scores: Tensor) -> Tensor:
        noise = torch.empty(scores.shape).exponential_(generator=generator).log()
        return scores - noise.to(scores.device)

    return add_noise


def _sharpen(head: nn.Linear, inputs: tuple[Tensor], logits: Tensor) -> Tensor:
    """Work out the leading logits again in float32.

    bfloat16 holds a logit near 20 only to the nearest 0.125, which moves a probability by up to
    three points and lets "Yes" and "No" tie exactly.
    """
    if logits.dtype == torch.float32:
        return logits
    leading = logits.topk(_SHARPENED).indices  # [batch, positions, k]
    exact = (head.weight[leading].float() @ inputs[0].float()[..., None])[..., 0]
    if head.bias is not None:
        exact += head.bias[leading]
    return logits.float().scatter(-1, leading, exact)


def _inputs(weights: Weights, image_options: dict[str, Any], request: Request) -> dict[str, Any]:
    messages: list[dict[str, Any]] = [
        {
            "role": "assistant" if place % 2 else "user",
            "content": [{"type": "text", "text": _inert(turn, weights.processor.tokenizer)}],
        }
        for place, turn in enumerate(request.turns)
    ]
    if request.picture:
        messages[0]["content"].insert(0, {"type": "image"})
    text = weights.processor.apply_chat_template(messages, add_generation_prompt=True)
    start = weights.processor.tokenizer.bos_token
    inputs = weights.processor(
        text=text,
        images=[request.picture.to_pil()] if request.picture else None,
        add_special_tokens=not (start and text.startswith(start)),
        return_tensors="pt",
        **image_options,
    )
    return dict(inputs.to(weights.network.device, dtype=weights.network.dtype))


def _inert(text: str, tokenizer: Any) -> str:
    """Break up control tokens, so that "<image>" in a question stays text."""
    if "<" in text or "[" in text:
        for token in tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
    return text


def _image_cache(
    weights: Weights,
    family: Family,
    identity: object,
    mask: TokenMask | None,
    inputs: dict[str, Any],
    argument: str,
) -> Any:
    """The key-value cache up to the image's last token, shared by every question about it.

    The prompt is split there whether or not the cache is reused, so a reply does not depend on
    what was asked before it.
    """
    network = weights.network
    length = int((inputs["input_ids"][0] == network.config.image_token_id).nonzero()[-1]) + 1
    kept = weights.last_image
    if kept and kept[0] == identity and _is_whole(kept[1]):
        cache = kept[1]
        if surplus := cache.get_seq_length() - length:
            cache.crop(-surplus)
    else:
        prefix = inputs | {name: inputs[name][:, :length] for name in _TEXT_INPUTS}
        encoder = family.encoder(network, weights.processor)
        with encoder.masked(mask) if mask else nullcontext():
            cache = network(**prefix, use_cache=True, logits_to_keep=1)[argument]
    weights.last_image = identity, cache
    return cache


def _is_whole(cache: Any) -> bool:
    """False after a pass that failed half way through the layers."""
    return len({layer.get_seq_length() for layer in cache.layers}) == 1
