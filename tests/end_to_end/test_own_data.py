"""Files as other pipelines write them, and the verbs that look at them."""

import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from product import (
    arrays_in,
    assert_same_parameters,
    contents,
    embed,
    error_of,
    evaluate,
    log,
    metrics,
    run,
    small_arrays,
    train,
    train_arguments,
    write_data,
)

WORDS = np.array([""] + ["ant"] * 4 + ["bee"] * 5 + ["z\N{LATIN SMALL LETTER E WITH ACUTE}bu"], object)


@pytest.mark.parametrize("fixed_width", [False, True])
def test_text_classes_train_as_their_numbers_do_and_come_back_as_text(data, fixed_width):
    settings = ("views.kind.type=categorical", "views.kind.array=class", "evaluate.relevance=class")
    train("numbers", *settings)
    for arrays in data.values():
        texts = WORDS[arrays["class"]]
        arrays["class"] = np.char.encode(texts.astype(str)) if fixed_width else texts.astype(h5py.string_dtype())
    write_data("text.h5", data)
    train("text", *settings, "data.file=text.h5", ranks=2)
    assert_same_parameters("numbers", "text", tolerance=1e-4)
    for name, file in (("numbers", "data.h5"), ("text", "text.h5")):
        run("predict", name, "--data", file, "--out", f"{name}-out.h5")
    assert contents("text-out.h5")["class/prediction"] == WORDS[contents("numbers-out.h5")["class/prediction"]].tolist()
    assert "unlike the classes" in error_of(run("embed", "text", "--data", "data.h5", "--out", "e.h5", code=2))
    assert "holds text" in error_of(train("real", "data.file=text.h5", "views.real.array=class", code=2))


def link_externally(file, split):
    file[f"{split}/real"] = h5py.ExternalLink("other.h5", f"{split}/real")


def make_virtual(file, split):
    layout = h5py.VirtualLayout((len(file[f"{split}/class"]), 6), "f4")
    layout[:] = h5py.VirtualSource("other.h5", f"{split}/real", layout.shape)
    file[split].create_virtual_dataset("real", layout)


@pytest.mark.parametrize("refer", [link_externally, make_virtual])
def test_links_and_virtual_data_sets_are_followed_and_a_lost_source_is_named(data, refer):
    train("plain")
    Path("store").mkdir()
    write_data("store/other.h5", data)
    write_data("store/data.h5", data)
    with h5py.File("store/data.h5", "r+") as file:
        for split in data:
            del file[f"{split}/real"]
            refer(file, split)
    train("referred", "data.file=store/data.h5")
    assert_same_parameters("plain", "referred")
    Path("store/other.h5").unlink()
    assert "other.h5" in error_of(train("lost", "data.file=store/data.h5", code=2))


@pytest.mark.parametrize(
    "array", ["deep/er/x", "/features/{split}/x", "x_{split}", "other.h5:real", "{split}.h5:/x", "/train/deep/er/x"]
)
def test_an_array_may_be_under_any_path_or_in_another_file(data, array):
    train("plain")
    write_data("other.h5", data)
    with h5py.File("data.h5", "r+") as file:
        for split, arrays in data.items():
            write_data(f"{split}.h5", {"/": {"x": arrays["real"]}})
            del file[f"{split}/real"]
            for path in (f"{split}/deep/er/x", f"features/{split}/x", f"x_{split}"):
                file[path] = arrays["real"]
    train("moved", f"views.real.array={array}")
    assert metrics("moved") == metrics("plain")
    if ":" in array:
        run("embed", "moved", "--out", array.split(":")[0].format(split="test"), code=2)


def test_a_file_may_name_its_splits_only_in_its_arrays(data):
    write_data("data.h5", {"/": {f"{name}_{split}": data[split][name] for split in data for name in ("real", "class")}})
    train("run", "pretrain.epochs=0", "finetune.epochs=1", config=run("init", "data.h5").stdout)
    assert metrics("run")["protocol"]["queries"] == 60


