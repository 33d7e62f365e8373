"""Which new rows a model refuses as unlike its training rows, and which it must take."""

from pathlib import Path

import manywing
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import scipy.sparse
from product import arrays_in, reseal

BRIEF = {"finetune.epochs": 1}


def people(rows, seed):
    """Synthetic."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "height": rng.normal(170, 10, rows),
            "income": rng.lognormal(10, 1, rows),
            "gain": np.where(rng.random(rows) < 0.1, rng.lognormal(8, 1, rows), 0),
            "percent": rng.uniform(0, 100, rows),
            "score": rng.normal(size=rows),
            "warmth": rng.normal(15, 8, rows),
            "joined": rng.integers(2018, 2021, rows),
            "seconds": 1.7e9 + rng.uniform(0, 3600, rows),
            "branch": np.full(rows, 7),
        }
    )


@pytest.fixture(scope="module")
def table_model():
    return manywing.Embedder(settings=BRIEF).fit(people(1000, 1))


@pytest.mark.parametrize(
    "column, factor, shift",
    [
        ("height", 0.01, 0),
        ("height", 10, 0),
        ("income", 100, 0),
        ("income", 0.001, 0),
        ("gain", 1000, 0),
        ("percent", 0.01, 0),
        ("score", 100, 0),
        ("score", 0.001, 0),
        ("score", 1, -30),
        ("warmth", 1, 273),
        ("seconds", 1000, 0),
    ],
)
def test_a_column_in_other_units_is_refused(table_model, column, factor, shift):
    new = people(200, 2)
    new[column] = new[column] * factor + shift
    with pytest.raises(ValueError, match=f'"{column}".*training saw.*allow_shift'):
        table_model.transform(new)


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize(
    "column, factor, shift",
    [("income", 3, 0), ("score", 2, 3), ("warmth", 1, -25), ("joined", 1, 15), ("seconds", 1, 2e8), ("branch", 1, 900)],
)
def test_drift_and_later_times_are_taken_in_a_crowd_and_alone(table_model, column, factor, shift):
    new = people(200, 2)
    new[column] = new[column] * factor + shift
    for rows in (new, new[:1], new.nlargest(12, "income"), new.nsmallest(12, "income"), new.iloc[[0] * 30]):
        assert np.abs(table_model.transform(rows)).max() < 10


def test_a_single_row_is_refused_only_if_it_is_very_far_out(table_model):
    row = people(1, 2)
    table_model.transform(row.assign(score=40))
    with pytest.raises(ValueError, match='"score"'):
        table_model.transform(row.assign(score=50_000))


def counts(rows, seed, depth=1, genes=1500):
    """Synthetic cells."""
    rng = np.random.default_rng(seed)
    rates = np.random.default_rng(0).lognormal(-2.5, 2, genes)
    return rng.poisson(depth * rates * rng.lognormal(0, 0.3, (rows, 1))).astype(float)


FORMS = {
    "counts": lambda x: x,
    "shares": lambda x: x / x.sum(axis=1, keepdims=True),
    "logs": lambda x: np.log1p(1e3 * x / x.sum(axis=1, keepdims=True)),
}


@pytest.mark.parametrize("as_matrix", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("genes", [200, 1500])
@pytest.mark.parametrize("trained", FORMS)
def test_counts_shares_and_logarithms_are_told_apart_and_other_depths_are_taken(trained, genes, as_matrix):
    model = manywing.Embedder(settings=BRIEF).fit(as_matrix(FORMS[trained](counts(200, 1, genes=genes))))
    for depth in (0.3, 1, 10):
        new = as_matrix(FORMS[trained](counts(30, 2, depth, genes)))
        model.transform(new)
        for row in range(30):
            model.transform(new[[row]])
    for given in FORMS.keys() - {trained}:
        with pytest.raises(ValueError, match="views.X.*raining saw.*allow_shift"):
            model.transform(as_matrix(FORMS[given](counts(30, 2, genes=genes))))


def test_rows_of_another_kind_among_ordinary_ones_are_counted():
    model = manywing.Embedder(settings=BRIEF).fit(FORMS["shares"](counts(200, 1)))
    with pytest.warns(UserWarning) as caught:
        model.transform(np.vstack([FORMS["shares"](counts(30, 2)), counts(7, 3)]))
    assert "7 of the 37 rows" in str(caught[0].message)


def test_shift_is_allowed_for_one_call_or_for_the_estimator():
    X = np.random.default_rng(1).normal(size=(200, 3))
    y, new = X[:, 0] > 0, X + [0, 50, 0]
    model = manywing.Classifier(settings=BRIEF | {"impute.rows": 100}).fit(X, y)
    calls = [
        ("predict", new),
        ("predict_proba", new),
        ("transform", new),
        ("impute", new),
        ("cluster", new, 2),
        ("search", new, X),
        ("search", X, new),
        ("evaluate", new, y),
    ]
    for name, *arguments in calls:
        for user in (model, model.model_):
            with pytest.warns(UserWarning, match="may mean nothing"):
                getattr(user, name)(*arguments, allow_shift=True)
            with pytest.raises(ValueError, match="allow_shift"):
                getattr(user, name)(*arguments)
    with pytest.warns(UserWarning, match="may mean nothing"):
        model.set_params(allow_shift=True).score(new, y)


@pytest.mark.filterwarnings("ignore:.*far outside", "ignore:Every view")
@pytest.mark.parametrize("missing", ["ignore", "mark", "error"])
@pytest.mark.parametrize("transform", [["standardize"], ["sqrt", "whiten:3"], ["unit"]], ids=str)
def test_onnx_takes_missing_and_wild_cells_as_the_core_does(transform, missing):
    X = np.random.default_rng(1).uniform(1, 2, size=(100, 4)).astype("f4")
    X[:, 3] = 5
    new = X.copy()
    new[0, 0], new[1, 3], new[2, :3], new[3, 2] = 1e38, 40, 1e9, 0
    if missing != "error":
        X[50, 0] = new[4, 1] = np.nan
        new[5, 1] = -1e38
    settings = BRIEF | {"views.X.transform": transform, "views.X.missing": missing}
    model = manywing.Embedder(settings=settings).fit(X)
    model.to_onnx("model.onnx")
    (found,) = onnxruntime.InferenceSession("model.onnx").run(["embedding"], {"X": new})
    assert np.abs(found).max() < 10
    np.testing.assert_allclose(found, model.transform(new), atol=1e-4)


def test_inputs_and_targets_far_from_zero_keep_their_differences_also_in_onnx_and_in_a_data_file():
    z = np.random.default_rng(1).normal(size=(600, 2))
    X, y = z * [10, 1] + [1.7e9, 0], -4e11 + 5 * z.sum(axis=1)
    model = manywing.Regressor().fit(X, y)
    assert model.score(X, y) > 0.98
    model.to_onnx("model.onnx")
    (found,) = onnxruntime.InferenceSession("model.onnx").run(["y/prediction"], {"X": X})
    np.testing.assert_allclose(found.ravel(), model.predict(X), rtol=0, atol=1e-3)
    manywing.write_dataset("data.h5", X)
    np.testing.assert_array_equal(arrays_in("data.h5")["train/X"], X)


def test_a_column_far_from_zero_is_not_taken_for_one_level_of_a_scale():
    rng = np.random.default_rng(1)
    z = rng.normal(size=300)
    X = np.column_stack([1.7e9 + 10 * z, rng.integers(0, 3, (300, 40))])
    assert manywing.Classifier().fit(X, z > 0).score(X, z > 0) > 0.97


@pytest.mark.parametrize("as_matrix", [np.asarray, pd.DataFrame, scipy.sparse.csr_array])
def test_impute_keeps_all_digits(as_matrix):
    X = np.random.default_rng(1).lognormal(12, 1, size=(100, 3))
    X[::7, 0] = np.nan
    filled = np.asarray(manywing.Embedder(settings=BRIEF).fit(as_matrix(X)).impute(as_matrix(X)))
    np.testing.assert_array_equal(filled[:, 1:], X[:, 1:])


def test_a_stored_model_without_ranges_gives_finite_answers_for_a_wild_cell():
    X = np.random.default_rng(1).normal(0, 0.1, size=(100, 3))
    manywing.Embedder(settings=BRIEF).fit(X).save("model.h5")
    reseal(Path("model.h5"), lambda file: file.__delitem__("ranges"))
    model = manywing.load("model.h5")
    before = model.transform(X)
    X[0, 0] = 1e38
    after = model.transform(X)
    assert np.isfinite(after).all()
    np.testing.assert_array_equal(after[1:], before[1:])
