"""Columns of dates, durations and lists, as pandas has them."""

import datetime

import manywing
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from in_python import QUICK, assert_same_model, train_as_init_would
from product import run

TAGS = np.array(["blue", "green", "red", "small"])


def bookings(rows=200):
    rng = np.random.default_rng(1)
    flags = rng.random((rows, len(TAGS))) < 0.4
    flags[~flags.any(axis=1), 0] = True
    return pd.DataFrame(
        {
            "made": pd.Timestamp("1969-01-01") + pd.to_timedelta(rng.integers(0, 10**6, rows), "min"),
            "stay": pd.to_timedelta(rng.integers(1, 9000, rows), "s"),
            "size": rng.normal(size=rows).round(2),
            "tags": [TAGS[row].tolist() for row in flags],
            "label": np.where(flags[:, 2], "yes", "no"),
        }
    )


def with_gaps(table):
    return table.assign(
        **{name: table[name].mask(table.index % 20 == place) for place, name in enumerate(["made", "stay", "tags"])}
    )


@pytest.fixture(scope="module")
def fitted():
    return manywing.Classifier(settings=QUICK).fit(with_gaps(bookings()), "label")


def test_a_frame_gives_the_model_of_its_csv(fitted):
    table = with_gaps(bookings())
    table.assign(stay=table.stay.dt.total_seconds(), tags=table.tags.str.join("|")).to_csv("X.csv", index=False)
    run("import", "X.csv", "--out", "data.h5")
    train_as_init_would("data.h5", "finetune.epochs=10")
    assert_same_model(fitted.model_, "run")


def test_dates_and_lists_may_come_in_any_of_their_types(fitted):
    table = with_gaps(bookings())
    expected = fitted.transform(table)
    for changes in (
        {"made": table.made.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")},
        {"made": table.made.astype(object), "tags": table.tags.map(set, na_action="ignore")},
        {"made": table.made.dt.strftime("%d.%m.%Y %H:%M"), "tags": table.tags.map(np.array, na_action="ignore")},
    ):
        np.testing.assert_array_equal(fitted.transform(table.assign(**changes)), expected)
    numbers = np.column_stack([table.stay.dt.total_seconds(), table["size"]])
    views = {"X": numbers, "made": table.made.to_numpy(), "tags": table.tags.tolist()}
    np.testing.assert_array_equal(fitted.transform(views), expected)


@pytest.mark.parametrize("form", [lambda at: at, lambda at: at.dt.tz_localize("Asia/Tokyo"), lambda at: at.dt.date])
def test_impute_keeps_the_types_and_the_known_cells(fitted, form):
    table = with_gaps(bookings())
    table["made"] = form(table.made)
    filled = fitted.impute(table)
    assert filled.dtypes.equals(table.dtypes) and not filled.isna().any(axis=None)
    for name in table:
        assert filled[name][table[name].notna()].tolist() == table[name].dropna().tolist()
    assert all(isinstance(date, datetime.date) and date.year in (1969, 1970) for date in filled.made)
    assert all(type(tags) is list and {*tags} <= {*TAGS} for tags in filled.tags)


def test_a_classifier_learns_lists_of_tags():
    y = bookings().tags
    X = np.array([[tag in tags for tag in TAGS] for tags in y]) + np.random.default_rng(2).normal(0, 0.05, (200, 4))
    model = manywing.Classifier().fit(X, y)
    assert model.classes_.tolist() == TAGS.tolist() and model.predict_proba(X).shape == (200, 4)
    assert model.score(X, y.map(lambda tags: tags[::-1])) == np.mean(model.predict(X) == y.str.join("|")) > 0.95


def test_onnx_takes_days_and_flags(fitted):
    table = with_gaps(bookings())
    table.loc[[5, 6], "made"] = pd.to_datetime(["2100-05-06 07:08", "1800-01-01 23:00"])
    fitted.to_onnx("model.onnx")
    flags = [[tag in tags for tag in TAGS] if isinstance(tags, list) else [np.nan] * 4 for tags in table.tags]
    inputs = {
        "X": np.column_stack([table.stay.dt.total_seconds(), table["size"]]).astype("f4"),
        "made": ((table[["made"]] - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(),
        "tags": np.array(flags, "f4"),
    }
    (embedding,) = onnxruntime.InferenceSession("model.onnx").run(["embedding"], inputs)
    np.testing.assert_allclose(embedding, fitted.transform(table), atol=1e-4, rtol=1e-4)
