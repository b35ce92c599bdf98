"""Runs, exploring, changed data sets and display names, through the commands."""

import json
from pathlib import Path

import pytest

from askance.engine import AskanceError, Study, open_dataset
from askance.engine.monitor import Monitor
from tests.support.scripted import design, pets, write_images
from tests.support.vendors import MODELS, error

RUN = ["run", "--corruption", "contrast", "--severity", "0,3", "--model", "scripted/a", "--yes"]


def write_set(name="set.csv", questions=("Is it?",) * 4, reference="yes"):
    write_images(Path("images"), len(questions))
    lines = [f"{n}.png,{question},{reference}" for n, question in enumerate(questions)]
    Path(name).write_text("\n".join(["image,question,answer", *lines]))
    return ["--dataset", name]


@pytest.fixture
def groups(askance):
    def report(*flags, by="dataset,model"):
        found = json.loads(askance("report", "--json", "--by", by, *flags).out)["calibration"]
        return {" ".join(g[name] for name in by.split(",")): g["answers"] for g in found}

    return report


@pytest.fixture(autouse=True)
def _says_yes(script):
    script.reply = lambda _: "Yes (90%)"


def explore(study, severities="0-5"):
    dataset = open_dataset("set.csv").sample(1, 0)
    asked = design(corruptions="contrast", severities=severities)
    return study.start(study.plan_exploring(asked, dataset, Monitor())).finish()


def test_each_design_is_one_run_however_often_it_is_resumed(askance):
    dataset = write_set()
    for flags in ([], ["--model", "scripted/b", "--limit", "2"], []):
        askance(*RUN, *dataset, *flags)
    first, second = json.loads(askance("runs", "--json").out)
    assert (first["run"], first["answers"], first["models"]) == (1, 8, ["scripted/a"])
    assert second["design"]["datasets"] == [{"path": "set.csv", "name": "set", "limit": 2}]
    assert "contrast at 0,3" in askance("runs").out


def test_exploring_changes_no_figure_and_a_later_run_reuses_it(askance, study, script):
    dataset = write_set()
    askance(*RUN, *dataset)
    before = json.loads(askance("report", "--json").out)
    assert explore(study).answered == 4
    after = json.loads(askance("report", "--json").out)
    assert after.pop("selection") == ["Left out: 4 answers asked while exploring (is:explored)."]
    assert before | after == before and len(study.runs()) == 1
    assert len(list(study.rows())) == 8 and len(list(study.rows("is:explored"))) == 4
    askance(*RUN, *dataset, "--severity", "0-5")
    assert len(script.requests) == len(list(study.rows())) == 24


def test_a_study_with_no_run_shows_its_explored_answers_labelled(askance, study, groups):
    write_set()
    explore(study)
    assert groups() == {"set scripted/a": 6}
    assert "This includes 6 answers asked while exploring" in askance("report").err


@pytest.mark.parametrize("limit", [[], ["--limit", "1"]])
def test_a_reworded_question_takes_the_old_ones_place(askance, script, groups, limit):
    askance(*RUN, *write_set())
    reworded = write_set(questions=["Is it?", "Is it?", "Is it so?", "Is it so?"])
    assert "no longer has 2 items" in askance(*RUN, *reworded, *limit).err
    assert groups(by="question")["Is it?"] == 4
    assert groups("--where", "is:superseded", by="question") == {"Is it?": 4}
    asked = len(script.requests)
    askance(*RUN, *write_set(), *limit)
    assert groups(by="question") == {"Is it?": 8} and len(script.requests) == asked


def test_a_subset_or_a_missing_file_supersedes_nothing(askance, groups):
    dataset = write_set()
    askance(*RUN, *dataset)
    Path("images/3.png").unlink()
    askance(*RUN, *dataset, "--ids", "0.png")
    askance(*RUN, *dataset)
    assert groups() == {"set scripted/a": 8}


def test_a_corrected_reference_reaches_items_outside_the_limit(askance, study):
    askance(*RUN, *write_set())
    result = askance(*RUN, *write_set(reference="no"), "--limit", "1")
    assert "4 items will be graded again" in result.err
    assert {row["verdict"] for row in study.rows()} == {"incorrect"}


