"""Members, their folds, and the end of training. All data is synthetic."""

import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from product import arrays_in, embed, error_of, evaluate, log, metrics, parameters, run, small_arrays, train, write_data

CONFIG = """
threads = 1
data.file = "data.h5"
views.real.type = "real"
tasks.class.type = "multiclass"
"""
BRIEF = "finetune.epochs=10"


def folds(run_folder):
    return arrays_in(f"{run_folder}/model.h5", "training")["row_folds"]


def scores(run_folder, split):
    run("predict", run_folder, "--split", split, "--out", "scores.h5")
    return arrays_in("scores.h5")["class/scores"]


def scores_of_each_member(run_folder, rows):
    """By NumPy, from the model's file."""
    arrays, steps = parameters(run_folder), arrays_in(f"{run_folder}/model.h5", "transforms/views/real/steps/0")
    logits = []
    for member in range(5):
        x = (rows - steps["mean"]) / steps["scale"]
        column, middle, slope, least, most = arrays[f"members/{member}/views/real/0/bins"]
        x = np.hstack([x, np.clip((x[:, column.astype(int)] - middle) * slope, least, most)])
        for layer in ("views/real/0", "joint/0", "joint/1", "joint/2"):
            x = x @ arrays[f"members/{member}/{layer}/weight"] + arrays[f"members/{member}/{layer}/bias"]
            x = x if layer == "joint/2" else np.maximum(x, 0)
        logits.append(x @ arrays["tasks/class/weight"] + arrays["tasks/class/bias"])
    return np.array(logits)


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


def test_a_new_row_gets_the_mean_of_the_members_and_a_training_row_the_one_that_did_not_see_it(data):
    train("run", BRIEF, config=CONFIG)
    of_new = scores_of_each_member("run", data["test"]["real"])
    assert np.ptp(of_new, axis=0).max() > 0.1
    np.testing.assert_allclose(scores("run", "test"), softmax(of_new.mean(axis=0)), atol=1e-4)
    of_known = scores_of_each_member("run", data["train"]["real"])
    np.testing.assert_allclose(scores("run", "validation"), softmax(of_known[folds("run"), np.arange(130)]), atol=1e-4)
    assert embed("run").shape == (60, 64)


def test_merging_keeps_what_each_member_predicts(data):
    train("run", BRIEF, "tasks.class.calibrate=false", "finetune.select=last", config=CONFIG)
    truth = np.unique(data["train"]["class"], return_inverse=True)[1]
    merged = -np.log(scores("run", "validation")[np.arange(130), truth]).mean()
    assert merged == pytest.approx(log("run")[-1]["validation"]["prediction_loss"], rel=1e-3)


def test_folds_are_whole_groups_and_share_out_the_classes():
    arrays = small_arrays(150, 1)
    write_data("data.h5", {"train": arrays | {"site": np.arange(150) // 6}, "test": small_arrays(9, 2)})
    train("plain", "finetune.epochs=1", config=CONFIG)
    for label in (1, 5, 10):
        assert np.bincount(folds("plain")[arrays["class"] == label]).tolist() == [10] * 5
    train("grouped", "finetune.epochs=1", "data.groups=site", config=CONFIG)
    by_site = folds("grouped").reshape(25, 6)
    assert (by_site == by_site[:, :1]).all() and np.bincount(by_site[:, 0]).tolist() == [5] * 5


def test_every_member_learns_a_class_of_one_row():
    arrays = small_arrays(60, 1)
    arrays["class"][7] = 99
    write_data("data.h5", {"train": arrays, "test": small_arrays(9, 2)})
    train("run", "finetune.epochs=1", config=CONFIG)
    assert np.flatnonzero(folds("run") == 255).tolist() == [7]


def test_own_validation_rows_take_the_place_of_folds():
    write_data("data.h5", {name: small_arrays(60, len(name)) for name in ("train", "validation", "test")})
    train("run", BRIEF, config=CONFIG)
    assert "row_folds" not in arrays_in("run/model.h5", "training")
    assert log("run")[0]["rows"] == 5 * 60 and "out_of_fold" not in metrics("run")["validation"]


def noise(rows, seed):
    rng = np.random.default_rng(seed)
    return {"real": rng.normal(size=(rows, 10)), "class": rng.choice(3, rows, p=[0.5, 0.3, 0.2])}


@pytest.mark.parametrize("members", [5, 1])
def test_labels_that_mean_nothing_get_the_shares_of_the_classes_and_end_training_early(members):
    write_data("data.h5", {"train": noise(1000, 1), "test": noise(1000, 2)})
    train("run", f"members={members}", config=CONFIG)
    assert scores("run", "test").max(axis=1).mean() == pytest.approx(0.5, abs=0.1)
    planned = tomllib.loads(Path("run/config.toml").read_text())["finetune"]["epochs"]
    assert len(log("run")) == metrics("run")["validation"]["epoch"] + np.ceil(0.3 * planned) < planned
    assert metrics("run")["validation"]["tasks"]["class"]["accuracy"] < 0.6


def test_without_patience_all_epochs_run():
    write_data("data.h5", {"train": noise(200, 1)})
    train("run", "finetune.patience=0", "finetune.epochs=40", config=CONFIG)
    assert len(log("run")) == 40


def test_log_loss_and_calibration_error_are_those_of_the_scores_and_few_rows_get_intervals():
    def noisy(rows, seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(rows, 4))
        return {"real": x, "class": (1.5 * x[:, 0] + rng.logistic(size=rows) > 0).astype(int)}

    splits = {"train": noisy(1500, 1), "test": noisy(5000, 2), "few": noisy(100, 3)}
    write_data("data.h5", splits)
    train("run", BRIEF, config=CONFIG)
    chances, truth = scores("run", "test"), splits["test"]["class"]
    gaps = chances.max(axis=1) - (chances.argmax(axis=1) == truth)
    error = np.abs(np.bincount((chances.max(axis=1) * 15).astype(int), gaps)).sum() / 5000
    figures = metrics("run")["tasks"]["class"]
    assert figures["calibration_error"] == pytest.approx(error, abs=1e-4) and error < 0.03
    assert figures["log_loss"] == pytest.approx(-np.log(chances[np.arange(5000), truth]).mean(), rel=1e-4)
    assert "intervals" not in metrics("run")
    few = evaluate("run", "--split", "few")
    for name in ("accuracy", "auc", "log_loss"):
        low, high = few["intervals"]["class"][name]
        assert low < few["tasks"]["class"][name] < high and 0.1 < high - low < 0.4


def test_a_model_of_members_is_a_start_for_another(data):
    train("first", BRIEF, config=CONFIG)
    train("second", "init_from=first", "finetune.epochs=1", "finetune.learning_rate=1e-7", config=CONFIG)
    np.testing.assert_allclose(embed("second"), embed("first"), atol=1e-3)
    refusal = error_of(train("third", "init_from=first", "members=2", config=CONFIG, code=2))
    assert "has 5 members" in refusal


@pytest.mark.parametrize("setting", ["finetune.optimizer=cg", "parallel.average_every=2", "tasks.class.enabled=false"])
def test_what_cannot_go_with_members_is_refused_or_gets_one(data, setting):
    assert "members = 3" in error_of(train("refused", "members=3", setting, config=CONFIG, code=2))
    train("run", setting, "finetune.epochs=1", config=CONFIG)
    with h5py.File("run/model.h5") as model:
        assert "members" not in model["parameters"]
