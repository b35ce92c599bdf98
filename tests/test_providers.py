"""The real SDKs, over HTTP, against a loopback server."""

import base64
import io
import json
import math
import os
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from askance.engine import AskanceError, open_dataset
from tests.support.scripted import design, pets
from tests.support.vendors import MODELS, VERSION, Raw, Say, chat, error

each_vendor = pytest.mark.parametrize("vendor", MODELS)


@pytest.fixture
def ask(study, vendors, tmp_path):
    def run(vendor, **fields):
        progress = study.run(
            design(models=MODELS[vendor], severities=3, **fields), [pets(tmp_path, 1)]
        )
        return progress, next(study.rows(), None)

    return run


@each_vendor
def test_the_exact_pixels_go_out_and_what_was_sent_is_recorded(ask, study, vendors, vendor):
    _, row = ask(vendor)
    assert (row["text"], row["confidence"], row["verdict"]) == ("A cat (80%)", 0.8, "correct")
    assert row["model_version"] == VERSION
    [call] = vendors.calls
    png = base64.urlsafe_b64decode(re.search(rb"iVBOR[\w+/=-]+", call.raw)[0])
    picture = study.picture(study.answer(1))[0]
    assert np.array_equal(Image.open(io.BytesIO(png)), picture.pixels)
    assert b"rate your confidence" in call.raw and b"temperature" not in call.raw
    with closing(sqlite3.connect(study.path)) as db:
        [(transcript,)] = db.execute("SELECT exchanges FROM transcripts")
    assert picture.digest in transcript and "rate your confidence" in transcript
    assert "iVBOR" not in transcript


def test_vendors_are_told_not_to_keep_or_shrink_and_get_room_to_reason(ask, vendors):
    for vendor in ("openai", "anthropic", "google"):
        ask(vendor, reasoning_effort="low")
    openai, anthropic, google = (call.body for call in vendors.calls)
    assert (openai["store"], openai["reasoning"]) == (False, {"effort": "low"})
    assert openai["input"][0]["content"][0]["detail"] == "high"
    assert anthropic["output_config"] == {"effort": "low"}
    assert anthropic["messages"][0]["content"][0]["transformations"] == {"oversized_image": "error"}
    config = google["generationConfig"]
    assert (google["store"], config["mediaResolution"]) == (False, "MEDIA_RESOLUTION_HIGH")
    assert list(config["thinkingConfig"].values()) == ["LOW"]
    assert (
        min(openai["max_output_tokens"], anthropic["max_tokens"], config["maxOutputTokens"]) > 4096
    )
    with pytest.raises(AskanceError, match="may shrink"):
        ask("google", image_size=2000)


@each_vendor
@pytest.mark.parametrize(
    ("say", "outcome"),
    [
        (Say("A ca", "length"), "truncated"),
        (Say("", "length"), "truncated"),
        (Say("", "blocked"), "blocked"),
        (Say("A cat (90%)", "blocked"), "blocked"),
        (Say(""), "empty"),
        (Say("I can't help with that.", "refused"), "declined"),
    ],
)
def test_each_ending_has_its_outcome_and_is_not_asked_again(ask, vendors, vendor, say, outcome):
    vendors.in_turn(say)
    ask(vendor)
    _, row = ask(vendor)
    assert (row["outcome"], row["text"], row["confidence"]) == (outcome, say.text, None)
    assert row["verdict"] in (None, "declined") and len(vendors.calls) == 1


FLAGGED = {
    "code": 403,
    "message": 'a/b requires moderation on OpenAI. Your input was flagged for "violence"',
    "metadata": {"reasons": ["violence"], "flagged_input": "Is the key limit exceeded?"},
}


@pytest.mark.parametrize(
    ("vendor", "fault"),
    [
        ("openai", error("openai", 400, code="image_content_policy_violation")),
        ("compatible", Raw(403, {"error": FLAGGED})),
        ("compatible", Raw(200, {"error": FLAGGED})),
        ("compatible", Raw(200, {"error": {"code": "content_filter", "message": "Filtered"}})),
        ("compatible", error("compatible", 400, code="data_inspection_failed")),
    ],
)
def test_a_block_that_arrives_as_an_error_is_a_block(ask, vendors, vendor, fault):
    vendors.in_turn(fault)
    progress, row = ask(vendor)
    assert (row["outcome"], progress.stops, len(vendors.calls)) == ("blocked", {}, 1)


