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
    model: options.LocalModel = None,
    estimator: Annotated[
        str | None,
        Option(help="pgd, probe, dropout, random or flat.  [default: pgd on CUDA, else probe]"),
    ] = None,
    steps: options.Steps = None,
    budget: options.Budget = None,
    source_layers: options.SourceLayers = None,
    threshold: options.Threshold = None,
    preset: options.Preset = None,
    corruption: options.Corruption = "gaussian_noise",
    severity: options.Severity = 0,
    seed: Annotated[int | None, Option(help="Seeds the corruption and the estimate.")] = None,
    image_size: options.ImageSize = None,
    tiles: options.Tiles = None,
    device: options.Device = None,
    precision: options.Precision = None,
    json: options.Json = False,
) -> None:
    """Map which visual tokens a local model is uncertain of."""
    import asyncio

    from askance.cli.output import print_json, tell
    from askance.cli.progress import watching
    from askance.engine.design.design import checked
    from askance.engine.design.options import ModelChoice
    from askance.engine.files import check_target, replacing
    from askance.engine.images.single import corrupted_picture
    from askance.engine.masking.options import MaskOptions
    from askance.engine.masking.overlay import draw_overlay
    from askance.engine.masking.settings import choose_mask
    from askance.engine.models.registry import make_model
    from askance.engine.monitor import Monitor
    from askance.engine.running.map_store import MapStore

    if output:
        check_target(output, image, suffix=".png")
    picture = corrupted_picture(image, corruption, severity, seed, image_size)
    given = {"steps": steps, "budget": budget, "source_layers": source_layers}
    wanted = checked(MaskOptions, given | {"threshold": threshold, "seed": seed})
    runtime = {"tiles": tiles, "device": device, "precision": precision}
    with Monitor() as monitor, watching(monitor):
        monitor.report("Checking the model")
        local = make_model(checked(ModelChoice, runtime | {"name": model, "preset": preset}))
        chosen = choose_mask(estimator and estimator.lower(), wanted, local.mask_defaults("greedy"))
        settings = chosen.settings
        found = asyncio.run(MapStore(None, monitor).get(local, picture, settings.map))
    if output:
        with replacing(output) as path:
            path.write_bytes(draw_overlay(picture, found, settings).to_png())
    name, fraction = settings.map.name, found.masked_fraction(settings.threshold)
    if json:
        print_json(
            asdict(settings.map)
            | {"estimator": name, "masked_fraction": fraction, "seconds": found.seconds}
            | {"matched_to": settings.map.control and settings.map.estimator}
            | {"uncertainty": found.level, "threshold": settings.threshold}
            | asdict(settings.treatment)
            | {"origins": chosen.origins, "model": local.name}
            | local.settings()
        )
    else:
        tell(f"{local.name}: {chosen.describe()}.")
        print(f"{name} masks {fraction:.1%} of the tokens ({found.seconds:.1f} s).")
