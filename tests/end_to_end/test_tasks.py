import numpy as np
import pytest
import reference
import scipy.stats
from product import CONFIG, RECIPES, arrays_in, assert_same_parameters, log, metrics, run, train, write_data
from sklearn import metrics as scores

from tables import predict

ALL_TASKS = (
    CONFIG
    + """
tasks.price = {type = "regression", array = "price"}
tasks.real = {type = "regression", weight = 0.3}
tasks.count = {type = "poisson", weight = 0.1}
tasks.flags = {type = "logistic", array = "labels"}
tasks.places.type = "ranking"
"""
)
LEARN = ("finetune.epochs=30", "finetune.learning_rate=0.02")


def predictions(model="run", data="data.h5", views=()):
    run("predict", model, "--data", data, "--out", "predictions.h5", *(f"--views={view}" for view in views))
    return arrays_in("predictions.h5")


def macro(truth, predicted):
    precision, recall, f1, _ = scores.precision_recall_fscore_support(
        truth, predicted, average="macro", zero_division=0
    )
    return {"precision": precision, "recall": recall, "macro_f1": f1}


def test_all_six_types_learn_at_once_and_their_metrics_are_scikit_learns(data):
    for arrays in data.values():
        arrays["price"] = 1e4 + 100 * arrays["real"][:, 0]
    write_data("data.h5", data)
    train("run", *LEARN, config=ALL_TASKS, ranks=2)
    out, test, ours = predictions(), data["test"], metrics("run")["tasks"]
    # A task on a view is measured without that view.
    out["real/prediction"] = predictions(views=["count", "tags"])["real/prediction"]
    out["count/prediction"] = predictions(views=["real", "tags"])["count/prediction"]
    taus = [scipy.stats.kendalltau(a, b)[0] for a, b in zip(test["places"], out["places/prediction"], strict=True)]
    expected = {
        "class": {
            "accuracy": np.mean(out["class/prediction"] == test["class"]),
            **macro(test["class"], out["class/prediction"]),
        },
        "labels": {
            **macro(test["labels"], out["labels/prediction"]),
            "micro_f1": scores.f1_score(test["labels"], out["labels/prediction"], average="micro"),
        },
        "flags": {
            **macro(test["labels"], out["flags/prediction"]),
            "accuracy": np.mean(test["labels"] == out["flags/prediction"]),
            "log_loss": scores.log_loss(test["labels"].ravel(), out["flags/scores"].ravel()),
        },
        "price": {
            "r2": scores.r2_score(test["price"], out["price/prediction"]),
            "mae": scores.mean_absolute_error(test["price"], out["price/prediction"]),
        },
        "real": {"rmse": scores.mean_squared_error(test["real"], out["real/prediction"]) ** 0.5},
        "count": {"deviance": scores.mean_poisson_deviance(test["count"].ravel(), out["count/prediction"].ravel())},
        "places": {"kendall_tau": np.mean(taus)},
    }
    for task, figures in expected.items():
        assert {name: ours[task][name] for name in figures} == pytest.approx(figures, rel=1e-3), task
    assert list(out["class/classes"]) == [1, 5, 10] and len(out["ids"]) == 60
    np.testing.assert_allclose(out["class/scores"].sum(axis=1), 1, atol=1e-5)
    assert ours["class"]["accuracy"] > 0.9 and ours["places"]["kendall_tau"] > 0.3 and ours["flags"]["accuracy"] > 0.75
    assert min(ours[task]["r2"] for task in ("price", "real", "count")) > 0.2


ONE_TASK = """
model = "network"
threads = 1
data.file = "data.h5"
views.x = {type = "real", hidden = [50], dropout = 0}
finetune = {epochs = 60, learning_rate = 0.005, schedule = "linear", dropout = 0}
pretrain.epochs = 0
"""


def write_rows(target_of):
    """Synthetic: `y` is a function of `x`. Returns both of the training and of the test rows."""
    x = np.random.default_rng(1).uniform(-1, 1, size=(1500, 4))
    splits = {name: {"x": rows, "y": target_of(rows)} for name, rows in (("train", x[:1200]), ("test", x[1200:]))}
    write_data("data.h5", splits)
    return splits["train"]["y"], splits["test"]["y"]


