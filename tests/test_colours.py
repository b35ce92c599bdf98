"""Colour profiles, HEIC and deep images, and studies that stored them before they were read so."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from askance.engine import AskanceError, ImageSource, Study
from askance.engine.images import reading
from askance.engine.images.opencv import load_opencv
from tests.released.write_colours import design
from tests.support.scripted import pixels

FILES = Path(__file__).parent / "cases/files"
RELEASED = Path(__file__).parent / "released/format-1-colours/study.sqlite"
AS_STORED, IN_SRGB = (200, 56, 48), (220, 30, 30)


def read(image, size=640, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return reading.decode_picture(file.getvalue(), "photo", size).pixels


def is_near(pixel, colour):
    return np.abs(pixel.astype(int) - colour).max() <= 3


@pytest.mark.parametrize(
    ("mode", "format"), [("RGB", "JPEG"), ("RGB", "TIFF"), ("RGBA", "PNG"), ("P", "PNG")]
)
def test_a_colour_profile_is_converted(mode, format):
    with Image.open(FILES / "display_p3.jpg") as photo:
        image = photo.quantize() if mode == "P" else photo.convert(mode)
        shown = read(image, format=format, icc_profile=photo.info["icc_profile"])
    assert is_near(shown, IN_SRGB)


@pytest.mark.parametrize(
    "profile", [ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), b"damaged"]
)
def test_an_srgb_or_damaged_profile_changes_no_pixel(profile):
    assert np.array_equal(read(Image.fromarray(pixels()), icc_profile=profile), pixels())


def test_a_phones_heic_photo_is_upright_and_in_srgb():
    picture = reading.read_picture(ImageSource.from_path(FILES / "phone.heic"), 640)
    assert picture.size == (48, 64)
    assert is_near(picture.pixels[5], IN_SRGB) and is_near(picture.pixels[-5], (255, 255, 255))


def test_strips_give_the_pixels_of_a_single_resize(monkeypatch):
    monkeypatch.setattr(reading, "_STRIP_PIXELS", 1000)
    image = Image.fromarray(np.dstack([pixels(0, 150, 100), pixels(1, 150, 100)[..., 0]]))
    whole = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    assert np.array_equal(read(image, 60), whole.resize((60, 40), Image.Resampling.LANCZOS))


def test_an_image_that_does_not_fit_in_memory_is_named(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(Image.Image, "crop", exhausted)
    with pytest.raises(AskanceError, match="photo: there is not enough memory"):
        read(Image.fromarray(pixels()))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_dark_16_bit_colour_is_named_before_a_run(study, suffix):
    Path("photos").mkdir()
    for bits in (12, 14, 16):
        levels = np.full((40, 40, 3), 2**bits - 1, np.uint16)
        load_opencv().imwrite(f"photos/{bits}{suffix}", levels)
    plan = study.plan(design())
    assert len(plan.subjects) == 2 and plan.skipped[0].startswith(f"12{suffix}")
    assert any(f"14 of 16 bits in use (14{suffix})" in note for note in plan.notes)


@pytest.fixture
def older():
    Path("photos").mkdir()
    for name in ("display_p3.jpg", "twelve_bits.tif"):
        shutil.copy(FILES / name, "photos")
    return shutil.copyfile(RELEASED, "older.db")


def test_a_released_study_keeps_its_pixels_and_says_so(older):
    with Study(older) as study:
        plan = study.plan(design())
        assert plan.pending == 0 and not plan.skipped
        notes = " ".join(plan.notes)
        assert "profiles (display_p3.jpg). It keeps" in notes and "(twelve_bits.tif)" in notes
        assert study.run(design().model_copy(update={"severities": (0, 3, 5)})).answered == 2
        latest = study.answer(study.search("image:display_p3.jpg severity:5")[0])
        assert is_near(study.picture(latest, clean=True)[0].pixels, AS_STORED)


def test_a_released_study_is_not_merged_with_one_in_true_colours(older, study):
    study.run(design())
    assert is_near(study.picture(study.answer(1), clean=True)[0].pixels, IN_SRGB)
    assert not any("profiles" in note for note in study.plan(design()).notes)
    with pytest.raises(AskanceError, match="before askance converted colour profiles"):
        study.merge(older)
    assert len(study.answer_ids()) == 2
