"""The same sweep on Inspect AI. Run by hosted_sweep.py, in an environment that has Inspect."""

import sys
from pathlib import Path

CORRUPTIONS = ["gaussian_noise", "defocus_blur", "jpeg_compression"]


def prepare(photos):
    import numpy as np
    from imagecorruptions import corrupt
    from PIL import Image

    Path("prepared").mkdir()
    for path in Path(photos).iterdir():
        image = Image.open(path).convert("RGB")
        image.thumbnail((640, 640))
        image.save(f"prepared/{path.stem}.png")
        for name in CORRUPTIONS:
            for severity in range(1, 6):
                damaged = Image.fromarray(corrupt(np.asarray(image), severity, name))
                damaged.save(f"prepared/{path.stem}-{name}-{severity}.png")


def ask(question, models, log_images):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, get_model

    samples = [
        Sample(
            [ChatMessageUser(content=[ContentImage(image=str(path)), ContentText(text=question)])]
        )
        for path in Path("prepared").resolve().iterdir()
    ]
    # The loopback server does not stream, and Inspect would for Anthropic.
    chosen = [get_model(name, streaming=False) for name in models.split(",")]
    logs = inspect_ai.eval(
        inspect_ai.Task(dataset=samples),
        model=chosen,
        max_retries=0,
        max_tokens=5120,
        display="none",
        max_connections=8,
        log_images=log_images == "True",
    )
    if any(log.status != "success" for log in logs):
        raise SystemExit([log.error for log in logs])


{"prepare": prepare, "ask": ask}[sys.argv[1]](*sys.argv[2:])
