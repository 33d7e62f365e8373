"""Writes synthetic files in the layout of the NUS-WIDE release."""

from pathlib import Path

import numpy as np

REALS = {"ch": ("CH", 64), "corr": ("CORR", 144), "edh": ("EDH", 73), "wt": ("WT", 128), "cm": ("CM55", 225)}
CONCEPTS = ["airport", "lake", "sky"]


def random_arrays(rows, seed=0):
    rng = np.random.default_rng(seed)
    arrays = {name: rng.normal(size=(rows, columns)).round(6) for name, (_, columns) in REALS.items()}
    arrays["bow"] = rng.poisson(0.9, size=(rows, 500)) ** 2
    arrays["tags"] = (rng.random((rows, 1000)) < 0.006).astype(int)
    arrays["concepts"] = (rng.random((rows, len(CONCEPTS))) < 0.3).astype(int)
    arrays["ids"] = np.array([f"actor\\{i:04}_{rng.integers(10**9)}.jpg" for i in range(rows)])
    return arrays


def lines_of(name, values):
    """Features end in a blank, and tags in a tab."""
    if values.ndim == 1:
        return [f"{value}\n" for value in values]
    form = "%f " if name in REALS else "%d\t" if name == "tags" else "%d "
    return [form * len(row) % tuple(row) + "\n" for row in values]


def file_name(name, split, lite=False):
    """`split` is "Train", "Test", or "" for the file with all images. Any other name is a concept."""
    if name in REALS:
        stem = REALS[name][0]
        names = (f"Normalized_{stem}_Lite_{split}.dat", f"{split}_Normalized_{stem}.dat", f"Normalized_{stem}.dat")
    else:
        names = {
            "bow": (f"BoW_Lite_{split}.dat", f"BoW_{split}_int.dat", "BoW_int.dat"),
            "tags": (f"Lite_Tags1k_{split}.txt", f"{split}_Tags1k.dat", "AllTags1k.txt"),
            "ids": (f"{split}_imageOutPutFileList.txt", f"{split}Imagelist.txt", "Imagelist.txt"),
        }.get(name, (f"Lite_Labels_{name}_{split}.txt", f"Labels_{name}_{split}.txt", f"Labels_{name}.txt"))
    return names[0 if lite else 1 if split else 2]


def write_files(folder, arrays, split, lite=False):
    for array, values in arrays.items():
        place = Path(folder, "some", f"{array} files")
        place.mkdir(parents=True, exist_ok=True)
        for name, part in zip(CONCEPTS, values.T, strict=True) if array == "concepts" else [(array, values)]:
            (place / file_name(name, split, lite)).write_text("".join(lines_of(name, part)))
    Path(folder, "Concepts81.txt").write_text("\r\n".join(CONCEPTS) + "\r\n")
    Path(folder, "TagList1k.txt").write_text("".join(f"tag{i}\r\n" for i in range(1000)))
