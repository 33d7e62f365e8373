"""The product's definitions again, in plain NumPy."""

import h5py
import numpy as np
from product import dense


def unit(rows):
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def transformed(model, view, values):
    values = dense(values).astype(float)
    steps = model["transforms/views"][view].get("steps", {})
    plain = {
        "unit": unit,
        "log1p": np.log1p,
        "round": np.rint,
        "sqrt": np.sqrt,
        "balance": lambda x: x / x.shape[1] ** 0.5,
    }
    for step in (steps[str(i)] for i in range(len(steps))):
        name = step.attrs["name"]
        values = (values - step["mean"]) / step["scale"] if name == "standardize" else plain[name](values)
    return values


def views(model_path, arrays):
    with h5py.File(model_path) as model:
        return {view: transformed(model, view, arrays[view]) for view in model["view_order"].asstr()}


def dbn_embedding(model_path, arrays):
    def through(stack, values):
        for layer in (stack[str(i)] for i in range(len(stack))):
            values = 1 / (1 + np.exp(-(values @ layer["weight"] + layer["bias"])))
        return values

    with h5py.File(model_path) as model:
        tops = [through(model["parameters/views"][view], values) for view, values in views(model_path, arrays).items()]
        return through(model["parameters/joint"], np.hstack(tops))


def baseline(model_path, arrays):
    return unit(np.hstack([unit(values) for values in views(model_path, arrays).values()]))


def retrieval(queries, query_labels, gallery=None, gallery_labels=None):
    alone = gallery is None
    gallery, gallery_labels = (queries, query_labels) if alone else (gallery, gallery_labels)
    cosines = unit(queries.astype(float)) @ unit(gallery.astype(float)).T
    if alone:
        np.fill_diagonal(cosines, -np.inf)
    order = np.argsort(-cosines, axis=1)[:, : len(gallery) - alone]
    hits = np.take_along_axis(query_labels.astype(float) @ gallery_labels.T > 0, order, axis=1)
    precision = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    gains = 1 / np.log2(np.arange(2, 12))

    def average_precision(k):
        return ((precision * hits)[:, :k].sum(axis=1) / np.maximum(1, hits[:, :k].sum(axis=1))).mean()

    return {
        "mean_precision@100": precision[:, :100].mean(),
        "ndcg@10": (hits[:, :10] @ gains).mean() / gains.sum(),
        "map@100": average_precision(100),
        "map": average_precision(None),
    }


def fit_threshold(probabilities, labels):
    """Tries every exponent with every cut, from the highest down, and returns the first rule of the best macro F1."""

    def margins(values, exponent):
        logs = np.log(np.maximum(values, 1e-30))
        return np.where(values > 0, logs - exponent * logs.max(axis=1, keepdims=True), -np.inf)

    def macro_f1(rule):
        chosen = margins(probabilities, rule[0]) >= rule[1]
        return round(np.mean(2 * (chosen & labels).sum(axis=0) / (chosen.sum(axis=0) + labels.sum(axis=0))), 9)

    rules = []
    for exponent in (1, 0.75, 0.5, 0.25, 0):
        levels = np.unique(margins(probabilities, exponent)[probabilities > 0].round(6))[::-1]
        rules += [(exponent, cut) for cut in (levels[:-1] + levels[1:]) / 2]
    exponent, cut = max(rules, key=macro_f1)
    return lambda values: margins(values, exponent) >= cut
