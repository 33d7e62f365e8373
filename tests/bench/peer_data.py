"""What the peers' processes share: manywing's default transforms, and a way to run epochs on request."""

import json
import math
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse

REAL = ("ch", "cm", "corr", "edh", "wt")


def read_views(path, model):
    with h5py.File(path) as file:
        train = file["train"]
        views = {name: train[name][:] for name in REAL}
        for values in views.values():
            values -= values.mean(0)
            values /= values.std(0) * (1 if model == "dbn" else values.shape[1] ** 0.5)
        bow, tags = train["bow"][:].astype("f4"), train["tags"]
        views["bow"] = np.rint(np.log1p(bow)) if model == "dbn" else np.sqrt(bow / bow.sum(1, keepdims=True))
        parts = (tags["data"][:].astype("f4"), tags["indices"][:], tags["indptr"][:])
        views["tags"] = scipy.sparse.csr_matrix(parts, shape=tags.attrs["shape"]).toarray()
        return views if model == "dbn" else views | {"class": train["class"][:]}


def read_network():
    """The shapes of the default network's first and upper layers, and random inputs and labels for it."""
    towers, upper = json.loads(Path("layers.json").read_text())
    rng = np.random.default_rng(1)
    inputs = [rng.standard_normal((10_000, columns), "f4") for columns, _ in towers]
    return towers, upper, inputs, (rng.random((10_000, upper[-1][1])) < 0.02).astype("f4")


def serve(jobs):
    """A job is set up and warmed when it is first named. It gives a function for each stage, which runs one epoch."""
    ready = {}
    for name in map(str.strip, sys.stdin):
        if name not in ready:
            ready[name] = jobs[name]()
            for epoch in ready[name].values():
                epoch()
        seconds = {}
        for stage, epoch in ready[name].items():
            start = time.perf_counter()
            assert math.isfinite(epoch()), stage
            seconds[stage] = time.perf_counter() - start
        print(json.dumps(seconds), flush=True)
