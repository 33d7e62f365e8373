"""MAT and .npy files, and all the real files against other readers."""

import csv
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.io.arff
import scipy.sparse
from marks import needs_matio, slow
from product import contents, error_of, metrics, run, train
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import MultiLabelBinarizer

MATRIX = np.arange(12).reshape(4, 3)
VIEWS = ("fac", "fou", "kar", "mor", "pix", "zer")


@pytest.mark.parametrize("kind", ["?", "i1", ">u2", "i8", "f2", ">f4", "f8"])
def test_npy_of_any_type_and_order(kind):
    values = (MATRIX - 4).astype(kind)
    np.save("rows.npy", values)
    np.save("columns.npy", np.asfortranarray(values))
    np.save("cube.npy", values.reshape(4, 1, 3))
    run("import", "rows.npy", "columns.npy", "cube.npy", "--out", "out.h5")
    assert contents("out.h5") == {
        f"train/{name}": values.astype(float).tolist() for name in ("rows", "columns", "cube")
    }


def test_damaged_or_foreign_binary_files_are_refused():
    np.save("text.npy", ["a"])
    np.save("cut.npy", MATRIX)
    scipy.io.savemat("cut.mat", {"x": np.random.default_rng(1).random((50, 50))}, do_compression=True)
    scipy.io.savemat("plain.mat", {"x": np.ones((50, 50))})
    for name in ("cut.npy", "cut.mat", "plain.mat"):
        Path(name).write_bytes(Path(name).read_bytes()[:-40])
    Path("words.mat").write_text("no matrix here")
    scipy.io.savemat("two.mat", {"Xtrain": np.ones((20, 5)), "ytrain": np.ones(20), "Xtest": np.ones((9, 5))})
    for name in ("text.npy", "cut.npy", "cut.mat", "plain.mat", "words.mat", "two.mat"):
        assert name in error_of(run("import", name, "--out", "out.h5", code=2))


@needs_matio
def test_mat_cells_structures_sparse_matrices_and_texts_are_turned_to_common_rows():
    cells = np.empty(2, object)
    cells[:] = [MATRIX.T.astype("i2"), scipy.sparse.csc_matrix(np.eye(4, 6))]
    kinds = np.array(["a", "\N{LATIN SMALL LETTER E WITH ACUTE}t", "a", "b"], object)
    scipy.io.savemat("m.mat", {"X": cells, "s": {"y": [1, 2, 2, 1]}, "kind": kinds, "note": "hello", "k": [7, 8]})
    assert "X{1} is transposed" in run("import", "m.mat", "--out", "out.h5").stderr
    assert contents("out.h5") == {
        "train/X_1": MATRIX.tolist(),
        "train/X_2": np.eye(4, 6).tolist(),
        "train/s_y": [1, 2, 2, 1],
        "train/kind": kinds.tolist(),
    }
    run("import", "part=m.mat:X{1}:1-2", "--transpose", "part", "--out", "part.h5")
    assert contents("part.h5") == {"train/part": MATRIX[:, 1:].tolist()}
    assert "X{2} (4 x 6)" in error_of(run("import", "v=m.mat:Z", "--out", "none.h5", code=2))


def rows_of(path):
    return list(csv.reader(path.read_text().splitlines()))[1:]


def mfeat_csv(data):
    paths = [data / f"mfeat/mfeat-{view}.csv" for view in VIEWS]
    tables = {path.stem: np.loadtxt(path, delimiter=",", skiprows=1) for path in paths}
    return paths, {f"train/{name}": x[:, :-1] for name, x in tables.items()} | {
        "train/class": tables["mfeat-mor"][:, -1]
    }


def mat_5(data):
    file = scipy.io.loadmat(data / "mfeat/Mfeat.mat")
    return [data / "mfeat/Mfeat.mat"], {f"train/X_{i + 1}": x for i, x in enumerate(file["X"].ravel())} | {
        "train/Y": file["Y"].ravel()
    }


