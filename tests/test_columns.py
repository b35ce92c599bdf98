"""Which column holds what, and what happens to those that nothing reads."""

import json
from pathlib import Path

import pytest

from askance.engine import AskanceError, open_dataset, read_design
from askance.engine.datasets.loading import load_choice
from askance.engine.design.saving import write_design
from tests.support.scripted import design, write_images

RUN = ("run", "--model", "scripted/a", "--severity", "0", "--yes", "--dataset")


def write(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def jsonl(*rows):
    return write("results.jsonl", *map(json.dumps, rows))


def stored(study, *names):
    return [tuple(row[name] for name in names) for row in study.rows()]


@pytest.mark.parametrize(
    ("column", "role"),
    [
        ("model_name", "model"),
        ("LLM", "model"),
        ("conf", "confidence"),
        ("Confidence (%)", "confidence"),
        ("correct", "verdict"),
        ("isCorrect", "verdict"),
        ("level", "severity"),
        ("noise level", "severity"),
        ("distortion", "corruption"),
        ("true_answer", "reference"),
        ("image_id", "image"),
        ("prediction", "text"),
        ("lower", "low"),
    ],
)
def test_a_column_that_would_change_the_figures_stops_an_import(askance, study, column, role):
    result = askance("import", write("a.csv", f"question,text,{column}", "Cat?,Yes,1"))
    assert result.code == 1 and f"--column {role}=" in result.err and not study.has_answers()
    assert askance("import", "a.csv", "--column", f"ignore={column}").out.startswith("1 new")


def test_columns_under_other_names_are_imported_as_told(askance, study):
    write(
        "a.csv",
        "image,Frage,output,answer,model_name,conf,correct,level",
        "a.jpg,What?,A lynx,cat,gpt,0.9,1,1",
        "a.jpg,What?,A fox,cat,llava,0.2,FALSE,3",
    )
    flags = "question=Frage,reply=output,reference=answer,model=model_name,confidence=conf"
    askance("import", "a.csv", "--column", flags, "--column", "verdict=correct,severity=level")
    assert stored(study, "text", "reference", "model", "confidence", "verdict", "severity") == [
        ("A lynx", ["cat"], "gpt", 0.9, "correct", 1),
        ("A fox", ["cat"], "llava", 0.2, "incorrect", 3),
    ]


@pytest.mark.parametrize(
    ("flag", "cure"),
    [
        ("model=modl_name", "Did you mean 'model_name'"),
        ("modle=model_name", "Did you mean 'model'"),
        ("model_name", "ROLE=NAME"),
        ("model=model_name,model=text", "two columns"),
    ],
)
def test_a_mistaken_choice_is_refused(askance, study, flag, cure):
    write("a.csv", "question,text,model_name", "Cat?,Yes,gpt")
    assert cure in askance("import", "a.csv", "--column", flag).err and not study.has_answers()


def test_a_column_of_any_name_that_tells_repeats_apart_stops_an_import(askance, study):
    rows = [f"{q}?,Yes,{arm},{len(q)}{len(arm)}.5" for q in ("A", "BB") for arm in ("x", "yy")]
    result = askance("import", write("a.csv", "question,text,Versuch,took", *rows))
    assert "without `versuch`, so" in result.err and not study.has_answers()


def test_a_blank_column_does_not_stand_in_for_a_filled_one(askance):
    result = askance("import", write("a.csv", "question,text,model,llm", "Cat?,Yes,,gpt"))
    assert "--column model=llm" in result.err


def test_other_columns_are_named_before_anything_is_stored(askance, study):
    write(
        "a.csv",
        "image,question,text,category,source,task,uncertainty,empty",
        "a.jpg,Cat?,Yes,pets,coco,ocr,0.4,",
        "b.jpg,Cat?,Yes,pets,coco,colour,0.1,",
    )
    stored_by_then = []
    study.import_answers("a.csv", tell=lambda _: stored_by_then.append(study.has_answers()))
    assert stored_by_then == [False, False]
    said = askance("import", "a.csv").err
    assert "not used: `category`, `uncertainty`, `source`." in said
    assert "`task` is not used" in said
    assert len(set(stored(study, "source"))) == 2


def test_an_interval_is_read_from_low_and_high(askance, study):
    header = "question,task,text,reference,low,high,votes"
    askance("import", write("a.csv", header, "How many?,count,20,23,15,30.5,0"))
    assert stored(study, "interval") == [([15, 30.5],)]
    for bounds in ("15,", '"1,200",1500', "1.200,1.500", "30,15"):
        write("b.csv", header, f"How many?,count,20,23,{bounds},0")
        assert "two plain numbers" in askance("import", "b.csv").err


def test_a_data_sets_columns_are_chosen_by_flag_or_in_toml(askance, script, study, tmp_path):
    write_images(tmp_path, 1)
    write("set.csv", "Bild,Frage,question,answer,Lösung", "0.png,What?,Old?,dog,cat")
    result = askance(*RUN, "set.csv", "--column", "image=Bild,question=Frage,answer=Lösung")
    assert "not used: `question`, `answer`." in result.err
    assert stored(study, "question", "reference") == [("What?", ["cat"])]
    table = 'columns = { image = "Bild", question = "Frage", ignore = ["question", "Lösung"] }'
    written = read_design(write("a.toml", "[[datasets]]", 'path = "set.csv"', table))
    write_design(written, tmp_path / "b.toml")
    dataset = load_choice(read_design("b.toml").datasets[0], 0)
    assert [(item.question, item.references) for item in dataset.items] == [("What?", ("dog",))]
    assert not dataset.notes


def test_options_are_named_and_join_the_question_only_on_request(script, study, tmp_path):
    write_images(tmp_path, 1)
    row = {"image": "0.png", "question": "Which?", "choices": ["cat", "dog"], "answer": "dog"}
    plan = study.plan(design(datasets=jsonl(row)))
    assert any("--column options=choices" in note for note in plan.notes)
    assert plan.subjects[0].items[0].question == "Which?"
    [item] = open_dataset("results.jsonl", columns={"options": "choices"}).items
    assert (item.question, item.references) == ("Which?\nA. cat\nB. dog", ("B", "dog", "B. dog"))
    with pytest.raises(AskanceError, match="not the letter or the text"):
        open_dataset(jsonl(row | {"answer": 1}), columns={"options": "choices"})


def test_damaged_images_are_not_run_as_clean_unless_the_study_began_so(askance, script, tmp_path):
    write_images(tmp_path, 1)
    write("set.csv", "image,question,corruption,severity,topic", "0.png,What?,fog,3,pets")
    result = askance(*RUN, "set.csv")
    assert result.code == 1 and not script.requests
    assert "`corruption`, `severity`" in result.err and "`topic`" in result.err
    assert askance(*RUN, "set.csv", "--column", "ignore=corruption,ignore=severity").code == 0
    resumed = askance(*RUN, "set.csv")
    assert resumed.code == 0 and "count as clean" in resumed.err and len(script.requests) == 1


def test_a_votes_column_says_whether_references_are_votes():
    rows = [f"0.png,What?,cat|cat|dog,{votes}" for votes in ("TRUE", "0", "")]
    items = open_dataset(write("set.csv", "image,question,answers,votes", *rows)).items
    assert [item.votes for item in items] == [True, False, None]


@pytest.mark.parametrize("column", ["prediction", "model_output", "response", "llava_7b", "resps"])
def test_score_does_not_take_the_truth_for_the_reply(askance, column):
    truths = [(1, "yes", "No"), (2, "no", "Yes")]
    if column == "resps":
        truths = [(n, truth, [[said]]) for n, truth, said in truths]
    asked = [{"question_id": n, "image": "1.jpg", "text": "Q?", "label": t} for n, t, _ in truths]
    write("asked.jsonl", *map(json.dumps, asked))
    jsonl(*({"question_id": n, "answer": truth, column: said} for n, truth, said in truths))
    score = ("score", "pope", "results.jsonl", "--data", "asked.jsonl", "--json")
    assert f"--column text={column}" in askance(*score).err
    result = askance(*score, "--column", f"text={column}")
    assert json.loads(result.out)["splits"]["all"]["accuracy"] == 0 and "`answer`" in result.err


@pytest.mark.parametrize("column", ["prediction", "llava_7b"])
def test_score_does_not_take_a_reference_caption_for_the_models(askance, column):
    jsonl({"image_id": 1, "objects": ["cat"], "caption": "A cat on a mat.", column: "A dog."})
    score = ("score", "chair", "results.jsonl", "--synonyms", write("s.txt", "cat", "dog"))
    assert f"--column text={column}" in askance(*score).err
    assert json.loads(askance(*score, "--json", "--column", f"text={column}").out)["chair_s"] == 1


def test_score_does_not_pool_models(askance):
    jsonl(*({"answer": "Yes", "label": "yes", "model_id": name} for name in "ab"))
    assert "differ in `model_id`" in askance("score", "pope", "results.jsonl").err


def test_score_pairs_answers_by_ids_that_were_saved_as_decimals(askance):
    asked = [{"question_id": 1, "label": "yes"}, {"question_id": 2, "label": "no"}]
    write("asked.jsonl", *map(json.dumps, asked))
    write("results.csv", "question_id,answer", "2.0,No", "1.0,Yes")
    result = askance("score", "pope", "results.csv", "--data", "asked.jsonl", "--json")
    assert json.loads(result.out)["splits"]["all"]["accuracy"] == 1


def test_an_empty_design_and_a_synonym_that_cannot_match_are_refused(askance):
    assert "it is empty" in askance("run", write("study.toml"), "--dry-run").err
    jsonl({"image_id": 1, "objects": ["cat"], "caption": "A kitten."})
    score = ("score", "chair", "results.jsonl", "--synonyms", write("s.txt", "cat, kitten\0"))
    assert "hidden character" in askance(*score).err
