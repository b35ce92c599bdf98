"""The demo set: photos that scikit-image ships, and drawn counting scenes."""

from functools import partial
from importlib.metadata import distribution
from pathlib import Path

from askance.engine.datasets.dataset import Dataset, Item
from askance.engine.datasets.scenes import draw_scene
from askance.engine.hallucination.vocabulary import make_vocabulary
from askance.engine.images.reading import ImageSource
from askance.engine.packaged import packaged_toml


def load_demo() -> Dataset:
    manifest = packaged_toml("demo.toml")
    photos = Path(str(distribution("scikit-image").locate_file("skimage/data")))

    def image(name: str) -> ImageSource:
        if scene := manifest["scenes"].get(name):
            return ImageSource(name, partial(draw_scene, **scene))
        return ImageSource.from_path(photos / name)

    items = [
        Item(
            image(row["image"]),
            row["question"],
            row["task"],
            tuple(row.get("answers", ())),
            labels={"benchmark": "chair", "objects": row["objects"]} if "objects" in row else {},
        )
        for row in manifest["items"]
    ]
    synonyms = [line.split(", ") for line in manifest["vocabulary"]]
    return Dataset(
        "demo", items, vocabulary=partial(make_vocabulary, "demo", {"synonyms": synonyms})
    )
