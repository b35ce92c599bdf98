"""askance mask"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askance.cli import options


def mask(
    image: Annotated[Path, Argument(help="The image to map.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Draw the map over the image, as a PNG file.")
    ] = None,
    model: Annotated[
        str | None, Option(help="[default: hf/HuggingFaceTB/SmolVLM-500M-Instruct]")
    ] = None,
    estimator: Annotated[str, Option(help="probe (quick), or pgd (the paper's).")] = "probe",
    steps: options.Steps = None,
    threshold: options.Threshold = None,
    corruption: Annotated[str, Option(help="Applied if --severity is above 0.")] = "gaussian_noise",
    severity: Annotated[int, Option(help="0 (clean) to 5.")] = 0,
    seed: Annotated[int | None, Option(help="Seeds the corruption and the estimate.")] = None,
    image_size: options.ImageSize = None,
    tiles: options.Tiles = None,
    device: options.Device = None,
    precision: options.Precision = None,
    json: options.Json = False,
) -> None:
    """Map which visual tokens a local model is uncertain of."""
    from askance.cli.output import check_target, print_json, replacing
    from askance.cli.progress import watching
    from askance.engine.design.design import checked
    from askance.engine.design.options import MaskOptions, ModelChoice
    from askance.engine.images.single import corrupted_picture
    from askance.engine.masking.overlay import draw_overlay
    from askance.engine.models.registry import make_model
    from askance.engine.monitor import Monitor

    if output:
        check_target(output, image, suffix=".png")
    picture = corrupted_picture(image, corruption, severity, seed, image_size)
    wanted = checked(MaskOptions, {"steps": steps, "threshold": threshold, "seed": seed})
    choice = {"name": model, "tiles": tiles, "device": device, "precision": precision}
    monitor = Monitor()
    with watching(monitor):
        monitor.report("Checking the model")
        local = make_model(checked(ModelChoice, choice))
        settings = local.mask_settings(estimator.lower(), wanted)
        uncertainty = local.uncertainty(picture, settings.map, monitor)
    if output:
        with replacing(output) as path:
            path.write_bytes(draw_overlay(picture, uncertainty, settings.threshold).to_png())
    fraction = uncertainty.masked_fraction(settings.threshold)
    if json:
        measured = {"masked_fraction": fraction, "seconds": uncertainty.seconds}
        used = {"threshold": settings.threshold, "masking_layers": settings.masking_layers}
        print_json(
            asdict(settings.map) | measured | used | {"model": local.name} | local.settings()
        )
    else:
        print(f"{estimator} masks {fraction:.1%} of the tokens ({uncertainty.seconds:.1f} s).")
