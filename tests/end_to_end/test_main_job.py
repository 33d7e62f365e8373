import json
import os
import pty
import re
import subprocess
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
import reference
from marks import slow
from product import (
    BUILD,
    MPI,
    PROGRAM,
    RECIPES,
    ROOT,
    arrays_in,
    assert_same_parameters,
    embed,
    error_of,
    evaluate,
    launcher,
    log,
    metrics,
    parameters,
    run,
    small_arrays,
    timeless_log,
    train,
    train_arguments,
    write_data,
)


def test_a_run_leaves_its_files_and_prints_model_against_baseline(data):
    result = train("run", ranks=2)
    assert re.search(r"model +baseline.*\n +mean_precision@100 +0\.\d{4} +0\.\d{4}", result.stdout)
    assert "rows/s" in result.stderr and "\r" not in result.stderr and "\x1b" not in result.stderr
    stages = [(line["stage"], line["epoch"], line["rows"]) for line in log("run")]
    assert stages == [
        (stage, epoch + 1, 117)
        for stage, count in (("views", 2), ("joint", 2), ("finetune", 3))
        for epoch in range(count)
    ]
    config = tomllib.loads(Path("run/config.toml").read_text())
    assert config["views"]["count"]["transform"] == ["log1p", "round"]
    assert [config["views"][view]["learning_rate"] for view in ("real", "count", "tags")] == [0.01, 0.02, 0.1]
    assert parameters("run")["views/tags/0/weight"].shape == (40, 7)
    stored = metrics("run")
    assert stored.pop("validation")["rows"] == 13
    assert evaluate("run/model.h5")["retrieval"] == pytest.approx(stored["retrieval"], abs=1e-4)


def test_the_resolved_config_repeats_the_run(data):
    train("first")
    train("second", config=Path("first/config.toml"))
    assert_same_parameters("first", "second")


def test_numpy_alone_computes_the_embedding_and_the_metrics(data):
    data["test"] = small_arrays(300, 2)
    write_data("data.h5", data)
    layers = ("views.real.hidden=[9, 5]", "joint.hidden=[12, 8]")
    train("run", *layers, "pretrain.epochs=0", "finetune.epochs=10", "evaluate.unlabelled=zero")
    embedding = embed("run/model.h5")
    assert embedding.dtype == np.float32
    np.testing.assert_allclose(embedding, reference.dbn_embedding("run/model.h5", data["test"]), atol=1e-5)
    assert [name.decode() for name in arrays_in("embedding.h5")["ids"]] == list(data["test"]["ids"])
    labels = data["test"]["labels"]
    assert metrics("run")["protocol"]["unlabelled_queries"] == (labels.sum(axis=1) == 0).sum() > 0
    assert metrics("run")["retrieval"] == pytest.approx(reference.retrieval(embedding, labels), abs=1e-3)
    raw = reference.baseline("run/model.h5", data["test"])
    assert metrics("run")["baseline"] == pytest.approx(reference.retrieval(raw, labels), abs=1e-4)
    among_training = reference.retrieval(
        raw, labels, reference.baseline("run/model.h5", data["train"]), data["train"]["labels"]
    )
    assert evaluate("run", "--set", "evaluate.gallery=train")["baseline"] == pytest.approx(among_training, abs=1e-4)


@pytest.mark.parametrize("select, figure, best", [("loss", "loss", min), ("retrieval", "mean_precision@100", max)])
def test_the_best_epoch_is_kept(data, select, figure, best):
    settings = ("finetune.learning_rate=0.1", "finetune.epochs=40", "evaluate.unlabelled=zero")
    train("run", *settings, f"finetune.select={select}")
    kept = best(reversed(log("run", "finetune")), key=lambda line: line["validation"][figure])
    assert metrics("run")["validation"]["epoch"] == kept["epoch"] < 40
    assert metrics("run")["validation"]["retrieval"]["map"] == pytest.approx(kept["validation"]["map"], abs=1e-3)
    train("shorter", *settings, f"finetune.epochs={kept['epoch']}", "finetune.select=last")
    assert_same_parameters("run", "shorter")


def test_neither_test_rows_nor_relevance_labels_affect_the_model(data):
    train("first", "tasks.labels.enabled=false")
    data["train"]["labels"] = data["train"]["labels"][::-1]
    write_data("data.h5", {"train": data["train"], "test": small_arrays(30, 9)})
    train("second", "tasks.labels.enabled=false")
    assert_same_parameters("first", "second")


