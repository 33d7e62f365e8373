"""Evaluation, `embed` and `predict` on several ranks, and `search` through a gallery of many blocks."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from product import PROGRAM, arrays_in, error_of, launcher, metrics, run, small_arrays, train, write_data

QUICK = ("pretrain.epochs=0", "finetune.epochs=1", "evaluate.max_queries=700", "evaluate.baseline_rows=300")


@pytest.fixture
def splits():
    """A run on data whose test rows make three blocks."""
    arrays = {"train": small_arrays(400, 1), "test": small_arrays(2300, 2)}
    write_data("data.h5", arrays)
    train("run", *QUICK)
    return arrays


@pytest.mark.slow
def test_any_number_of_ranks_gives_the_same_figures_and_files(splits):
    for gallery in ("test", "train"):
        measure = ("evaluate", "run", "--json", "--set", f"evaluate.gallery={gallery}")
        assert run(*measure, ranks=3).stdout == run(*measure).stdout
    for verb in ("embed", "predict"):
        for name in (f"{verb}.h5", f"{verb}.csv"):
            run(verb, "run", "--data", "data.h5", "--out", name)
            shared = run(verb, "run", "--data", "data.h5", "--out", f"shared-{name}", ranks=2)
            assert Path(name).read_bytes() == Path(f"shared-{name}").read_bytes()
            assert len(set(shared.stderr.splitlines())) == len(shared.stderr.splitlines()) > 0

    shutil.copytree("run", "again", ignore=shutil.ignore_patterns("metrics.json"))
    train("again", *QUICK, ranks=3)
    assert metrics("again") == metrics("run")


@pytest.mark.slow
def test_a_bad_row_in_another_ranks_block_gets_one_message_and_no_file(splits):
    splits["test"]["real"][1500, 2] = np.inf
    write_data("data.h5", splits)
    for verb in (("embed", "--out", "out.h5"), ("evaluate",)):
        assert "row 1500, column 2" in error_of(run(verb[0], "run", "--data", "data.h5", *verb[1:], ranks=2, code=2))
    assert not list(Path().glob("*out.h5*"))


def test_ranks_that_were_given_different_commands_each_do_their_own(splits):
    def embed(split):
        return [PROGRAM, "embed", "run", "--data", "data.h5", "--split", split, "--out", f"{split}.h5"]

    subprocess.run([*launcher(1), *embed("train"), ":", "-np", "1", *embed("test")], check=True, timeout=60)
    assert [len(arrays_in(f"{split}.h5")["embedding"]) for split in ("train", "test")] == [400, 2300]


def test_ranks_join_under_a_container_runtime_that_has_rewritten_its_arguments(splits):
    Path("container").write_text(f"{PROGRAM} evaluate run --json\nexit\n")
    titled = 'exec -a "Apptainer runtime parent: image.sif" bash container'
    assert run("-c", titled, program="bash", ranks=2).stdout == run("evaluate", "run", "--json").stdout
    assert run("container", program="bash", ranks=2).stdout.count('"protocol"') == 2  # A script is no runtime.


def test_search_finds_the_nearest_rows_across_the_blocks_of_a_large_gallery():
    vectors = np.random.default_rng(1).normal(size=(9000, 512)).astype("f4")
    np.save("vectors.npy", vectors)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    found = json.loads(run("search", "--embedding", "vectors.npy", "--id", "8999", "--id", "3", "--json").stdout)
    for query, result in zip((8999, 3), found["results"], strict=True):
        assert [match["row"] for match in result["matches"]] == np.argsort(-unit @ unit[query])[1:11].tolist()


def test_search_gives_the_same_through_a_model_and_through_its_saved_vectors():
    x = scipy.sparse.random(5000, 40, density=0.3, format="csc", random_state=1)
    write_data("data.h5", {"train": {"x": x.tocsr()[:100]}, "test": {"x": x}})
    config = 'data.file = "data.h5"\nviews.x = {type = "real", hidden = 16}\njoint.hidden = 1024\npretrain.epochs = 1'
    train("run", config=config)
    run("embed", "run", "--data", "data.h5", "--out", "vectors.h5")
    search = ("search", "--id", "4999", "--id", "3", "--top", 200, "--csv")
    assert run(*search, "run", "--data", "data.h5").stdout == run(*search, "--embedding", "vectors.h5").stdout