def test_a_part_of_a_list_in_python_supersedes_only_what_it_replaces(study, tmp_path):
    study.run(design(severities=0), [pets(tmp_path, 4)])
    study.run(design(severities=0), [pets(tmp_path, 1, question="Which animal?")])
    assert sorted(row["question"] for row in study.rows()) == ["What is it?"] * 3 + [
        "Which animal?"
    ]


def test_typed_questions_are_kept_and_never_pooled(askance, groups):
    dataset = write_set()
    for question in ([], ["--question", "What?"], ["--question", "Who?"]):
        askance(*RUN, *dataset, *question)
    assert groups(by="dataset") == {"set": 8, "set: What?": 8, "set: Who?": 8}


def test_a_renamed_file_is_the_same_data_set(askance, script, groups):
    askance(*RUN, *write_set())
    Path("set.csv").rename("final.csv")
    for _ in range(2):
        assert "0 new answers" in askance(*RUN, "--dataset", "final.csv").out
    assert groups() == {"final scripted/a": 8} and len(script.requests) == 8


def test_a_second_data_set_shares_the_answers_and_keeps_its_own_truth(askance, script, study):
    askance(*RUN, *write_set())
    assert "8 shared with another" in askance(*RUN, *write_set("copy.csv", reference="no")).err
    verdicts = {(row["dataset"], row["verdict"]) for row in study.rows()}
    assert verdicts == {("set", "correct"), ("copy", "incorrect")}
    assert len(script.requests) == 8 and len(list(study.rows())) == 16


@pytest.mark.parametrize(
    "runs", [[["loose", "strict"]], [["loose"], ["strict"]], [["strict"], ["loose"]]]
)
def test_each_data_set_keeps_its_own_final_rule(askance, script, study, runs):
    write_set(reference="cat")
    rules = {"loose": "", "strict": 'final_rule = "exact"'}
    for names in runs:
        sets = [f'[[datasets]]\npath = "set.csv"\nname = "{n}"\n{rules[n]}\n' for n in names]
        Path("study.toml").write_text("".join(sets))
        askance(*RUN, "study.toml")
    loose, strict = study.report("dataset").calibration
    assert (loose.ungraded, loose.exact_matching) == (8, False)
    assert (strict.accuracy.value, strict.exact_matching) == (0, True)
    assert len(script.requests) == 8


def test_a_run_says_how_many_images_are_far_under_the_working_size(askance):
    dataset = write_set()
    assert "4 of 4 images are under half the working size of 640" in askance(*RUN, *dataset).err
    assert "working size" not in askance(*RUN, *dataset, "--image-size", "100").err


def test_display_names_cost_nothing_and_are_unique(askance, script, groups):
    dataset, models = write_set(), ["--model", "scripted/a,scripted/b"]
    askance(*RUN, *dataset, *models)
    assert askance("rename", "a", "Model A").code == askance("rename", "set", "Pets").code == 0
    assert "already names" in askance("rename", "scripted/b", "model a").err
    assert "Unknown data set or model" in askance("rename", "c", "C").err
    askance(*RUN, *dataset, *models)
    assert groups() == {"Pets Model A": 8, "Pets scripted/b": 8} and len(script.requests) == 16
    assert groups("--where", 'model:"model a" dataset:pets') == {"Pets Model A": 8}
    askance("rename", "Model A", "scripted/a")
    assert "Pets scripted/a" in groups()


def test_two_models_never_share_a_short_label(study, tmp_path):
    models = ["scripted/run1/last", "scripted/run2/last", "scripted/best"]
    study.run(design(severities=0, models=models), [pets(tmp_path, 1)])
    assert list(map(study.model_label, models)) == ["run1/last", "run2/last", "best"]
    with pytest.raises(AskanceError, match="already names"):
        study.rename("run1/last", "best")
    study.rename("run1/last", "new")
    assert [study.model_label(name) for name in (models[0], "scripted/new")] == [
        "new",
        "scripted/new",
    ]


