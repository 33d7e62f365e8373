import tracemalloc
import warnings

import manywing
import numpy as np
import pandas as pd
import pyarrow
import pytest
import scipy.sparse
from in_python import QUICK, small_table, small_views
from sklearn.metrics import accuracy_score, r2_score

COUNTS = np.random.default_rng(0).poisson(1, size=(300, 70))


@pytest.fixture(scope="module")
def of_counts():
    return manywing.Embedder(4, settings=QUICK).fit(COUNTS)


@pytest.fixture(scope="module")
def of_views():
    return manywing.Classifier(settings=QUICK).fit(*small_views())


def unaligned(values):
    record = np.zeros(len(values), [("flag", "u1"), ("values", "f4", values.shape[1])])
    record["values"] = values
    return record["values"]


def with_repeated_unsorted_entries(values):
    halves = scipy.sparse.csr_array(np.hstack([values[:, ::-1] / 2] * 2))
    indices = (69 - halves.indices % 70).astype("i8")
    return scipy.sparse.csr_array((halves.data, indices, halves.indptr.astype("i8")), shape=values.shape)


TYPES = ["f2", "f4", "f8", "g", "i1", "i2", "i4", "u1", "u2", "u8", ">f4", ">i8", "O"]
FORMS = {
    **{kind: lambda values, kind=kind: values.astype(kind) for kind in TYPES},
    "fortran": np.asfortranarray,
    "backwards": lambda values: values[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda values: np.repeat(np.repeat(values, 2, 0), 3, 1)[::2, ::3],
    "three axes": lambda values: values.reshape(-1, 7, 10),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "nullable frame": lambda values: pd.DataFrame(values).astype("Int16"),
    "arrow": lambda values: pyarrow.Table.from_pandas(pd.DataFrame(values)),
    "dok": scipy.sparse.dok_array,
    "series of vectors": lambda values: pd.Series(list(values)),
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "coo": lambda values: scipy.sparse.coo_array(values.astype("i2")),
    "messy csr": with_repeated_unsorted_entries,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_numbers_gives_the_same_vectors(of_counts, form):
    expected = of_counts.transform(COUNTS)
    np.testing.assert_array_equal(of_counts.transform(FORMS[form](COUNTS)), expected)
    np.testing.assert_array_equal(of_counts.transform({"X": FORMS[form](COUNTS)}), expected)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, pd.DataFrame, scipy.sparse.csr_array])
def test_float32_and_csr_are_not_copied(form):
    values = form(np.random.default_rng(0).random((2000, 500), "f4"))
    tracemalloc.start()
    manywing.Embedder(2, paper=True, settings={"pretrain.epochs": 1}).fit(values).transform(values)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2000 * 500  # A quarter of one copy. NumPy's memory is traced.


def test_masked_cells_and_none_are_gaps():
    gaps = np.random.default_rng(1).random(COUNTS.shape) < 0.1
    with_nan = np.where(gaps, np.nan, COUNTS)
    embedder = manywing.Embedder(4, settings=QUICK).fit(with_nan)
    for values in (np.ma.array(COUNTS, mask=gaps), np.where(gaps, None, COUNTS), np.where(gaps, pd.NA, COUNTS)):
        np.testing.assert_array_equal(embedder.transform(values), embedder.transform(with_nan))


def test_a_row_alone_is_read_as_in_its_table_whatever_types_pandas_guesses():
    table = small_table().drop(columns="outcome").assign(floor=pd.Categorical([1, 2, None] * 50))
    embedder = manywing.Embedder(4, settings=QUICK).fit(table)
    expected = embedder.transform(table)
    for index, record in enumerate(table.astype(object).to_dict("records")[:40]):
        np.testing.assert_allclose(embedder.transform(pd.DataFrame([record])), expected[[index]], atol=1e-5)
    np.testing.assert_array_equal(embedder.transform(table.to_numpy()), expected)
    with pytest.warns(UserWarning, match="never saw.*Rome") as caught:
        embedder.model_.transform(table.assign(**{"Home town": "Rome"}))
    assert caught[0].filename == __file__


def test_tables_with_the_same_columns_never_stand_in_for_each_other():
    views = {"a": small_table(seed=1), "b": small_table(seed=2)}
    embedder = manywing.Embedder(4, settings=QUICK).fit(views)
    own = [name for name in embedder.model_.views if name.startswith("a")]
    assert own == ["a", "a_home_town", "a_outcome", "a_ward"]
    alone = embedder.transform({"a": views["a"]}, views="a")
    np.testing.assert_array_equal(alone, embedder.transform(views, views=own))
    for lacking in (views["a"], {"a": views["a"]}):
        with pytest.raises(ValueError, match="lacks the columns.* of the view"):
            embedder.transform(lacking)
    with pytest.raises(ValueError, match="lacks the column.*ward"):
        embedder.transform({**views, "a": views["a"].drop(columns="ward")})