def test_a_file_without_splits_is_split_by_seed_and_its_test_rows_teach_nothing():
    arrays = small_arrays(200, 1)
    write_data("data.h5", {"/": arrays})
    train("run", ranks=2)
    assert (metrics("run")["protocol"]["rows"], metrics("run")["validation"]["rows"], log("run")[0]["rows"]) == (
        40,
        16,
        144,
    )
    assert evaluate("run") == {key: value for key, value in metrics("run").items() if key != "validation"}
    assert evaluate("run", "--split", "all")["protocol"]["rows"] == len(embed("run", split="all")) == 200
    evaluate("run", "--per-query", "each.csv", "--set", "evaluate.unlabelled=zero")
    held_out = np.loadtxt("each.csv", int, delimiter=",", skiprows=1, usecols=1)
    np.testing.assert_allclose(embed("run", split="test"), embed("run", split="all")[held_out], atol=1e-6)
    assert "tset" in error_of(run("embed", "run", "--split", "tset", "--out", "x.h5", code=2))
    arrays["real"][held_out] += 100
    write_data("changed.h5", {"/": arrays})
    train("changed", "data.file=changed.h5", ranks=2)
    assert_same_parameters("run", "changed")
    assert "tset" in error_of(run("evaluate", "run", "--split", "tset", code=2))
    write_data("new.h5", {"/": small_arrays(200, 2)})
    assert evaluate("run", data="new.h5")["protocol"]["rows"] == 200


def test_init_guesses_each_type_and_its_config_trains_from_anywhere(data):
    for arrays in data.values():
        arrays["count"] = np.tile(arrays["count"], 2)
        arrays['odd "name"\n[x]'] = arrays["real"]
        arrays["tags_mask"] = arrays.pop("mask")
        arrays["bad"] = arrays["real"] * np.nan
    write_data("data.h5", data)
    text = run("init", "data.h5").stdout
    config = tomllib.loads(text)
    types = {kind: {name: table["type"] for name, table in config[kind].items()} for kind in ("views", "tasks")}
    assert types["views"] == {"real": "real", "count": "count", "tags": "binary", 'odd "name"\n[x]': "real"}
    assert types["tasks"] == {
        "class": "multiclass",
        "labels": "multilabel",
        "places": "ranking",
    }
    assert config["views"]["tags"]["mask"] == "tags_mask" and "# bad: not usable" in text
    Path("elsewhere").mkdir()
    Path("elsewhere/job.toml").write_text(text)
    train("run", "pretrain.epochs=0", "finetune.epochs=1", config=Path("elsewhere/job.toml"))
    named = tomllib.loads(run("init", "data.h5", "--labels", "labels").stdout)
    assert list(named["tasks"]) == ["labels"] and named["evaluate"]["relevance"] == "labels"
    assert named["views"]["class"] == {"type": "categorical"}
    assert 'Did you mean "labels"' in error_of(run("init", "data.h5", "--labels", "lables", code=2))


def test_inspect_describes_data_and_runs(data):
    lines = {line.split()[0]: line.split()[1:] for line in run("inspect", "data.h5").stdout.splitlines() if line}
    assert lines["tags"][:4] == ["130", "60", "40", "sparse"] and lines["class"][4:6] == ["3", "classes,"]
    run(*train_arguments("run"), "--time-limit", "0", code=75)
    assert "an unfinished run" in run("inspect", "run").stdout
    train("run")
    text = run("inspect", "run", "--top", "0").stdout
    assert "a finished run" in text and "mean_precision@100" in text and "view tags: binary" in text


def test_saved_vectors_of_another_draw_are_refused_even_without_ids():
    write_data("data.h5", {"/": {name: values for name, values in small_arrays(200, 1).items() if name != "ids"}})
    train("run")
    train("other", "data.split_seed=1")
    embed("run")
    assert evaluate("run", "--embedding", "embedding.h5")["retrieval"] == metrics("run")["retrieval"]
    assert "row 0 has the id" in error_of(run("evaluate", "other", "--embedding", "embedding.h5", code=2))


def test_ids_of_a_compound_type_are_copied_to_the_output(data):
    train("run")
    ids = np.array([(row, row / 2) for row in range(60)], "i4,f4")
    write_data("new.h5", {"test": data["test"] | {"ids": ids}})
    embed("run", "new.h5")
    assert arrays_in("embedding.h5")["ids"].tolist() == ids.tolist()
