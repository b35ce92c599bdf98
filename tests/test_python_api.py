import re
from pathlib import Path

import pytest
import torch

from askance.engine import AskanceError, Design, Masker, add_model
from askance.engine.models import custom
from tests.support import tiny as models
from tests.support.local import PICTURES, logprobs, request
from tests.support.scripted import pets

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def _no_models_left_over(monkeypatch):
    monkeypatch.setattr(custom, "_ADDED", {})


@pytest.mark.parametrize(("place", "printed"), [*enumerate(["{'severity': 5}", "1.0", "cat"])])
def test_the_manuals_examples_run(place, printed, capsys):
    exec(EXAMPLES[place], {})
    assert printed in capsys.readouterr().out.lower() and len(EXAMPLES) == 3


def test_a_function_that_raises_fails_its_trial_and_a_new_version_asks_again(study, tmp_path):
    replies, dataset = iter([ValueError("no"), "Cat (90%)", "Dog (10%)"]), pets(tmp_path, 1)

    def answer(_image, _turns):
        if isinstance(reply := next(replies), Exception):
            raise reply
        return reply

    def run(version):
        name = add_model("mine", answer, version=version)
        return study.run(Design(models=name, severities=0), [dataset])

    assert run("1").last_error == "ValueError: no"
    assert [run(version).answered for version in "112"] == [1, 0, 1]


@pytest.mark.parametrize("build", [models.llava, models.qwen, models.blip, models.smolvlm])
@pytest.mark.parametrize("estimator", ["pgd", "flat"])
def test_the_masker_gives_a_studys_reply_and_refuses_another_image(tiny, build, estimator):
    model = tiny(build, tiles=True) if build is models.smolvlm else tiny(build)
    network, image = model.stock.network, PICTURES[0].to_pil()
    masker = Masker(network, model.stock.processor, estimator, steps=2, threshold=0)
    plain = model.generate(request())
    with masker.masked(image) as found:
        text, expected = model.generate(request())
        model.generate(request(), num_beams=2)
        with pytest.raises(AskanceError, match="another image"):
            model.generate(request(picture=PICTURES[2]))
    (reply,) = model.ask(request(mask=found.mask(masker.settings)))
    assert reply.text == text and logprobs(reply) == pytest.approx(expected, abs=2e-3)
    assert model.generate(request()) == plain != (text, expected)
    assert torch.is_grad_enabled()
