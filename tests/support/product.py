"""Runs the program as a user does, and reads what it writes."""

import contextlib
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MANYWING_BUILD", ROOT / "build"))
PROGRAM = BUILD / "manywing"
RECIPES = ROOT / "launch" / "recipes"
REAL_DATA = Path(os.environ.get("MANYWING_DATA", ROOT.parent / "shared" / "data"))
_MPIRUN = subprocess.run(["mpirun", "--version"], capture_output=True, text=True).stdout
MPI = "mpich" if "HYDRA" in _MPIRUN else "openmpi4" if "(Open MPI) 4" in _MPIRUN else "openmpi5"

# One config for each family of models, on the arrays of `small_arrays`.
_ANY_MODEL = """
batch_size = 10
threads = 1
data.file = "data.h5"
views.real.type = "real"
views.count.type = "count"
views.tags.type = "binary"
tasks.class.type = "multiclass"
"""
_DEEP = """
views.real.hidden = [9]
views.count.hidden = [8]
views.tags.hidden = [7]
joint.hidden = [12]
finetune.epochs = 3
tasks.labels.type = "multilabel"
evaluate.relevance = "labels"
"""
_SHALLOW = """
joint.hidden = [4]
evaluate.relevance = "class"
"""
NETWORK = f'model = "network"\nmembers = 1{_ANY_MODEL}{_DEEP}'
DBN = f'model = "dbn"\npretrain.epochs = 2{_ANY_MODEL}{_DEEP}'
HARMONIUM = f'model = "mmh"\npretrain.epochs = 6{_ANY_MODEL}{_SHALLOW}'
TOPIC_MODEL = f'model = "gm_mix"\npretrain.epochs = 2{_ANY_MODEL}{_SHALLOW}'
CONFIG = DBN  # What `train` takes unless it is given another.


def launcher(ranks):
    if ranks is None:
        return []
    # Without these, every start probes for networks and devices, and every failure waits two seconds.
    quick = ["OMPI_MCA_pml=ob1", "OMPI_MCA_btl=^tcp", "OMPI_MCA_odls_base_sigkill_timeout=0"]
    quick += ["HWLOC_PLUGINS_PATH=/nonexistent", "HWLOC_COMPONENTS=-linuxio"]
    return ["env", *quick, str(ROOT / "launch" / "on-ranks"), str(ranks)]


def run(*arguments, ranks=None, code=0, program=PROGRAM, timeout=300, **options):
    command = [*launcher(ranks), program, *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=timeout, stdin=subprocess.DEVNULL, **options
    )
    assert result.returncode == code, result.stderr
    return result


def train_arguments(out, *settings, config=CONFIG):
    if isinstance(config, str):
        Path("job.toml").write_text(config)
        config = "job.toml"
    return ["train", config, "--out", out, *(word for setting in settings for word in ("--set", setting))]


def train(out, *settings, config=CONFIG, **options):
    return run(*train_arguments(out, *settings, config=config), **options)


def within(megabytes):
    """Options of `run` that limit each process's memory. OpenBLAS would reserve some for every core."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 10**6,) * 2),
        "env": os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    }


def error_of(result):
    """The one error message of a failed command."""
    errors = [line for line in result.stderr.splitlines() if line.startswith("manywing: error: ")]
    assert len(errors) == 1, result.stderr
    assert "HDF5-DIAG" not in result.stderr
    return errors[0]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def small_arrays(rows, seed):
    """Synthetic rows in which every array depends on one of three classes."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    kind = rng.permutation(np.arange(rows) % 3)
    real = fixed.normal(size=(3, 6))[kind] + 0.7 * rng.normal(size=(rows, 6))
    return {
        "real": (50 + 10 * real).astype("f4"),
        "count": rng.poisson(fixed.gamma(1, 3, size=(3, 12))[kind]),
        "tags": scipy.sparse.csr_matrix(rng.random((rows, 40)) < 0.2 * (np.arange(40) % 3 == kind[:, None])),
        "class": np.array([1, 5, 10])[kind],
        "labels": np.column_stack([kind == 0, kind == 1, real[:, 0] > 0.5, real[:, 1] > 0.5]),
        "places": (-real[:, :4]).argsort().argsort() + 1,
        "mask": rng.random(rows) < 0.7,
        "ids": np.array(
            [f"row {i} \N{LATIN SMALL LETTER E WITH ACUTE}" for i in range(rows)], dtype=h5py.string_dtype()
        ),
    }


def with_gaps(values, share, seed):
    return np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values)


