import fcntl
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from marks import slow
from product import (
    CONFIG,
    PROGRAM,
    assert_same_parameters,
    checkpoints,
    dense,
    error_of,
    kill_all,
    launcher,
    log,
    metrics,
    ranks_of,
    resume_from,
    small_arrays,
    snapshot,
    timeless_log,
    train,
    train_arguments,
    write_data,
)


@pytest.mark.parametrize("ranks", [None, slow(2)])
def test_a_killed_run_resumes_to_the_same_bits(data, ranks):
    settings = ("pretrain.epochs=20", "finetune.epochs=60")
    train("unbroken", *settings, ranks=ranks)
    command = [*launcher(ranks), PROGRAM, *train_arguments("killed", *settings, "checkpoint.every_steps=5")]
    for stage in ("views", "joint", "finetune"):
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            while not any(stage in path.name for path in checkpoints("killed")):
                assert job.poll() is None
                time.sleep(0.001)
            kill_all(ranks_of(job))
        assert not Path("killed/model.h5").exists()
    train("killed", *settings, ranks=ranks)
    assert_same_parameters("unbroken", "killed")
    assert timeless_log("unbroken") == timeless_log("killed")
    assert not list(Path("killed").rglob("*.partial"))


def test_under_a_falling_rate_the_best_epoch_is_kept_if_asked_for_and_survives_a_resume(data):
    falling = ("pretrain.epochs=0", "finetune.schedule=linear", "finetune.learning_rate=0.1", "finetune.epochs=40")
    settings = (*falling, "finetune.select=loss", "checkpoint.every_steps=50", "checkpoint.keep=1000")
    train("best", *settings)
    kept = min(reversed(log("best")), key=lambda line: line["validation"]["loss"])["epoch"]
    assert metrics("best")["validation"]["epoch"] == kept < 30
    for index in (0, len(checkpoints("best")) - 2):
        resume_from("best", index, *settings)
        assert_same_parameters("best", "resumed")
        assert metrics("best") == metrics("resumed")

    train("last", *falling)
    assert metrics("last")["validation"]["epoch"] == 40 and timeless_log("last") == timeless_log("best")
    with pytest.raises(AssertionError):
        assert_same_parameters("best", "last", tolerance=1e-3)


def test_a_finished_run_changes_nothing_even_without_its_checkpoints(data):
    first = train("run")
    for _ in range(2):
        before = snapshot("run")
        assert train("run").stdout == first.stdout
        assert snapshot("run") == before
        shutil.rmtree("run/checkpoints", ignore_errors=True)
    assert "finetune.epochs was 3 and is now 4" in error_of(train("run", "finetune.epochs=4", code=2))


@pytest.mark.parametrize(
    "before, after",
    [
        ("finetune.epochs=3", "finetune.epochs=6"),
        ("finetune.epochs=0", "finetune.epochs=2"),
        ("pretrain.epochs=2", "pretrain.epochs=3"),
        ("pretrain.epochs=0", "pretrain.epochs=1"),
        ("pretrain.epochs=2 pretrain.schedule=linear", "pretrain.epochs=3 pretrain.schedule=linear"),
    ],
)
def test_more_epochs_give_the_run_that_had_them_from_the_start(data, before, after):
    train("grown", *before.split())
    train("grown", *after.split())
    train("direct", *after.split())
    assert_same_parameters("grown", "direct")
    assert timeless_log("grown") == timeless_log("direct")
    assert metrics("grown") == metrics("direct")


@pytest.mark.parametrize(
    "change, words",
    [
        ("seed=2", "seed was 1 and is now 2"),
        ("finetune.epochs=1", "finetune.epochs was 3"),
        ("views.real.hidden=[3]", "views.real.hidden was [9]"),
        ("views.tags.enabled=false", "views.tags.type"),
        ("batch_size=5", "batch_size"),
    ],
)
def test_changed_settings_are_refused_by_name(data, change, words):
    train("run")
    before = snapshot("run")
    assert words in error_of(train("run", change, code=2))
    assert snapshot("run") == before


def test_changed_data_is_refused_by_name_but_a_moved_file_is_not(data):
    train("run")
    data["train"]["tags"] = dense(data["train"]["tags"])
    write_data("moved.h5", data)
    train("run", "data.file=moved.h5")
    data["train"]["count"][129, 3] += 1
    write_data("data.h5", data)
    assert "/train/count" in error_of(train("run", code=2, ranks=2))


def test_a_damaged_checkpoint_is_skipped_with_a_warning(data):
    train("whole")
    shutil.copytree("whole", "run", ignore=shutil.ignore_patterns("model.h5"))
    newest = checkpoints("run")[-1]
    newest.write_bytes(newest.read_bytes()[:-100])
    assert train("run").stderr.count(f"warning: {newest} is damaged") == 1
    assert_same_parameters("whole", "run")


def test_only_the_last_few_checkpoints_and_the_ends_of_stages_stay(data):
    train("run", "checkpoint.every_steps=1", "checkpoint.keep=2")
    assert [path.stem for path in checkpoints("run")] == [
        "000024-views0-end",
        "000048-joint0-end",
        "000083-finetune0-step35",
        "000084-finetune0-end",
    ]


@pytest.mark.slow
def test_a_second_writer_is_refused(data):
    train("run")
    with open("run/.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another job" in error_of(train("run", "finetune.epochs=9", code=2))


def test_a_finished_run_measures_changed_test_rows_and_mends_its_metrics(data):
    train("run")
    model = snapshot("run")[Path("run/model.h5")]
    write_data("data.h5", {**data, "test": small_arrays(25, 4)})
    Path("run/metrics.json").write_text("")
    assert "25 test rows" in train("run").stdout
    assert snapshot("run")[Path("run/model.h5")] == model


@pytest.mark.parametrize(
    "name", ["config.toml", "model.h5", "metrics.json", "log.jsonl", "checkpoints/000010-other.h5"]
)
def test_the_files_of_others_are_never_overwritten(data, name):
    Path("run/checkpoints").mkdir(parents=True)
    Path("run", name).write_text("mine")
    assert f"run/{name} is not part of" in error_of(train("run", code=2))
    assert Path("run", name).read_text() == "mine"


def test_a_config_in_its_own_run_folder_stays_as_it_is(data):
    Path("config.toml").write_text(CONFIG)
    for epochs in (3, 4):
        train(".", f"finetune.epochs={epochs}", config=Path("config.toml"))
    assert Path("config.toml").read_text() == CONFIG and len(log(".", "finetune")) == 4
