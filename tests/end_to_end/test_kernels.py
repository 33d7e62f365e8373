"""Threads within a rank, the choice of kernels, and bfloat16."""

import json
import os
import platform
from pathlib import Path

import h5py
import numpy as np
import pytest
from product import BUILD, assert_same_parameters, error_of, metrics, resume_from, run, timeless_log, train

EVERY_STEP = ("checkpoint.every_steps=5", "checkpoint.keep=100")


def with_kernels(name):
    return {"env": os.environ | {"MANYWING_KERNELS": name}}


def test_a_resumed_run_keeps_the_kernels_that_it_began_with(data):
    assert "OpenBLAS" in train("run", *EVERY_STEP, **with_kernels("openblas")).stderr
    assert "tiles in" in train("unforced").stderr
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
    train("float32", "threads=2", "precision=float32")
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


def test_by_default_only_training_rounds_and_not_if_it_must_be_exact(data):
    emulated = with_kernels("emulated-bf16")
    assert "emulated bfloat16" in train("run", **emulated).stderr
    np.testing.assert_array_equal(embedding("emulated-bf16")[0], embedding("tiles")[0])
    for name, setting in {"same": "reproducible=true", "cg": "finetune.optimizer=cg", "f": "precision=float32"}.items():
        assert "tiles in float32" in train(name, setting, **emulated).stderr
    assert "warning: MANYWING" not in train("plain", **with_kernels("tiles")).stderr
    train("ranks", ranks=2, **emulated)
    assert_same_parameters("run", "ranks", tolerance=2e-3)
    assert "parallel.wire must be" in error_of(train("wire", "parallel.wire=auto", code=2))


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a compiler for x86")
def test_the_kernels_compile_for_the_newest_processors():
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    (entry,) = [one for one in commands if "manywing_kernels.dir/kernels/cpu/vectors.cpp" in one["command"]]
    run("-c", entry["command"] + " -march=sapphirerapids -fsyntax-only", program="sh", cwd=entry["directory"])
