"""A study on a local model, beside transformers' `generate`, one at a time and in batches.

python -m benchmarks.local_model PHOTOS [--model hf/...] [--photos 8,32,32] [--batches 4,16]

Every side reads the same files, and has the same precision, image size and token limits.
askance's time is a whole `Study.run`, with its writes to the study file.
"""

import argparse
import gc
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from askance.engine import Design, Study
from askance.engine.design.options import DEFAULT_MODEL
from askance.engine.models.local.checkpoint import locate
from askance.engine.models.local.runtime import choose_runtime
from askance.engine.models.local.worker import WORKER
from benchmarks.workloads import WORKLOADS

LOOPED = {"pope": 18, "follow-up": 8, "captions": 3}


class Stock:
    def __init__(self, model):
        runtime, folder = choose_runtime(), locate(model.removeprefix("hf/"), None).folder
        self.processor = AutoProcessor.from_pretrained(folder)
        self.processor.tokenizer.padding_side = "left"
        network = AutoModelForImageTextToText.from_pretrained(folder, dtype=runtime.dtype)
        self.network = network.to(runtime.device)
        is_smol = network.config.model_type == "idefics3"
        self.options = {"do_image_splitting": False, "do_resize": False} if is_smol else {}

    def converse(self, workload, batch):
        opened = {path: Image.open(path).convert("RGB") for path in {path for path, _ in batch}}
        images, chats = [[opened[path]] for path, _ in batch], [[] for _ in batch]
        for turns in zip(*(workload.turns(question) for _, question in batch), strict=True):
            for chat, turn in zip(chats, turns, strict=True):
                content = [*([] if chat else [{"type": "image"}]), {"type": "text", "text": turn}]
                chat.append({"role": "user", "content": content})
            texts = self.processor.apply_chat_template(chats, add_generation_prompt=True)
            inputs = self.processor(
                text=texts, images=images, padding=True, return_tensors="pt", **self.options
            ).to(self.network.device, self.network.dtype)
            output = self.network.generate(**inputs, max_new_tokens=workload.max_tokens)
            new = output[:, inputs.input_ids.shape[1] :]
            replies = self.processor.batch_decode(new, skip_special_tokens=True)
            for chat, reply in zip(chats, replies, strict=True):
                content = [{"type": "text", "text": reply.strip()}]
                chat.append({"role": "assistant", "content": content})

    def seconds_each(self, workload, photos, size, count):
        trials = ((path, question) for path in photos for question in workload.questions)
        trials = list(islice(trials, count))
        batches = [trials[first : first + size] for first in range(0, len(trials), size)]
        if self.network.device.type == "cuda":
            # A GPU plans each new shape once, which a long study would not notice.
            self.converse(workload, batches[0])
        started = time.perf_counter()
        for batch in batches:
            self.converse(workload, batch)
        return (time.perf_counter() - started) / len(trials)


def ours(model, workload, photos):
    fields = {"prompts": workload.prompt, "max_tokens": workload.max_tokens, "severities": 0}
    design = Design(models=model, **fields)
    with TemporaryDirectory() as scratch, Study(Path(scratch, "study.db")) as study:
        started = time.perf_counter()
        progress = study.run(design, [workload.dataset(photos)])
        assert progress.answered == len(photos) * len(workload.questions), progress
        return (time.perf_counter() - started) / progress.answered


def numbers(text):
    return [int(part) for part in text.split(",")]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--photos", type=numbers, default=[8, 32, 32])
    parser.add_argument("--batches", type=numbers, default=[4, 16, 32])
    given = parser.parse_args()
    warm_up, *photos = sorted(given.folder.glob("*.jpg"))
    ours(given.model, WORKLOADS[1], [warm_up])
    timed = []
    for workload, count in zip(WORKLOADS, given.photos, strict=True):
        # Each workload has photos of its own, so that none finds its image already encoded.
        photos = photos[count:] + photos[:count]
        timed.append((workload, photos[-count:], ours(given.model, workload, photos[-count:])))
    # The baseline gets all the memory too.
    WORKER.resident = None
    gc.collect()
    stock = Stock(given.model)
    stock.converse(WORKLOADS[1], [(warm_up, "Is it day?")])
    print(f"Seconds for each trial, on {stock.network.device} in {stock.network.dtype}")
    for workload, photos, own in timed:
        loop = stock.seconds_each(workload, photos, 1, LOOPED[workload.name])
        batched = {}
        for size in given.batches:
            torch.cuda.empty_cache()
            batched[size] = stock.seconds_each(workload, photos, size, max(size, 16))
        best = min(batched.values())
        sizes = ", ".join(f"{size}: {seconds:.4f}" for size, seconds in batched.items())
        print(f"{workload.name}: askance {own:.4f}; loop {loop:.4f} ({loop / own:.1f}x); ", end="")
        print(f"batched {sizes} ({best / own:.2f}x the best)", flush=True)


if __name__ == "__main__":
    main()
