"""The method's equations, on tiny random-weight models of every family's real classes."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from askance.engine.images.picture import Picture
from askance.engine.masking.controls import control_map
from askance.engine.masking.maps import TokenMask, UncertaintyMap
from askance.engine.masking.overlay import draw_overlay
from askance.engine.masking.settings import MapSettings, MaskSettings, Treatment
from askance.engine.models.local import mapping
from askance.engine.models.local.worker import WORKER
from tests.support import tiny as models
from tests.support.local import PICTURES, framed, logprobs, mask_of, request

K = 3 / 255
SITES = ["attention", "projection", "mlp", "input", "output"]
PGD = MapSettings("pgd", 12, 3, (1, 2), 5)
PROBE = MapSettings("probe", 4, 3, (1, 2), 5)
DROPOUT = MapSettings("dropout", 6, None, (2, 3), 5, dropout=0.5)
every_family = pytest.mark.parametrize("build", models.BATCHED)


def as_map(values):
    values = np.array(values, np.float32)
    boxes = np.array([[0, 0, 1, 1]] * len(values), np.float32)
    return UncertaintyMap(values.reshape(len(values), -1), values.shape[1:], boxes)


class Clip:
    """The method on LLaVA's tower, written plainly from transformers' own hidden states."""

    def __init__(self, model):
        self.tower, self.encoder = model.stock.network.model.vision_tower, model.stock.encoder
        self.image = framed(model)[0]

    def states(self, image):
        pixels = (image - self.encoder.mean) / self.encoder.std
        return [each[0, 1:] for each in self.tower(pixels, output_hidden_states=True).hidden_states]

    def norms(self, moved):
        clean, other = self.states(self.image), self.states(moved)
        return [(other[layer] - clean[layer]).norm(dim=-1) for layer in (1, 2)]


def scaled(norms):
    return (sum((u - u.min()) / (u.max() - u.min()) for u in norms) / len(norms)).cpu().numpy()


def test_pgd_equals_the_papers_algorithm_written_plainly(tiny):
    clip = Clip(model := tiny(models.llava))
    clean, target = clip.image, clip.states(clip.image)[-2]
    noise = torch.rand(clean.shape, generator=torch.Generator().manual_seed(5)).to(clean.device)
    x = (clean + K * (2 * noise - 1)).clamp(0, 1)
    for _ in range(PGD.steps):
        x.requires_grad_()
        torch.nn.functional.mse_loss(clip.states(x)[-2], target).backward()
        x = (clean + (x.detach() + x.grad.sign() / 255 - clean).clamp(-K, K)).clamp(0, 1)
    (found,) = model.maps(PICTURES[:1], PGD)
    np.testing.assert_allclose(found.values[0], scaled(clip.norms(x)), atol=2e-3)

    raw = (sum(clip.norms(x)) / 2).cpu().numpy()
    assert found.level == pytest.approx(raw[raw > raw.mean() + raw.std()].mean(), rel=1e-2)
    lengths = clip.states(clean)[1].norm(dim=-1)
    assert len(found.by_layer) == 3
    assert found.by_layer[0] == pytest.approx(float(clip.norms(x)[0].mean() / lengths.mean()), 1e-2)


def test_the_probe_averages_the_scaled_maps_of_its_draws(tiny):
    clip, random = Clip(model := tiny(models.llava)), torch.Generator().manual_seed(5)
    signs = [2 * torch.randint(2, clip.image.shape, generator=random) - 1 for _ in range(4)]
    moved = [(clip.image + K * each.to(model.device)).clamp(0, 1) for each in signs]
    expected = sum(scaled(clip.norms(each)) for each in moved) / 4
    np.testing.assert_allclose(model.maps(PICTURES[:1], PROBE)[0].values[0], expected, atol=1e-3)


def test_dropout_gives_the_variance_that_torchs_own_dropout_does(tiny):
    clip, passes = Clip(model := tiny(models.llava)), 1500
    torch.manual_seed(0)
    modules = [m for b in clip.tower.encoder.layers for m in (b.self_attn.out_proj, b.mlp)]
    hooks = [
        m.register_forward_hook(lambda _m, _i, x: torch.dropout(x, 0.5, True)) for m in modules
    ]
    pixels = ((clip.image - clip.encoder.mean) / clip.encoder.std).expand(passes, -1, -1, -1)
    states = clip.tower(pixels, output_hidden_states=True).hidden_states
    for hook in hooks:
        hook.remove()
    variances = [states[layer][:, 1:].var(dim=0).sum(dim=-1) for layer in (2, 3)]
    (found,) = model.maps(PICTURES[:1], replace(DROPOUT, steps=passes))
    assert np.corrcoef(found.values[0], scaled(variances))[0, 1] > 0.9
    raw = (sum(variances) / 2).cpu().numpy()
    assert found.level == pytest.approx(raw[raw > raw.mean() + raw.std()].mean(), rel=0.08)


@every_family
def test_the_adapter_feeds_the_encoder_what_the_model_does(tiny, build):
    model, seen = tiny(build), []
    encoder = model.stock.encoder
    with encoder.layers[-1].block.register_forward_hook(lambda _m, _i, out: seen.append(out)):
        model.generate(request(limit=1))
    own = encoder.hidden_states(framed(model)[0], len(encoder.layers))[-1]
    torch.testing.assert_close(own.flatten(), seen[0].flatten(), atol=2e-3, rtol=1e-3)


def changed_token(model, row, column):
    """Which of the layers' tokens holds that patch, found by changing its pixels."""
    encoder, image = model.stock.encoder, framed(model)[0]
    size, entering = encoder.patch_size, []
    other = image.clone()
    other[..., row * size : (row + 1) * size, column * size : (column + 1) * size] += 0.3
    with encoder.layers[0].block.register_forward_pre_hook(lambda _, x: entering.append(x[0])):
        encoder.hidden_states(image, 1), encoder.hidden_states(other, 1)
    ((place,),) = ((entering[0] - entering[1]).abs().amax(-1).flatten() > 1e-4).nonzero().tolist()
    return place


