"""Each method of the Python package, on rows that are in memory."""

import contextlib
from functools import partial
from statistics import median

import anndata
import lightgbm
import manywing
import numpy as np
import onnxruntime
import pandas as pd
from measure import duration, print_heading, print_row, product, race, ratio, seconds_of
from peer_process import Peer
from sklearn.cluster import KMeans
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.inspection import permutation_importance
from sklearn.preprocessing import normalize
from synthetic import read_images, table, write_images

BRIEF = {"finetune.epochs": 1}


def on_images(rounds):
    write_images("data.h5", 100_000)
    views, y = read_images("data.h5")
    model = manywing.Classifier(settings=BRIEF).fit(views, y)
    model.to_onnx("model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    for rows in (1, 100_000):
        own = {name: product.dense(values[:rows]) for name, values in views.items()}
        for method, output in (("transform", "embedding"), ("predict_proba", "y/scores")):
            cells = (f"`{method}`", f"{rows:,} of NUS-WIDE's shape")
            race(
                rounds, cells, partial(getattr(model, method), own), "ONNX Runtime", partial(session.run, [output], own)
            )
    for rows in (2000, 100_000):
        own = {name: values[:rows] for name, values in views.items()}
        vectors = normalize(model.transform(own))
        np.save("gallery.npy", vectors)
        queries = {name: product.dense(values[:2000]) for name, values in views.items()}
        ours, embed = partial(model.search, queries, vectors), partial(session.run, ["embedding"], queries)
        with contextlib.ExitStack() as stack:
            faiss = Peer(stack, "peer_others", "gallery.npy")
            pairs = [(seconds_of(embed) + faiss.run("search"), seconds_of(ours)) for _ in range(rounds)]
        time = duration(median(seconds for _, seconds in pairs))
        print_row("`search`", f"2,000 among {rows:,}", time, "ONNX Runtime and faiss", ratio(pairs))
        ours = partial(model.cluster, own, 20, method="kmeans")
        race(
            rounds,
            ("`cluster` by k-means", f"{rows:,}"),
            ours,
            "scikit-learn",
            partial(KMeans(20, n_init=10).fit, vectors),
        )


def on_table(rounds, rows):
    X = table(rows)
    y, size = X.pop("outcome"), f"{rows:,} of a table"
    model, booster = manywing.Classifier(), lightgbm.LGBMClassifier(verbose=-1)
    race(rounds, ("`fit`", size), partial(model.fit, X, y), "LightGBM", partial(booster.fit, X, y))
    ours, theirs = partial(model.predict_proba, X), partial(booster.predict_proba, X)
    race(rounds, ("`predict_proba`", size), ours, "LightGBM", theirs)
    permute = partial(permutation_importance, model, X, y, n_repeats=1)
    race(rounds, ("`explain`", size), partial(model.explain, X), "scikit-learn, one permutation", permute)
    numbers = X.select_dtypes("number")
    numbers = numbers.mask(np.random.default_rng(1).random(numbers.shape) < 0.1)
    ours, theirs = manywing.Embedder(settings=BRIEF).fit(numbers), IterativeImputer().fit(numbers[:10_000])
    race(rounds, ("`impute`", size), partial(ours.impute, numbers), "scikit-learn", partial(theirs.transform, numbers))


def on_wide_rows(rounds):
    rng = np.random.default_rng(1)
    y = np.arange(200) % 2
    texts = pd.DataFrame(rng.choice(["red", "green", "blue"], (200, 300))).add_prefix("answer")
    cells = anndata.AnnData(rng.poisson(0.1, (200, 50_000)).astype("f4"))
    for name, X in (("300 text columns", texts), ("50,000 genes", cells)):
        model = manywing.Classifier(settings=BRIEF).fit(X, y)
        race(rounds, ("`predict`", f"1 of {name}"), partial(model.predict, X[:1].copy()))


def measure(rounds):
    print_heading("Method", "Rows", "Time", "Peer", "Its time over ours")
    on_images(rounds)
    for rows in (2000, 100_000):
        on_table(rounds, rows)
    on_wide_rows(rounds)
