"""What the default network can learn, and how weights and validation rows change it. All data is synthetic."""

import manywing
import numpy as np
import pandas as pd
import pytest
from in_python import QUICK
from product import arrays_in, error_of, run
from sklearn.metrics import r2_score

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def wins(board, player):
    return any(all(board[place] == player for place in line) for line in LINES)


def ends_of_tic_tac_toe():
    boards, ends = {"b" * 9}, set()
    for player in "xoxoxoxox":
        boards = {old[:i] + player + old[i + 1 :] for old in boards for i in range(9) if old[i] == "b"}
        ends |= {board for board in boards if wins(board, player) or "b" not in board}
        boards -= ends
    return np.random.default_rng(0).permutation(sorted(ends))


def test_tic_tac_toe_is_learnt_from_its_rules():
    boards = ends_of_tic_tac_toe()
    X, y = pd.DataFrame(map(list, boards), columns=list("abcdefghi")), np.array([wins(one, "x") for one in boards])
    assert (len(y), y.sum()) == (958, 626)
    assert manywing.Classifier().fit(X[:766], y[:766]).score(X[766:], y[766:]) >= 0.97


def test_bins_follow_steps_in_one_column():
    X = np.random.default_rng(0).random((2000, 3))
    y = np.floor(X[:, 0] * 12) % 2

    def score(settings):
        return manywing.Regressor(settings=QUICK | settings).fit(X[:1500], y[:1500]).score(X[1500:], y[1500:])

    assert score({}) > 0.7 > 0.3 > score({"views.X.bins": 0})


def test_a_long_tail_is_learnt_at_every_size_and_keeps_its_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    y = np.exp(1.2 * X[:, 0] + 0.7 * rng.normal(size=6000))
    predicted = manywing.Regressor(settings=QUICK).fit(X[:3000], y[:3000]).predict(X[3000:])
    assert r2_score(1.2 * X[3000:, 0] + 0.7**2 / 2, np.log(predicted)) > 0.95
    assert predicted.mean() == pytest.approx(y[3000:].mean(), rel=0.1)


def test_the_order_of_two_words_counts():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 400)
    filler = ["the", "a", "film", "book", "was", "is", "quite", "so", "very", "then"]
    X = [" ".join([*rng.choice(filler, 4), "good not bad" if good else "bad not good"]) for good in y]
    assert manywing.Classifier(settings=QUICK).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.95


def rare_class(rows=1000, seed=0):
    """A fifth of the rows are rare, whatever their numbers."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 2)), np.where(np.arange(rows) % 5 == 0, "rare", "usual")


@pytest.mark.parametrize(
    "arguments, weight, expected",
    [
        ({}, 1, 0.2),
        ({}, 4, 0.5),
        ({"class_weight": "balanced"}, 1, 0.5),
        ({"class_weight": "balanced"}, 9, 0.5),
        ({"class_weight": {"rare": 4}}, 4, 0.8),
        ({"settings": QUICK | {"tasks.y.class_weight": ["rare=16"]}}, 1, 0.8),
    ],
)
def test_weights_give_the_probabilities_of_repeated_rows(arguments, weight, expected):
    X, y = rare_class()
    classifier = manywing.Classifier(**{"settings": QUICK} | arguments).fit(X, y, np.where(y == "rare", weight, 1))
    assert classifier.predict_proba(X)[:, 0].mean() == pytest.approx(expected, abs=0.03)


def test_rows_of_weight_zero_teach_nothing_and_a_column_of_weights_is_no_input():
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=600), "trust": np.arange(600) % 2})
    y = np.where(X.trust == 1, X.x, -X.x)
    regressor = manywing.Regressor(settings=QUICK).fit(X, y, "trust")
    assert regressor.score(X[["x"]], X.x) > 0.95
    X.assign(y=y).to_csv("table.csv", index=False)
    run("train", "table.csv", "--labels", "y", "--weights", "trust", "--out", "run", "--set", "finetune.epochs=10")
    assert r2_score(X.x, manywing.load("run").predict(X[["x"]])) > 0.95


@pytest.mark.parametrize("weight, cause", [(-1, "negative"), ("", "missing"), (0, "zero")])
def test_a_weight_that_is_none_is_refused(weight, cause):
    X, y = rare_class(50)
    weights = [weight] * 50 if weight == 0 else [1] * 20 + [weight] + [2] * 29
    pd.DataFrame({"x": X[:, 0], "w": weights, "y": y}).to_csv("table.csv", index=False)
    assert cause in error_of(run("train", "table.csv", "--labels", "y", "--weights", "w", "--out", "run", code=2))


def test_an_unknown_class_is_refused():
    X, y = rare_class(50)
    with pytest.raises(ValueError, match="'Rare', but y has only"):
        manywing.Classifier(class_weight={"Rare": 2}).fit(X, y)
    with pytest.raises(ValueError, match='no class "Rare"'):
        manywing.Classifier(settings={"tasks.y.class_weight": ["Rare=2"]}).fit(X, y)


def test_own_validation_rows_calibrate_and_are_not_learnt_from():
    X = np.random.default_rng(0).normal(size=(800, 2))
    y = np.where(np.arange(800) < 400, X[:, 0] > 0, np.arange(800) % 2 == 0)
    settings = QUICK | {"finetune.select": "last"}

    def fit(rows):
        classifier = manywing.Classifier(settings=settings).fit(X[:400], y[:400], eval_set=rows)
        classifier.save("model.h5")
        return classifier.predict_proba(X).max(axis=1).mean(), arrays_in("model.h5", "parameters/members")

    (sure, first), (unsure, second) = fit((X[400:], X[400:, 0] > 0)), fit([(X[400:], y[400:])])
    assert sure > 0.9 and unsure < 0.6
    np.testing.assert_equal(first, second)