def test_sentences_are_counted_as_words():
    rng = np.random.default_rng(0)
    words = [["cat", "purrs", "milk", "the", "a", "sleeps"], ["dog", "barks", "bone", "the", "a", "runs"]]
    sentences = [" ".join(rng.choice(words[row % 2], 8)) for row in range(100)]
    classifier = manywing.Classifier(settings={"finetune.epochs": 50}).fit(sentences, ["cat", "dog"] * 50)
    assert classifier.predict(["The dog barks at a bone", "milk, the cat purrs"]).tolist() == ["dog", "cat"]


@pytest.mark.parametrize(
    "classes",
    [
        [10, 2, 1],
        [True, False, False],
        ["b", "a", "B"],
        [2.0, -1.0, 2**40],
        pd.Categorical([10, 2, 1]),
        pd.array([10, 2, 1], "Int64"),
        pd.cut([1, 10, 100], [0, 2, 20, 200]),
    ],
    ids=str,
)
def test_classes_come_back_as_they_went_in(classes):
    views, y = small_views()
    labels = pd.Series(classes)[np.unique(y, return_inverse=True)[1]].reset_index(drop=True)
    classifier = manywing.Classifier(settings={"finetune.epochs": 40}).fit(views, labels)
    assert repr(classifier.classes_.tolist()) == repr(sorted(set(labels.tolist())))
    assert classifier.score(views, labels) == np.mean(classifier.predict(views) == np.asarray(labels)) > 0.95
    assert (classifier.classes_[classifier.predict_proba(views).argmax(1)] == classifier.predict(views)).all()


def test_the_estimator_decides_whether_numbers_are_classes():
    views, y = small_views()
    assert manywing.Regressor(settings=QUICK).fit(views, y).predict(views).dtype == float
    assert len(manywing.Classifier(settings=QUICK).fit(views, np.arange(130) // 2 * 3).classes_) == 65


def test_a_score_passes_over_rows_without_y():
    table = small_table().set_index(pd.date_range("2020", periods=150))
    for estimator, y, metric in [
        (manywing.Classifier, "outcome", accuracy_score),
        (manywing.Regressor, "age", r2_score),
    ]:
        fitted = estimator(settings=QUICK).fit(table, y)
        known = table.dropna(subset=y)
        assert fitted.score(table, y) == pytest.approx(metric(known[y].tolist(), fitted.predict(known)))


def test_independent_labels_may_each_have_their_own_probability():
    X = np.random.default_rng(0).normal(size=(400, 3))
    classifier = manywing.Classifier(settings={"tasks.y.type": "logistic"}).fit(X, X > 0)
    assert classifier.score(X, X > 0) > 0.85
    assert classifier.predict([[-2, -2, -2], [2, 2, 2]]).tolist() == [[False] * 3, [True] * 3]
    with pytest.raises(ValueError, match="no task that predicts classes"):
        classifier.fit(X, X.sum(axis=1) > 0)


def test_a_regressor_keeps_a_column_that_gives_its_target():
    X = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.warns(UserWarning, match="decides the label"):
        assert manywing.Regressor().fit(X, 2 * X[:, 0] + 1).score(X, 2 * X[:, 0] + 1) > 0.9


def test_rows_or_columns_that_have_moved_are_noticed():
    table = pd.DataFrame(COUNTS)
    with pytest.warns(UserWarning, match="in another order"):
        classifier = manywing.Classifier(settings=QUICK).fit(table.sort_values(0), pd.Series([0, 1] * 150))
    with pytest.raises(ValueError, match="has 71 columns"):
        classifier.predict(pd.DataFrame(np.c_[np.ones(300), COUNTS]))


def test_numbered_and_sole_columns_go_by_their_names():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 5)) + np.arange(5))
    for trained in (table, table[[4, 0, 2]], table[[4, 2, 0]]):
        embedder = manywing.Embedder(2, settings=QUICK).fit(trained)
        for new in (table, table[[2, 0, 1, 4, 3]], table[[4, 3, 2, 1, 0]]):
            np.testing.assert_array_equal(embedder.transform(new), embedder.transform(trained))
        with pytest.raises(ValueError, match="lacks the column"):
            embedder.transform(table.set_axis([4, 1, 2, 5, 3], axis=1))
    for wrap in (lambda frame: frame, lambda frame: {"size": frame}):
        embedder = manywing.Embedder(2, settings=QUICK).fit(wrap(pd.DataFrame({"height": table[0]})))
        with pytest.raises(ValueError, match='lacks the column "height"'):
            embedder.transform(wrap(pd.DataFrame({"width": table[0]})))


