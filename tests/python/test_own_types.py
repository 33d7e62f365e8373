"""Other libraries' containers are read as those mean them, and answers come back in the user's types."""

import json
import sys

import anndata
import manywing
import mudata
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow
import pytest
import scipy.sparse
import sklearn
from in_python import QUICK
from product import arrays_in, evaluate
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

ROWS = 120
IS_DOG = np.arange(ROWS) % 2 == 1
SIZES = np.column_stack([IS_DOG, ~IS_DOG]) * 3 + np.random.default_rng(1).normal(0, 0.5, (ROWS, 2))
COUNTS = np.random.default_rng(1).poisson(np.where(np.arange(120) % 2 == IS_DOG[:, None], 0.2, 0.02)).astype("f4")
GAPS = np.arange(ROWS) % 7 == 3
LONGER = {"finetune.epochs": 40}


def cells(**obs):
    genes = pd.DataFrame({"gene_ids": [f"E{gene}" for gene in range(120)]}, [f"G{gene}x" for gene in range(120)])
    return anndata.AnnData(COUNTS, pd.DataFrame(obs, [f"c{row}" for row in range(ROWS)]), genes)


def test_a_sparse_frame_is_read_as_its_matrix():
    matrix = scipy.sparse.csr_array(COUNTS)
    frame = pd.DataFrame.sparse.from_spmatrix(matrix, columns=[f"w{word}" for word in range(120)])
    expected = manywing.Embedder(4, settings=QUICK).fit_transform(matrix)
    embedder = manywing.Embedder(4, settings=QUICK).fit(frame)
    for given in (frame, frame.assign(unused=1.5), {"X": frame}, matrix):
        np.testing.assert_array_equal(embedder.transform(given), expected)


@pytest.mark.parametrize("hold", [list, lambda labels: np.array(labels, object), pd.Series, pd.Categorical])
@pytest.mark.parametrize("classes", [[b"cat", b"dog"], [False, True], [3, 20]], ids=str)
def test_classes_keep_their_type_among_missing_labels(classes, hold):
    y = hold([None if gap else classes[dog] for dog, gap in zip(IS_DOG.tolist(), GAPS, strict=True)])
    expected = [float(one) for one in classes] if getattr(y, "dtype", None) == "f8" else classes
    classifier = manywing.Classifier(settings=LONGER).fit(SIZES, y)
    assert repr(classifier.classes_.tolist()) == repr(classifier.predict(SIZES[:2]).tolist()) == repr(expected)
    assert classifier.score(SIZES, y) == 1
    assert repr(manywing.Embedder(settings=LONGER).fit(SIZES, y).predict(SIZES[:2]).tolist()) == repr(expected)


def test_sets_of_labels_stay_booleans_among_missing_ones():
    y = np.where(GAPS[:, None], None, (SIZES > 1.5).astype(object))
    for given in (y, pd.DataFrame(y).astype("boolean")):
        found = manywing.Classifier(settings=LONGER).fit(SIZES, given).predict(SIZES[:2])
        assert repr(found.tolist()) == repr([[False, True], [True, False]])


def test_categories_that_are_booleans_are_the_same_in_memory_and_in_the_file():
    given = cells(sick=pd.Categorical(IS_DOG))
    given.write_h5ad("cells.h5ad")
    classifier = manywing.Classifier(settings=LONGER).fit(given, "sick")
    classifier.save("model.h5")
    assert classifier.predict(given).dtype == bool
    assert evaluate("model.h5", data="cells.h5ad")["tasks"]["sick"]["accuracy"] > 0.9


@pytest.mark.parametrize("names", [["tall", "wide"], [0, 1]], ids=str)
def test_the_columns_of_y_are_scored_by_name(names):
    for estimator, values in [(manywing.Regressor, SIZES), (manywing.Classifier, SIZES > [1.5, 0])]:
        y = pd.DataFrame(values, columns=names)
        fitted = estimator(settings=LONGER).fit(SIZES + np.random.default_rng(2).normal(0, 0.1, SIZES.shape), y)
        expected = fitted.score(SIZES, y)
        assert expected > 0.5
        for same in (y[names[::-1]], y.assign(unused=1), values, pd.DataFrame(values)):
            assert fitted.score(SIZES, same) == expected
        with pytest.raises(ValueError, match="lacks the column"):
            fitted.score(SIZES, y.rename(columns={names[1]: "other"}))


def test_imputed_categories_have_the_type_of_their_column():
    whole = pd.DataFrame(
        {
            "height": SIZES[:, 0],
            "legs": pd.Categorical(np.where(IS_DOG, 7, 3)),
            "barks": pd.Categorical(IS_DOG),
            "fetches": IS_DOG.astype(object),
            "sound": np.where(IS_DOG, b"woof", b"meow").astype(object),
        }
    )
    gappy = whole.mask(np.random.default_rng(1).random(whole.shape) < 0.1)
    embedder = manywing.Embedder(2, settings=QUICK).fit(gappy)
    # The cat's row alone shows the types, and knows nothing of a dog's categories.
    new = pd.DataFrame({"height": whole["height"][:2]}).join(whole.iloc[:1, 1:].astype(object))
    new = new.astype({"legs": "category", "barks": "category"})
    filled = embedder.impute(new)
    assert filled.dtypes.astype(str).tolist() == new.dtypes.astype(str).tolist()
    assert repr(filled.iloc[:, 1:].astype(object).to_numpy().tolist()[1]) == repr([7, True, True, b"woof"])

    views = {"size": SIZES, "legs": gappy["legs"]}
    assert manywing.Embedder(2, settings=QUICK).fit(views).impute(views)["legs"][:, 0].tolist() == [3, 7] * 60


