import os

import pytest
from gpus import emulated_gpu, gpu  # noqa: F401
from product import REAL_DATA, small_arrays, write_data

# Where MPI is linked to UCX, each start of the program would take 0.4 s for hooks that only InfiniBand needs.
os.environ.setdefault("UCX_MEM_EVENTS", "no")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tests, as CI does")
    parser.addoption("--release", metavar="PART", help="run only the long checks of that part of tests/release")


def is_chosen(item, options):
    release = item.get_closest_marker("release")
    if release or options.release:
        return bool(release) and release.args == (options.release,)
    return options.slow or not item.get_closest_marker("slow")


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_chosen(item, config.option)])
    items[:] = [item for item in items if is_chosen(item, config.option)]


def pytest_sessionfinish(session):
    """A release has not passed a check that was skipped."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.option.release and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _preloading_only_for_the_package(request, monkeypatch):
    """tests/run preloads the sanitizer into Python. The program has its own."""
    if "MANYWING_SANITIZED" in os.environ and request.path.parent.name != "python":
        monkeypatch.delenv("LD_PRELOAD", raising=False)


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
