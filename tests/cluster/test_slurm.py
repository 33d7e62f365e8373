import os
import shutil
import tempfile
from pathlib import Path

import pytest
from product import (
    assert_same_parameters,
    checkpoints,
    embed,
    has_logged,
    run,
    timeless_log,
    train,
    train_arguments,
    wait_until,
)
from slurm import running_slurm

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("slurmd"), reason="needs root, and launch/setup cluster"),
]
LONG = ("pretrain.epochs=1500", "finetune.epochs=100")


@pytest.fixture(scope="module")
def slurm():
    with tempfile.TemporaryDirectory() as folder, running_slurm(folder) as cluster:
        yield cluster


def output():
    return Path("job.out").read_text()


@pytest.mark.parametrize("launcher_name", ["srun", "mpirun"])
def test_a_signalled_job_requeues_itself_and_gives_the_unbroken_model(slurm, data, launcher_name):
    train("unbroken", *LONG, ranks=2)
    job = slurm.submit("train.sbatch", *train_arguments("run", *LONG)[1:], MANYWING_LAUNCHER=launcher_name)
    wait_until(lambda: has_logged("run"), 60)
    slurm("scancel", "--batch", "--signal=USR1", job)
    slurm.wait_for(job)
    assert (slurm.field(job, "JobState"), slurm.field(job, "Restarts")) == ("COMPLETED", "1"), output()
    assert all(words in output() for words in ("2 ranks", "Stopped", "Resuming", "Results on"))
    assert_same_parameters("unbroken", "run")
    assert timeless_log("unbroken") == timeless_log("run")


def test_a_cancelled_job_checkpoints_and_stays_cancelled(slurm, data):
    job = slurm.submit("train.sbatch", *train_arguments("run", "pretrain.epochs=100000")[1:])
    wait_until(lambda: has_logged("run"), 60)
    slurm("scancel", job)
    slurm.wait_for(job)
    assert (slurm.field(job, "JobState"), slurm.field(job, "Restarts")) == ("CANCELLED", "0"), output()
    assert checkpoints("run")


def test_jobs_that_get_nowhere_are_not_requeued_for_ever(slurm, data):
    arguments = [*train_arguments("run")[1:], "--time-limit", "0"]
    run("train", *arguments, code=75)
    job = slurm.submit("train.sbatch", *arguments)
    slurm.wait_for(job)
    assert (slurm.field(job, "JobState"), slurm.field(job, "Restarts")) == ("FAILED", "2"), output()
    assert "Not requeued" in output()


def test_bad_input_is_not_requeued(slurm, data):
    job = slurm.submit("train.sbatch", *train_arguments("run", "sead=1")[1:])
    slurm.wait_for(job)
    assert (slurm.field(job, "ExitCode"), slurm.field(job, "Restarts")) == ("2:0", "0"), output()
    assert output().count("manywing: error") == 1


def test_an_array_runs_seeds_and_sweeps(slurm, data):
    train("direct", "seed=2", ranks=2)
    Path("sweep.txt").write_text("# sizes\r\njoint.hidden=[3]\r\n\r\njoint.hidden=[5,4] seed=7\r\n")
    for more in (["seeds"], ["sweep", "--sweep", "sweep.txt"]):
        slurm.wait_for(slurm.submit("array.sbatch", "job.toml", *more, options=["--array=1-2"]))
    assert_same_parameters("direct", "seeds/2")
    assert [embed(f"sweep/{task}").shape[1] for task in (1, 2)] == [3, 4]
