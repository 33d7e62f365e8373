"""The tests that are written in C++."""

import os

import pytest
from marks import slow
from product import BUILD, run

SHARDS = 4


def run_gtest(name, **options):
    """GoogleTest tells of failures on its standard output, where `run` does not look."""
    return run("-c", 'exec "$0" --gtest_brief=1 >&2', BUILD / name, program="sh", **options).stderr


@pytest.mark.parametrize("shard", range(SHARDS))
def test_the_units(shard):
    share = {"GTEST_TOTAL_SHARDS": str(SHARDS), "GTEST_SHARD_INDEX": str(shard)}
    assert "[  PASSED  ]" in run_gtest("unit_tests", env=os.environ | share, timeout=1800)


@pytest.mark.parametrize("ranks", [slow(2), 3])
def test_the_collective_and_the_reducers(ranks):
    assert run_gtest("parallel_tests", ranks=ranks).count("[  PASSED  ]") == ranks


@pytest.mark.slow
@pytest.mark.skipif("MANYWING_SANITIZED" in os.environ, reason="ThreadSanitizer excludes the other sanitizers")
def test_the_threads_of_evaluation_and_training_have_no_data_race():
    # ThreadSanitizer cannot start where addresses are as random as on recent kernels.
    assert run("-R", BUILD / "races", program="setarch").stdout == "3 threads, 1500 queries, 1500 searches, 40 steps\n"
