import fcntl

import h5py
import numpy as np
import pytest
import scipy.sparse
from product import dense, embed, error_of, metrics, put, train


def as_matlab(group, values):
    put(group, "tags", values.T.astype("f8")).attrs["MATLAB_class"] = np.bytes_("double")


def as_unsorted_csr_with_repeats(group, values):
    """Each row lists its columns backwards and then forwards, with half of the value each time."""
    columns = [np.r_[np.flatnonzero(row)[::-1], np.flatnonzero(row)] for row in values]
    sparse = put(group, "tags", scipy.sparse.csr_matrix(values))
    put(sparse, "indices", np.concatenate(columns))
    put(sparse, "data", np.full(2 * values.sum(), 0.5))
    put(sparse, "indptr", 2 * sparse["indptr"][()])


def as_unmarked_csc(group, values):
    del put(group, "tags", scipy.sparse.csc_matrix(values)).attrs["encoding-type"]


def as_compressed(group, values):
    del group["tags"]
    group.create_dataset("tags", data=values, chunks=(7, 9), compression="gzip", shuffle=True, fletcher32=True)


def test_one_matrix_gives_the_same_embedding_however_it_is_stored(data):
    train("run")
    expected = embed("run")
    values = dense(data["test"]["tags"])
    forms = [
        lambda group, x, kind=kind: put(group, "tags", x.astype(kind)) for kind in ("?", "u1", ">i4", "f2", ">f4", "f8")
    ]
    forms += [as_matlab, as_unsorted_csr_with_repeats, as_unmarked_csc, as_compressed]
    forms += [
        lambda group, x: put(group, "tags", scipy.sparse.csc_matrix(x)),
        lambda group, x: put(group, "tags", x.reshape(60, 5, 8)),
    ]
    for store in forms:
        with h5py.File("data.h5", "r+") as file:
            store(file["test"], values)
        assert np.array_equal(embed("run"), expected)


@pytest.mark.parametrize(
    "part, index, value",
    [("indptr", 5, 0), ("indptr", 5, 10**6), ("indptr", -1, 3), ("indices", 4, 40), ("indices", 4, -1)],
)
def test_broken_sparse_structure_is_refused(data, part, index, value):
    with h5py.File("data.h5", "r+") as file:
        file["train/tags"][part][index] = value
    assert "is broken" in error_of(train("run", code=2))


def test_a_missing_filter_is_named(data):
    with h5py.File("data.h5", "r+") as file:
        del file["train/real"]
        file["train"].create_dataset(
            "real", (130, 6), "f4", chunks=(10, 6), compression=32123, allow_unknown_filter=True
        )
    assert "number 32123" in error_of(train("run", code=2))


def test_an_input_opens_although_it_cannot_be_locked(data):
    with open("data.h5") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        train("run")
    assert metrics("run")["protocol"]["rows"] == 60
