import os

import pytest
from product import REAL_DATA, small_arrays, write_data

# Where MPI is linked to UCX, each start of the program would take 0.4 s for hooks that only InfiniBand needs.
os.environ.setdefault("UCX_MEM_EVENTS", "no")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take minutes")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if "slow" in item.keywords:
                item.add_marker(pytest.mark.skip(reason="slow: run with --slow"))


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    """Writes data.h5, and gives its arrays by split."""
    splits = {"train": small_arrays(130, 1), "test": small_arrays(60, 2)}
    write_data("data.h5", splits)
    return splits


@pytest.fixture
def real_data():
    if not (REAL_DATA / "nuswide-sample").is_dir():
        pytest.skip("the real data is absent: set MANYWING_DATA")
    return REAL_DATA
