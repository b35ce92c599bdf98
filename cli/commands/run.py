"""askance run"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askance.cli import options


def run(
    study_file: Annotated[
        Path | None, Argument(metavar="[STUDY.toml]", help="A design. Flags override it.")
    ] = None,
    db: options.Db = options.DEFAULT_DB,
    dataset: Annotated[str | None, Option(help="`demo`, or a path.  [default: demo]")] = None,
    question: Annotated[str | None, Option(help="Ask this about every image.")] = None,
    task: Annotated[
        str | None, Option(help="open, yesno, count or caption: --question's task, or a filter.")
    ] = None,
    limit: options.Limit = None,
    ids: options.Ids = None,
    final_rule: Annotated[
        str | None,
        Option(help="Text that matches no reference is wrong (exact), or to grade (queue)."),
    ] = None,
    benchmark: options.Benchmark = None,
    synonyms: options.Synonyms = None,
    data: options.Data = None,
    images: options.Images = None,
    split: options.Split = None,
    column: options.Column = None,
    model: Annotated[
        str | None, Option(help="PROVIDER/NAME.  [default: hf/HuggingFaceTB/SmolVLM-500M-Instruct]")
    ] = None,
    corruption: Annotated[
        str | None,
        Option(help="Names, or `all`.  [default: gaussian_noise,defocus_blur,jpeg_compression]"),
    ] = None,
    severity: Annotated[str | None, Option(help="Such as 0,3,5.  [default: 0-5]")] = None,
    prompt: Annotated[
        str | None,
        Option(
            help="paper, follow-up, chain-of-thought, top-k, agreement, token or plain.  "
            "[default: follow-up for hf/ models, else paper]"
        ),
    ] = None,
    template: Annotated[str | None, Option(help="Your own prompt, with {question} in it.")] = None,
    samples: Annotated[int | None, Option(help="For the agreement prompt.  [default: 5]")] = None,
    mask: Annotated[
        str | None, Option(help="none, probe, pgd, dropout, random or flat.  [default: none]")
    ] = None,
    steps: options.Steps = None,
    draws: options.Draws = None,
    passes: options.Passes = None,
    budget: options.Budget = None,
    source_layers: options.SourceLayers = None,
    masking_layers: options.MaskingLayers = None,
    threshold: options.Threshold = None,
    site: Annotated[
        str | None,
        Option(help="Mask at attention (the default), projection, mlp, input or output."),
    ] = None,
    keep: Annotated[
        str | None, Option(metavar="FACTOR", help="Soft masking: scale rows by this, not by 0.")
    ] = None,
    decoder: Annotated[
        str | None,
        Option(help="greedy, sample, beam, opera, vcd, pai or devils.  [default: greedy]"),
    ] = None,
    decoding: Annotated[
        str | None, Option(help="Decoders' settings, such as vcd.alpha=0.5,pai.layers=3-20.")
    ] = None,
    preset: options.Preset = None,
    batch_size: Annotated[
        int | None, Option(help="A local model's rows in a pass.  [default: 64; 128 on a GPU]")
    ] = None,
    seed: options.Seed = None,
    image_size: options.ImageSize = None,
    max_tokens: options.MaxTokens = None,
    tiles: options.Tiles = None,
    device: options.Device = None,
    precision: options.Precision = None,
    ray: Annotated[
        bool | None,
        Option("--ray", help="Run hf/ models on Ray: on this machine, or at RAY_ADDRESS."),
    ] = None,
    workers: Annotated[int | None, Option(help="With --ray.  [default: one for each GPU]")] = None,
    temperature: Annotated[float | None, Option(help="For hosted models that take one.")] = None,
    reasoning_effort: options.ReasoningEffort = None,
    logprobs: Annotated[
        bool | None, Option("--logprobs", help="Ask hosted models for token probabilities.")
    ] = None,
    base_url: options.BaseUrl = None,
    concurrency: options.Concurrency = None,
    requests_per_minute: Annotated[float | None, Option(help="For each provider.")] = None,
    timeout: Annotated[float | None, Option(help="Seconds for a request.  [default: 180]")] = None,
    max_cost: options.MaxCost = None,
    price: options.Price = None,
    batch_api: Annotated[
        bool | None,
        Option("--batch-api", help="Submit jobs to the vendors: half the price, within a day."),
    ] = None,
    wait: Annotated[
        bool | None, Option("--wait", help="Stay until the jobs end, and submit further turns.")
    ] = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
) -> int:
    """Ask models about corrupted images. Running it again resumes.

    Lists are comma-separated, and a list of masking settings is a sweep.
    Exits with 3 if some trials are left unanswered.
    """
    from askance.cli.running import run_batch
    from askance.engine.design.design import Design, overridden, read_design, with_decoding

    design = overridden(
        read_design(study_file) if study_file else Design(),
        {
            "datasets": dataset,
            "models": model,
            "corruptions": corruption,
            "severities": severity,
            "prompts": ",".join(filter(None, [prompt, template and "custom"])) or None,
            "templates": {"custom": {"answer": template}} if template else None,
            "samples": samples,
            "masks": mask,
            "decoders": decoder,
            "seed": seed,
            "image_size": image_size,
            "max_tokens": max_tokens,
            "tiles": tiles,
            "preset": preset,
            "batch_size": batch_size,
            "device": device,
            "precision": precision,
            "ray": ray,
            "workers": workers,
            "batch_api": batch_api,
            "wait": wait,
            "temperature": temperature,
            "reasoning_effort": reasoning_effort,
            "logprobs": logprobs,
            "base_url": base_url,
            "max_cost": max_cost,
            "price": price,
        },
        datasets={
            "question": question,
            "task": task,
            "limit": limit,
            "ids": ids,
            "final_rule": final_rule,
            "benchmark": benchmark,
            "synonyms": synonyms,
            "data": data,
            "images": images,
            "split": split,
            "columns": column,
        },
        masking={
            "steps": steps,
            "draws": draws,
            "passes": passes,
            "budget": budget,
            "source_layers": source_layers,
            "masking_layers": masking_layers,
            "threshold": threshold,
            "site": site,
            "keep": keep,
        },
        limits={
            "concurrency": concurrency,
            "requests_per_minute": requests_per_minute,
            "timeout": timeout,
        },
    )
    return run_batch(with_decoding(design, decoding or ""), db, dry_run=dry_run, confirmed=yes)
