import os
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from nuswide_tree import CONCEPTS, random_arrays, write_files
from product import RECIPES, ROOT, arrays_in, dense, error_of, metrics, run, train

ALL = random_arrays(20)
ORDER = np.random.default_rng(1).permutation(20)
ROWS = {"Train": ORDER[:12], "Test": ORDER[12:], "": np.arange(20)}


def write_tree(splits=("Train", "Test"), only=ALL, folder="tree", lite=False):
    for split in splits:
        write_files(folder, {name: ALL[name][ROWS[split]] for name in only}, split, lite)


def imported(*more, source="tree", code=0):
    Path("out.h5").unlink(missing_ok=True)
    return run("import", source, "--out", "out.h5", *more, code=code)


def assert_rows(split, rows, names=ALL):
    with h5py.File("out.h5") as file:
        assert set(file[split]) == set(names)
        for name, item in file[split].items():
            if name == "tags":
                item = scipy.sparse.csr_matrix((item["data"], item["indices"], item["indptr"]), item.attrs["shape"])
            values = item.asstr()[()] if name == "ids" else dense(item)
            np.testing.assert_array_equal(values, ALL[name][rows].astype(values.dtype), name)


def assert_official_split(names=ALL):
    assert_rows("train", ROWS["Train"], names)
    assert_rows("test", ROWS["Test"], names)


def drawn_rows(split):
    return [list(ALL["ids"]).index(name.decode()) for name in arrays_in("out.h5")[f"{split}/ids"]]


def edit(name, change):
    path = next(Path("tree").rglob(name))
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def test_the_official_split_is_read_and_trains():
    write_tree(("Train", "Test", ""))
    os.symlink("..", "tree/some/circle")
    assert "12 training and 8 test rows" in imported().stdout
    assert_official_split()
    assert [name.decode() for name in arrays_in("out.h5")["names/concepts"]] == CONCEPTS
    assert arrays_in("out.h5")["names/tags"][999] == b"tag999"
    train("run", "data.file=out.h5", "pretrain.epochs=1", "finetune.epochs=1", config=RECIPES / "figure3-all.toml")
    assert "replaces no data" in error_of(run("import", "tree", "--out", "out.h5", code=2))


def test_unsplit_files_are_matched_through_the_image_lists():
    write_tree([""])
    assert "--train-rows" in error_of(imported(code=2))
    imported("--train-rows", 5, "--test-rows", 5)
    assert_rows("test", drawn_rows("test"))
    write_tree(only=["concepts"])
    assert "ImageList.zip" in error_of(imported(code=2))
    write_tree(only=["ids"])
    imported()
    assert_official_split()


def test_a_draw_follows_its_seed_and_keeps_rows_together():
    write_tree()
    draws = []
    for seed in (1, 1, 2):
        imported("--train-rows", 7, "--test-rows", 6, "--seed", seed)
        draws.append(drawn_rows("train") + drawn_rows("test"))
        assert_rows("train", draws[-1][:7])
        assert_rows("test", draws[-1][7:])
        assert len(set(draws[-1])) == 13
    assert draws[0] == draws[1] != draws[2]
    assert "there are 20" in error_of(imported("--train-rows", 15, "--test-rows", 6, code=2))


def test_lite_may_lack_its_bag_of_words():
    names = [name for name in ALL if name != "bow"]
    write_tree(only=names, lite=True)
    assert "No files were found for: bow" in imported().stderr
    assert_official_split(names)
    write_tree(only=["bow"], lite=True)
    write_tree(only=["ch"])
    imported("--format", "nuswide-lite")
    assert_official_split()


