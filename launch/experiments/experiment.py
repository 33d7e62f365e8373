"""What the experiment scripts of this folder share: their options, and training a recipe."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

LAUNCH = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("MANYWING_BUILD", LAUNCH.parent / "build"), "manywing")

Metrics = list[dict[str, Any]]
"""The metrics.json of each seed."""


def make_parser(description: str | None, out: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", metavar="DATA.h5", type=Path)
    parser.add_argument("--out", type=Path, default=Path(out), help="the folder of the runs (default: %(default)s)")
    parser.add_argument("--ranks", type=int, default=2, help="for mpirun on this machine (default: %(default)s)")
    parser.add_argument("--launcher", help='in place of that mpirun, such as "srun --mpi=pmix -K"')
    parser.add_argument("--seeds", type=int, default=1, help="runs to average (default: %(default)s)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="passed on to every run")
    return parser


def require_program() -> None:
    if not PROGRAM.exists():
        sys.exit(f"{PROGRAM} does not exist. Run launch/demo --build-only first.")


def train(options: argparse.Namespace, recipe: str, name: str, settings: Sequence[str] = ()) -> Metrics:
    """Trains or resumes one run for each seed, which {seed} in a setting stands for.

    Exits with the code of a run that fails or is stopped.
    """
    require_program()
    if options.seeds < 1:
        sys.exit("--seeds must be at least 1.")
    mpirun = [str(LAUNCH / "on-ranks"), str(options.ranks)]
    results = []
    for seed in range(1, options.seeds + 1):
        run = options.out / f"{name}-seed{seed}"
        print(f"== {run}", file=sys.stderr, flush=True)
        command = mpirun.copy() if options.launcher is None else shlex.split(options.launcher)
        command += [str(PROGRAM), "train", str(LAUNCH / "recipes" / f"{recipe}.toml")]
        command += ["--data", str(options.data), "--out", str(run)]
        for setting in (f"seed={seed}", *settings, *options.set):
            command += ["--set", setting.replace("{seed}", str(seed))]
        if code := subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
            sys.exit(code)
        results.append(json.loads((run / "metrics.json").read_text()))
        if "protocol" not in results[-1]:
            sys.exit(f"{options.data} has no /test rows to measure on.")
    return results


def figure(results: Metrics, *path: str) -> float:
    """The mean over the seeds of one number of metrics.json."""
    values: list[Any] = results
    for key in path:
        values = [value[key] for value in values]
    return float(mean(values))


def describe_data(options: argparse.Namespace, results: Metrics) -> str:
    protocol = results[0]["protocol"]
    kind = "SYNTHETIC test rows" if protocol["synthetic"] else "test rows"
    return f"{options.data}: {protocol['rows']} {kind}; " + (
        f"mean of {len(results)} seeds" if results[1:] else "1 seed"
    )
