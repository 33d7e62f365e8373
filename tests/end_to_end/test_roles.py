"""Which columns are labels, and which are inputs."""

import numpy as np
import pytest
import scipy.sparse
from product import error_of, metrics, run, write_data

from tables import enabled, learn, pets, propose, write_table


def proposal_for(table, *options):
    write_table("t.csv", table)
    run("import", "t.csv", "--out", "data.h5")
    return propose(*options)


@pytest.mark.parametrize("name", ["category", "label", "target"])
def test_once_the_label_is_named_no_name_drops_an_input(name):
    rng = np.random.default_rng(1)
    kind = rng.integers(0, 4, 200)
    weight = rng.normal(size=200).round(2)
    write_table("t.csv", {name: np.array(list("abcd"))[kind], "weight": weight, "price": 50 * kind + weight})
    learn("t.csv", init=["--labels", "price"], settings=["finetune.epochs=100"])
    assert metrics("run")["tasks"]["price"]["r2"] > 0.9


@pytest.mark.parametrize("name", ["name", "index", "file"])
def test_a_few_categories_that_are_named_like_ids_stay_an_input(name):
    kind = np.arange(100) % 4
    write_data("data.h5", {"train": {name: np.array(list("abcd"), "S")[kind], "class": kind // 2}})
    assert list(enabled(propose()[0]["views"])) == [name]


def test_a_category_is_the_label_only_if_nothing_else_is():
    table = pets()
    config, _ = proposal_for({**table, "category": table["colour"][::-1]})
    assert list(config["tasks"]) == ["class"] and "category" in enabled(config["views"])
    write_data("alone.h5", {"train": {"x": table["height"], "category": table["class"].astype("S")}})
    assert list(propose(file="alone.h5")[0]["tasks"]) == ["category"]


def test_two_columns_named_like_labels_are_refused_unless_one_is_a_copy():
    table = pets()
    config, _ = proposal_for({**table, "label": 1 * (table["class"] == "dog")})
    assert list(config["tasks"]) == ["class"] and "label" not in config["views"]
    write_table("two.csv", {**table, "target": table["colour"]})
    assert "--labels" in error_of(run("train", "two.csv", "--out", "run", code=2))


STEPS = np.arange(220)
NOISE = np.random.default_rng(1).normal(size=(2, 220)).round(2)


@pytest.mark.parametrize(
    ("start", "labels", "is_kept"),
    [
        (1800, 0.1 * STEPS + NOISE[0], True),
        (1800, np.exp(STEPS / 50), True),
        (1800, np.where(0.03 * STEPS + NOISE[0] > 3, "high", "low"), True),
        (1, 0.1 * STEPS + NOISE[0], True),
        (1, NOISE[0], False),
        (0, np.sort(NOISE[0]), False),
        (0, np.where(STEPS // 20 % 2, "high", "low"), False),
    ],
    ids=["trend", "growth", "classes", "days", "unrelated", "sorted", "blocks"],
)
def test_a_column_that_rises_by_one_is_kept_unless_it_only_shows_the_order_of_the_file(start, labels, is_kept):
    config, _ = proposal_for({"w": NOISE[1], "step": start + STEPS, "level": labels}, "--labels", "level")
    assert ("step" not in config["views"]["t"].get("exclude", [])) == is_kept


@pytest.mark.parametrize(
    ("name", "values", "kind", "said"),
    [
        ("class", 1000 + 3 * (STEPS % 100), "multiclass", None),
        ("target", STEPS % 40, "multiclass", 'Taking "target" for 40 classes'),
        ("target", 18 + STEPS % 40, "regression", 'Taking "target" for a quantity'),
    ],
)
def test_whole_numbers_are_classes_under_that_name_and_otherwise_the_guess_is_told(name, values, kind, said):
    config, remarks = proposal_for({"a": NOISE[0], "b": NOISE[1], name: values})
    assert config["tasks"][name]["type"] == kind
    assert said in remarks if said else "Taking" not in remarks


@pytest.mark.parametrize(("mismatches", "is_copy"), [(1, True), (5, True), (50, False)])
def test_a_copy_of_the_label_may_be_wrong_in_a_few_rows(mismatches, is_copy):
    table = pets(1000)
    is_dog = (table["class"] == "dog") ^ (np.arange(1000) < mismatches)
    config, _ = proposal_for({**table, "outcome": np.where(is_dog, "yes", "no"), "code": 7 - 2 * is_dog})
    assert ("outcome" not in config["views"]) == ("exclude" in config["views"]["t"]) == is_copy


def test_a_quantity_in_other_units_is_a_copy_in_spite_of_some_typing_errors():
    table = pets(300)
    inches = (table["height"] / 2.54).round(4)
    inches[:3] = 1e6
    config, _ = proposal_for({**table, "inches": inches}, "--labels", "height")
    assert sorted(config["views"]["t"]["exclude"]) == ["height", "inches"]


@pytest.mark.parametrize(("columns", "classes"), [(60, 2), (20_000, 2), (60, 4)])
def test_a_copy_in_a_sparse_array_is_found(columns, classes):
    rng = np.random.default_rng(1)
    kinds = rng.integers(0, classes, 500)
    words = scipy.sparse.random(500, columns, 3 / columns, "csr", random_state=1).ceil()
    copy = np.eye(classes)[kinds][:, 1:]
    copy[0] = 1 - copy[0]
    write_data("data.h5", {"train": {"x": scipy.sparse.hstack([words, copy], "csr"), "class": kinds}})
    assert propose()[0]["views"]["x"]["exclude"] == [f"#{columns + c}" for c in range(classes - 1)]
