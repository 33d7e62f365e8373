import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from marks import release, slow
from product import (
    CONFIG,
    MPI,
    PROGRAM,
    assert_same_parameters,
    checkpoints,
    error_of,
    has_logged,
    is_alive,
    kill_all,
    launcher,
    log,
    processor_seconds,
    ranks_of,
    reseal,
    run,
    small_arrays,
    snapshot,
    timeless_log,
    train,
    train_arguments,
    wait_until,
    write_data,
)

LONG = ("pretrain.epochs=1200", "finetune.epochs=100")


def start(out, *settings, ranks=2, more=()):
    command = [*launcher(ranks), PROGRAM, *train_arguments(out, *settings), *more]
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.slow
def test_a_signal_to_one_rank_or_to_mpirun_stops_all_with_a_checkpoint(data):
    train("unbroken", *LONG, ranks=2)
    for number, target in ((signal.SIGUSR1, 1), (signal.SIGTERM, 0), (signal.SIGINT, 1), (signal.SIGUSR1, None)):
        before = len(log("run")) if has_logged("run") else 0
        job = start("run", *LONG)
        wait_until(lambda before=before: has_logged("run", before + 1))
        os.kill(job.pid if target is None else ranks_of(job)[target], number)
        assert job.communicate(timeout=60)[1].count("Stopped in the stage") == 1
        assert job.returncode == 75
    train("run", *LONG, ranks=2)
    assert_same_parameters("unbroken", "run")
    assert timeless_log("unbroken") == timeless_log("run")


def test_a_time_limit_stops_the_run_and_each_try_gets_further(data):
    arguments = [*train_arguments("run"), "--time-limit"]
    for step in (1, 2):
        run(*arguments, "0s", code=75)
        assert checkpoints("run")[-1].stem.endswith(f"views0-step{step}")
    assert "--time-limit cannot be" in error_of(run(*arguments, "soon", code=2, ranks=2))
    run(*arguments, "1-00:00:00")
    train("unbroken")
    assert_same_parameters("unbroken", "run")


def test_a_stalled_rank_ends_the_job_and_the_message_says_what_was_waited_for(data):
    job = start("run", "pretrain.epochs=1000000", more=["--stall-timeout", "1"])
    wait_until(lambda: has_logged("run"))
    ranks = ranks_of(job)
    os.kill(ranks[1], signal.SIGSTOP)
    assert re.search(r"rank \d on \S+ has waited 1 s for the other ranks while \w+ing", job.communicate(timeout=60)[1])
    # MPICH's launcher may mix in the signal with which it ended the stalled rank.
    assert job.returncode == 1 or (MPI == "mpich" and job.returncode == 1 | signal.SIGKILL)
    wait_until(lambda: not any(is_alive(pid) for pid in ranks))


@pytest.mark.slow
def test_the_watchdog_needs_no_help_from_mpirun(data):
    job = start("run", "pretrain.epochs=1000000", more=["--stall-timeout", "1"])
    wait_until(lambda: has_logged("run"))
    ranks = ranks_of(job)
    try:
        os.kill(job.pid, signal.SIGSTOP)
        os.kill(ranks[0], signal.SIGKILL)
        wait_until(lambda: not is_alive(ranks[1]))
    finally:
        os.kill(job.pid, signal.SIGCONT)
        job.communicate(timeout=60)


def test_a_rank_that_hangs_in_its_own_work_is_a_stall(data):
    os.mkfifo("never.toml")
    result = run("train", "never.toml", "--out", "run", "--stall-timeout", 1, ranks=2, code=1, timeout=60)
    assert "reading the config" in result.stderr


@pytest.mark.slow
def test_a_rank_sleeps_while_it_waits_for_the_first(data):
    os.mkfifo("slow.toml")
    command = [*launcher(2), PROGRAM, "train", "slow.toml", "--out", "run"]
    job = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with Path("slow.toml").open("w") as config:
        ranks = ranks_of(job)
        before = sum(map(processor_seconds, ranks))
        time.sleep(1)
        used = sum(map(processor_seconds, ranks)) - before
        config.write(CONFIG)
    assert job.wait(60) == 0
    assert len(ranks) == 2 and used < 0.3


