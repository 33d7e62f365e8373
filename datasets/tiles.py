#!/usr/bin/python3
"""Draws the first rows of some arrays as square grey pictures, a line for each array. 0 is white, and 1 black."""

import argparse
import math
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

ZOOM = 4


def line_of(source: str, count: int) -> NDArray[np.float32]:
    file_name, _, path = source.rpartition(":")
    with h5py.File(file_name) as file:
        rows = np.asarray(file[path][:count], np.float32)
    side = math.isqrt(rows[0].size)
    return np.hstack([np.pad(row.reshape(side, side), 1) for row in rows])


def png_of(greys: NDArray[np.uint8]) -> bytes:
    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = struct.pack(">IIBBBBB", greys.shape[1], greys.shape[0], 8, 0, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in greys))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the PNG file to make")
    parser.add_argument("arrays", nargs="+", metavar="FILE.h5:PATH")
    parser.add_argument("--rows", type=int, default=12)
    options = parser.parse_args()
    if options.out.suffix != ".png":
        parser.error(f"{options.out} must end in .png")
    ink = np.vstack([line_of(source, options.rows) for source in options.arrays]).clip(0, 1)
    greys = (255 - 255 * ink).astype(np.uint8)
    options.out.write_bytes(png_of(greys.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)))


if __name__ == "__main__":
    main()
