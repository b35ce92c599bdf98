"""One image under one condition, outside any study."""

from pathlib import Path

from askance.engine.design.design import Design, checked
from askance.engine.images.conditions import make_condition
from askance.engine.images.corruption import corrupt
from askance.engine.images.picture import Picture
from askance.engine.images.reading import ImageSource, read_picture


def corrupted_picture(
    path: Path, corruption: str, severity: int, seed: int | None, image_size: int | None
) -> Picture:
    """The pixels that a study with these settings would show a model."""
    design = checked(Design, {"seed": seed, "image_size": image_size})
    condition = make_condition(corruption, severity, design.seed)
    return corrupt(
        read_picture(ImageSource.from_path(path, str(path)), design.image_size), condition
    )
