"""The synthetic data of the benchmarks."""

import h5py
import numpy as np
import pandas as pd
import scipy.sparse
from measure import VIEWS, product


def write_images(path, rows, test_rows=0):
    """In the shape of NUS-WIDE, and with a `class` of ten values: the row's first concept among the commonest nine."""
    product.run("generate", "--train-rows", rows, "--test-rows", test_rows, "--out", path)
    with h5py.File(path, "r+") as file:
        for split in {"train", "test"} & set(file):
            common = file[split]["concepts"][:, :9]
            file[split]["class"] = (common.argmax(axis=1) + 1) * common.any(axis=1)


def read_images(path):
    def read(item):
        if isinstance(item, h5py.Dataset):
            return item[()].astype("f4")
        return scipy.sparse.csr_array((item["data"], item["indices"], item["indptr"]), item.attrs["shape"], "f4")

    with h5py.File(path) as file:
        return {name: read(file["train"][name]) for name in VIEWS}, file["train/class"][()]


def table(rows):
    """Twenty correlated numbers, three categories and a class."""
    rng = np.random.default_rng(1)
    causes = rng.normal(size=(rows, 5))
    numbers = causes @ rng.normal(size=(5, 20)) + rng.normal(size=(rows, 20))
    frame = pd.DataFrame(numbers.round(3)).add_prefix("number")
    for name, count in (("town", 40), ("ward", 8), ("shift", 3)):
        frame[name] = pd.Categorical(np.char.add(name, rng.integers(0, count, rows).astype(str)))
    score = causes[:, 0] + causes[:, 1] * causes[:, 2] + (frame.ward == "ward1")
    return frame.assign(outcome=np.where(score > 0, "good", "poor"))
