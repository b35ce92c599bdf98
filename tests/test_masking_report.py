"""The masking paper's table and analyses, on replies whose figures can be worked by hand."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from askance.engine import Dataset, ImageSource, Item
from askance.engine.decoding.catalog import DECODERS
from askance.engine.display.layout import sheets
from askance.engine.masking.maps import UncertaintyMap
from askance.engine.metrics.correlation import spearman
from askance.engine.models.interface import Reply
from askance.engine.models.local.presets import named_preset
from askance.engine.models.registry import PROVIDERS
from askance.engine.monitor import Monitor
from tests.support.scripted import ScriptedModel, design, pets, write_images


def level(picture):
    return float(picture.pixels.mean())


class Maskable(ScriptedModel):
    local = True

    def decoder(self, name, given):
        return DECODERS[name](**given)

    def mask_defaults(self, decoder):
        return named_preset("llava-1.5-7b").mask_defaults(decoder, 24, 23)

    async def estimate(self, request):
        values, boxes = np.float32([[0, 0, 0, 1]]), np.float32([[0, 0, 1, 1]])
        return UncertaintyMap(values, (2, 2), boxes, 2.0, level(request.picture))


@pytest.fixture(autouse=True)
def _maskable(script, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "scripted", f"{__name__}:Maskable")


def masked_design(**fields):
    return design(**{"masks": "none,probe", "prompts": "plain", "severities": 0} | fields)


def sheet_of(study, title):
    (sheet,) = (each for each in sheets(study.report()) if each.title == title)
    return sheet


def test_uncertainty_is_tested_against_the_plain_answers(study, script, tmp_path):
    seen = {}

    def reply(request):
        is_wrong = level(request.picture) + request.picture.pixels[0, 0, 0] / 200 > 128.2
        seen[level(request.picture)] = is_wrong
        return "No" if is_wrong and not request.mask else "Yes"

    script.reply = reply
    study.run(masked_design(), [pets(tmp_path, 40, task="yesno", references=("yes",))])
    (group,) = study.report().to_json()["uncertainty"]
    levels, wrong = (np.array(each) for each in zip(*sorted(seen.items()), strict=True))
    assert 0.6 < group["auroc"] == pytest.approx(roc_auc_score(wrong, levels))
    assert group["wrong"] == pytest.approx(wrong.mean()) == -group["masking_effect"]
    assert (group["uncertainty"], group["masked_fraction"]) == (pytest.approx(levels.mean()), 0.25)
    rates = wrong.reshape(10, 4).mean(axis=1)
    assert [each["wrong"] for each in group["bins"]] == pytest.approx(rates)
    assert group["spearman"]["wrong"]["rho"] == pytest.approx(stats.spearmanr(range(10), rates)[0])
    study.write_page(tmp_path / "page.html", study.table(), study.report(), Monitor())
    assert 'alt="Plain answers"' in (tmp_path / "page.html").read_text()


def test_ungraded_answers_leave_only_the_uncertainty_itself(study, script, tmp_path):
    script.reply = lambda request: "Cat" if level(request.picture) > 127.5 else "Lynx"
    study.run(masked_design(), [pets(tmp_path, 20)])
    (group,) = json.loads(json.dumps(study.report().to_json(), allow_nan=False))["uncertainty"]
    assert group["uncertainty"] and group["ungraded"]
    assert (group["wrong"], group["auroc"], group["bins"]) == (None, None, [])


def test_spearman_agrees_with_scipy():
    random = np.random.default_rng(0)
    for _ in range(5):
        one, other = random.random(6), random.integers(4, size=6).astype(float)
        assert spearman(one, other) == pytest.approx(stats.spearmanr(one, other)[0])
    assert np.isnan(spearman(one, np.ones(6)))


def test_the_table_has_each_decoder_plain_and_masked_with_the_change(study, script, tmp_path):
    images = [ImageSource.from_path(path) for path in write_images(tmp_path / "set", 2)]
    (tmp_path / "set/metadata.csv").write_text("file_name,objects\n0.png,cat\n1.png,dog\n")
    (tmp_path / "words.txt").write_text("cat\ndog\nbus")
    labels = {"benchmark": "pope", "splits": [["random", 1]]}
    asked = zip(images, ("yes", "no"), strict=True)
    pope = [Item(image, "Is there a cat?", "yesno", (truth,), "", labels) for image, truth in asked]

    def reply(request):
        is_vcd = request.decoder.name == "vcd"
        said = "A cat." if request.mask else "A cat, a bus." if is_vcd else "A cat, a dog."
        return Reply(
            "Yes" if "Is there" in request.turns[0] else said, "stop", seconds=0.5 + is_vcd
        )

    script.reply = reply
    chair = {"path": str(tmp_path / "set"), "synonyms": str(tmp_path / "words.txt")}
    study.run(masked_design(decoders="vcd,greedy", datasets=[chair]))
    study.run(masked_design(decoders="vcd,greedy"), [Dataset("pope", pope)])
    sheet = sheet_of(study, "Masking: CHAIR and POPE")
    columns = dict(zip(sheet.headers, zip(*sheet.rows, strict=True), strict=True))
    assert columns["decoder"] == ("greedy", "", "", "vcd", "", "")
    assert columns["CHAIRs"] == ("100.0", "50.0", "-50.0%") * 2
    assert columns["CHAIRi"] == ("50.0", "50.0", "+0.0%", "75.0", "50.0", "-33.3%")
    assert columns["random"] == ("50.0", "50.0", "+0.0%") * 2
    assert columns["s/caption"] == ("0.500", "", "", "1.5", "", "")
    assert columns["s/map"][:2] == ("", "2.0")

    by_decoder = study.report(compare="decoder").hallucination_comparisons
    (pair,) = (each for each in by_decoder if each.section.benchmark == "chair")
    assert (pair.first["decoder"], pair.figures["chair_i"].value) == ("greedy", 0.25)

    study.run(masked_design(decoders="greedy"), [Dataset("other", pope[:1])])
    assert "dataset" in sheet_of(study, "Masking: CHAIR and POPE").headers
