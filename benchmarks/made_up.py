"""Made-up answers in several shapes, and folders that keep them between runs."""

import json
import os
import random
from argparse import ArgumentParser
from contextlib import contextmanager
from itertools import count, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from askance.engine import Design, Study
from askance.engine.hallucination.vocabulary import chair_vocabulary
from askance.engine.images.conditions import DEFAULT_CORRUPTIONS, make_conditions
from askance.engine.planning.keys import setup_id, trial_key
from askance.store.records import Condition, fingerprint
from benchmarks.measuring import ASKANCE, measure
from benchmarks.workloads import OBJECTS
from tests.support.scripted import pixels
from tests.support.vendors import MODELS, Vendors

CONDITIONS = make_conditions(DEFAULT_CORRUPTIONS, range(6), 0)
PICTURED = 40
MODEL = MODELS["openai"]
WORDS = ("a", "the", "small", "red", "beside", "under", "is", "with", "bright", "room", "street")


def sweep(draw, _folder, _count):
    """Two models answer yes or no under 16 conditions. A third's few answers wait in the queue."""
    for image in count():
        for place, (condition, model) in enumerate(product(CONDITIONS, ("m0", "m1"))):
            row = _yes_or_no(draw, image, "Is it?", model, condition)
            waits = place == 0 and image < PICTURED
            yield row | ({"model": "waiting", "text": "Perhaps"} if waits else {})


def models(draw, _folder, _count):
    """Twenty models, and many questions about the same few images."""
    for number in count():
        for condition, model in product(CONDITIONS[:6], range(20)):
            question = f"Is it number {number}?"
            yield _yes_or_no(draw, number % PICTURED, question, f"m{model}", condition)


def ungraded(draw, _folder, _count):
    """Free text against ten references, with a question for each two answers. Most of it waits."""
    for number in count():
        references = draw.choices(draw.sample(OBJECTS, 2), k=10)
        for model in ("m0", "m1"):
            said = " ".join([*draw.choices(WORDS, k=draw.choice([0, 3, 9])), draw.choice(OBJECTS)])
            yield {
                "image": f"{number // 5}.jpg",
                "question": f"What is thing {number}?",
                "reference": references,
                "model": model,
                "text": f"{said.capitalize()} ({draw.randrange(5, 101, 5)}%)",
            }


def captions(draw, folder, _count):
    """Captions of 80 words under 16 conditions, plain and masked, to be scored by CHAIR."""
    vocabulary = chair_vocabulary(folder / "synonyms.txt", None)
    carried = {"vocabulary": {"id": vocabulary.id, "name": "made up", "words": vocabulary.words}}
    for image in count():
        objects = draw.sample(OBJECTS, 4)
        labels = {"benchmark": "chair", "vocabulary": vocabulary.id, "objects": objects}
        item = {"image": f"{image}.jpg", "question": "Describe it.", "task": "caption"}
        item |= {"labels": labels, "reference": [_caption(draw, objects, 11) for _ in range(5)]}
        for condition, mask in product(CONDITIONS, ("none", "probe")):
            row = item | carried | {"mask": mask, "text": _caption(draw, objects, 80)}
            if mask != "none":
                row |= {"uncertainty": draw.random(), "masked_fraction": 0.1}
            yield row | _as_exported(fingerprint(image), condition, "m0", {"mask": mask})
            carried = {}