def pets():
    legs = pd.Categorical(np.where(IS_DOG, 7, 3))
    table = pd.DataFrame({"height": SIZES[:, 0], "legs": legs, "sound": np.where(IS_DOG, "woof", "meow")})
    return table, table.mask(np.arange(ROWS)[:, None] % 11 == [0, 1, 2])


def test_arrow_dictionaries_are_categories():
    whole, gappy = pets()
    table = pyarrow.Table.from_pandas(gappy)
    in_arrow_types = table.to_pandas(types_mapper=pd.ArrowDtype)
    expected = manywing.Embedder(2, settings=QUICK).fit_transform(gappy)
    for given in (table, in_arrow_types):
        embedder = manywing.Embedder(2, settings=QUICK)
        np.testing.assert_array_equal(embedder.fit_transform(given), expected)
    assert embedder.impute(table)["legs"].to_pylist() == whole["legs"].tolist()
    filled = embedder.impute(in_arrow_types)
    assert filled.dtypes.equals(in_arrow_types.dtypes) and filled["legs"].tolist() == whole["legs"].tolist()
    assert manywing.Classifier(settings=QUICK).fit(in_arrow_types, "legs").classes_.tolist() == [3, 7]


def test_polars_needs_no_pyarrow(monkeypatch):
    whole, gappy = (table.drop(columns="legs") for table in pets())
    columns = {name: [None if pd.isna(cell) else cell for cell in gappy[name]] for name in gappy}
    table = pl.DataFrame(columns, schema_overrides={"sound": pl.Enum(["woof", "meow"])})
    for kind in (pl.DataFrame, pl.Series):
        monkeypatch.setattr(kind, "to_pandas", lambda _: sys.exit("This would need pyarrow."))
    classifier = manywing.Classifier(settings=QUICK).fit(table, pl.Series("kind", GAPS))
    expected = manywing.Classifier(settings=QUICK).fit(gappy, pd.Series(GAPS, name="kind")).predict_proba(gappy)
    np.testing.assert_array_equal(classifier.predict_proba(table), expected)
    filled = classifier.impute(table)
    assert filled.schema == table.schema and filled["height"].null_count() == 0
    assert filled["sound"].to_list() == whole["sound"].tolist()


def test_a_frame_of_vectors_has_the_index_of_the_cells_or_the_views():
    given = cells()
    embedder = manywing.Embedder(2, settings=QUICK).set_output(transform="pandas")
    for X in (given, {"X": given.to_df()}):
        for vectors in (embedder.fit_transform(X), embedder.transform(X)):
            assert vectors.index.equals(given.obs_names) and list(vectors) == ["embedder0", "embedder1"]


@pytest.mark.parametrize("estimator", [manywing.Embedder, manywing.Classifier])
def test_routed_metadata_reaches_fit_and_transform(estimator, tmp_path):
    views = {"size": SIZES, "counts": COUNTS}
    with sklearn.config_context(enable_metadata_routing=True):
        step = estimator(2, settings=QUICK).set_fit_request(run=True).set_transform_request(views=True)
        vectors = make_pipeline(step).fit_transform(views, IS_DOG, run=tmp_path / "run", views="size")
    np.testing.assert_array_equal(vectors, manywing.load(tmp_path / "run").transform(views, views="size"))


def test_onnx_takes_the_numbers_of_a_categorical():
    legs = np.array([2, 10, 33, np.nan])[np.arange(ROWS) % 4]
    embedder = manywing.Embedder(2, settings=QUICK).fit({"legs": pd.Series(legs, dtype="Int64").astype("category")})
    embedder.to_onnx("model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["views"])["legs"]["categories"] == []
    (found,) = session.run(["embedding"], {"legs": legs[:, None].astype("f4")})
    np.testing.assert_allclose(found, embedder.transform({"legs": pd.Series(legs)}), atol=1e-4)


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_genes_in_memory_go_by_their_ids_and_a_few_may_be_lacking():
    given = cells()
    given.var_names = ["TBCE", "TBCE", *given.var_names[2:]]
    embedder = manywing.Embedder(2, settings=QUICK).fit(given)
    np.testing.assert_array_equal(embedder.transform(given[:, ::-1]), embedder.transform(given))
    with pytest.warns(UserWarning, match="lacks 1 of the 120 columns"):
        found = embedder.transform(given[:, 1:])
    given.X = np.where(np.arange(120) == 0, np.nan, COUNTS)
    np.testing.assert_array_equal(found, embedder.transform(given))

    manywing.write_dataset("data.h5", given)
    manywing.write_dataset("data.h5", given[:, ::-1].copy(), split="test")
    np.testing.assert_array_equal(*(arrays_in("data.h5", split)["X"] for split in ("train", "test")))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_samples_that_are_stacked_in_a_mudata_are_refused():
    samples = mudata.MuData({"first": cells(kind=IS_DOG), "second": cells(kind=IS_DOG)}, axis=1)
    with pytest.raises(ValueError, match="samples of different cells"):
        manywing.Classifier().fit(samples, "kind")