def put(group, name, values):
    if name in group:
        del group[name]
    if not scipy.sparse.issparse(values):
        group[name] = values
        return group[name]
    sparse = group.create_group(name)
    for part in ("data", "indices", "indptr"):
        sparse[part] = getattr(values, part)
    sparse.attrs.update({"shape": values.shape, "encoding-type": f"{values.format}_matrix"})
    return sparse


def write_data(path, splits):
    with h5py.File(path, "w") as file:
        for split, arrays in splits.items():
            for name, values in arrays.items():
                put(file.require_group(split), name, values)


def dense(values):
    return values.toarray() if scipy.sparse.issparse(values) else np.asarray(values)


def arrays_in(path, group="/"):
    found = {}
    with h5py.File(path) as file:
        file[group].visititems(
            lambda name, item: found.update({name: item[()]} if isinstance(item, h5py.Dataset) else {})
        )
    return found


def contents(path):
    """Every array of a data file as lists: text decoded, and sparse arrays filled in."""
    found = {}

    def visit(group):
        for item in group.values():
            if isinstance(item, h5py.Dataset):
                found[item.name[1:]] = (item.asstr() if h5py.check_string_dtype(item.dtype) else item)[()].tolist()
            elif "indptr" in item:
                parts = tuple(item[part][()] for part in ("data", "indices", "indptr"))
                found[item.name[1:]] = scipy.sparse.csr_matrix(parts, item.attrs["shape"]).toarray().tolist()
            else:
                visit(item)

    with h5py.File(path) as file:
        visit(file)
    return found


def parameters(run_folder):
    return arrays_in(f"{run_folder}/model.h5", "parameters")


def assert_same_parameters(first, second, tolerance=0):
    a, b = parameters(first), parameters(second)
    assert a and a.keys() == b.keys()
    for name in a:
        np.testing.assert_allclose(a[name], b[name], rtol=0, atol=tolerance, equal_nan=False, err_msg=name)


def metrics(run_folder):
    return json.loads(Path(run_folder, "metrics.json").read_text())


def log(run_folder, stage=None):
    lines = [json.loads(line) for line in Path(run_folder, "log.jsonl").read_text().splitlines()]
    return [line for line in lines if stage in (None, line["stage"])]


def timeless_log(run_folder):
    return [{**line, "seconds": 0, "time": 0} for line in log(run_folder)]


def checkpoints(run_folder):
    return sorted(Path(run_folder, "checkpoints").glob("*.h5"))


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*") if path.is_file()}


def embed(model, data="data.h5", split="test"):
    run("embed", model, "--data", data, "--split", split, "--out", "embedding.h5")
    return arrays_in("embedding.h5")["embedding"]


def evaluate(model, *more, data="data.h5"):
    return json.loads(run("evaluate", model, "--data", data, "--json", *more).stdout)


def reseal(path, change):
    """Lets `change` edit a sealed file through h5py, and gives it a valid seal again."""
    with h5py.File(path, "r+") as file:
        change(file)
    content = path.read_bytes()[512:]
    path.write_bytes(
        f"manywing seal 1\nlength {len(content)}\ncrc32 {zlib.crc32(content):08x}\n".encode().ljust(512, b"\0")
        + content
    )


def wait_until(condition, seconds=30, pause=0.002):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


def has_logged(run_folder, lines=1):
    path = Path(run_folder, "log.jsonl")
    return path.exists() and path.read_text().count("\n") >= lines


def status_of(pid):
    """The fields of /proc/PID/stat from the state on; none for a process that has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    except OSError:
        return []


def is_alive(pid):
    return status_of(pid)[:1] not in ([], ["Z"])


def processor_seconds(pid):
    return sum(map(int, status_of(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def ranks_of(job):
    """The process ids of a job's ranks: the last descendants of its mpirun, or else the job itself."""
    parents = {int(name): status_of(name)[1:2] for name in os.listdir("/proc") if name.isdigit()}

    def leaves(pid):
        children = sorted(child for child, parent in parents.items() if parent == [str(pid)])
        return [leaf for child in children for leaf in leaves(child)] or [pid]

    return leaves(job.pid)


def kill_all(pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def resume_from(source, index, *settings, **options):
    """Resumes a copy of a run that holds its checkpoints up to `index` and a log that ran ahead of them."""
    shutil.rmtree("resumed", ignore_errors=True)
    shutil.copytree(source, "resumed", ignore=shutil.ignore_patterns("model.h5", "metrics.json"))
    for later in checkpoints("resumed")[index + 1 :]:
        later.unlink()
    messages = train("resumed", *settings, **options).stderr
    assert "Resuming" in messages
    return messages
