"""`cluster`, the scores of clusters, and the linear baselines."""

from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, error_of, evaluate, metrics, run, train, write_data
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, average_precision_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

CONFIG = """
threads = 1
data.file = "data.h5"
views.real = {type = "real", hidden = [9]}
views.count = {type = "real", transform = ["sqrt"], hidden = [8]}
joint.hidden = [4]
finetune = {activation = "relu", epochs = 2}
tasks.agree.type = "agreement"
evaluate.relevance = "class"
"""


def clusters(*options):
    run("cluster", "run", "--clusters", 3, "--out", "clusters.h5", *options)
    return arrays_in("clusters.h5")["cluster"]


def mean_average_precision(queries, gallery, labels):
    cosines = normalize(queries) @ normalize(gallery).T
    others = ~np.eye(len(labels), dtype=bool)
    is_relevant = (labels[:, None] == labels)[others].reshape(len(labels), -1)
    return average_precision_score(is_relevant, cosines[others].reshape(len(labels), -1), average="samples")


def test_evaluate_scores_the_clusters_of_the_command_on_the_rows_that_have_a_class(data):
    classes = np.where(np.arange(60) % 5 == 0, np.nan, np.roll(data["test"]["class"], 1))
    classes[:30] = data["test"]["class"][:30]
    write_data("data.h5", data | {"test": data["test"] | {"class": classes}})
    printed = train("run", config=CONFIG).stdout
    known = ~np.isnan(classes)
    found, counts = clusters()[known], contingency_matrix(classes[known], clusters()[known])
    expected = {
        "accuracy": counts[linear_sum_assignment(-counts)].sum() / known.sum(),
        "nmi": normalized_mutual_info_score(classes[known], found),
        "ari": adjusted_rand_score(classes[known], found),
    }
    scores = metrics("run")["clustering"]
    assert (
        0.4 < scores["accuracy"] < 0.9 and scores.pop("pca").keys() == scores.pop("best_view").keys() == expected.keys()
    )
    assert scores == pytest.approx(expected)
    title = "Clustering: 60 rows in 3 clusters, scored on 54 of them"
    assert title in printed and title in Path("run/report.html").read_text()
    assert "clustering" not in evaluate("run", "--relevance", "tags")


def test_without_a_number_the_clusters_are_found_and_the_resolution_divides_them():
    rng = np.random.default_rng(0)
    kind = np.repeat(np.arange(5), [500, 300, 100, 60, 25])
    write_data("data.h5", {"train": {"x": 2 * rng.normal(size=(5, 24))[kind] + rng.normal(size=(len(kind), 24))}})
    run("train", "data.h5", "--out", "run", "--set", "finetune.epochs=20")

    def found(*options):
        run("cluster", "run", "--out", "clusters.h5", *options)
        return arrays_in("clusters.h5")["cluster"]

    assert found().tolist() == found("--clusters", 5).tolist() == kind.tolist()
    fine = found("--resolution", 3)
    assert len(set(zip(fine, kind, strict=True))) == len(set(fine)) > 8
    for options in (("--resolution", 0), ("--resolution", 1, "--clusters", 2), ("--method", "kmeans")):
        assert options[0] in error_of(run("cluster", "run", "--out", "clusters.h5", *options, code=2))


def test_clusters_go_to_a_table_too_and_replace_only_their_own_kind(data):
    train("run", config=CONFIG)
    found = clusters("--split", "train", "--method", "kmeans")
    assert found.dtype.kind == "i" and found.shape == (130,) and set(found) == {0, 1, 2}
    for _ in range(2):
        run("cluster", "run", "--clusters", 3, "--out", "table.csv", "--split", "train", "--method", "kmeans")
    header, *lines = Path("table.csv").read_text().splitlines()
    assert header == "id,cluster" and [int(line.rpartition(",")[2]) for line in lines] == list(found)

    run("embed", "run", "--out", "vectors.h5")
    for options, words in (
        (("--clusters", 3, "--out", "vectors.h5"), "--force"),
        (("--clusters", 0, "--out", "new.h5"), "from 1 to 1000"),
        (("--clusters", 61, "--out", "new.h5"), "only 60 rows"),
        (("--clusters", 3, "--out", "new.h5", "--method", "k-means"), "kmeans"),
    ):
        assert words in error_of(run("cluster", "run", *options, code=2))
    assert not Path("new.h5").exists()