def mat_7_3(data):
    with h5py.File(data / "mfeat/Handwritten_fea.mat") as file:
        views = {f"train/X_{i + 1}": file[reference][:] for i, reference in enumerate(file["X"][0])}
        return [file.filename], views | {"train/Y": file["Y"][0]}


def scene(data):
    paths, expected = [data / f"scene/scene-{split}.arff" for split in ("train", "test")], {}
    for split, path in zip(("train", "test"), paths, strict=True):
        values = np.array(scipy.io.arff.loadarff(path)[0].tolist()).astype(float)
        expected |= {f"{split}/scene": values[:, :294], f"{split}/labels": values[:, 294:]}
    return paths, expected


def corel5k(data):
    """scipy reads no sparse ARFF, so scikit-learn gets its rows as LIBSVM."""
    paths, expected = [data / f"corel5k/Corel5k-{split}-sparse.arff" for split in ("train", "test")], {}
    for split, path in zip(("train", "test"), paths, strict=True):
        rows = path.read_text().split("@data\n")[1].translate(str.maketrans({"{": "0 ", "}": "", " ": ":", ",": " "}))
        Path("rows.svm").write_text(rows)
        values = load_svmlight_file("rows.svm", n_features=873, zero_based=True)[0].toarray()
        expected |= {f"{split}/Corel5k-sparse": values[:, :499], f"{split}/labels": values[:, 499:]}
    return paths, expected


def yeast(data):
    paths, expected = [data / f"yeast/yeast_{split}.txt" for split in ("train", "test")], {}
    for split, path in zip(("train", "test"), paths, strict=True):
        values, labels = load_svmlight_file(str(path), multilabel=True)
        expected |= {f"{split}/yeast": values.toarray(), f"{split}/labels": MultiLabelBinarizer().fit_transform(labels)}
    return paths, expected


def nuswide_tags(data):
    path = data / "nuswide-tags-csv/nus_wide_validate_host.csv"
    values = np.loadtxt(path, delimiter=",", skiprows=1)
    return [path], {"train/nus_wide_validate_host": values[:, 1:], "train/ids": values[:, 0]}


def places(rows):
    return [[row[-1].split(">").index(label) + 1 for label in sorted(row[-1].split(">"))] for row in rows]


def iris(data):
    rows = rows_of(data / "ranking/iris.txt")
    return [data / "ranking/iris.txt"], {
        "train/iris": [list(map(float, row[:4])) for row in rows],
        "train/ranking": places(rows),
    }


def sushi(data):
    path = data / "ranking/sushi.txt"
    rows, header = rows_of(path), path.read_text().split("\n")[0].split(",")
    texts = {f"train/{header[c]}": [row[c] for row in rows] for c in range(3, 9)}
    return [path], texts | {
        "train/sushi": [[int(row[c]) for c in (0, 1, 2, 9)] for row in rows],
        "train/ranking": places(rows),
    }


@pytest.mark.parametrize(
    "reference",
    [
        *(pytest.param(mat, marks=needs_matio) for mat in (mat_5, mat_7_3)),
        iris,
        *map(slow, [mfeat_csv, scene, corel5k, yeast, nuswide_tags, sushi]),
    ],
)
def test_each_real_file_imports_as_other_readers_read_it_and_trains_from_init(real_data, reference):
    sources, expected = reference(real_data)
    run("import", *sources, "--out", "data.h5")
    arrays = {name: values for name, values in contents("data.h5").items() if not name.startswith("names/")}
    assert sorted(arrays) == sorted(expected)
    for name, values in expected.items():
        values = np.asarray(values)
        assert arrays[name] in (values.tolist(), values.dtype.kind == "U" or values.astype("f4").tolist()), name
    config = run("init", "data.h5").stdout
    train("run", "finetune.epochs=1", config=config)
    assert len(metrics("run").get("tasks", {})) == (reference != nuswide_tags)