@pytest.mark.parametrize(
    "kind, transform",
    [
        ("regression", ["log1p", "standardize"]),
        ("regression", ["unskew", "balance"]),
        ("regression", ["sqrt", "round", "standardize"]),
        ("poisson", ["sqrt"]),
    ],
)
def test_predictions_metrics_and_baselines_are_in_the_files_units(kind, transform):
    known, prices = write_rows(lambda x: np.exp(8 + x[:, :2]))
    train(
        "run", f"tasks.y.type={kind}", f"tasks.y.transform={transform}", "data.validation_fraction=0", config=ONE_TASK
    )
    predicted, ours = predictions()["y/prediction"], metrics("run")["tasks"]["y"]
    assert scores.r2_score(prices, predicted) > 0.95
    assert ours["mae"] == pytest.approx(np.abs(prices - predicted).mean(), rel=1e-4)
    assert ours["mean"]["mae"] == pytest.approx(np.abs(prices - known.mean(axis=0)).mean(), rel=1e-4)
    assert 0.2 < ours["baseline"]["mae"] / ours["mean"]["mae"] < 0.5
    assert np.array(predict()["y:1"], "f4").tolist() == predicted[:, 1].tolist()
    assert "transformed_by" not in metrics("run")["task_protocols"]["y"]


@pytest.mark.parametrize("transform", [["unit", "standardize"], ["pca:1"], ["idf"]])
def test_answers_that_cannot_return_to_the_files_units_say_so_everywhere(transform):
    write_rows(lambda x: np.exp(x[:, :2]))
    settings = ("tasks.y.type=regression", f"tasks.y.transform={transform}", "finetune.epochs=1")
    assert f"Task y (in the units after {', '.join(transform)})" in train("run", *settings, config=ONE_TASK).stdout
    assert metrics("run")["task_protocols"]["y"]["transformed_by"] == transform
    for out in ("answers.csv", "answers.h5"):
        assert "not in the file's units" in run("predict", "run", "--out", out).stderr
    assert arrays_in("answers.h5")["y/transformed_by"].astype(str).tolist() == transform


@pytest.mark.parametrize("threshold", ["balanced", "f1"])
def test_a_network_gives_each_label_its_own_probability_and_some_rows_no_label(threshold):
    _, labels = write_rows(lambda x: x > [0.2, 0.4, 0.6, 0.8])
    train("run", "tasks.y.type=multilabel", f"tasks.y.threshold={threshold}", config=ONE_TASK)
    out, is_bare = predictions(), ~labels.any(axis=1)
    assert macro(labels, out["y/prediction"])["macro_f1"] > 0.95
    assert is_bare.sum() > 50 and out["y/prediction"][is_bare].any(axis=1).mean() < 0.1
    assert np.abs(out["y/scores"] - labels).mean() < 0.03
    factor, exponent, *label_factors = arrays_in("run/model.h5")["thresholds/y"]
    assert exponent == 0 and len(label_factors) == (4 if threshold == "balanced" else 0)
    assert (out["y/prediction"] == (out["y/scores"] >= factor * np.array(label_factors or 1))).all()


def test_a_dbn_shares_one_softmax_among_the_labels_and_a_network_does_not_take_that_head_over():
    write_rows(lambda x: x > 0.5)
    settings = ("tasks.y.type=multilabel", "finetune.activation=relu", "finetune.epochs=2")
    train("run", *settings, "model=dbn", config=ONE_TASK)
    np.testing.assert_allclose(predictions()["y/scores"].sum(axis=1), 1, atol=1e-5)
    inherited = {}
    for model in ("dbn", "network"):
        train(model, *settings, f"model={model}", "init_from=run/model.h5", config=ONE_TASK)
        inherited[model] = set(arrays_in(f"{model}/model.h5")["training/inherited"])
    assert len(inherited["network"]) == 2 and len(inherited["dbn"] - inherited["network"]) == 1


