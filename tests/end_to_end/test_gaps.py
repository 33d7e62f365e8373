"""A missing cell costs that cell alone."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from product import (
    DBN,
    HARMONIUM,
    NETWORK,
    arrays_in,
    contents,
    dense,
    embed,
    error_of,
    metrics,
    run,
    small_arrays,
    train,
    write_data,
)
from sklearn.metrics import mean_absolute_error

from tables import enabled, learn, pets, predict, propose, resolved, train_proposed, write_table

ALLOWED = ["views.real.missing=mark", "views.count.missing=ignore", "views.tags.missing=ignore"]


@pytest.fixture
def gappy():
    """Writes data.h5 with a fifth of the views' cells missing."""
    rng = np.random.default_rng(1)
    splits = {"train": small_arrays(130, 1), "test": small_arrays(60, 2)}
    for arrays in splits.values():
        for name in ("real", "count", "tags"):
            values = dense(arrays[name]).astype("f4")
            arrays[name] = np.where(rng.random(values.shape) < (0.02 if name == "tags" else 0.2), np.nan, values)
        arrays["tags"] = scipy.sparse.csr_matrix(arrays["tags"])
    write_data("data.h5", splits)
    return splits


def test_a_table_with_a_gap_in_every_row_is_learnt():
    table = pets(120)
    first_is_lost = np.arange(120) % 4 < 2
    table["height"] = np.where(first_is_lost, "NA", table["height"].astype(str))
    table["width"] = np.where(first_is_lost, table["width"].astype(str), "")
    write_table("gaps.csv", table)
    config = learn("gaps.csv")
    assert "mask" not in config["views"]["gaps"]
    assert metrics("run")["tasks"]["class"]["accuracy"] == 1
    Path("new.csv").write_text("height,width,colour\n,3,\n3,?,brown\n")
    assert predict("--data", "new.csv")["class"] == ["cat", "dog"]


@pytest.mark.parametrize("column", ["width", "colour"])
def test_being_missing_can_itself_tell_the_class(column):
    rng = np.random.default_rng(1)
    table = {**pets(200), "height": rng.normal(size=200).round(2), "width": rng.normal(size=200).round(2)}
    table[column] = np.where(table["class"] == "dog", "", table[column].astype(str))
    write_table("pets.csv", table)
    learn("pets.csv")
    assert metrics("run")["tasks"]["class"]["accuracy"] == 1


def test_nan_is_an_error_if_the_view_says_so(gappy):
    message = error_of(train("run", *ALLOWED[1:], "views.real.missing=error", code=2))
    assert "is NaN" in message
    assert "views.real.missing" in message


def test_a_missing_cell_in_new_rows_costs_only_that_cell_though_training_had_none():
    write_table("pets.csv", pets())
    run("train", "pets.csv", "--out", "run", "--set", "finetune.epochs=40")
    Path("new.csv").write_text("height,width,colour\n0,,black\n3,,black\n")
    run("predict", "run", "--data", "new.csv", "--out", "answers.h5")
    assert contents("answers.h5")["class/prediction"] == ["cat", "dog"]


