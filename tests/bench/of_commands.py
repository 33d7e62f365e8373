"""Each command on a table of 2,000 rows and on one of 100,000, from files to files."""

import shutil
from functools import partial

import lightgbm
import pandas as pd
from measure import print_heading, product, race
from synthetic import table


def train():
    shutil.rmtree("run", ignore_errors=True)
    product.run("train", "table.csv", "--labels", "outcome", "--out", "run")


def read():
    return pd.read_csv("table.csv", dtype=dict.fromkeys(["town", "ward", "shift"], "category"))


def boost():
    rows = read()
    return lightgbm.LGBMClassifier(verbose=-1).fit(rows.drop(columns="outcome"), rows.outcome)


def import_table():
    product.run("import", "table.csv", "--out", "data.h5")
    shutil.move("data.h5", "imported.h5")


def race_on(rounds, rows):
    table(rows).to_csv("table.csv", index=False)
    table(rows).drop(columns="outcome").mask(table(rows).isin([0.1, 0.2, 0.3])).to_csv("holes.csv", index=False)
    booster, size = boost(), f"{rows:,}"

    def predict_by_booster():
        pd.DataFrame(booster.predict_proba(read().drop(columns="outcome"))).to_csv("boosted.csv")

    def command(verb, *arguments, peer=()):
        race(rounds, (f"`{verb}`", size), partial(product.run, verb, *arguments), *peer)

    race(rounds, ("`import`", size), import_table, "pandas", read)
    command("init", "imported.h5", "--labels", "outcome")
    race(rounds, ("`train`", size), train, "pandas and LightGBM", boost)
    peer = ("pandas and LightGBM", predict_by_booster)
    command("predict", "run", "--data", "table.csv", "--out", "answers.csv", peer=peer)
    command("embed", "run", "--out", "vectors.h5")
    command("search", "run", "--id", 7)
    command("cluster", "run", "--out", "clusters.csv")
    command("explain", "run")
    command("impute", "run", "--data", "holes.csv", "--out", "filled.csv")
    command("evaluate", "run")
    command("report", "run")


def measure(rounds):
    print_heading("Command", "Rows", "Time", "Peer", "Its time over ours")
    for rows in (2000, 100_000):
        race_on(rounds, rows)
