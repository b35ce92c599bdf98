"""The first paper's sweep against a loopback server, beside Inspect AI.

python -m benchmarks.hosted_sweep PHOTOS --inspect PYTHON [--tenfold]
"""

import argparse
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import ASKANCE, measure
from tests.support.vendors import MODELS, Say, Vendors

THREE = ",".join(list(MODELS.values())[:3])
QUESTION = "What is shown in this photo?"
PREPARE = """
import sys
from askance.engine import Design, open_dataset
from askance.engine.images.conditions import make_conditions
from askance.engine.images.corruption import corrupt
from askance.engine.images.reading import read_picture
for item in open_dataset(sys.argv[1]).items:
    clean = read_picture(item.image, 640)
    for condition in make_conditions(Design().corruptions, range(6), 0):
        corrupt(clean, condition).to_png()
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=lambda path: Path(path).resolve())
    parser.add_argument("--inspect", help="A Python with inspect-ai, the SDKs and imagecorruptions")
    parser.add_argument("--tenfold", action="store_true", help="Also run on ten times the photos")
    arguments = parser.parse_args()
    photos = sorted(arguments.photos.iterdir())

    with Vendors(keeps_calls=False) as server, TemporaryDirectory() as scratch:
        environment = server.environment | {
            "GOOGLE_BASE_URL": server.url,
            "GOOGLE_API_KEY": server.environment["GEMINI_API_KEY"],
        }

        def timed(name, command, requests, preparing, includes_preparing):
            served = count()
            server.respond = lambda _: (next(served), Say())[1]
            used = measure(command, environment, scratch)
            # Inspect sends OpenAI one request of its own first.
            if (sent := next(served)) not in (requests, requests + 1):
                raise SystemExit(f"{name} sent {sent} requests, not {requests}")
            cpu = used.cpu if includes_preparing else used.cpu + preparing
            print(
                f"{name:<28}{requests:>7,} requests {cpu:7.1f} CPU s, {preparing:6.1f} of them on "
                f"images, {1000 * (cpu - preparing) / requests:5.1f} ms a request beyond that, "
                f"{used.megabytes:,.0f} MB",
                flush=True,
            )

        def ours(name, folder, requests):
            preparing = measure([sys.executable, "-c", PREPARE, folder]).cpu
            flags = ["--dataset", folder, "--question", QUESTION, "--model", THREE, "--db", name]
            timed(name, [*ASKANCE, "run", *flags, "--yes"], requests, preparing, True)

        requests = len(photos) * 16 * 3
        ours("askance", arguments.photos, requests)
        if arguments.inspect:
            peer = [arguments.inspect, Path(__file__).with_name("inspect_sweep.py").resolve()]
            preparing = measure([*peer, "prepare", arguments.photos], cwd=scratch).cpu
            for name, log_images in (("Inspect", True), ("Inspect, log_images=False", False)):
                timed(name, [*peer, "ask", QUESTION, THREE, log_images], requests, preparing, False)
        if arguments.tenfold:
            (larger := Path(scratch, "larger")).mkdir()
            for copy in range(10):
                for photo in photos:
                    # A byte after the end makes each copy another file, with the same work in it.
                    (larger / f"{copy}{photo.name}").write_bytes(photo.read_bytes() + bytes([copy]))
            ours("askance, ten times", larger, 10 * requests)


if __name__ == "__main__":
    main()
