"""The task that needs no labels, the whitening that goes with it, and what `init` makes of them."""

import h5py
import numpy as np
import pytest
import scipy.sparse
from product import (
    arrays_in,
    embed,
    error_of,
    log,
    metrics,
    run,
    train,
    write_data,
)
from scipy.special import log_softmax, xlogy
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from tables import propose, resolved, train_proposed

AGREEMENT = """
batch_size = 23
threads = 1
data.file = "data.h5"
views.real = {type = "real", transform = ["whiten:4"], hidden = [9]}
views.count = {type = "count", hidden = [8], mask = "mask"}
views.tags = {type = "binary", hidden = [7]}
joint.hidden = [6]
finetune = {activation = "relu", schedule = "linear", epochs = 3}
tasks.agree.type = "agreement"
"""


def test_the_loss_is_the_divergence_from_the_row_itself_and_its_nearest_rows():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(60, 5)), random.normal(size=(60, 3))
    has_second = np.arange(60) % 4 > 0
    rows = {"a": first, "b": second, "mask": has_second}
    config = """data.file = "data.h5"
        views.a = {type = "real", transform = []}
        views.b = {type = "real", transform = [], mask = "mask"}
        finetune = {activation = "relu", epochs = 1}
        joint.direct = 0
        tasks.agree = {type = "agreement", weight = 2, temperature = 0.5}"""
    # With `b` absent from the validation rows, both parts of a row are `a`, and nothing is left to chance.
    write_data("data.h5", {"train": rows, "validation": rows | {"mask": np.zeros(60, bool)}})
    train("run", config=config)

    cosines = normalize(first) @ normalize(first).T - 9 * np.eye(60)
    wishes = 0.4 * np.eye(60)
    for row, order in enumerate(np.argsort(-cosines)[:, :16]):
        shares = (cosines[row, order] > 0) / np.arange(1, 17)
        wishes[row, order] = 0.6 * shares / shares.sum()
    vectors = normalize(embed("run", split="validation"))
    expected = (xlogy(wishes, wishes) - wishes * log_softmax(vectors @ vectors.T / 0.5, axis=1)).sum() / 60
    assert log("run")[-1]["validation"]["loss"] == pytest.approx(2 * expected, rel=1e-4)


def synthetic_groups(rows=480):
    """Four groups in three views, of which the last is wide and sparse."""
    random = np.random.default_rng(0)
    group = np.arange(rows) % 4
    topics = random.random((4, 1500)) < 0.03
    return group, {
        "a": 2 * random.normal(size=(4, 8))[group] + random.normal(size=(rows, 8)),
        "b": 2 * random.normal(size=(4, 6))[group] + random.normal(size=(rows, 6)),
        "words": scipy.sparse.csr_matrix(random.poisson(0.005 + 0.5 * topics[group])),
    }


@pytest.mark.parametrize("settings", [(), ("views.words.type=count", "views.words.transform=[]")], ids=["init", "wide"])
@pytest.mark.slow
def test_rows_group_by_what_they_are_and_not_by_the_views_that_they_have(settings):
    group, views = synthetic_groups()
    kept = np.random.default_rng(1).integers(1, 8, len(group))
    masks = {f"{name}_mask": (kept >> v & 1).astype(np.uint8) for v, name in enumerate(views)}
    write_data("data.h5", {"/": views | masks})
    config = resolved()
    assert config["data"]["test_fraction"] == config["data"]["validation_fraction"] == 0
    train_proposed(*settings)
    assert log("run")[0]["rows"] == len(group)
    run("cluster", "run", "--clusters", 4, "--out", "clusters.h5")
    assert adjusted_rand_score(group, arrays_in("clusters.h5")["cluster"]) > 0.9


def test_a_few_columns_of_noise_do_not_choose_the_groups():
    values, diagnosis = load_breast_cancer(return_X_y=True)
    noise = np.random.default_rng(0).normal(size=(len(values), 3))
    write_data("data.h5", {"/": {"values": values, "noise": noise}})
    propose()
    train_proposed()
    run("cluster", "run", "--clusters", 2, "--out", "clusters.h5")
    assert adjusted_rand_score(diagnosis, arrays_in("clusters.h5")["cluster"]) > 0.6


def test_labels_that_only_measure_get_rows_to_measure_and_the_paper_is_one_flag_away():
    group, views = synthetic_groups()
    write_data("data.h5", {"/": views | {"kind": group}})
    config = resolved("--relevance", "kind")
    assert [task["type"] for task in config["tasks"].values()] == ["agreement"]
    train_proposed()
    assert {line["stage"] for line in log("run")} == {"finetune"}
    assert metrics("run")["protocol"]["rows"] == 96 and metrics("run")["clustering"]["ari"] > 0.9
    assert "task agreement: agreement\n" in run("inspect", "run/model.h5").stdout

    for flag, tasks in (("--relevance", []), ("--labels", ["kind"])):
        config, _ = propose("--paper", flag, "kind")
        assert config["model"] == "dbn" and list(config.get("tasks", {})) == tasks
        assert config["views"]["words"]["type"] == "count"


