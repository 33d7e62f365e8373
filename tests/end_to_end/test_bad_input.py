import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from product import arrays_in, checkpoints, dense, embed, error_of, run, small_arrays, snapshot, train, write_data


@pytest.mark.parametrize(
    "split, array, value, ranks, words",
    [
        ("train", "real", np.nan, 3, "/train/real row 57, column 3 is NaN"),
        ("train", "real", 1e300, None, "finite in float32"),
        ("train", "count", -2, None, "/train/count row 57, column 3 is -2, but counts cannot be negative"),
        ("train", "tags", 2, None, "/train/tags row 57, column 3 is 2, but binary"),
        ("train", "labels", 3, 2, "/train/labels row 57, column 3 is 3"),
        ("test", "real", np.nan, 3, "/test/real row 57"),
    ],
)
def test_a_bad_value_ends_all_ranks_with_one_message_before_anything_is_written(
    data, split, array, value, ranks, words
):
    data[split][array] = dense(data[split][array]).astype(float)
    data[split][array][57, 3] = value
    write_data("data.h5", data)
    assert words in error_of(train("run", "views.real.missing=error", ranks=ranks, code=2))
    assert not os.path.exists("run")


def test_a_bad_value_that_only_the_last_rank_reads_ends_all():
    arrays = small_arrays(3000, 1)
    arrays["count"][2999, 0] = -1
    write_data("data.h5", {"train": arrays})
    assert "row 2999" in error_of(train("run", ranks=3, code=2))


@pytest.mark.parametrize(
    "setting, words",
    [
        ("data.file=absent.h5", "absent.h5: No such file"),
        ("data.file=job.toml", "is not an HDF5 file"),
        ("views.real.array=reel", '/train/reel does not exist. Did you mean "real"?'),
        ("views.real.array=ids", "must hold numbers"),
        ("views.real.type=reel", 'views.real.type cannot be "reel". Did you mean "real"?'),
        ("views.real.mask=absent", "/train/absent does not exist"),
        ("tasks.class.array=labels", "needs exactly one"),
        ("evaluate.relevance=absent", "/test/absent does not exist"),
        ("evaluate.relevance=real", "evaluate.relevance needs a matrix of 0s and 1s"),
        ("pretrain.epoch=3", 'Did you mean "epochs"?'),
        ("model=dbm", 'Did you mean "dbn"?'),
        ("finetune.freeze=views/reel", 'Did you mean "views/real"?'),
        ("joint.hidden=[100000, 100000]", "the limit is"),
    ],
)
def test_a_bad_setting_is_named(data, setting, words):
    assert words in error_of(train("run", setting, code=2))
    assert not os.path.exists("run")


@pytest.mark.slow
def test_errors_before_the_data_is_opened_come_once_too(data):
    assert "absent.toml" in error_of(train("run", config=Path("absent.toml"), ranks=2, code=2))
    assert "unknown key" in error_of(train("run", "sead=1", ranks=2, code=2))
    assert "--out is required" in error_of(run("train", "job.toml", ranks=2, code=2))
    assert "is a file" in error_of(train("data.h5", ranks=2, code=2))
    assert "-5" in error_of(run("generate", "--train-rows", "-5", "--out", "x.h5", code=2))


def test_unequal_rows_and_columns_are_named(data):
    write_data("data.h5", {"train": {**data["train"], "real": data["train"]["real"][:-1]}})
    assert "/train/real has 129 rows, but" in error_of(train("run", ranks=2, code=2))
    write_data("data.h5", {**data, "test": {**data["test"], "real": data["test"]["real"][:, 1:]}})
    assert "/test/real has 5 columns, but views.real has 6" in error_of(train("run", ranks=2, code=2))


def test_selection_by_retrieval_needs_labels(data):
    assert "evaluate.relevance" in error_of(train("run", "finetune.select=retrieval", "evaluate.relevance=", code=2))


def test_divergence_names_stage_view_and_remedy_and_keeps_finite_checkpoints(data):
    data["train"]["real"] += 50
    write_data("data.h5", data)
    raw = ("views.real.transform=[]", "views.real.learning_rate=0.1", "views.real.hidden=[200]")
    message = error_of(train("run", *raw, "pretrain.epochs=50", "checkpoint.every_steps=1", ranks=2, code=2))
    assert all(words in message for words in ("stage views", "views.real.learning_rate", "standardize"))
    assert not os.path.exists("run/model.h5")
    assert all(np.isfinite(values).all() for values in arrays_in(checkpoints("run")[-1], "parameters").values())


def test_a_failed_command_keeps_the_earlier_output(data):
    train("run")
    embed("run")
    with h5py.File("data.h5", "r+") as file:
        file["test/real"][59, 0] = np.inf
    before = snapshot(".")
    assert "row 59" in error_of(run("embed", "run", "--data", "data.h5", "--out", "embedding.h5", code=2))
    assert "overwrite an input" in error_of(run("embed", "run", "--data", "data.h5", "--out", "./data.h5", code=2))
    assert "not a manywing model" in error_of(
        run("embed", "data.h5", "--data", "data.h5", "--out", "embedding.h5", code=2)
    )
    assert "no split /tset" in error_of(run("evaluate", "run", "--data", "data.h5", "--split", "tset", code=2))
    assert snapshot(".") == before


def test_a_misspelt_mask_is_refused_in_a_file_without_splits_too(data):
    write_data("data.h5", {"/": data["train"]})
    assert 'Did you mean "mask"?' in error_of(train("run", "views.real.mask=masc", code=2))


def test_a_mask_that_hides_every_row_is_refused(data):
    data["train"]["mask"][:] = False
    write_data("data.h5", data)
    assert "is 0 for every training row" in error_of(train("run", "views.real.mask=mask", ranks=2, code=2))
