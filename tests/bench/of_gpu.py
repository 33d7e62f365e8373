"""Steps on a GPU, against PyTorch there and against the cores of the same host. Then a whole `train` on each."""

import contextlib
import os
import shutil
import sys
import time
from pathlib import Path
from statistics import median

from measure import DBN, FULL_SHAPE, VIEWS, duration, last_epochs, print_heading, print_row, product, ratio
from of_steps import DATA, network_epoch
from peer_process import Peer
from synthetic import write_images

ROWS, NETWORK_ROWS, ALL_IMAGES = 48_000, 10_000, 269_648
SHAPES = [(200, 100), (1024, 1600)]
CORES = len(os.sched_getaffinity(0))
THREADS = sorted({1, min(8, CORES), CORES})
GPUS = {"TF32": ("device=cuda",), "bfloat16": ("device=cuda", "precision=bfloat16")}
PEERS = {
    "plain": ("float32", "cuda"),
    "graphs, TF32": ("float32", "graphs"),
    "graphs, bfloat16": ("bfloat16", "graphs"),
}


def write_rows(count):
    Path("data.h5").unlink(missing_ok=True)
    write_images("data.h5", count)


def print_steps(title, steps, rounds, ours, job, units, batch):
    """`ours(*settings)` gives the seconds of an epoch, and `job` names the same for the peers."""
    python = os.environ.get("PEER_PYTHON", sys.executable)
    with contextlib.ExitStack() as stack:
        peers = [Peer(stack, "peer_torch", "data.h5", *way, batch, units, python=python) for way in PEERS.values()]
        on_cores = [ours(f"threads={threads}") for threads in THREADS]
        times = [[*(ours(*own) for own in GPUS.values()), *(peer.run(job) for peer in peers)] for _ in range(rounds)]
    seconds = [*on_cores, *map(median, zip(*times, strict=True))]
    lead = ratio([(min(one[len(GPUS) :]), min(one[: len(GPUS)])) for one in times])
    print_row(title, *(f"{1e6 * one / steps:,.0f}" for one in seconds), lead)


def print_dbn(rounds, units, batch):
    shape = [f"batch_size={batch}", f"joint.hidden=[{units}]", *(f"views.{view}.hidden=[{units}]" for view in VIEWS)]

    def ours(*settings):
        return sum(last_epochs(DATA, *DBN, *shape, *settings).values())

    print_steps(f"A + B + C, {units} units, batch {batch}", ROWS // batch, rounds, ours, "dbn", units, batch)


def whole_train(*settings):
    shutil.rmtree("run", ignore_errors=True)
    start = time.perf_counter()
    product.train("run", DATA, "tasks.tags.type=multilabel", "threads=0", *settings, config=FULL_SHAPE, timeout=None)
    return time.perf_counter() - start


def measure(rounds):
    columns = [*(f"{threads} of the cores" for threads in THREADS), *(f"GPU, {name}" for name in GPUS)]
    print_heading("Microseconds for a step of", *columns, *(f"PyTorch, {name}" for name in PEERS), "Our lead")
    write_rows(ROWS)
    for units, batch in SHAPES:
        print_dbn(rounds, units, batch)
    write_rows(NETWORK_ROWS)

    def network(*settings):
        return network_epoch("batch_size=100", *settings, ranks=None)

    print_steps("the default network", NETWORK_ROWS // 100, rounds, network, "network", 200, 100)

    write_rows(ALL_IMAGES)
    epochs = "pretrain.epochs=10", "finetune.epochs=10"
    pair = whole_train(*epochs), whole_train(*epochs, "device=cuda")
    print_heading("The whole train", f"{CORES} cores", "GPU", "Ratio")
    print_row(f"{ALL_IMAGES:,} synthetic rows, 10 epochs of each step", *map(duration, pair), ratio([pair]))
