import json

import manywing
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from every_kind import RUNS, TASK_TYPES, TRANSFORMS, VIEW_TYPES, every_type, fit, rows_of, with_gaps
from in_python import small_views
from mixtures import coded_views
from product import dense, small_arrays


def as_input(values, description):
    """As docs/model-format.md says."""
    if isinstance(values, pd.DataFrame):
        values = values[description["columns"]]
    values = dense(values).reshape(values.shape[0], -1)
    if description["categories"]:
        codes = [{text: code for code, text in enumerate(column)} for column in description["categories"]]
        values = [
            [own.get(cell, -1) if cell else np.nan for cell, own in zip(row, codes, strict=True)] for row in values
        ]
    elif values.dtype.kind in "OU":
        values = [[text.lower().split().count(word) for word in description["columns"]] for (text,) in values]
    return np.array(values, "f4")


def assert_runtime_agrees(model, data, views=None):
    model.to_onnx("model.onnx", views=views)
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    described = json.loads(session.get_modelmeta().custom_metadata_map["views"])
    assert list(described) == (views or model.views)
    feed = {name: as_input(data[name], description) for name, description in described.items()}
    feed |= {one.name: data[one.name].astype("f4") for one in session.get_inputs() if one.name in data.keys() - feed}
    found = dict(zip((one.name for one in session.get_outputs()), session.run(None, feed), strict=True))
    np.testing.assert_allclose(found.pop("embedding"), model.transform(data, views=views), atol=1e-4, rtol=0)
    for task in model.tasks:
        expected = model.predict(data, task=task, views=views)
        scores, prediction = found.pop(f"{task}/scores"), found.pop(f"{task}/prediction").reshape(expected.shape)
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(prediction, expected, atol=1e-4, rtol=0)
            np.testing.assert_array_equal(scores.ravel(), prediction.ravel())
        else:
            np.testing.assert_array_equal(prediction, expected)
            np.testing.assert_allclose(scores, model.predict_proba(data, task=task, views=views), atol=1e-4, rtol=0)
    assert not found


