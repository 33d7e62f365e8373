"""`impute`, and how `evaluate` scores it. All data here is synthetic."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from marks import slow
from mixtures import coded_views
from product import (
    arrays_in,
    assert_same_parameters,
    contents,
    dense,
    error_of,
    evaluate,
    metrics,
    reseal,
    run,
    train,
    with_gaps,
    write_data,
)

from tables import learn, pets, read_table, write_table

QUICK = """
data = {file = "data.h5", validation_fraction = 0}
threads = 1
joint.hidden = [2]
pretrain.epochs = 1
impute.rows = 1000
"""


def config_of(**types):
    return QUICK + "".join(
        f'views.{name} = {{type = "{kind}", hidden = [2], missing = "ignore"}}\n' for name, kind in types.items()
    )


def linear_views(rows, seed, columns=(6, 4)):
    """Three factors and a little noise, in units of their own."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 3))
    x, y = (factors @ fixed.normal(size=(3, width)) + 0.1 * rng.normal(size=(rows, width)) for width in columns)
    return {"x": 1000 + 50 * x, "y": y / 1000}


def impute(*more, out="filled.h5", **options):
    run("impute", "run", "--out", out, *more, **options)
    return arrays_in(out)


def r2(truth, guess, where=True):
    where = np.broadcast_to(where, truth.shape)
    return 1 - ((truth - guess)[where] ** 2).sum() / ((truth - truth.mean(axis=0))[where] ** 2).sum()


@pytest.fixture
def linear():
    """Trains on rows with gaps, and gives the test rows without and with theirs."""
    whole = {"train": linear_views(400, 1), "test": linear_views(150, 2)}
    splits = {
        name: {"x": with_gaps(views["x"], 0.2, 3), "y": with_gaps(views["y"], 0.1, 4)} for name, views in whole.items()
    }
    write_data("data.h5", splits)
    train("run", config=config_of(x="real", y="real"))
    return whole["test"], splits["test"]


def test_cells_and_views_come_back_in_the_files_units_and_known_cells_stay_exact(linear):
    truth, given = linear
    filled = impute()
    for name in "xy":
        is_gap = np.isnan(given[name])
        np.testing.assert_array_equal(filled[name][~is_gap], given[name][~is_gap])
        assert r2(truth[name], filled[name], is_gap) > 0.93

    write_data("only-x.h5", {"test": {"x": given["x"]}})
    from_x = impute("--data", "only-x.h5", "--views", "x", "--only", "y")
    assert set(from_x) == {"y", "ids"} and r2(truth["y"], from_x["y"]) > 0.85
    np.testing.assert_array_equal(impute("--views", "x")["y"], from_x["y"])


@pytest.mark.parametrize("columns", [(300, 20), slow((300, 2000))])
def test_a_wide_view_is_filled_in_along_its_components_and_whole_where_it_is_masked(columns):
    whole, is_present = linear_views(300, 1, columns), np.arange(300) % 4 > 0
    x = np.where(is_present[:, None], with_gaps(whole["x"], 0.2, 2), 7)
    write_data("data.h5", {"train": {"x": x, "y": whole["y"], "has_x": is_present}})
    train("run", "views.x.mask=has_x", config=config_of(x="real", y="real"))
    filled = impute()["x"]
    assert r2(whole["x"], filled, np.isnan(x)) > 0.95
    assert r2(whole["x"], filled, ~is_present[:, None]) > 0.9


def test_rankings_stay_rankings_and_bounds_stay_in_order():
    whole = coded_views(400, 1)
    kinds = {kind: kind for kind in ("ordinal", "rank", "beta", "interval")}
    given = {kind: with_gaps(whole[kind], 0.25, seed) for seed, kind in enumerate(kinds)}
    write_data("data.h5", {"train": given})
    train("run", config=config_of(**kinds))
    filled = impute()
    for kind in kinds:
        np.testing.assert_array_equal(np.where(np.isnan(given[kind]), np.nan, filled[kind]), given[kind])
        assert not np.isnan(filled[kind]).any()
    assert (np.sort(filled["rank"]) == [1, 2, 3]).all()
    assert (filled["rank"] == whole["rank"])[np.isnan(given["rank"])].mean() > 0.8
    assert (filled["interval"][:, ::2] <= filled["interval"][:, 1::2]).all()
    assert filled["beta"].min() > 0 and filled["beta"].max() < 1
    assert r2(whole["ordinal"], filled["ordinal"], np.isnan(given["ordinal"])) > 0.5


def test_tags_come_as_flags_or_as_chances_and_counts_are_not_negative(data):
    train("run", "impute.rows=1000")
    tags = dense(data["test"]["tags"])
    flags, chances = (impute("--views", "real", *more) for more in ([], ["--means"]))
    np.testing.assert_array_equal(flags["tags"], chances["tags"] > 0.5)
    assert chances["tags"][tags].mean() > 2 * chances["tags"][~tags].mean()
    assert flags["count"].min() >= 0 and r2(data["test"]["count"], flags["count"]) > 0.2
    assert flags["ids"].tolist() == [name.encode() for name in data["test"]["ids"]]


