"""askance corrupt"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askance.cli import options


def corrupt(
    image: Annotated[Path, Argument(help="The image to corrupt.")],
    output: Annotated[Path, Option("--output", "-o", help="A PNG file: JPEG would add damage.")],
    corruption: Annotated[str, Option(help="One of the 19.")] = "gaussian_noise",
    severity: Annotated[int, Option(help="0 (clean) to 5.")] = 3,
    seed: options.Seed = None,
    image_size: options.ImageSize = None,
) -> None:
    """Write the very pixels that a model would be shown."""
    from askance.engine.files import check_target, replacing
    from askance.engine.images.single import corrupted_picture

    check_target(output, image, suffix=".png")
    picture = corrupted_picture(image, corruption, severity, seed, image_size)
    with replacing(output) as path:
        path.write_bytes(picture.to_png())
