"""The check of a run's memory: what cannot fit is refused at the start, and what can is not."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from marks import caps_memory, release, slow
from product import PROGRAM, error_of, launcher, ranks_of, train, train_arguments, within, write_data

pytestmark = caps_memory

CONFIG = 'data.file = "data.h5"\nviews.x.type = "real"\npretrain.epochs = 1\nfinetune.epochs = 1'
# Megabytes for a small run, of which OpenBLAS maps 136 for the report.
LITTLE = 336


def write_ones(rows, columns):
    """It takes no room on the disk."""
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("train/x", (rows, columns), "f4", chunks=(100, columns), fillvalue=1)


def sparse_rows(rng, rows, columns, entries):
    where = np.sort(rng.integers(columns, size=(rows, entries)))
    parts = (np.ones(where.size, "f4"), where.ravel(), np.arange(rows + 1) * entries)
    matrix = scipy.sparse.csr_matrix(parts, (rows, columns))
    matrix.sum_duplicates()
    return matrix.sign()


def test_a_shard_that_cannot_fit_is_refused_with_the_ranks_that_would_do():
    write_ones(10_000_000, 1000)
    message = error_of(train("run", config=CONFIG, code=2, ranks=2, **within(2000)))
    # 10 million rows of 1,000 inputs and 200 hidden units are 48 GB, in 100 lanes of which three fit on a rank.
    assert 24 <= float(re.search(r"at least (\S+) GB", message)[1]) < 27
    assert "the training rows" in message and "data.memory" in message and "34 ranks would do" in message


@pytest.mark.parametrize("rows, cause", [(2_000_000_000, "Their numbers alone"), (100_000_000, "data.memory")])
def test_far_too_many_rows_are_refused_before_any_is_looked_at(rows, cause):
    write_ones(rows, 10)
    assert cause in error_of(train("run", config=CONFIG, code=2, timeout=20, **within(2000)))


@pytest.mark.parametrize(
    "settings, remedy",
    [
        (("batch_size=27000", "tasks.class.type=neighbours"), "Lower batch_size"),
        (("model=mmh", "tasks.class.type=multiclass", "joint.hidden=100000"), "Lower joint.hidden"),
        (("views.wide.type=binary", "views.wide.hidden=40"), "smaller `hidden`"),
        (("views.x.transform=['pca:20000']",), "Set data.memory"),
    ],
)
def test_a_refusal_names_the_remedy_for_the_largest_need(settings, remedy):
    rng = np.random.default_rng(1)
    arrays = {"x": rng.random((30_000, 4)), "class": np.arange(30_000) % 3, "wide": sparse_rows(rng, 30_000, 10**7, 2)}
    write_data("data.h5", {"train": arrays})
    settings = ("pretrain.epochs=0", "tasks.class.type=multiclass", *settings) if "wide" in settings[0] else settings
    assert remedy in error_of(train("run", *settings, config=CONFIG, code=2, **within(2000)))
    assert not list(Path("run").rglob("*.h5"))


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_last_stage_that_no_host_can_hold_is_refused_before_the_first_begins(ranks):
    # Comparing each row of the batch with each other takes terabytes. No ulimit is set.
    write_data("data.h5", {"train": {"x": np.random.default_rng(1).random((1_000_000, 2), "f4")}})
    settings = ("batch_size=1000000", "tasks.x.type=neighbours", "views.x.hidden=1", "joint.hidden=1", "threads=1")
    result = train("run", *settings, "data.max_validation_rows=10", config=CONFIG, code=2, ranks=ranks)
    assert "each needs at least" in error_of(result) and "Lower batch_size" in error_of(result)
    assert "epoch" not in result.stderr and not list(Path("run").rglob("*.h5"))


@pytest.mark.slow
def test_sparse_rows_are_counted_and_not_guessed_from_the_first():
    rng = np.random.default_rng(1)
    x = scipy.sparse.vstack([sparse_rows(rng, 1000, 5000, 1), sparse_rows(rng, 85_000, 5000, 500)], format="csr")
    write_data("data.h5", {"train": {"x": x}})
    settings = ("views.x.type=binary", "views.x.hidden=2", "threads=1", "data.max_validation_rows=10")
    assert "the training rows" in error_of(train("run", *settings, config=CONFIG, code=2, **within(LITTLE)))


@pytest.mark.slow
def test_an_array_that_is_stored_by_column_counts_whole_whatever_the_limit_on_rows():
    x = sparse_rows(np.random.default_rng(1), 40_000, 5000, 300)
    settings = ("views.x.type=binary", "views.x.hidden=2", "joint.hidden=2", "threads=1", "data.memory=20MB")
    settings += ("data.max_validation_rows=10",)
    write_data("data.h5", {"train": {"x": x.tocsc()}})
    assert "Store them as CSR" in error_of(train("run", *settings, config=CONFIG, code=2, **within(LITTLE)))
    write_data("data.h5", {"train": {"x": x}})
    train("run", *settings, config=CONFIG, **within(LITTLE))


def write_random_job(rng):
    """Synthetic data and settings of which one or two parts are large. Returns the settings."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def size(least, most):
        return int(least * (max(least, most) / least) ** rng.random() ** 0.5)

    rows = size(1000, 400_000)
    is_sparse = pick(False, True)
    kind = pick("relu", "relu", "rbm", "harmonium")
    most_work = 5e10 / rows
    columns = size(2000, 1e6 if kind == "relu" else most_work / 200) if is_sparse else size(20, min(8000, 2e8 / rows))
    hidden = size(8, min(2000, 4e7 / columns, most_work / (300 if is_sparse and kind == "relu" else 3 * columns)))
    top, classes = size(8, min(1000, most_work / hidden / 4)), pick(3, 10, size(10, min(2000, most_work / 200)))
    entries = size(3, min(columns // 20, 1e7 / rows))

    def arrays(count):
        x = sparse_rows(rng, count, columns, entries) if is_sparse else rng.random((count, columns), "f4")
        return {"x": x, "class": rng.integers(classes, size=count), "labels": sparse_rows(rng, count, classes, 2)}

    write_data("data.h5", {"train": arrays(rows), "test": arrays(pick(200, rows // 4))})
    settings = [f"views.x.type={'binary' if is_sparse else 'real'}", f"joint.hidden={top}"]
    settings += [f"batch_size={pick(100, size(100, min(8000, 2e8 / rows, 1e8 / columns)))}", "evaluate.max_queries=500"]
    settings += pick((), ("evaluate.relevance=class",)) + pick((), (), ("data.memory=100MB",))
    settings += pick((), ("parallel.shared_memory=false",), ("reproducible=true",))
    if not is_sparse and columns < 1000 and rows < 50_000:
        settings += pick((), ("views.x.transform=['pca:100']",), ("views.x.transform=['rbf:500']",))
    if kind == "harmonium":
        topics = min(top, hidden, 200)
        return [
            *settings,
            f"model={'mmh' if classes * rows * topics < 2e7 else 'twh'}",
            "tasks.class.type=multiclass",
            f"joint.hidden={topics}",
        ]
    settings.append(f"views.x.hidden={hidden}")
    settings += pick(("tasks.class.type=multiclass",), ("tasks.labels.type=multilabel",), ("tasks.x.type=neighbours",))
    settings += pick((), ("finetune.optimizer=sgd",), ("finetune.freeze=views",), ("finetune.epochs=2",))
    if kind == "relu":
        is_wide = "true" if rows * columns * hidden > 1e11 else pick("true", "false")
        settings += ["model=network", "pretrain.epochs=0", f"finetune.sparse_updates={is_wide}"]
    return settings


def run_capped(out, settings, ranks, cap):
    """Returns the exit code, the messages, and the most that a rank mapped."""
    limit = ["prlimit", f"--as={int(cap)}"]
    command = [*launcher(ranks), *limit, PROGRAM, *train_arguments(out, *settings, config=CONFIG)]
    peak = 0
    with open("messages", "w+") as messages, subprocess.Popen(command, stdout=messages, stderr=messages) as job:
        while job.poll() is None:
            for pid in ranks_of(job) if ranks else [job.pid]:
                try:
                    found = re.search(r"VmPeak:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                except OSError:
                    continue
                peak = max(peak, 1024 * int(found[1]) if found else 0)
            time.sleep(0.02)
    return job.returncode, Path("messages").read_text(), peak


def assert_refused_at_the_start_or_finished(settings, ranks, rng):
    code, messages, peak = run_capped("free", settings, ranks, 1e11)
    assert code == 0, messages
    code, messages, _ = run_capped("roomy", settings, ranks, 1.5 * peak)
    assert code == 0, messages
    for share in (0.99, rng.uniform(0.85, 1.25)):
        code, messages, _ = run_capped(f"tight{share}", settings, ranks, share * peak)
        assert code == 0 or (code == 2 and "each needs" in messages and "epoch" not in messages), messages
    # Sixty such folders would fill a disk.
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("seed", [slow(0), slow(1), *(release("shapes", seed) for seed in range(2, 60))])
def test_under_any_cap_a_run_is_refused_at_the_start_or_finishes(seed):
    rng = np.random.default_rng(seed)
    settings, ranks = write_random_job(rng), (None, None, 2)[seed % 3]
    assert_refused_at_the_start_or_finished(settings, ranks, rng)


@pytest.mark.slow
@pytest.mark.parametrize("rows, columns, is_sparse", [(20_000, 200, False), (4000, 5000, False), (4000, 60_000, True)])
def test_the_memory_of_an_imputer_is_known_at_the_start(rows, columns, is_sparse):
    rng = np.random.default_rng(1)
    x = sparse_rows(rng, rows, columns, 50) if is_sparse else rng.random((rows, columns), "f4")
    write_data("data.h5", {"train": {"x": x}, "test": {"x": x[:200]}})
    settings = [f"views.x.type={'binary' if is_sparse else 'real'}", "views.x.hidden=2", "joint.hidden=2"]
    assert_refused_at_the_start_or_finished([*settings, f"impute.rows={rows}"], None, rng)
