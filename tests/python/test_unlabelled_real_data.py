"""The figures of docs/results.md on neighbours, batches and clusters. With -s, each test prints what it measured."""

import anndata
import manywing
import mudata
import numpy as np
import pandas as pd
import pytest
from neighbours import f1_of_10, mixing, precision_at_10
from product import RECIPES, dense, metrics, train
from public_data import read_hdf5
from public_peers import clustering_accuracy
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

pytestmark = [pytest.mark.release("figures"), pytest.mark.filterwarnings("ignore::UserWarning")]
SEEDS = (1, 2, 3)


def mean_of_seeds(name, measure, X, **arguments):
    figures = np.mean([measure(manywing.Embedder(random_state=seed, **arguments).fit(X)) for seed in SEEDS], axis=0)
    print(f"\n{name}: {figures.round(3)}")
    return figures


def best_of_the_views(views, score):
    """Each view alone and all of them side by side, as they are and as 50 principal components."""
    units = [normalize(dense(view).astype("f4")) for view in views.values()]
    raw = [*units, np.hstack(units)]
    components = [PCA(min(50, values.shape[1]), random_state=0).fit_transform(values) for values in raw]
    return max(map(score, raw + components))


@pytest.mark.parametrize(
    "name, least, least_accuracy",
    [
        ("multiview/scene15", 0.58, 0.48),
        ("multiview/landuse21", 0.55, 0.31),
        ("multiview/leaves100", 0.93, 0.95),
        ("multiview/mnist4", 0.86, 0.90),
        ("multiview/reuters", 0.68, 0.62),
        ("multiview/citeseer", 0.64, 0.65),
        ("multiview/wikipedia", 0.64, 0.55),
        ("nuswide-views/nuswide-views", 0.78, 0.7),
    ],
)
def test_neighbours_are_no_worse_than_those_of_the_views(real_data, name, least, least_accuracy):
    rows = read_hdf5(real_data / f"{name}.h5")
    X, y = rows.views, rows.labels

    def measure(embedder):
        return precision_at_10(embedder.transform(X), y), clustering_accuracy(y, embedder.cluster(X, len(set(y))))

    precision, accuracy = mean_of_seeds(f"{name}, precision@10 and clustering", measure, X)
    peer = best_of_the_views(X, lambda vectors: precision_at_10(vectors, y))
    print(f"The best of the views: {peer:.3f}")
    assert precision >= max(least, peer - 0.01) and accuracy >= least_accuracy


@pytest.mark.parametrize("name, label, least", [("snare_cortex", "cell_type", 0.775), ("tcga_brca", "subtype", 0.9)])
def test_cells_and_patients_find_their_kind(real_data, name, label, least):
    cells = mudata.read_h5mu(real_data / f"omics/{name}.h5mu")
    y = cells.obs[label].cat.codes.to_numpy()
    (f1,) = mean_of_seeds(f"{name}, F1", lambda embedder: [f1_of_10(embedder.transform(cells), y)], cells)
    whole = {key: view.X for key, view in cells.mod.items() if view.n_obs == cells.n_obs}
    peer = best_of_the_views(whole, lambda vectors: f1_of_10(vectors, y))
    print(f"The best of the views: {peer:.3f}")
    assert f1 >= max(least, peer - 0.01)


def test_new_films_find_those_that_the_same_people_liked(real_data):
    known, new, liked = (
        pd.read_csv(real_data / "films" / name, index_col="id") for name in ("known.csv", "new.csv", "relevant.csv.gz")
    )

    def measure(embedder):
        found = embedder.search(new.loc[liked.index], known.loc[liked.columns.astype(int)]).rows
        return [np.take_along_axis(liked.to_numpy(), found, axis=1).mean()]

    assert mean_of_seeds("films, precision@10", measure, known)[0] >= 0.25


def test_real_images_are_found_by_their_five_real_views(real_data):
    rows = read_hdf5(real_data / "nuswide-views/nuswide-views.h5")
    y, is_test = rows.labels, rows.is_test
    known, new = (
        {name: view[part] for name, view in rows.views.items() if name != "tags"} for part in (~is_test, is_test)
    )

    def measure(embedder):
        return [(y[~is_test][embedder.search(new, known).rows] == y[is_test, None]).mean()]

    assert mean_of_seeds("nuswide-views without tags, precision@10", measure, known)[0] >= 0.73


def test_the_papers_recipe_learns_from_the_five_real_views(real_data):
    data = f"data.file={real_data / 'nuswide-views/nuswide-views.h5'}"
    train(
        "run",
        data,
        "views.bow.enabled=false",
        "evaluate.relevance=class",
        config=RECIPES / "table2-visual.toml",
        ranks=2,
    )
    ours, raw = (metrics("run")[name]["ndcg@10"] for name in ("retrieval", "baseline"))
    print(f"\nndcg@10 is {ours:.3f}, and that of the views themselves {raw:.3f}")
    assert ours > 0.62  # Chance gives 0.53.


@pytest.mark.parametrize("name, least", [("pbmc3chem", [0.95, 0.80]), ("mixology", [0.90, 0.98, 0.85])])
def test_batches_mix_also_if_training_has_not_seen_one(real_data, name, least):
    cells = anndata.read_h5ad(real_data / f"omics/{name}.h5ad")
    y, batches = (cells.obs[column].cat.codes.to_numpy() for column in ("cell_type", "batch"))

    def measure(embedder):
        vectors = embedder.transform(cells)
        return mixing(vectors, y, batches), f1_of_10(vectors, y), adjusted_rand_score(y, embedder.cluster(cells))

    figures = mean_of_seeds(f"{name}, mixing, F1 and ARI", measure, cells, batch_key="batch")
    assert (figures[: len(least)] >= least).all()
    for batch, left_out in enumerate(cells.obs["batch"].cat.categories):
        others = cells[batches != batch].copy()
        assert mean_of_seeds(f"  without {left_out}", measure, others, batch_key="batch")[0] >= least[0] - 0.1


def test_blood_cells_are_clustered_without_their_number(real_data):
    cells = anndata.read_h5ad(real_data / "pbmc/pbmc.h5ad")
    y = cells.obs["cell_type"].cat.codes.to_numpy()

    def measure(embedder):
        return [adjusted_rand_score(y[y >= 0], embedder.cluster(cells)[y >= 0])]

    assert mean_of_seeds("pbmc, ARI", measure, cells)[0] >= 0.85


@pytest.mark.parametrize("name, view, least", [("pbmc/pbmc", "protein", 0.82), ("omics/eccite", "prot", 0.42)])
def test_proteins_are_imputed_from_genes(real_data, name, view, least):
    cells = mudata.read_h5mu(real_data / f"{name}.h5mu")
    is_new = np.random.default_rng(0).permutation(cells.n_obs) % 5 == 0
    new = cells[is_new].copy()

    def measure(embedder):
        filled = pd.DataFrame(np.log1p(embedder.impute(new, views="rna")[view]))
        return [filled.corrwith(pd.DataFrame(np.log1p(dense(new[view].X)))).mean()]

    known = cells[~is_new].copy()
    assert mean_of_seeds(f"{name}, correlation", measure, known, settings={"impute.rows": 10000})[0] >= least