@every_family
@pytest.mark.parametrize("site", SITES[:3])
@pytest.mark.parametrize("keep", [0, 0.2])
def test_a_masked_row_is_the_equation_worked_by_hand(tiny, build, site, keep):
    model, attended = tiny(build), []
    encoder, image, token = model.stock.encoder, framed(model)[0], changed_token(model, 3, 2)
    layer = encoder.layers[1]
    with layer.projection.register_forward_pre_hook(lambda _, x: attended.append(x[0])):
        before, plain = (each[0] for each in encoder.hidden_states(image, 2))
    with encoder.masked(mask_of(model, (0, 3, 2), site, keep=keep)):
        first, masked = (each[0] for each in encoder.hidden_states(image, 2))

    factor = {name: keep if name == site else 1 for name in SITES}
    row = attended[0].reshape(len(before), -1)[token]
    middle = before[token] + factor["projection"] * layer.projection(factor["attention"] * row)
    norm = getattr(layer.block, "layer_norm2", None) or layer.block.norm2
    expected = middle + factor["mlp"] * layer.mlp(norm(middle))
    torch.testing.assert_close(masked[token], expected, atol=1e-3, rtol=1e-4)
    others = np.arange(len(before)) != token
    assert torch.equal(first, before) and torch.equal(masked[others], plain[others])
    assert not torch.allclose(masked[token], plain[token])