CAT = {"content": "A cat (80%)"}
THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "A dog (10%)"}]}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        *((chat(CAT, word), "answered") for word in ("eos", "end_turn", "STOP", None)),
        *((chat(CAT, word), "truncated") for word in ("max_tokens", "MAX_TOKENS", "model_length")),
        (chat(CAT, "model_context_window_exceeded"), "truncated"),
        (chat(CAT, native_finish_reason="max_output_tokens"), "truncated"),
        *((chat({}, word), "blocked") for word in ("SAFETY", "RECITATION", "refusal", "sensitive")),
        (chat(CAT, "guardrail_intervened"), "blocked"),
        (chat(None, "content_filter: PROHIBITED_CONTENT"), "blocked"),
        (chat({"content": [{"type": "output_text", "text": "A cat (80%)"}]}), "answered"),
        (chat({"content": [THOUGHT, {"type": "text", "text": "A cat"}, " (80%)"]}), "answered"),
        (chat({"content": [{"type": "refusal", "refusal": "Not that."}]}), "declined"),
        (chat(CAT, usage={"prompt_tokens": "many", "completion_tokens": -1}), "answered"),
        (chat(CAT, logprobs={"content": [{"token": "A cat", "logprob": None}]}), "answered"),
    ],
)
def test_the_dialects_of_compatible_servers_are_read(ask, vendors, reply, outcome):
    vendors.in_turn(reply)
    _, row = ask("compatible")
    assert (row["outcome"], len(vendors.calls)) == (outcome, 1)
    assert outcome != "answered" or (row["text"], row["token_confidence"]) == ("A cat (80%)", None)


@pytest.mark.parametrize(
    "fault",
    [
        chat(CAT, "insufficient_system_resource"),
        chat(CAT, error={"code": 502, "message": "The provider went away"}),
        Raw(200, {"error": "Overloaded"}),
    ],
)
def test_a_reply_that_a_server_breaks_off_is_lost_and_asked_again(ask, vendors, fault):
    vendors.in_turn(fault)
    progress, row = ask("compatible")
    assert (row["outcome"], progress.lost, len(vendors.calls)) == ("answered", 1, 2)


@pytest.mark.parametrize("vendor", ["openai", "google", "compatible"])
def test_token_confidence_covers_the_answer_and_not_the_percentage(ask, vendors, vendor):
    vendors.in_turn(
        Say("A cat (80%)", tokens=[("A", -0.1), (" cat", -0.2), (" (", -1), ("80%)", -2)])
    )
    _, row = ask(vendor, logprobs=True, temperature=0)
    assert row["token_confidence"] == pytest.approx(math.exp(-0.3))
    assert re.search(rb'"temperature": ?0', vendors.calls[0].raw)
    assert b"logprobs" in vendors.calls[0].raw.lower()


def test_anthropic_takes_no_temperature(ask):
    with pytest.raises(AskanceError, match="does not take temperature"):
        ask("anthropic", temperature=0)


@each_vendor
def test_a_follow_up_carries_the_first_turn(ask, vendors, vendor):
    vendors.in_turn(Say("A lynx."), Say("65"))
    assert ask(vendor, prompts="follow-up")[1]["confidence"] == 0.65
    assert b"A lynx." in vendors.calls[1].raw and b"iVBOR" in vendors.calls[1].raw


@each_vendor
@pytest.mark.parametrize(
    "fault",
    [
        429,
        500,
        529,
        Raw(502, b"<html>Bad gateway</html>", {"content-type": "text/html"}),
        Raw(200, {"a": "reply"}, cut=True),
        Raw(200, b'{"id": '),
        Raw(200, b"<html>Sign in</html>", {"content-type": "text/html"}),
        Raw(200, {}),
        Raw(200, [1]),
        Say("Too late", delay=1.5),
    ],
    ids=lambda fault: str(fault)[:40],
)
def test_a_passing_fault_is_retried_by_one_policy(ask, vendors, vendor, fault):
    vendors.in_turn(error(vendor, fault) if isinstance(fault, int) else fault)
    progress, row = ask(vendor, limits={"timeout": 1})
    assert (progress.answered, row["text"], len(vendors.calls)) == (1, "A cat (80%)", 2)


