"""Which launcher has started a process, and the ranks that it did not join."""

import os
import shutil
from pathlib import Path

import pytest
from product import MPI, PROGRAM, error_of, run, train, train_arguments

SLURM_STEP = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
OF_OTHER_MPI = (
    {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "3"}
    if MPI == "mpich"
    else {"PMI_RANK": "0", "PMI_SIZE": "3", "MPI_LOCALNRANKS": "3"}
)


def as_child_of(name, variables, *wrappers, **options):
    """Trains as the child of a shell that has the name of a launcher."""
    shutil.copy("/bin/sh", name)
    Path("start").write_text(
        "set -- " + " ".join(map(str, [*wrappers, PROGRAM, *train_arguments("run")])) + '\n"$@"\nexit\n'
    )
    return run("start", program=f"./{name}", env=os.environ | variables, **options)


@pytest.mark.parametrize("wrappers", [(), ("timeout", 60)], ids=["bare", "wrapped"])
def test_slurm_tasks_that_mpi_does_not_join_are_refused_before_writing(data, wrappers):
    assert "Use srun --mpi=" in error_of(as_child_of("slurmstepd", SLURM_STEP, *wrappers, code=2))
    assert not Path("run").exists()


def test_a_later_task_of_slurm_is_refused_even_in_a_script(data):
    assert "Slurm started 4 tasks" in error_of(as_child_of("bash", SLURM_STEP | {"SLURM_PROCID": "1"}, code=2))


def test_a_command_in_the_shell_of_a_step_trains_alone(data):
    assert "1 rank of" in as_child_of("bash", SLURM_STEP).stderr


def test_the_launcher_of_another_mpi_is_refused_before_writing(data):
    message = error_of(train("run", env=os.environ | OF_OTHER_MPI, code=2))
    assert "started 3 processes" in message and "that manywing was built with" in message
    assert not Path("run").exists()


def test_an_mpirun_inside_a_step_counts_its_own_ranks(data):
    assert "1 rank of" in train("run", ranks=1, env=os.environ | SLURM_STEP).stderr


def test_no_library_is_loaded_from_the_working_folder():
    for name in ("libz.so.1", "libm.so.6", "libcublas.so.13", "libmanywing_cuda.so"):
        Path(name).write_text("A folder of someone else's data could hold anything under this name.")
    assert "invalid ELF header" not in run("doctor").stdout
