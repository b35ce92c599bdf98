"""End to end on SmolVLM-256M, which downloads on first use."""

import json

import pytest
import torch
from PIL import Image

from askance.engine import Dataset, Design, open_dataset
from askance.engine.design.options import ModelChoice
from askance.engine.images.reading import read_picture
from askance.engine.models.interface import Request
from askance.engine.models.local.checkpoint import locate
from askance.engine.models.registry import make_model
from askance.engine.monitor import Monitor
from askance.tui.screens.mask import MaskScreen
from tests.support.driving import opened, screen_text, until

REPOSITORY = "HuggingFaceTB/SmolVLM-256M-Instruct"
MODEL = f"hf/{REPOSITORY}"
CAT = open_dataset("demo").items[0]


@pytest.fixture
def cat(tmp_path):
    (tmp_path / "cat.png").write_bytes(CAT.image.read())
    return tmp_path / "cat.png"


def test_the_main_job_in_batch(askance, cat):
    command = ["run", "--dataset", cat, "--question", CAT.question, "--model", MODEL]
    command += ["--corruption", "gaussian_noise", "--severity", "0,5", "--mask", "none,probe"]
    assert askance(*command).out.startswith("4 new answers")
    assert askance(*command).out.startswith("0 new answers")
    rows = [json.loads(line) for line in askance("export", "--format", "jsonl").out.splitlines()]
    plain, masked = (row for row in rows if row["severity"] == 0)
    assert "cat" in plain["text"].lower() and plain["follow_up"]
    assert 0 < masked["token_confidence"] != plain["token_confidence"] <= 1
    groups = json.loads(askance("report", "--json").out)["calibration"]
    assert [group["confidence_source"] for group in groups] == ["token"] * 4


async def test_replies_equal_plain_generate_whatever_was_asked_before():
    from transformers import AutoModelForImageTextToText, AutoProcessor

    model = make_model(ModelChoice(name=MODEL, precision="float32", device="cpu"))
    picture = read_picture(CAT.image, 640)
    await model.ask(Request(picture, ("Is <image> asleep?",), 2, Monitor()))
    reply = await model.ask(Request(picture, ("What animal is this?",), 6, Monitor()))

    folder = locate(REPOSITORY, None).folder
    processor = AutoProcessor.from_pretrained(folder)
    network = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    text = "<|im_start|>User:<image>What animal is this?<end_of_utterance>\nAssistant:"
    options = {"do_image_splitting": False, "do_resize": False, "return_tensors": "pt"}
    inputs = processor(text=text, images=[picture.to_pil()], **options)
    output = network.generate(
        **inputs, max_new_tokens=6, output_scores=True, return_dict_in_generate=True
    )
    new = output.sequences[0, inputs.input_ids.shape[1] :]
    expected = network.compute_transition_scores(
        output.sequences, output.scores, normalize_logits=True
    )
    assert reply.text == processor.decode(new, skip_special_tokens=True)
    assert [p for _, p in reply.tokens] == pytest.approx(
        expected[0, : len(reply.tokens)].tolist(), abs=1e-3
    )


async def test_bfloat16_gives_float32s_answer_and_nearly_its_probability():
    request = Request(read_picture(CAT.image, 640), ("What animal is this?",), 2, Monitor())
    half, full = [
        await make_model(ModelChoice(name=MODEL, precision=precision, device="cpu")).ask(request)
        for precision in ("bfloat16", "float32")
    ]
    assert half.text == full.text
    assert [p for _, p in half.tokens] == pytest.approx([p for _, p in full.tokens], abs=0.1)


def test_the_mask_command(askance, cat, tmp_path):
    result = askance(
        "mask", cat, "--model", MODEL, "--estimator", "pgd", "--steps", 2, "-o", "map.png", "--json"
    )
    figures = json.loads(result.out)
    assert figures["estimator"] == "pgd" and 0.02 < figures["masked_fraction"] < 0.3
    assert Image.open(tmp_path / "map.png").size == Image.open(cat).size


async def test_m_shows_the_masked_answer_beside_the_plain_one_and_pgd_can_be_cancelled(study):
    dataset = Dataset("demo", [CAT])
    study.run(Design(models=MODEL, severities=0), [dataset])
    async with opened(study, dataset) as (app, pilot):
        await pilot.press("]", "]", "]", "m")
        await until(pilot, lambda: isinstance(app.screen, MaskScreen) and app.screen.pair, 120)
        assert app.screen.pair.plain.id == 1 and app.screen.pair.masked.setup.mask == "probe"
        await until(pilot, lambda: "% of tokens" in screen_text(app))
        await pilot.press("e")
        await until(pilot, lambda: "Estimating uncertainty (pgd)" in screen_text(app), 60)
        await pilot.press("escape")
        await until(pilot, lambda: not list(study.path.parent.glob("*-run-*")), 60)
    assert len(study.answer_ids()) == 2
