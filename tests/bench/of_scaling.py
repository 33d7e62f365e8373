"""What some settings cost, each against its own baseline."""

import h5py
import numpy as np
from measure import DBN, VIEWS, last_epochs, print_heading, print_row, ratio
from synthetic import write_images

WIDE = (
    *(f"views.{view}.hidden=[1024]" for view in VIEWS),
    "joint.hidden=[1024]",
    "parallel.rate_factor=0.1",
    "threads=2",
    "data.file=few.h5",
)
LARGE = """
data.file = "large.h5"
views.x = {type = "real", transform = ["standardize"]}
tasks.class.type = "multiclass"
finetune.epochs = 1
"""


def write_two_gigabytes(rows=500_000, columns=1000, classes=10):
    rng = np.random.default_rng(1)
    with h5py.File("large.h5", "w") as file:
        file["train/class"] = np.arange(rows) * classes // rows
        x = file.create_dataset("train/x", (rows, columns), "f4")
        for first in range(0, rows, rows // classes):
            centre = 0.08 * rng.standard_normal(columns, "f4")
            x[first : first + rows // classes] = centre + rng.standard_normal((rows // classes, columns), "f4")


def steps(*settings, ranks=None):
    return sum(last_epochs("data.file=data.h5", *DBN, *settings, ranks=ranks).values())


def large_epoch(*settings):
    return last_epochs(*settings, config=LARGE)["finetune"]


COMPARISONS = {
    "A + B + C on one thread, over two threads": lambda: (steps(), steps("threads=2")),
    "two threads, over two ranks": lambda: (steps("threads=2"), steps(ranks=2)),
    "`reproducible`, over the default": lambda: (steps("reproducible=true", ranks=2), steps(ranks=2)),
    "batch 1,600, over batch 100, on one thread": lambda: (steps("batch_size=1600"), steps()),
    "1,024 units and 8 rows a thread, over 800 rows": lambda: (
        steps(*WIDE, "batch_size=16"),
        steps(*WIDE, "batch_size=1600"),
    ),
    'an epoch over 2 GB with `data.memory = "300MB"`, over one in memory': lambda: (
        large_epoch("data.memory=300MB"),
        large_epoch(),
    ),
}


def measure(rounds):
    write_images("data.h5", 16_000)
    write_images("few.h5", 1600)
    write_two_gigabytes()
    print_heading("The time of the steps", "Ratio")
    for title, compare in COMPARISONS.items():
        print_row(title, ratio([compare() for _ in range(rounds)]))
