"""Neither the user's files nor a run's progress are lost, whatever else goes on."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from product import (
    BUILD,
    HARMONIUM,
    PROGRAM,
    assert_same_parameters,
    checkpoints,
    error_of,
    has_logged,
    launcher,
    metrics,
    parameters,
    run,
    small_arrays,
    snapshot,
    train,
    train_arguments,
    wait_until,
    write_data,
)

LONG = "pretrain.epochs=400"


def start(*arguments, ranks=None, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*launcher(ranks), PROGRAM, *arguments], stdin=subprocess.DEVNULL, text=True, **options)


def finish(job):
    errors = job.communicate(timeout=120)[1]
    return subprocess.CompletedProcess(job.args, job.returncode, "", errors)


@pytest.mark.parametrize("exists", [False, True])
def test_imports_into_one_file_at_once_all_arrive(exists):
    names = ["first", "second", "third", "fourth"]
    for value, name in enumerate(["earlier", *names]):
        np.savetxt(f"{name}.csv", np.full((20_000, 10), value), "%d", ",")
    if exists:
        run("import", "earlier.csv", "--out", "all.h5")
    jobs = [start("import", f"{name}.csv", "--out", "all.h5") for name in names]
    assert [finish(job).returncode for job in jobs] == [0] * 4
    with h5py.File("all.h5") as file:
        found = {name: np.unique(array).tolist() for name, array in file["train"].items()}
    assert found == {name: [value] for value, name in enumerate(["earlier", *names]) if exists or value > 0}
    assert not list(Path().glob(".*"))


WRITERS = {
    "embed": ["embed", "run", "--data", "other.h5", "--out"],
    "predict": ["predict", "run", "--data", "other.h5", "--out"],
    "generate": ["generate", "--train-rows", 5, "--test-rows", 0, "--out"],
    "scores": ["evaluate", "run", "--data", "other.h5", "--per-query"],
    "page": ["report", "run", "--out"],
    "table": ["report", "run", "--csv", "--out"],
}


@pytest.mark.slow
def test_a_verb_replaces_only_its_own_kind_of_output_unless_forced(data):
    train("run")
    shutil.copy("data.h5", "other.h5")
    shutil.copy("data.h5", "mine.h5ad")
    Path("notes.csv").write_text("id,row\n1,2\n")
    for kind, command in WRITERS.items():
        run(*command, kind)
        run(*command, kind)
    before = snapshot(".")
    for kind, command in WRITERS.items():
        for victim in {*WRITERS, "mine.h5ad", "notes.csv", "data.h5", "run/metrics.json", "run/model.h5"} - {kind}:
            assert victim in error_of(run(*command, victim, code=2))
    assert snapshot(".") == before
    for kind, command in WRITERS.items():
        Path("forced").write_text("mine")
        run(*command, "forced", "--force")
        assert Path("forced").stat().st_size == Path(kind).stat().st_size


def test_an_input_is_not_replaced_even_if_forced(data):
    write_data("side.h5", {split: {"real": arrays["real"]} for split, arrays in data.items()})
    train("run", "views.real.array=side.h5:real")
    for victim in ("data.h5", "side.h5", "run/model.h5"):
        assert "overwrite an input" in error_of(run("embed", "run", "--out", victim, "--force", code=2))


def test_synthetic_data_that_the_user_has_added_to_is_theirs():
    run("generate", "--train-rows", 3, "--test-rows", 0, "--out", "data.h5")
    with h5py.File("data.h5", "r+") as file:
        file["train/mine"] = [1, 2, 3]
    assert "--force" in error_of(run("generate", "--out", "data.h5", code=2))


def over_quota(files, call):
    mock = {"LD_PRELOAD": str(BUILD / "tests/libfull_quota.so"), "QUOTA_FILES": files, "QUOTA_CALL": call}
    return {**os.environ, **mock}


@pytest.mark.skipif("MANYWING_SANITIZED" in os.environ, reason="the sanitizers must be loaded first")
@pytest.mark.parametrize("call", ["close", "fsync"])
def test_a_full_quota_that_is_reported_late_fails_before_anything_is_replaced_or_pruned(data, call):
    stop = [*train_arguments("run", "checkpoint.keep=1"), "--time-limit", "0"]
    run(*stop, code=75)
    before = snapshot("run/checkpoints")
    assert "quota" in error_of(run(*stop, code=1, env=over_quota("/checkpoints/", call)))
    assert snapshot("run/checkpoints") == before
    assert "quota" in error_of(train("run", code=1, env=over_quota("model.h5", call)))
    assert not Path("run/model.h5").exists()

    train("run")
    np.savetxt("more.csv", np.ones((130, 2)), "%d", ",")
    run("embed", "run", "--out", "vectors.h5")
    before = snapshot(".")
    for command in (["embed", "run", "--out", "vectors.h5"], ["import", "more.csv", "--out", "data.h5"]):
        assert "quota" in error_of(run(*command, code=1, env=over_quota(command[-1] + ".", call)))
    assert snapshot(".") == before


def while_training(change, *settings):
    job = start(*train_arguments("run", LONG, *settings))
    wait_until(lambda: has_logged("run"))
    job.send_signal(signal.SIGSTOP)
    change()
    job.send_signal(signal.SIGCONT)
    return finish(job)


@pytest.mark.parametrize("victim", ["data.h5", "side.h5", "linked.h5"])
@pytest.mark.parametrize("how", ["overwritten", "truncated"])
def test_data_that_changes_during_a_run_is_an_error_and_the_run_is_kept(data, victim, how):
    write_data("side.h5", data)
    write_data("linked.h5", data)
    with h5py.File("data.h5", "r+") as file:
        del file["test/count"]
        file["test/count"] = h5py.ExternalLink("linked.h5", "/test/count")
    write_data("other.h5", {"train": small_arrays(130, 5), "test": small_arrays(60, 6)})
    shutil.copy(victim, "saved.h5")
    setting = "views.real.array=side.h5:real"
    change = {"overwritten": lambda: shutil.copy("other.h5", victim), "truncated": lambda: os.truncate(victim, 100)}
    result = while_training(change[how], setting)
    assert result.returncode == 2 and victim in error_of(result)
    assert Path("run/model.h5").exists() and checkpoints("run") and not Path("run/metrics.json").exists()
    shutil.copy("saved.h5", victim)
    assert "finished its training" in train("run", LONG, setting).stderr


def test_data_that_is_replaced_by_renaming_is_read_as_it_was(data):
    train("undisturbed", LONG)
    write_data("other.h5", {"train": small_arrays(130, 5), "test": small_arrays(60, 6)})
    assert while_training(lambda: os.replace("other.h5", "data.h5")).returncode == 0
    assert metrics("run") == metrics("undisturbed")


def test_a_finished_run_that_is_given_more_epochs_and_stopped_is_unfinished(data):
    train("run")
    run(*train_arguments("run", "finetune.epochs=9"), "--time-limit", "0", code=75)
    described = run("inspect", "run").stdout
    assert "an unfinished run" in described and "Results" not in described
    assert not Path("run/report.html").exists()
    assert "has not finished" in run("report", "run").stderr
    assert "has not finished" in run("embed", "run", "--out", "vectors.h5").stderr
    train("run", "finetune.epochs=9")
    assert "a finished run" in run("inspect", "run").stdout


def test_a_run_goes_on_when_nobody_reads_its_output(data):
    train("unbroken")
    reader, writer = os.pipe()
    os.close(reader)
    assert start(*train_arguments("run"), stdout=writer, stderr=writer).wait(120) == 0
    assert_same_parameters("unbroken", "run")
    assert start("search", "run", "--query-split", "train", stdout=writer, stderr=writer).wait(120) == 0
    os.close(writer)


def test_a_closed_terminal_stops_a_run_with_a_checkpoint_unless_it_is_under_nohup(data):
    for code, hangup in ((75, signal.SIG_DFL), (0, signal.SIG_IGN)):
        job = start(
            *train_arguments(f"run{code}", LONG), preexec_fn=lambda hangup=hangup: signal.signal(signal.SIGHUP, hangup)
        )
        wait_until(lambda code=code: has_logged(f"run{code}"))
        job.send_signal(signal.SIGHUP)
        assert finish(job).returncode == code and checkpoints(f"run{code}")


def test_a_harmonium_inherits_all_of_its_label_wing(data):
    train("source", "model=twh", config=HARMONIUM)
    still = [f"{table}.learning_rate=0" for table in ("joint", "views.real", "views.count", "views.tags")]
    run(*train_arguments("copy", "model=twh", *still, config=HARMONIUM), "--init-from", "source")
    assert "tasks/class/wing/visible_bias" in parameters("copy")
    assert_same_parameters("source", "copy")


def test_no_rank_of_a_library_user_waits_for_one_that_has_thrown(data):
    train_arguments("run")
    result = run("job.toml", "run", "callback", program=BUILD / "failing_rank", ranks=3, timeout=30)
    assert result.stdout.splitlines() == ["caught: the callback failed"] * 3
    assert checkpoints("run")[-1].stem.endswith("step3")
    result = run("job.toml", "other", "memory", program=BUILD / "failing_rank", ranks=3, timeout=30, code=1)
    assert "rank 1 ends the job" in result.stderr