def test_files_saved_on_windows_read_the_same():
    write_tree()
    for path in list(Path("tree").rglob("*.*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_text().replace("\n", "\r\n").encode() + b"\r\n\r\n")
        path.rename(path.with_name(path.name.upper()))
    imported()
    assert_official_split()


def test_the_known_bad_label_is_read_as_zero_with_a_warning():
    write_tree()
    row = list(ALL["concepts"][ROWS["Train"], 1]).index(0)
    edit("Labels_lake_Train.txt", lambda lines: lines[:row] + ["-1130179\n"] + lines[row + 1 :])
    assert f"Labels_lake_Train.txt line {row + 1} is -1130179" in imported().stderr
    assert_official_split()


def with_first_value(word):
    return lambda lines: lines[:4] + [" ".join([word, *lines[4].split()[1:]]) + "\n"] + lines[5:]


@pytest.mark.parametrize(
    "name, change, words",
    [
        ("Labels_sky_Train.txt", with_first_value("-1130179"), "line 5, value 1 is -1130179"),
        ("Labels_lake_Train.txt", with_first_value("2"), "line 5, value 1 is 2"),
        ("Test_Tags1k.dat", with_first_value("0.5"), "line 5, value 1 is 0.5"),
        ("BoW_Test_int.dat", with_first_value("-1"), "line 5, value 1 is -1"),
        ("Test_Normalized_WT.dat", with_first_value("nan"), 'line 5, value 1: "nan"'),
        ("Test_Normalized_WT.dat", with_first_value("0,25"), 'line 5, value 1: "0,25"'),
        ("Test_Normalized_CH.dat", with_first_value(""), "line 5 has 63 values"),
        ("Test_Normalized_CH.dat", with_first_value("1 1"), "line 5 has 65 values"),
        ("Train_Normalized_EDH.dat", lambda lines: lines[:-1], "line 11 is the last"),
        ("Labels_sky_Test.txt", lambda lines: lines + ["0\n"], "line 9 is one too many"),
        ("TestImagelist.txt", lambda lines: [], "is empty"),
        ("Concepts81.txt", lambda lines: lines + ["sea\n"], 'line 4 names the concept "sea"'),
    ],
)
def test_any_other_fault_is_named_by_file_and_line_and_leaves_no_file(name, change, words):
    write_tree()
    edit(name, change)
    for draw in ((), ("--train-rows", 1, "--test-rows", 1)):
        assert f"{name} {words}" in error_of(imported(*draw, code=2))
        assert os.listdir() == ["tree"]


def test_missing_and_conflicting_files_are_named():
    Path("tree").mkdir()
    assert "no NUS-WIDE files" in error_of(imported(code=2))
    write_tree(["Train"], ["ch"])
    assert "Test_Normalized_CH.dat is missing" in error_of(imported(code=2))
    write_tree(only=["ch"])
    write_tree(only=["ch"], folder="tree/copy")
    imported()
    edit("Test_Normalized_CH.dat", reversed)
    assert "differ" in error_of(imported(code=2))


@pytest.mark.slow
def test_the_real_labels(real_data):
    for name in ("Groundtruth.zip", "ConceptsList.zip"):
        zipfile.ZipFile(real_data / "nuswide-labels" / name).extractall("tree")
    assert "Labels_lake_Train.txt line 78373" in imported().stderr
    arrays = arrays_in("out.h5")
    assert (arrays["train/concepts"].shape, arrays["test/concepts"].shape) == ((161_789, 81), (107_859, 81))
    assert arrays["train/concepts"].sum() + arrays["test/concepts"].sum() == 503_848


@pytest.mark.slow
def test_the_script_runs_all_nine_recipes():
    run("generate", "--train-rows", 200, "--test-rows", 100, "--out", "data.h5")
    table = run(
        "data.h5", "--set", "pretrain.epochs=1", "--set", "finetune.epochs=2", program=ROOT / "launch/experiments/paper"
    ).stdout
    assert len(list(Path("runs/paper").glob("*/model.h5"))) == 9
    assert "SYNTHETIC" in table
    ours = metrics("runs/paper/table2-ch-tags-seed1")["retrieval"]["mean_precision@100"]
    assert f"{ours:.3f}  0.420" in table and "+39.0%" in table