def test_statistics_come_from_the_known_cells(gappy):
    steps = ['views.real.transform=["unskew", "standardize"]', 'views.count.transform=["idf"]']
    train("run", *ALLOWED, *steps, "data.validation_fraction=0", ranks=3)
    stored = arrays_in("run/model.h5", "transforms/views")
    real, count = gappy["train"]["real"].astype(float), gappy["train"]["count"]
    ordered = [np.sort(column[~np.isnan(column)]) for column in real.T]
    lower, median, upper = np.array([column[np.arange(1, 4) * len(column) // 4] for column in ordered]).T
    np.testing.assert_allclose(stored["real/steps/0/median"].ravel(), median)
    np.testing.assert_allclose(stored["real/steps/0/scale"].ravel(), upper - lower, rtol=1e-6)
    unskewed = np.arcsinh((real - median) / (upper - lower))
    np.testing.assert_allclose(stored["real/steps/1/mean"].ravel(), np.nanmean(unskewed, axis=0), atol=1e-6)
    np.testing.assert_allclose(stored["real/steps/1/scale"].ravel(), np.nanstd(unskewed, axis=0), rtol=1e-5)
    idf = np.log((1 + np.isfinite(count).sum(axis=0)) / (1 + (count > 0).sum(axis=0)))
    np.testing.assert_allclose(stored["count/steps/0/factor"].ravel(), idf, atol=1e-6)


@pytest.mark.parametrize("config", [NETWORK, DBN, HARMONIUM], ids=["network", "dbn", "harmonium"])
def test_no_gap_reaches_an_answer(gappy, config):
    train("run", *ALLOWED, config=config)
    assert np.isfinite(embed("run")).all()
    assert "nan" not in run("inspect", "run/model.h5").stdout + run("search", "run", "--query-split", "train").stdout


def test_a_missing_target_counts_in_no_metric(gappy):
    train("run", *ALLOWED[1:], "views.real.enabled=false", "tasks.real.type=regression", "tasks.real.missing=ignore")
    run("predict", "run", "--out", "answers.h5")
    truth, answers = gappy["test"]["real"], arrays_in("answers.h5")["real/prediction"]
    known = ~np.isnan(truth)
    assert metrics("run")["tasks"]["real"]["mae"] == pytest.approx(mean_absolute_error(truth[known], answers[known]))


def test_an_empty_column_is_left_out_by_name():
    Path("t.csv").write_text("a,b,c\n1.5,,3\n2.5,,4\n")
    assert 'the column "b" is empty, and is left out' in run("import", "t.csv", "--out", "data.h5").stderr
    assert contents("data.h5") == {"train/t": [[1.5, 3], [2.5, 4]], "names/t": ["a", "c"]}


def test_a_column_that_only_another_split_has_empty_is_kept():
    table = pets()
    write_table("pets-train.csv", {**table, "colour": ["", *table["colour"][1:]], "width": ["", *table["width"][1:]]})
    write_table("pets-test.csv", {**pets(4, seed=2), "colour": [""] * 4, "width": [""] * 4})
    learn("pets-train.csv", "pets-test.csv")
    assert contents("data.h5")["test/colour"] == [""] * 4
    assert metrics("run")["protocol"]["rows"] == 4


@pytest.mark.parametrize("cell", ["", "7"])
def test_a_column_that_training_has_empty_is_left_out_of_every_split(cell):
    Path("t-train.csv").write_text("a,b,class\n1.5,,x\n2.5,,y\n")
    Path("t-test.csv").write_text(f"a,b,class\n3.5,{cell},x\n")
    run("import", "t-train.csv", "t-test.csv", "--out", "data.h5")
    assert contents("data.h5")["test/t"] == [3.5]


def test_na_among_labels_like_it_is_a_label():
    Path("t.csv").write_text("a,class\n1.5,EU\n2.5,NA\n3.5,AS\n")
    run("import", "t.csv", "--out", "data.h5")
    assert contents("data.h5")["train/class"] == ["EU", "NA", "AS"]


@pytest.mark.parametrize("keys", ['exclude = ["#0"], array = "sparse"', 'words = 9, array = "text"'])
def test_a_blank_row_is_absent_among_some_sparse_columns_and_as_free_text(keys):
    counts = np.tile([[np.nan, 0, 0], [0, 1, 2], [1, 3, 1]], (10, 1))
    texts = np.array(["", "one two", "two three"] * 10, "S")
    write_data("data.h5", {"train": {"sparse": scipy.sparse.csr_matrix(counts), "text": texts}})
    train(
        "run",
        "pretrain.epochs=1",
        config=f'data.file = "data.h5"\nviews.x = {{type = "count", missing = "ignore", {keys}}}',
    )
    assert "Every view is missing in 10 rows" in run("embed", "run", "--out", "vectors.h5").stderr


def test_the_na_of_r_is_missing_and_namibia_is_not():
    Path("r.csv").write_text('"","a","land","class"\n"1",1,"NA","x"\n"2",2,NA,NA\n"3",3,"DE","y"\n')
    run("import", "r.csv", "--out", "data.h5")
    found = contents("data.h5")
    assert found["train/class"] == ["x", "", "y"]
    assert found["train/land"] == ["NA", "", "DE"]


def test_rows_without_a_label_are_no_class():
    table = pets()
    write_table("pets.csv", {**table, "class": np.where(np.arange(60) % 5 == 0, "NA", table["class"])})
    learn("pets.csv")
    assert metrics("run")["labels"]["class"]["names"] == ["cat", "dog"]
    assert predict("--data", "pets.csv")["class"] == list(table["class"])


def test_init_judges_a_view_by_its_present_rows():
    rng = np.random.default_rng(1)
    present = np.arange(100) % 2
    measured = rng.integers(100, 200, size=(100, 30)) * present[:, None]
    write_data("data.h5", {"train": {"x": measured, "x_mask": present}})
    view = propose()[0]["views"]["x"]
    assert (view["type"], view["mask"]) == ("real", "x_mask")


def test_a_network_unskews_long_tails_and_nothing_else():
    rng = np.random.default_rng(1)
    write_data("data.h5", {"train": {"even": rng.normal(size=(500, 4)), "tailed": rng.lognormal(0, 2, (500, 4)) - 1}})
    views = resolved()["views"]
    assert views["even"]["transform"] == ["standardize"]
    assert views["tailed"]["transform"] == ["unskew", "standardize"]


def test_free_text_becomes_counts_of_the_training_rows_words():
    rng = np.random.default_rng(1)
    table = pets(100)
    sound = {"cat": "Purrs", "dog": "b\N{LATIN SMALL LETTER A WITH DIAERESIS}rks"}
    fill = ["it", "is", "a", "very", "fine", "pet"]
    notes = [
        f"{' '.join(rng.choice(fill, 5))}, and {sound[kind]}! once{row}" for row, kind in enumerate(table["class"])
    ]
    write_table("pets.csv", {"note": notes, "class": table["class"]})
    assert list(enabled(learn("pets.csv")["views"])) == ["note"]
    with h5py.File("run/model.h5") as model:
        terms = list(model["transforms/views/note/vocabulary"].asstr())
    assert [term for term in terms if " " not in term] == sorted([*fill, "!", "and", "purrs", sound["dog"]])
    assert "and purrs" in terms and "purrs and" not in terms
    write_table("new.csv", {"note": ["Mine PURRS.", f"(mine {sound['dog']})"]})
    assert predict("--data", "new.csv")["class"] == ["cat", "dog"]


def test_drop_view_is_refused_where_only_the_views_teach(data):
    propose("--relevance", "class")
    assert "views.real.drop_view would have no effect" in error_of(train_proposed("views.real.drop_view=0.1", code=2))
