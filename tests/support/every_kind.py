"""Models with every kind of view, transform and task, for the tests of what must follow them all."""

import h5py
import manywing
import numpy as np
import pandas as pd
import scipy.sparse
from product import ROOT, dense, small_arrays

RUNS = sorted(path.parent for path in ROOT.glob("tests/formats/v*/*/model.h5") if path.parent.name != "corr_lda")
BRIEF = {"pretrain.epochs": 2, "finetune.epochs": 3}


def fit(data, tmp_path, config, **settings):
    (tmp_path / "job.toml").write_text(config)
    brief = {"dbn": BRIEF, "network": {"finetune.epochs": 3}}.get(settings.get("model", "dbn"), {"pretrain.epochs": 2})
    return manywing.Embedder(config=tmp_path / "job.toml", settings=brief | settings).fit(data).model_


def read(item):
    if isinstance(item, h5py.Group):
        return scipy.sparse.csr_array((item["data"], item["indices"], item["indptr"]), shape=item.attrs["shape"])
    return (item.asstr() if h5py.check_string_dtype(item.dtype) else item)[()]


def rows_of(stored):
    with h5py.File(stored.parent / "data.h5") as file:
        data = {name: read(item) for name, item in file.get("test", file).items() if name != "names"}
        for name, headings in file.get("names", {}).items():
            if data[name].shape[1:] == headings.shape:
                data[name] = pd.DataFrame(dense(data[name]), columns=read(headings))
    return data


def with_gaps(values, seed):
    gaps = np.random.default_rng(seed).random(values.shape) < 0.15
    gaps[::9] = True
    return np.where(gaps, np.nan, values)


TRANSFORMS = [
    "unit",
    "standardize",
    "unskew",
    "balance",
    "log1p",
    "sqrt",
    "round",
    "binarize",
    "idf",
    "scale",
    "pca:3",
    "denoise:3",
    "whiten:4",
    "rbf:9",
]


VIEW_TYPES = """
views.real = {type = "real", mask = "mask", exclude = ["#1"], hidden = [6, 5]}
views.count = {type = "replicated_softmax", mask = "mask"}
views.tags.type = "binary"
views.grades = {type = "categorical", missing = "mark"}
views.town = {type = "categorical", missing = "ignore"}
views.one_hot = {type = "categorical", missing = "ignore"}
views.notes = {type = "count", words = 5}
tasks.kind.type = "max_margin"
"""
TASK_TYPES = """
tasks.class.type = "multiclass"
tasks.labels = {type = "multilabel", threshold = "balanced"}
tasks.sets = {type = "multilabel", array = "labels"}
tasks.flags = {type = "logistic", array = "labels"}
tasks.places.type = "ranking"
tasks.rates = {type = "poisson", array = "count"}
tasks.size.type = "regression"
tasks.alike = {type = "neighbours", array = "class"}
"""


def every_type(seed):
    arrays = small_arrays(130, seed)
    kind = np.unique(arrays["class"], return_inverse=True)[1]
    return arrays | {
        "grades": with_gaps(arrays["places"][:, :2] * 3 + (seed == 2), seed),
        "town": np.array(["Oslo", "", "Lyon" if seed == 1 else "Rome"], dtype=object)[kind],
        "one_hot": with_gaps(np.eye(3)[kind], seed),
        "notes": np.array(["a red red fox", "a blue bird", "no fox"], dtype=object)[kind],
        "kind": np.array(["x", "y", "z"])[kind],
        "size": arrays["real"][:, 0],
    }
