"""Synthetic tables of random types, in random dialects, against pandas."""

import csv
import io
import subprocess
from pathlib import Path

import manywing
import numpy as np
import pandas as pd
import pytest
from product import PROGRAM, arrays_in, contents, run

WORDS = ["alder", "Birke", "cèdre", "дуб", "elm", "fir tree", "oak, red", 'the "yew"', "pine;cone", "two\nlines"]


def sentence(rng):
    return " ".join(rng.choice(WORDS[:5], 8))


def tags(rng):
    return "|".join(rng.choice(WORDS[:5], rng.integers(1, 4), replace=False))


KINDS = {
    "real": lambda rng, rows: (rng.normal(size=rows) * 10.0 ** rng.integers(-3, 4)).round(rng.integers(4, 12)),
    "far": lambda rng, rows: (1.7e9 + 10 * rng.normal(size=rows)).round(2),
    "count": lambda rng, rows: rng.poisson(rng.choice([1, 30, 5000]), rows),
    "flag": lambda rng, rows: rng.random(rows) < 0.5,
    "category": lambda rng, rows: rng.choice(rng.choice(WORDS, 3, replace=False), rows),
    "date": lambda rng, rows: (np.datetime64("2020-01-01") + rng.integers(900, size=rows)).astype(str),
    "tags": lambda rng, rows: [tags(rng) for _ in range(rows)],
    "text": lambda rng, rows: [sentence(rng) for _ in range(rows)],
}


def random_table(rng, rows):
    columns = {"id": [f"r{row}" for row in range(rows)]} if rng.random() < 0.5 else {}
    for place, kind in enumerate(rng.choice(list(KINDS), rng.integers(2, 7))):
        cells = pd.Series(KINDS[kind](rng, rows))
        is_missing = (rng.random(rows) < 0.15) & (rng.random() < 0.4) & (place > 0) & (kind != "flag")
        columns[f"{kind}{place}"] = cells.mask(is_missing) if is_missing.any() else cells
    return pd.DataFrame(columns)


def in_random_dialect(table, rng):
    """The file's bytes, the flags that the manual asks for, and how pandas is told to read it."""
    separator = str(rng.choice([",", ";", "\t", "|"]))
    told = {"sep": separator, "decimal": "," if separator != "," and rng.random() < 0.5 else "."}
    told["encoding"] = str(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    end = str(rng.choice(["\n", "\r\n"]))
    text = table.to_csv(
        index=False,
        sep=separator,
        decimal=told["decimal"],
        na_rep=rng.choice(["", "NA", "NaN", "null"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item(),
        lineterminator=end,
    )
    titles = [[], ["Survey of trees", ""], ["# made by hand"], ["Trees" + separator * (table.shape[1] - 1)]][
        rng.integers(4)
    ]
    told["skiprows"] = len(titles)
    data = ("".join(line + end for line in titles) + text).encode(told["encoding"])
    return data, ["--encoding", "utf-16"] if told["encoding"] == "utf-16" else [], told


def columns_of(path):
    arrays = contents(path)
    found = {}
    for name, cells in arrays.items():
        if name == "train/X" and "names/X" in arrays and np.ndim(cells) == 2:
            found |= dict(zip(arrays["names/X"], np.transpose(cells), strict=True))
        elif name.startswith("train/"):
            found[name.removeprefix("train/")] = cells
    return found


def test_a_table_is_read_as_pandas_reads_it_when_told_its_dialect_or_else_is_refused():
    refused = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        data, flags, told = in_random_dialect(random_table(rng, int(rng.choice([3, 12, 60]))), rng)
        Path("X.csv").write_bytes(data)
        Path("out.h5").unlink(missing_ok=True)
        result = subprocess.run([PROGRAM, "import", "X.csv", "--out", "out.h5", *flags], capture_output=True, text=True)
        if result.returncode == 2 and " --" in result.stderr:
            refused += 1
            continue
        assert result.returncode == 0, (seed, result.stderr)
        frame = pd.read_csv(io.BytesIO(data), float_precision="round_trip", **told).dropna(axis=1, how="all")
        found = columns_of("out.h5")
        numbers = frame.select_dtypes(["number", "bool"]).columns
        for name in frame.columns:
            own = name if name in found else "X" if name in numbers else "ids"
            cells = found.pop(own)
            if name in numbers:
                # A float32 stands for its shortest digits.
                exact = [x if x != np.float32(x) else float(str(np.float32(x))) for x in np.float64(cells)]
                same = np.isclose(exact, frame[name].astype(float), rtol=0, atol=0, equal_nan=True)
                assert (same | (np.float64(cells) == frame[name])).all(), (seed, name)
            else:
                assert cells == frame[name].fillna("").tolist(), (seed, name)
        assert not found, seed
    assert refused <= 15


@pytest.mark.parametrize("seed", range(6))
def test_the_csv_and_the_dataframe_give_the_same_model(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, 80).assign(weight=rng.normal(size=80).round(3), outcome=rng.choice(["u", "v"], 80))
    data, flags, told = in_random_dialect(table, rng)
    Path("X.csv").write_bytes(data)
    settings = ["--set", "finetune.epochs=2", "--set", "data.test_fraction=0", "--set", "threads=1"]
    run("train", "X.csv", "--labels", "outcome", "--out", "run", *flags, *settings)
    frame = pd.read_csv(io.BytesIO(data), float_precision="round_trip", **told)
    manywing.Classifier(settings={"finetune.epochs": 2, "threads": 1}).fit(frame, "outcome").save("model.h5")
    ours, theirs = (arrays_in(path, "parameters") for path in ("run/model.h5", "model.h5"))
    assert ours and ours.keys() == theirs.keys()
    for name, values in ours.items():
        np.testing.assert_array_equal(values, theirs[name], name)