def test_the_baseline_thresholds_label_frequencies_among_30_neighbours(data):
    train("run")
    train_rows, test_rows = (reference.baseline("run/model.h5", data[split]) for split in ("train", "test"))
    labels = data["train"]["labels"]

    def frequencies(cosines):
        return labels[np.argsort(-cosines)[:, :30]].mean(axis=1)

    decide = reference.fit_threshold(frequencies(train_rows @ train_rows.T - 9 * np.eye(130)), labels)
    expected = macro(data["test"]["labels"], decide(frequencies(test_rows @ train_rows.T)))
    ours = metrics("run")["tasks"]["labels"]["baseline"]
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


def test_a_balanced_threshold_is_lower_for_rare_labels_and_is_stored_with_the_model(data):
    train("run", *LEARN, "tasks.labels.threshold=balanced", "data.validation_fraction=0", ranks=2)
    factor, exponent, *label_factors = arrays_in("run/model.h5")["thresholds/labels"]
    frequencies = data["train"]["labels"].mean(axis=0)
    np.testing.assert_allclose(label_factors, np.sqrt(frequencies / frequencies.max()), rtol=1e-6)
    out = predictions()
    least = factor * out["labels/scores"].max(axis=1, keepdims=True) ** exponent * label_factors
    assert (out["labels/prediction"] == (out["labels/scores"] >= least)).all()


@pytest.mark.parametrize(
    "table, array, junk", [("tasks.class", "class", -1), ("tasks.labels", "labels", 7), ("views.real", "real", 1e6)]
)
def test_what_a_mask_hides_has_no_effect(data, table, array, junk):
    settings = (f"{table}.mask=mask", "evaluate.relevance=")
    train("first", *settings)
    for arrays in data.values():
        arrays[array] = arrays[array].astype(float)
        arrays[array][~arrays["mask"]] = junk
    write_data("data.h5", data)
    train("second", *settings)
    assert_same_parameters("first", "second")
    assert metrics("first") == metrics("second")


def test_targets_are_needed_only_in_training_and_an_unseen_class_is_an_error_of_the_model(data):
    del data["test"]["labels"]
    data["test"]["class"][:30] = 99
    write_data("data.h5", data)
    train("run", *LEARN, "evaluate.relevance=class")
    assert list(metrics("run")["tasks"]) == ["class"]
    assert 0.4 < metrics("run")["tasks"]["class"]["accuracy"] <= 0.5
    expected = macro(data["test"]["class"], predictions()["class/prediction"])
    assert metrics("run")["tasks"]["class"]["macro_f1"] == pytest.approx(expected["macro_f1"])
    assert predictions()["labels/prediction"].shape == (60, 4)


@pytest.mark.parametrize(
    "view", ['{type = "categorical", array = "places"}', '{type = "replicated_softmax", array = "count"}']
)
@pytest.mark.parametrize("persistent", ["false", "true"])
def test_the_further_unit_types_learn(data, view, persistent):
    config = f'data.file = "data.h5"\nbatch_size = 10\nviews.x = {view}\ntasks.class.type = "multiclass"'
    train(
        "run",
        *LEARN,
        f"pretrain.persistent={persistent}",
        "views.x.hidden=[50, 30]",
        config=config,
    )
    assert {line["layer"] for line in log("run", "views")} == {0, 1}
    assert metrics("run")["tasks"]["class"]["accuracy"] > 0.7


@pytest.mark.slow
@pytest.mark.parametrize("source", ["generated", "sample"])
def test_five_conjugate_gradient_iterations_fall_and_agree_on_one_and_three_ranks(source, request):
    if source == "generated":
        run("generate", "--train-rows", 1000, "--test-rows", 0, "--out", data := "data.h5")
    else:
        data = request.getfixturevalue("real_data") / "nuswide-sample/nuswide-sample.h5"
    settings = (f"data.file={data}", "pretrain.epochs=3", "finetune.epochs=5", "finetune.select=last")
    for ranks in (1, 3):
        train(f"on{ranks}", *settings, "evaluate.relevance=", config=RECIPES / "table2-bow.toml", ranks=ranks)
    one, three = ([line["loss"] for line in log(name, "finetune")] for name in ("on1", "on3"))
    assert len(one) == 5 and all(np.diff(one) < 0)
    assert three == pytest.approx(one, abs=1e-4)
    assert_same_parameters("on1", "on3", tolerance=1e-4)
