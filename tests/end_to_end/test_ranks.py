import os
from pathlib import Path

import pytest
from product import assert_same_parameters, log, small_arrays, train, write_data


@pytest.mark.parametrize("rows, ranks", [(5, 3), (3, 4), (2500, 3)])
def test_every_row_counts_once_even_with_empty_ranks_or_several_blocks(rows, ranks):
    write_data("data.h5", {"train": small_arrays(rows, 1)})
    settings = ("data.validation_fraction=0", "pretrain.epochs=0", "finetune.epochs=1", "finetune.optimizer=sgd")
    train("alone", *settings)
    train("shared", *settings, ranks=ranks)
    assert {line["rows"] for line in log("shared")} == {rows}
    assert_same_parameters("alone", "shared", tolerance=1e-5)


@pytest.mark.parametrize("ranks", [None, 1, 2, 3])
@pytest.mark.slow
def test_ranks_times_threads_stays_within_the_cores(ranks):
    clean = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    write_data("data.h5", {"train": small_arrays(900, 1)})
    clean |= {"OMPI_MCA_hwloc_base_binding_policy": "none", "PRTE_MCA_hwloc_default_binding_policy": "none"}
    share = max(1, len(os.sched_getaffinity(0)) // (ranks or 1))
    settings = ("threads=0", "batch_size=200", "pretrain.epochs=0", "finetune.epochs=1")
    for units, expected in ((6000, min(share, 200 // (ranks or 1) // 8)), (12, 1)):
        result = train(f"run{units}", *settings, f"joint.hidden=[{units}]", ranks=ranks, env=clean)
        assert f"of {expected} thread" in result.stderr


@pytest.mark.skipif(" avx2 " not in Path("/proc/cpuinfo").read_text(), reason="needs AVX2")
def test_openblas_on_its_fallback_kernels_is_warned_of_once(data):
    result = train("run", ranks=2, env={**os.environ, "OPENBLAS_CORETYPE": "Prescott"})
    assert result.stderr.count("OPENBLAS_CORETYPE=Haswell") == 1
