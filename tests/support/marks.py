"""Marks that tests in several files share."""

import os

import pytest
from product import BUILD

caps_memory = pytest.mark.skipif("MANYWING_SANITIZED" in os.environ, reason="the sanitizers reserve terabytes")
HAS_MATIO = "MATIO_LIBRARY-NOTFOUND" not in (BUILD / "CMakeCache.txt").read_text()
needs_matio = pytest.mark.skipif(not HAS_MATIO, reason="built without libmatio")


def slow(value):
    """One value of a parameter, for `--slow` alone."""
    return pytest.param(value, marks=pytest.mark.slow)


def release(part, value):
    """One value of a parameter, for that part of tests/release alone."""
    return pytest.param(value, marks=pytest.mark.release(part))
