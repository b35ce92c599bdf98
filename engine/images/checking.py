"""Identifies a run's images, and finds what is wrong with them before anything is spent."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from askance.engine.errors import ImageError
from askance.engine.images.picture import Picture, is_marked_srgb
from askance.engine.images.reading import ImageSource, check_header, decode_picture, source_hash
from askance.engine.monitor import Monitor
from askance.engine.text import counted, some_of
from askance.store.catalog import Catalog

_FOURTEEN_BITS = 64  # Of 255.


@dataclass
class CheckedImages:
    sources: dict[str, str] = field(default_factory=dict)
    """The hash of each usable image, by its name."""
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_images(
    images: Mapping[str, ImageSource], size: int, catalog: Catalog, monitor: Monitor
) -> CheckedImages:
    checked = CheckedImages()
    small, unconverted, dark = list[int](), list[str](), list[str]()
    for place, (name, image) in enumerate(images.items()):
        monitor.report("Checking images", place / len(images))
        try:
            data = image.read()
            header, source = check_header(data, name, size), source_hash(data)
            if header.is_deep or header.has_other_profile:
                stored = catalog.image(source, size)
                if header.has_other_profile and stored and not is_marked_srgb(stored):
                    unconverted.append(name)
                if header.is_deep and _is_dark(data, name, size, stored):
                    dark.append(name)
        except ImageError as error:
            checked.skipped.append(str(error))
            continue
        checked.sources[name] = source
        if max(header.size) < size / 2:
            small.append(max(header.size))
    if small:
        checked.notes.append(
            f"{len(small):,} of {counted(len(checked.sources), 'image')} are under half the "
            f"working size of {size} px, down to {min(small)} px. They are not enlarged, and one "
            "severity harms a small image more."
        )
    if unconverted:
        checked.notes.append(
            f"The study stored {counted(len(unconverted), 'image')} before askance converted "
            f"colour profiles ({some_of(unconverted)}). It keeps the stored pixels, so that its "
            "answers stay comparable and nothing is asked again. A new study gets true colours."
        )
    if dark:
        checked.notes.append(
            f"Models see {counted(len(dark), 'image')} as dark, with at most 14 of 16 bits in use "
            f"({some_of(dark)}). A study keeps the pixels that it has stored. If they are meant "
            "to be brighter, scale the files to 8 bits."
        )
    return checked


def _is_dark(data: bytes, name: str, size: int, stored: bytes | None) -> bool:
    """Only its pixels show how many bits an image uses. One that is nearly black is refused."""
    picture = Picture.from_png(stored) if stored else decode_picture(data, name, size)
    return bool(0 < picture.pixels.max() <= _FOURTEEN_BITS)
