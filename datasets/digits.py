#!/usr/bin/python3
"""Writes the CSV files of docs/tutorial.md into the working folder, from the handwritten digits in scikit-learn."""

import csv
from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.datasets import load_digits

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
NEW_ROWS = 5


def write(path: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    print(f"Wrote {path}")


def main() -> None:
    digits = load_digits()
    ids = [f"scan{number}" for number in range(len(digits.images))]
    # Each cell of an 8 x 8 picture counts the inked pixels in a block of the scan.
    cells = digits.data.astype(int)
    cell_names = [f"r{row}c{column}" for row in range(8) for column in range(8)]
    # The share of the ink that lies in each row and in each column.
    shares = (np.hstack([digits.images.sum(axis=2), digits.images.sum(axis=1)]) / cells.sum(axis=1)[:, None]).round(4)
    share_names = [f"{line}{number}" for line in ("row", "column") for number in range(8)]

    known, new = range(len(ids) - NEW_ROWS), range(len(ids) - NEW_ROWS, len(ids))
    write("pixels.csv", ["id", *cell_names, "class"], ([ids[r], *cells[r], NAMES[digits.target[r]]] for r in known))
    write("profile.csv", ["id", *share_names], ([ids[r], *shares[r]] for r in known))
    write("new-pixels.csv", ["id", *cell_names], ([ids[r], *cells[r]] for r in new))
    write("new-profile.csv", ["id", *share_names], ([ids[r], *shares[r]] for r in new))


if __name__ == "__main__":
    main()