def test_what_is_left_out_is_named():
    table = small_table().assign(code=[f"c{row}" for row in range(150)], label=["u", "v"] * 75, index=1.5)
    with pytest.warns(UserWarning) as caught:
        classifier = manywing.Classifier(settings=QUICK).fit(table.assign(copy=table["outcome"]), "outcome")
    assert classifier.model_.views == ["X", "home_town", "label", "ward"]
    for name in ("code", "copy", "index"):
        assert any("Leaving out" in str(one.message) and name in str(one.message) for one in caught), name


def changed(name, change):
    views, _ = small_views()
    return {**views, name: change(views[name])}


def with_broken_csr(part, value):
    def change(tags):
        getattr(tags, part)[3] = value
        return tags

    return changed("tags", change)


BAD_VIEWS = {
    "has the value inf|finite": lambda: changed("real", lambda real: np.where(real > 70, np.inf, real)),
    '"real" has 130 rows|"count" has 129 rows': lambda: changed("count", lambda count: count[1:]),
    "Complex data": lambda: changed("real", lambda real: real * 1j),
    "different lengths": lambda: changed("real", lambda real: [*real[1:].tolist(), [1]]),
    "mixes text": lambda: changed("real", lambda real: np.where(real > 70, "?", real.astype(object))),
    "but is NoneType": lambda: changed("real", lambda real: None),
    "0 columns": lambda: changed("real", lambda real: real[:, :0]),
    "has the index 40": lambda: with_broken_csr("indices", 40),
    "has the index -1": lambda: with_broken_csr("indices", -1),
    "no sound CSR": lambda: with_broken_csr("indptr", 10**9),
    "cannot name a view": lambda: {0: COUNTS},
    "no views": dict,
    "in another order": lambda: {
        "real": pd.DataFrame(np.eye(2), ["p", "q"]),
        "count": pd.DataFrame(np.eye(2), ["q", "p"]),
    },
}


@pytest.mark.parametrize("cause", BAD_VIEWS)
def test_bad_views_are_refused_in_training_and_afterwards(of_views, cause):
    with pytest.raises(ValueError, match=cause):
        manywing.Embedder().fit(BAD_VIEWS[cause]())
    with pytest.raises(ValueError, match=cause):
        of_views.transform(BAD_VIEWS[cause]())


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({"settings": {"finetune.epoch": 3}}, 'Did you mean "epochs"'),
        ({"settings": {"data.memory": None}}, "must be a number"),
        ({"settings": ["seed=1"]}, "must be a dict"),
        ({"settings": {"tasks.y.type": "regression"}}, "no task that predicts classes"),
        ({"settings": {"finetune": {"optimizer": "sgd", "learning_rate": 100}}}, "diverged"),
        ({"n_components": 0}, "n_components is 0"),
        ({"config": "absent.toml"}, "Cannot read the config"),
    ],
    ids=str,
)
def test_bad_settings_are_refused_and_leave_the_estimator_unfitted(arguments, cause):
    classifier = manywing.Classifier(**arguments)
    with pytest.raises(ValueError, match=cause):
        classifier.fit(*small_views())
    assert not [name for name in vars(classifier) if name.endswith("_")]


def test_bad_requests_are_refused(of_views):
    views, _ = small_views()
    for ask, cause in [
        (
            lambda: of_views.transform({"real": views["real"], "cuont": views["count"]}),
            'view "count".*"cuont".*`views`',
        ),
        (lambda: of_views.transform(views, views="rael"), 'Did you mean "real"'),
        (lambda: of_views.transform({"real": views["real"]}, views="tags"), 'of the view "tags"'),
        (lambda: of_views.transform(views["real"]), "Give X as a dict"),
        (lambda: of_views.search(views, views, 0), "top is 0"),
        (lambda: of_views.cluster(views, 131), "has only 130 rows"),
        (lambda: of_views.evaluate(views), "nothing to measure against"),
        (lambda: of_views.evaluate(views, train=views), "the pair"),
        (lambda: of_views.fit(views, "kind"), "no view of that name"),
        (lambda: manywing.load("absent"), "absent"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ask()


def test_no_rows_give_no_answers(of_views):
    none = {name: values[:0] for name, values in small_views()[0].items()}
    with warnings.catch_warnings(action="error"):
        assert of_views.transform(none).shape == (0, 200)
        assert of_views.predict(none).shape == (0,)