@every_family
def test_masking_at_the_input_greys_the_patch_and_at_the_output_zeroes_its_token(tiny, build):
    model = tiny(build)
    encoder, image, size = model.stock.encoder, framed(model)[0], model.stock.encoder.patch_size
    greyed, zeroed = image.clone(), encoder.encode(image).clone()
    greyed[..., 3 * size : 4 * size, 2 * size : 3 * size] = encoder.mean
    zeroed[0, changed_token(model, 3, 2) - encoder.unread_tokens] = 0
    for site, expected in {"input": encoder.encode(greyed), "output": zeroed}.items():
        with encoder.masked(mask_of(model, (0, 3, 2), site)):
            found = encoder.encode(image) if site == "input" else projector_input(model)
        torch.testing.assert_close(found.flatten(), expected.flatten(), atol=2e-3, rtol=1e-3)


def projector_input(model):
    network, seen = model.stock.network, []
    names = ("multi_modal_projector", "connector", "aligner", "qformer", "merger.mlp")
    projector = next(module for name, module in network.named_modules() if name.endswith(names))

    def keep(_module, arguments, named):
        seen.append(arguments[0] if arguments else named["encoder_hidden_states"])

    with projector.register_forward_pre_hook(keep, with_kwargs=True):
        model.generate(request(limit=1))
    return seen[0]


@every_family
@pytest.mark.parametrize("site", SITES)
def test_an_empty_mask_changes_no_bit_and_nothing_lingers(tiny, build, site):
    model = tiny(build)
    encoder, image = model.stock.encoder, framed(model)[0]
    plain = encoder.encode(image)
    with encoder.masked(mask_of(model, [], site, (1, 3))):
        assert torch.equal(encoder.encode(image), plain)
    with pytest.raises(KeyError), encoder.masked(mask_of(model, ..., site, (1, 3))):
        raise KeyError
    assert torch.equal(encoder.encode(image), plain)


@pytest.mark.parametrize("build", [*models.BATCHED, models.blip_t5])
def test_masked_and_plain_replies_in_one_batch_equal_generate_under_the_hooks(tiny, build):
    model = tiny(build)
    masks = [mask_of(model, (0, slice(n, n + 2)), layers=(1, 3)) for n in (0, 2)]
    asked = [request(mask=mask, limit=4) for mask in (masks[0], None, masks[1])]
    replies = model.ask(*asked)
    for each, reply in zip(asked, replies, strict=True):
        with model.stock.encoder.masked(each.mask or mask_of(model, [])):
            assert logprobs(reply) == pytest.approx(model.generate(each)[1], abs=2e-3)
    assert len({tuple(logprobs(reply)) for reply in replies}) == 3


@pytest.mark.parametrize("build", models.BATCHED[:-1])
@pytest.mark.parametrize("settings", [replace(PGD, steps=3), PROBE, DROPOUT])
def test_a_batch_of_maps_equals_its_images_one_by_one(tiny, build, settings, monkeypatch):
    model = tiny(build, tiles=True) if build is models.smolvlm else tiny(build)
    singly = [model.maps([picture], settings)[0] for picture in PICTURES]
    sizes, original = [], mapping.measure
    monkeypatch.setattr(
        mapping, "measure", lambda e, x, *a: sizes.append(len(x)) or original(e, x, *a)
    )
    monkeypatch.setattr(WORKER.resident.mapper, "at_once", 8)
    for one, other in zip(singly, model.maps(PICTURES * 3, settings), strict=False):
        np.testing.assert_allclose(one.values, other.values, atol=5e-3)
        assert one.values.shape == (len(one.boxes), one.grid[0] * one.grid[1])
    assert max(sizes) > 1


def test_out_of_memory_halves_the_batch_of_tiles_and_goes_on(tiny, monkeypatch):
    model, original = tiny(models.smolvlm, tiles=True), mapping.measure
    (expected,) = model.maps(PICTURES[:1], PROBE)

    def cramped(encoder, tiles, *rest):
        if len(tiles) > 2:
            raise torch.OutOfMemoryError
        return original(encoder, tiles, *rest)

    monkeypatch.setattr(mapping, "measure", cramped)
    monkeypatch.setattr(WORKER.resident.mapper, "at_once", 8)
    np.testing.assert_allclose(
        model.maps(PICTURES[:1], PROBE)[0].values, expected.values, atol=1e-4
    )
    assert len(expected.values) == 5 and WORKER.resident.mapper.at_once == 2


