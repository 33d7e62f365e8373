"""Marks that tests in several files share."""

import os

import pytest

caps_memory = pytest.mark.skipif("MANYWING_SANITIZED" in os.environ, reason="the sanitizers reserve terabytes")


def slow(value):
    """One value of a parameter, for `--slow` alone."""
    return pytest.param(value, marks=pytest.mark.slow)
