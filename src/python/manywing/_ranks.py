"""Training on the ranks of an mpi4py communicator."""

import contextlib
from collections.abc import Iterator
from typing import Any

from . import _core


def is_root(comm: Any) -> bool:
    return comm is None or comm.Get_rank() == 0


def require_communicator(comm: Any) -> None:
    if comm is not None and not (hasattr(comm, "py2f") and comm and comm.Is_intra()):
        raise ValueError(f"comm must be a communicator of mpi4py, such as MPI.COMM_WORLD, but is {comm!r}.")


@contextlib.contextmanager
def on_all_or_none(comm: Any) -> Iterator[None]:
    """An error on one rank is raised on all, because the others would wait for it for ever."""
    try:
        yield
    except BaseException as error:
        if comm is not None:
            comm.allgather(str(error) or repr(error))
        raise
    for rank, message in enumerate([] if comm is None else comm.allgather(None)):
        if message is not None:
            raise ValueError(f"On rank {rank}: {message}")


@contextlib.contextmanager
def ranks_of(comm: Any) -> Iterator[_core.Ranks | None]:
    if comm is None:
        yield None
        return
    from mpi4py import MPI

    from . import _mpi

    theirs = MPI.Get_library_version().strip("\0 \n")
    is_same_kind = _mpi.is_open_mpi == (MPI.get_vendor()[0] == "Open MPI")
    if not is_same_kind or _mpi.library_version().strip() != theirs:
        raise ValueError(
            f"mpi4py uses another MPI than manywing was built with: {theirs.splitlines()[0]}. Build both with one MPI."
        )
    job = _mpi.Job(comm.py2f())
    try:
        yield job.ranks()
    finally:
        job.close()
