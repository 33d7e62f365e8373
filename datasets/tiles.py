#!/usr/bin/python3
"""Draws the first rows of some arrays as square grey pictures, a line for each array. 0 is white, and 1 black."""

import argparse
import base64
import html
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


def svg_of(png: bytes, width: int, height: int, labels: list[str]) -> bytes:
    """The picture, with a label to the left of each of its lines."""
    margin = 20 + 9 * max(map(len, labels))
    address = "data:image/png;base64," + base64.b64encode(png).decode()
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{margin + width}" height="{height}" font-family="sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<image x="{margin}" width="{width}" height="{height}" href="{address}"/>',
    ]
    for line, label in enumerate(labels):
        parts.append(f'<text x="6" y="{(line + 0.6) * height / len(labels):.0f}">{html.escape(label)}</text>')
    return "\n".join([*parts, "</svg>\n"]).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the PNG file to make, or the SVG file, in which the lines have labels")
    parser.add_argument("arrays", nargs="+", metavar="[LABEL=]FILE.h5:PATH")
    parser.add_argument("--rows", type=int, default=12)
    options = parser.parse_args()
    if options.out.suffix not in (".png", ".svg"):
        parser.error(f"{options.out} must end in .png or .svg")
    labels = [array.partition("=")[0] for array in options.arrays]
    ink = np.vstack([line_of(array.split("=", 1)[-1], options.rows) for array in options.arrays]).clip(0, 1)
    greys = (255 - 255 * ink).astype(np.uint8).repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)
    png = png_of(greys)
    options.out.write_bytes(png if options.out.suffix == ".png" else svg_of(png, greys.shape[1], len(greys), labels))


if __name__ == "__main__":
    main()
