import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import reference
from product import (
    HARMONIUM,
    RECIPES,
    ROOT,
    arrays_in,
    assert_same_parameters,
    checkpoints,
    embed,
    error_of,
    log,
    metrics,
    parameters,
    run,
    timeless_log,
    train,
    write_data,
)
from sklearn.svm import LinearSVC

MODELS = ["dwh", "twh", "mmh", "mmtwh"]


def harmonium(out, *settings, **options):
    return train(out, *settings, config=HARMONIUM, **options)


def one_hot(classes):
    return classes[:, None] == np.array([1, 5, 10])


@pytest.mark.parametrize("model", MODELS)
def test_each_learns_and_is_measured_as_the_paper_does(data, model):
    harmonium("run", f"model={model}", "pretrain.epochs=30")
    figures, weights = metrics("run"), parameters("run")
    assert figures["tasks"]["class"]["accuracy"] > 0.85
    assert {line["stage"] for line in log("run")} == {"harmonium"}
    topics = embed("run")
    views = reference.views("run/model.h5", data["test"])
    np.testing.assert_allclose(
        topics, sum(x @ weights[f"views/{view}/0/weight"] for view, x in views.items()), atol=1e-4
    )
    expected = reference.retrieval(
        topics, one_hot(data["test"]["class"]), embed("run", split="train"), one_hot(data["train"]["class"])
    )
    assert figures["protocol"]["gallery"] == "train"
    assert figures["retrieval"] == pytest.approx(expected, abs=1e-3)
    assert np.mean(figures["precision_recall"]["retrieval"]) == pytest.approx(expected["map"], abs=0.04)

    scores = topics @ weights["tasks/class/weight"]
    if model == "twh":
        wing = weights["tasks/class/wing/weight"]
        scores = topics @ wing.T + (wing**2).sum(axis=1) / 2 + weights["tasks/class/wing/visible_bias"]
    run("predict", "run", "--data", "data.h5", "--out", "out.h5")
    assert list(arrays_in("out.h5")["class/prediction"]) == list(np.array([1, 5, 10])[scores.argmax(axis=1)])


@pytest.mark.filterwarnings("ignore:Liblinear failed to converge")  # It says so whatever this solver did.
@pytest.mark.parametrize(
    "source, c1",
    [
        *(pytest.param("small", c1, marks=pytest.mark.slow) for c1 in (0.02, 5)),
        *(pytest.param("sample", c1, marks=pytest.mark.release("figures")) for c1 in (0.02, 0.002)),
    ],
)
def test_the_svms_objective_is_within_one_percent_of_liblinears(data, source, c1, request):
    settings = (
        "model=dwh",
        "data.validation_fraction=0",
        f"harmonium.c1={c1}",
        "harmonium.c2=10",
        "evaluate.relevance=",
    )
    if source == "small":
        harmonium("run", *settings)
        file = "data.h5"
    else:
        file = request.getfixturevalue("real_data") / "nuswide-sample/nuswide-sample.h5"
        train("run", *settings, f"data.file={file}", "pretrain.epochs=8", config=RECIPES / "sample-dwh.toml")
    topics = embed("run", file, "train").astype(float)
    labels = np.unique(arrays_in(file)["train/class"], return_inverse=True)[1]
    cost = 10 / (c1 * len(labels))

    def objective(weights):
        scores = topics @ weights
        margins = (
            scores + (labels[:, None] != np.arange(weights.shape[1])) - scores[np.arange(len(labels)), labels, None]
        )
        return (weights**2).sum() / 2 + cost * margins.max(axis=1).sum()

    # scikit-learn's crammer_singer is liblinear's solver 4.
    liblinear = LinearSVC(
        multi_class="crammer_singer", C=cost, fit_intercept=False, tol=1e-3, max_iter=10**6, random_state=0
    ).fit(topics, labels)
    ratio = objective(parameters("run")["tasks/class/weight"]) / objective(liblinear.coef_.T)
    print(f"objective / liblinear's: {ratio:.4f}")
    assert ratio == pytest.approx(1, abs=0.01)


