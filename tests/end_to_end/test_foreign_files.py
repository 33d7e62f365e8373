"""Other tools' files are read as those tools mean them, or refused by the name of their format."""

import gzip
import io
import struct
import tomllib
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from marks import needs_matio
from product import arrays_in, contents, dense, error_of, put, run, train

from tables import propose, resolved, train_proposed

MATRIX = np.arange(12.0).reshape(4, 3)


def imported(*sources):
    Path("out.h5").unlink(missing_ok=True)
    remarks = run("import", *sources, "--out", "out.h5").stderr
    return contents("out.h5"), remarks


def first_mean(config):
    train(
        "run",
        "data.file=data.h5",
        "data.test_fraction=0",
        "data.validation_fraction=0",
        "pretrain.epochs=1",
        config=config,
    )
    return arrays_in("run/model.h5", "transforms/views/x/steps/0")["mean"].ravel()


def test_a_fill_value_is_a_missing_cell():
    with h5py.File("data.h5", "w") as file:
        file["x"] = np.array([[1, -32767], [3, 10], [-32767, 20]], "i2")
        file["x"].attrs["_FillValue"] = np.int16(-32767)
    assert resolved()["impute"]["rows"] > 0
    np.testing.assert_allclose(first_mean(Path("init.toml")), [2, 15])


def test_matlab_has_its_rows_on_the_last_axis():
    images = np.random.default_rng(1).normal(size=(120, 4, 5))
    with h5py.File("data.h5", "w") as file:
        file["x"] = images.T
        file["x"].attrs["MATLAB_class"] = np.bytes_("double")
    assert ["x", "120", "20"] in [line.split()[:3] for line in run("inspect", "data.h5").stdout.splitlines()]
    np.testing.assert_allclose(first_mean('views.x.type = "real"'), images.mean(axis=0).ravel("F"), atol=1e-6)


def mat_element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def mat_variables(variables):
    file = io.BytesIO()
    scipy.io.savemat(file, variables, do_compression=True)
    return file.getvalue()[:128], file.getvalue()[128:]


def compressed(element):
    packed = zlib.compress(element)
    return struct.pack("<II", 15, len(packed)) + packed


@pytest.mark.parametrize("kind", [b"string", b"datetime"])
@needs_matio
def test_a_mat_file_is_read_around_its_strings_and_dates(kind):
    """Such a variable is opaque: it names its class, and points into a nameless variable at the file's end."""

    def flags(number):
        return mat_element(6, struct.pack("<II", number, 0))

    def nameless(number, data_type, content):
        sizes = mat_element(5, struct.pack("<ii", 1, len(content) // (4 if data_type == 6 else 1)))
        return mat_element(14, flags(number) + sizes + mat_element(1, b"") + mat_element(data_type, content))

    texts = b"".join(mat_element(1, text) for text in (b"taken_on", b"MCOS", kind))
    opaque = mat_element(14, flags(17) + texts + nameless(13, 6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)))
    header, first = mat_variables({"X": MATRIX})
    whole = (
        header + first + compressed(opaque) + mat_variables({"Z": -MATRIX})[1] + compressed(nameless(9, 2, bytes(64)))
    )
    Path("m.mat").write_bytes(whole)
    arrays, remarks = imported("m.mat")
    assert arrays == {"train/X": MATRIX.tolist(), "train/Z": (-MATRIX).tolist()}
    assert "m.mat:taken_on is left out" in remarks
    Path("m.mat").write_bytes(whole[:-70])
    assert "cut short" in error_of(run("import", "m.mat", "--out", "cut.h5", code=2))


@needs_matio
def test_a_mat_file_is_read_around_its_objects():
    thing = scipy.io.matlab.MatlabObject(np.array([[(1.0,)]], [("f", "O")]), "thing")
    scipy.io.savemat("m.mat", {"o": thing, "s": {"inner": thing, "X": MATRIX}})
    arrays, remarks = imported("m.mat")
    assert arrays == {"train/s_X": MATRIX.tolist()}
    assert "m.mat:o is left out" in remarks
    assert "m.mat:s.inner is left out" in remarks


@pytest.mark.parametrize("verb", [["import", "--out", "out.h5"], ["init"]], ids=["import", "init"])
@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("table.parquet", b"PAR1\x15\x04", ["Parquet", "read_parquet"]),
        ("table.csv", b"PAR1\x15\x04", ["Parquet", "read_parquet"]),
        ("words.vec", b"2 2\nthe 0.1 0.2\nof 0.3 0.4\n", ["word2vec", "tail -n +2"]),
        ("book.xlsx", b"PK\x03\x04", ["Excel", "as CSV"]),
        ("rows.csv.xz", b"\xfd7zXZ\0", ["xz", "Unpack"]),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name_with_the_way_that_works(verb, name, start, words):
    Path(name).write_bytes(start)
    message = error_of(run(verb[0], name, *verb[1:], code=2))
    assert all(word in message for word in words), message


def test_a_pandas_store_is_refused_by_name():
    with h5py.File("store.h5", "w") as file:
        file.attrs["PYTABLES_FORMAT_VERSION"] = np.bytes_("2.1")
        file["df/block0_values"], file["df/axis1"] = MATRIX, np.arange(4)
        file["df"].attrs["pandas_type"] = np.bytes_("frame")
    for command in (["init", "store.h5"], ["inspect", "store.h5"], ["import", "store.h5", "--out", "out.h5"]):
        assert "pandas store" in error_of(run(*command, code=2))


@pytest.mark.parametrize("form", [scipy.sparse.coo_matrix, np.asarray])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market_is_read_as_scipy_wrote_it(form, symmetry):
    square = np.triu(np.arange(16.0).reshape(4, 4), 1)
    values = {"general": MATRIX, "symmetric": square + square.T + np.eye(4), "skew-symmetric": square - square.T}
    scipy.io.mmwrite("m.mtx", form(values[symmetry]), comment='a "comment', symmetry=symmetry)
    assert imported("m.mtx")[0] == {"train/m": dense(values[symmetry]).tolist()}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("2 2 2\n1 1 5\n", "ends before"),
        ("2 2 1\n1 1 5\n2 2 5\n", "goes on"),
        ("2 2 1\n0 1 5\n", "from 1 to 2"),
        ("1999999999 2 1\n1 1 5\n", "rows"),
    ],
)
def test_a_matrix_market_file_that_belies_its_header_is_refused(body, cause):
    Path("m.mtx").write_text("%%MatrixMarket matrix coordinate real general\n" + body)
    assert cause in error_of(run("import", "m.mtx", "--out", "out.h5", code=2, timeout=20))


