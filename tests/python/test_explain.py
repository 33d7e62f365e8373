"""`explain`, on synthetic data."""

import json

import manywing
import numpy as np
import pandas as pd
import pytest
from every_kind import RUNS, TASK_TYPES, TRANSFORMS, VIEW_TYPES, every_type, fit, rows_of, with_gaps
from in_python import QUICK, small_table, small_views
from mixtures import coded_views
from product import error_of, run
from sklearn.preprocessing import normalize

PLANTED = {"alone", "left", "right", "colour", "urgent"}


def planted(rows=3000):
    """`left` and `right` act only together."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(rows, 9)), columns=["alone", "left", "right", *(f"noise{i}" for i in range(6))])
    X["colour"], X["ward"] = rng.choice(["red", "green", "blue"], rows), rng.choice(["east", "west"], rows)
    words = rng.choice([a + b + "s" for a in "bcdfgh" for b in "aeiou"], (rows, 6)).astype(object)
    is_urgent = rng.random(rows) < 0.4
    words[is_urgent, rng.integers(0, 6, is_urgent.sum())] = "urgent"
    X["note"] = [" ".join(own) for own in words]
    y = X.alone + 1.5 * X.left * X.right + 2 * (X.colour == "red") + 2 * is_urgent + 0.1 * rng.normal(size=rows)
    return X, y


@pytest.mark.parametrize("kind", ["numbers", "classes"])
def test_planted_columns_come_first_and_noise_gets_next_to_nothing(kind):
    X, y = planted()
    model = manywing.Regressor().fit(X, y) if kind == "numbers" else manywing.Classifier().fit(X, y > y.median())
    found = model.explain(X).set_index("name").importance
    assert set(found.index[:5]) == PLANTED and found.is_monotonic_decreasing
    assert found.drop(list(PLANTED)).max() < 0.015 and found.sum() == pytest.approx(1, abs=1e-3)
    assert model.explain(X, "view").view.iloc[-1] == "ward"


def test_a_rows_attributions_add_up_to_its_number_in_the_units_of_y():
    X, y = planted(400)
    X = X.mask(np.random.default_rng(2).random(X.shape) < 0.1)
    regressor = manywing.Regressor(settings=QUICK).fit(X, 1000 * np.exp(y / 2))
    rows = regressor.explain(X, "row")
    np.testing.assert_allclose(rows.sum(axis=1), regressor.predict(X), rtol=1e-3, atol=1)
    assert rows["", "baseline"].nunique() == 1
    np.testing.assert_allclose(regressor.explain(X[7:8], "row", reference=X).sum(axis=1), rows.sum(axis=1)[7:8], 1e-4)
    with pytest.raises(ValueError, match="at least 10 rows"):
        regressor.explain(X[7:8], "row")


def test_a_rows_attributions_add_up_to_the_logit_of_its_class_or_of_another():
    X = small_table().dropna(subset="outcome")
    classifier = manywing.Classifier(settings=QUICK).fit(X, "outcome")
    logits = pd.DataFrame(np.log(classifier.predict_proba(X)), columns=classifier.classes_)
    logits = logits.sub(logits.mean(axis=1), axis=0)
    own = classifier.explain(X, "row")
    assert own.index.tolist() == list(zip(X.index, classifier.predict(X), strict=True))
    np.testing.assert_allclose(own.sum(axis=1), logits.max(axis=1), atol=1e-3)
    np.testing.assert_allclose(classifier.explain(X, "row", output="poor").sum(axis=1), logits.poor, atol=1e-3)
    by_class = classifier.explain(X, "class").set_index(["class", "name"]).level
    assert by_class["good", "age"] == "low" and by_class["poor", "age"] == "high"


def rows_at(part, places):
    return part.iloc[places].reset_index(drop=True) if hasattr(part, "iloc") else part[places]


def assert_shares_add_up(model, data, views=None):
    """To a cosine, which goes through every transform and layer."""
    rolled = np.roll(np.arange(len(model.transform(data))), 1)
    others = {name: rows_at(part, rolled) for name, part in data.items()}
    units = normalize(model.transform(data, views=views))
    shares = model.explain(data, matches=others, views=views)
    np.testing.assert_allclose(shares.sum(axis=1), (units * units[rolled]).sum(axis=1), atol=2e-4)


@pytest.mark.parametrize("stored", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_every_stored_run(stored):
    model, rows = manywing.load(stored), rows_of(stored)
    twice = {name: rows_at(part, np.arange(2 * part.shape[0]) // 2) for name, part in rows.items() if name != "ids"}
    if stored.name.startswith("gm_"):
        with pytest.raises(ValueError, match="explained by its topics"):
            model.explain(twice)
    else:
        assert_shares_add_up(model, twice)


@pytest.mark.parametrize("missing", ["ignore", "mark"])
@pytest.mark.parametrize("step", TRANSFORMS)
def test_every_transform(tmp_path, step, missing):
    views = small_views()[0]
    data = {"x": with_gaps(views["count"] / 4, 1), "real": views["real"]}
    settings = {"views.x.transform": [step], "views.x.missing": missing, "model": "network"}
    assert_shares_add_up(fit(data, tmp_path, "views.real.type = 'real'\nviews.x.type = 'real'", **settings), data)


@pytest.mark.filterwarnings("ignore:The column", "ignore:Every view")
@pytest.mark.parametrize("kind", ["dbn", "dwh", "mmtwh"])
def test_every_kind_of_view_also_without_some(tmp_path, kind):
    model = fit(every_type(1), tmp_path, VIEW_TYPES + (TASK_TYPES if kind == "dbn" else ""), model=kind)
    assert_shares_add_up(model, every_type(2))
    assert_shares_add_up(model, every_type(2), ["count", "town"])


@pytest.mark.filterwarnings("ignore:Every view")
def test_the_unit_types_with_a_coding(tmp_path):
    data = coded_views(130, 1)
    config = "\n".join(f'views.{kind}.type = "{kind}"' for kind in ("ordinal", "rank", "beta", "interval"))
    assert_shares_add_up(fit(data, tmp_path, config), data)


def test_without_labels_each_cluster_gets_its_own_column_and_the_batch_none():
    rng = np.random.default_rng(1)
    kind, site = rng.integers(0, 3, 600), np.arange(600) % 2
    values = rng.normal(size=(600, 12)) + 8 * np.eye(12)[kind] + 3 * np.eye(12)[11] * site[:, None]
    data = {"genes": pd.DataFrame(values).add_prefix("g"), "site": site}
    embedder = manywing.Embedder(batch_key="site", settings=QUICK).fit(data)
    clusters = embedder.cluster(data, 3)
    first = embedder.explain(data, "cluster", n_clusters=3, top=1).set_index("cluster").name
    assert np.mean(first[clusters].to_numpy() == [f"g{k}" for k in kind]) > 0.97
    assert_shares_add_up(embedder.model_, data)


def test_the_command_gives_the_same_on_any_ranks_and_as_python():
    X, y = planted(2500)
    X.assign(y=y > y.median()).rename_axis("id").to_csv("table.csv")
    run("train", "table.csv", "--labels", "y", "--out", "run", "--set", "finetune.epochs=3")
    explain = ("explain", "run", "--data", "table.csv", "--reference", "table.csv")
    one, two = (json.loads(run(*explain, "--by", "class", "--json", ranks=ranks).stdout) for ranks in (1, 2))
    expected = manywing.load("run").explain(X).set_index(["view", "name"]).importance
    for found in (one, two):
        columns = pd.DataFrame(found["columns"]).set_index(["view", "name"]).importance
        np.testing.assert_allclose(columns[expected.index], expected, rtol=1e-3, atol=1e-6)
        assert sum(group["rows"] for group in found["groups"]) == found["rows"] == 2500
    (row,) = json.loads(run(*explain, "--id", "7", "--json").stdout)["results"]
    assert sum(one["attribution"] for one in row["columns"]) == pytest.approx(row["value"] - row["baseline"], abs=1e-3)
    (match,) = json.loads(run(*explain, "--id", "7", "--match", "9", "--json").stdout)["matches"]
    assert sum(match["views"].values()) + match["baseline"] == pytest.approx(match["cosine"], abs=1e-4)
    assert "needs one --id" in error_of(run(*explain, "--match", "9", code=2))
    assert "has no" in error_of(run(*explain, "--output", "maybe", code=2))
