"""Saves LLaVA-1.5-7B's architecture with random weights, to time it where its own are missing.

python -m benchmarks.random_llava FOLDER [LANGUAGE_LAYERS]

Random weights never end a reply, so the output layer is set to follow each token with the next
in the vocabulary. A question gets "Yes ." and a request to describe runs to the token limit.
"""

import sys

import torch
import transformers as t
from tokenizers import Tokenizer, models, pre_tokenizers

VOCABULARY = 32064
FIRST_WORDS = ["<unk>", "<s>", "<pad>", "<image>", "Answer", "Yes", ".", "</s>", "Caption"]
TEMPLATE = (
    "{% for m in messages %}{{ m.role }} : {% for part in m.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }} {% endfor %}{% endfor %}assistant : "
    "{{ 'Caption' if 'describe' in messages[0].content[-1].text else 'Answer' }}"
)


def processor():
    from askance.engine.packaged import packaged_text
    from benchmarks.workloads import OBJECTS

    splitter = pre_tokenizers.Whitespace()
    known = splitter.pre_tokenize_str(" ".join([packaged_text("prompts.toml"), *OBJECTS]))
    words = list(dict.fromkeys([*FIRST_WORDS, *(word for word, _ in known)]))
    words += [f"w{number}" for number in range(VOCABULARY - len(words))]
    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = splitter
    tokenizer = t.PreTrainedTokenizerFast(
        tokenizer_object=core,
        extra_special_tokens={"image_token": "<image>"},
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>",
        unk_token="<unk>",
    )
    images = t.CLIPImageProcessor(size={"shortest_edge": 336}, crop_size=336)
    return t.LlavaProcessor(
        images, tokenizer, 14, "default", TEMPLATE, num_additional_image_tokens=1
    )


def main():
    folder, layers = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 32
    ids = {"eos_token_id": FIRST_WORDS.index("</s>"), "pad_token_id": FIRST_WORDS.index("<pad>")}
    text = t.LlamaConfig(
        vocab_size=VOCABULARY, num_hidden_layers=layers, max_position_embeddings=4096, **ids
    )
    # transformers' default vision settings for LLaVA are CLIP ViT-L/14 at 336 px.
    config = t.LlavaConfig(text_config=text, image_token_index=FIRST_WORDS.index("<image>"))
    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"), torch.no_grad():
        network = t.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
        table = network.get_input_embeddings().weight.normal_(std=30)
        network.get_output_embeddings().weight.copy_(table.roll(1, 0) / 5000)
    network.save_pretrained(folder)
    processor().save_pretrained(folder)


if __name__ == "__main__":
    main()
