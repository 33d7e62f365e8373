"""Threads within a rank, the choice of kernels, and bfloat16."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from product import assert_same_parameters, error_of, metrics, resume_from, run, timeless_log, train

EVERY_STEP = ("checkpoint.every_steps=5", "checkpoint.keep=100")
MODELS = {
    "dbn": (
        "pretrain.persistent=true",
        "views.tags.mask=mask",
        "tasks.near={type='neighbours', array='labels'}",
        "tasks.agree.type=agreement",
    ),
    "cg": ("finetune.optimizer=cg", "views.count.type=replicated_softmax"),
    "mmtwh": ("model=mmtwh", "joint.hidden=[4]", "tasks.labels.enabled=false", "pretrain.epochs=8"),
}


def with_kernels(name):
    return {"env": os.environ | {"MANYWING_KERNELS": name}}


@pytest.mark.parametrize("name", MODELS)
def test_threads_take_the_place_of_ranks_bit_for_bit(data, name):
    settings = ("reproducible=true", "batch_size=23", *MODELS[name])
    train("one", *settings)
    assert "1 rank of 3 threads" in train("threads", *settings, *EVERY_STEP, "threads=3").stderr
    resume_from("threads", 1, *settings, "threads=2", ranks=2)
    for other in ("threads", "resumed"):
        assert_same_parameters("one", other)
        assert timeless_log("one") == timeless_log(other)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("ranks, shares", [(None, "true"), (2, "true"), (2, "false")])
def test_by_default_threads_change_only_the_rounding(data, name, ranks, shares):
    settings = (*MODELS[name], "pretrain.epochs=1", "finetune.epochs=1")
    train("one", *settings)
    train("several", *settings, "threads=3", f"parallel.shared_memory={shares}", ranks=ranks)
    assert_same_parameters("one", "several", tolerance=2e-4)


def test_a_resumed_run_keeps_the_kernels_that_it_began_with(data):
    assert "OpenBLAS" in train("run", *EVERY_STEP, **with_kernels("openblas")).stderr
    assert "tiles in float32" in train("unforced").stderr
    resume_from("run", 1)
    assert_same_parameters("run", "resumed")
    assert "OpenBLAS" in train("resumed").stderr


def test_kernels_that_do_not_exist_are_refused_before_anything_is_written(data):
    assert "one of openblas, tiles" in error_of(train("run", code=2, ranks=2, **with_kernels("fast")))
    assert not Path("run").exists()


def embedding(kernels):
    result = run("embed", "run", "--out", f"{kernels}.h5", **with_kernels(kernels))
    with h5py.File(f"{kernels}.h5") as file:
        return file["embedding"][:], result.stderr


def test_bfloat16_rounds_in_training_and_inference_and_without_it_both_say_so(data):
    settings = ("precision=bfloat16", "threads=2")
    assert "emulated bfloat16" in train("run", *settings, *EVERY_STEP, **with_kernels("emulated-bf16")).stderr
    resume_from("run", 1, *settings, **with_kernels("emulated-bf16"))
    assert_same_parameters("run", "resumed")

    said = train("fallen_back", *settings, **with_kernels("tiles")).stderr
    assert "has no effect" in said and "tiles in float32" in said
    train("float32", "threads=2")
    assert_same_parameters("fallen_back", "float32")
    with pytest.raises(AssertionError):
        assert_same_parameters("run", "float32", tolerance=1e-5)
    assert timeless_log("run")[-1]["loss"] == pytest.approx(timeless_log("float32")[-1]["loss"], rel=0.01)

    (rounded, _), (exact, said) = embedding("emulated-bf16"), embedding("tiles")
    assert 1e-6 < np.abs(rounded - exact).max() < 0.01 and "has no effect" in said


def test_the_processors_own_bfloat16_is_used_if_it_has_any_and_is_reproducible(data):
    settings = ("precision=bfloat16", "reproducible=true")
    said = train("alone", *settings).stderr
    has_it = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    assert ("tiles in bfloat16" if has_it else "no instructions for bfloat16") in said
    train("three", *settings, ranks=3)
    assert_same_parameters("alone", "three")
    assert metrics("alone") == metrics("three")