@pytest.mark.parametrize("stored", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_every_stored_run(stored):
    assert_runtime_agrees(manywing.load(stored), rows_of(stored))


@pytest.mark.parametrize("missing", ["error", "ignore", "mark"])
@pytest.mark.parametrize(
    "steps", [*([name] for name in TRANSFORMS), ["standardize", "unit", "pca:5", "balance"]], ids=str
)
def test_every_transform(tmp_path, steps, missing):
    def rows(seed):
        views, _ = small_views(seed=seed)
        counts = views["count"] / 4
        counts[1] = 0
        return {"x": counts if missing == "error" else with_gaps(counts, seed), "real": views["real"]}

    config = (
        "views.real.type = 'real'\nviews.x.type = 'real'\nfinetune.activation = 'relu'\ntasks.agree.type = 'agreement'"
    )
    settings = {"views.x.transform": steps, "views.x.missing": missing, "pretrain.epochs": 0}
    assert_runtime_agrees(fit(rows(1), tmp_path, config, **settings), rows(2))


@pytest.mark.parametrize("views", [None, ["real"], ["count", "tags"]])
def test_the_direct_path_with_its_stand_ins(views):
    given = small_views()[0]
    given["real"] = with_gaps(given["real"], 1)
    assert_runtime_agrees(manywing.Embedder(settings={"finetune.epochs": 3}).fit(given).model_, given, views)


def test_no_transform_is_forgotten(tmp_path):
    with pytest.raises(ValueError, match="The choices are") as caught:
        fit(small_views()[0], tmp_path, "views.real = {type = 'real', transform = '?'}")
    listed = str(caught.value).split("are: ")[1].rstrip(".").split(", ")
    assert listed == [name.split(":")[0] for name in TRANSFORMS]


@pytest.mark.filterwarnings("ignore:The column", "ignore:Every view")
@pytest.mark.parametrize("kind", ["dbn", "dwh", "twh", "mmh", "mmtwh", "gm_mix"])
def test_every_kind_of_model_view_and_task_with_masks_and_without_some_views(tmp_path, kind):
    model = fit(every_type(1), tmp_path, VIEW_TYPES + (TASK_TYPES if kind == "dbn" else ""), model=kind)
    data = every_type(2)
    assert_runtime_agrees(model, data)
    assert_runtime_agrees(model, data, ["count", "town"])
    del data["mask"]
    assert_runtime_agrees(model, data)


@pytest.mark.parametrize(
    "transform", [["log1p", "standardize"], ["unskew", "balance"], ["sqrt", "round"], ["idf", "standardize"]]
)
def test_numbers_come_in_the_units_of_y(transform):
    X = np.random.default_rng(1).uniform(-1, 1, size=(1000, 3))
    y = 100 * np.maximum(0, 1 + 1.2 * X[:, :2])
    regressor = manywing.Regressor(settings={"tasks.y.transform": transform, "finetune.epochs": 200}).fit({"x": X}, y)
    assert regressor.score({"x": X}, y) > 0.9
    regressor.model_.to_onnx("model.onnx")
    (found,) = onnxruntime.InferenceSession("model.onnx").run(["y/prediction"], {"x": X.astype("f4")})
    np.testing.assert_allclose(found, regressor.predict({"x": X}), rtol=1e-4, atol=1e-3)


def test_numbers_that_cannot_come_in_the_units_of_y_are_warned_of_and_not_scored():
    X = np.random.default_rng(1).uniform(1, 2, size=(100, 3))
    regressor = manywing.Regressor(settings={"tasks.y.transform": ["unit"], "finetune.epochs": 1}).fit(X, X[:, :2])
    with pytest.warns(UserWarning, match="not in the file's units"):
        regressor.predict(X)
    with pytest.raises(ValueError, match="not in the units of y"):
        regressor.score(X, X[:, :2])
    with pytest.warns(UserWarning, match="not in the data's units"):
        regressor.model_.to_onnx("model.onnx")
    properties = onnxruntime.InferenceSession("model.onnx").get_modelmeta().custom_metadata_map
    assert json.loads(properties["transformed_by"]) == {"y": ["unit"]}


def test_a_network_gives_each_label_its_own_probability():
    X = np.random.default_rng(1).uniform(-1, 1, size=(1000, 3))
    data, y = {"x": X}, (X > 0.4).astype(int)
    classifier = manywing.Classifier(settings={"model": "network"}).fit(data, y)
    assert np.abs(classifier.predict_proba(data) - y).mean() < 0.05
    assert classifier.score(data, y) > 0.9
    assert_runtime_agrees(classifier.model_, data)


@pytest.mark.filterwarnings("ignore:Every view")
def test_a_mixture_leaves_missing_cells_out_and_the_models_that_iterate_are_refused(tmp_path):
    data = {"real": with_gaps(small_arrays(130, 1)["real"] / 50 + 100, 1)}
    config = 'views.real = {type = "real", transform = [], missing = "ignore"}'
    assert_runtime_agrees(fit(data, tmp_path, config, model="gm_mix"), data)
    with pytest.raises(ValueError, match="iterating"):
        fit(data, tmp_path, config, model="gm_lda").to_onnx("lda.onnx")


@pytest.mark.filterwarnings("ignore:Every view")
@pytest.mark.parametrize("missing", ["error", "ignore", "mark"])
def test_the_unit_types_with_a_coding_and_the_ordinal_task(tmp_path, missing):
    def rows(seed):
        arrays = coded_views(130, seed)
        arrays["ordinal"][:, 0] += seed * np.arange(130) % 3
        arrays["rank"][::2] %= 3
        arrays["rank"][::5, 0] = 1
        arrays["beta"][:2] = [[0], [1]]
        return arrays | {kind: with_gaps(arrays[kind], seed) for kind in kinds if missing != "error"}

    kinds = ["ordinal", "rank", "beta", "interval"]
    config = "\n".join(f'views.{kind} = {{type = "{kind}", missing = "{missing}"}}' for kind in kinds)
    assert_runtime_agrees(
        fit(rows(1), tmp_path, config, **{"tasks.stars.type": "ordinal", "finetune.epochs": 30}), rows(2)
    )


def test_what_onnx_cannot_hold_is_refused(tmp_path):
    data = {"embedding": np.eye(20), "code": np.arange(20) % 2 + 2**24}
    for config, cause in [
        ("views.embedding.type = 'real'", "two would be"),
        ("views.code.type = 'categorical'", "hold"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fit(data, tmp_path, config).to_onnx("model.onnx")
