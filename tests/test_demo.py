import numpy as np
from scipy import ndimage

from askance.engine import open_dataset
from askance.engine.images.reading import read_picture

CHANNELS = {"red": 0, "green": 1, "blue": 2}


def test_every_demo_image_loads_and_all_tasks_occur():
    items = open_dataset("demo").items
    assert all(min(read_picture(item.image, 640).size) >= 300 for item in items)
    assert {item.task for item in items} == {"open", "yesno", "count", "caption"}


def test_the_drawn_scenes_hold_what_their_references_say():
    scenes = [
        i for i in open_dataset("demo").items if i.task == "count" and "." not in i.image.name
    ]
    assert len(scenes) == 4
    for item in scenes:
        pixels = read_picture(item.image, 640).pixels
        channel = CHANNELS[item.question.split()[2]]
        shapes = (np.ptp(pixels, axis=2) > 50) & (pixels.argmax(axis=2) == channel)
        assert (str(ndimage.label(shapes, np.ones((3, 3)))[1]),) == item.references
