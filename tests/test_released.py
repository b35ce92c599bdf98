"""A study written by the release, in format 1, opens whole and has nothing left to ask."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from askance.engine import Study, read_design
from askance.engine.asking import prompts
from askance.engine.decoding.catalog import DECODERS
from askance.engine.decoding.vcd import VCD
from askance.engine.planning import keys
from askance.engine.running import map_store
from tests.support.batch_vendors import Batch, BatchVendors

RELEASED = Path(__file__).parent / "released" / "format-1"
DESIGNS = ("hosted", "prompts", "exact", "masks", "decoders")
KEPT_AS_THEY_ARE = ("images", "renditions", "setups", "vocabularies", "maps", "transcripts")
KEPT_WITH_NEW_COLUMNS = ("items", "grades", "remarks", "jobs", "submitted")
# Each of these got the reply "No (90%)", though its first turn asks for no confidence.
READ_DIFFERENTLY = {
    "follow-up": {"answer", "token_confidence", "grader"},
    "plain": {"confidence", "token_confidence"},
    "agreement": {"confidence", "token_confidence"},
}


@pytest.fixture(autouse=True)
def _released(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    shutil.copy("study.sqlite", "askance.db")


def rows(path, table):
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(f"SELECT * FROM {table}")]


def design_of(name):
    """A local model is pinned to the revision that answered, whatever the Hub has now."""
    design = read_design(Path(f"{name}.toml"))
    settings = (json.loads(row["settings"]) for row in rows("study.sqlite", "setups"))
    [revision] = {each["revision"] for each in settings if "revision" in each}
    models = [
        model.model_copy(update={"revision": revision}) if model.provider == "hf" else model
        for model in design.models
    ]
    return design.model_copy(update={"models": tuple(models)})


@pytest.mark.parametrize("table", [*KEPT_AS_THEY_ARE, *KEPT_WITH_NEW_COLUMNS, "opinions"])
def test_no_row_is_lost_or_changed(table):
    Study("askance.db").close()
    before, after = rows("study.sqlite", table), rows("askance.db", table)
    assert before and [{name: row[name] for name in before[0]} for row in after] == before


def test_every_answer_counts_with_its_grade_note_and_correction():
    Study("askance.db").close()
    before, after = rows("study.sqlite", "results"), rows("askance.db", "results")
    assert len(before) == 76
    for old, new in zip(before, after, strict=True):
        changed = {name for name in old if new[name] != old[name]}
        assert changed <= READ_DIFFERENTLY.get(old["prompt"], set())
    assert [row["confidence"] for row in after if row["prompt"] == "plain"] == [None, None]


def test_the_figures_are_those_of_the_release(askance):
    before = json.loads(Path("report.json").read_text())
    after = json.loads(askance("report", "--json", "--graded-only").out)
    for section in ("calibration", "counting", "hallucination", "agreement"):
        assert len(before[section]) == len(after[section]) > 0
        for old, new in zip(before[section], after[section], strict=True):
            assert old.keys() <= new.keys()
            if old.get("prompt") == "plain":
                continue
            values = [name for name in old if isinstance(old[name], str | int | float | None)]
            values = [name for name in values if not name.endswith("_ci")]
            assert [new[name] for name in values] == pytest.approx([old[name] for name in values])


@pytest.mark.parametrize("name", DESIGNS)
def test_its_runs_have_nothing_left_to_ask(name):
    with Study("askance.db") as study:
        before = list(study.rows())
        plan = study.plan(design_of(name))
        assert plan.trials and not plan.pending
        assert study.start(plan).finish().answered == 0
        assert list(study.rows("is:any")) == [
            row | {"origin": now["origin"]} for row, now in zip(before, study.rows(), strict=True)
        ]


def test_its_maps_are_found_again():
    with Study("askance.db") as study:
        plan = study.plan(design_of("masks"))
        picture, _ = study.picture(study.answer(study.search("is:masked")[0]))
    found = {map_store.map_key(arm.model, picture, arm.mask.map) for arm in plan.arms if arm.mask}
    assert found == {row["key"] for row in rows("study.sqlite", "maps")}


def test_its_judge_has_nothing_left_to_ask(askance):
    result = askance("judge", "--model", "openai/gpt-6.2-sol", "--include-graded", "--dry-run")
    assert "0 requests" in result.out


def test_its_open_job_is_collected_and_not_submitted_again(askance, vendors):
    job, jobs = json.loads(Path("job.json").read_text()), BatchVendors(vendors)
    lines = [{"custom_id": each, "params": {}} for each in job["requests"]]
    jobs.batches[job["name"]] = Batch("anthropic", job["name"], lines)
    assert "8 wait in batch jobs" in askance("run", "batch.toml", "--yes").err
    jobs.end_all()
    assert "Collected 8 answers" in askance("jobs").err
    with Study("askance.db") as study:
        assert len(list(study.rows())) == 84
    assert askance("run", "batch.toml", "--yes").code == 0
    assert len(jobs.batches) == 1 and len(vendors.calls) == 8


def test_two_upgraded_copies_merge_into_the_same_study(askance):
    shutil.copy("study.sqlite", "copy.db")
    assert "0 new answers, 0 grades, 0 remarks" in askance("merge", "copy.db").out
    assert len(json.loads(askance("runs", "--json").out)) == 1
    askance("merge", "copy.db", "--db", "joined.db")
    assert askance("export").out == askance("export", "--db", "joined.db").out


def test_a_new_field_changes_a_key_only_where_it_is_used(monkeypatch):
    @dataclass(frozen=True, slots=True)
    class LaterPrompt(prompts.Prompt):
        system: str | None = None

    class LaterVCD(VCD):
        gamma: float = 1.5

    monkeypatch.setattr(prompts, "Prompt", LaterPrompt)
    monkeypatch.setitem(DECODERS, "vcd", LaterVCD)
    with Study("askance.db") as study:
        plans = [study.plan(design_of(name)) for name in ("hosted", "decoders")]
    assert [plan.pending for plan in plans] == [0, 0]
    prompt = plans[0].arms[0].prompt
    assert keys.prompt_settings(replace(prompt, system="Be brief."))["system"] == "Be brief."
    assert keys.decoder_settings(LaterVCD(gamma=2))["gamma"] == 2
