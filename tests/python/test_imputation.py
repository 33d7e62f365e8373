import pickle

import manywing
import numpy as np
import pandas as pd
import pytest
from in_python import QUICK
from product import arrays_in, run, train


@pytest.fixture
def table():
    """Synthetic: every column tells dogs from cats."""
    rng = np.random.default_rng(1)
    is_dog = np.arange(200) % 2 == 1
    whole = pd.DataFrame(
        {
            "height": 3 * is_dog + rng.normal(0, 0.2, 200),
            "width": (3 * ~is_dog + rng.normal(0, 0.2, 200)).astype("f4"),
            "weight": pd.array(100_000_001 + 20_000 * is_dog + rng.integers(1000, size=200), "Int64"),
            "sound": np.where(is_dog, "woof", "meow"),
            "kind": pd.Categorical(np.where(is_dog, 7, 3)),
            "barks": pd.array(is_dog, "boolean"),
        },
        index=np.arange(200)[::-1],
    )
    return whole, whole.mask(rng.random(whole.shape) < 0.1)


def test_the_result_is_that_of_the_command(data):
    train("run", "impute.rows=1000")
    model = pickle.loads(pickle.dumps(manywing.load("run")))
    run("impute", "run", "--views", "real", "--means", "--out", "filled.h5")
    expected = {name: values for name, values in arrays_in("filled.h5").items() if name != "ids"}
    np.testing.assert_equal(model.impute({"real": data["test"]["real"]}, views="real", means=True), expected)


def test_a_frame_comes_back_with_its_index_its_types_and_its_known_cells(table):
    whole, gappy = table
    embedder = manywing.Embedder(2, settings=QUICK).fit(gappy)
    given = gappy[gappy.columns[::-1]].assign(remark="unused")
    before = given.copy()
    filled = embedder.impute(given)
    pd.testing.assert_frame_equal(given, before)
    assert list(filled) == list(given) and filled.index.equals(given.index) and filled.notna().all(axis=None)
    for name in given:
        is_known = given[name].notna()
        assert filled[name][is_known].tolist() == given[name][is_known].tolist(), name
    for name in ("sound", "kind", "barks"):
        pd.testing.assert_series_equal(filled[name], whole[name])
    assert filled["width"].dtype == "f4"
    np.testing.assert_allclose(filled["height"], whole["height"], atol=0.8)
    np.testing.assert_allclose(filled["weight"].astype(float), whole["weight"].astype(float), atol=3000)
    assert embedder.evaluate(gappy)["imputation"]["pooled"]["cells"]["numbers"]["r2"] > 0.8


def test_a_matrix_comes_back_as_a_matrix_and_a_model_without_an_imputer_says_so(table):
    whole, gappy = (frame[["height", "width"]].to_numpy() for frame in table)
    filled = manywing.Embedder(2, settings=QUICK).fit(gappy).impute(gappy)
    assert filled.shape == whole.shape and np.median(np.abs(filled - whole)[np.isnan(gappy)]) < 0.3
    with pytest.raises(ValueError, match=r"impute\.rows"):
        manywing.Embedder(2, settings=QUICK).fit(whole).impute(gappy)