def finished(draw, folder, answers):
    """Every trial of `askance run --dataset set.csv`, as its export would have them."""
    rows = (f"{n % PICTURED}.jpg,Is it number {n}?,yes" for n in range(answers // len(CONDITIONS)))
    (folder / "set.csv").write_text("\n".join(["image,question,answer", *rows]))
    design = Design(datasets=str(folder / "set.csv"), models=MODEL)
    with TemporaryDirectory() as scratch, Study(Path(scratch, "new.db")) as study:
        plan = study.plan(design)
        for trial in (t for each in plan.subjects for t in plan.pending_trials(each, plan.arms)):
            item, setup = trial.item, trial.arm.setup
            row = _yes_or_no(draw, item.image[:-4], item.question, setup.model, trial.condition)
            exported = _as_exported(item.id, trial.condition, setup.model, setup.settings)
            yield row | exported | {"dataset": item.dataset, "source": item.source}


SHAPES = {shape.__name__: shape for shape in (sweep, models, ungraded, captions, finished)}


def _yes_or_no(draw, image, question, model, condition):
    confidence = draw.betavariate(3, 1)
    return {
        "image": f"{image}.jpg",
        "question": question,
        "reference": "yes",
        "text": "Yes" if draw.random() < confidence**2 else "No",
        "model": model,
        "corruption": condition.corruption,
        "severity": condition.severity,
        "confidence": confidence,
    }


def _caption(draw, objects, length):
    words = [*draw.choices(WORDS, k=length - 4), *draw.choices([*objects * 20, *OBJECTS], k=4)]
    draw.shuffle(words)
    return " ".join(words).capitalize() + "."


def _as_exported(item_id: str, condition: Condition, model, settings):
    return {
        "item_id": item_id,
        "trial": trial_key(item_id, condition, setup_id(model, 640, settings)),
        "model": model,
        "settings": settings,
        "corruption": condition.corruption,
        "severity": condition.severity,
    }


def answers_folder(home, shape, answers):
    """With `answers.jsonl`, and the first few of its images."""
    folder = home / f"{shape}-{answers}"
    if not (folder / "answers.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(PICTURED):
            _photo(number).save(folder / f"{number}.jpg")
        (folder / "synonyms.txt").write_text("\n".join(OBJECTS))
        rows = islice(SHAPES[shape](random.Random(0), folder, answers), answers)
        with (folder / "writing").open("w") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
        (folder / "writing").rename(folder / "answers.jsonl")
    return folder


def study_folder(home, shape, answers):
    """The same, with those answers in `askance.db`."""
    folder = answers_folder(home, shape, answers)
    if not (folder / "askance.db").exists():
        measure([*ASKANCE, "import", "answers.jsonl"], cwd=folder)
    return folder


def photos_folder(home, photos):
    """With that many JPEG files of 640x480 in `photos/`."""
    folder = home / f"photos-{photos}"
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    for number in range(len(list((folder / "photos").iterdir())), photos):
        _photo(number).save(folder / "photos" / f"{number}.jpg")
    return folder


def results_file(home, benchmark, answers):
    """As the benchmark's own scripts write it, with the truth in each row."""
    path, draw = home / f"{benchmark}-{answers}.jsonl", random.Random(0)

    def row(number):
        objects = draw.sample(OBJECTS, 4)
        if benchmark == "chair":
            return {"image_id": number, "objects": objects, "caption": _caption(draw, objects, 80)}
        said = draw.choice([f"Yes, there is a {objects[0]}.", f"No, there is no {objects[0]}."])
        return {"image": number // 6, "label": draw.choice(["yes", "no"]), "answer": said}

    if not path.exists():
        (home / "synonyms.txt").write_text("\n".join(OBJECTS))
        path.write_text("".join(f"{json.dumps(row(number))}\n" for number in range(answers)))
    return path


def _photo(number):
    return Image.fromarray(pixels(number, 40, 30)).resize((640, 480))


@contextmanager
def chosen(description):
    """The options that both benchmarks take, with `keep` as a folder that exists."""
    parser = ArgumentParser(description=description)
    parser.add_argument("answers", type=int, nargs="*", default=[1000, 100_000])
    parser.add_argument("--shapes", type=lambda text: text.split(","), default=["sweep"])
    parser.add_argument("--photos", type=int, default=0, help="also time a folder of this many")
    parser.add_argument("--only", default="", help="a regular expression for what is timed")
    parser.add_argument("--keep", type=Path, help="build the studies here, and reuse them")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, Vendors(keeps_calls=False) as server:
        os.environ.update(server.environment)
        options.keep = (options.keep or Path(scratch)).resolve()
        options.keep.mkdir(parents=True, exist_ok=True)
        yield options
