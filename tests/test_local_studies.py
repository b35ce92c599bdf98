"""Masks and decoders from a design to its report, on tiny random-weight models."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import transformers as t
from scipy import stats

from askance.engine import AskanceError, Design, ImageSource, read_design
from askance.engine.decoding.catalog import DECODERS
from askance.engine.design.design import checked, with_decoding
from askance.engine.images.reading import read_picture
from askance.engine.masking.options import MaskOptions
from askance.engine.masking.settings import MapSettings, choose_mask
from askance.engine.models.local import mapping
from askance.engine.models.local.architecture import Architecture
from askance.engine.packaged import example_studies
from askance.engine.planning.pairing import PairChoice
from askance.tui.screens.mask import MaskScreen
from tests.support import tiny as models
from tests.support.driving import opened, screen_text, until
from tests.support.scripted import pets, write_images


@pytest.fixture
def estimated(monkeypatch):
    """The tiles that have been measured."""
    tiles, original = [], mapping.measure
    monkeypatch.setattr(mapping, "measure", lambda e, x, *a: tiles.extend(x) or original(e, x, *a))
    return tiles


def local_design(model, **fields):
    usual = {"models": model.name, "severities": 0, "prompts": "token", "max_tokens": 4}
    return checked(Design, usual | fields)


def chosen(config, decoder="greedy", preset=None, device="cpu", **options):
    defaults = Architecture(config, preset_name=preset).mask_defaults(decoder, device)
    found = choose_mask(None, MaskOptions(**options), defaults)
    settings = found.settings
    return SimpleNamespace(
        values=(settings.map.source_layers, settings.treatment.masking_layers, settings.threshold),
        origins=list(found.origins.values()),
        estimator=settings.map.name,
    )


def test_presets_give_the_papers_settings_and_say_where_each_is_from():
    seven, thirteen = t.LlavaConfig(), t.LlavaConfig(text_config={"num_hidden_layers": 40})
    assert chosen(seven).values == ((1, 10), (13, 17), 1.1)
    assert chosen(seven).origins == ["the paper"] * 3
    assert chosen(seven, "devils").values[2] == 1.9 and chosen(thirteen, "pai").values[2] == 1.6
    assert chosen(seven, "pai", "Shikra-7B").values[2] == 1.5
    assert chosen(t.Blip2Config(), "opera").values == ((1, 10), (9, 16), 2.0)
    qwen = chosen(t.Qwen2_5_VLConfig(), "vcd")
    assert qwen.values == ((2, 14), (18, 23), 0.0)
    assert qwen.origins == [*["scaling by depth"] * 2, "the paper, with greedy decoding"]
    assert chosen(seven, threshold=0).origins == ["the paper"] * 2
    assert [chosen(seven, device=each).estimator for each in ("cuda:1", "mps")] == ["pgd", "probe"]
    with pytest.raises(AskanceError, match="layers 1-23"):
        chosen(seven, masking_layers="20-24")


def test_a_decoders_layers_scale_with_depth():
    found = [
        DECODERS[name]().fitted(depth).layers for name in ("pai", "devils") for depth in (32, 40)
    ]
    assert found == [(3, 32), (4, 40), (6, 19), (8, 24)]


def test_lists_of_settings_are_sweeps():
    tables = [{"threshold": "0.5, 1", "masking_layers": ["1-2", 3]}, {"source_layers": [1, 2]}]
    found = checked(Design, {"masking": tables}).masking
    assert [(each.threshold, each.masking_layers) for each in found[:4]] == [
        (threshold, layers) for threshold in (0.5, 1) for layers in ((1, 2), (3, 3))
    ]
    assert [each.source_layers for each in found[4:]] == [(1, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [("vcd=1", "DECODER.SETTING"), ("vdc.alpha=1", "Unknown decoder"), ("pai.gama=2", "'gamma'")],
)
def test_a_mistake_in_a_decoders_settings_is_named(text, message):
    with pytest.raises(AskanceError, match=message):
        with_decoding(Design(), text)


@pytest.mark.parametrize("name", example_studies())
def test_every_example_is_a_valid_design(name, tmp_path):
    (tmp_path / "study.toml").write_text(example_studies()[name])
    assert read_design(tmp_path / "study.toml").models


def test_a_map_serves_every_threshold_question_decoder_and_control(
    tiny, study, tmp_path, estimated
):
    model, datasets = tiny(models.llava), [pets(tmp_path, 2), pets(tmp_path, 2, "Why?")]
    masks = {"masks": "none,probe,flat,random", "masking": {"threshold": [0.2, 1]}}
    design = with_decoding(local_design(model, decoders="greedy,pai", **masks), "pai.alpha=0.7")
    assert study.run(design, datasets).answered == 4 * 2 * 7
    assert study.run(local_design(model, masks="probe", decoders="vcd"), datasets).answered == 4
    assert study.run(design, datasets).total == 0 and len(estimated) == 2

    rows = [row for row in study.rows() if row["mask"] != "none" and row["decoder"] == "pai"]
    shares = {(r["image"], r["settings"]["mask"]["threshold"], r["masked_fraction"]) for r in rows}
    assert len(shares) == 4
    assert {row["mask"] for row in rows if row["uncertainty"]} == {"probe"}
    recorded = {"name": "pai", "alpha": 0.7, "layers": [1, 4], "gamma": 1.1, "first_token": True}
    assert rows[0]["settings"]["decoder"] == recorded


def test_another_seed_draws_other_samples(tiny, study, tmp_path):
    for seed in (0, 1):
        study.run(
            local_design(tiny(models.endless), decoders="sample", seed=seed), [pets(tmp_path, 1)]
        )
    first, second = (row["text"] for row in study.rows())
    assert first != second


@pytest.mark.parametrize(
    ("build", "flags", "message"),
    [
        (models.no_adapter, "--mask probe", "cannot be masked: the adapter for LLaVA needs"),
        (models.no_adapter, "--decoder greedy,vcd", "cannot be decoded with vcd"),
        (models.blip_t5, "--decoder opera", "language model (t5)"),
        (models.llava, "--decoder beam --prompt agreement", "draws no samples"),
        (models.llava, "--decoder pai --decoding pai.layers=2-9", "layers 1-4"),
        (models.llava, "--mask probe --site output,sideways", "site"),
        (models.llava, "--mask dropout --steps 1", "at least 2"),
        (models.llava, "--preset shikra", "Did you mean 'shikra-7b'"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused_with_the_reason(
    tiny, askance, build, flags, message
):
    result = askance("run", "--model", tiny(build).name, "--dry-run", *flags.split())
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1


def test_a_hosted_model_beside_a_local_one_answers_plainly(tiny, study, tmp_path, script):
    both = {"models": [tiny(models.llava).name, "scripted/a"], "prompts": "plain"}
    design = local_design(tiny(models.llava), decoders="greedy,vcd", masks="none,probe", **both)
    plan = study.plan(design.model_copy(update={"image_size": 64}), [pets(tmp_path, 1)])
    assert [load.trials for load in plan.workloads] == [4, 1]
    assert ["cannot be" in note for note in plan.notes] == [True, True]


def test_maps_compares_estimators_and_seeds_and_resumes(tiny, askance, tmp_path, estimated):
    paths, name = write_images(tmp_path / "photos", 6), tiny(models.llava).name
    command = ["maps", "photos", "--model", name, "--estimator", "pgd,probe,random"]
    command += ["--steps", 3, "--draws", 2, "--threshold", 0.5, "--gauge", "probe"]
    report = json.loads(askance(*command, "--json").out)
    count = len(estimated)
    assert "Agreement with pgd, seed 0, over 6 images" in askance(*command).out
    assert len(estimated) == count

    pictures = [read_picture(ImageSource.from_path(path), 640) for path in paths]
    model = tiny(models.llava, precision=None)
    first, second = (model.maps(pictures, MapSettings("pgd", 3, 3, (1, 2), n)) for n in (0, 1))
    pairs = list(zip(first, second, strict=True))
    seed, probe, _ = report["agreement"]
    ranks = [stats.spearmanr(a.values[0], b.values[0]).statistic for a, b in pairs]
    masks = [(a.uncertain(0.5), b.uncertain(0.5)) for a, b in pairs]
    assert seed["spearman"] == pytest.approx(np.mean(ranks), abs=0.05)
    assert seed["iou"] == pytest.approx(
        np.mean([(a & b).sum() / (a | b).sum() for a, b in masks]), abs=0.05
    )
    assert probe["iou_beyond_seed"] == pytest.approx(probe["iou"] - seed["iou"])
    assert [len(each["by_layer"]) for each in report["deviation"]] == [3, 3, 2]
    assert len({each["before"] for each in report["reduction"]}) == 1
    assert len({each["after"] for each in report["reduction"]}) == 4


async def test_the_mask_screen_moves_the_threshold_and_changes_estimator_and_decoder(
    tiny, study, tmp_path, estimated
):
    dataset = pets(tmp_path, 1)
    study.run(local_design(tiny(models.llava), device="cpu"), [dataset])
    async with opened(study, dataset) as (app, pilot):

        async def shows(text):
            await until(pilot, lambda: app.screen.pair and text in screen_text(app), 60)

        await pilot.press("]", "]", "]", "m")
        await until(pilot, lambda: isinstance(app.screen, MaskScreen))
        await shows("threshold 1.1")
        first, stored = app.screen.pair.masked.setup.mask, len(study.answer_ids())
        assert f"Masked by {first}" in screen_text(app) and "scaling by depth" in screen_text(app)
        await pilot.press("minus", "minus")
        await shows("ask again at threshold 0.9")
        assert len(study.answer_ids()) == stored
        await pilot.press("enter")
        await shows("Warmer")
        assert app.screen.pair.settings.threshold == 0.9 and len(estimated) == 1
        await pilot.press("d")
        await shows("Plain · sample")
        assert app.screen.pair.masked.setup.decoder == "sample" and len(estimated) == 1
        await pilot.press("e")
        await until(pilot, lambda: app.screen.pair, 60)
        assert app.screen.pair.masked.setup.mask != first


def test_a_pair_keeps_the_answers_settings_and_finds_a_runs_trials(tiny, study, tmp_path):
    masks = {"masks": "none,probe,random", "masking": {"threshold": 0.3, "draws": 2, "keep": 0.1}}
    study.run(local_design(tiny(models.llava), decoders="greedy,vcd", **masks), [pets(tmp_path, 1)])
    (masked,) = study.search("mask:probe decoder:greedy")
    assert study.plan_pair(study.answer(masked), PairChoice("random", "vcd")).pending == 0
