"""The neighbours task, and the transforms and units that go with it."""

import h5py
import numpy as np
import pytest
from product import (
    arrays_in,
    assert_same_parameters,
    dense,
    embed,
    error_of,
    log,
    metrics,
    run,
    train,
    write_data,
)
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from sklearn.decomposition import PCA

RETRIEVAL = """
members = 1
batch_size = 23
threads = 1
data.file = "data.h5"
views.count = {type = "real", transform = ["sqrt", "unit", "rbf:30", "standardize"], hidden = [9], drop_view = 0.2}
views.tags = {type = "binary", hidden = [7], drop_view = 0.3}
joint.hidden = [6]
finetune = {activation = "relu", schedule = "linear", epochs = 3}
tasks.alike = {type = "neighbours", array = "tags", transform = ["idf", "unit", "pca:3"], mask = "mask"}
tasks.class.type = "max_margin"
evaluate.relevance = "class"
"""


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


@pytest.mark.slow
def test_copies_that_learn_apart_compare_only_their_own_rows(data):
    apart = ("parallel.average_every=3", "parallel.shared_memory=false")
    # With two rows on a rank, each has one other to choose. Both choices agree, so the task has nothing to teach.
    train("pairs", *apart, "batch_size=4", config=RETRIEVAL, ranks=2)
    train("without", *apart, "batch_size=4", "tasks.alike.weight=0", config=RETRIEVAL, ranks=2)
    train("together", "batch_size=4", config=RETRIEVAL, ranks=2)
    assert_same_parameters("pairs", "without", 1e-5)
    assert abs(log("pairs")[0]["losses"]["alike"]) < 1e-6 < 0.05 < log("together")[0]["losses"]["alike"]

    by_class = ("tasks.class.enabled=false", "tasks.alike.array=class", "tasks.alike.transform=[]")
    settings = (*by_class, "finetune.epochs=30", "finetune.learning_rate=0.01")
    train("apart", *settings, *apart, config=RETRIEVAL, ranks=2)
    train("joined", *settings, config=RETRIEVAL, ranks=2)
    train("untrained", *settings, "finetune.learning_rate=0", config=RETRIEVAL)
    untrained, apart, joined = (metrics(name)["retrieval"]["map"] for name in ("untrained", "apart", "joined"))
    assert untrained + 0.1 < apart == pytest.approx(joined, abs=0.03)


def test_the_loss_is_the_divergence_of_the_two_choices_among_rows_that_have_a_target(data):
    write_data("data.h5", {"train": data["train"], "validation": data["test"]})
    settings = ("batch_size=100", "tasks.class.enabled=false", "tasks.alike.transform=[]", "tasks.alike.weight=2")
    train("run", *settings, "tasks.alike.temperature=0.5", "tasks.alike.target_temperature=0.25", config=RETRIEVAL)
    tags = dense(data["test"]["tags"]).astype(float)
    kept = data["test"]["mask"] & tags.any(axis=1)
    given, wanted = (
        log_softmax(rows[kept] @ rows[kept].T / temperature - 1e3 * np.eye(kept.sum()), axis=1)
        for rows, temperature in ((unit(embed("run", split="validation")), 0.5), (unit(tags), 0.25))
    )
    assert log("run")[-1]["validation"]["loss"] == pytest.approx(
        2 * (np.exp(wanted) * (wanted - given)).sum() / 60, rel=1e-4
    )
    assert "no task to predict" in error_of(run("predict", "run", "--out", "out.h5", code=2))


def test_idf_pca_and_the_kernel_are_what_their_names_say(data):
    train("run", "data.validation_fraction=0", "tasks.alike.mask=''", config=RETRIEVAL)
    tags = dense(data["train"]["tags"]).astype(float)
    with h5py.File("run/model.h5") as model:
        steps, kernel = model["transforms/tasks/alike/steps"], model["transforms/views/count/steps"]
        idf = np.log(131 / (1 + tags.sum(axis=0)))
        np.testing.assert_allclose(steps["0/factor"], idf, rtol=1e-6)
        expected = PCA(3).fit(unit(tags * idf))
        variance = (unit(tags * idf) @ steps["2/weight"][()]).var(axis=0, ddof=1).sum()
        assert variance == pytest.approx(expected.explained_variance_.sum(), rel=1e-3)
        np.testing.assert_allclose(steps["2/weight"][()].T @ steps["2/weight"][()], np.eye(3), atol=1e-5)
        rows, landmarks = unit(np.sqrt(data["train"]["count"])), kernel["2/landmarks"][()]
        assert cdist(landmarks, rows).min(axis=1).max() < 1e-6
        gamma = 2 / cdist(landmarks, landmarks, "sqeuclidean").mean()
        np.testing.assert_allclose(
            kernel["3/mean"], np.exp(-gamma * cdist(rows, landmarks, "sqeuclidean")).mean(axis=0), rtol=1e-4
        )


def test_projections_bear_columns_of_any_scale_or_offset(data):
    config = 'data.file = "data.h5"\npretrain.epochs = 1\nevaluate.relevance = "class"\nviews.real.type = "real"'
    scores = []
    for offset in (0, 10_000):
        write_data(
            "data.h5", {split: arrays | {"real": arrays["real"] / 10 + offset} for split, arrays in data.items()}
        )
        train(f"run{offset}", 'views.real.transform=["rbf:20"]', config=config)
        scores.append(metrics(f"run{offset}")["baseline"]["map"])
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)

    values = data["train"]["real"] * [10_000, 1, 1, 1, 1, 1]
    write_data("data.h5", {"train": data["train"] | {"real": values}})
    for count in (3, 8):
        transform = f'views.real.transform=["pca:{count}", "unit"]'
        said = train(f"pca{count}", transform, "data.validation_fraction=0", config=config).stderr
        assert (f"asks for {count} principal components of 6 columns" in said) == (count > 6)
        variances = (values @ arrays_in(f"pca{count}/model.h5")["transforms/views/real/steps/0/weight"]).var(0, ddof=1)
        assert variances == pytest.approx([*PCA().fit(values).explained_variance_, 0, 0][:count], rel=0.02)


@pytest.mark.parametrize("task", ['type = "neighbours"', 'type = "max_margin"'])
def test_each_new_task_alone_brings_the_classes_together(data, task):
    settings = ("tasks.alike.enabled=false", f"tasks.class={{{task}}}", "finetune.learning_rate=0.01")
    for epochs in (1, 60):
        train(f"run{epochs}", *settings, f"finetune.epochs={epochs}", config=RETRIEVAL)
    assert metrics("run1")["retrieval"]["map"] < 0.85 < metrics("run60")["retrieval"]["map"]


@pytest.mark.parametrize(
    "setting, words",
    [
        ("pretrain.epochs=1", "not pretrained"),
        ("views.count.transform=pca", "number of columns"),
        ("views.count.transform=unit:3", "cannot be"),
        ("views.count.type=replicated_softmax", "negative values"),
        ("tasks.class.temperature=1", "only the type"),
    ],
)
def test_settings_that_cannot_go_together_are_named(data, setting, words):
    assert words in error_of(train("run", setting, config=RETRIEVAL, code=2))
