"""The estimators beside the paper's algorithm as a plain eager loop, in the same precision.

python -m benchmarks.masking_speed PHOTOS [--model hf/...] [--steps 200] [--batch 32]
"""

import argparse
import asyncio
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from askance.engine import ImageSource
from askance.engine.design.options import DEFAULT_MODEL, ModelChoice
from askance.engine.images.reading import read_picture
from askance.engine.masking.agreement import overlap, rank_correlation
from askance.engine.masking.options import MaskOptions
from askance.engine.masking.settings import choose_mask
from askance.engine.models.local.checkpoint import locate
from askance.engine.models.local.runtime import choose_runtime
from askance.engine.models.registry import make_model
from askance.engine.monitor import Monitor
from askance.engine.running.map_store import MapStore

K = 3 / 255


class PlainLoop:
    def __init__(self, model):
        runtime, folder = choose_runtime(), locate(model.removeprefix("hf/"), None).folder
        network = AutoModelForImageTextToText.from_pretrained(folder, dtype=runtime.dtype)
        self.is_llava = network.config.model_type == "llava"
        tower = network.model.vision_tower if self.is_llava else network.model.vision_model
        self.tower = tower.requires_grad_(False).to(runtime.device)
        self.images = AutoProcessor.from_pretrained(folder).image_processor

    def map(self, picture, steps, source, seed):
        options = {} if self.is_llava else {"do_image_splitting": False, "do_resize": False}
        pixels = self.images([picture.to_pil()], return_tensors="pt", **options).pixel_values
        pixels = pixels.reshape(1, *pixels.shape[-3:]).to(self.tower.device)
        mean = pixels.new_tensor(self.images.image_mean)[:, None, None]
        std = pixels.new_tensor(self.images.image_std)[:, None, None]

        def run(image):
            output = self.tower(
                ((image - mean) / std).to(self.tower.dtype), output_hidden_states=True
            )
            states = [state[:, int(self.is_llava) :] for state in output.hidden_states]
            return states[-2] if self.is_llava else output.last_hidden_state, states

        clean = (pixels * std + mean).clamp(0, 1)
        target, before = run(clean)
        noise = torch.rand(clean.shape, generator=torch.Generator().manual_seed(seed))
        image = (clean + K * (2 * noise.to(clean.device) - 1)).clamp(0, 1)
        for _ in range(steps):
            image.requires_grad_()
            torch.nn.functional.mse_loss(run(image)[0].float(), target.float()).backward()
            change = image.detach() + image.grad.sign() / 255 - clean
            image = (clean + change.clamp(-K, K)).clamp(0, 1)
        after, layers = run(image)[1], range(source[0], source[1] + 1)
        norms = [(after[n].float() - before[n].float()).norm(dim=-1) for n in layers]
        return (sum((u - u.min()) / (u.max() - u.min()) for u in norms) / len(norms)).cpu().numpy()


def timed(work, count):
    started = time.perf_counter()
    return work(), (time.perf_counter() - started) / count


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--singles", type=int, default=3)
    parser.add_argument("--batch", type=int, default=0)
    given = parser.parse_args()
    paths = sorted(given.folder.glob("*.jpg"))[: max(given.singles, given.batch)]
    pictures = [read_picture(ImageSource.from_path(path), 640) for path in paths]
    few, count = pictures[: given.singles], given.singles
    model, plain = make_model(ModelChoice(name=given.model)), PlainLoop(given.model)
    defaults = model.mask_defaults("greedy")
    pgd = choose_mask("pgd", MaskOptions(steps=given.steps), defaults).settings
    probe = choose_mask("probe", MaskOptions(), defaults).settings

    def ours(some, settings):
        async def together():
            store = MapStore(None, Monitor())
            return await asyncio.gather(*(store.get(model, each, settings) for each in some))

        return [found.values for found in asyncio.run(together())]

    def singly(settings):
        return [ours([each], settings)[0] for each in few]

    def looped(seed):
        return [plain.map(each, given.steps, pgd.map.source_layers, seed) for each in few]

    plain.map(few[0], 1, (1, 1), 0)
    ours(few[:1], replace(pgd.map, steps=min(12, given.steps // 5)))
    ours(few[:1], probe.map)
    reference, loop = timed(lambda: looped(0), count)
    maps = {}
    maps["askance"], single = timed(lambda: singly(pgd.map), count)
    _, probing = timed(lambda: singly(probe.map), count)
    print(f"Seconds for each image, {given.steps} steps, {model.settings()}")
    print(f"plain loop {loop:.3f}; askance {single:.3f} ({loop / single:.1f}x)")
    shares = (f"1/{each * 200 / given.steps / probing:.0f}" for each in (loop, single))
    print("probe {:.4f}: {} of 200 plain steps, {} of askance's".format(probing, *shares))
    if given.batch:
        maps["in a batch"], batched = timed(lambda: ours(pictures, pgd.map), len(pictures))
        _, probing = timed(lambda: ours(pictures, probe.map), len(pictures))
        print(
            f"{len(pictures)} at once: {batched:.3f} ({loop / batched:.1f}x); probe {probing:.4f}"
        )
        maps["the loop's second seed"] = looped(1)
    for name, found in maps.items():
        pairs = list(zip(reference, found, strict=False))
        ranks = np.mean([rank_correlation(*pair) for pair in pairs])
        shared = np.mean([overlap(*pair, pgd.threshold) for pair in pairs])
        print(f"agreement with the loop, {name}: Spearman {ranks:.3f}, IoU {shared:.3f}")


if __name__ == "__main__":
    main()