def test_qwens_map_runs_by_rows_though_its_layers_run_by_windows(tiny):
    model = tiny(models.qwen)
    encoder, image = model.stock.encoder, framed(model)[0]
    rows, columns = encoder.grid(image)
    places = encoder.by_rows(torch.arange(rows * columns, device=model.device), (rows, columns))
    assert rows != columns and places.tolist() != sorted(places.tolist())
    for row, column in [(0, 0), (1, 5), (rows - 1, 2), (5, columns - 1)]:
        assert places[row * columns + column] == changed_token(model, row, column)


def test_the_class_token_is_left_out_unless_asked_for(tiny):
    model = tiny(models.llava)
    (found,) = model.maps(PICTURES[:1], replace(PROBE, class_token=True))
    assert found.values.shape == (1, 17) and found.patches(found.values).shape == (1, 4, 4)
    encoder, image = model.stock.encoder, framed(model)[0]
    plain = encoder.hidden_states(image, 1)[0][0]
    for tokens, changed in {16: list(range(1, 17)), 17: list(range(17))}.items():
        with encoder.masked(TokenMask(np.ones((1, tokens), bool), (4, 4), Treatment((1, 1)))):
            masked = encoder.hidden_states(image, 1)[0][0]
        assert (masked != plain).any(-1).nonzero().flatten().tolist() == changed


@every_family
def test_the_map_lies_where_the_processor_put_the_image(tiny, build):
    ramp = np.zeros((48, 96, 3), np.uint8)
    ramp[..., 0], ramp[..., 1] = np.linspace(0, 255, 96), np.linspace(0, 255, 48)[:, None]
    image, [(left, top, right, bottom)] = framed(tiny(build), Picture(ramp))
    height, width = image.shape[-2:]
    y, x = height * 3 // 8, width // 4
    where = left + (right - left) * (x + 0.5) / width, top + (bottom - top) * (y + 0.5) / height
    assert image[0, :2, y, x].tolist() == pytest.approx(where, abs=0.02)


def test_the_threshold_keeps_ties_and_a_flat_map_masks_nothing():
    halves = as_map([[[0, 0], [1, 1]]])
    assert [halves.masked_fraction(threshold) for threshold in (0.99, 1)] == [0.5, 0]
    assert as_map([[[0.3, 0.3], [0.3, 0.3]]]).masked_fraction(-1) == 0


@given(st.integers(0, 1000), st.floats(-2, 2), st.sampled_from(["random", "flat"]))
def test_a_control_masks_exactly_the_matched_share(seed, threshold, control):
    random = np.random.default_rng(seed)
    matched, tiles = as_map(random.random((2, 3, 4)) ** 3), random.random((2, 3, 6, 8), np.float32)
    found = control_map(matched, tiles, 2, replace(PROBE, control=control))
    assert found.masked_fraction(threshold) == matched.masked_fraction(threshold)
    assert not np.array_equal(found.values, matched.values)


def test_the_flat_control_masks_the_flattest_patch():
    tiles = np.random.default_rng(0).random((1, 3, 4, 4), np.float32)
    tiles[0, :, 2:, :2] = np.array([0.9, 0.1, 0.5])[:, None, None]
    found = control_map(as_map([[[1, 0], [0, 0]]]), tiles, 2, replace(PROBE, control="flat"))
    assert found.uncertain(1).tolist() == [[False, False, True, False]]


def test_the_overlay_marks_the_masked_token_where_it_lies():
    picture, settings = Picture(np.zeros((40, 80, 3), np.uint8)), MaskSettings(PGD, None, 1.1)
    white = draw_overlay(picture, as_map([[[0, 1], [0, 0]]]), settings).pixels.min(axis=2) > 200
    assert white[:20, 40:].all() and white.sum() == 20 * 40
