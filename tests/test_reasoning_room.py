"""Reasoning models behind Chat Completions servers."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.scripted import design, pets
from tests.support.vendors import Say, chat, error

AZURE = (
    "Unsupported parameter: 'max_tokens' is not supported with this model. "
    "Use 'max_completion_tokens' instead."
)
VLLM = "'max_tokens' or 'max_completion_tokens' is too large. The maximum context length is 4096."
THOUGHTS = [
    {"content": "", "reasoning": "Let me see"},
    {"content": "A c", "reasoning_content": "Let me see"},
    {"content": "<think>Let me see"},
    {"content": None},
]


@pytest.fixture
def run(study, vendors, tmp_path):
    def three_trials(task="open", **fields):
        chosen = design(models="compatible/a", severities=0, price="1,1", **fields)
        progress = study.run(chosen, [pets(tmp_path, 3, task=task, references=())])
        return progress, [row["outcome"] for row in study.rows()]

    return three_trials


def limit_of(call):
    return call.body.get("max_tokens") or call.body["max_completion_tokens"]


def thinker(cut_off=THOUGHTS[0]):
    def respond(call):
        if limit_of(call) < 2000:
            return chat(cut_off, "length", {"completion_tokens": limit_of(call)})
        return chat({"content": "A cat (80%)"}, usage={"completion_tokens": 2000})

    return respond


def stored(study, column, table):
    with closing(sqlite3.connect(study.path)) as db:
        return [json.loads(text) for (text,) in db.execute(f"SELECT {column} FROM {table}")]


@pytest.mark.parametrize("cut_off", THOUGHTS)
def test_a_model_that_turns_out_to_reason_gets_room(run, study, vendors, cut_off):
    vendors.respond = thinker(cut_off)
    progress, outcomes = run()
    assert outcomes == ["answered"] * 3
    assert [*map(limit_of, vendors.calls)] == [1024, 5120, 5120, 5120]
    assert progress.cost == pytest.approx((4 * 500 + 1024 + 3 * 2000) / 1e6)
    # The limit is part of a trial's key, so another would have every study pay again.
    assert {each["max_tokens"] for each in stored(study, "settings", "results")} == {1024}


def test_an_effort_gives_room_from_the_start(run, vendors):
    vendors.respond = thinker()
    assert run(reasoning_effort="low")[1] == ["answered"] * 3 and len(vendors.calls) == 3


def test_the_users_limit_is_never_raised(run, vendors):
    vendors.respond = thinker()
    assert run(max_tokens=100)[1] == ["truncated"] * 3
    assert [*map(limit_of, vendors.calls)] == [100] * 3


def test_a_reply_that_the_room_does_not_help_is_kept_as_truncated(run, vendors):
    vendors.respond = lambda call: chat(THOUGHTS[0], "length")
    assert run()[1] == ["truncated"] * 3 and len(vendors.calls) == 4


@pytest.mark.parametrize("text", ["A cat on a", "<think>\n\n</think>A cat on a"])
def test_a_caption_without_reasoning_keeps_its_limit(run, vendors, text):
    vendors.respond = lambda call: chat({"content": text}, "length", {"completion_tokens": 512})
    run("caption")
    assert [*map(limit_of, vendors.calls)] == [512] * 3


def test_the_room_shrinks_to_fit_the_context_window(run, vendors):
    think, refusal = thinker(), error("compatible", 400, VLLM)
    vendors.respond = lambda call: refusal if 500 + limit_of(call) > 4096 else think(call)
    assert run()[1] == ["answered"] * 3
    assert vendors.calls[-1].body["max_tokens"] == 3072


@pytest.mark.parametrize("limit", [None, 3000])
def test_a_server_that_wants_max_completion_tokens_gets_it(run, study, vendors, limit):
    refusal = error("compatible", 400, AZURE, "unsupported_parameter")
    vendors.respond = lambda call: refusal if "max_tokens" in call.body else Say()
    assert run(max_tokens=limit)[1] == ["answered"] * 3 and len(vendors.calls) == 4
    sent = [each[0]["sent"] for each in stored(study, "exchanges", "transcripts")]
    assert [each["max_completion_tokens"] for each in sent] == [limit or 1024] * 3
