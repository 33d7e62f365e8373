"""What the tests of the Python package share."""

import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from product import arrays_in, run, small_arrays

VIEWS = ("real", "count", "tags")
QUICK = {"finetune.epochs": 10}


def small_views(rows=130, seed=1):
    """Synthetic views, and each row's class."""
    arrays = small_arrays(rows, seed)
    return {name: arrays[name] for name in VIEWS}, arrays["class"]


def small_table(rows=150, seed=1):
    """A synthetic table with gaps in every kind of column."""
    rng = np.random.default_rng(seed)
    kind = np.arange(rows) % 3
    table = pd.DataFrame(
        {
            "age": pd.array(30 + 10 * kind + rng.integers(0, 9, rows), "Int64"),
            "Home town": np.array(["Oslo", "Lyon", "Z\N{LATIN SMALL LETTER U WITH DIAERESIS}rich"])[kind],
            "weight": 60 + 5 * kind + rng.normal(size=rows).round(2),
            "ward": pd.Categorical(np.array(["east", "west"])[rng.integers(0, 2, rows)]),
            "outcome": np.array(["good", "fair", "poor"])[np.where(rng.random(rows) < 0.9, kind, 0)],
        }
    )
    return table.mask(rng.random(table.shape) < 0.08)


def assert_same_model(model, run_folder):
    """Bit for bit."""
    model.save("saved.h5")
    ours, theirs = (arrays_in(path, "parameters") for path in ("saved.h5", f"{run_folder}/model.h5"))
    assert ours and ours.keys() == theirs.keys()
    for name in ours:
        assert ours[name].tobytes() == theirs[name].tobytes(), name


def train_as_init_would(data, *settings, labels=(), out="run", **options):
    """With the command, and on all rows but those for validation."""
    Path("job.toml").write_text(run("init", data, *labels).stdout)
    flags = [word for setting in ("data.test_fraction=0", *settings) for word in ("--set", setting)]
    run("train", "job.toml", "--out", out, *flags, **options)


def write_script(text):
    Path("script.py").write_text(textwrap.dedent(text))
    return "script.py"


def run_script(text, *arguments, program=sys.executable, **options):
    return run(write_script(text), *arguments, program=program, **options)
