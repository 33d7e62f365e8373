"""Tables as a user has them, and the way from them to a model."""

import csv
import shutil
import tomllib
from pathlib import Path

import numpy as np
from product import contents, error_of, run, train


def write_table(path, columns):
    """`columns` maps each heading to its cells."""
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def read_table(path, delimiter=","):
    with open(path, newline="") as file:
        header, *rows = csv.reader(file, delimiter=delimiter)
    return {name: [row[place] for row in rows] for place, name in enumerate(header)}


def imported(text, *flags, name="t.csv", source=None):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    Path("out.h5").unlink(missing_ok=True)
    run("import", source or name, "--out", "out.h5", *flags)
    return contents("out.h5")


def refusal(text, *flags, name="t.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    message = error_of(run("import", name, "--out", "refused.h5", *flags, code=2))
    assert not list(Path().glob("*refused*"))
    return message


def pets(rows=60, seed=1):
    """Synthetic: cats are wide and dogs are tall. Their colour means nothing."""
    rng = np.random.default_rng(seed)
    is_dog = np.arange(rows) % 2 == 1
    return {
        "id": [f"pet{seed}-{row}" for row in range(rows)],
        "height": (3 * is_dog + rng.normal(0, 0.2, rows)).round(3),
        "width": (3 * ~is_dog + rng.normal(0, 0.2, rows)).round(3),
        "colour": rng.choice(["black", "brown", "white"], rows),
        "class": np.where(is_dog, "dog", "cat"),
    }


def propose(*options, file="data.h5"):
    """Writes the config of `init` to init.toml. Returns its settings, and what `init` remarked."""
    result = run("init", file, *options)
    Path("init.toml").write_text(result.stdout)
    return tomllib.loads(result.stdout), result.stderr


def resolved(*options, file="data.h5"):
    """Every setting that training takes from the config of `init`."""
    propose(*options, file=file)
    shutil.rmtree("resolved", ignore_errors=True)
    run("train", "init.toml", "--out", "resolved", "--time-limit", 0, code=75)
    return tomllib.loads(Path("resolved/config.toml").read_text())


def enabled(tables):
    return {name: table for name, table in tables.items() if table.get("enabled", True)}


def train_proposed(*settings, out="run", **options):
    """A short run of init.toml."""
    return train(out, "threads=1", "finetune.epochs=40", *settings, config=Path("init.toml"), **options)


def learn(*sources, init=(), settings=()):
    """Imports into data.h5, and trains the config of `init` into the folder `run`."""
    run("import", *sources, "--out", "data.h5")
    config, _ = propose(*init)
    train_proposed(*settings)
    return config


def predict(*arguments, model="run"):
    run("predict", model, *arguments, "--out", "answers.csv")
    return read_table("answers.csv")