def test_the_validation_rows_choose_among_c1_and_c2(data):
    harmonium("search", "harmonium.c1=[1000, 0.02, 3000]", "harmonium.c2=[10, 0.001]", "harmonium.select=retrieval")
    ends = [line for line in log("search") if line["epoch"] == 6]
    best = max(reversed(ends), key=lambda line: line["validation"]["mean_precision@100"])["candidate"]
    assert len(ends) == 6 and metrics("search")["validation"]["chosen"] == best != ends[-1]["candidate"]
    assert checkpoints("search")[-1].stem.endswith("harmonium5-end")  # The Slurm script tells progress by these names.
    harmonium("single", *(f"harmonium.{name}={value}" for name, value in best.items()))
    assert_same_parameters("search", "single")


def test_more_epochs_start_a_search_again(data):
    settings = ("model=mmtwh", "harmonium.c2=[10, 1]")
    harmonium("grown", *settings, "pretrain.epochs=4")
    for name in ("grown", "direct"):
        harmonium(name, *settings, "pretrain.epochs=5")
    assert_same_parameters("grown", "direct")
    assert timeless_log("grown") == timeless_log("direct")


@pytest.mark.parametrize("model", ["dwh", "mmh"])
def test_raw_and_strongly_correlated_views_stay_stable_and_keep_a_density(data, model):
    for arrays in data.values():
        arrays["real"] = np.tile(arrays["real"], 30) * 300
        arrays["count"] *= 40
    write_data("data.h5", data)
    for name, transform in (("raw", "[]"), ("scaled", '["standardize"]')):
        harmonium(
            name,
            f"model={model}",
            f"views.real.transform={transform}",
            "views.count.transform=[]",
            "pretrain.epochs=20",
        )
        weights = parameters(name)
        assert np.linalg.norm(weights["views/real/0/sigma"][:, None] * weights["views/real/0/weight"], 2) < 1
        assert metrics(name)["tasks"]["class"]["accuracy"] > 0.6


def test_one_view_needs_no_task_but_max_margin_does(data):
    alone = ("views.real.enabled=false", "views.count.enabled=false", "tasks.class.enabled=false")
    harmonium("run", "model=dwh", *alone)
    assert embed("run").shape == (60, 4)
    assert "exactly one task" in error_of(harmonium("other", *alone, code=2))
    assert "Set `model` to match" in error_of(train("other", "init_from=run", "views.tags.transform=[]", code=2))
    assert "number of topics" in error_of(harmonium("other", "joint.hidden=[4, 4]", code=2))
    assert "validation rows" in error_of(
        harmonium("other", "harmonium.c1=[1, 2]", "data.validation_fraction=0", code=2)
    )


def test_inspect_names_each_topics_strongest_columns(data):
    with h5py.File("data.h5", "r+") as file:
        file["names/tags"] = [f"tag{i}\x1b" for i in range(40)]
    harmonium("run")
    shown = run("inspect", "run", "--top", 3).stdout
    weights = parameters("run")["views/tags/0/weight"]
    for sign, order in ((r"\+", (-weights).argsort(axis=0)), ("-", weights.argsort(axis=0))):
        lines = re.findall(rf"tags {sign} (.*)", shown)
        assert [[int(i) for i in re.findall(r"tag(\d+)\?", line)] for line in lines] == order[:3].T.tolist()
    assert "real +  #" in run("inspect", "run", "--view", "real").stdout
    train("dbn")
    shown = run("inspect", "dbn").stdout
    assert "12 dimensions" in shown and "manywing explain" in shown and "topic 0" not in shown


@pytest.mark.slow
def test_the_sweep_prints_the_six_models(data):
    write_data("data.h5", {split: {**arrays, "bow": arrays["count"]} for split, arrays in data.items()})
    table = run(
        "data.h5", "--topics", 3, 5, "--set", "pretrain.epochs=2", program=ROOT / "launch/experiments/harmoniums"
    ).stdout
    assert len(list(Path("runs/harmoniums").iterdir())) == 12
    assert re.search(rf"\n +5 +{metrics('runs/harmoniums/mmh-5-seed1')['tasks']['class']['accuracy']:.3f}", table)
    assert f" {metrics('runs/harmoniums/corr_lda-3-seed1')['retrieval']['map']:.3f}\n" in table
    assert "Precision with 5 topics" in table
