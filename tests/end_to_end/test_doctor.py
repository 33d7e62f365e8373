"""`doctor`, and the warnings of `train` about cores."""

import os
import re
import socket
from pathlib import Path

import pytest
from product import PROGRAM, error_of, run, train


def on_one_core(*arguments, **options):
    return run("-c", min(os.sched_getaffinity(0)), PROGRAM, *arguments, program="taskset", **options)


def test_it_tells_what_the_ranks_have_and_leaves_nothing_behind():
    said = run("doctor", "--out", "runs/first", ranks=2).stdout
    assert said.count("2 ranks on 1 host") == 1 and "An allreduce takes" in said
    row = next(line.split() for line in said.splitlines() if line.startswith(socket.gethostname()))
    assert row[1] == "2" and float(row[6]) > 0.1 and float(row[7]) > 0.1
    assert f"is in {Path.cwd().resolve()} (" in said and "It locks, and it syncs" in said
    assert re.search(r"^HDF5 \d+\.\d+\.\d+\nOpenBLAS \S+ with", said, re.MULTILINE)
    assert not os.listdir()


@pytest.mark.slow
def test_ranks_on_one_core_are_told_of_by_doctor_and_by_train(data):
    assert "2 ranks fight for 1 core" in on_one_core("doctor", ranks=2).stdout
    train("first")
    said = on_one_core("train", "job.toml", "--out", "run", "--set", "pretrain.epochs=0", "--quiet", ranks=2).stderr
    assert said.count("warning: The ranks fight for cores") == 1


def test_more_threads_than_cores_are_warned_of(data):
    assert "fight" not in train("first").stderr
    assert (
        "The threads fight for cores" in on_one_core("train", "job.toml", "--out", "run", "--set", "threads=2").stderr
    )


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_cores_that_would_stay_idle_are_named():
    limits = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    assert "Unset OMP_NUM_THREADS" in run("doctor", env=os.environ | limits).stdout


def test_a_file_is_no_run_folder():
    Path("notes").write_text("mine")
    assert "notes is a file" in error_of(run("doctor", "--out", "notes/run", ranks=2, code=2))
