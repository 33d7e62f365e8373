"""Genes are found in other samples by their ids or their names, and cells by their barcodes."""

import shutil

import h5py
import numpy as np
import pytest
import scipy.sparse
from product import ROOT, arrays_in, contents, error_of, put, run

from tables import enabled, predict, propose, train_proposed

CELLS, GENES = 60, 200
IS_T = np.arange(CELLS) % 2 == 1
BARCODES = [f"AC{cell}-1" for cell in range(CELLS)]
COUNTS = np.random.default_rng(1).poisson(np.where(np.arange(GENES) % 2 == IS_T[:, None], 2, 0.2)).astype("f4")
IDS = np.array([f"ENSG{gene:011}" for gene in range(GENES)])
SYMBOLS = np.array(["TBCE" if gene in (4, 7) else f"GENE{gene}x" for gene in range(GENES)])
UNIQUE_SYMBOLS = np.where(np.arange(GENES) == 7, "TBCE-1", SYMBOLS)
SHUFFLED = np.arange(GENES)[::-1]


def put_frame(parent, name, index, **columns):
    frame = parent.create_group(name)
    frame.attrs.update({"encoding-type": "dataframe", "_index": "_index", "column-order": np.array(list(columns), "S")})
    for key, cells in {"_index": index, **columns}.items():
        frame[key] = np.array(cells, "S") if np.array(cells).dtype.kind == "U" else cells


def write_anndata(path, names, genes=slice(None), counts=COUNTS, form=scipy.sparse.csr_matrix, **var):
    with h5py.File(path, "w") as file:
        put(file, "X", form(counts[:, genes]))
        put_frame(file, "obs", BARCODES, cell_type=np.where(IS_T, "T", "B"))
        put_frame(file, "var", names[genes], **{key: cells[genes] for key, cells in var.items()})
    return path


def put_tenx(file, group, counts, lists):
    stored = scipy.sparse.csc_matrix(counts.T)
    file.create_group(group).update(data=stored.data, indices=stored.indices, indptr=stored.indptr, shape=stored.shape)
    file[group].update({name: np.array(texts, "S") for name, texts in lists.items()})


def write_cell_ranger(path):
    features = {"features/id": IDS, "features/name": SYMBOLS, "features/feature_type": ["Gene Expression"] * GENES}
    with h5py.File(path, "w") as file:
        put_tenx(file, "matrix", COUNTS, features | {"barcodes": BARCODES})
    return path


def learn_from(file, *options):
    propose(*options, file=file)
    train_proposed("finetune.epochs=3")
    return vectors_of(file)


def embedding(file, **options):
    return run("embed", "run", "--data", file, "--split", "all", "--out", "vectors.h5", **options)


def vectors_of(file):
    assert "lacks" not in embedding(file).stderr
    return arrays_in("vectors.h5")["embedding"]


@pytest.mark.parametrize(
    ("names", "genes", "var"),
    [
        (UNIQUE_SYMBOLS, SHUFFLED, {"gene_ids": IDS}),
        (UNIQUE_SYMBOLS, np.arange(5, 40), {}),
        (UNIQUE_SYMBOLS, np.arange(6), {}),
        (IDS, SHUFFLED, {}),
        (np.char.add(IDS, ".12"), SHUFFLED, {"gene_symbols": SYMBOLS}),
    ],
    ids=["symbols and ids", "only the second twin", "only the first twin", "ids", "ids with versions"],
)
def test_a_model_from_scanpy_reads_cell_rangers_file(names, genes, var):
    expected = learn_from(write_anndata("cells.h5ad", names, genes, **var))
    np.testing.assert_allclose(vectors_of(write_cell_ranger("cells.h5")), expected, atol=1e-5)


def test_a_model_from_cell_rangers_file_reads_those_of_scanpy():
    expected = learn_from(write_cell_ranger("cells.h5"))
    for names in (UNIQUE_SYMBOLS, IDS):
        np.testing.assert_allclose(vectors_of(write_anndata("new.h5ad", names, SHUFFLED)), expected, atol=1e-5)


