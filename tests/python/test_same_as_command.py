"""The package and the command make the same models, and give the same answers."""

import json
import pickle
import shutil
from pathlib import Path

import anndata
import manywing
import mudata
import numpy as np
import pandas as pd
import pytest
from in_python import QUICK, VIEWS, assert_same_model, small_table, small_views, train_as_init_would
from product import CONFIG, HARMONIUM, ROOT, arrays_in, contents, embed, evaluate, run, train, write_data

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def test_without_arguments_the_estimators_train_what_init_proposes():
    views, y = small_views()
    write_data("views.h5", {"train": views})
    train_as_init_would("views.h5", out="unlabelled")
    assert_same_model(manywing.Embedder().fit(views), "unlabelled")

    write_data("data.h5", {"train": {**views, "y": y}})
    train_as_init_would("data.h5")
    assert_same_model(manywing.Classifier().fit(views, y), "run")
    assert_same_model(manywing.Embedder().fit(views, y), "run")


def test_arguments_reach_the_settings():
    views, _ = small_views()
    y = views["real"][:, 0] ** 2
    write_data("data.h5", {"train": {**views, "y": y}})
    settings = ("seed=5", "joint.hidden=[8,3]", "pretrain.epochs=2", "finetune.epochs=3", "views.real.hidden=[4]")
    train_as_init_would("data.h5", *settings, 'views.real.transform=["whiten:4"]', labels=["--paper"])
    given = {
        "joint.hidden": np.array([8, 50]),
        "pretrain": {"epochs": np.int64(2)},
        "finetune.epochs": 3,
        "views": {"real": {"hidden": (4,), "transform": ["whiten:4"]}},
    }
    assert_same_model(manywing.Regressor(3, paper=True, settings=given, random_state=5).fit(views, y), "run")


def test_a_config_keeps_its_meaning_and_names_the_labels(data):
    train("run", "model=mmtwh", config=HARMONIUM)
    views = {name: data["train"][name] for name in VIEWS}
    fitted = manywing.Classifier(config="job.toml", settings={"model": "mmtwh"})
    assert_same_model(fitted.fit(views, data["train"]["class"]), "run")
    assert fitted.classes_.tolist() == [1, 5, 10]


def test_a_loaded_run_answers_as_the_command_does(data):
    train("run")
    model, rows = manywing.load("run"), data["test"]
    views = {name: rows[name] for name in VIEWS}
    assert (model.views, model.tasks, model.dimensions) == (["count", "real", "tags"], ["class", "labels"], 12)
    np.testing.assert_array_equal(model.transform(views), embed("run"))

    run("embed", "run", "--views", "tags,real", "--out", "some.h5")
    some = arrays_in("some.h5")["embedding"]
    np.testing.assert_array_equal(model.transform(views, views=["tags", "real"]), some)
    np.testing.assert_array_equal(
        model.transform({"tags": rows["tags"], "real": rows["real"]}, views=["real", "tags"]), some
    )

    run("predict", "run", "--out", "answers.h5")
    answers = arrays_in("answers.h5")
    for task in model.tasks:
        np.testing.assert_array_equal(model.predict(views, task=task), answers[f"{task}/prediction"])
        np.testing.assert_array_equal(model.predict_proba(views, task=task), answers[f"{task}/scores"])

    run("cluster", "run", "--clusters", 3, "--out", "clusters.h5")
    np.testing.assert_array_equal(model.cluster(views, 3), arrays_in("clusters.h5")["cluster"])

    found = model.search({"real": data["train"]["real"]}, views, 4, query_views="real")
    queries, gallery = model.transform(data["train"], views="real"), model.transform(views)
    cosines = (queries @ gallery.T) / np.outer(*(np.linalg.norm(side, axis=1) for side in (queries, gallery)))
    np.testing.assert_allclose(found.cosines, -np.sort(-cosines)[:, :4], atol=1e-6)
    np.testing.assert_allclose(found.cosines, np.take_along_axis(cosines, found.rows, 1), atol=1e-6)
    assert model.search(views, views, 1000).rows.shape == (60, 60)

    assert model.evaluate(rows, train=(data["train"], None)) == evaluate("run")
    across = evaluate("run", "--query-views", "real", "--gallery-views", "count")
    assert model.evaluate(rows, train=(data["train"], None), query_views="real", gallery_views="count") == across
    alone = model.evaluate(views, rows["class"], task="class")
    assert alone["tasks"]["class"]["accuracy"] == evaluate("run")["tasks"]["class"]["accuracy"]


def test_labels_measure_a_model_that_has_learnt_from_none():
    views, y = small_views()
    views["y"] = views.pop("real")
    embedder = manywing.Embedder(settings=QUICK).fit(views)
    assert not hasattr(embedder, "predict")
    embedder.save("model.h5")
    write_data("data.h5", {"test": {**views, "kind": y}})
    assert embedder.evaluate(views, y)["retrieval"] == evaluate("model.h5", "--relevance", "kind")["retrieval"]


