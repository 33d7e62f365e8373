"""Held-out rows are whole groups, and are never mistaken for training rows."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, assert_same_parameters, error_of, evaluate, metrics, run, train, write_data

from tables import enabled, learn, pets, predict, propose, read_table, resolved, train_proposed, write_table

VISITS = 8


def visits(heading="patient_id", as_text=True, patients=100):
    """Synthetic: a patient's visits are alike, and their class is random."""
    rng = np.random.default_rng(1)
    patient = rng.permutation(np.arange(patients * VISITS) // VISITS)
    measured = (rng.normal(size=(patients, 6))[patient] + rng.normal(0, 0.05, (len(patient), 6))).round(3)
    return {
        heading: np.char.add("P", patient.astype(str)) if as_text else patient + 500,
        **{f"m{c}": measured[:, c] for c in range(6)},
        "class": rng.choice(["ill", "well"], patients)[patient],
    }


def rows_of(split, model="run"):
    """Of a table without ids."""
    run("embed", model, "--split", split, "--out", "rows.csv")
    return np.array(read_table("rows.csv")["id"], int)


def assert_groups_are_apart(groups):
    training = arrays_in("run/model.h5", "training")
    tested, trained = set(groups[rows_of("test")]), set(groups[rows_of("validation")])
    assert [tested, trained] == [set(groups[training["row_uses"] == use]) for use in (2, 0)]
    folds = [set(groups[training["row_folds"] == fold]) for fold in range(5)]
    assert all([tested, *folds]) and sum(map(len, [tested, *folds])) == len(set(groups))


@pytest.mark.parametrize(("heading", "as_text"), [("patient_id", True), ("PatientID", False), ("subject", False)])
def test_patients_whose_rows_share_a_random_label_score_as_chance(heading, as_text):
    table = visits(heading, as_text)
    table["class"][7] = "well" if table["class"][7] == "ill" else "ill"
    write_table("visits.csv", table)
    run("import", "visits.csv", "--out", "data.h5")
    config, remarks = propose()
    assert f'Taking "{heading}" for 100 groups' in remarks
    assert config["data"]["groups"] == (heading if as_text else f"visits[{heading}]")
    assert "are held out together" in train_proposed().stderr
    assert metrics("run")["protocol"]["rows"] == 20 * VISITS
    assert metrics("run")["tasks"]["class"]["accuracy"] < 0.8
    assert_groups_are_apart(table.pop(heading))

    write_table("new.csv", {name: cells[:3] for name, cells in table.items()})
    assert len(predict("--data", "new.csv")["class"]) == 3
    assert evaluate("run", data="visits.csv")["tasks"] == metrics("run")["tasks"]


def test_repeated_ids_are_groups_also_for_a_config_that_does_not_say_so():
    table = visits()
    rows = {"x": np.column_stack([table["m0"], table["m1"]]), "y": table["class"] == "ill"}
    write_data("data.h5", {"train": {**rows, "ids": table["patient_id"].astype("S")}})
    assert propose()[0]["data"]["groups"] == "ids"
    train(
        "run", config="data.file = 'data.h5'\nviews.x.type = 'real'\ntasks.y.type = 'multiclass'\nfinetune.epochs = 1"
    )
    held_out = predict("--split", "test")["id"]
    assert len(held_out) == VISITS * len(set(held_out)) == 20 * VISITS


@pytest.mark.parametrize("as_text", [True, False])
def test_a_store_whose_rows_differ_stays_an_input_unless_it_is_named_as_the_groups(as_text):
    table = visits("store_id", as_text)
    table["class"] = np.where(np.random.default_rng(2).random(800) < 0.1, "shut", table["class"])
    write_table("sales.csv", table)
    run("import", "sales.csv", "--out", "data.h5")
    config, _ = propose()
    assert "groups" not in config["data"] and "exclude" not in config["views"]["sales"]
    assert ("store_id" in enabled(config["views"])) == as_text

    run("train", "sales.csv", "--groups", "store_id", "--out", "run", "--set", "finetune.epochs=1")
    views = tomllib.loads(Path("run/config.toml").read_text())["views"]
    assert list(views) == ["sales"] and views["sales"]["exclude"] == ([] if as_text else ["store_id"])
    assert_groups_are_apart(table["store_id"])


def test_groups_that_cannot_be_held_out_are_refused():
    write_table("pets.csv", {**pets(), "site": ["here"] * 60})
    run("import", "pets.csv", "--out", "data.h5")
    assert "no group can be held out" in error_of(run("init", "data.h5", "--groups", "site", code=2))
    assert '"site"' in error_of(run("init", "data.h5", "--groups", "sit", code=2))
    assert "it is a label" in error_of(run("init", "data.h5", "--groups", "class", "--labels", "class", code=2))
    propose()
    assert "data.groups" in error_of(train_proposed("data.groups=absent", code=2))


def test_a_few_large_groups_still_give_test_rows():
    write_table("visits.csv", {**visits(), "site": np.repeat(["a", "b"], [500, 300])})
    learn("visits.csv", init=["--groups", "site"], settings=["finetune.epochs=1"])
    assert rows_of("test").tolist() == list(range(500, 800))


def test_groups_in_both_stored_splits_are_counted():
    table = visits()
    write_table("visits-train.csv", {name: cells[:700] for name, cells in table.items()})
    write_table("visits-test.csv", {name: cells[700:] for name, cells in table.items()})
    run("import", "visits-train.csv", "visits-test.csv", "--out", "data.h5")
    assert "100 of the 100 test rows share their ids with training rows" in propose()[1]


def test_groups_give_the_same_model_on_two_ranks_and_a_run_notices_other_groups():
    table = visits(patients=30)
    write_table("visits.csv", table)
    settings = ["finetune.epochs=2", "reproducible=true"]
    learn("visits.csv", settings=settings)
    train_proposed(*settings, out="shared", ranks=2)
    assert_same_parameters("run", "shared")
    train_proposed(*settings)

    Path("data.h5").unlink()
    write_table("visits.csv", {**table, "patient_id": np.roll(table["patient_id"], 1)})
    run("import", "visits.csv", "--out", "data.h5")
    assert "the groups in patient_id" in error_of(train_proposed(*settings, code=2))


@pytest.mark.parametrize("overrides", [[], ["--set", "data.split_seed=5", "--set", "data.test_fraction=0.4"]])
def test_nothing_is_chosen_by_the_labels_of_the_test_rows(overrides):
    table = visits()
    table["outcome"] = np.where(table["class"] == "ill", "bad", "good")

    def fit(out):
        write_table("visits.csv", table)
        run("train", "visits.csv", "--out", out, "--set", "finetune.epochs=2", *overrides)

    fit("run")
    tested = rows_of("test")
    table["class"][tested] = np.random.default_rng(1).permutation(table["class"][tested])
    fit("other")
    assert_same_parameters("run", "other")


@pytest.mark.parametrize("form", ["text", "codes", "label sets"])
def test_every_class_is_trained_on(form):
    rng = np.random.default_rng(1)
    kinds = np.concatenate([np.arange(40), np.full(60, 40)])
    labels = {"text": kinds.astype("S"), "codes": 7 * kinds + 1000, "label sets": np.eye(42)[kinds] + np.eye(42)[41]}
    write_data("data.h5", {"train": {"x": rng.normal(size=(100, 10)), "class": labels[form]}})
    propose()
    train_proposed("finetune.epochs=1")
    assert min(*rows_of("test"), *rows_of("validation")) >= 40


def noise(rows, seed=1):
    rng = np.random.default_rng(seed)
    return {**{f"x{c}": rng.normal(size=rows).round(3) for c in range(5)}, "class": rng.choice(["a", "b"], rows)}


def test_training_rows_are_not_scored_once_the_data_has_changed():
    table = noise(305)
    write_table("noise.csv", {name: cells[:300] for name, cells in table.items()})
    learn("noise.csv", settings=["finetune.epochs=1"])
    write_table("noise.csv", {name: cells[::-1] for name, cells in table.items()})
    assert "has training rows" in error_of(run("evaluate", "run", "--data", "noise.csv", code=2))
    assert evaluate("run", "--split", "all", data="noise.csv")["protocol"]["rows"] == 305
    write_table("new.csv", noise(305, seed=2))
    assert evaluate("run", data="new.csv")["protocol"]["rows"] == 305

    Path("data.h5").unlink()
    run("import", "noise.csv", "--out", "data.h5")
    assert "--split train" in error_of(run("evaluate", "run", code=2))
    assert evaluate("run", "--split", "all") == evaluate("run", "--split", "train")
    assert "has changed since training" in error_of(run("predict", "run", "--split", "test", "--out", "p.csv", code=2))
    assert len(predict()["class"]) == 305
    shutil.move("data.h5", "moved.h5")
    assert "has training rows" in error_of(run("evaluate", "run", "--data", "moved.h5", code=2))


def test_new_rows_of_a_few_categories_are_not_taken_for_training_rows():
    def answers(rows, seed):
        rng = np.random.default_rng(seed)
        return {name: rng.choice(list("abc"), rows) for name in ("p", "q", "r", "s", "t", "class")}

    write_table("answers_of_some.csv", answers(300, 1))
    learn("answers_of_some.csv", settings=["finetune.epochs=1"])
    for rows in (5, 300, 2000):
        write_table("new.csv", answers(rows, 2))
        assert evaluate("run", data="new.csv")["protocol"]["rows"] == rows


def test_unique_ids_are_no_groups():
    write_table("pets.csv", pets())
    run("import", "pets.csv", "--out", "data.h5")
    assert resolved()["data"]["groups"] == ""


@pytest.mark.parametrize("heading", ["patient_id", "USUBJID", "patient_nbr", "MRN"])
def test_many_patients_are_groups_even_if_their_labels_vary(heading):
    table = visits(heading)
    table["class"][::7] = "ill"
    write_table("visits.csv", table)
    run("import", "visits.csv", "--out", "data.h5")
    config, remarks = propose()
    assert config["data"]["groups"] == heading.lower() and "100 groups" in remarks


def test_subjects_under_another_name_get_a_warning():
    write_table("visits.csv", visits("zq"))
    run("import", "visits.csv", "--out", "data.h5")
    assert '"zq" decides the label' in propose()[1]


def test_rising_numbers_of_customers_do_not_give_a_sorted_class_away():
    table = {
        "CustomerNumber": 1000 + 3 * np.arange(200),
        "x": np.arange(200) % 7 + 0.5,
        "class": np.repeat(["a", "b"], 100),
    }
    write_table("sorted.csv", table)
    run("import", "sorted.csv", "--out", "data.h5")
    assert propose()[0]["views"]["sorted"]["exclude"] == ["CustomerNumber"]
