"""Runs the parts of tests/bench/run, each in a folder of its own."""

import argparse
import contextlib
import importlib
import os
import tempfile
import warnings

PARTS = ["steps", "scaling", "commands", "python"]

parser = argparse.ArgumentParser(prog="tests/bench/run")
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--rounds", type=int, default=3, help="alternations (default 3)")
options = parser.parse_args()
if not set(options.parts) <= set(PARTS):
    parser.error(f"a part is one of {', '.join(PARTS)}")
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
warnings.simplefilter("ignore")
for part in options.parts or PARTS:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        importlib.import_module(f"of_{part}").measure(options.rounds)