def test_a_network_whitens_the_views_whose_columns_repeat_each_other():
    random = np.random.default_rng(0)
    repeating = random.normal(size=(400, 3)) @ random.normal(size=(3, 40)) + 0.1 * random.normal(size=(400, 40))
    views = {"repeating": repeating, "independent": random.normal(size=(400, 40))}
    views["shares"] = normalize(np.exp(repeating / 4), "l1")
    views["positive"] = repeating - repeating.min()
    views["in_other_units"] = views["independent"] * np.arange(1, 41) ** 2
    views["loose_shares"] = random.dirichlet(np.ones(40), 400)
    write_data("data.h5", {"/": views | {"kind": np.arange(400) % 2}})
    views = {flag: resolved(flag, "kind")["views"] for flag in ("--labels", "--relevance")}
    assert {name: [views[flag][name]["transform"] for flag in views] for name in views["--labels"]} == {
        "repeating": [["standardize", "whiten:40"], ["denoise:40", "unit"]],
        "positive": [["standardize", "whiten:40"], ["denoise:40", "unit"]],
        "independent": [["standardize"], ["denoise:40", "unit"]],
        "in_other_units": [["standardize"]] * 2,
        "shares": [["sqrt", "whiten:40"], ["sqrt", "whiten:32"]],
        "loose_shares": [["sqrt", "standardize"]] * 2,
    }


def test_denoising_takes_the_next_components_variance_off_each(data):
    values = data["train"]["real"] * [5, 4, 3, 2, 1, 1]
    write_data("data.h5", {"train": data["train"] | {"real": values}})
    train("run", "views.real.transform=['scale', 'denoise:3']", "data.validation_fraction=0", config=AGREEMENT)
    steps = arrays_in("run/model.h5", "transforms/views/real/steps")
    scaled = values / (values.std(axis=0) + values.std(axis=0).mean() / 4)
    np.testing.assert_allclose(values * steps["0/factor"], scaled, rtol=1e-4)
    variances = np.linalg.eigvalsh(np.cov(scaled.T, bias=True))[::-1]
    np.testing.assert_allclose((scaled @ steps["1/weight"]).var(axis=0), variances[:3] - variances[3], rtol=1e-3)


@pytest.mark.parametrize("columns, size", [(4, 1), (9, 1), (4, 1e25)])
def test_whitening_damps_the_leading_components_to_a_mean_variance_of_one(data, columns, size):
    values = data["train"]["real"] * [100, 10, 1, 1, 1, 0] * size
    write_data("data.h5", {"train": data["train"] | {"real": values}})
    train("run", f"views.real.transform=whiten:{columns}", "data.validation_fraction=0", config=AGREEMENT)
    with h5py.File("run/model.h5") as model:
        step = model["transforms/views/real/steps/0"]
        result = (values - step["mean"][()]) @ step["weight"][()]
    variances = np.linalg.eigvalsh(np.cov(values.T))[::-1][:columns]
    damped = variances / (variances + 0.002 * variances.sum())
    found = np.linalg.eigvalsh(np.cov(result.T, bias=True))[::-1]
    np.testing.assert_allclose(found[: len(damped)], columns * damped / damped.sum(), rtol=0.01, atol=1e-4)


def test_whitening_leaves_a_row_of_zeros_beside_the_rows_that_are_nearly_zero(data):
    train("run", config=AGREEMENT)
    rows = {name: values[[1, 1]] for name, values in data["test"].items() if name in ("count", "tags", "mask")}
    write_data("new.h5", {"/": rows | {"real": np.array([[0.0] * 6, [1e-6] * 6])}})
    run("embed", "run", "--data", "new.h5", "--out", "new_embedding.h5")
    np.testing.assert_allclose(*arrays_in("new_embedding.h5")["embedding"], atol=1e-4)


@pytest.mark.parametrize(
    "setting, words",
    [
        ("tasks.agree.array=tags", "learns from the views"),
        ("tasks.agree.target_temperature=1", "only the type"),
        ("tasks.agree.threshold=balanced", "only the type"),
        ("tasks.again.type=agreement", "takes one task"),
        ("finetune.freeze=joint", "no weights of its own"),
    ],
)
def test_settings_that_cannot_go_together_are_named(data, setting, words):
    assert words in error_of(train("run", setting, config=AGREEMENT, code=2))
