"""Tiny random-weight models of the real classes, saved as folders that askance can load."""

import string

import torch
import transformers as t
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

SPECIAL = ["<pad>", "<s>", "</s>", "<unk>", "<image>", "<fake_token_around_image>", "<global-img>"]
SPECIAL += ["<|vision_start|>", "<|vision_end|>", "<|video_pad|>", "<end_of_utterance>"]
LETTERS = string.ascii_letters + " .,?:<>_\n"
IMAGE = SPECIAL.index("<image>")
VISION = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
}
TOKENS = {"vocab_size": len(SPECIAL) + len(LETTERS), "pad_token_id": 0, "bos_token_id": 1}
TOKENS["eos_token_id"] = 2
TEXT = TOKENS | {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
QFORMER = {
    "vocab_size": TOKENS["vocab_size"],
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "encoder_hidden_size": 32,
}


def template(image="<image>"):
    return (
        "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
        "{{ part.text if part.type == 'text' else '" + image + "' }}{% endfor %}\n"
        "{% endfor %}assistant: "
    )


def tokenizer(**named):
    vocabulary = {token: number for number, token in enumerate([*SPECIAL, *LETTERS])}
    core = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Split("", "isolated"), decoders.Fuse()
    core.add_special_tokens(SPECIAL)
    ordinary = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    return t.PreTrainedTokenizerFast(tokenizer_object=core, extra_special_tokens=named, **ordinary)


def llava():
    config = t.LlavaConfig(
        vision_config=t.CLIPVisionConfig(**VISION),
        text_config=t.LlamaConfig(**TEXT),
        image_token_index=IMAGE,
    )
    images = t.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    words = tokenizer(image_token="<image>")
    processor = t.LlavaProcessor(
        images, words, 8, "default", template(), num_additional_image_tokens=1
    )
    return config, processor


def smolvlm():
    config = t.Idefics3Config(
        vision_config=VISION,
        text_config=t.LlamaConfig(**TEXT),
        image_token_id=IMAGE,
        scale_factor=2,
        pad_token_id=0,
    )
    images = t.Idefics3ImageProcessor(
        size={"longest_edge": 64}, max_image_size={"longest_edge": 32}
    )
    return config, t.Idefics3Processor(images, tokenizer(), 4, chat_template=template())


def blip(text=None):
    sizes = {"hidden_size": 32, "ffn_dim": 48, "num_hidden_layers": 4, "num_attention_heads": 4}
    config = t.Blip2Config(
        vision_config=VISION,
        qformer_config=QFORMER,
        text_config=text or t.OPTConfig(word_embed_proj_dim=32, **sizes, **TOKENS),
        num_query_tokens=4,
        image_token_index=IMAGE,
    )
    return config, t.Blip2Processor(t.BlipImageProcessor(size=32), tokenizer(), 4)


def blip_t5():
    sizes = {"d_model": 32, "d_ff": 48, "d_kv": 8, "num_layers": 2, "num_heads": 4}
    return blip(t.T5Config(decoder_start_token_id=0, **sizes, **TOKENS))


def instructblip():
    config = t.InstructBlipConfig(
        vision_config=VISION,
        qformer_config=QFORMER,
        text_config=t.LlamaConfig(**TEXT),
        num_query_tokens=4,
        image_token_index=IMAGE,
    )
    return config, t.InstructBlipProcessor(
        t.BlipImageProcessor(size=32), tokenizer(), tokenizer(), 4
    )


def qwen():
    vision = {"depth": 4, "hidden_size": 32, "intermediate_size": 48, "num_heads": 2}
    vision |= {"patch_size": 4, "window_size": 16, "out_hidden_size": 32}
    rope = {"rope_type": "default", "mrope_section": [2, 1, 1], "rope_theta": 100.0}
    config = t.Qwen2_5_VLConfig(
        vision_config=vision | {"fullatt_block_indexes": [1, 3]},
        text_config=TEXT | {"rope_parameters": rope},
        image_token_id=IMAGE,
        video_token_id=SPECIAL.index("<|video_pad|>"),
        vision_start_token_id=SPECIAL.index("<|vision_start|>"),
        vision_end_token_id=SPECIAL.index("<|vision_end|>"),
    )
    images = t.Qwen2VLImageProcessor(
        size={"shortest_edge": 64, "longest_edge": 40 * 56}, patch_size=4
    )
    words = tokenizer(image_token="<image>", video_token="<|video_pad|>")
    chat = template("<|vision_start|><image><|vision_end|>")
    return config, t.Qwen2_5_VLProcessor(images, words, t.Qwen2VLVideoProcessor(), chat)


def deepseek():
    config = t.DeepseekVLConfig(
        vision_config=t.SiglipVisionConfig(vision_use_head=False, **VISION),
        text_config=t.LlamaConfig(**TEXT),
        image_token_id=IMAGE,
    )
    images = t.DeepseekVLImageProcessor(size={"height": 32, "width": 32})
    return config, t.DeepseekVLProcessor(images, tokenizer(image_token="<image>"), template(), 16)


def deepseek_hybrid():
    sam = {"hidden_size": 16, "output_channels": 8, "num_hidden_layers": 2, "mlp_dim": 16}
    sam |= {"num_attention_heads": 2, "image_size": 64, "patch_size": 4, "window_size": 4}
    config = t.DeepseekVLHybridConfig(
        vision_config=t.SiglipVisionConfig(vision_use_head=False, **VISION),
        high_res_vision_config=t.SamVisionConfig(global_attn_indexes=[0], **sam),
        text_config=t.LlamaConfig(**TEXT),
        image_token_id=IMAGE,
    )
    images = t.DeepseekVLHybridImageProcessor(
        size={"height": 32, "width": 32}, high_res_size={"height": 64, "width": 64}
    )
    words = tokenizer(image_token="<image>")
    return config, t.DeepseekVLHybridProcessor(images, words, template(), 16)


def no_adapter():
    config, processor = llava()
    config.vision_feature_layer = [-2]
    return config, processor


def endless():
    """Its replies run to the token limit."""
    config, processor = llava()
    processor.tokenizer.eos_token = "<unk>"
    return config, processor


BATCHED = [llava, smolvlm, blip, instructblip, qwen, deepseek, deepseek_hybrid]


def save(build, folder):
    """Weights large enough that the image, the prompt and each layer all change the reply."""
    config, processor = build()
    network = t.AutoModelForImageTextToText.from_config(config)
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, weight in network.named_parameters():
            is_gain = weight.ndim == 1 and not name.endswith("bias")
            weight.normal_(float(is_gain), 0.1 if weight.ndim == 1 else 0.25, generator=generator)
        # Nothing should say the image's own token.
        network.get_output_embeddings().weight[IMAGE] = 0
    for generating in (network, getattr(network, "language_model", network)):
        if hasattr(generating, "generation_config"):
            # A common letter ends a reply too, so that replies differ in length.
            generating.generation_config.eos_token_id = (
                [3] if build is endless else [2, len(SPECIAL) + 4]
            )
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
