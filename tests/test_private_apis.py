"""What askance relies on in PyTorch and Textual that they do not promise, and bfloat16."""

import shutil

import pytest
import torch
from torch import nn

from askance.engine.models.local import cpu_kernels
from askance.engine.models.local.worker import WORKER
from askance.tui.base_app import BaseApp
from tests.support import tiny as models
from tests.support.local import PICTURES, Tiny, logprobs, request

needs_kernels = pytest.mark.skipif(
    not cpu_kernels.suits("cpu", torch.bfloat16), reason="This CPU uses PyTorch's stock kernels"
)


def normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).bfloat16()


def packed_layers():
    layers = WORKER.resident.weights.language.modules()
    return sum(isinstance(each, cpu_kernels.PackedLinear) for each in layers)


def assert_near_float32(model, oracle):
    """One token each, since rounding may send a longer reply another way."""
    requests = [request(q, p, limit=1) for q in ("Is there a cat?", "Why") for p in PICTURES]
    errors = []
    for each, reply in zip(requests, model.ask(*requests), strict=True):
        text, expected = oracle.generate(each)
        if reply.text == text:
            errors += [abs(a - b) for a, b in zip(logprobs(reply), expected, strict=True)]
    # transformers' own bfloat16 is up to 0.22 away on these models.
    assert len(errors) >= 4 and max(errors) < 0.3 and sum(errors) / len(errors) < 0.12


@needs_kernels
@pytest.mark.parametrize("bias", [True, False])
def test_onednns_operators_still_give_a_linear_layer(bias):
    linear = nn.Linear(96, 40, bias, dtype=torch.bfloat16).requires_grad_(False)
    linear.weight.copy_(normal(40, 96))
    inputs = normal(3, 5, 96)
    packed = cpu_kernels.PackedLinear(linear)(inputs)
    torch.testing.assert_close(packed.float(), linear.float()(inputs.float()), rtol=0.01, atol=0.01)
    assert cpu_kernels.can_pack()


def test_attention_by_head_equals_the_fused_one():
    query, key, value = normal(3, 2, 2, 260, 16)
    ours, _ = cpu_kernels.attend_by_head(nn.Identity(), query, key, value, scaling=0.25)
    exact = nn.functional.scaled_dot_product_attention(query.float(), key.float(), value.float())
    torch.testing.assert_close(ours.float(), exact.transpose(1, 2), rtol=0, atol=0.02)


@pytest.mark.parametrize("build", [models.llava, models.smolvlm, models.qwen, models.instructblip])
def test_bfloat16_stays_near_float32(tiny, build):
    assert_near_float32(tiny(build, precision="bfloat16", device="cpu"), tiny(build, device="cpu"))
    assert bool(packed_layers()) == cpu_kernels.suits("cpu", torch.bfloat16)


@needs_kernels
@pytest.mark.parametrize(
    ("operator", "changed"),
    [
        ("_reorder_linear_weight", None),
        ("_linear_pointwise", lambda inputs, weight: inputs),
        ("_linear_pointwise", lambda inputs, weight, *_: inputs.new_zeros(*inputs.shape[:-1], 32)),
    ],
    ids=["removed", "other arguments", "other results"],
)
def test_a_torch_whose_operators_have_changed_still_answers(
    tiny, tmp_path, monkeypatch, operator, changed
):
    oracle = tiny(models.llava, device="cpu")
    monkeypatch.setattr(torch.ops.mkldnn, operator, changed)
    folder = shutil.copytree(oracle.folder, tmp_path / "model")
    assert_near_float32(Tiny(folder, precision="bfloat16"), oracle)
    assert not packed_layers()


@pytest.mark.parametrize("where", ["handler", "worker"])
async def test_a_crash_report_shows_no_local_variables(capsys, where):
    def crash():
        key = "-".join(["sk", "0123456789"])
        raise RuntimeError(f"It broke with {len(key)} characters in hand")

    class Crashing(BaseApp):
        CSS_PATH = None

        def on_ready(self):
            self.run_worker(crash, thread=True) if where == "worker" else crash()

    await Crashing("blocks").run_async(headless=True)
    report = "".join(capsys.readouterr())
    assert "It broke with 13" in report and "sk-0123456789" not in report
