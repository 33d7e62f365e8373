"""An epoch of each kind of training, against the fastest of PyTorch and JAX in either precision."""

import contextlib
import json
from pathlib import Path
from statistics import median

import numpy as np
import scipy.sparse
from measure import DBN, VIEWS, duration, last_epochs, print_heading, print_row, product, ratio
from peer_process import Peer
from synthetic import write_images

DATA = "data.file=data.h5"
NETWORK = 'tasks.concepts.type = "multilabel"\nmembers = 1\nthreads = 1\nfinetune.epochs = 2\n' + "".join(
    f'views.{view}.type = "{ {"bow": "count", "tags": "binary"}.get(view, "real") }"\n' for view in VIEWS
)
WIDE = """
data.validation_fraction = 0
views.words = {type = "binary", hidden = [64], dropout = 0}
joint.hidden = [64]
tasks.class.type = "multiclass"
finetune = {activation = "relu", epochs = 2, dropout = 0, sparse_updates = true}
"""
TAGS_ALONE = (*(f"views.{view}.enabled=false" for view in VIEWS if view != "tags"), "pretrain.persistent=true")
STEPS = {"views": "step A", "joint": "step B", "finetune": "step C"}
HAS_BFLOAT16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()


def write_wide_rows(rows=50_000, columns=1_000_000, entries=20):
    where = np.random.default_rng(1).integers(columns // entries, size=(rows, entries))
    where += np.arange(entries) * (columns // entries)
    parts = (np.ones(where.size, "f4"), where.ravel(), np.arange(rows + 1) * entries)
    words = scipy.sparse.csr_matrix(parts, (rows, columns))
    product.write_data("wide.h5", {"train": {"words": words, "class": where[:, 0] % 10}})


def network_epoch(*settings, ranks=2):
    """It leaves the shapes of the layers for the peers. Those get their bins ready, and no task for the cosines."""
    seconds = last_epochs(DATA, "data.validation_fraction=0", *settings, config=NETWORK, ranks=ranks)["finetune"]
    shapes = {name: values.shape for name, values in product.parameters("run").items() if name.endswith("weight")}
    towers = [shape for name, shape in shapes.items() if name.startswith("views")]
    upper = [shape for name, shape in sorted(shapes.items()) if not name.startswith("views")]
    Path("layers.json").write_text(json.dumps([towers, upper]))
    return seconds


def one_round(peers, others, sparse):
    """For each kind of work: our seconds, and those of the fastest peer with its name."""
    ours = last_epochs(DATA, *DBN, ranks=2)
    theirs = {name: peer.stages("dbn") for name, peer in peers.items()}
    rows = {
        title: (ours[stage], *min((seconds[stage], name) for name, seconds in theirs.items()))
        for stage, title in STEPS.items()
    }
    rows["A + B + C"] = sum(ours.values()), sum(row[1] for row in rows.values()), "the fastest of each"
    exact = sum(last_epochs(DATA, *DBN, "precision=float32", ranks=2).values())
    in_float32 = [seconds for name, seconds in theirs.items() if "float32" in name]
    fastest = sum(min(seconds[stage] for seconds in in_float32) for stage in STEPS)
    rows["A + B + C, all in float32"] = exact, fastest, "the fastest of each"
    rows["the default network"] = network_epoch(), *min((peer.run("network"), name) for name, peer in peers.items())
    mmh = last_epochs(DATA, "model=mmh", "tasks.class.type=multiclass", ranks=2)["harmonium"]
    rows["MMH with 20 topics"] = mmh, peers["PyTorch, float32"].run("mmh"), "PyTorch, float32"
    rbm = last_epochs(DATA, *TAGS_ALONE, ranks=2)["views"]
    rows["persistent CD on the tags"] = rbm, others.run("rbm"), "scikit-learn"
    wide = last_epochs("data.file=wide.h5", config=WIDE)["finetune"]
    return rows | {"50,000 rows with 20 of a million columns": (wide, sparse.run("sparse"), "PyTorch, sparse")}


def measure(rounds):
    write_images("data.h5", 10_000)
    write_wide_rows()
    with contextlib.ExitStack() as stack:
        peers = {
            f"{name}, {precision}": Peer(stack, script, "data.h5", precision)
            for name, script in (("PyTorch", "peer_torch"), ("JAX", "peer_jax"))
            for precision in ["float32", "bfloat16"][: 1 + HAS_BFLOAT16]
        }
        rest = Peer(stack, "peer_others", "data.h5"), Peer(stack, "peer_sparse", "wide.h5", 64)
        one_round(peers, *rest)  # The peers are still starting, and compile their steps.
        results = [one_round(peers, *rest) for _ in range(rounds)]
    print_heading("An epoch of", "Time", "Fastest peer", "Its time over ours")
    for title, (_, _, name) in results[-1].items():
        pairs = [(one[title][1], one[title][0]) for one in results]
        print_row(title, duration(median(own for _, own in pairs)), name, ratio(pairs))
