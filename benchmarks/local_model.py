"""The local model on the demo set's questions: beside plain `generate`, and in two precisions.

python -m benchmarks.local_model [MODEL]
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from transformers import AutoModelForImageTextToText, AutoProcessor

from askance.engine import Design, Study, open_dataset
from askance.engine.asking.prompts import load_prompt
from askance.engine.design.options import DEFAULT_MODEL
from askance.engine.images.reading import read_picture
from askance.engine.models.local.checkpoint import locate
from askance.engine.models.local.runtime import choose_runtime

MODEL = sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL
DEMO = open_dataset("demo")
QUESTIONS = replace(DEMO, items=[item for item in DEMO.items if item.task in ("open", "yesno")])


def ours(precision):
    design = Design(models=MODEL, severities=0, precision=precision)
    with TemporaryDirectory() as scratch, Study(Path(scratch, "study.db")) as study:
        study.run(design, [replace(DEMO, name="warm-up", items=DEMO.items[-1:])])
        started = time.perf_counter()
        study.run(design, [QUESTIONS])
        return time.perf_counter() - started, list(study.rows())[1:]


def plain_loop(runtime):
    """Two `generate` calls for each question, with one tile."""
    folder = locate(MODEL.removeprefix("hf/"), None).folder
    processor = AutoProcessor.from_pretrained(folder)
    network = AutoModelForImageTextToText.from_pretrained(folder, dtype=runtime.dtype).to(
        runtime.device
    )
    prompt = load_prompt("follow-up", Design())

    def ask(item):
        image, messages = read_picture(item.image, 640).to_pil(), []
        for turn in (prompt.opening(item.question, item.task), prompt.follow_up(item.task)):
            content = [*([] if messages else [{"type": "image"}]), {"type": "text", "text": turn}]
            messages.append({"role": "user", "content": content})
            text = processor.apply_chat_template(messages, add_generation_prompt=True)
            inputs = processor(
                text=text, images=[image], do_image_splitting=False, return_tensors="pt"
            )
            output = network.generate(**inputs.to(runtime.device), max_new_tokens=64)
            reply = processor.decode(
                output[0, inputs.input_ids.shape[1] :], skip_special_tokens=True
            )
            messages.append({"role": "assistant", "content": reply.strip()})

    ask(DEMO.items[-1])
    started = time.perf_counter()
    for item in QUESTIONS.items:
        ask(item)
    return time.perf_counter() - started


def main():
    runtime = choose_runtime()
    seconds, rows = ours(runtime.precision)
    exact_seconds, exact = ours("float32")
    print(f"{len(rows)} questions, two turns each, on {runtime.device}")
    print(f"plain generate, {runtime.precision}: {plain_loop(runtime):.1f} s")
    print(f"askance, {runtime.precision}: {seconds:.1f} s; float32: {exact_seconds:.1f} s")
    same = [
        (one, other) for one, other in zip(rows, exact, strict=True) if one["text"] == other["text"]
    ]
    gaps = np.abs([one["token_confidence"] - other["token_confidence"] for one, other in same])
    print(f"same answer in both precisions: {len(same)} of {len(rows)}")
    print(f"gap in token probability: mean {gaps.mean():.4f}, largest {gaps.max():.4f}")


if __name__ == "__main__":
    main()
