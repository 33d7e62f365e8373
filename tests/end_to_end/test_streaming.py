"""Runs whose rows are beyond `data.memory`."""

import os
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from marks import caps_memory, slow
from product import (
    DBN,
    HARMONIUM,
    PROGRAM,
    assert_same_parameters,
    checkpoints,
    error_of,
    evaluate,
    log,
    metrics,
    resume_from,
    run,
    small_arrays,
    train,
    train_arguments,
    within,
    write_data,
)

GAPS = ("views.real.missing=mark", "views.real.transform=['unskew', 'pca:4', 'standardize']", "views.tags.mask=mask")
DEEP = ("views.count.hidden=[8, 5]", "joint.hidden=[12, 6]", "finetune.freeze=['views/count/0', 'views/tags']")
MODELS = {
    "dbn": (DBN, *GAPS, *DEEP),
    "harmonium": (HARMONIUM, "pretrain.epochs=3"),
    "agreement": (DBN, "tasks.a.type=agreement"),
}


def write_rows(rows=400, with_gaps=False):
    """The training rows are sorted by class."""
    arrays = small_arrays(rows, 1)
    if with_gaps:
        arrays["real"][np.random.default_rng(1).random((rows, 6)) < 0.1] = np.nan
    order = arrays["class"].argsort()
    write_data("data.h5", {"train": {name: arrays[name][order] for name in arrays}, "test": small_arrays(300, 2)})


def test_a_limit_that_the_rows_fit_changes_nothing():
    write_rows()
    train("free")
    train("limited", "data.memory=1.5 gib")
    assert_same_parameters("free", "limited")
    assert tomllib.loads(Path("limited/config.toml").read_text())["data"]["memory"] == "1536MiB"


@pytest.mark.parametrize("name", ["dbn", slow("harmonium"), slow("agreement")])
def test_rows_on_disk_give_the_bits_of_rows_in_memory(name):
    # One rank spills its rows. Each of five has room for its share, in the same blocks.
    config, *settings = MODELS[name]
    write_rows(with_gaps=name == "dbn")
    settings += ["data.memory=45kB", "reproducible=true", "checkpoint.every_steps=23", "checkpoint.keep=99"]
    no_disk = {"env": os.environ | {"TMPDIR": "absent"}}
    assert "TMPDIR" in error_of(train("refused", *settings, config=config, code=2, **no_disk))
    train("alone", *settings, config=config)
    resume_from("alone", 0, *settings, config=config, ranks=5)
    assert_same_parameters("alone", "resumed")
    assert metrics("alone") == metrics("resumed")


@pytest.mark.parametrize("config", [DBN, HARMONIUM], ids=["dbn", "harmonium"])
@pytest.mark.slow
def test_a_resumed_run_takes_another_limit_and_keeps_its_order_if_that_fits(config):
    write_rows()
    settings = ("checkpoint.every_steps=23", "checkpoint.keep=99")
    train("free", *settings, config=config)
    train("limited", *settings, "data.memory=20kB", config=config)
    for source, limit in (("free", "1GB"), ("limited", "1GB"), ("limited", "30kB")):
        assert "another order" not in resume_from(source, 0, *settings, f"data.memory={limit}", config=config)
        assert_same_parameters(source, "resumed")
    assert "another order" in resume_from("free", 0, *settings, "data.memory=20kB", config=config)
    Path("resumed").rename("reordered")
    assert "another order" not in resume_from("reordered", 1, *settings, config=config)
    assert_same_parameters("reordered", "resumed")


def test_an_epoch_from_the_disk_covers_the_rows_of_an_epoch_in_memory():
    write_rows(with_gaps=True)
    settings = (*GAPS, "pretrain.epochs=0", "finetune.optimizer=cg", "finetune.epochs=2", "data.validation_fraction=0")
    train("free", *settings)
    train("limited", *settings, "data.memory=20kB", ranks=2)
    assert [line["loss"] for line in log("limited")] == pytest.approx([line["loss"] for line in log("free")], rel=1e-4)
    assert_same_parameters("free", "limited", tolerance=1e-3)


def test_evaluation_from_the_disk_gives_the_same_figures():
    write_rows(2500)
    train("run", "pretrain.epochs=0", "finetune.epochs=1")
    for gallery in ("evaluate.gallery=test", "evaluate.gallery=train"):
        assert evaluate("run", "--set", gallery, "--set", "data.memory=40kB") == evaluate("run", "--set", gallery)


def test_a_limit_without_a_folder_for_scratch_files_is_refused_though_the_rows_fit():
    write_rows()
    no_disk = {"code": 2, "env": os.environ | {"TMPDIR": "absent"}}
    assert "TMPDIR" in error_of(train("run", "data.memory=200kB", **no_disk))
    assert not checkpoints("run")
    train("run", "evaluate.relevance=''", "pretrain.epochs=0", "finetune.epochs=1")
    assert "TMPDIR" in error_of(run("evaluate", "run", "--set", "data.memory=40kB", **no_disk))


@caps_memory
@pytest.mark.slow
def test_sorted_rows_that_are_refused_without_a_limit_are_learnt_with_one():
    kind = np.arange(120_000) // 30_000
    x = np.random.default_rng(1).integers(8, size=(len(kind), 800), dtype="u1")
    x[np.arange(len(kind)), kind] += 10
    write_data("data.h5", {"train": {"x": x, "class": kind}})
    config = 'data.file = "data.h5"\nviews.x = {type = "real", hidden = 8}\ntasks.class.type = "multiclass"'
    settings = ("threads=1", "joint.hidden=8", "pretrain.epochs=0", "finetune.epochs=1", "evaluate.baseline_rows=500")
    options = {"config": 'model = "dbn"\n' + config, **within(400)}
    assert "Set data.memory" in error_of(train("run", *settings, code=2, **options))
    train("run", *settings, "data.memory=60MB", **options)
    assert metrics("run")["validation"]["tasks"]["class"]["accuracy"] > 0.95


@pytest.mark.parametrize("value", ["300", "-1MB", "0MB", "MB", "3 cows", "nanGB", "1e30B"])
def test_an_amount_needs_a_number_and_a_unit(value):
    write_rows()
    assert '"300MB"' in error_of(train("run", f"data.memory={value}", code=2))


def test_a_limit_below_two_batches_and_a_full_disk_get_one_message_each():
    write_rows(5000)
    assert "two batches" in error_of(train("run", "data.memory=1kB", code=2))
    Path("scratch").mkdir()
    small_files = (
        "trap '' XFSZ; ulimit -f 100; exec \"$@\"",
        "sh",
        PROGRAM,
        *train_arguments("run", "data.memory=99kB"),
    )
    result = run("-c", *small_files, program="sh", code=1, env=os.environ | {"TMPDIR": "scratch"})
    assert "Cannot write the rows beyond data.memory to scratch" in error_of(result)
    assert not list(Path("scratch").glob("manywing*"))


@pytest.mark.slow
@caps_memory
def test_chunks_that_a_rank_reads_in_part_do_not_pile_up():
    write_data("data.h5", {"train": {"x": np.random.default_rng(1).random((100, 200))}})
    train("run", config='data.file = "data.h5"\nviews.x = {type = "real", hidden = [2]}\njoint.hidden = [2]')
    with h5py.File("many.h5", "w") as file:
        file.create_dataset("x", data=np.full((600_000, 200), 0.5, "f4"), chunks=(700, 200), compression="gzip")
    run("embed", "run", "--data", "many.h5", "--out", "vectors.h5", ranks=2, **within(150))
