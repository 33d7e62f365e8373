"""Without labels, the embedding keeps what each view knows. All data is synthetic."""

import manywing
import mudata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from anndata import AnnData
from in_python import QUICK, small_views
from neighbours import precision_at_10
from product import metrics, run, write_data

ROWS = 600
KIND = np.arange(ROWS) % 30


def strong_view(seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(30, 24))[KIND] + 0.9 * rng.normal(size=(ROWS, 24))


def noise(columns):
    return np.random.default_rng(columns).normal(size=(ROWS, columns))


@pytest.mark.parametrize(
    "weak",
    [
        {"noise": noise(40)},
        {"noise": noise(1)},
        {"colour": np.array(["red", "green", "blue"])[noise(3).argmax(axis=1)]},
        {"second": strong_view(1), "shuffled": np.random.default_rng(5).permutation(strong_view(2))},
    ],
    ids=["columns", "number", "category", "shuffled"],
)
def test_a_view_that_says_nothing_gets_little_weight_and_does_no_harm(weak):
    views = {"strong": strong_view()} | weak
    embedder = manywing.Embedder().fit(views)
    assert embedder.model_.view_weights[list(weak)[-1]] < 0.1
    assert precision_at_10(embedder.transform(views), KIND) > precision_at_10(views["strong"], KIND) - 0.01


def test_what_only_one_view_knows_is_kept_and_the_user_can_weigh_it():
    other = np.random.default_rng(0).permutation(ROWS)
    views = {"a": strong_view(), "b": strong_view(1)[other]}

    def precisions(settings):
        embedder = manywing.Embedder(settings=settings).fit(views)
        vectors = embedder.transform(views)
        return precision_at_10(vectors, KIND), precision_at_10(vectors, KIND[other]), embedder.model_.view_weights

    of_a, of_b, weights = precisions({})
    assert min(of_a, of_b) > 0.3 and min(weights.values()) > 0.5
    of_a, of_b, weights = precisions({"views.b.weight": 50})
    assert of_a < 0.2 and of_b > 0.85 and weights["b"] == 50


def test_a_single_number_is_searched_by_its_size_and_not_only_by_its_sign():
    years = np.random.default_rng(0).uniform(1950, 2020, (ROWS, 1))
    found = manywing.Embedder(settings=QUICK).fit(years).search(years, years, top=5).rows
    assert np.abs(years[found, 0] - years).mean() < 0.5


def test_rows_do_not_gather_by_the_views_that_they_lack():
    lacks = np.arange(ROWS) // 30 % 3
    views = {name: np.where((lacks == v)[:, None], np.nan, strong_view(v)) for v, name in enumerate("ab")}
    with pytest.warns(UserWarning, match="is missing in 2"):
        vectors = manywing.Embedder().fit_transform(views)
    assert precision_at_10(vectors, KIND) > 0.85 and precision_at_10(vectors, lacks) < 0.75


def test_the_same_matrices_give_the_same_model_as_a_dict_a_file_and_a_mudata():
    rng = np.random.default_rng(0)
    rates = rng.gamma(0.2, 0.4, (3, 200))[np.arange(200) % 3]
    views = {
        name: scipy.sparse.csr_matrix(prepare(rng.poisson(rates)), dtype="f4")
        for name, prepare in (("atac", np.asarray), ("rna", np.log1p))
    }
    expected = manywing.Embedder(settings=QUICK).fit_transform(views)
    cells = mudata.MuData(
        {
            name: AnnData(values, var=pd.DataFrame(index=[f"{name}{c}" for c in range(200)]))
            for name, values in views.items()
        }
    )
    np.testing.assert_array_equal(manywing.Embedder(settings=QUICK).fit_transform(cells), expected)
    write_data("data.h5", {"train": views})
    said = run("train", "data.h5", "--out", "run", "--set", "finetune.epochs=10").stderr
    np.testing.assert_array_equal(manywing.load("run").transform(views), expected)
    assert "The weights of the views: atac" in said and list(metrics("run")["view_weights"]) == ["atac", "rna"]


def test_a_catalogue_is_embedded_once_and_can_grow():
    (views, _), (more, _) = small_views(), small_views(20, 2)
    embedder = manywing.Embedder(settings=QUICK).fit(views)
    stored = embedder.transform(views)
    np.testing.assert_equal(embedder.search(more, stored), embedder.search(more, views))
    grown = np.vstack([stored, embedder.transform(more)]).astype(float)
    assert embedder.search(more, grown, top=1).rows[:, 0].tolist() == list(range(130, 150))
    as_frame = embedder.set_output(transform="pandas").transform(views)
    np.testing.assert_equal(embedder.search(more, as_frame), embedder.search(more, stored))
    with pytest.raises(ValueError, match="an embedding has 64 columns"):
        embedder.search(more, stored[:, :9], embedded=True)


def test_a_gallery_as_wide_as_both_rows_and_embeddings_is_told_by_its_values_or_refused():
    X = 5 * strong_view()
    embedder = manywing.Embedder(24, settings=QUICK).fit(X)
    stored, expected = embedder.transform(X), embedder.search(X[:3], X, embedded=False)
    for gallery in (X, stored):
        np.testing.assert_equal(embedder.search(X[:3], gallery), expected)
    with pytest.raises(ValueError, match="embedded=False or embedded=True"):
        embedder.search(X[:3], 5 * stored)
    np.testing.assert_equal(embedder.search(X[:3], 5 * stored, embedded=True).rows, expected.rows)


def test_with_classes_rows_without_a_common_view_meet_by_their_probabilities():
    views, y = small_views()
    classifier = manywing.Classifier(settings=QUICK).fit(views, y)
    first, second = (classifier.predict_proba(views, views=view) for view in ("real", "tags"))
    found = classifier.search(views, views, top=130, query_views="real", gallery_views="tags")
    np.testing.assert_allclose(found.cosines, np.take_along_axis(first @ second.T, found.rows, axis=1), atol=1e-5)
    classifier.save("model.h5")
    write_data("data.h5", {"test": views})
    sides = ("--query-views", "real", "--gallery-views", "tags")
    printed = run(
        "search", "model.h5", "--data", "data.h5", "--query-split", "test", *sides, "--top", 1, "--csv"
    ).stdout
    assert float(printed.splitlines()[1].split(",")[-1]) == pytest.approx(found.cosines[0, 0], abs=1e-5)


def test_long_tailed_counts_are_imputed_by_their_logarithms():
    rng = np.random.default_rng(0)
    level = rng.normal(size=(ROWS, 1))
    views = {"level": level, "counts": rng.poisson(np.exp(2 + 2 * level + 0.3 * rng.normal(size=(ROWS, 6))))}
    filled = manywing.Embedder(settings=QUICK | {"impute.rows": ROWS}).fit(views).impute(views, views="level")["counts"]
    assert np.abs(np.log1p(filled) - np.log1p(np.exp(2 + 2 * level))).mean() < 0.15
