"""The method's equations, on a tiny random-weight encoder of SmolVLM's real class."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from transformers import Idefics3VisionConfig, Idefics3VisionTransformer

from askance.engine import AskanceError
from askance.engine.design.options import MaskOptions
from askance.engine.images.picture import Picture
from askance.engine.masking.estimators import estimate
from askance.engine.masking.maps import TokenMask, UncertaintyMap
from askance.engine.masking.overlay import draw_overlay
from askance.engine.masking.settings import MapSettings, mask_settings
from askance.engine.models.local.families import SmolVLM

IMAGE = torch.rand(1, 3, 32, 32, generator=torch.Generator().manual_seed(0))
K = 3 / 255


@pytest.fixture(scope="module")
def vision():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "image_size": 32, "patch_size": 8}
    config = Idefics3VisionConfig(num_hidden_layers=4, num_attention_heads=2, **sizes)
    network = Idefics3VisionTransformer(config).eval().requires_grad_(False)
    for weight in network.parameters():
        weight.normal_(std=0.3)
    return network


@pytest.fixture
def encoder(vision):
    processor = SimpleNamespace(
        image_processor=SimpleNamespace(image_mean=[0.5] * 3, image_std=[0.5] * 3)
    )
    return SmolVLM().encoder(SimpleNamespace(model=SimpleNamespace(vision_model=vision)), processor)


def as_map(values):
    return UncertaintyMap(np.array(values, np.float32), np.array([[0, 0, 1, 1]], np.float32), 0)


def scaled_deviation(vision, moved):
    """Steps 3 and 4 of the method over layers 1-2, from transformers' own hidden states."""
    clean, other = (
        vision(2 * x - 1, output_hidden_states=True).hidden_states for x in (IMAGE, moved)
    )
    norms = [(other[layer] - clean[layer])[0].norm(dim=-1) for layer in (1, 2)]
    return sum((u - u.min()) / (u.max() - u.min()) for u in norms) / 2


def test_pgd_equals_the_papers_algorithm_written_plainly(vision, encoder):
    noise = torch.rand(IMAGE.shape, generator=torch.Generator().manual_seed(5))
    x = (IMAGE + K * (2 * noise - 1)).clamp(0, 1)
    target = vision(2 * IMAGE - 1).last_hidden_state
    for _ in range(6):
        x.requires_grad_()
        torch.nn.functional.mse_loss(vision(2 * x - 1).last_hidden_state, target).backward()
        x = (IMAGE + (x.detach() + x.grad.sign() / 255 - IMAGE).clamp(-K, K)).clamp(0, 1)
    found = estimate(encoder, IMAGE, MapSettings("pgd", 6, 3, (1, 2), 5), lambda _: None)
    torch.testing.assert_close(found[0], scaled_deviation(vision, x), atol=1e-3, rtol=0)


def test_the_probe_averages_the_scaled_maps_of_its_draws(vision, encoder):
    random = torch.Generator().manual_seed(5)
    signs = [2 * torch.randint(2, IMAGE.shape, generator=random) - 1 for _ in range(4)]
    expected = sum(scaled_deviation(vision, (IMAGE + K * s).clamp(0, 1)) for s in signs) / 4
    found = estimate(encoder, IMAGE, MapSettings("probe", 4, 3, (1, 2), 5), lambda _: None)
    torch.testing.assert_close(found[0], expected, atol=1e-4, rtol=0)


def test_a_masked_row_is_the_equation_worked_by_hand(vision, encoder):
    uncertain = np.zeros((1, 4, 4), bool)
    uncertain[0, 1, 2] = True
    before, plain = encoder.hidden_states(IMAGE, (1, 2))[:, 0]
    with encoder.masked(TokenMask(uncertain, (2, 2))):
        first, masked = encoder.hidden_states(IMAGE, (1, 2))[:, 0]
    layer = vision.encoder.layers[1]
    after_attention = before[6] + layer.self_attn.out_proj.bias
    torch.testing.assert_close(
        masked[6], after_attention + layer.mlp(layer.layer_norm2(after_attention))
    )
    others = np.arange(16) != 6
    assert torch.equal(first, before) and torch.equal(masked[others], plain[others])
    assert not torch.allclose(masked[6], plain[6])


def test_an_empty_mask_changes_no_bit_and_nothing_lingers(encoder):
    plain = encoder.encode(IMAGE)
    with encoder.masked(TokenMask(np.zeros((1, 4, 4), bool), (1, 4))):
        assert torch.equal(encoder.encode(IMAGE), plain)
    with pytest.raises(KeyError), encoder.masked(TokenMask(np.ones((1, 4, 4), bool), (1, 4))):
        raise KeyError
    assert torch.equal(encoder.encode(IMAGE), plain)


def test_the_threshold_keeps_ties_and_a_flat_map_masks_nothing():
    halves = as_map([[[0, 0], [1, 1]]])
    assert [halves.masked_fraction(threshold) for threshold in (0.99, 1)] == [0.5, 0]
    assert as_map([[[0.3, 0.3], [0.3, 0.3]]]).masked_fraction(-1) == 0


def test_layers_scale_with_depth():
    for depth, layers in {24: ((1, 10), (13, 17)), 12: ((1, 5), (7, 9))}.items():
        settings = mask_settings("pgd", MaskOptions(), depth)
        assert (settings.map.source_layers, settings.masking_layers) == layers
    with pytest.raises(AskanceError, match="layers 1-12"):
        mask_settings("pgd", MaskOptions(masking_layers="13-17"), 12)


def test_the_overlay_marks_the_masked_token_where_it_lies():
    picture = Picture(np.zeros((40, 80, 3), np.uint8))
    white = draw_overlay(picture, as_map([[[0, 1], [0, 0]]]), 1.1).pixels.min(axis=2) > 200
    assert white[:20, 40:].all() and white.sum() == 20 * 40
