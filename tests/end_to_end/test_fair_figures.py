"""The figures of retrieval and clustering say what a user would find."""

import numpy as np
import pytest
from product import arrays_in, evaluate, metrics, run, train, write_data
from sklearn.metrics import adjusted_rand_score

UNLABELLED = "data.file = 'data.h5'\nevaluate.relevance = 'kind'\nfinetune.epochs = 3\nviews.x.type = 'real'\n"


def test_rows_without_a_label_are_no_wrong_neighbours():
    rng = np.random.default_rng(1)
    kind = np.arange(3000) % 3
    rows = 10 * np.eye(3)[kind] + rng.normal(0, 0.1, (3000, 3))
    write_data("data.h5", {"train": {"x": rows, "kind": np.where(np.arange(3000) < 300, kind, np.nan)}})
    train("run", config=UNLABELLED)
    assert metrics("run")["retrieval"]["ndcg@10"] == pytest.approx(1)
    assert evaluate("run", "--set", "evaluate.unlabelled=zero")["retrieval"]["ndcg@10"] < 0.1
    sampled = evaluate("run", "--set", "evaluate.max_queries=20")["protocol"]
    assert sampled["queries"] - sampled["unlabelled_queries"] == 20


def test_the_figure_of_the_clusters_is_that_of_what_cluster_gives():
    rng = np.random.default_rng(1)
    kind, batch = np.arange(400) % 4, rng.integers(0, 3, 400)
    rows = 3 * np.eye(4, 8)[kind] + 2 * np.eye(3, 8, 4)[batch] + rng.normal(0, 0.7, (400, 8))
    write_data("data.h5", {"train": {"x": rows, "kind": kind}})
    train("run", config=UNLABELLED)

    def clusters(model, *options):
        run("cluster", model, "--clusters", 4, *options, "--out", "clusters.h5")
        return arrays_in("clusters.h5")["cluster"].ravel()

    assert metrics("run")["clustering"]["ari"] == pytest.approx(adjusted_rand_score(kind, clusters("run")))
    alone = clusters("run", "--split", "test")
    tested = arrays_in("clusters.h5")["ids"].astype(int)
    of_test = evaluate("run", "--split", "test")["clustering"]["ari"]
    assert of_test == pytest.approx(adjusted_rand_score(kind[tested], alone))

    train("taught", "tasks.kind.type=multiclass", config=UNLABELLED)
    unseen = adjusted_rand_score(kind[tested], clusters("taught")[tested])
    assert metrics("taught")["clustering"]["ari"] == pytest.approx(unseen)


def test_the_best_single_view_is_a_baseline_and_the_change_is_measured_against_it():
    rng = np.random.default_rng(1)
    kind = np.arange(300) % 3
    arrays = {"a": rng.normal(size=(300, 3)), "x": 3 * np.eye(3)[kind] + rng.normal(size=(300, 3)), "kind": kind}
    write_data("data.h5", {"train": arrays})
    printed = train("run", "views.a.type=real", config=UNLABELLED).stdout
    train("alone", config=UNLABELLED)
    both, alone = metrics("run"), metrics("alone")
    assert both["protocol"]["best_view"] == "x" and "best_view" not in alone
    assert both["best_view"] == pytest.approx(alone["pca"], abs=1e-4)
    assert both["clustering"]["best_view"] == pytest.approx(alone["clustering"]["pca"])
    change = 100 * (both["retrieval"]["map"] / both["best_view"]["map"] - 1)
    assert next(line for line in printed.splitlines() if line.startswith("  map ")).endswith(f"{change:+.1f}%")
