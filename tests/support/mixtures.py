"""A small RBM, written as the mixture over its hidden states that it is."""

import itertools

import numpy as np
import scipy.special
import scipy.stats


def all_states(units):
    return np.array(list(itertools.product([0, 1], repeat=units)), float)


def layer_of(arrays, path):
    return [arrays[f"{path}/{name}"].astype(float) for name in ("weight", "bias", "visible_bias")]


class Mixture:
    """`groups` are the widths of categorical columns, and `total` is that of a row of counts."""

    def __init__(self, kind, weight, bias, visible_bias, groups=None, total=1):
        self.kind, self.total = kind, total
        hidden = all_states(weight.shape[1])
        inputs = hidden @ weight.T + visible_bias
        self.cuts = np.cumsum(groups or [len(weight)])[:-1]
        if kind == "binary":
            self.means, mass = scipy.special.expit(inputs), np.logaddexp(0, inputs).sum(axis=1)
        elif kind == "real":
            self.means, mass = inputs, (inputs**2).sum(axis=1) / 2
        else:
            parts = np.split(inputs, self.cuts, axis=1)
            self.means = total * np.hstack([scipy.special.softmax(part, axis=1) for part in parts])
            mass = total * sum(scipy.special.logsumexp(part, axis=1) for part in parts)
        mass = mass + hidden @ bias * (total if kind == "replicated_softmax" else 1)
        self.log_partition = scipy.special.logsumexp(mass)
        self.weights = np.exp(mass - self.log_partition)

    def log_likelihood(self, row):
        if self.kind == "binary":
            logs = scipy.stats.bernoulli.logpmf(row, self.means).sum(axis=1)
        elif self.kind == "real":
            logs = scipy.stats.norm.logpdf(row, self.means).sum(axis=1)
        else:
            parts = zip(np.split(row, self.cuts), np.split(self.means / self.total, self.cuts, axis=1), strict=True)
            logs = sum(scipy.stats.multinomial.logpmf(counts, self.total, shares) for counts, shares in parts)
        return scipy.special.logsumexp(logs, b=self.weights)

    def products(self):
        """The mean of v v^T."""
        result = self.means.T * self.weights @ self.means
        if self.kind == "real":
            return result + np.eye(len(result))
        group = np.searchsorted(self.cuts, np.arange(len(result)), "right")
        together = np.eye(len(result)) if self.kind == "binary" else group[:, None] == group
        return result * (1 - together / self.total) + np.diag(self.weights @ self.means)


def two_kinds(rows, seed):
    """Synthetic views whose columns all depend on one coin."""
    rng = np.random.default_rng(seed)
    coin = rng.random((rows, 1)) < 0.35
    side = coin == (np.arange(4) < 2)
    return {
        "binary": side ^ (rng.random((rows, 4)) < 0.1),
        "flags": coin ^ (rng.random((rows, 3)) < 0.1),
        "real": 2.0 * side + rng.normal(size=(rows, 4)),
        "count": np.array([rng.multinomial(rng.choice([3, 6]), 0.05 + 0.4 * row) for row in side]),
        "categorical": np.where(rng.random((rows, 2)) < 0.9, coin, rng.integers(0, [2, 3], (rows, 2))),
        "class": coin[:, 0].astype(int),
    }


def coded_views(rows, seed):
    """Synthetic views of three columns each, and a grade, which all depend on one trait."""
    rng = np.random.default_rng(seed)
    trait = rng.choice([-1.0, 1.0], (rows, 1)) + 0.3 * rng.normal(size=(rows, 1))

    def utilities():
        return trait * [1.5, -1.5, 0.8] + 0.7 * rng.normal(size=(rows, 3))

    lower = 50 + 10 * np.floor(utilities())
    upper = np.where(rng.random((rows, 3)) < 0.2, np.inf, lower + 10)
    return {
        "ordinal": np.array([1, 2.5, 10])[np.digitize(utilities(), [-1, 0.5])],
        "rank": (-utilities()).argsort(axis=1).argsort(axis=1) + 1.0,
        "beta": scipy.special.expit(0.7 * utilities()),
        "interval": np.dstack([lower, upper]).reshape(rows, 6),
        "stars": 10 + 10 * np.digitize(trait[:, 0], [-1, 0, 1]),
    }


KINDS = ["binary", "real", "count", "replicated_softmax", "categorical"]
GROUPS = {"categorical": [2, 3]}


def array_for(kind):
    return "count" if kind == "replicated_softmax" else kind


def as_units(kind, values):
    if kind != "categorical":
        return np.asarray(values, float)
    return np.hstack([np.eye(width)[values[:, column].astype(int)] for column, width in enumerate(GROUPS[kind])])


def rbm_config(kind):
    return f"""
model = "dbn"
data = {{file = "data.h5", validation_fraction = 0}}
batch_size = 20
threads = 1
views.x = {{type = "{kind}", array = "{array_for(kind)}", transform = [], hidden = [4], learning_rate = 0.03}}
joint.hidden = [2]
pretrain = {{epochs = 60, sparsity_weight = 0, persistent = true}}
"""
