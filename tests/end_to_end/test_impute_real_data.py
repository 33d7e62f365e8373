"""The figures of docs/results.md on filling in. With -s, each test prints what it measured."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, run, train
from public_data import read_hdf5
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

from tables import propose, read_table, write_table

pytestmark = pytest.mark.release("figures")
SEEDS = (11, 12, 13)


def train_proposal():
    shutil.rmtree("run", ignore_errors=True)
    propose()
    train("run", config=Path("init.toml"))


def means_of(figures):
    means = {name: np.mean(values) for name, values in figures.items()}
    print("".join(f"\n{name} {means[name]:.4f} {np.round(values, 4)}" for name, values in figures.items()))
    return means


def by_peer(peer, values):
    mean, deviation = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    with threadpool_limits(1):  # On busy cores, its threads mostly wait for each other.
        return mean + deviation * peer.fit_transform((values - mean) / deviation)


def test_hidden_answers_of_bfi_come_back_as_well_as_by_regression(real_data):
    table = read_table(real_data / "tables/bfi.csv")
    truth = np.array([[cell.replace("NA", "nan") for cell in cells] for cells in table.values()], float).T
    peers = {"means": SimpleImputer(), "30-NN": KNNImputer(n_neighbors=30), "regression": IterativeImputer()}
    errors = {name: [] for name in ("manywing", *peers)}
    for seed in SEEDS:
        is_answer = ~np.isnan(truth) & (np.arange(len(table)) < 25)
        is_hidden = is_answer & (np.random.default_rng(seed).random(truth.shape) < 0.1)
        given = np.where(is_hidden, np.nan, truth)
        write_table("bfi.csv", dict(zip(table, np.where(np.isnan(given), "", given.astype(str)).T, strict=True)))
        Path("data.h5").unlink(missing_ok=True)
        run("import", "bfi.csv", "--out", "data.h5")
        train_proposal()
        run("impute", "run", "--out", "filled.csv")
        filled = read_table("filled.csv")
        guesses = {name: by_peer(peer, given) for name, peer in peers.items()}
        guesses["manywing"] = np.array([filled[name] for name in table], float).T
        for name, guess in guesses.items():
            errors[name].append(np.sqrt(np.mean((guess - truth)[is_hidden] ** 2)))
    means = means_of(errors)
    assert means["manywing"] <= min(1.16, means["regression"])


def test_missing_views_of_mfeat_come_back(real_data):
    whole = read_hdf5(real_data / "mfeat/mfeat.h5").without_test()
    ends = np.cumsum([values.shape[1] for values in whole.views.values()])
    scores = {"manywing": [], "30-NN": []}
    for seed in SEEDS:
        rows = whole.incomplete(seed)
        rows.write(Path("data.h5"), with_labels=False)
        train_proposal()
        run("impute", "run", "--out", "filled.h5")
        given = np.hstack([np.where(rows.present[:, [v]], x, np.nan) for v, x in enumerate(rows.views.values())])
        by_neighbours = np.split(by_peer(KNNImputer(n_neighbors=30), given), ends[:-1], axis=1)
        filled = {"manywing": arrays_in("filled.h5"), "30-NN": dict(zip(rows.views, by_neighbours, strict=True))}
        for name, guesses in filled.items():
            pairs = zip(whole.views.items(), ~rows.present.T, strict=True)
            scores[name].append(np.mean([r2_score(x[absent], guesses[view][absent]) for (view, x), absent in pairs]))
    means = means_of(scores)
    assert means["manywing"] >= max(0.6, means["30-NN"])