def test_the_same_design_on_two_machines_merges_into_one_run(askance):
    dataset = write_set()
    askance(*RUN, *dataset, "--model", "scripted/b", "--db", "other.db")
    for db in ("askance.db", "other.db"):
        askance(*RUN, *dataset, "--db", db)
    with Study("other.db") as other:
        explore(other)
    askance("merge", "other.db")
    runs = json.loads(askance("runs", "--json").out)
    assert [(run["models"], run["answers"]) for run in runs] == [
        (["scripted/a"], 8),
        (["scripted/b"], 8),
    ]
    assert "Left out: 4 answers asked while exploring" in askance("report").err


def test_an_import_is_a_run_and_an_export_keeps_each_status(askance, study):
    askance(*RUN, *write_set())
    explore(study)
    study.remove("image:1.png severity:3")
    askance("export", "--where", "is:any", "-o", "all.csv")
    askance("import", "all.csv", "--db", "copy.db")
    for where in ("", "is:any"):
        exports = [
            askance("export", "--where", where, "--db", db) for db in ("askance.db", "copy.db")
        ]
        assert exports[0].out == exports[1].out
    assert "imported from all.csv" in askance("runs", "--db", "copy.db").out


def test_removing_a_run_brings_back_the_items_that_it_superseded(askance, groups):
    askance(*RUN, *write_set())
    askance(*RUN, *write_set(questions=["Is ti?"] * 4))
    askance("remove", "run:2", "--yes")
    assert groups(by="question") == {"Is it?": 8}
    assert "Restored 8 answers" in askance("restore").out
    assert groups(by="question") == {"Is ti?": 8}


def test_a_run_that_gets_no_answer_is_not_recorded(askance, vendors, study):
    vendors.respond = lambda call: error("openai", 401)
    assert askance(*RUN, *write_set(), "--model", MODELS["openai"]).code == 3
    assert study.runs() == []


def test_removing_a_middle_run_does_not_bring_back_the_first_wording(askance, groups):
    for question in ("One?", "Two?", "Three?"):
        askance(*RUN, *write_set(questions=[question] * 4))
    askance("remove", "run:2", "--yes")
    assert groups(by="question") == {"Three?": 8}


def test_a_merge_carries_a_rewording_either_way(askance, groups):
    askance(*RUN, *write_set())
    for copy in ("copy.db", "old.db"):
        askance("merge", "askance.db", "--db", copy)
    askance(*RUN, *write_set(questions=["Is it so?"] * 4), "--db", "copy.db")
    for other in ("copy.db", "old.db"):
        askance("merge", other)
        assert groups(by="question") == {"Is it so?": 8}


def test_two_named_subsets_of_one_file_are_two_data_sets(askance, groups):
    write_set()
    for name, ids in {"easy": "0.png,1.png", "hard": "2.png"}.items():
        Path("study.toml").write_text(f'datasets = [{{path = "set.csv", name = "{name}"}}]')
        askance(*RUN, "study.toml", "--ids", ids)
    assert groups(by="dataset") == {"easy": 4, "hard": 2}


def test_moved_images_are_not_superseded_under_a_limit(askance, groups):
    dataset = write_set()
    askance(*RUN, *dataset)
    Path("images").rename("moved")
    Path("set.csv").write_text(Path("set.csv").read_text().replace("\n", "\nmoved/"))
    askance(*RUN, *dataset, "--limit", "1")
    assert groups() == {"set scripted/a": 8}


def test_exploring_an_edited_item_regrades_nothing(askance, study):
    askance(*RUN, *write_set())
    write_set(reference="no")
    explore(study)
    assert {row["verdict"] for row in study.rows()} == {"correct"}


def test_a_removed_data_set_lends_its_answers_to_a_new_one(askance, script, groups):
    askance(*RUN, *write_set("wrong.csv", reference="no"))
    askance("remove", "dataset:wrong", "--yes")
    askance(*RUN, *write_set())
    assert groups() == {"set scripted/a": 8} and len(script.requests) == 8


def test_an_export_of_a_renamed_data_set_still_saves_asking_again(askance, script):
    dataset = write_set()
    askance(*RUN, *dataset)
    askance("rename", "set", "Pets")
    askance("export", "-o", "out.csv")
    askance("import", "out.csv", "--db", "copy.db")
    askance(*RUN, *dataset, "--db", "copy.db")
    assert askance("export").out == askance("export", "--db", "copy.db").out
    assert len(script.requests) == 8