@pytest.mark.slow
def test_a_long_evaluation_is_no_stall(data):
    write_data("data.h5", {**data, "test": small_arrays(24_000, 2)})
    job = start("run", "evaluate.max_queries=0", more=["--stall-timeout", "1"])
    wait_until(Path("run/model.h5").exists, 60)
    begin = time.monotonic()
    errors = job.communicate(timeout=600)[1]
    assert job.returncode == 0, errors
    if time.monotonic() - begin < 1.5:
        pytest.skip("this machine evaluates faster than the timeout")


def test_an_error_in_the_evaluation_ends_the_waiting_ranks_too(data):
    train("run")
    os.remove("run/metrics.json")
    os.mkdir("run/metrics.json")
    assert "metrics.json" in error_of(train("run", ranks=3, code=2, timeout=60))


@pytest.mark.parametrize("seed", [slow(0), *(release("kills", seed) for seed in range(1, 21))])
def test_kills_at_random_moments_never_lose_or_change_a_run(data, seed):
    """Ten kills for each seed. With a checkpoint at every step, most kills land in a save."""
    settings = ("reproducible=true", "pretrain.epochs=8", "finetune.epochs=8", "checkpoint.every_steps=1")
    train("unbroken", *settings, "checkpoint.every_steps=0")
    chance, kills, runs = random.Random(seed), 0, 0
    while kills < 10:
        before = checkpoints("run")
        job = start("run", *settings, ranks=chance.choice([None, None, 2, 3]))
        if chance.random() < 0.8:
            wait_until(lambda before=before, job=job: checkpoints("run") != before or job.poll() is not None)
        time.sleep(chance.uniform(0, 0.15))
        victims = ranks_of(job) if job.poll() is None else []
        kill_all(chance.choice([victims, victims[:1], victims[-1:]]))
        errors = job.communicate(timeout=60)[1]
        assert "damaged" not in errors and "manywing: error" not in errors and "Signal:" not in errors
        wait_until(lambda victims=victims: not any(map(is_alive, victims)))
        assert checkpoints("run")[-1:] >= before[-1:]
        if job.returncode != 0:
            kills += 1
            continue
        assert_same_parameters("unbroken", "run")
        assert timeless_log("unbroken") == timeless_log("run")
        shutil.rmtree("run")
        runs += 1
    train("run", *settings)
    assert_same_parameters("unbroken", "run")
    assert timeless_log("unbroken") == timeless_log("run")
    print(f"{kills} kills in {runs + 1} runs")


@pytest.fixture
def resize_disk():
    def mount(*options):
        return subprocess.run(["mount", *options, "disk"], capture_output=True).returncode == 0

    os.mkdir("disk")
    if not mount("-t", "tmpfs", "tmpfs"):
        pytest.skip("cannot mount a tmpfs")
    yield lambda size: mount("-o", f"remount,size={size}")
    subprocess.run(["umount", "disk"], check=True)


def test_a_disk_that_fills_at_any_point_costs_nothing(data, resize_disk):
    settings = ("checkpoint.every_steps=20", "checkpoint.keep=1000")
    train("unbroken", *settings)
    failed = set()
    for size in range(4, 2000, 24):
        assert resize_disk(f"{size}k")
        result = subprocess.run([PROGRAM, *train_arguments("disk/run", *settings)], capture_output=True, text=True)
        if result.returncode == 0:
            break
        assert result.returncode == 1 and "No space left" in error_of(result) and "damaged" not in result.stderr
        failed.add(re.search(r"run/(\w+)", error_of(result))[1])
    assert {"checkpoints", "model"} <= failed
    assert_same_parameters("unbroken", "disk/run")
    assert timeless_log("unbroken") == timeless_log("disk/run")

    assert resize_disk(f"{size + 24}k")
    Path("disk/out.h5").write_text("earlier")
    for command in (["generate", "--train-rows", 3000], ["embed", "unbroken", "--data", "large.h5"]):
        write_data("large.h5", {"test": small_arrays(5000, 3)})
        assert "No space left" in error_of(run(*command, "--out", "disk/out.h5", "--force", code=1))
        assert Path("disk/out.h5").read_text() == "earlier" and sorted(os.listdir("disk")) == ["out.h5", "run"]


def test_a_checkpoint_of_a_newer_format_is_refused_and_left_alone(data):
    train("run")
    reseal(checkpoints("run")[-1], lambda file: file.attrs.modify("format_version", 99))
    before = snapshot("run")
    assert "format version 99" in error_of(train("run", code=2))
    assert snapshot("run") == before
