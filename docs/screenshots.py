"""Takes the README's screenshots, from a real study of the demo set: `make screenshots`."""

import asyncio
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from askance.engine import Design, Study, open_dataset
from askance.engine.design.options import DEFAULT_MODEL
from askance.tui.app import AskanceApp
from askance.tui.choices import Choices

HERE = Path(__file__).parent
MODELS = [DEFAULT_MODEL, "hf/HuggingFaceTB/SmolVLM-256M-Instruct"]


async def photograph(study):
    demo = open_dataset("demo")
    app = AskanceApp(study.path, lambda: (study, Choices(demo, models=MODELS)))

    async def shot(name, *keys, ready=lambda: True):
        await pilot.press(*keys)
        while not ready():
            await pilot.pause(0.2)
        await pilot.pause(3)
        # Without its web fonts, which a picture in a README may not fetch.
        svg = re.sub(
            r"@font-face \{.*?\}", "", app.export_screenshot(simplify=True), flags=re.DOTALL
        )
        (HERE / f"{name}.svg").write_text(svg, encoding="utf-8")

    async with app.run_test(size=(118, 38)) as pilot:
        await pilot.pause(2)
        await shot("explore", "5", "tab")
        await shot("statistics", "[", "g", "right", ready=lambda: app.step.curves)


def main():
    with TemporaryDirectory() as scratch:
        os.environ["ASKANCE_HOME"] = scratch
        with Study(sys.argv[1] if len(sys.argv) > 1 else Path(scratch, "askance.db")) as study:
            demo = open_dataset("demo")
            places = [n for n, item in enumerate(demo.items) if item.task in ("open", "yesno")]
            design = Design(models=MODELS, corruptions="gaussian_noise")
            study.run(design, [replace(demo, chosen=places)])
            asyncio.run(photograph(study))


if __name__ == "__main__":
    main()
