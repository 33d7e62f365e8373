"""How good the neighbours of some vectors are."""

import numpy as np
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize


def nearest(vectors, count):
    units = normalize(vectors)
    cosines = units @ units.T
    np.fill_diagonal(cosines, -2)
    return np.argsort(-cosines, axis=1)[:, :count]


def precision_at_10(vectors, classes):
    return (classes[nearest(vectors, 10)] == classes[:, None]).mean()


def f1_of_10(vectors, classes):
    return f1_score(classes, [np.bincount(votes).argmax() for votes in classes[nearest(vectors, 10)]], average="macro")


def mixing(vectors, classes, batches):
    """As docs/method.md defines it."""
    ratios = []
    for kind in np.unique(classes):
        own = batches[classes == kind]
        if len(own) > 31 and len(set(own)) > 1:
            by_chance = (own[:, None] != own).sum(axis=1) / (len(own) - 1)
            ratios += list((own[nearest(vectors[classes == kind], 30)] != own[:, None]).mean(axis=1) / by_chance)
    return np.mean(ratios)