def test_a_table_gets_its_own_categories_back_with_the_config_of_init():
    table = pets(200)
    table["sound"] = np.where(table["class"] == "dog", "=woof", "meow, purr")
    table["sound"][:30] = "silent"
    table["sound"][10::7] = ""
    table["height"] = np.where(np.arange(200) % 5 == 4, "", table["height"].astype(str))
    write_table("pets.csv", table)
    learn("pets.csv")
    assert arrays_in("run/model.h5", "imputer")

    new = {"id": ["a", "b", "c"], "sound": ["", "", "quack"], "width": [0.1, 3, 3], "height": ["", "", 0.25]}
    write_table("new.csv", new | {"colour": ["black"] * 3})
    printed = run("impute", "run", "--data", "new.csv", "--out", "filled.csv").stderr
    assert "with 4 cells filled in" in printed
    filled = read_table("filled.csv")
    assert filled["imputed:id"] == ["a", "b", "c"] and filled["sound"] == ["'=woof", "meow, purr", "quack"]
    assert filled["width"] == ["0.1", "3", "3"]
    np.testing.assert_allclose(np.array(filled["height"], float), [3, 0, 0.25], atol=0.3)
    run("impute", "run", "--data", "new.csv", "--out", "filled.h5")
    assert contents("filled.h5")["sound"] == [["=woof"], ["meow, purr"], ["quack"]]


def test_a_column_that_training_never_knew_stays_missing_with_a_warning():
    x = linear_views(100, 1)["x"]
    x[:, 2], x[:, 3], x[::2, 3] = np.nan, 5, np.nan
    write_data("data.h5", {"train": {"x": x}})
    train("run", config=config_of(x="real"))
    assert "still lacks 100 cells" in run("impute", "run", "--out", "filled.h5").stderr
    filled = arrays_in("filled.h5")["x"]
    assert np.isnan(filled[:, 2]).all() and (filled[:, 3] == 5).all()


def test_an_imputer_changes_no_weight_and_can_be_added_or_fitted_afterwards(linear):
    expected = impute()
    Path("run").rename("with")
    train("run", "impute.rows=0", config=config_of(x="real", y="real"))
    assert_same_parameters("run", "with")
    assert "imputation" not in metrics("run")
    assert "one was fitted on" in run("impute", "run", "--out", "filled.h5").stderr
    np.testing.assert_equal(arrays_in("filled.h5"), expected)

    Path("data.h5").rename("moved.h5")
    assert "impute.rows" in error_of(run("impute", "run", "--data", "moved.h5", "--out", "filled.h5", code=2))
    assert "epoch 1" not in train("run", "data.file=moved.h5", config=config_of(x="real", y="real")).stderr
    np.testing.assert_equal(impute(), expected)
    assert metrics("run")["imputation"] == metrics("with")["imputation"]


@pytest.mark.slow
def test_ranks_and_threads_give_the_same_bits():
    views = linear_views(9000, 1, (300, 4))
    write_data("data.h5", {"train": {name: with_gaps(values, 0.01, 2) for name, values in views.items()}})
    train("one", "threads=2", config=config_of(x="real", y="real"))
    train("run", config=config_of(x="real", y="real"), ranks=3)
    np.testing.assert_equal(arrays_in("run/model.h5", "imputer"), arrays_in("one/model.h5", "imputer"))
    np.testing.assert_equal(impute(ranks=3), impute())


def test_the_scores_of_a_hidden_view_are_those_of_what_impute_writes(linear):
    _, given = linear
    scores = metrics("run")["imputation"]
    errors = impute("--views", "x")["y"] - given["y"]
    assert scores["views"]["y"]["cells"] == np.isfinite(errors).sum()
    assert scores["views"]["y"]["rmse"] == pytest.approx(np.sqrt(np.nanmean(errors**2)), rel=1e-3)
    of_means = np.nanmean(arrays_in("data.h5")["train/y"], axis=0) - given["y"]
    assert scores["views"]["y"]["mean"]["rmse"] == pytest.approx(np.sqrt(np.nanmean(of_means**2)), rel=1e-3)

    cells = scores["cells"]["x"]
    assert 0.06 < cells["cells"] / np.isfinite(given["x"]).sum() < 0.14
    assert 1 > cells["r2"] > cells["baseline"]["r2"] > cells["mean"]["r2"] == 0
    assert scores["pooled"]["cells"]["numbers"]["cells"] == cells["cells"] + scores["cells"]["y"]["cells"]
    assert evaluate("run")["imputation"] == scores
    assert "Results on 150 test rows" in run("evaluate", "run").stdout
    assert "one view at a time" in Path("run/report.html").read_text()


def test_noise_scores_no_better_than_the_means_even_on_training_rows():
    rng = np.random.default_rng(1)
    write_data("data.h5", {"train": {"x": rng.normal(size=(150, 60)), "y": rng.normal(size=(150, 60))}})
    train("run", config=config_of(x="real", y="real"))
    result = json.loads(run("evaluate", "run", "--json").stdout)
    assert result["imputation_protocol"]["refitted"]
    for scores in (*result["imputation"]["cells"].values(), *result["imputation"]["views"].values()):
        assert scores["r2"] < 0.03 and scores["baseline"]["r2"] < 0.03


def test_bad_requests_are_refused_and_lose_nothing(linear):
    before = Path("data.h5").read_bytes()
    for arguments, cause in [
        (["--out", "data.h5", "--force"], "data.h5"),
        (["--out", "job.toml"], "--force"),
        (["--out", "filled.h5", "--only", "z"], "--only"),
    ]:
        assert cause in error_of(run("impute", "run", *arguments, code=2))
    assert Path("data.h5").read_bytes() == before and not Path("filled.h5").exists()

    reseal(Path("run/model.h5"), lambda file: file["imputer"].pop("means"))
    assert "/imputer does not fit" in error_of(run("impute", "run", "--out", "filled.h5", code=2))


def test_a_view_beyond_the_limit_is_refused_before_training():
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("train/x", (20, 100_001), "f4", fillvalue=1)
    result = train("run", "views.x.missing=error", config=config_of(x="real"), code=2)
    assert "100000" in error_of(result) and "epoch" not in result.stderr
