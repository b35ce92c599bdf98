import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import imagecorruptions
import numpy as np
import pytest

from askance.engine import Condition
from askance.engine.images.conditions import CORRUPTIONS, SEEDLESS, make_conditions
from askance.engine.images.corruption import corrupt
from askance.engine.images.picture import Picture
from askance.store.records import fingerprint
from tests.support.scripted import pixels

PICTURE = Picture(pixels())
EVERY = [Condition(name, severity, 7) for name in CORRUPTIONS for severity in range(1, 6)]


def test_every_corruption_of_the_library_is_offered():
    assert sorted(CORRUPTIONS) == sorted(imagecorruptions.get_corruption_names("all"))


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_pixels_equal_the_librarys_own(name):
    seed = int(fingerprint(PICTURE.digest, name, 4, 7)[:8], 16)
    np.random.seed(seed)
    options = {"seed": seed} if name in ("impulse_noise", "glass_blur") else {}
    expected = imagecorruptions.corrupt(PICTURE.pixels, 4, name, **options)
    assert np.array_equal(corrupt(PICTURE, Condition(name, 4, 7)).pixels, expected)


def test_pixels_do_not_depend_on_thread_order_or_process(tmp_path):
    expected = [corrupt(PICTURE, condition).digest for condition in EVERY]

    def amid_other_draws(condition):
        np.random.normal(size=1000)
        return corrupt(PICTURE, condition).digest

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(amid_other_draws, EVERY[::-1])) == expected[::-1]
    (tmp_path / "in.png").write_bytes(PICTURE.to_png())
    program = f"""
from askance.engine import Condition
from askance.engine.images.corruption import corrupt
from askance.engine.images.picture import Picture
picture = Picture.from_png(open("in.png", "rb").read())
print(*(corrupt(picture, condition).digest for condition in {EVERY}))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == expected


def test_the_global_generator_is_left_alone():
    np.random.seed(1)
    corrupt(PICTURE, Condition("fog", 3, 0))
    assert np.random.random() == np.random.RandomState(1).random()


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_the_seed_matters_exactly_where_it_is_kept(name):
    digests = {corrupt(PICTURE, Condition(name, 4, seed)).digest for seed in range(3)}
    assert (len(digests) == 1) == (name in SEEDLESS)


def test_photos_do_not_share_a_noise_field():
    greys = [Picture(np.full((64, 64, 3), level, np.uint8)) for level in (127, 128)]
    first, second = (corrupt(grey, Condition("gaussian_noise", 1)).pixels.ravel() for grey in greys)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.05
    assert first.std() == pytest.approx(0.08 * 255, rel=0.03)


def test_spatter_that_misses_leaves_the_image():
    small = Picture(pixels(width=32, height=32))
    assert all(
        corrupt(small, Condition("spatter", 1, seed)).pixels.mean() > 100 for seed in range(60)
    )


def test_the_papers_design_has_sixteen_conditions():
    assert len(make_conditions(CORRUPTIONS[:3], range(6), 0)) == 16
