"""A model knows what training saw: wild cells cost only themselves, and rows in other units are refused."""

from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, assert_same_parameters, embed, error_of, metrics, run, train, write_data

from tables import predict, read_table, write_table

TABLE = """
threads = 1
data.file = "data.h5"
views.x.type = "real"
tasks.class.type = "multiclass"
finetune.epochs = 20
"""


def measurements(rows, seed):
    """Synthetic: the columns a and b tell the class, and c follows a."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4))
    x[:, 2] = 0.95 * x[:, 0] + 0.31 * x[:, 2]
    return {"x": x, "class": (x[:, 0] + x[:, 1] > 0).astype(int)}


def as_table(x):
    return dict(zip("abcd", x.T, strict=True))


@pytest.fixture
def new():
    """Trains `run` on a table, and gives new rows for it."""
    known = measurements(400, 1)
    write_table("known.csv", as_table(known["x"].round(3)) | {"class": known["class"]})
    run("train", "known.csv", "--out", "run", "--set", "finetune.epochs=20", "--set", "threads=1")
    return measurements(60, 2)["x"].round(3)


VERBS = [
    ["embed", "--out", "out.h5"],
    ["predict", "--out", "out.h5"],
    ["cluster", "--clusters", 2, "--out", "out.h5"],
    ["impute", "--out", "out.h5"],
    ["search", "--id", 0],
    ["evaluate"],
]


def test_every_verb_refuses_a_column_in_other_units_unless_that_is_allowed(new):
    new[:, 1] = 50_000 + 1000 * new[:, 1]
    write_table("new.csv", as_table(new) | {"class": np.arange(60) % 2})
    for verb, *more in VERBS:
        message = error_of(run(verb, "run", *more, "--data", "new.csv", code=2))
        assert f'"b" of views.known has values from {new[:, 1].min():.0f} to {new[:, 1].max():.0f}' in message
        assert "training saw values from -" in message
        assert "--allow-shift" in message
        assert not Path("out.h5").exists()
        assert "may mean nothing" in run(verb, "run", *more, "--data", "new.csv", "--allow-shift").stderr
        Path("out.h5").unlink(missing_ok=True)
    assert '"b"' in error_of(run("embed", "run", "--out", "out.h5", "--data", "new.csv", ranks=2, code=2))


def test_the_verbs_of_an_rbm_refuse_them_too():
    rows = measurements(200, 1)["x"]
    write_data("data.h5", {"train": {"x": rows, "y": rows}, "test": {"x": rows + 30, "y": rows}})
    config = (
        'data.file = "data.h5"\nviews.x = {type = "real", hidden = [4]}\nviews.y.type = "real"\npretrain.epochs = 1'
    )
    train("run", config=config)
    for verb, *more in (["likelihood", "--view", "x"], ["sample", "--given", "x", "--steps", 1, "--out", "out.h5"]):
        assert "--allow-shift" in error_of(run(verb, "run", *more, code=2))
        run(verb, "run", *more, "--allow-shift")


@pytest.mark.parametrize("wild", [1e38, -9999])
def test_a_wild_cell_is_answered_like_a_missing_one(new, wild):
    answers = []
    for cell in (wild, ""):
        write_table("new.csv", as_table(new) | {"a": [cell, *new[1:, 0]]})
        result = run("predict", "run", "--data", "new.csv", "--out", "answers.csv")
        assert ('in row 0, column "a"' in result.stderr) == (cell == wild)
        answers.append(read_table("answers.csv"))
    assert answers[0] == answers[1]
    write_table("new.csv", as_table(new))
    for name, cells in predict("--data", "new.csv").items():
        assert cells[1:] == answers[0][name][1:]


def test_a_view_that_takes_no_missing_cell_refuses_one_and_clips_a_wild_one():
    write_data("data.h5", {"train": measurements(200, 1)})
    train("run", "views.x.missing=error", config=TABLE)
    x = measurements(9, 2)["x"]
    x[1] = x[0]
    x[:2, 0] = 1e38, arrays_in("run/model.h5")["ranges/views/x/highest"][0]
    write_data("new.h5", {"test": {"x": x}})
    vectors = embed("run", "new.h5")
    np.testing.assert_array_equal(vectors[0], vectors[1])
    x[0, 0] = np.nan
    write_data("new.h5", {"test": {"x": x}})
    assert "takes no missing cells" in error_of(run("embed", "run", "--data", "new.h5", "--out", "out.h5", code=2))


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_wild_training_cell_is_trained_as_a_missing_one(ranks):
    known = measurements(300, 1)
    settings = ("views.x.transform=['standardize']", "views.x.missing=ignore", "reproducible=true", "impute.rows=0")
    settings += ("data.validation_fraction=0", "data.test_fraction=0", "finetune.epochs=2")
    for name, cell in (("wild", 1e30), ("gap", np.nan)):
        known["x"][7, 1] = cell
        write_data("data.h5", {"train": known})
        result = train(name, *settings, config=TABLE, ranks=ranks if name == "wild" else None)
        assert ("1 training cell far from all others" in result.stderr) == (name == "wild")
    assert_same_parameters("wild", "gap")
    wild, gap = (arrays_in(f"{name}/model.h5", "ranges/views/x") for name in ("wild", "gap"))
    for name in ("lowest", "highest", "usual_low", "usual_high", "small", "typical"):
        np.testing.assert_array_equal(wild[name], gap[name])
    np.testing.assert_array_equal(wild["highest"], np.nanmax(known["x"], axis=0).astype("f4"))


@pytest.mark.parametrize("cell", [50, 1e4, -1e38])
def test_a_wild_training_cell_does_not_spoil_the_imputer(cell):
    known, truth = measurements(400, 1), measurements(200, 2)["x"]
    known["x"][7, 2] = cell
    write_data("data.h5", {"train": known})
    train("run", "finetune.epochs=1", "data.validation_fraction=0", "data.test_fraction=0", config=TABLE)
    write_data("new.h5", {"test": {"x": np.where([0, 0, 1, 0], np.nan, truth)}})
    run("impute", "run", "--data", "new.h5", "--out", "filled.h5")
    assert np.sqrt(np.mean((arrays_in("filled.h5")["x"] - truth)[:, 2] ** 2)) < 0.35


def test_a_run_keeps_its_model_and_warns_if_the_test_rows_are_in_other_units():
    test = measurements(50, 2)
    write_data("data.h5", {"train": measurements(200, 1), "test": test | {"x": 1000 * test["x"]}})
    assert "may mean nothing" in train("run", config=TABLE).stderr
    assert metrics("run")["protocol"]["rows"] == 50


def test_the_differences_in_a_column_far_from_zero_survive():
    splits = {"train": measurements(600, 1), "test": measurements(300, 2)}
    for arrays in splits.values():
        arrays["time"] = 1.7e9 + 10 * arrays["x"][:, 1]
        arrays["x"][:, 0] = 1.7e9 + 10 * arrays["x"][:, 0]
        arrays["x"][:, 2] = arrays["x"][:, 3]
    write_data("data.h5", splits)
    train("run", "tasks.time.type=regression", "finetune.epochs=60", config=TABLE)
    assert metrics("run")["tasks"]["class"]["accuracy"] > 0.97
    assert metrics("run")["tasks"]["time"]["rmse"] < 2
    run("predict", "run", "--out", "answers.h5")
    for answers in (arrays_in("answers.h5")["time/prediction"].ravel(), np.array(predict()["time:predicted"], float)):
        assert np.abs(answers - splits["test"]["time"]).mean() < 2


def test_impute_keeps_all_digits_of_known_cells_and_fills_in_far_from_zero():
    x = measurements(300, 1)["x"]
    x[:, 0] = 1.7e9 + 10 * x[:, 0]
    x[:, 1] = 1_743_450.25 + 1000 * np.arange(300)
    is_gap = np.outer(np.arange(300) % 5 == 0, [1, 0, 0, 0]) == 1
    write_data("data.h5", {"train": {"x": np.where(is_gap, np.nan, x)}})
    train("run", config='data.file = "data.h5"\nviews.x.type = "real"\nfinetune.epochs = 1')
    for out in ("filled.h5", "filled.csv"):
        run("impute", "run", "--out", out)
    for filled in (arrays_in("filled.h5")["x"], np.loadtxt("filled.csv", delimiter=",", skiprows=1)[:, 1:]):
        np.testing.assert_array_equal(filled[~is_gap], x[~is_gap])
        assert np.abs(filled - x)[is_gap].mean() < 4


def test_rows_that_lack_a_view_or_all_views_are_counted():
    known = measurements(100, 1)
    write_data("data.h5", {"train": known | {"y": known["x"] + 1}})
    train("run", "views.y.type=real", "finetune.epochs=1", config=TABLE)
    x, y = known["x"].copy(), known["x"] + 1
    x[:2], y[:5] = np.nan, np.nan
    write_data("new.h5", {"test": {"x": x, "y": y}})
    warnings = run("embed", "run", "--data", "new.h5", "--out", "out.h5").stderr
    assert "views.y is missing in 5 rows" in warnings
    assert "Every view is missing in 2 rows" in warnings


def test_a_table_keeps_its_differences_far_from_zero_and_its_digits():
    known = measurements(600, 1)
    x = known["x"]
    table = {
        "time": [f"{1.7e9 + 10 * value:.3f}" for value in x[:, 0]],
        "b": [f"{value:.3f}" for value in x[:, 1]],
        "amount": ["" if row % 9 == 0 else f"{1_743_450.25 + 1000 * value:.2f}" for row, value in enumerate(x[:, 3])],
    }
    write_table("known.csv", table | {"class": known["class"]})
    run("train", "known.csv", "--out", "run", "--set", "finetune.epochs=40", "--set", "threads=1")
    assert metrics("run")["tasks"]["class"]["accuracy"] > 0.95
    run("impute", "run", "--data", "known.csv", "--split", "all", "--out", "filled.csv")
    filled = read_table("filled.csv")
    for name, cells in table.items():
        assert all(float(new) == float(old) for new, old in zip(filled[name], cells, strict=True) if old)


def test_impute_keeps_the_digits_of_a_table_whose_numbers_float32_holds_exactly():
    amounts = 1_743_450.25 + 1000 * np.random.default_rng(1).permutation(60)
    write_table("known.csv", {"amount": amounts, "b": ["", *np.arange(59) % 7 / 2]})
    run("train", "known.csv", "--out", "run", "--set", "finetune.epochs=1")
    run("impute", "run", "--data", "known.csv", "--out", "filled.csv")
    assert list(map(float, read_table("filled.csv")["amount"])) == list(amounts)