def test_a_table_trains_as_its_csv_file_does_and_both_models_take_both():
    table = small_table()
    table.to_csv("X.csv", index=False)
    run("import", "X.csv", "--out", "data.h5")
    train_as_init_would("data.h5", labels=["--labels", "outcome"])
    classifier = manywing.Classifier().fit(table, "outcome")
    assert_same_model(classifier, "run")
    assert_same_model(manywing.Classifier(config="run/config.toml").fit(table.iloc[:, :-1], table["outcome"]), "run")

    run("predict", "saved.h5", "--data", "X.csv", "--out", "answers.csv")
    expected = pd.read_csv("answers.csv")["outcome"].tolist()
    shuffled = table.iloc[:, ::-1].assign(extra=1)
    assert classifier.predict(shuffled).tolist() == expected
    assert manywing.load("run").predict(shuffled).tolist() == expected
    accuracy = manywing.load("run").evaluate(table)["tasks"]["outcome"]["accuracy"]
    assert accuracy == pytest.approx((table["outcome"] == expected).sum() / table["outcome"].count(), abs=1e-5)


@pytest.mark.parametrize("name, read", [("cells.h5ad", anndata.read_h5ad), ("cells.h5mu", mudata.read_h5mu)])
def test_cells_in_memory_are_read_as_their_file_is(name, read):
    path = shutil.copy(ROOT / "tests/samples" / name, name)
    cells = read(path)
    train_as_init_would(path, "finetune.epochs=10", labels=["--labels", "cell_type"])
    classifier = manywing.Classifier(settings=QUICK).fit(cells, "cell_type")
    assert_same_model(classifier, "run")
    expected = embed("run", path, "all")
    np.testing.assert_array_equal(manywing.load("run").transform(cells), expected)
    np.testing.assert_array_equal(classifier.transform(read(path, backed="r")), expected)
    assert classifier.predict(cells).tolist() == ["B", "T"] * 20

    manywing.write_dataset("written.h5", cells)
    train_as_init_would("written.h5", "finetune.epochs=10", labels=["--labels", "cell_type"], out="written")
    assert_same_model(classifier, "written")


def test_genes_are_matched_by_name_and_no_annotation_is_learnt_unasked():
    cells = anndata.read_h5ad(ROOT / "tests/samples/cells.h5ad")
    cells.obs["day"] = pd.date_range("2020-01-01", periods=40)
    embedder = manywing.Embedder(settings=QUICK).fit(cells)
    assert (embedder.model_.views, embedder.model_.tasks) == (["X", "protein"], [])
    np.testing.assert_array_equal(embedder.transform(cells[:, ::-1]), embedder.transform(cells))
    with pytest.raises(ValueError, match="lacks the column.*GENE0"):
        embedder.transform(cells[:, 1:])


def test_write_dataset_adds_splits_in_the_files_order_of_columns_and_replaces_nothing():
    table = pd.DataFrame({"a": [1.5, np.nan], "b": [3, 4], "kind": ["x", None]}, index=["p", "q"])
    manywing.write_dataset("data.h5", table, [2**40 + 1, 7])
    table.to_parquet("table.parquet")
    manywing.write_dataset("data.h5", pd.read_parquet("table.parquet").iloc[:1, ::-1], split="test")
    written = contents("data.h5")
    np.testing.assert_array_equal(written.pop("train/X"), [[1.5, 3], [np.nan, 4]])
    assert written == {
        "names/X": ["a", "b"],
        "train/ids": ["p", "q"],
        "train/kind": ["x", ""],
        "train/y": [2**40 + 1, 7],
        "test/X": [[1.5, 3]],
        "test/ids": ["p"],
        "test/kind": ["x"],
    }
    before = Path("data.h5").read_bytes()
    for rows, split, cause in [
        (table, "test", "has the split /test already"),
        (table.rename(columns={"a": "c"}), "validation", "lacks the column"),
        (np.ones((2, 3)), "validation", "has 3 columns of numbers"),
    ]:
        with pytest.raises(ValueError, match=cause):
            manywing.write_dataset("data.h5", rows, split=split)
    assert Path("data.h5").read_bytes() == before


def test_the_same_fault_gets_the_same_message(data):
    data["train"]["count"][17, 3] = -2
    write_data("data.h5", data)
    printed = train("run", code=2).stderr
    with pytest.raises(ValueError, match="row 17, column 3 is -2") as caught:
        manywing.Embedder(config="job.toml").fit({**data["train"]})
    assert str(caught.value).removeprefix("memory") in printed


def test_a_pickle_holds_the_model_file_and_notices_damage():
    views, y = small_views()
    classifier = manywing.Classifier(settings=QUICK).fit(views, y)
    pickled = pickle.dumps(classifier)
    np.testing.assert_array_equal(pickle.loads(pickled).predict_proba(views), classifier.predict_proba(views))
    assert b"manywing._" not in pickled
    middle = len(pickled) // 2
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickled[:middle] + bytes([pickled[middle] ^ 1]) + pickled[middle + 1 :])


def test_a_run_folder_gets_what_train_writes():
    views, y = small_views()
    classifier = manywing.Classifier(settings=QUICK).fit(views, y, run="run")
    assert_same_model(classifier, "run")
    assert "accuracy" in json.loads(Path("run/metrics.json").read_text())["validation"]["tasks"]["y"]
    assert "on data in memory" in Path("run/report.html").read_text()
    with pytest.raises(ValueError, match="holds a run on other data: memory:"):
        classifier.fit(views, np.roll(y, 1), run="run")
    Path("notes.txt").write_text(CONFIG)
    for write in (classifier.save, classifier.to_onnx):
        with pytest.raises(ValueError, match="would be lost"):
            write("notes.txt")
