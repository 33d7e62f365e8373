"""The settings of [parallel], and the log's account of the time."""

import shutil
import subprocess
import time
import tomllib
from pathlib import Path

import pytest
from marks import slow
from product import (
    DBN,
    HARMONIUM,
    PROGRAM,
    assert_same_parameters,
    checkpoints,
    error_of,
    log,
    resume_from,
    run,
    small_arrays,
    train,
    train_arguments,
    write_data,
)

APART = "parallel.shared_memory=false"
PLAIN_SGD = ("pretrain.momentum=0", "finetune.optimizer=sgd", "finetune.momentum=0")
each_family = pytest.mark.parametrize("config", [DBN, slow(HARMONIUM)], ids=["dbn", "harmonium"])


@pytest.mark.parametrize("mode, tolerance", [("false", 2e-5), pytest.param("true", 0, marks=pytest.mark.slow)])
def test_messages_give_what_shared_memory_gives_also_on_a_layer_of_several_blocks(data, mode, tolerance):
    settings = (
        f"reproducible={mode}",
        "precision=float32",  # In bfloat16, another order of sums soon changes a sampled unit.
        "views.tags.hidden=[450]",
        "joint.hidden=[390]",
        "finetune.optimizer=sgd",
        "finetune.epochs=1",
    )
    train("shared", *settings, ranks=2)
    train("sent", *settings, APART, ranks=3)
    assert_same_parameters("shared", "sent", tolerance)


@pytest.mark.skipif(not shutil.which("unshare"), reason="needs unshare")
@pytest.mark.slow
def test_ranks_that_cannot_share_memory_send_messages(data):
    if subprocess.run(["unshare", "--ipc", "true"], capture_output=True).returncode != 0:
        pytest.skip("may not make an IPC namespace")
    run("--ipc", PROGRAM, *train_arguments("walled"), program="unshare", ranks=2)
    train("sent", APART, ranks=2)
    assert_same_parameters("walled", "sent")


@pytest.mark.parametrize("ranks", [slow(2), 3])
def test_averaging_after_one_step_of_plain_sgd_is_the_step_on_all_rows(ranks):
    # With 2 rows a rank has none; with 7 the ranks' shares are unequal.
    for rows in (2, 7):
        write_data("data.h5", {"train": small_arrays(rows, 1)})
        settings = (*PLAIN_SGD, "data.validation_fraction=0")
        train(f"alone{rows}", *settings)
        train(f"averaged{rows}", *settings, APART, "parallel.average_every=5", ranks=ranks)
        assert_same_parameters(f"alone{rows}", f"averaged{rows}", tolerance=1e-5)


@each_family
@pytest.mark.slow
def test_local_steps_are_checkpointed_only_after_an_average_and_resume_to_the_same_bits(data, config):
    settings = (APART, "parallel.average_every=5")
    train("run", *settings, "checkpoint.every_steps=1", "checkpoint.keep=100", config=config, ranks=2)
    steps = [int(path.stem.split("-step")[1]) for path in checkpoints("run") if "-step" in path.stem]
    assert steps[:4] == [5, 10, 12, 17]  # An epoch has 12 steps.
    for index in (1, len(checkpoints("run")) - 2):
        resume_from("run", index, *settings, config=config, ranks=2)
        assert_same_parameters("run", "resumed")
    train("every_step", APART, config=config, ranks=2)
    with pytest.raises(AssertionError):
        assert_same_parameters("run", "every_step", tolerance=1e-5)


@each_family
@pytest.mark.slow
def test_ranks_that_share_one_copy_have_nothing_to_average(data, config):
    train("every_step", config=config, ranks=2)
    train("averaged", "parallel.average_every=5", config=config, ranks=2)
    assert_same_parameters("every_step", "averaged")


@pytest.mark.slow
def test_an_outer_momentum_resumes_to_the_same_bits(data):
    settings = (APART, "parallel.average_every=5", "parallel.outer_momentum=0.5")
    train("run", *settings, "checkpoint.every_steps=15", "checkpoint.keep=100", ranks=2)
    resume_from("run", len(checkpoints("run")) - 2, *settings, ranks=2)
    assert_same_parameters("run", "resumed")


@pytest.mark.slow
def test_auto_follows_the_ranks_is_recorded_and_is_kept_on_other_ranks():
    write_data("data.h5", {"train": small_arrays(20_000, 1)})
    settings = ("batch_size=auto", "pretrain.epochs=0", "finetune.epochs=10", 'evaluate.relevance=""')
    settings += (APART, "parallel.average_every=4", "checkpoint.every_steps=1000")
    assert "Batches of 128 rows" in train("run", *settings, ranks=4).stderr
    chosen = tomllib.loads(Path("run/config.toml").read_text())
    assert chosen["batch_size"] == 128 and chosen["parallel"]["outer_momentum"] == 0.5
    assert len(log("run")) == 14
    resume_from("run", 0, *settings)
    assert Path("resumed/config.toml").read_text() == Path("run/config.toml").read_text()


@pytest.mark.slow
def test_gradients_may_travel_as_bfloat16(data):
    train("exact", APART, ranks=3)
    train("rounded", APART, "parallel.wire=bfloat16", ranks=3)
    assert_same_parameters("exact", "rounded", tolerance=2e-3)
    with pytest.raises(AssertionError):
        assert_same_parameters("exact", "rounded", tolerance=1e-5)


def test_neither_averaging_nor_a_rounding_wire_can_be_reproducible(data):
    assert "parallel.wire" in error_of(train("run", "reproducible=true", "parallel.wire=bfloat16", code=2))
    assert "average_every" in error_of(train("run", "reproducible=true", "parallel.average_every=2", code=2))


@pytest.mark.parametrize(
    "setting, factor",
    [("rate_factor=3", 3), ("warmup_steps=3", 1 / 4)],
)
def test_scaling_and_warm_up_multiply_the_first_steps_rate(setting, factor):
    write_data("data.h5", {"train": small_arrays(400, 1)})
    settings = (*PLAIN_SGD, "batch_size=400", "data.validation_fraction=0", "pretrain.epochs=0", "finetune.epochs=1")
    train("scaled", *settings, "finetune.learning_rate=0.5", f"parallel.{setting}")
    train("by_hand", *settings, f"finetune.learning_rate={0.5 * factor}")
    assert_same_parameters("scaled", "by_hand", tolerance=1e-7)


def test_the_log_accounts_for_no_more_time_than_passed_and_for_messages_only_where_there_are_some(data):
    """training/fit_test.cpp checks the exact shares, on a scripted clock."""
    for ranks in (None, 2):
        begin = time.monotonic()
        train(f"run{ranks}", APART, ranks=ranks)
        passed = time.monotonic() - begin
        times = [line["time"] for line in log(f"run{ranks}")]
        assert sum(sum(parts.values()) for parts in times) < passed
        for parts in times:
            assert list(parts) == ["compute", "communication", "waiting", "validation", "io"]
            assert min(parts.values()) >= 0 and min(parts["compute"], parts["io"]) > 0
            assert (parts["communication"] + parts["waiting"] > 0) == (ranks == 2)