def test_a_validation_split_replaces_held_out_rows_and_gives_no_statistics(data):
    validation = small_arrays(21, 3)
    validation["real"] += 1000
    write_data("data.h5", {"train": data["train"], "validation": validation})
    assert "21 validation rows" in train("run", ranks=2).stdout
    assert log("run")[0]["rows"] == 130
    stored = arrays_in("run/model.h5", "transforms/views/real/steps/0")
    np.testing.assert_allclose(stored["mean"], data["train"]["real"].mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(stored["scale"], data["train"]["real"].std(axis=0), rtol=1e-5)


def test_a_file_without_splits_or_targets_is_embedded_whole(data):
    train("run")
    write_data("new.h5", {"/": {name: data["test"][name] for name in ("real", "count", "tags")}})
    assert np.array_equal(embed("run", "new.h5"), embed("run"))
    assert "nothing to measure" in error_of(run("evaluate", "run", "--data", "new.h5", code=2))


def test_constant_columns_and_rows_of_zeros_are_ordinary_data(data):
    for arrays in data.values():
        arrays["real"][:, 2] = 0.1
        arrays["count"][::4] = 0
    write_data("data.h5", data)
    train("run")
    assert arrays_in("run/model.h5")["transforms/views/real/steps/0/scale"][2] == 1
    assert np.isfinite(embed("run")).all()


def test_coinciding_embeddings_are_warned_of(data):
    assert "coincide" not in train("fine", "pretrain.epochs=30").stderr
    data["train"]["real"][:] = 3
    write_data("data.h5", data)
    assert "coincide" in train("run", "views.count.enabled=false", "views.tags.enabled=false").stderr


@pytest.mark.parametrize("ranks", [None, slow(2)])
def test_a_terminal_gets_a_bar(data, ranks):
    if ranks and MPI == "mpich":
        pytest.skip("MPICH gives its ranks no terminal")
    screen, terminal = pty.openpty()
    command = [*launcher(ranks), PROGRAM, *train_arguments("run", "pretrain.epochs=1500", "joint.hidden=[3]")]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
    ) as job:
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):
            while True:
                shown += os.read(screen, 4096)
    os.close(screen)
    assert job.returncode == 0
    assert re.search(rb"\rviews +epoch +\d+/1500 \[#*\.*\] \d+ rows/s +[\d.]+ s left", shown)


def test_generated_data_has_the_shape_of_nuswide_and_is_called_synthetic():
    run("generate", "--train-rows", 600, "--test-rows", 200, "--out", "data.h5")
    with h5py.File("data.h5") as file:
        widths = {
            name: item.attrs["shape"][1] if name == "tags" else item.shape[1] for name, item in file["train"].items()
        }
        assert widths == {
            "ch": 64,
            "corr": 144,
            "edh": 73,
            "wt": 128,
            "cm": 225,
            "bow": 500,
            "tags": 1000,
            "concepts": 81,
        }
        assert 0.15 < (file["train/concepts"][()].sum(axis=1) == 0).mean() < 0.3
    result = train("run", "data.file=data.h5", "pretrain.epochs=2", "finetune.epochs=1", config=RECIPES / "demo.toml")
    assert "SYNTHETIC" in result.stdout and metrics("run")["protocol"]["synthetic"]


def test_help_and_version():
    assert re.fullmatch(r"manywing \d+\.\d+\.\d+\n", run("--version").stdout)
    for verb in (
        "train",
        "evaluate",
        "embed",
        "predict",
        "cluster",
        "inspect",
        "generate",
        "import",
        "init",
        "search",
        "report",
    ):
        assert verb in run("--help").stdout
        assert f"manywing {verb} [OPTIONS]" in run(verb, "--help").stdout


@pytest.mark.parametrize("steps", [slow(4), slow(24), 55])
def test_the_library_stops_and_resumes_to_the_programs_model(data, steps):
    train("program", ranks=2)
    result = run("job.toml", "data.h5", "library", steps, program=BUILD / "api_example", ranks=2)
    assert [line for line in result.stderr.splitlines() if "share their ids" not in line] == ["stopped", "60 rows"]
    assert json.loads(result.stdout)["retrieval"] == metrics("program")["retrieval"]
    assert_same_parameters("program", "library")
    assert timeless_log("program") == timeless_log("library")


@pytest.mark.slow
def test_the_demo_beats_the_baseline():
    assert "SYNTHETIC" in run(program=ROOT / "launch/demo", timeout=900).stdout
    figures = metrics(BUILD / "demo/run")
    assert figures["retrieval"]["mean_precision@100"] > 1.2 * figures["baseline"]["mean_precision@100"]


@pytest.mark.parametrize("ids", [np.arange(60, dtype=">i8") + 2**60, np.array([b"a%d" % i for i in range(60)])])
def test_ids_are_copied_in_their_own_type(data, ids):
    write_data("data.h5", {**data, "test": {**data["test"], "ids": ids}})
    train("run")
    embed("run")
    np.testing.assert_array_equal(arrays_in("embedding.h5")["ids"], ids, strict=True)
