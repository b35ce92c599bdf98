"""The batched engine against plain `generate`, on tiny models of every family."""

import asyncio
import threading

import pytest
import torch

from askance.engine.decoding.beam import Beam
from askance.engine.decoding.devils import Devils
from askance.engine.decoding.sampling import Sampling
from askance.engine.decoding.vcd import VCD
from askance.engine.errors import StoppedError
from askance.engine.models.failures import RequestError
from askance.engine.models.local.batching import batch, embedding
from askance.engine.models.local.worker import WORKER
from askance.engine.monitor import Monitor
from tests.support import tiny as models
from tests.support.local import PICTURES, logprobs, request

QUESTIONS = ["Is there a cat?", "Is there a dog on the sofa?", "Why", "Is there a cat?"]


def mixed_requests():
    first = [
        request(q, picture, 5 + 3 * n) for picture in PICTURES for n, q in enumerate(QUESTIONS)
    ]
    return [*first, request(("Is there a cat?", "Yes.", "How sure?")), request("Is <image> it?")]


def assert_equal_to_generate(model, requests, **options):
    replies = model.ask(*requests)
    for each, reply in zip(requests, replies, strict=True):
        text, expected = model.generate(each, **options)
        assert reply.text == text
        assert logprobs(reply) == pytest.approx(expected, abs=2e-3)
    assert len({reply.text for reply in replies}) > 1


@pytest.mark.parametrize("build", [*models.BATCHED, models.blip_t5, models.no_adapter])
def test_a_batch_equals_generate_token_for_token(tiny, build):
    assert_equal_to_generate(tiny(build), mixed_requests())


def test_tiles_and_a_small_batch_change_nothing_either(tiny):
    assert_equal_to_generate(tiny(models.smolvlm, tiles=True, batch_size=3), mixed_requests())


def test_a_question_with_no_image_is_answered(tiny):
    assert_equal_to_generate(tiny(models.llava), [request(q, None) for q in QUESTIONS])


@pytest.mark.parametrize("build", [models.llava, models.qwen, models.blip_t5, models.no_adapter])
@pytest.mark.parametrize("penalty", [1.0, 0.0])
def test_beam_search_equals_transformers(tiny, build, penalty):
    decoder = Beam(beams=3, length_penalty=penalty)
    requests = [request(q, p, 25, decoder=decoder) for q in QUESTIONS[:3] for p in PICTURES[:2]]
    assert_equal_to_generate(tiny(build), requests, num_beams=3, length_penalty=penalty)


def test_a_reply_does_not_depend_on_the_other_decoders_in_its_batch(tiny):
    model, decoders = tiny(models.llava), [Sampling(), VCD(), Devils().fitted(4), Beam()]
    requests = [request(picture=p, decoder=d, seed=7) for p in PICTURES for d in decoders]
    together = [reply.text for reply in model.ask(*requests)]
    alone = tiny(models.llava, batch_size=1)
    assert together == [alone.ask(each)[0].text for each in requests]


def test_an_image_is_encoded_once_and_a_follow_up_reads_only_its_own_turn(tiny, monkeypatch):
    model, encoded, read = tiny(models.smolvlm, batch_size=63), [], []
    original = embedding._language_inputs
    monkeypatch.setattr(
        embedding, "_language_inputs", lambda w, roots: encoded.extend(roots) or original(w, roots)
    )
    reply, *_ = model.ask(*(request(question, limit=1) for question in QUESTIONS))
    language = WORKER.resident.weights.language

    def count(_module, _arguments, named):
        read.append(named["inputs_embeds"].shape[1])

    with language.register_forward_pre_hook(count, with_kwargs=True):
        (later,) = model.ask(request((QUESTIONS[0], "Yes", "Sure?"), limit=1))
    assert len(encoded) == 1
    assert sum(read) <= later.input_tokens - reply.input_tokens + 1


def test_out_of_memory_halves_the_batch_and_the_replies_stay_the_same(tiny, monkeypatch):
    original, refused = batch.predict, []

    def cramped(weights, cache, contexts):
        if len(contexts) > 3:
            refused.append(len(contexts))
            raise torch.OutOfMemoryError
        return original(weights, cache, contexts)

    monkeypatch.setattr(batch, "predict", cramped)
    assert_equal_to_generate(tiny(models.llava, batch_size=62), mixed_requests())
    assert refused


def test_a_reply_that_fits_in_no_batch_fails_and_the_next_is_answered(tiny, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    model = tiny(models.llava, batch_size=61)
    with monkeypatch.context() as patch:
        patch.setattr(batch, "predict", full)
        with pytest.raises(RequestError, match="out of memory"):
            model.ask(request())
    assert model.ask(request())[0].text == model.generate(request())[0]


def test_the_cache_stays_within_the_memory_at_hand(tiny, monkeypatch):
    monkeypatch.setattr(batch, "cache_capacity", lambda _: 150)
    assert_equal_to_generate(tiny(models.llava, batch_size=60), mixed_requests())
    assert WORKER.resident.answerer._library.slots.count < 150 + 80


def test_tokens_stream_and_a_stopped_reply_leaves_the_others_alone(tiny, monkeypatch):
    monkeypatch.setattr(batch, "_SHOWN_EVERY", 0)
    model, seen, stopped = tiny(models.llava), [], []

    class Watcher(Monitor):
        def report(self, label, fraction=None, text=""):
            seen.append(text)
            if len(text) >= 3:
                self.stop()

    def ask_and_stop():
        with pytest.raises(StoppedError) as caught:
            model.ask(request(monitor=Watcher()))
        stopped.append(caught)

    thread = threading.Thread(target=ask_and_stop)
    thread.start()
    (other,) = model.ask(request())
    thread.join()
    assert stopped and other.text == model.generate(request())[0]
    assert len(seen[-1]) == 3 and other.text.startswith(seen[-1])


def test_a_prompt_beyond_the_models_context_is_refused(tiny):
    with pytest.raises(RequestError, match="too long"):
        tiny(models.blip).ask(request("a" * 3000))


def test_a_question_that_breaks_the_model_fails_alone(tiny):
    model = tiny(models.instructblip)
    asked = [request("Why"), request("a" * 600), request("What")]

    async def together():
        return await asyncio.gather(*map(model.model.ask, asked), return_exceptions=True)

    first, broken, last = asyncio.run(together())
    assert isinstance(broken, RequestError)
    assert [first.text, last.text] == [model.generate(asked[n])[0] for n in (0, 2)]
