"""tests/formats/v<N> holds what a release wrote at format version N. Those files are never rewritten."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from product import ROOT, arrays_in, assert_same_parameters, error_of, log, metrics, put, run, train

RUNS = sorted(path.parent for path in ROOT.glob("tests/formats/v*/*/model.h5"))


def data_of(stored):
    """Version 2 took a fill value for a number and an empty text for a label. Here they are just that."""
    if stored.parent.name != "v2-gaps":
        return stored.parent / "data.h5"
    with h5py.File(shutil.copy(stored.parent / "data.h5", "data.h5"), "r+") as file:
        for split in (file["train"], file["test"]):
            del split["x"].attrs["_FillValue"]
            put(split, "kind", np.array([kind or b"a" for kind in split["kind"]]))
    return Path("data.h5").resolve()


@pytest.mark.parametrize("stored", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_run_still_embeds_predicts_and_resumes(stored):
    data = data_of(stored)
    run("embed", stored, "--data", data, "--out", "embedding.h5")
    new, old = (arrays_in(folder / "embedding.h5")["embedding"] for folder in (Path(), stored))
    np.testing.assert_allclose(new, old, atol=1e-5)
    run("predict", stored, "--data", data, "--out", "prediction.h5")
    now = arrays_in("prediction.h5")
    for name, values in arrays_in(stored / "prediction.h5").items():
        assert (
            now[name].tolist() == values.tolist()
            if values.dtype.kind in "OS"
            else np.allclose(now[name], values, atol=1e-5)
        ), name

    shutil.copytree(stored / "checkpoints", "run/checkpoints")
    assert "Resuming" in train("run", f"data.file={data}", config=stored / "config.toml").stderr
    assert_same_parameters(stored, "run", tolerance=1e-3)

    def keys(value):
        return {(key, *rest) for key in value for rest in keys(value[key])} if isinstance(value, dict) else {()}

    assert keys(json.loads(Path(stored, "metrics.json").read_text())) <= keys(metrics("run"))
    assert all(keys(old) <= keys(new) for old, new in zip(log(stored), log("run"), strict=True))


def test_a_model_of_version_2_refuses_fill_values_and_new_names_and_heeds_moved_columns():
    stored = ROOT / "tests/formats/v2-gaps/dbn"

    def embed(data, code=0):
        return run("embed", stored, "--data", data, "--out", "embedding.h5", code=code)

    refusal = error_of(embed(stored.parent / "data.h5", code=2))
    assert "the fill value" in refusal and 'train with views.x.missing = "ignore"' in refusal
    with h5py.File(data_of(stored), "r+") as file:
        put(file, "names/x", np.array(["a", "B2", "c"], "S"))
    assert 'lacks the column "b", which views.x needs. Add or rename' in error_of(embed("data.h5", code=2))
    with h5py.File("data.h5", "r+") as file:
        put(file, "names/x", np.array(["c", "b", "a"], "S"))
        file["test/x"][...] = file["test/x"][()][:, ::-1]
        file["test/x"].attrs["_FillValue"] = -999
    embed("data.h5")
    now, then = (arrays_in(folder / "embedding.h5")["embedding"] for folder in (Path(), stored))
    np.testing.assert_allclose(now, then, atol=1e-5)


def test_stored_clusters_are_found_and_written_as_they_were():
    stored = ROOT / "tests/formats/v3/agreement"
    run("cluster", stored, "--data", stored.parent / "data.h5", "--clusters", 2, "--out", "clusters.h5")
    now, then = arrays_in("clusters.h5"), arrays_in(stored / "clusters.h5")
    # The graph is no longer that of version 3, which moves one row at the border.
    assert (now.pop("cluster") != then.pop("cluster")).sum() <= 1
    np.testing.assert_equal(now, then)


def test_stored_samples_are_drawn_and_written_as_they_were():
    stored = ROOT / "tests/formats/v4/units"
    shutil.copytree(stored / "checkpoints", "run/checkpoints")
    shutil.copy(stored / "samples.h5", "samples.h5")
    train("run", f"data.file={stored.parent / 'data.h5'}", config=stored / "config.toml")
    run("sample", "run", "--rows", 3, "--steps", 4, "--out", "samples.h5")
    now, then = arrays_in("samples.h5"), arrays_in(stored / "samples.h5")
    assert now.keys() == then.keys()
    for name in then:
        np.testing.assert_allclose(now[name], then[name], rtol=1e-3)


def test_a_stored_imputer_fills_in_what_it_did():
    stored = ROOT / "tests/formats/v4/imputer"
    shutil.copy(stored / "filled.h5", "filled.h5")
    run("impute", stored, "--data", stored.parent / "data.h5", "--views", "beta,rank", "--out", "filled.h5")
    now, then = arrays_in("filled.h5"), arrays_in(stored / "filled.h5")
    assert now.keys() == then.keys()
    for name in ("beta", "interval", "ordinal", "rank"):
        np.testing.assert_allclose(now[name], then[name], atol=1e-3)


def test_there_are_stored_runs():
    assert len(RUNS) >= 11
