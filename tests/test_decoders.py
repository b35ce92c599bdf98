"""Each decoder against its equations, on tiny random-weight models."""

import numpy as np
import pytest
import torch

from askance.engine.decoding import opera
from askance.engine.decoding.beam import Beam
from askance.engine.decoding.choosing import draw
from askance.engine.decoding.devils import Devils
from askance.engine.decoding.greedy import Greedy
from askance.engine.decoding.opera import OPERA, Trail, _merit
from askance.engine.decoding.pai import PAI
from askance.engine.decoding.sampling import Sampling
from askance.engine.decoding.vcd import VCD, DiffusionNoise
from tests.support import tiny as models
from tests.support.local import PICTURES, logprobs, mask_of, request
from tests.support.reference_decoders import Reference

QUESTIONS = ["What is it?", "Is there a dog?", "Say more."]
every_family = pytest.mark.parametrize("build", models.BATCHED)


def texts(model, decoder, **further):
    asked = [request(q, p, 20, decoder=decoder, **further) for q in QUESTIONS for p in PICTURES]
    return [reply.text for reply in model.ask(*asked)]


def assert_equal(model, asked, scores_of):
    """The reply, and its tokens' probabilities under the model with no decoder."""
    for each, reply in zip(asked, model.ask(*asked), strict=True):
        reference = Reference(model, each)
        tokens = reference.greedily(scores_of(reference))
        assert reply.text == reference.text(tokens)
        own = [reference.logprobs(tokens[:n])[tokens[n]] for n in range(len(reply.tokens))]
        assert logprobs(reply) == pytest.approx(own, abs=2e-3)


def test_the_noise_has_the_published_coefficients():
    assert DiffusionNoise(500, 0).coefficients == pytest.approx((0.8630, 0.5052), abs=6e-5)
    assert DiffusionNoise(999, 0).coefficients == pytest.approx((0.2850, 0.9585), abs=6e-5)
    noised = DiffusionNoise(500, 0)(torch.full((200, 200), 2.0), 1)
    assert [float(noised.mean()), float(noised.std())] == pytest.approx([1.726, 0.505], abs=0.01)


@every_family
@pytest.mark.parametrize("masked", [False, True])
def test_vcd_contrasts_the_masked_image_with_an_unmasked_noised_one(tiny, build, masked):
    model = tiny(build)
    mask = mask_of(model, (0, slice(0, 2 * masked)), layers=(1, 3))
    asked = request(decoder=VCD(temperature=0, alpha=1.5, seed=3), mask=mask if masked else None)
    reference, noise = Reference(model, asked), DiffusionNoise(500, 3)
    seed = int(asked.picture.digest, 16)
    noised = {n: noise(x, seed) for n, x in reference.inputs.items() if "pixel_values" in n}

    def scores(reply):
        with model.stock.encoder.masked(mask):
            clean = reference.logprobs(reply)
        contrast = 2.5 * clean - 1.5 * reference.logprobs(reply, **noised)
        return np.where(np.exp(clean) < 0.1 * np.exp(clean).max(), -np.inf, contrast)

    assert model.ask(asked)[0].text == reference.text(reference.greedily(scores))


@every_family
@pytest.mark.parametrize("first_token", [True, False])
def test_pai_boosts_the_last_row_and_contrasts_with_the_text_alone(tiny, build, first_token):
    def scores_of(reference):
        def scores(reply):
            boost = lambda layer, s: 0.5 * s.abs() * (2 <= layer <= 3)  # noqa: E731
            seeing = reference.logprobs(reply, boost, -1 if first_token else 0)
            guided = (blind := reference.blind(reply)) + 2 * (seeing - blind)
            return np.where(seeing < seeing.max() + np.log(0.1), -np.inf, guided)

        return scores

    decoder = PAI(gamma=2, layers="2-3", first_token=first_token)
    assert_equal(tiny(build), [request(q, limit=7, decoder=decoder) for q in QUESTIONS], scores_of)


