"""`batch_key`, on synthetic cells whose batches shift each kind differently."""

import json

import manywing
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from anndata import AnnData
from in_python import QUICK
from neighbours import mixing, precision_at_10
from product import arrays_in, error_of, metrics, run

SITES = np.array(["east", "north", "west"])


def cells(rows=900, seed=0):
    """Only the first site has the last kind."""
    fixed, rng = np.random.default_rng(9), np.random.default_rng(seed)
    site = np.arange(rows) % 3
    kind = rng.integers(0, np.where(site == 0, 4, 3))
    effects = 0.5 * fixed.normal(size=(3, 1, 30)) + 0.25 * fixed.normal(size=(3, 4, 30))
    values = fixed.normal(size=(4, 30))[kind] + effects[site, kind] + 0.5 * rng.normal(size=(rows, 30))
    return pd.DataFrame(values.round(3)).add_prefix("gene").assign(Site=SITES[site]), kind


def test_batches_mix_and_a_kind_of_one_batch_stays_apart():
    X, kind = cells()
    plain = manywing.Embedder(settings=QUICK).fit_transform(X.drop(columns="Site"))
    embedder = manywing.Embedder(batch_key="Site", settings=QUICK).fit(X)
    assert embedder.model_.views == ["X"]
    new, new_kind = cells(seed=1)
    vectors = embedder.transform(new)
    assert mixing(plain, kind, X.Site.to_numpy()) < 0.1 and mixing(vectors, new_kind, new.Site.to_numpy()) > 0.9
    assert precision_at_10(vectors, new_kind) > 0.99
    np.testing.assert_array_equal(embedder.transform(new[5:6]), vectors[5:6])
    clusters = embedder.cluster(new)
    assert len(set(clusters)) == len(set(zip(clusters, new_kind, strict=True))) == 4


def test_a_new_batch_is_mapped_by_its_rows_and_a_few_of_them_get_a_warning():
    X, kind = cells()
    embedder = manywing.Embedder(batch_key="Site", settings=QUICK).fit(X[X.Site != "west"])
    vectors = embedder.transform(X)
    assert mixing(vectors, kind, X.Site.to_numpy()) > 0.85 and precision_at_10(vectors, kind) > 0.99
    of_one_kind = X[(X.Site == "west") & (kind == 1)]
    assert (kind[embedder.search(of_one_kind, vectors).rows] == 1).all()
    with pytest.warns(UserWarning, match='"west".* is not taken out'):
        embedder.transform(X[:30])
    with pytest.raises(ValueError, match="which data.batch_key names"):
        embedder.transform(X.drop(columns="Site"))


def test_numbers_cells_and_dicts_name_batches_too():
    X, _ = cells()
    genes, numbers = X.drop(columns="Site"), np.arange(900) % 3
    expected = manywing.Embedder(batch_key="Site", settings=QUICK).fit_transform(X)
    in_cells = AnnData(genes.to_numpy(), obs=pd.DataFrame({"Site": X.Site.to_numpy()}, index=X.index.astype(str)))
    for same in (genes.assign(Site=numbers), {"X": genes.to_numpy(), "Site": numbers}, in_cells):
        np.testing.assert_allclose(
            manywing.Embedder(batch_key="Site", settings=QUICK).fit_transform(same), expected, atol=1e-3
        )


@pytest.mark.parametrize("role", ["--relevance", "--labels"])
def test_the_command_measures_the_mixing_and_reads_the_batches_of_new_tables(role):
    X, kind = cells()
    X.assign(kind=np.array(list("abcd"))[kind]).to_csv("cells.csv", index=False)
    printed = run(
        "train", "cells.csv", role, "kind", "--batch-key", "Site", "--out", "run", "--set", "finetune.epochs=10"
    )
    X[X.columns[::-1]].to_csv("new.csv", index=False)
    run("embed", "run", "--data", "new.csv", "--out", "vectors.h5")
    expected = mixing(arrays_in("vectors.h5")["embedding"], kind, X.Site.to_numpy())
    assert metrics("run")["batches"]["mixing"] == pytest.approx(expected, abs=1e-3) and expected > 0.85
    assert metrics("run")["batches"]["baseline"]["mixing"] < 0.1 and "Batches: " in printed.stdout


def test_without_labels_the_mixing_is_all_that_is_measured():
    cells()[0].to_csv("cells.csv", index=False)
    printed = run("train", "cells.csv", "--batch-key", "Site", "--out", "run", "--set", "finetune.epochs=10").stdout
    assert printed.startswith("Batches: 900 rows among each other")
    assert json.loads(run("evaluate", "run", "--json").stdout)["batches"] == metrics("run")["batches"]


@pytest.mark.parametrize(
    "flags, cause",
    [
        (("--batch-key", "gene0"), "no batch has 20 training rows"),
        (("--batch-key", "Site", "--labels", "Site"), "it has another role"),
        (("--batch-key", "Site", "--set", "views.cells.transform=[]"), "cannot correct views.cells"),
        (("--batch-key", "Site", "--paper"), "would have no effect"),
    ],
)
def test_what_cannot_be_corrected_is_refused(flags, cause):
    cells()[0].to_csv("cells.csv", index=False)
    assert cause in error_of(run("train", "cells.csv", *flags, "--out", "run", code=2))


def test_onnx_takes_known_batches_out():
    X, _ = cells()
    embedder = manywing.Embedder(batch_key="Site", settings=QUICK).fit(X)
    embedder.to_onnx("model.onnx")
    runtime = onnxruntime.InferenceSession("model.onnx")
    assert json.loads(runtime.get_modelmeta().custom_metadata_map["batches"]) == SITES.tolist()
    feed = {"X": X.drop(columns="Site").to_numpy("f4")[:4], "batch": np.array([0, 1, 2, -1])}
    with pytest.warns(UserWarning, match="is not taken out"):
        expected = embedder.transform(X[:4].assign(Site=[*SITES, "south"]))
    np.testing.assert_allclose(runtime.run(["embedding"], feed)[0], expected, atol=1e-4)
