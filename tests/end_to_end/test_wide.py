"""Sparse views and targets with many columns."""

import numpy as np
import pytest
import scipy.sparse
from marks import caps_memory
from product import (
    log,
    metrics,
    parameters,
    train,
    within,
    write_data,
)

from tables import resolved

WIDE = """
members = 1
batch_size = 20
data.file = "data.h5"
views.words = {type = "binary", hidden = [16]}
joint.hidden = [8]
tasks.class.type = "multiclass"
finetune = {schedule = "constant", dropout = 0.2, epochs = 3, learning_rate = 0.01, sparse_updates = true}
"""


def wide_arrays(rows, columns, seed, entries=6):
    """Synthetic rows whose class decides which third of some 600 of the columns they draw from."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    used = (3 * rng.integers(200, size=(rows, entries)) + kind[:, None]) * (columns // 600)
    starts = np.arange(rows + 1) * entries
    words = scipy.sparse.csr_matrix((np.ones(used.size, "f4"), used.ravel(), starts), (rows, columns))
    words.sum_duplicates()
    return {"words": words.sign(), "class": kind}


@pytest.fixture
def wide():
    arrays = {"train": wide_arrays(500, 1200, 1), "test": wide_arrays(200, 1200, 2)}
    write_data("data.h5", arrays)
    return arrays


def test_sparse_updates_learn_and_leave_the_weights_of_unseen_columns_alone(wide):
    train("start", "finetune.epochs=0", config=WIDE)
    train("sparse", config=WIDE)
    train("copies", "parallel.average_every=4", "parallel.shared_memory=false", config=WIDE, ranks=2)
    start, end = (parameters(name)["views/words/0/weight"] for name in ("start", "sparse"))
    assert np.array_equal(start[1::2], end[1::2]) and (start[::2] != end[::2]).any(axis=1).mean() > 0.9
    for name in ("sparse", "copies"):
        assert metrics(name)["tasks"]["class"]["accuracy"] > 0.95


@pytest.mark.parametrize("columns, expected", [(1200, False), (60_000, True)])
def test_a_network_takes_sparse_updates_where_a_batch_has_few_of_the_columns(columns, expected):
    write_data("data.h5", {"train": wide_arrays(300, columns, 1)})
    assert resolved()["finetune"]["sparse_updates"] == expected


@caps_memory
def test_a_sparse_target_of_a_million_columns_teaches_what_its_used_columns_do(wide):
    used = wide["train"]["words"][:, ::2]
    spread = scipy.sparse.csr_matrix((used.data, used.indices * 1600, used.indptr), (500, 1_000_000))
    write_data("data.h5", {"train": wide["train"] | {"spread": spread, "whole": used.toarray() + 1e-30}})
    for target in ("spread", "whole"):
        settings = ("batch_size=400", "threads=1", "tasks.class.type=neighbours", f"tasks.class.array={target}")
        train(target, *settings, config=WIDE, **within(1000))
    for part in (lambda line: line["loss"], lambda line: line["validation"]["loss"]):
        assert [*map(part, log("spread"))] == pytest.approx([*map(part, log("whole"))], rel=1e-3)


@caps_memory
@pytest.mark.slow
def test_a_few_long_rows_at_the_start_do_not_make_a_sparse_array_dense():
    arrays = wide_arrays(10_000, 120_000, 1)
    arrays["words"] = scipy.sparse.vstack([np.ones((10, 120_000), "f4"), arrays["words"][10:]], format="csr")
    write_data("data.h5", {"train": arrays})
    train("run", "finetune.epochs=1", "threads=1", config=WIDE, **within(1000))
    assert log("run")[0]["validation"]["accuracy"] > 0.9