@every_family
def test_devils_adds_the_mean_magnitude_over_all_heads(tiny, build):
    def scores_of(reference):
        return lambda reply: reference.logprobs(
            reply, lambda layer, s: 0.5 * s.abs().mean(0) * (layer <= 3)
        )

    decoder = Devils(layers="1-3")
    assert_equal(tiny(build), [request(q, limit=7, decoder=decoder) for q in QUESTIONS], scores_of)


@every_family
def test_opera_equals_its_steps_written_plainly(tiny, build):
    decoder = OPERA(beams=2, candidates=3, scale=300, length_penalty=1)
    asked = request(limit=15, decoder=decoder)
    reference = Reference(tiny(build), asked)
    assert tiny(build).ask(asked)[0].text == reference.text(reference.opera(decoder)[0])


@pytest.mark.parametrize("question", QUESTIONS)
def test_opera_rolls_back_and_chooses_again(tiny, question, monkeypatch):
    model, positions, original = tiny(models.endless), [], OPERA._choose_again

    def noted(self, state, *rest):
        positions.append(len(state.trails[0].columns))
        return original(self, state, *rest)

    # At this scale the first token is always the summary, which is too early to roll back to.
    decoder = OPERA(beams=2, candidates=2, scale=1e12, threshold=3, rollbacks=2)
    asked = request(question, limit=7, decoder=decoder)
    monkeypatch.setattr(OPERA, "_choose_again", noted)
    model.ask(asked)
    assert not positions

    monkeypatch.setattr(opera, "_EARLY_TOKENS", 0)
    reference = Reference(model, asked)
    tokens, rollbacks = reference.opera(decoder, early=0)
    assert model.ask(asked)[0].text == reference.text(tokens)
    assert positions == rollbacks and positions[:4] == [1, 1, 0, 0]
    without = request(question, limit=7, decoder=decoder.model_copy(update={"rollbacks": 0}))
    assert model.ask(without)[0].text != reference.text(tokens)


def test_operas_penalty_keeps_its_order_where_the_product_overflows():
    merit = _merit([Trail(None, np.full(12, log)) for log in (900.0, 899.0, 2000.0)])
    assert np.isfinite(merit).all() and merit[1] == 0 > merit[0] > merit[2]


@pytest.mark.parametrize(
    ("base", "weakened", "default"),
    [
        (Sampling(), VCD(alpha=0, beta=0), VCD()),
        (Greedy(), VCD(alpha=0, temperature=0), VCD(temperature=0)),
        (Greedy(), PAI(alpha=0, gamma=1), PAI()),
        (Greedy(), Devils(alpha=0), Devils()),
        # OPERA renormalises over its candidates, so all tokens must be among them.
        (Beam(beams=2), OPERA(beams=2, candidates=100, penalty=0, rollbacks=0), OPERA(beams=2)),
    ],
)
def test_at_zero_strength_a_decoder_is_its_base_and_by_default_it_is_not(
    tiny, base, weakened, default
):
    model = tiny(models.llava)
    assert texts(model, weakened.fitted(4)) == texts(model, base) != texts(model, default.fitted(4))


@pytest.mark.parametrize("build", [models.llava, models.no_adapter])
def test_a_sample_depends_on_its_seed_alone(tiny, build):
    first, again, other = (texts(tiny(build), Sampling(), seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert texts(tiny(build), Greedy(), seed=1, sampled=True) == first


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({}, [0.1, 0.5, 0, 0.4]),
        ({"temperature": 0.5}, [0.01, 0.25, 0, 0.16]),
        ({"top_k": 2}, [0, 0.5, 0, 0.4]),
        ({"top_p": 0.45}, [0, 1, 0, 0]),
        ({"top_p": 0.6}, [0, 0.5, 0, 0.4]),
    ],
)
def test_draws_follow_the_distribution(settings, weights):
    scores = np.array([np.log(0.1), np.log(0.5), -np.inf, np.log(0.4)])
    random = np.random.default_rng(0)
    counts = np.bincount([draw(scores, random, **settings) for _ in range(4000)], minlength=4)
    assert counts / 4000 == pytest.approx(np.array(weights) / sum(weights), abs=0.025)
    assert not counts[np.array(weights) == 0].any()
