"""The answer stays out of the inputs, and every result stands beside a baseline."""

import json
from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, error_of, evaluate, metrics, parameters, run, train, write_data
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from tables import enabled, learn, pets, predict, propose, train_proposed, write_table


@pytest.mark.parametrize("heading", ["sample_id", "PassengerId", "row"])
def test_noise_that_is_sorted_by_class_scores_as_chance(heading):
    noise = np.random.default_rng(1).normal(size=(2, 400)).round(2)
    kinds = ["ill"] * 200 + ["well"] * 200
    write_table("noise.csv", {heading: range(1001, 1401), "a": noise[0], "b": noise[1], "class": kinds})
    learn("noise.csv")
    assert 0.3 < metrics("run")["tasks"]["class"]["accuracy"] < 0.7


def test_a_column_that_only_renames_the_label_is_left_out_with_the_reason():
    table = pets()
    is_dog = table["class"] == "dog"
    write_table("pets.csv", {**table, "outcome": np.where(is_dog, "yes", "no"), "code": 7 - 2 * is_dog})
    run("import", "pets.csv", "--out", "data.h5")
    config, remarks = propose()
    assert set(enabled(config["views"])) == {"pets", "colour"}
    assert config["views"]["pets"]["exclude"] == ["code"]
    for name in ('"outcome"', '"code" of "pets"'):
        assert f'Leaving out {name}: it only renames the label "class"' in remarks
    train_proposed()
    assert arrays_in("run/model.h5")["transforms/views/pets/names"].size == 2
    write_table("new.csv", pets(2, seed=2))
    assert predict("--data", "new.csv")["class"] == ["cat", "dog"]


@pytest.mark.parametrize("dummies", ["abc", "bc", "c"])
def test_the_one_hot_form_of_the_label_is_left_out_but_a_sign_of_one_class_is_not(dummies):
    kinds = np.array(list("abc") * 20)
    write_table("pets.csv", {**pets(), "class": kinds, **{f"is_{kind}": kinds == kind for kind in dummies}})
    run("import", "pets.csv", "--out", "data.h5")
    assert propose()[0]["views"]["pets"].get("exclude", []) == [f"is_{kind}" for kind in dummies if dummies != "c"]


def test_a_column_that_decides_the_label_is_kept_with_a_warning():
    write_table("pets.csv", {**pets(120), "breed": ["manx", "pug", "rex", "boxer"] * 30})
    run("import", "pets.csv", "--out", "data.h5")
    config, remarks = propose()
    assert "breed" in enabled(config["views"])
    assert '"breed" decides the label "class" by itself' in remarks


def test_a_file_of_labels_is_a_task():
    table = pets()
    np.savetxt("x_tr.csv", np.column_stack([table["height"], table["width"]]), delimiter=",")
    np.savetxt("labels_tr.csv", np.arange(60) % 2, "%d")
    config = learn("x_tr.csv", "labels_tr.csv")
    assert list(config["views"]) == ["x_tr"]
    assert metrics("run")["tasks"]["labels_tr"]["accuracy"] == 1


def test_labels_takes_a_column_which_new_rows_need_not_have():
    table = pets()
    write_table("ship.csv", {"Survived": 1 * (table.pop("class") == "dog"), **table})
    config = learn("ship.csv", init=["--labels", "Survived"])
    assert (config["views"]["ship"]["exclude"], config["tasks"]["Survived"]["type"]) == (["Survived"], "multiclass")
    assert metrics("run")["tasks"]["Survived"]["accuracy"] == 1
    write_table("new.csv", table)
    assert predict("--data", "new.csv")["Survived"] == ["0", "1"] * 30
    assert evaluate("run", data="ship.csv")["tasks"]["Survived"]["accuracy"] == 1
    assert "Survived" in error_of(run("init", "data.h5", "--labels", "Survive", code=2))


def test_a_quantity_is_a_regression_without_its_copy_in_other_units():
    table = pets()
    write_table("pets.csv", {**table, "inches": table["height"] / 2.54})
    config = learn("pets.csv", init=["--labels", "height"])
    assert config["tasks"]["height"]["type"] == "regression"
    assert sorted(config["views"]["pets"]["exclude"]) == ["height", "inches"]


