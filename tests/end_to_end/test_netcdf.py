"""The numbers of a netCDF-4 file are read by its conventions."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from product import arrays_in, error_of, reseal, run, train

from tables import propose

CONFIG = 'data.file = "data.nc"\nviews.x.type = "real"\npretrain.epochs = 1\nimpute.rows = 100'
GAP = np.arange(40) % 8 == 3
VALUES = np.column_stack([np.arange(40), 100 + np.arange(40) % 7])


def write_netcdf(stored, kind, path="data.nc", **attributes):
    with h5py.File(path, "w") as file:
        file.attrs["_NCProperties"] = np.bytes_("version=2")
        file["x"] = np.asarray(stored).astype(kind)
        file["x"].attrs.update(attributes)
        file["row"] = np.zeros(len(stored), "f4")
        file["row"].attrs["NAME"] = np.bytes_("This is a netCDF dimension but not a netCDF variable.        40")


def with_marks(*marks, values=VALUES):
    marked = np.array(values, "f8")
    marked[GAP, 0] = np.resize(marks, GAP.sum())
    return marked


CASES = {
    "default fill of floats": (with_marks(9.969209968386869e36), "f4", {}),
    "default fill of shorts": (with_marks(-32767), "i2", {}),
    "several missing values": (with_marks(-999.9, -888), "f4", {"missing_value": [-999.9, -888]}),
    "valid range": (with_marks(-1, 107), "f4", {"valid_range": [0, 106]}),
    "valid ends": (with_marks(-1, 107), "i4", {"valid_min": 0, "valid_max": 106}),
    "packed": (
        with_marks(-9999, 500, values=(VALUES - 50) * 4),
        "i2",
        {"scale_factor": 0.25, "add_offset": 50, "_FillValue": -9999, "valid_max": 400},
    ),
    "unsigned": (
        with_marks(255, values=2 * VALUES).astype("u1"),
        "i1",
        {"_Unsigned": "true", "_FillValue": np.int8(-1), "scale_factor": 0.5},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_cells_are_unpacked_or_missing(case):
    stored, kind, attributes = CASES[case]
    write_netcdf(stored, kind, **attributes)
    assert list(propose(file="data.nc")[0]["views"]) == ["x"]
    train("run", config=CONFIG)
    run("impute", "run", "--split", "all", "--out", "filled.h5")
    filled = arrays_in("filled.h5")["x"]
    np.testing.assert_array_equal(filled[~GAP], VALUES[~GAP])
    assert (filled[GAP, 0] >= 0).all() and (filled[GAP, 0] < 40).all()


def test_a_scale_that_is_not_one_number_is_refused():
    write_netcdf(VALUES, "i2", scale_factor=[1, 2])
    assert "scale_factor" in error_of(train("run", config=CONFIG, code=2))


def test_a_model_that_learnt_from_packed_numbers_goes_on_reading_them_so():
    write_netcdf(VALUES, "i2")
    train("run", config=CONFIG)
    run("embed", "run", "--out", "before.h5")
    reseal(Path("run/model.h5"), lambda file: file["transforms/views/x"].attrs.pop("unpacks"))
    write_netcdf(VALUES, "i2", scale_factor=0.1, valid_max=30)
    assert "as they are stored" in run("embed", "run", "--out", "after.h5").stderr
    np.testing.assert_array_equal(arrays_in("after.h5")["embedding"], arrays_in("before.h5")["embedding"])
