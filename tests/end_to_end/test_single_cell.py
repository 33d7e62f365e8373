"""AnnData, MuData and 10x files are read as they are. tests/samples/write_cells.py says what the samples hold."""

import gzip
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from product import ROOT, arrays_in, contents, error_of, metrics, put, run, train

from tables import enabled, predict, propose, train_proposed

ANNDATA, MUDATA = (ROOT / "tests/samples" / name for name in ("cells.h5ad", "cells.h5mu"))
CELLS = np.arange(40)
BARCODES = [f"AC{cell}-1" for cell in CELLS]


def column_means(file, array):
    shutil.rmtree("means", ignore_errors=True)
    config = f'views.x = {{type = "real", array = "{array}", missing = "ignore"}}\npretrain.epochs = 1'
    train("means", f"data.file={file}", "data.test_fraction=0", "data.validation_fraction=0", config=config)
    return arrays_in("means/model.h5", "transforms/views/x/steps/0")["mean"].ravel()


@pytest.mark.parametrize(("file", "genes"), [(ANNDATA, "X"), (MUDATA, "rna")], ids=["h5ad", "h5mu"])
def test_measurements_become_views_and_annotations_do_not(file, genes):
    config, remarks = propose(file=file)
    assert set(enabled(config["views"])) == {genes, "protein"}
    assert "only renames the label" in remarks
    train_proposed()
    answers = predict("--split", "all")
    assert list(answers) == ["id", "cell_type", "cell_type:B", "cell_type:T"]
    assert (answers["id"], answers["cell_type"]) == (BARCODES, ["B", "T"] * 20)
    with h5py.File("run/model.h5") as model:
        assert list(model["transforms/views/protein/headings"].asstr()) == ["CD3", "CD19"]
        assert model[f"transforms/views/{genes}/headings"].asstr()[29] == "GENE29"
    found = json.loads(run("search", "run", "--split", "all", "--id", "AC7-1", "--json").stdout)["results"][0]
    assert BARCODES.index(found["matches"][0]["id"]) % 2 == 1


def test_nullable_columns_layers_and_frames_have_their_values():
    assert column_means(ANNDATA, "obs/age") == pytest.approx(CELLS[CELLS % 4 != 0].mean())
    assert column_means(ANNDATA, "obs/treated") == pytest.approx(6 / 30)
    assert column_means(ANNDATA, "layers/doubled") == pytest.approx(2 * column_means(ANNDATA, "X"))
    assert column_means(ANNDATA, "obsm/protein[CD3]") == pytest.approx(50 + CELLS.mean())


def test_a_modality_with_other_cells_is_matched_by_barcode():
    config = 'views.protein = {type = "real", array = "obsm/protein"}\npretrain.epochs = 1'
    train("run", f"data.file={ANNDATA}", config=config)
    vectors = []
    for file in (ANNDATA, MUDATA):
        run("embed", "run", "--data", file, "--split", "all", "--out", "vectors.h5")
        vectors.append(arrays_in("vectors.h5")["embedding"])
    np.testing.assert_allclose(vectors[1][4:], vectors[0][4:], atol=1e-6)
    assert len(np.unique(vectors[1][:4], axis=0)) == 1


def test_new_cells_may_list_their_genes_in_another_order():
    propose(file=ANNDATA)
    train_proposed()
    shutil.copyfile(ANNDATA, "new.h5ad")
    with h5py.File("new.h5ad", "r+") as file:
        file["X/indices"][()] = 29 - file["X/indices"][()]
        put(file, "var/_index", np.array([f"GENE{gene}" for gene in range(30)][::-1], h5py.string_dtype()))
    expected = predict("--split", "all")
    assert predict("--data", "new.h5ad", "--split", "all") == expected
    assert predict("--data", MUDATA, "--split", "all")["cell_type:T"][4:] == expected["cell_type:T"][4:]


def test_a_cell_is_searched_with_by_its_barcode_or_its_number():
    propose(file=ANNDATA)
    train_proposed("finetune.epochs=1")
    found = [
        run("search", "run", "--id", name, "--csv").stdout.replace(f"\n{name},", "\n") for name in (BARCODES[5], "5")
    ]
    assert found[0] == found[1]