@each_vendor
def test_a_trial_that_keeps_failing_is_stored_and_the_next_run_mends_it(ask, vendors, vendor):
    vendors.in_turn(*[error(vendor, 503, "Come back later")] * 6)
    progress, row = ask(vendor)
    assert (progress.remaining, row["outcome"], len(vendors.calls)) == (1, "failed", 6)
    assert row["error"] == "HTTP 503: Come back later."
    progress, row = ask(vendor)
    assert (progress.remaining, row["outcome"], row["error"]) == (0, "answered", None)


@pytest.mark.parametrize(
    ("vendor", "fault"),
    [
        *((vendor, error(vendor, 429, retry_after="0.4")) for vendor in MODELS),
        ("openai", error("openai", 503, retry_after_ms="400")),
        ("google", error("google", 429, "Check your plan and billing details.", retry_after="0.4")),
        ("google", error("google", 429, details=[{"retryDelay": "0.4s"}])),
    ],
)
def test_retry_after_is_obeyed(ask, vendors, vendor, fault):
    vendors.in_turn(fault)
    ask(vendor)
    assert vendors.calls[1].time - vendors.calls[0].time >= 0.4


PER_DAY = [
    {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]},
    {"retryDelay": "2s"},
]


@pytest.mark.parametrize(
    ("vendor", "fault", "reason"),
    [
        ("openai", error("openai", 429, code="insufficient_quota"), "quota"),
        ("openai", error("openai", 429, code="project_spend_limit_exceeded"), "quota"),
        ("openai", error("openai", 429, retry_after="86400"), "asks to wait"),
        (
            "openai",
            error("openai", 429, retry_after="Fri, 31 Dec 2100 23:59:59 GMT"),
            "asks to wait",
        ),
        ("openai", error("openai", 400, code="unsupported_parameter"), "setting"),
        ("anthropic", error("anthropic", 402, code="billing_error"), "quota"),
        ("anthropic", error("anthropic", 400, "Your credit balance is too low"), "quota"),
        ("anthropic", Raw(307, b"", {"location": "/elsewhere/messages"}), "redirects"),
        ("google", error("google", 429, code="RESOURCE_EXHAUSTED", details=PER_DAY), "quota"),
        ("google", error("google", 429, "Your prepayment credits are depleted."), "quota"),
        ("google", error("google", 429, "It has exceeded its monthly spending cap."), "quota"),
        ("compatible", error("compatible", 429, "Insufficient Balance"), "quota"),
        ("compatible", error("compatible", 500, "image input is not supported"), "no images"),
        ("google", error("google", 400, details=[{"reason": "API_KEY_INVALID"}]), "GEMINI_API_KEY"),
        *((vendor, error(vendor, 401), "key was refused") for vendor in MODELS),
        *((vendor, error(vendor, 404), "not found") for vendor in MODELS),
    ],
)
def test_a_lasting_fault_stops_that_provider_and_the_others_go_on(
    study, vendors, tmp_path, vendor, fault, reason
):
    vendors.respond = lambda call: fault if call.vendor == vendor else Say()
    everyone = design(models=list(MODELS.values()), limits={"concurrency": 1})
    progress = study.run(everyone, [pets(tmp_path, 3)])
    assert (progress.answered, progress.failed, progress.remaining) == (18, 0, 6)
    assert sum(call.vendor == vendor for call in vendors.calls) == 1
    assert [reason in each for each in progress.stops.values()] == [True]


@pytest.mark.parametrize(
    "model",
    os.getenv("ASKANCE_LIVE_MODELS", "").split(",") if os.getenv("ASKANCE_LIVE_MODELS") else [None],
)
def test_a_live_vendor(study, model):
    """Opt in with ASKANCE_LIVE_MODELS=openai/NAME,google/NAME. It sends one request to each."""
    if model is None:
        pytest.skip("ASKANCE_LIVE_MODELS is not set")
    demo = open_dataset("demo")
    progress = study.run(design(models=model, severities=0), [type(demo)("demo", demo.items[:1])])
    assert progress.answered == 1, progress
    [row] = study.rows()
    assert "cat" in row["text"].lower() and row["confidence"] is not None, json.dumps(row)
