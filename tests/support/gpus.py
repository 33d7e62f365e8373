"""The two GPUs that tests can have: the emulation on the processor, and a real one."""

import functools
import os

import pytest
from product import BUILD, run

EMULATION = str(BUILD / "tests" / "libemulated_gpu.so")


@functools.cache
def lack_of_gpu():
    """Why there is no real one, or None."""
    variables = {name: value for name, value in os.environ.items() if name != "MANYWING_CUDA_MODULE"}
    lines = run("doctor", env=variables).stdout.splitlines()
    return next((line for line in lines if line.startswith("A rank has no GPU")), None)


@pytest.fixture
def emulated_gpu(monkeypatch):
    monkeypatch.setenv("MANYWING_CUDA_MODULE", EMULATION)


@pytest.fixture(params=["emulated", "real"])
def gpu(request, monkeypatch):
    if request.param == "emulated":
        monkeypatch.setenv("MANYWING_CUDA_MODULE", EMULATION)
    elif lack_of_gpu():
        pytest.skip(lack_of_gpu())
    return request.param
