import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from gpus import EMULATION
from hosts import hosts_or_skip
from product import (
    MPI,
    PROGRAM,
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
    pytest.mark.release("cluster"),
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


@pytest.fixture
def two_nodes():
    with hosts_or_skip(2), tempfile.TemporaryDirectory() as folder, running_slurm(folder, hosts=2) as cluster:
        yield cluster


@pytest.mark.parametrize("launcher_name", ["srun", "mpirun"])
def test_two_nodes_with_two_tasks_each_train_on_four_ranks_and_requeue_to_the_same_bits(two_nodes, data, launcher_name):
    def submit(out):
        # MPICH does not yield while it waits, so its steps are slow on shared cores.
        arguments = train_arguments(out, f"pretrain.epochs={8 if MPI == 'mpich' else 200}")[1:]
        options = ["-N2", "--ntasks-per-node=2"]
        return two_nodes.submit("train.sbatch", *arguments, options=options, MANYWING_LAUNCHER=launcher_name)

    two_nodes.wait_for(submit("unbroken"))
    job = submit("run")
    wait_until(lambda: has_logged("run"), 60)
    two_nodes("scancel", "--batch", "--signal=USR1", job)
    two_nodes.wait_for(job)
    assert [two_nodes.field(job, name) for name in ("JobState", "Restarts")] == ["COMPLETED", "1"], output()
    assert output().count("4 ranks") == 3 and "Resuming" in output()
    assert_same_parameters("unbroken", "run")
    assert timeless_log("unbroken") == timeless_log("run")


@pytest.mark.parametrize("launcher_name", ["srun", "mpirun"])
@pytest.mark.parametrize("gpus", [1, 2])
def test_a_job_with_gpus_has_a_rank_for_each(two_nodes, data, launcher_name, gpus):
    arguments = train_arguments("run", "device=cuda")[1:]
    variables = {"MANYWING_LAUNCHER": launcher_name, "MANYWING_CUDA_MODULE": EMULATION}
    job = two_nodes.submit("train.sbatch", *arguments, options=["-N2", f"--gpus-per-node={gpus}"], **variables)
    two_nodes.wait_for(job)
    assert two_nodes.field(job, "JobState") == "COMPLETED", output()
    assert f"{2 * gpus} ranks of 1 thread; Emulated GPU" in output()


def test_doctor_sees_both_of_two_nodes(two_nodes):
    said = two_nodes("srun", "-N2", "--ntasks-per-node=2", PROGRAM, "doctor")
    assert "4 ranks on 2 hosts" in said and "\nhost2 " in said and "It locks, and" in said


def test_srun_without_mpi_is_refused_but_a_command_in_its_shell_trains_alone(slurm, data):
    command = [PROGRAM, *train_arguments("run")]
    slurm("srun", "-n2", "--mpi=none", "--error=job.out", *command, check=False)
    assert "Use srun --mpi=" in output() and not Path("run").exists()
    # Only the first task has the terminal. The shells of the others would get no command.
    Path("typed").write_text(
        f'[ "$SLURM_PROCID" = 0 ] || exit 0\nrm -rf run\n{shlex.join(map(str, command))} 2>$1\nexit\n'
    )
    for mpi in ("none", "pmix"):
        slurm("script", "-qec", f"srun -n2 --mpi={mpi} --pty bash typed {mpi}.out", "/dev/null")
        assert "1 rank of" in Path(f"{mpi}.out").read_text()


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