def test_a_layer_never_stands_in_for_x():
    train("run", f"data.file={ANNDATA}", config='views.X.type = "count"\npretrain.epochs = 1')
    shutil.copyfile(ANNDATA, "new.h5ad")
    with h5py.File("new.h5ad", "r+") as file:
        file.copy("X", "raw/X")
        file.copy("var", "raw/var")
        put(file, "var/_index", np.array([f"GENE{gene}" for gene in range(1, 31)], h5py.string_dtype()))
    assert 'lacks the column "GENE0"' in error_of(run("embed", "run", "--data", "new.h5ad", "--out", "a.csv", code=2))
    with h5py.File("new.h5ad", "r+") as file:
        del file["X"]
    assert "/X" in error_of(run("embed", "run", "--data", "new.h5ad", "--out", "a.csv", code=2))


@pytest.mark.parametrize("file", [ANNDATA, MUDATA], ids=["h5ad", "h5mu"])
def test_import_adds_nothing_to_a_file_that_its_library_could_then_not_read(file):
    shutil.copyfile(file, file.name)
    Path("labels.csv").write_text("id,kind\nAC0-1,x\n")
    assert "obs" in error_of(run("import", "labels.csv", "--out", file.name, code=2))
    assert Path(file.name).read_bytes() == file.read_bytes()


def test_import_says_that_anndata_needs_none():
    message = error_of(run("import", ANNDATA, "--out", "data.h5", code=2))
    assert "AnnData" in message
    assert "manywing init" in message


FEATURES = np.array([[1, 0, 2, 0, 3], [0, 4, 0, 0, 6], [7, 8, 9, 1, 5], [0, 0, 1, 1, 3]])  # Each cell is a column.
NAMES = ["CD3E", "MS4A1", "CD3", "CD19"]
TYPES = ["Gene Expression"] * 2 + ["Antibody Capture"] * 2


@pytest.mark.parametrize("version", [2, 3])
def test_a_10x_file_has_a_row_for_each_cell_and_a_view_for_each_type_of_feature(version):
    with h5py.File("data.h5", "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        stored = scipy.sparse.csc_matrix(FEATURES)
        group.update(data=stored.data, indices=stored.indices, indptr=stored.indptr, shape=stored.shape)
        lists = {"features/id": ["E1", "E2", "P1", "P2"], "features/name": NAMES, "features/feature_type": TYPES}
        lists = lists if version == 3 else {"genes": lists["features/id"], "gene_names": NAMES}
        group.update({name: np.array(texts, "S") for name, texts in {**lists, "barcodes": BARCODES[:5]}.items()})
    views = (
        {"gene_expression": FEATURES[:2], "antibody_capture": FEATURES[2:]} if version == 3 else {"GRCh38": FEATURES}
    )
    assert set(propose()[0]["views"]) == set(views)
    for name, values in views.items():
        assert column_means("data.h5", name) == pytest.approx(values.mean(axis=1))
    run("embed", "means", "--out", "vectors.h5")
    assert contents("vectors.h5")["ids"] == BARCODES[:5]


def test_a_10x_folder_is_imported_in_the_same_shape():
    Path("cells").mkdir()
    with gzip.open("cells/matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, scipy.sparse.coo_matrix(FEATURES))
    features = [f"E{row}\t{NAMES[row]}\t{TYPES[row]}" for row in range(4)]
    for name, lines in (("barcodes", BARCODES[:5]), ("features", features)):
        Path(f"cells/{name}.tsv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    run("import", "cells", "--out", "data.h5")
    assert contents("data.h5") == {
        "train/ids": BARCODES[:5],
        "train/gene_expression": FEATURES[:2].T.tolist(),
        "train/antibody_capture": FEATURES[2:].T.tolist(),
        "names/gene_expression": NAMES[:2],
        "names/antibody_capture": NAMES[2:],
        "names/synonyms/gene_expression": ["E0", "E1"],
        "names/synonyms/antibody_capture": ["E2", "E3"],
    }


@pytest.mark.release("figures")
@pytest.mark.parametrize(("name", "genes"), [("pbmc.h5ad", "X"), ("pbmc.h5mu", "rna")])
def test_blood_cells_are_typed_without_an_edit(real_data, name, genes):
    config, _ = propose(file=real_data / "pbmc" / name)
    assert (set(enabled(config["views"])), config["tasks"]["cell_type"]["type"]) == ({genes, "protein"}, "multiclass")
    train("run", config=Path("init.toml"), ranks=2)
    figures = metrics("run")["tasks"]["cell_type"]
    print(f"\n{name}: {figures['accuracy']:.4f}, nearest neighbours {figures['baseline']['accuracy']:.4f}")
    assert figures["accuracy"] >= 0.95
    assert len(metrics("run")["labels"]["cell_type"]["names"]) == 6
    barcode = predict("--split", "all")["id"][0]
    assert set(barcode.split("-")[0]) <= set("ACGT")
    assert barcode in run("search", "run", "--split", "all", "--id", barcode).stdout
