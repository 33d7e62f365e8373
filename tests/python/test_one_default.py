"""A bare config, the config of init, `train FILE`, Python and C++ have one set of defaults."""

from pathlib import Path

import manywing
import numpy as np
import pytest
from in_python import assert_same_model
from product import BUILD, assert_same_parameters, run, train, write_data

CASES = {
    "classes": (manywing.Classifier, "multiclass"),
    "numbers": (manywing.Regressor, "regression"),
    "no labels": (manywing.Embedder, None),
}


def synthetic_rows(count, seed):
    """Views that meet different defaults: one is narrow, one has few directions, and one holds counts."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    hidden = rng.normal(size=(count, 2))
    views = {
        "narrow": np.exp(2 * hidden @ fixed.normal(size=(2, 3))),
        "wide": hidden @ fixed.normal(size=(2, 24)) + 0.1 * rng.normal(size=(count, 24)),
        "words": rng.poisson(np.exp(0.5 * hidden @ fixed.normal(size=(2, 30)))),
    }
    targets = {"multiclass": np.digitize(hidden[:, 0], [-0.5, 0.5]), "regression": hidden.sum(axis=1).astype("f4")}
    return {name: values.astype("f4") for name, values in views.items()}, targets


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_every_interface_trains_the_same_parameters_on_the_same_rows(case):
    estimator, task = CASES[case]
    splits = {"train": synthetic_rows(90, 1), "test": synthetic_rows(20, 2)}
    arrays = {name: views | ({"y": targets[task]} if task else {}) for name, (views, targets) in splits.items()}
    write_data("data.h5", arrays)
    bare = "threads = 1\nviews = {narrow.type = 'real', wide.type = 'real', words.type = 'count'}\n"
    Path("bare.toml").write_text(bare + (f"tasks.y.type = '{task}'" if task else ""))
    run("train", "bare.toml", "--data", "data.h5", "--out", "bare")

    train("init", "threads=1", config=run("init", "data.h5").stdout)
    assert_same_parameters("bare", "init")
    run("train", "data.h5", "--out", "direct", "--set", "threads=1")
    assert_same_parameters("bare", "direct")

    views, targets = splits["train"]
    assert_same_model(estimator(settings={"threads": 1}).fit(views, targets.get(task)), "bare")

    arguments = []
    for name, values in arrays["train"].items():
        np.savetxt(f"{name}.txt", values)
        arguments += [f"train/{name}", values.size // len(values), f"{name}.txt"]
    Path("cpp").mkdir()
    run("bare.toml", "cpp/model.h5", *arguments, program=BUILD / "fit_arrays")
    assert_same_parameters("bare", "cpp")


def test_the_task_that_a_network_adds_takes_keys_beside_a_config():
    views, targets = synthetic_rows(40, 1)
    Path("job.toml").write_text("views.wide.type = 'real'\ntasks.kind.type = 'multiclass'\nfinetune.epochs = 1")
    classifier = manywing.Classifier(config="job.toml", settings={"tasks.kind_neighbours.weight": 2})
    assert "weight = 2" in classifier.fit(views, targets["multiclass"]).model_.config