def test_twins_go_by_their_ids_or_are_refused_if_columns_have_moved():
    ids = np.array([f"E{gene}" for gene in range(GENES)])
    expected = learn_from(write_anndata("cells.h5ad", SYMBOLS, gene_ids=ids))
    twins_swapped = np.r_[:4, 7, 5, 6, 4, 8:GENES]
    for genes in (SHUFFLED, twins_swapped):
        np.testing.assert_array_equal(vectors_of(write_anndata("new.h5ad", SYMBOLS, genes, gene_ids=ids)), expected)
    np.testing.assert_array_equal(vectors_of(write_anndata("new.h5ad", SYMBOLS)), expected)
    assert 'more than one column "TBCE"' in error_of(embedding(write_anndata("new.h5ad", SYMBOLS, SHUFFLED), code=2))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix], ids=["dense", "sparse"])
def test_a_few_lacking_genes_are_missing_and_many_are_refused(form):
    learn_from(write_anndata("cells.h5ad", IDS, form=form))
    with_gaps = np.where(np.arange(GENES) < 10, np.nan, COUNTS)
    expected = vectors_of(write_anndata("new.h5ad", IDS, counts=with_gaps, form=form))
    warning = embedding(write_anndata("new.h5ad", IDS, slice(10, None), form=form)).stderr
    assert f'lacks 10 of the 200 columns of views.X, which count as missing: "{IDS[0]}"' in warning
    np.testing.assert_array_equal(arrays_in("vectors.h5")["embedding"], expected)
    assert np.isfinite(expected).all()
    assert IDS[0] in error_of(embedding(write_anndata("new.h5ad", IDS, slice(11, None), form=form), code=2))


def test_an_embedding_is_no_input_whatever_its_name():
    rng = np.random.default_rng(1)
    with h5py.File(write_anndata("cells.h5ad", IDS), "r+") as file:
        file["obsm/pca"] = rng.normal(size=(CELLS, 10))
        file["obsm/topics"] = rng.dirichlet(np.ones(8), CELLS)
        file["obsm/pixel"] = rng.integers(1000, size=(CELLS, 2))
        file["obsm/antibody_counts"] = rng.poisson(9, size=(CELLS, 5))
        for name, headings in {
            "scVI": [f"scVI_{axis:02}" for axis in range(12)],
            "layout": ["x", "y"],
            "scaled_proteins": ["CD3", "CD4", "CD5", "CD6"],
        }.items():
            put_frame(file["obsm"], name, BARCODES, **{heading: rng.normal(size=CELLS) for heading in headings})
    assert set(enabled(propose(file="cells.h5ad")[0]["views"])) == {"X", "antibody_counts", "scaled_proteins"}


def test_categories_that_are_booleans_keep_their_names():
    with h5py.File(write_anndata("cells.h5ad", IDS), "r+") as file:
        del file["obs/cell_type"]
        column = file.create_group("obs/cell_type")
        column.update(categories=[False, True], codes=IS_T.astype("i1"))
        column.attrs["encoding-type"] = "categorical"
    propose(file="cells.h5ad")
    train_proposed()
    assert predict("--split", "all")["cell_type"] == ["False", "True"] * (CELLS // 2)


def test_samples_that_are_stacked_in_a_mudata_are_refused():
    with h5py.File(shutil.copyfile(ROOT / "tests/samples/cells.h5mu", "cells.h5mu"), "r+") as file:
        file.attrs["axis"] = 1
    assert "anndata.concat" in error_of(run("init", "cells.h5mu", code=2))


@pytest.mark.parametrize("mice", [slice(30, 60), slice(25, 60)], ids=["as many", "more, and some in both"])
def test_the_cells_of_two_genomes_go_by_their_barcodes(mice):
    with h5py.File("cells.h5", "w") as file:
        put_tenx(file, "hg19", COUNTS[:30, :100], {"genes": IDS[:100], "barcodes": BARCODES[:30]})
        put_tenx(file, "mm10", COUNTS[mice, 100:], {"genes": IDS[100:], "barcodes": BARCODES[mice]})
    both = learn_from("cells.h5")
    assert contents("vectors.h5")["ids"] == BARCODES
    for genome, own in {"hg19": slice(0, 25), "mm10": slice(30, 60)}.items():
        run("embed", "run", "--split", "all", "--views", genome, "--out", "alone.h5")
        np.testing.assert_allclose(arrays_in("alone.h5")["embedding"][own], both[own], atol=1e-6)
    assert len(np.unique(both, axis=0)) == CELLS