ARFF = "@relation r\n@attribute a numeric\n@attribute c {%s}\n@attribute b numeric\n@data\n%s"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "a,b\n1,2\n3,4\n"),
        ("t.arff", ARFF % ("x,y", "1,x,2\n3,y,4\n")),
        ("t.svm", "0 1:1\n1 2:3\n"),
        ("t.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"),
    ],
)
def test_any_text_may_be_gzipped_but_not_cut_short(name, text):
    Path(name).write_text(text)
    Path(f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    assert imported(f"{name}.gz")[0] == imported(name)[0]
    Path(f"{name}.gz").write_bytes(gzip.compress(text.encode())[:-9])
    assert "cut short" in error_of(run("import", f"{name}.gz", "--out", "cut.h5", code=2))


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (4L, 3L), }",
        "{'descr':'<f8','fortran_order':False,'shape':(4,3)}",
        '{"shape": (4, 3), "fortran_order": False, "descr": "<f8"}',
    ],
)
def test_an_npy_header_is_read_as_numpy_reads_it(header):
    padded = header.ljust(117).encode() + b"\n"
    Path("x.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(padded)) + padded + MATRIX.tobytes())
    assert imported("x.npy")[0] == {"train/x": MATRIX.tolist()}


@pytest.mark.parametrize(
    ("declared", "rows", "expected"),
    [
        ("hid,hId", "1,hid,2\n3,hId,4\n", ["hid", "hId"]),
        ("'?',x", "1,'?',2\n3,?,4\n5,x,6\n", ["?", "", "x"]),
        ("x,y", "1,x,2%note\n3,y,4 % another, with a comma\n", ["x", "y"]),
    ],
)
def test_the_declaration_of_an_arff_attribute_decides(declared, rows, expected):
    Path("t.arff").write_text(ARFF % (declared, rows))
    assert imported("t.arff")[0]["train/c"] == expected


def test_an_arff_comment_is_no_part_of_a_class_and_an_undeclared_one_is_refused():
    header = "@relation r\n@attribute a numeric\n@attribute class {x,y}\n@data\n"
    Path("t.arff").write_text(header + "1,x%note\n2,y\n")
    assert imported("t.arff")[0]["train/class"] == ["x", "y"]
    Path("t.arff").write_text(header + "1,z\n2,y\n")
    assert '"z" is not among the values' in error_of(run("import", "t.arff", "--out", "no.h5", code=2))


def test_a_per_cent_sign_stays_in_an_arff_name_and_in_a_declared_value():
    header = "@relation r\n@attribute fat% numeric%note\n@attribute b real\n@attribute class {10%,20%}\n@data%note\n"
    Path("t.arff").write_text(header + "1,2,10%\n3,4,20% %note\n")
    found = imported("t.arff")[0]
    assert (found["names/t"], found["train/class"]) == (["fat%", "b"], ["10%", "20%"])
    Path("t.arff").write_text("@relation r\n@attribute a real\n@attribute offer string\n@data\n1,50%off\n")
    assert imported("t.arff")[0]["train/offer"] == ["50%off"]


@pytest.mark.parametrize("name", ["t.dta", "t.vec"])
def test_a_plain_table_is_read_under_an_extension_that_other_formats_have_too(name):
    Path(name).write_text("1.5 2\n3.5 4\n")
    assert imported(name)[0] == {"train/t": [[1.5, 2], [3.5, 4]]}


def test_init_names_an_overflowed_indptr():
    with h5py.File("data.h5", "w") as file:
        put(file, "train/x", scipy.sparse.csr_matrix(MATRIX))["indptr"][-1] = -2147483000
    assert "overflowed" in error_of(run("init", "data.h5", code=2))


def test_init_takes_any_name_that_a_config_can_hold():
    with h5py.File("data.h5", "w") as file:
        file["#h"] = file[b"caf\xe9"] = MATRIX
    printed = run("init", "data.h5").stdout
    assert list(tomllib.loads(printed)["views"]) == ["#h"]
    assert "caf?: not usable. Its name is not UTF-8" in printed
    propose()
    train_proposed("pretrain.epochs=1")
