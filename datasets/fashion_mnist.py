#!/usr/bin/python3
"""Turns Debian's dataset-fashion-mnist into a manywing data file. Copy it for your own data."""

import argparse
import gzip
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

CLASSES = ["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot"]
DIRECTIONS = 8


def read_idx(path: Path, header: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)


def shades(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A real view: the picture at half the size."""
    return np.float32(1 / 255) * np.asarray(images.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)), np.float32)


def edge_counts(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A count view: in each of 7 x 7 cells, how many pixels have a strong edge in each direction."""
    down, across = np.gradient(images.astype(np.float32), axis=(1, 2))
    direction = np.rint(np.arctan2(down, across) * DIRECTIONS / (2 * np.pi)) % DIRECTIONS
    found = (direction[..., None] == np.arange(DIRECTIONS)) & (np.hypot(down, across) > 16)[..., None]
    return np.asarray(found.reshape(-1, 7, 4, 7, 4, DIRECTIONS).sum(axis=(2, 4)), np.uint8)


def write_split(group: h5py.Group, images: NDArray[np.uint8], labels: NDArray[np.uint8]) -> None:
    """Every array has a row for each object, in the same order."""
    rows = len(images)
    group["shades"] = shades(images).reshape(rows, -1)
    group["edges"] = np.concatenate([edge_counts(images[i : i + 5000]) for i in range(0, rows, 5000)]).reshape(rows, -1)
    group["outline"] = (images[:, ::2, ::2] > 20).reshape(rows, -1)  # A binary view.
    group["class"] = labels
    group["ids"] = [f"{group.name[1:]}-{row}" for row in range(rows)]  # `search` answers with these.
    group.create_dataset("thumbnails", data=255 - images, compression="gzip")  # The report shows these.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the data file to make")
    parser.add_argument("--source", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--rows", type=int, help="take only the first so many of each split")
    options = parser.parse_args()
    if options.out.exists() or not options.source.is_dir():
        parser.error(f"{options.out} must be new, and {options.source} must exist: apt install dataset-fashion-mnist")
    with h5py.File(options.out, "w") as file:
        for split, stem in (("train", "train"), ("test", "t10k")):
            images = read_idx(options.source / f"{stem}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
            labels = read_idx(options.source / f"{stem}-labels-idx1-ubyte.gz", 8)
            write_split(file.create_group(split), images[: options.rows], labels[: options.rows])
        file["names/class"] = CLASSES
        arrows = "→↘↓↙←↖↑↗"
        file["names/edges"] = [f"{arrow} at {y},{x}" for y in range(7) for x in range(7) for arrow in arrows]


if __name__ == "__main__":
    main()