def test_relevance_measures_and_teaches_nothing():
    table = pets()
    models = []
    for kinds in (table["class"], np.random.default_rng(1).permutation(table["class"])):
        Path("data.h5").unlink(missing_ok=True)
        write_table("pets.csv", {**table, "class": kinds})
        run("import", "pets.csv", "--out", "data.h5")
        config, _ = propose("--relevance", "class")
        assert "tasks" not in config
        assert "class" not in enabled(config["views"])
        out = f"run{len(models)}"
        train_proposed(out=out)
        assert metrics(out)["retrieval"]["map"] > 0
        models.append(parameters(out))
    np.testing.assert_equal(*models)


def test_test_rows_with_the_ids_of_training_rows_are_counted_at_every_step():
    write_table("twins-train.csv", pets())
    write_table("twins-test.csv", {**pets(6), "id": ["pet1-0", "pet1-1", "pet1-2", "pet1-3", "new", "newer"]})
    imported = run("import", "twins-train.csv", "twins-test.csv", "--out", "data.h5").stderr
    for printed in (imported, propose()[1], train_proposed().stderr, run("evaluate", "run").stderr):
        assert " of the 6 test rows share their ids with training rows" in printed
    assert "4 of the 6 test rows" in imported


def test_a_task_on_a_view_is_measured_with_that_view_hidden(data):
    train("run", "tasks.real.type=regression", "finetune.epochs=30")
    run("predict", "run", "--views", "count,tags", "--out", "answers.h5")
    hidden = r2_score(data["test"]["real"], arrays_in("answers.h5")["real/prediction"], multioutput="variance_weighted")
    assert metrics("run")["tasks"]["real"]["r2"] == pytest.approx(hidden, abs=1e-4)
    assert metrics("run")["task_protocols"]["real"]["hidden_views"] == ["real"]
    assert "hidden" in run("evaluate", "run").stdout


@pytest.mark.parametrize("kind", ["multiclass", "max_margin", "logistic"])
def test_a_binary_task_has_an_auc_and_the_baselines_of_scikit_learn(kind):
    def rows(count, rng):
        ill = rng.random(count) < 0.3
        return {"x": rng.normal(size=(count, 5)) + ill[:, None] * [1, 1, 0, 0, 0], "ill": ill.astype(int)}

    rng = np.random.default_rng(1)
    known, new = rows(200, rng), rows(150, rng)
    write_data("data.h5", {"train": known, "test": new})
    config = 'data = {file = "data.h5", validation_fraction = 0}\nviews.x = {type = "real", transform = []}'
    train("run", f"tasks.ill.type={kind}", "finetune.activation=relu", "finetune.epochs=5", config=config)
    run("predict", "run", "--out", "answers.h5")
    results = json.loads(Path("run/metrics.json").read_text())
    figures = results["tasks"]["ill"]
    assert figures["auc"] == pytest.approx(roc_auc_score(new["ill"], arrays_in("answers.h5")["ill/scores"][:, -1]))
    assert figures["majority"]["accuracy"] == pytest.approx(1 - new["ill"].mean())
    assert figures["majority"]["auc"] == 0.5
    peer = KNeighborsClassifier(results["task_protocols"]["ill"]["neighbours"], metric="cosine")
    chances = peer.fit(known["x"], known["ill"]).predict_proba(new["x"])[:, 1]
    assert figures["baseline"]["auc"] == pytest.approx(roc_auc_score(new["ill"], chances))


def test_nearest_neighbours_answer_for_at_most_max_queries_rows(data):
    train("run", "tasks.real.type=regression")
    whole = metrics("run")["tasks"]
    sampled = evaluate("run", "--set", "evaluate.max_queries=20")["tasks"]
    assert sampled["real"]["baseline"] != whole["real"]["baseline"]
    assert sampled["real"]["baseline"]["r2"] == pytest.approx(whole["real"]["baseline"]["r2"], abs=0.2)
    assert (sampled["labels"], sampled["real"]["mean"]) == (whole["labels"], whole["real"]["mean"])


def test_every_kind_of_task_has_both_baselines(data):
    kinds = {"places": "ranking", "real": "regression", "count": "poisson", "tags": "logistic"}
    printed = train("run", *(f"tasks.{name}.type={kind}" for name, kind in kinds.items())).stdout
    for name, figures in metrics("run")["tasks"].items():
        constant = figures["majority" if name in ("class", "labels", "tags") else "mean"]
        assert constant.keys() == figures["baseline"].keys() >= {key for key in figures if key in constant} != set()
    assert printed.count("-NN") == 6
    mean = np.tile(data["train"]["real"].mean(axis=0), (60, 1))
    expected = r2_score(data["test"]["real"], mean, multioutput="variance_weighted")
    assert metrics("run")["tasks"]["real"]["mean"]["r2"] == pytest.approx(expected, abs=0.01)
