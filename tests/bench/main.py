"""Runs the parts of tests/bench/run, each in a folder of its own."""

import argparse
import contextlib
import importlib
import os
import tempfile
import warnings

USUAL_PARTS = ["steps", "scaling", "commands", "python"]
PARTS = [*USUAL_PARTS, "gpu"]

parser = argparse.ArgumentParser(prog="tests/bench/run")
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--rounds", type=int, default=3, help="alternations (default 3)")
options = parser.parse_args()
if not set(options.parts) <= set(PARTS):
    parser.error(f"a part is one of {', '.join(PARTS)}")
cores = sorted(os.sched_getaffinity(0))
warnings.simplefilter("ignore")
for part in options.parts or USUAL_PARTS:
    os.sched_setaffinity(0, cores if part == "gpu" else cores[:2])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        importlib.import_module(f"of_{part}").measure(options.rounds)
