"""Times the commands on made-up studies of growing size.

python -m benchmarks.growth [ANSWERS ...]
"""

import json
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from askance.engine.images.conditions import DEFAULT_CORRUPTIONS, make_conditions
from benchmarks.measuring import ASKANCE, measure
from tests.support.scripted import pixels

CONDITIONS = make_conditions(DEFAULT_CORRUPTIONS, range(6), 0)
PICTURED = 40


def write_answers(folder, count):
    """Two models whose answers the rules settle, and a third whose answers wait in the queue."""
    draw = random.Random(0)
    for number in range(PICTURED):
        Image.fromarray(pixels(number, 40, 30)).resize((640, 480)).save(folder / f"{number}.jpg")
    with (folder / "answers.jsonl").open("w") as file:
        for number in range(count):
            image, place = divmod(number, 2 * len(CONDITIONS))
            model, condition = place % 2, CONDITIONS[place // 2]
            confidence = draw.betavariate(3, 1)
            text = "Yes" if draw.random() < confidence**2 else "No"
            row = {"image": f"{image}.jpg", "question": "Is it?", "reference": "yes", "text": text}
            row |= {
                "model": f"m{model}",
                "corruption": condition.corruption,
                "severity": condition.severity,
            }
            if place == 0 and image < PICTURED:
                row |= {"model": "waiting", "text": "Perhaps"}
            print(json.dumps(row | {"confidence": confidence}), file=file)


def main():
    def show(name, *arguments):
        used = measure([*ASKANCE, *arguments], cwd=folder)
        print(f"  {name:<34}{used.wall:7.2f} s {used.megabytes:6,.0f} MB", flush=True)

    for count in map(int, sys.argv[1:] or [1000, 100_000]):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_answers(folder, count)
            print(f"{count:,} answers")
            show("import", "import", "answers.jsonl")
            show("report", "report")
            show("report --html", "report", "--html", "page.html")
            show("export", "export", "-o", "out.csv")
            print(f"  {(folder / 'askance.db').stat().st_size / 1e6:,.0f} MB on disk")

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = (f"{number // 5}.jpg,What is number {number}?,a cat" for number in range(200_000))
        (folder / "set.csv").write_text("\n".join(["image,question,answer", *rows]))
        opening = "from askance.engine import open_dataset; open_dataset('set.csv')"
        used = measure([sys.executable, "-c", opening], cwd=folder)
        print(f"opening 200,000 questions           {used.wall:7.2f} s {used.megabytes:6,.0f} MB")
        show("--help", "--help")


if __name__ == "__main__":
    main()