def test_the_linear_baselines_are_pca_and_cca_of_the_balanced_training_views(data):
    train("run", "data.validation_fraction=0", config=CONFIG)
    real, count = (np.vstack([data["train"][name], data["test"][name]]).astype(float) for name in ("real", "count"))
    views = [real / real[:130].std(axis=0), np.sqrt(count)]
    views = [(view - view[:130].mean(axis=0)) / np.sqrt(view[:130].var(axis=0).sum()) for view in views]
    labels = data["test"]["class"]
    components = PCA(4).fit(np.hstack(views)[:130]).transform(np.hstack(views)[130:])
    assert metrics("run")["pca"]["map"] == pytest.approx(
        mean_average_precision(components, components, labels), abs=1e-3
    )

    white = []
    for view in views:
        variances, axes = np.linalg.eigh(np.cov(view[:130].T, bias=True))
        white.append(view @ axes / np.sqrt(variances + 0.001))
    left, correlations, right = np.linalg.svd(white[0][:130].T @ white[1][:130] / 130)
    first, second = (
        rows[130:] @ turn[:, :4] * correlations[:4] for rows, turn in zip(white, (left, right.T), strict=True)
    )
    across = ("--query-views", "real", "--gallery-views", "count")
    result = evaluate("run", *across)
    assert result["cca"]["map"] == pytest.approx(mean_average_precision(first, second, labels), abs=1e-3)
    assert "pca" not in result and "clustering" not in result
    line = next(line for line in run("evaluate", "run", *across).stdout.splitlines() if line.startswith("  map "))
    change = 100 * (result["retrieval"]["map"] / result["cca"]["map"] - 1)
    assert line.endswith(f"{change:+.1f}%")


def test_report_names_the_best_run_by_its_validation_rows_and_not_by_its_test_rows(data):
    # The test rows' labels are all wrong, so there the model that has learnt is the worse.
    classes = np.unique(data["test"]["class"], return_inverse=True)
    write_data("data.h5", data | {"test": data["test"] | {"class": np.roll(classes[0], 1)[classes[1]]}})
    task = ("tasks.class.type=multiclass", "finetune.epochs=30")
    train("idle", *task, "finetune.learning_rate=0", config=CONFIG)
    train("learnt", *task, "finetune.learning_rate=0.02", config=CONFIG)
    assert metrics("idle")["tasks"]["class"]["accuracy"] > metrics("learnt")["tasks"]["class"]["accuracy"]
    verdict = "Best by validation.tasks.class.accuracy: learnt,"
    assert verdict in run("report", "idle", "learnt").stderr and verdict in Path("report.html").read_text()

    train("other_rows", *task, "data.split_seed=1", config=CONFIG)
    assert "No run is named the best" in run("report", "learnt", "other_rows", "--csv").stderr


def test_report_names_no_best_run_among_different_targets(data):
    task = ("tasks.total.type=regression", "tasks.total.array=total")
    write_data("data.h5", {name: rows | {"total": np.exp(rows["real"][:, :1] / 9)} for name, rows in data.items()})
    train("plain", *task, config=CONFIG)
    train("longer", *task, "finetune.epochs=3", config=CONFIG)
    train("logs", *task, "tasks.total.transform=log1p", config=CONFIG)
    assert "Best by validation.tasks.total.r2" in run("report", "plain", "longer", "--csv").stderr
    assert "No run is named the best" in run("report", "plain", "logs", "--csv").stderr


def test_the_baselines_take_the_views_as_they_are_before_any_whitening(data):
    task = "tasks.class.type=multiclass"
    train("plain", task, "views.real.transform=standardize", config=CONFIG)
    train("white", task, 'views.real.transform=["standardize", "whiten:5", "balance"]', config=CONFIG)
    plain, white = metrics("plain"), metrics("white")
    assert plain["retrieval"] != white["retrieval"]
    assert (plain["baseline"], plain["pca"]) == (white["baseline"], white["pca"])
    assert plain["tasks"]["class"]["baseline"] == white["tasks"]["class"]["baseline"]
